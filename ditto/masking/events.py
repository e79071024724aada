"""Masks secrets in an event as it is recorded.

Effects' results and templates' values are masked where they enter a run. This module covers the rest: text that ditto
puts together itself, such as an error that quotes a command, and the output of a failed task.
"""

from collections.abc import Mapping
from typing import cast

from ditto.errors import Details, ErrorInfo
from ditto.masking.masker import Masker
from ditto.state import events
from ditto.state.events import Body
from ditto.state.shapes import Rendered


def redacted(event: Body, masker: Masker) -> Body:
    mask = masker.mask
    match event:
        case events.TaskFinished(error=error) if error:
            details = cast(Details, _values(event.details, masker)) if event.details else None
            return event._replace(error=_error(error, masker), details=details, output=mask(event.output))
        case events.TaskRetrying(error=error) | events.CleanupFinished(error=error) if error:
            return event._replace(error=_error(error, masker))
        case events.DeliveryFinished():
            error = _error(event.error, masker) if event.error else None
            return event._replace(error=error, receipt=mask(event.receipt))
        case events.TaskBlocked(waiting=True, needs_naming=False):
            return event._replace(reason=mask(event.reason))
        case events.CallFailed():
            return event._replace(message=mask(event.message))
        case events.ReplyUsed():
            return event._replace(entry=event.entry | {"request": mask(event.entry["request"])})
        case events.FilePublished():
            return event._replace(was=mask(event.was))
    return event


def redacted_form(rendered: Rendered, masker: Masker) -> Rendered:
    """Masks a rendered command or request for the journal. `masked` tells a resume to render it again."""
    if not masker.names_in(list(rendered.values())):
        return rendered
    return cast(Rendered, _values(rendered, masker)) | {"masked": True}


def _values(fields: Mapping[str, object], masker: Masker) -> dict[str, object]:
    """Masks only the values: the keys are ditto's own, and must survive even if a secret is the same word."""
    return {key: masker.mask(value) for key, value in fields.items()}


def _error(error: ErrorInfo, masker: Masker) -> ErrorInfo:
    return error | {"message": masker.mask(error["message"])}
