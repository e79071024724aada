"""`prompt`: what is put to a model."""

from ditto.agent import attachments
from ditto.agent import loop as agent
from ditto.data import Json, to_json
from ditto.errors import Code, Failure
from ditto.tasks import context
from ditto.tasks.attempt import Attempt, Result
from ditto.templates.interruptible import interruptible
from ditto.workflow.definitions import Prompt

_PERSONA = {
    "name": "Your name is {}.",
    "role": "Your role: {}",
    "goal": "Your goal: {}",
    "background": "Your background: {}",
}


def render(kind: Prompt, attempt: Attempt) -> dict[str, Json]:
    renderer = attempt.renderer()
    if not (question := renderer.text(kind.prompt)).strip():
        raise Failure(Code.EMPTY_SOURCE, "the prompt came out empty")
    given = list(context.passages(attempt.task, attempt.record, attempt.scope))
    parts = [*given, f"Your task:\n{question}" if given else question]
    if kind.expected_output is not None:
        parts.append(f"Expected output: {renderer.text(kind.expected_output)}")
    text = attempt.sources.mask("\n\n".join(parts))
    rendered: dict[str, Json] = {"model": kind.model, "system": _system(kind, attempt), "prompt": text}
    return rendered | ({"attachments": attachments.paths_of(kind.attachments, attempt)} if kind.attachments else {})


async def perform(kind: Prompt, rendered: dict[str, Json], attempt: Attempt) -> Result:
    return Result(
        await agent.converse(kind, messages_for(rendered, attempt), agent.expecting(rendered.get("schema")), attempt)
    )


async def opening(kind: Prompt, question: str, schema: Json, attempt: Attempt) -> list[Json]:
    """For a judge, or anyone else who is asked about a task rather than given it."""
    rendered = {"system": await interruptible(_system, kind, attempt), "prompt": attempt.sources.mask(question)}
    return _messages(rendered | ({"schema": schema} if schema else {}), (), attempt)


def messages_for(rendered: dict[str, Json], attempt: Attempt) -> list[Json]:
    return _messages(rendered, attempt.record.revisions, attempt)


def _system(kind: Prompt, attempt: Attempt) -> str | None:
    persona = attempt.renderer().texts(kind.agent.persona) if kind.agent else {}
    system = "\n".join(_PERSONA[key].format(text.strip()) for key, text in persona.items())
    return str(attempt.sources.mask(system)) or None


def _messages(rendered: dict[str, Json], revisions: tuple[Json, ...], attempt: Attempt) -> list[Json]:
    parts, dialogue = [rendered["prompt"]], []
    for revision in revisions:
        if revision["stamp"] == attempt.record.stamp:
            asked = f"Revise your answer for this feedback, and reply with the whole of it:\n{revision['feedback']}"
            dialogue += [{"role": "assistant", "content": revision["answer"]}, {"role": "user", "content": asked}]
        else:  # that answer was to another prompt, and would mislead; the feedback still stands
            parts.append(f"Follow this feedback: {revision['feedback']}")
    if "schema" in rendered:
        parts.append(f"Reply with only JSON that matches this JSON Schema: {to_json(rendered['schema'])}")
    system = [{"role": "system", "content": rendered["system"]}] if rendered["system"] else []
    question: Json = {"role": "user", "content": "\n\n".join(parts)}
    if rendered.get("attachments"):
        question["attachments"] = [attachments.attached(path, attempt) for path in rendered["attachments"]]
    return [*system, question, *dialogue]
