"""A run as GitHub Actions shows it: annotations, and a job summary."""

import html
from collections.abc import Iterable, Iterator

from ditto import limits
from ditto.formats.yaml_reader import Document, Where
from ditto.specs.validation import schema
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.traits import Children
from ditto.views import figures, outcome, summary
from ditto.views.plan_formats import MOST_BOXES_IN_MARKDOWN, Box, diagram, fitted, markdown
from ditto.views.text import LOOKS, harmless, one_line, readable
from ditto.views.workflow_commands import annotation
from ditto.words import shorten

_MOST = 10  # GitHub shows no more annotations of one level for a step
_REPEATING = (Children.ITEMS, Children.ROUNDS)
_FILLS = {
    "green": "#c6f0cf",
    "red": "#ffcecb",
    "yellow": "#fae17d",
    "magenta": "#ecd8ff",
    "cyan": "#b6e3ff",
    "bright_black": "#eaeef2",
}


def annotations(state: RunState, file: str) -> Iterator[str]:
    level = "error" if state.status is RunStatus.FAILED or state.delivery_failed else "warning"
    notes = [(level, each["task"], each["code"], each["message"]) for each in outcome.failures(state)[:_MOST]]
    notes += [("notice", each.address, summary.awaits(each), summary.awaited(each)) for each in _held(state)]
    if not notes:
        return
    document = Document(state.setup.source, file, schema("workflow"))
    for level, address, title, message in notes:
        line = document.problem(_location(state.tasks[address], document), "").line if address else None
        title = f"{one_line(address or 'the run')}: {title}"
        yield annotation(level, shorten(message, 1500), file=file, line=line, title=title)


def _location(task: TaskState, document: Document) -> Where:
    """Where the task is in the workflow file. For an included or planned task, where the task around it is."""
    where: Where = ()
    spec = document.data
    for each in reversed(list(task.lineage())):
        if each.parent and each.parent.traits.children not in _REPEATING:
            ids = [entry.get("id") for entry in spec.get("tasks") or ()]
            if each.name not in ids:
                break
            index = ids.index(each.name)
            where, spec = (*where, "tasks", index), spec["tasks"][index]
    return where


def summary_text(parts: Iterable[str], written: int) -> str:
    """GitHub drops a step's whole summary if it is over 1 MiB. The step has `written` bytes of it already."""
    note = "\nThe rest does not fit in this step's summary. Run `ditto show` to see it.\n"
    return "".join(f"{part}\n" for part in fitted(parts, limits.MIB - written, note))


def job_summary(state: RunState) -> Iterator[str]:
    """The summary can be cut after any of these parts, and still be valid Markdown."""
    yield f"### {markdown(summary.headline(state)[0])}\n"
    yield from (f"{markdown(line.strip())}\n" for line, _ in summary.open_batches(state, []))
    tasks = list(_listed_tasks(state.root))
    if tasks:
        yield _graph(tasks)
    yield "| Task | State | Took | Used | Note |\n|---|---|---|---|---|"
    for task in tasks[:MOST_BOXES_IN_MARKDOWN]:
        cells = (_status(task), figures.elapsed(task), figures.spending(task.usage), figures.remark(task))
        yield f"| {' | '.join(map(markdown, (one_line(task.address), *cells)))} |"
    if len(tasks) > MOST_BOXES_IN_MARKDOWN:
        yield f"\n… and {len(tasks) - MOST_BOXES_IN_MARKDOWN:,} more tasks"
    for failure in outcome.failures(state)[:_MOST]:
        yield _section(f"{failure['task'] or 'the run'}: {failure['code']}", failure["message"])
    for task in _held(state):
        yield _section(f"{task.address} {summary.awaits(task)}", summary.awaited(task))
    if state.output is not None:
        yield _section("Output", readable(state.output))
    yield ""


def _held(state: RunState) -> list[TaskState]:
    return [*state.awaiting_approval.values(), *state.awaiting_answer.values()][:_MOST]


def _listed_tasks(parent: TaskState) -> Iterator[TaskState]:
    """Tasks at any depth, but not items or rounds."""
    if parent.traits.children in _REPEATING:
        return
    for task in parent.children:
        yield task
        yield from _listed_tasks(task)


def _graph(tasks: list[TaskState]) -> str:
    names = {task.address: f"t{index}" for index, task in enumerate(tasks)}
    boxes = []
    for task in tasks:
        assert task.parent
        before = (names.get(task.parent.address_of(name)) for name in task.outline.waits_for)
        owner = names.get(task.parent.address)
        sources = [(name, False) for name in before if name] or ([(owner, True)] if owner else [])
        label = one_line(task.outline.title or task.name, 80), task.status.replace("_", " ")
        boxes.append(Box(names[task.address], label, sources))
    styles = (f"  style {names[task.address]} fill:{_FILLS[LOOKS[task.status][1]]},color:#1f2328" for task in tasks)
    return diagram(boxes, styles)


def _status(task: TaskState) -> str:
    return f"{LOOKS[task.status][0]} {task.status.replace('_', ' ')}"


def _section(heading: str, text: str) -> str:
    return f"\n#### {markdown(one_line(heading))}\n\n<pre>{html.escape(shorten(harmless(text), 5000))}</pre>"
