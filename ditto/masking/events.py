"""Masks secrets in an event as it is recorded.

Results and templates' values are masked where they enter a run. This covers the text that ditto puts together itself,
such as a message that quotes a command, and what only a failure reveals.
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
            return event._replace(error=event.error and _error(event.error, masker), receipt=mask(event.receipt))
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
    """The rendered form of a command or a request, which may hold secrets that it is to send."""
    if not masker.names_in(list(rendered.values())):
        return rendered
    return cast(Rendered, _values(rendered, masker)) | {"masked": True}


def _values(fields: Mapping[str, object], masker: Masker) -> dict[str, object]:
    """The keys are ditto's own, and stay as they are even if a secret happens to be the same word."""
    return {key: masker.mask(value) for key, value in fields.items()}


def _error(error: ErrorInfo, masker: Masker) -> ErrorInfo:
    return error | {"message": masker.mask(error["message"])}
