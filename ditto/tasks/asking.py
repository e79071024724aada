"""Asks a person, for an `ask` task, an agent or an MCP server.

An answer comes from the journal, or else from --answer, or else from the recording in a replay. With none, the task
waits. The cache never has one, since an answer in one run says nothing about the next.
"""

from ditto.data import ABSENT, Json, as_text, digest, to_json
from ditto.formats.answers import Misfit, fitted
from ditto.state.question_events import QuestionAnswered, QuestionAsked
from ditto.state.questions import given_answer
from ditto.state.waiting import Waiting
from ditto.tasks.attempt import Attempt

_DECLINED = "the person declined to answer"


def ask_person(
    attempt: Attempt, text: str, schema: Json, *, asker: str | None = None, step: str = "", number: int = 0
) -> QuestionAnswered:
    """Raises `Waiting` until there is an answer. `number` tells apart the questions of one step."""
    state, step = attempt.state, attempt.step + step
    question = QuestionAsked(digest(step, number, text, schema, *state.rows), text, schema, asker, step)
    request = f"question: {text.strip()}\nschema: {to_json(schema)}\n"
    cache_key = attempt.gate.replies.key_for(state, f"{step}?{number}", request, False, is_cacheable=False)
    answered = state.questions.answers.get(question.subject)
    if not answered and not asker and (given := given_answer(attempt.run, state)) is not ABSENT:
        answered = _accepted(given, "the answer from --answer", question, attempt)
    if not answered and cache_key and attempt.host.replays_answers:
        recorded = attempt.gate.replies.find(cache_key, state)
        if recorded and recorded.get("problem"):
            answered = QuestionAnswered(question.subject, reason=recorded["text"] or None)
        elif recorded:
            answered = _accepted(recorded["text"], "the recorded answer", question, attempt)
    if not answered:
        raise Waiting(question)
    if cache_key and answered.is_declined:
        attempt.gate.keep_reply(state, cache_key, {"text": answered.reason or "", "problem": _DECLINED})
    elif cache_key:
        attempt.gate.keep_reply(state, cache_key, {"text": as_text(answered.answer)})
    return answered


def _accepted(answer: Json, origin: str, question: QuestionAsked, attempt: Attempt) -> QuestionAnswered:
    try:
        return QuestionAnswered(question.subject, fitted(answer, question.schema))
    except Misfit as misfit:
        problem = attempt.sources.quotable(f"{origin} is not valid: {misfit}")
        raise Waiting(question._replace(problem=problem)) from None
