"""A person's approval, which counts only for the exact version that they were shown."""

from typing import NoReturn

from ditto.data import Json, digest, pack, unpack
from ditto.effects.changes import Changes
from ditto.effects.results import Version
from ditto.frozen import frozen
from ditto.state.events import TaskHeld
from ditto.state.shapes import Rendered
from ditto.state.task import TaskState
from ditto.state.waiting import Waiting


@frozen
class Approval:
    """A request to approve a result, or an action that has yet to run."""

    state: TaskState
    shown: TaskHeld

    @classmethod
    def of_action(cls, state: TaskState) -> "Approval":
        action = Rendered(**state.work.rendered or {})
        return cls(state, TaskHeld(digest({"action": action}), again=False, action=action))

    @classmethod
    def of_output(
        cls, state: TaskState, output: Json, schema: Json, changes: Changes, target: tuple[str, Version] | None = None
    ) -> "Approval":
        """`target` is the file that the output goes to, and its hash now."""
        packed, changes = pack(output), dict(changes)
        shown = {"output": packed, "schema": schema, "changes": changes}
        subject = digest(shown | {"target": target} if target else shown)
        return cls(state, TaskHeld(subject, again=False, output=packed, schema=schema, changes=changes, target=target))

    def with_diff(self, diff: str | None) -> "Approval":
        return Approval(self.state, self.shown._replace(diff=diff))

    def require(self) -> Json:
        """Raises `Waiting` unless this version is approved. Returns the person's corrected output, or ABSENT."""
        verdict = self.state.review.verdict
        if not verdict or not verdict.approved or verdict.subject != self.shown.subject:
            self.ask()
        return unpack(verdict.output)

    def ask(self, problem: str | None = None) -> NoReturn:
        """Raises `Waiting`. Shows any earlier correction in place of the result, with the `problem` found in it."""
        review = self.state.review
        held = self.shown._replace(again=bool(review.verdict) and not problem, problem=problem)
        if held.has_output and (correction := review.correction) and correction.corrects == digest(held.output):
            held = held._replace(
                subject=digest(held.subject, correction.output),
                basis=held.subject,
                corrects=correction.corrects,
                output=correction.output,
                diff=None,
            )
        if rows := self.state.rows:  # two rows may have the same result, and change places
            held = held._replace(subject=digest(held.subject, *rows), basis=self.shown.subject)
        raise Waiting(held)
