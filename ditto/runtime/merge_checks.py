"""Finds a table that cannot be made or merged, before the rows for it are paid for."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from ditto.data import Json, unpack
from ditto.errors import DittoError, Failure
from ditto.executors.writing.row_merging import RowMerger
from ditto.files import disk
from ditto.files.workspace import Workspace
from ditto.formats.ledgers import OpenLedger, text_of
from ditto.state.shapes import Rendered, RenderedItems
from ditto.state.sources import SourceKind
from ditto.tasks.attempt import Attempt
from ditto.tasks.destinations import has_fixed_target, write_name
from ditto.tasks.item_table import check_columns
from ditto.templates.rendering import Renderer
from ditto.workflow.definitions import Task, Workflow


def check_files(workflow: Workflow, workspace: Workspace, renderer: Renderer) -> None:
    """Before a run. A task with `when` may never merge, and another task may first write the file whole."""
    replaced = [task.write for task in workflow.root.walk() if task.write and not task.merge]
    for top in workflow.top.tasks:
        if (task := top.body).write in replaced or not has_fixed_target(task) or _is_conditional(top):
            continue
        try:
            name = renderer.text(task.write)
            if (path := workspace.locate(name, writing=True)).is_file():
                OpenLedger(disk.read_bytes(path, name), renderer.text(task.merge), name).check_for_rounded_keys()
        except Failure as failure:
            raise DittoError(f"task {top.id}: {failure.message}") from None


async def check_items(attempt: Attempt, rendered: Rendered, merger: RowMerger) -> None:
    """As a fan-out opens, for its `table`, and each merge that its items make or that takes that table."""
    fan_out, items = attempt.task, cast(RenderedItems, rendered)["items"]
    siblings = attempt.namespace.siblings
    if any(("as table", fan_out.id) in each.uses and not _is_conditional(each) for each in siblings):
        check_columns(attempt.state, cast(RenderedItems, rendered), fan_out.body.schema)
    for task in (fan_out.body, *(each for each in siblings if ("details", fan_out.id) in each.uses)):
        if has_fixed_target(task) and not _is_conditional(task):
            key = attempt.masking_renderer().text(task.merge)
            await merger.check_keys(write_name(task.write, attempt), key, set(_keys_of(items, key)))
    for task in filter(has_fixed_target, (fan_out.body, *siblings)):
        with suppress(Failure):  # a bad path is for that task to report, if it runs
            if SourceKind.FILE.key(name := write_name(task.write, attempt)) in attempt.state.work.reads:
                merger.note_read(name)


def _keys_of(items: list[Json], key: str) -> Iterator[str]:
    for item in unpack(items):
        row = item if isinstance(item, dict) else {"item": item}
        yield from (text_of(cell) for column, cell in row.items() if column.casefold() == key.casefold())


def _is_conditional(task: Task) -> bool:
    return task.optional or task.when is not None
