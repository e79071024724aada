"""From the result of an MCP tool to what a model is shown."""

import base64
from contextlib import suppress

from mcp import types

from ditto.data import Json, from_json, to_json
from ditto.effects.models import Attachment
from ditto.effects.results import ToolResult
from ditto.formats.media import media_type_of


def tool_result(result: types.CallToolResult) -> ToolResult:
    lines: list[str] = []
    files: list[Attachment] = []
    for block in result.content:
        content = block.resource if isinstance(block, types.EmbeddedResource) else block
        if isinstance(content, types.TextContent | types.TextResourceContents):
            lines.append(content.text)
        elif not result.is_error and (file := _attachment(content, len(files) + 1)):
            files.append(file)
            lines.append(f"[{file['name']} follows]")
        else:
            lines.append(f"[{block.type} {block.uri if isinstance(block, types.ResourceLink) else 'not shown'}]")
    if result.structured_content is not None and not _repeats(lines, result.structured_content):
        lines.append(to_json(result.structured_content))
    text = "\n".join(lines)
    if result.is_error:
        return {"error": text}
    return {"text": text, "attachments": files} if files else {"text": text}


def _attachment(content: object, number: int) -> Attachment | None:
    """An image or a PDF, if it is of a kind that providers take."""
    if not isinstance(content, types.ImageContent | types.BlobResourceContents):
        return None
    with suppress(ValueError):
        raw = base64.b64decode(content.data if isinstance(content, types.ImageContent) else content.blob)
        if media_type := media_type_of(raw):
            name = f"file-{number}.{media_type.partition('/')[2]}"
            return {"name": name, "media_type": media_type, "data": base64.b64encode(raw).decode()}
    return None


def _repeats(lines: list[str], structured: Json) -> bool:
    """Whether the text already holds the data. Servers wrap a value that is not an object, as in {"result": 5}."""
    values = [_parsed(line) for line in lines]
    forms = [lines, values, *lines, *values] if lines else []
    is_wrapped = isinstance(structured, dict) and len(structured) == 1
    return structured in forms or (is_wrapped and next(iter(structured.values())) in forms)


def _parsed(text: str) -> Json:
    try:
        return from_json(text)
    except ValueError:
        return text
