"""Images and PDFs that go with a prompt. The journal keeps their paths, not their bytes."""

import base64
import posixpath

from ditto.data import File
from ditto.effects.models import Attachment
from ditto.errors import Code, Failure
from ditto.formats.media import media_type_of
from ditto.tasks.attempt import Attempt
from ditto.workflow.references import Template


def paths_of(template: Template, attempt: Attempt) -> list[str]:
    named = [
        each for entry in attempt.renderer().data(template) for each in (entry if isinstance(entry, list) else [entry])
    ]
    paths = [each["path"] if isinstance(each, File) else each for each in named if each is not None]
    for path in paths:
        if not isinstance(path, str):
            raise Failure(Code.TEMPLATE_ERROR, f"an attachment must be a path, not {path}")
        _media_type(attempt.sources.at(attempt.namespace).bytes_of(path), path)
    return paths


def attached(path: str, attempt: Attempt) -> Attachment:
    content = attempt.sources.at(attempt.namespace).bytes_of(path)
    return {
        "name": posixpath.basename(path),
        "media_type": _media_type(content, path),
        "data": base64.b64encode(content).decode(),
    }


def _media_type(content: bytes, path: str) -> str:
    if media_type := media_type_of(content):
        return media_type
    if not content:
        raise Failure(Code.EMPTY_SOURCE, f"{path} is empty")
    raise Failure(
        Code.INVALID_SOURCE, f"{path} is not a PNG, JPEG, GIF, WebP or PDF; put text in the prompt with read()"
    )
