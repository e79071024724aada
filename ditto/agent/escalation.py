"""Which model answers a task's prompt, and when the next one takes over."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, TypeVar, cast

from ditto.agent.prompts import RenderedPrompt
from ditto.errors import Failure
from ditto.frozen import replace
from ditto.state.shapes import EscalationCause, EscalationEvidence
from ditto.state.stand_ins import stand_in_for
from ditto.tasks.attempt import Attempt
from ditto.workflow.agents import Prompt

T = TypeVar("T")


class BadAnswer(Failure):
    """A failure that a stronger model might avoid, unlike an outage or a spent budget."""

    def __init__(self, cause: EscalationCause, code: str, message: str, *, final: bool = False) -> None:
        super().__init__(code, message, final=final)
        self.cause = cause


class Answerer(NamedTuple):
    model: str
    fallback: Sequence[str] = ()
    in_place_of: str | None = None  # the model that a new run would ask first


def answerer_for(prompt: Prompt, attempt: Attempt) -> Answerer:
    """Judges keep their own models, so that every model's work meets the same bar."""
    fallback = prompt.agent.fallback if prompt.agent else ()
    if prompt is not attempt.task.kind.asks:
        return Answerer(prompt.model, fallback)
    model, written = _models(prompt, attempt)[attempt.escalations], _written_model(attempt)
    if attempt.escalations:  # a fallback may be weaker than the model that has just failed
        return Answerer(model)
    return Answerer(model, fallback, None if model == written else written)


async def escalating(work: Callable[[Attempt], Awaitable[T]], attempt: Attempt) -> T:
    """Gives the work to each model in turn, afresh, until one does it."""
    prompt = attempt.task.kind.asks
    if not prompt or not prompt.escalate:
        return await work(attempt)
    models, trial = _models(prompt, attempt), attempt
    for number in range(1, len(models)):
        try:
            return await work(trial)
        except BadAnswer as bad:
            reason = attempt.sources.quotable(bad.message)
            entry = EscalationEvidence(
                type="escalation", model=models[number - 1], to=models[number], cause=bad.cause, reason=reason
            )
            attempt.record_evidence(f"escalation {number}", entry)
        trial = replace(attempt.within(f"escalation {number}"), escalations=number)
    return await work(trial)


def _models(prompt: Prompt, attempt: Attempt) -> list[str]:
    state = attempt.state
    if stand_in := stand_in_for(state, attempt.run):
        return [stand_in]
    models = list(dict.fromkeys((_written_model(attempt), *prompt.escalate)))
    if not attempt.task.recoverable and prompt.agent and prompt.agent.tools:  # the next model would act again
        return models[:1]
    for revision in state.review.revisions[-1:]:  # feedback goes to the model that wrote the answer
        if revision.input_hash == state.basis.input_hash and revision.model in models:
            return models[models.index(revision.model) :]
    return models


def _written_model(attempt: Attempt) -> str:
    return cast(RenderedPrompt, attempt.state.work.rendered)["model"]
