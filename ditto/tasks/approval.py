"""A person's sign-off, which counts only for the very thing that was shown."""

from collections.abc import Mapping
from typing import NoReturn

from ditto.data import Json, digest, pack, unpack
from ditto.errors import Held
from ditto.frozen import frozen
from ditto.state.events import EventType
from ditto.state.task import TaskState


@frozen
class Approval:
    """Of a result, or of an action that has yet to run."""

    record: TaskState
    shown: dict[str, Json]

    @classmethod
    def of_action(cls, record: TaskState) -> "Approval":
        return cls(record, {"action": dict(record.rendered)})

    @classmethod
    def of_output(
        cls, record: TaskState, output: Json, schema: Json, changes: Mapping[str, Json], target: Json = None
    ) -> "Approval":
        """`target` is the file that the output goes to, and its SHA-256 now."""
        shown = {"output": pack(output), "schema": schema, "changes": dict(changes)}
        return cls(record, shown | ({"target": target} if target else {}))

    def require(self) -> tuple[Json] | None:
        """Returns only once it is approved. Gives the corrected output, if there is one."""
        decision = self.record.decision
        if not decision or decision["verdict"] != EventType.APPROVED or decision["subject"] != digest(self.shown):
            self.ask()
        return (unpack(decision["output"]),) if "output" in decision else None

    def ask(self, problem: str | None = None) -> NoReturn:
        """A correction of this result is shown in its place. `problem` says why that was not accepted."""
        held = {"subject": digest(self.shown), "again": bool(self.record.decision) and not problem, **self.shown}
        corrects, corrected = self.record.correction or (None, None)
        if "output" in held and corrects == digest(held["output"]):
            subject = digest(held["subject"], corrected)
            held |= {"basis": held["subject"], "subject": subject, "corrects": corrects, "output": corrected}
        raise Held(held | ({"problem": problem} if problem else {}))
