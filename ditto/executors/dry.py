"""Executors for runs that must not act on the world."""

import base64
from typing import TypedDict

import trio

from ditto.data import Json, to_json, well_formed
from ditto.effects.actions import Apply, Effect, FileEdit, FileRead, FileWrite, ModelCall, UnsavedChanges
from ditto.effects.models import Attachment
from ditto.effects.results import CommandResult, EffectResult
from ditto.errors import Code, Failure
from ditto.executors.context import EffectContext
from ditto.executors.local import Executor
from ditto.providers.batches import has_batch_api
from ditto.providers.limits import batch_estimate
from ditto.state.events import EffectDeferred
from ditto.state.waiting import Waiting

_HARMLESS = ModelCall | FileRead | FileEdit | UnsavedChanges | Apply | FileWrite
_SMALL_PAGE = 3000  # bytes
_NUMBER_TOKENS = 10


def refuse_unless_safe(effect: Effect, context: EffectContext) -> None:
    """A test or an eval works in a copy of the workdir, and refuses commands, requests and outside tools."""
    if not context.options.safe and not isinstance(effect, _HARMLESS):
        message = (
            f"{context.task.address} may have side effects, so it cannot run in a test, a check or an eval; "
            "stub it in a test or an eval, or mark it `safe: true` if it changes nothing outside the workdir"
        )
        raise Failure(Code.NOT_SAFE, message, final=True)


class UnansweredCall(TypedDict):
    """The handle of a model call that a forecast has deferred."""

    key: str
    model: str
    text_tokens: tuple[int, int]  # the least and the most that is likely
    pages: tuple[int, int]  # of its PDFs
    images: int
    max_tokens: int | None
    has_tools: bool
    answer_tokens: int | None  # the most that its schema allows, if that is known
    batch: bool
    batch_tokens: tuple[int, int]  # in and out, as the budget takes them


class ForecastExecutor(Executor):
    """Only reads, and writes to a copy of the workdir. A task stops at its first other effect with no known result."""

    async def perform(self, effect: Effect, context: EffectContext) -> EffectResult:
        is_write = isinstance(effect, FileWrite)
        if isinstance(effect, FileRead) or (is_write and self._setup.workspace.original):
            return await super().perform(effect, context)
        if is_write or context.options.unrecorded_as == "cleanup":  # no task waits for their results
            return CommandResult(stdout="", stderr="", exit_code=0)
        handle = None
        if isinstance(effect, ModelCall):
            batch = context.options.batch and has_batch_api(self._setup.settings, effect.model)
            handle = await trio.to_thread.run_sync(_unanswered, effect, context.key, batch)
        raise Waiting(EffectDeferred(context.key, "only a run can tell", handle))


def _unanswered(call: ModelCall, key: str, batch: bool) -> UnansweredCall:
    text = to_json([[each["content"] for each in call.messages], call.tools])
    attached = [file for each in call.messages if each["role"] == "user" for file in each.get("attachments", ())]
    pages = [_pages_in(each) for each in attached if each["media_type"] == "application/pdf"]
    return UnansweredCall(
        key=key,
        model=call.model,
        text_tokens=(len(text) // 4, len(well_formed(text).encode()) // 3),  # other scripts take more bytes, and tokens
        pages=(sum(least for least, _ in pages), sum(most for _, most in pages)),
        images=len(attached) - len(pages),
        max_tokens=call.params.get("max_tokens"),
        has_tools=bool(call.tools),
        answer_tokens=None if call.tools else _most_tokens(call.schema),
        batch=batch,
        batch_tokens=batch_estimate(call),
    )


def _most_tokens(schema: Json) -> int | None:
    """For an answer that is made of labels, numbers and booleans alone. A token is at least one character."""
    if not isinstance(schema, dict):
        return None
    if "enum" in schema:
        return max((len(to_json(each)) for each in schema["enum"]), default=0)
    if schema.get("type") in ("boolean", "integer", "number"):
        return _NUMBER_TOKENS
    if schema.get("additionalProperties") is not False:
        return None
    sizes = {name: _most_tokens(each) for name, each in schema.get("properties", {}).items()}
    return None if None in sizes.values() else sum(len(name) + (size or 0) for name, size in sizes.items())


def _pages_in(pdf: Attachment) -> tuple[int, int]:
    from ditto.formats import documents

    content = base64.b64decode(pdf["data"])
    try:
        pages = len(documents.extracted(content, pdf["name"], ".pdf"))
    except Failure:  # the PDF is damaged, or the `documents` extra is not installed
        return 1, 1 + len(content) // _SMALL_PAGE
    return pages, pages
