"""The summary that is printed when a run ends: what failed, why, and what to type next."""

import shlex
from collections.abc import Callable, Iterator
from functools import partial

from ditto.data import ABSENT, as_text, unpack
from ditto.errors import Code, TaskError
from ditto.files.artifacts import UNWRITTEN
from ditto.state.run import RunState
from ditto.state.shapes import Rendered
from ditto.state.task import TaskState
from ditto.statuses import RunStatus, Status
from ditto.views import answers, batches, budget, figures, file_notes, outcome, questions
from ditto.views.file_effect import target_note
from ditto.views.remedies import Remedy, remedies_for
from ditto.views.text import LOOKS, error_message, indented, one_line, readable
from ditto.words import count, duration, listing, shorten
from ditto.workflow.order import reachable

_MOST = 10
Line = tuple[str, str | None]  # text, and its colour


def headline(state: RunState) -> Line:
    mark, colour = LOOKS[state.status]
    tally = figures.tally([task for task in state.tasks.values() if task.is_counted])
    status: str = state.status
    if state.status is RunStatus.BLOCKED and _only_waits_for_batches(state):
        (mark, colour), status = LOOKS[Status.WAITING], "is waiting"
    if state.setup.request.evaluation:
        from ditto.views import eval_cases
        from ditto.views.eval_report import report_in

        tally = eval_cases.tally(state)
        if (report := report_in(state)) and not report["passed"]:
            (mark, colour), status = LOOKS[Status.FAILED], "failed its checks"
    parts = (duration(state.duration), tally, figures.spending(state.usage, in_full=True))
    return (
        f"{mark} {one_line(state.setup.workflow)} ({state.id}) {status}: {'; '.join(filter(None, parts))}",
        colour,
    )


def _only_waits_for_batches(state: RunState) -> bool:
    out = state.batches.open.values()
    return bool(out) and state.root.status is Status.WAITING and not any(each.polled.problem for each in out)


def closing(state: RunState, artifacts: str, flags: list[str]) -> Iterator[Line]:
    """`flags` are the options that a command needs to find this run."""
    command = partial(command_line, state, flags)
    yield headline(state)
    yield from ((f"  {line}", None) for line in answers.summary(state))
    name_of = _namer(state)
    failures = outcome.failures(state)
    most = 1 if state.setup.request.evaluation and not state.error else _MOST  # an eval's report lists them
    for failure in failures[:most]:
        colour = None if failure["code"] == Code.REJECTED else "red"
        yield f"  ✗ {one_line(name_of(failure['task'] or 'the run'))}: {failure['code']}", colour
        yield indented(shorten(_with_paths(error_message(failure), state, artifacts), 1500), "      "), None
        if reply := _failed_reply(failure, state):
            yield f"      The reply was: {one_line(reply)}", None
    if len(failures) > most:
        yield f"  … and {count(len(failures) - most, 'more failure')}", "red"
    waiting = [task for task in state.root.walk() if task.status.awaits_person or _is_blocked(task)]
    for task in waiting[:_MOST]:
        yield from _waiting(task, command)
    if len(waiting) > _MOST:
        yield f"  … and {len(waiting) - _MOST:,} more waiting", "magenta"
    yield from open_batches(state, flags)
    yield from ((f"  {note}", "yellow") for note in _notes(state, artifacts))
    if branch := outcome.branch(state):
        uncommitted = "the run changed nothing" if state.committed else "nothing is committed until the run succeeds"
        yield f"  Branch:  {one_line(branch['name'], 1000)} ({(branch['commit'] or '')[:10] or uncommitted})", None
    if state.status.has_report:
        yield f"  Report:  {one_line(artifacts, 1000)}/report.json", None
    if failures and failures[0]["task"]:
        yield f"  Look:    {command('show', failures[0]['task'])}", None
    rejected = [task.address for task in state.tasks.values() if task.review.rejection]
    if rejected and state.status.has_report:
        yield f"  Ask again: {command('resume', '--from', rejected[0])}", None
    only_rejections = state.status.has_report and rejected and len(rejected) == len(failures)
    has_more_to_do = state.status not in (RunStatus.COMPLETED, RunStatus.STOPPED, RunStatus.RUNNING)
    if (has_more_to_do and not only_rejections) or state.delivery_failed:
        yield from ((f"  {line}", None) for line in _ways_on(state, flags, failures, is_waiting=bool(waiting)))


def _ways_on(state: RunState, flags: list[str], failures: list[TaskError], *, is_waiting: bool) -> Iterator[str]:
    if is_waiting or any(each.polled.needs_answer for each in state.batches.open.values()):
        plain = Remedy("Then", state.id)
    else:
        plain = Remedy("Later" if state.batches.open else "Resume", state.id)
    for each in list(remedies_for(failures, state)) or [plain]:
        label = plain.label if plain.label == "Then" and each.label == "Retry" else each.label
        yield f"{label + ':':<8} {_typed(['resume', each.run_id, *each.options, *flags])}"


def open_batches(state: RunState, flags: list[str]) -> Iterator[Line]:
    command = partial(command_line, state, flags)
    yield from ((f"  {line}", LOOKS[Status.WAITING][1]) for line in batches.waiting_lines(state))
    yield from ((f"  {line}", colour) for line, colour in batches.problem_lines(state, command))
    if state.batches.open and state.status in (RunStatus.STOPPED, RunStatus.COMPLETED):
        is_cancelled = all(each.is_cancelled for each in state.batches.open.values())
        purpose = "collect what had finished" if is_cancelled else "cancel it"
        yield f"  To {purpose}, later: {command('stop' if state.stopping else 'resume')}", None


def command_line(state: RunState, flags: list[str], verb: str, *words: str) -> str:
    return _typed([verb, state.id, *words, *flags])


def _typed(words: list[str]) -> str:
    return one_line(shlex.join(["ditto", *words]), 1000)


def _namer(state: RunState) -> Callable[[str], str]:
    """A function that gives the name to show for a task's address."""
    if state.setup.request.evaluation:
        from ditto.views.eval_cases import CaseNames, setup_in

        if setup := setup_in(state):
            return CaseNames(setup).of
    return str


def _with_paths(message: str, state: RunState, artifacts: str) -> str:
    """A stored message names an artifact without its folder, since the run may be resumed somewhere else."""
    for name in state.files.artifacts:
        message = message.replace(f"the artifact {name}", f"the file {artifacts}/{name}")
    return message


def _failed_reply(failure: TaskError, state: RunState) -> str | None:
    if failure["code"] != Code.VERIFICATION_FAILED or not (task := state.tasks.get(failure["task"] or "")):
        return None
    checks = [each for each in task.evidence.values() if each["type"] == "check"]
    return checks[-1].get("reply") if checks else None


def _is_blocked(task: TaskState) -> bool:
    return task.status is Status.BLOCKED and task.progress.waiting and task.is_leaf


def _notes(state: RunState, artifacts: str) -> Iterator[str]:
    """Warnings about work that the run left undone, although its status does not say so."""
    request = state.setup.request
    yield from budget.overspending(state)
    if request.limit and request.evaluation:
        yield f"Because of --limit, at most {count(request.limit, 'case')} ran."
    elif request.limit:
        yield f"Because of --limit, each `for_each` ran at most {count(request.limit, 'item')}."
        prefix = f"{UNWRITTEN}/"
        if aside := sorted(name.removeprefix(prefix) for name in state.files.artifacts if name.startswith(prefix)):
            where = f"The trial's content is in {artifacts}/{prefix}."
            yield one_line(f"Did not write {listing(aside, 3)}. {where} Run without --limit to write files.", 2000)
    with_evidence = (task for task in state.tasks.values() if task.evidence and not task.is_candidate)
    succeeded = [task for task in with_evidence if task.status.succeeded]
    if idle := [task.address for task in succeeded if "unchanged" in task.evidence]:
        yield one_line(f"{listing(idle)} changed no file.", 1000)
    if strayed := [task.address for task in succeeded if any(key.startswith("undone") for key in task.evidence)]:
        yield one_line(f"Some changes by {listing(strayed)} were outside the write scope, and were undone.", 1000)
    yield from file_notes.lines(state, artifacts)
    owing = [task.address for task in state.tasks.values() if task.cleanup.owed_since and not task.cleanup.has_run]
    if owing and state.status.has_ended:
        yield one_line(f"No cleanup ran for {listing(owing)}: the run no longer reaches it.", 1000)
    if state.status not in (RunStatus.COMPLETED, RunStatus.STOPPED, RunStatus.RUNNING):
        yield from filter(None, map(_repeated_with, state.tasks.values()))
    if state.setup.delivers and state.status.has_report and not state.delivery:
        partly = request.limit or request.only
        yield "Not delivered: " + (
            "only part of the workflow ran." if partly else "the run was cut short; see `on_failure`."
        )


def _repeated_with(cleaned: TaskState) -> str | None:
    """Warns of finished work that a resume will do again, because a cleanup may have undone it."""
    if not (cleaned.is_undone and cleaned.status.succeeded and (parent := cleaned.parent)):
        return None
    later = reachable(parent.dependents_of(cleaned), parent.dependents_of)
    acted = [each.address for each in parent.children if each in later and each.status.succeeded and each.last_touch()]
    if not acted or all(each.status.is_clean or each.is_rejected for each in later):
        return None
    return one_line(f"{cleaned.address} was cleaned up, so a resume repeats it, and then {listing(acted)}.", 1000)


def awaits(task: TaskState) -> str:
    return "awaits an answer" if task.question else "awaits approval"


def awaited(task: TaskState) -> str:
    """All of what a person is asked to approve or answer."""
    asked = questions.in_full(task.question) if task.question else _to_approve(task)
    item = next((each for each in task.lineage() if each.is_item), None)
    if item and item.first_item is not None:  # it is named by its position, which does not tell what it is
        return f"[This is for the item {one_line(as_text(unpack(item.item)))}]\n{asked}"
    return asked


def _to_approve(task: TaskState) -> str:
    held = task.held
    assert held
    parts = [readable(task.awaiting) if held.has_output else action(held.action or {})]
    if held.changes:
        parts += ["", f"Changes to {count(len(held.changes), 'file')}:"]
        parts += [readable(each["diff"]) for each in held.changes.values()]
    if held.target:
        parts.append(f"[{target_note(held)}]")
        if held.diff:
            parts.append(readable(held.diff.rstrip("\n")))
    elif held.has_output and (rendered := task.work.rendered) and "merge" in rendered:
        parts.append(f"[This will be merged into {one_line(rendered['write'])}, by {one_line(rendered['merge'])}.]")
    if problem := held.problem:
        parts.append(f"[This correction was not accepted: {readable(problem)}]")
    elif held.corrects:
        parts.append("[This is the corrected result.]")
    if held.again:
        parts.append("[This, or the file that it goes to, has changed since it was last reviewed.]")
    return "\n".join(parts)


def action(rendered: Rendered) -> str:
    """A task's rendered form as text, with one field after another."""
    passages = []
    for key, value in rendered.items():
        if value and key not in ("masked", "keys"):
            text = readable(shlex.join(value) if key == "run" and isinstance(value, list) else value)
            passages.append(f"{key}:\n{indented(text, '  ')}" if "\n" in text else f"{key}: {text}")
    return "\n".join(passages)


def _waiting(task: TaskState, command: Callable[..., str]) -> Iterator[Line]:
    if task.status.awaits_person:
        yield f"  ? {one_line(task.address)} {awaits(task)}", "magenta"
        text = awaited(task)
        yield indented(shorten(text, 1500), "      "), None
        if len(text) > 1500:
            yield f"    In full: {command('show', task.address)}", None
        version = "--subject", task.subject or ""
        if task.question:
            yield f"    Answer:  {command('answer', task.address, 'ANSWER', *version)}", None
            return
        yield f"    Approve: {command('approve', task.address, *version)}", None
        yield f"    Reject:  {command('reject', task.address, *version)}", None
        if task.traits.asks_model:
            yield f"    Revise:  {command('feedback', task.address, 'your feedback', *version)}", None
    else:
        yield f"  ⊘ {one_line(task.address)} is blocked: {one_line(task.progress.reason or '', 500)}", "yellow"
        if task.progress.needs_naming:
            if task.ended_as and task.ended_as.succeeded and task.basis.former_item is ABSENT:
                yield f"    Keep it as it is: {command('resume', '--keep-completed')}", None
            yield f"    Skip it:          {command('skip', task.address)}", None
            yield f"    Run it again:     {command('resume', '--from', task.address)}", None
