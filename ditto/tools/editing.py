"""`write_file` and `edit_file`, which act on a task's working copy."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import webencodings

from ditto.data import Json, well_formed
from ditto.errors import Code, Failure
from ditto.files import disk
from ditto.files.copies.workspace import CopyWorkspace
from ditto.files.workspace import Workspace
from ditto.tools.files import check_in_bounds
from ditto.words import listing
from ditto.workflow.write_scopes import covers


def edit(workspace: CopyWorkspace, scope: Sequence[str], arguments: Json) -> Path:
    """Returns the file that it wrote."""
    name = arguments["path"]
    path = _in_scope(workspace, scope, name)
    text = arguments["content"] if "content" in arguments else _replaced(workspace, **arguments)
    try:
        # Models see LF and no BOM, so restore the file's line endings, BOM and encoding.
        old = path.read_bytes() if path.is_file() else b""
        old_text, encoding = webencodings.decode(old, "utf-8")
        if "\r\n" in old_text and old_text.count("\r\n") == old_text.count("\n"):
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        bom = webencodings.encode("\ufeff", encoding)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((bom if old.startswith(bom) else b"") + webencodings.encode(well_formed(text), encoding))
    except OSError as error:
        raise Failure(Code.WRITE_FAILED, f"cannot write {name}: {error.strerror}") from None
    return path


def _in_scope(workspace: CopyWorkspace, scope: Sequence[str], name: str) -> Path:
    path = None
    with suppress(Failure):
        check_in_bounds(workspace, name, writing=True)
        path = workspace.locate(name, writing=True)
    if not scope:
        reason = "the task has no `write_scope`, so it may write nothing"
    elif not path or not covers(scope, workspace.name_of(path).removeprefix("./")):
        reason = f"you may write only in: {listing(scope)}"
    elif not workspace.may_change(path):
        reason = "it holds credentials or git's hooks, and the write scope does not name it"
    elif workspace.ignored([path]):
        reason = "git ignores it, so the change would not be kept"
    else:
        return path
    raise Failure(Code.WRITE_SCOPE_VIOLATION, f"{Code.WRITE_SCOPE_VIOLATION}: not {name}; {reason}")


def _replaced(workspace: Workspace, path: str, old: str, new: str) -> str:
    text = disk.decode(workspace.read_bytes(path), path)
    times = text.count(old) if old else 0
    if times != 1:
        advice = "copy it exactly from the file" if times == 0 else "include more of the lines around it"
        raise Failure(Code.WRITE_FAILED, f"`old` is in {path} {times} times, and must be there once; {advice}")
    return text.replace(old, new)
