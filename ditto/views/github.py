"""A run as GitHub Actions shows it: annotations, and a job summary."""

import html
from collections.abc import Iterator

from ditto.formats.yaml_reader import Document, Where
from ditto.specs.validation import schema
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.traits import Children
from ditto.views import figures, outcome, summary
from ditto.views.plan_formats import MOST_BOXES_IN_MARKDOWN, Box, flowchart, markdown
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
    notes += [("notice", each.address, "awaits approval", summary.awaited(each)) for each in _held(state)]
    if not notes:
        return
    document = Document(state.setup.source, file, schema("workflow"))
    for level, address, title, message in notes:
        line = address and document.problem(_place(state.tasks[address], document), "").line
        title = f"{one_line(address or 'the run')}: {title}"
        yield annotation(level, shorten(message, 1500), file=file, line=line, title=title)


def _place(record: TaskState, document: Document) -> Where:
    """Where the task is written. One from another file, or from a leader, is placed at the task that brought it in."""
    where: Where = ()
    spec = document.data
    for each in reversed(list(record.lineage())):
        if each.parent and each.parent.traits.children not in _REPEATING:
            ids = [task.get("id") for task in spec.get("tasks") or ()]
            if each.name not in ids:
                break
            index = ids.index(each.name)
            where, spec = (*where, "tasks", index), spec["tasks"][index]
    return where


def job_summary(state: RunState) -> Iterator[str]:
    """Every part is bounded, since GitHub drops a summary that is over 1 MiB."""
    yield f"### {markdown(summary.headline(state)[0])}\n"
    records = list(_outline(state.root))
    if 0 < len(records) <= MOST_BOXES_IN_MARKDOWN:
        yield from ("```mermaid", *_graph(records), "```\n")
    yield "| Task | State | Took | Used | Note |\n|---|---|---|---|---|"
    for record in records[:MOST_BOXES_IN_MARKDOWN]:
        cells = (_state(record), figures.elapsed(record), figures.spending(record.usage), figures.remark(record))
        yield f"| {' | '.join(map(markdown, (one_line(record.address), *cells)))} |"
    if len(records) > MOST_BOXES_IN_MARKDOWN:
        yield f"\n… and {len(records) - MOST_BOXES_IN_MARKDOWN:,} more tasks"
    for failure in outcome.failures(state)[:_MOST]:
        yield _section(f"{failure['task'] or 'the run'}: {failure['code']}", failure["message"])
    for record in _held(state):
        yield _section(f"{record.address} awaits approval", summary.awaited(record))
    if state.output is not None:
        yield _section("Output", readable(state.output))
    yield ""


def _held(state: RunState) -> list[TaskState]:
    return list(state.awaiting_approval.values())[:_MOST]


def _outline(parent: TaskState) -> Iterator[TaskState]:
    """Tasks at any depth, but not items or rounds."""
    for record in () if parent.traits.children in _REPEATING else parent.children:
        yield record
        yield from _outline(record)


def _graph(records: list[TaskState]) -> Iterator[str]:
    names = {record.address: f"t{index}" for index, record in enumerate(records)}
    boxes = []
    for record in records:
        assert record.parent
        before = (names.get(record.parent.address_of(name)) for name in record.outline.waits_for)
        owner = names.get(record.parent.address)
        sources = [(name, False) for name in before if name] or ([(owner, True)] if owner else [])
        label = one_line(record.outline.title or record.name, 80), record.status.replace("_", " ")
        boxes.append(Box(names[record.address], label, sources))
    yield from flowchart(boxes)
    for record in records:
        yield f"  style {names[record.address]} fill:{_FILLS[LOOKS[record.status][1]]},color:#1f2328"


def _state(record: TaskState) -> str:
    return f"{LOOKS[record.status][0]} {record.status.replace('_', ' ')}"


def _section(heading: str, text: str) -> str:
    return f"\n#### {markdown(one_line(heading))}\n\n<pre>{html.escape(shorten(harmless(text), 5000))}</pre>"
