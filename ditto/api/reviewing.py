"""The methods of `Team` that answer what a run waits for: approvals, questions, feedback and lost batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from ditto.api import decisions
from ditto.api.options import as_data
from ditto.api.store import Store
from ditto.data import ABSENT, Json
from ditto.errors import DittoError
from ditto.state.events import Proposal
from ditto.state.run import RunState
from ditto.words import listing

if TYPE_CHECKING:
    from ditto.masking.masker import Masker


class Reviewing(ABC):
    """Each method records a decision, which a live runner applies at once. With no runner, `resume` applies it."""

    store: Store

    def validate_task(self, task: str, output: Json = ABSENT, *, subject: str | None = None) -> None:
        """Approves a task, with a corrected `output` if one is given."""
        corrected = output if output is ABSENT else self._recordable(output, "the corrected result")
        self._decide(lambda state: decisions.approve(state, task, corrected, subject=subject))

    def reject_task(self, task: str, reason: str | None = None, *, subject: str | None = None) -> None:
        if reason:
            reason = self._masker().mask(reason)
        self._decide(lambda state: decisions.reject(state, task, reason, subject=subject))

    def validate_all(self, task: str | None = None, *, subjects: Mapping[str, str] | None = None) -> list[str]:
        """Approves all that waits in a task, or in the run, and returns the addresses. `subjects` are by address."""
        return self._decide_all(lambda state: decisions.approve_all(state, task, subjects))

    def reject_all(
        self, task: str | None = None, reason: str | None = None, *, subjects: Mapping[str, str] | None = None
    ) -> list[str]:
        masked = reason and self._masker().mask(reason)
        return self._decide_all(lambda state: decisions.reject_all(state, task, masked, subjects))

    def answer_task(self, task: str, answer: Json, *, subject: str | None = None) -> None:
        """Answers a task's question. Raises DittoError, with the reason, if the answer does not fit."""
        value = self._recordable(answer, "the answer")
        self._decide(lambda state: decisions.answer(state, task, value, subject=subject))

    def provide_feedback(self, task: str, feedback: str, *, subject: str | None = None) -> None:
        feedback = self._masker().mask(feedback)
        self._decide(lambda state: decisions.feedback(state, task, feedback, subject=subject))

    def resolve_batch(self, name: str, batch_id: str | None) -> None:
        """For a batch that ditto cannot find: gives the provider's id for it, or None to send its calls again."""
        self._decide(lambda state: decisions.resolve_batch(state, name, batch_id))

    def _decide(self, decision: Callable[[RunState], Proposal]) -> RunState:
        return self.store.decide(lambda state: [decision(state)])[0]

    def _decide_all(self, decide: Callable[[RunState], list[Proposal]]) -> list[str]:
        _, made = self.store.decide(decide)
        return [address for address, _ in made]

    def _recordable(self, value: Json, name: str) -> Json:
        data = as_data(value)
        if secrets := self._masker().names_in(data):
            raise DittoError(f"{name} holds the secret {listing(sorted(secrets))}, which would be recorded")
        return data

    @abstractmethod
    def _masker(self) -> "Masker":
        """Masks the run's secrets."""
