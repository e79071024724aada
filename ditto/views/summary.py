"""The closing words of a run: what failed, why, and what to type next."""

import shlex
from collections.abc import Callable, Iterator

from ditto.data import ABSENT, Json
from ditto.files.artifacts import LIMITED
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.views import figures, outcome
from ditto.views.text import LOOKS, indented, one_line, readable
from ditto.words import count, duration, listing, shorten

_MOST = 10
Line = tuple[str, str | None]  # text, and its colour


def headline(state: RunState) -> Line:
    mark, colour = LOOKS[state.status]
    leaves = [record for record in state.tasks.values() if record.is_counted]
    parts = (f"{duration(state.duration)}", figures.tally(leaves), figures.spending(state.usage, in_full=True))
    return (
        f"{mark} {one_line(state.setup.workflow)} ({state.id}) {state.status}: {'; '.join(filter(None, parts))}",
        colour,
    )


def closing(state: RunState, artifacts: str, flags: list[str]) -> Iterator[Line]:
    """`flags` are the options that a command needs to find this run."""

    def command(verb: str, *words: str) -> str:
        return one_line(shlex.join(["ditto", verb, state.id, *words, *flags]), 1000)

    yield headline(state)
    failures = outcome.failures(state)
    for failure in failures[:_MOST]:
        yield f"  ✗ {one_line(failure['task'] or 'the run')}: {failure['code']}", "red"
        yield indented(shorten(failure["message"], 1500), "      "), None
    if len(failures) > _MOST:
        yield f"  … and {len(failures) - _MOST:,} more failures", "red"
    waiting = [record for record in state.root.walk() if record.held or (record.progress.waiting and record.is_leaf)]
    for record in waiting[:_MOST]:
        yield from _waiting(record, command)
    if len(waiting) > _MOST:
        yield f"  … and {len(waiting) - _MOST:,} more waiting", "magenta"
    yield from ((f"  {note}", "yellow") for note in _notes(state, artifacts))
    if state.status.has_report:
        yield f"  Report:  {one_line(artifacts, 1000)}/report.json", None
    if failures and failures[0]["task"]:
        yield f"  Look:    {command('show', failures[0]['task'])}", None
    rejected = [record.address for record in state.tasks.values() if record.review.rejection]
    if rejected and state.status.has_report:
        yield f"  Ask anew: {command('resume', '--from', rejected[0])}", None
    only_rejections = state.status.has_report and rejected and len(rejected) == len(failures)
    has_more_to_do = state.status not in (RunStatus.COMPLETED, RunStatus.STOPPED, RunStatus.RUNNING)
    if (has_more_to_do and not only_rejections) or state.delivery_failed:
        yield f"  {'Then: ' if waiting else 'Retry:' if failures else 'Go on:'}   {command('resume')}", None


def _notes(state: RunState, artifacts: str) -> Iterator[str]:
    """What a reader would otherwise take to have happened."""
    request = state.setup.request
    if request.limit:
        aside = any(name.startswith(f"{LIMITED}/") for name in state.files.artifacts)
        where = f" What comes after one was written to {one_line(artifacts, 1000)}/{LIMITED}/." * aside
        yield f"A trial: only the first {count(request.limit, 'item')} of each fan-out ran.{where}"
    owing = [
        record.address for record in state.tasks.values() if record.cleanup.owed_since and not record.cleanup.has_run
    ]
    if owing and (state.status.has_report or state.status is RunStatus.STOPPED):
        yield one_line(f"No cleanup ran for {listing(owing)}: the run no longer reaches it.", 1000)
    if state.setup.delivers and state.status.has_report and not state.delivery:
        partly = request.limit or request.only
        yield "Not delivered: " + (
            "only part of the workflow ran." if partly else "the run was cut short; see `on_failure`."
        )


def awaited(record: TaskState) -> str:
    """All of what a person is asked to approve."""
    held = record.held
    assert held
    parts = [readable(record.awaiting) if held.has_output else action(record.awaiting)]
    parts += [readable(each["diff"]) for each in held.changes.values()]
    if target := held.target:
        parts.append(f"[This will {'replace' if target[1] else 'create'} {one_line(target[0])}.]")
    if problem := held.problem:
        parts.append(f"[This correction was not accepted: {readable(problem)}]")
    elif held.corrects:
        parts.append("[This is the corrected result.]")
    if held.again:
        parts.append("[This, or the file that it goes to, has changed since it was decided on.]")
    return "\n".join(parts)


def action(rendered: Json) -> str:
    """A task's rendered form."""
    passages = []
    for key, value in rendered.items():
        if value and key not in ("masked", "keys"):
            text = readable(shlex.join(value) if key == "run" and isinstance(value, list) else value)
            passages.append(f"{key}:\n{indented(text, '  ')}" if "\n" in text else f"{key}: {text}")
    return "\n".join(passages)


def _waiting(record: TaskState, command: Callable[..., str]) -> Iterator[Line]:
    if record.held:
        yield f"  ? {one_line(record.address)} awaits approval", "magenta"
        text = awaited(record)
        yield indented(shorten(text, 1500), "      "), None
        if len(text) > 1500:
            yield f"    In full: {command('show', record.address)}", None
        version = "--subject", record.held.subject
        yield f"    Approve: {command('approve', record.address, *version)}", None
        yield f"    Reject:  {command('reject', record.address, *version)}", None
        if record.traits.asks_model:
            yield f"    Revise:  {command('feedback', record.address, 'your feedback', *version)}", None
    else:
        yield f"  ⊘ {one_line(record.address)} is blocked: {one_line(record.progress.reason or '', 500)}", "yellow"
        if record.progress.needs_naming:
            yield f"    Run it again:     {command('resume', '--from', record.address)}", None
            if record.ended_as and record.ended_as.succeeded and record.basis.former_item is ABSENT:
                yield f"    Keep it as it is: {command('resume', '--keep-completed')}", None
            yield f"    Go on without it: {command('skip', record.address)}", None
