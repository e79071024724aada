"""What every task of a runner shares."""

from dataclasses import field

import trio

from ditto.data import Json
from ditto.executors.contents import is_csv_data
from ditto.executors.gate import Gate
from ditto.executors.publishing import Publisher
from ditto.executors.writing.row_merging import RowMerger
from ditto.executors.writing.writer import Writer
from ditto.files.workspace import Workspace
from ditto.frozen import frozen
from ditto.journal.log import RunLog
from ditto.runtime.mode import Prepared
from ditto.state.shapes import Rendered
from ditto.tasks import saving
from ditto.tasks.attempt import Attempt


@frozen
class Services:
    prepared: Prepared
    log: RunLog
    gate: Gate
    publisher: Publisher
    writer: Writer
    merger: RowMerger
    workspace: Workspace  # for templates
    keep_completed: bool
    applying: trio.Lock = field(default_factory=trio.Lock)  # so that changes are checked together with those before

    async def write(self, value: Json, content: bytes, rendered: Rendered, attempt: Attempt, *, is_whole: bool) -> None:
        """Carries out a task's `write`. Content that is not whole goes to the run's folder instead."""
        state, name = attempt.state, rendered["write"]
        if self.prepared.workflow.evaluation:
            from ditto.evals import workdir

            workdir.write(name, content, value, rendered.get("merge"), attempt)
        elif not is_whole:
            await self.writer.set_aside(state, name, content)
        elif "merge" in rendered:
            await self.merger.merge(state, name, rendered["merge"], value, overwrite=attempt.task.overwrite)
        else:
            write = saving.write_for(name, content, rendered, attempt)
            await self.writer.write(state, write._replace(is_csv_data=is_csv_data(value, name)))
