"""The live table of a run's tasks, drawn on a terminal."""

import time
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views import figures, summary
from ditto.views.shown_status import shown_status
from ditto.views.text import LOOKS, one_line
from ditto.words import duration

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_ITEMS_SHOWN = 6
_UNREMARKABLE = (Status.PENDING, Status.WAITING, Status.COMPLETED, Status.SKIPPED)


def picture(state: RunState, seconds: float, height: int, *, final: bool = False) -> RenderableType:
    rows = list(_rows(state.root, 0))
    hidden = len(rows) - (room := max(3, height - 5))
    if hidden > 0:  # keep running tasks first, then failed or waiting ones, then pending ones
        ranks = {Status.IN_PROGRESS: 0, Status.PENDING: 2, Status.COMPLETED: 3, Status.SKIPPED: 3}
        kept = set(sorted(range(len(rows)), key=lambda index: ranks.get(rows[index][0].status, 1))[:room])
        rows = [row for index, row in enumerate(rows) if index in kept]
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True, max_width=44)
    table.add_column(no_wrap=True, max_width=16, style="dim")
    table.add_column(no_wrap=True, justify="right", style="dim")
    table.add_column(overflow="ellipsis")
    for task, depth in rows:
        agent = "" if task.is_item else task.agent or ""
        table.add_row(_name(task, depth), Text(agent), Text(figures.elapsed(task)), _status(task))
    parts: list[RenderableType] = [
        Text.assemble((one_line(state.setup.workflow), "bold"), (f"  {state.id}", "dim")),
        table,
    ]
    if hidden > 0:
        parts.append(Text(f"  … and {hidden:,} more", "dim"))
    if not final:
        parts += [Text(line, colour or "") for line, colour in summary.open_batches(state, [])]
        totals = (duration(seconds), f"{state.working} running", figures.spending(state.usage))
        parts.append(Text(" · ".join(filter(None, totals)), "dim"))
    return Group(*parts)


def progress(doing: str, done: int, total: int) -> RenderableType:
    size = f" of {total / 1e6:,.0f} MB" if total > 1e6 else ""
    line = Table.grid(padding=(0, 2))
    line.add_row(
        Text(one_line(doing)), ProgressBar(total, done, width=24), Text(f"{100 * done // total}%{size}", "dim")
    )
    return line


def _rows(parent: TaskState, depth: int) -> Iterator[tuple[TaskState, int]]:
    shown = parent.children
    if parent.has_items:
        notable = [item for item in shown if item.status not in _UNREMARKABLE]
        shown = sorted(notable, key=lambda item: item.status.has_ended)[:_ITEMS_SHOWN]
    for task in shown:
        yield task, depth
        if task.status is not Status.COMPLETED:
            yield from _rows(task, depth + 1)


def _name(task: TaskState, depth: int) -> Text:
    mark, colour = LOOKS[shown_status(task)]
    if task.status is Status.IN_PROGRESS:
        mark = _SPINNER[int(time.monotonic() * 10) % len(_SPINNER)]
    name = one_line(task.name if task.is_item else task.outline.title or task.name)
    return Text.assemble("  " * depth, (mark, colour), " ", (name, "dim" if task.status is Status.PENDING else ""))


def _status(task: TaskState) -> RenderableType:
    colour = LOOKS[shown_status(task)][1]
    if task.has_items and task.children:
        ended = sum(item.status.has_ended for item in task.children)
        failed = sum(shown_status(item) is Status.FAILED for item in task.children)
        filled = 16 * ended // len(task.children)
        counts = f" {ended:,}/{len(task.children):,}"
        return Text.assemble(
            ("━" * filled, colour),
            ("─" * (16 - filled), "bright_black"),
            counts,
            (f", {failed:,} failed" if failed else "", "red"),
            no_wrap=True,
        )
    if task.status.awaits_person:
        return Text("awaits approval" if task.held else "awaits an answer", colour, no_wrap=True)
    remark = figures.remark(task)
    return Text(remark or figures.spending(task.usage), colour if remark else "dim", no_wrap=True, overflow="ellipsis")
