"""From a prompt's templates to the messages that open a conversation. The wording here is part of every cache key."""

import re
from collections.abc import Sequence
from typing import NotRequired

from ditto.agent import attachments
from ditto.data import Json, to_json
from ditto.effects.clipping import cut
from ditto.effects.models import Message, UserMessage
from ditto.errors import Code, Failure
from ditto.formats.declared_encodings import refuse_raw_bytes
from ditto.state.parts import Revision
from ditto.state.shapes import Rendered
from ditto.tasks.attempt import Attempt
from ditto.tasks.prompt_context import given_to, passages_of
from ditto.templates.interruptible import interruptible
from ditto.words import listing, shorten
from ditto.workflow.agents import ANY_NAME, Prompt

_PERSONA = {
    "name": "Your name is {}.",
    "role": "Your role: {}",
    "goal": "Your goal: {}",
    "background": "Your background: {}",
}
_MODEL_NAME = re.compile(r"\w[\w.:@+-]*(/\w[\w.:@+-]*)*", re.ASCII)  # some providers take the name in a URL's path


class RenderedPrompt(Rendered):
    model: str
    system: str | None
    prompt: str
    attachments: NotRequired[list[str]]  # paths
    continues: NotRequired[str]  # an address, for people to see


def render_prompt(prompt: Prompt, attempt: Attempt) -> RenderedPrompt:
    renderer = attempt.renderer()
    if not (question := renderer.text(prompt.prompt)).strip():
        raise Failure(Code.EMPTY_SOURCE, "the prompt came out empty")
    given = list(passages_of(given_to(attempt.task, attempt.state, attempt.namespace)))
    if prompt.continues and not (earlier := attempt.namespace.find(prompt.continues)).result.conversation:
        given[:0] = passages_of([earlier])  # it failed, or a test's stub stood for it
    parts = [*given, f"Your task:\n{question}" if given else question]
    if prompt.expected_output is not None:
        parts.append(f"Expected output: {renderer.text(prompt.expected_output)}")
    rendered = with_persona(prompt, "\n\n".join(parts), attempt)
    refuse_raw_bytes(rendered["prompt"], "the prompt")
    if prompt.continues:
        rendered["continues"] = attempt.namespace.find(prompt.continues).address
    if prompt.attachments:
        rendered["attachments"] = attachments.paths_of(prompt.attachments, attempt)
    return rendered


def task_messages(rendered: RenderedPrompt, attempt: Attempt) -> list[Message]:
    """The opening messages of the task's conversation, with any feedback that the task has had."""
    return _messages(rendered, attempt.state.review.revisions, attempt)


async def judge_messages(judge: Prompt, question: str, schema: Json, attempt: Attempt) -> list[Message]:
    """The opening messages for a judge or a contract's author, which get neither context nor feedback."""
    rendered = await interruptible(with_persona, judge, question, attempt)
    if schema:
        rendered["schema"] = schema
    return _messages(rendered, (), attempt)


def with_persona(prompt: Prompt, text: str, attempt: Attempt) -> RenderedPrompt:
    persona = attempt.renderer().texts(prompt.agent.persona) if prompt.agent else {}
    system = "\n".join(_PERSONA[key].format(value.strip()) for key, value in persona.items())
    system, text = attempt.sources.mask([system, text])
    return {
        "model": _chosen_model(prompt, attempt) if prompt.choices else prompt.model,
        "system": system or None,
        "prompt": text,
    }


def _chosen_model(prompt: Prompt, attempt: Attempt) -> str:
    name = attempt.masking_renderer().text(prompt.model).strip()
    provider, _, own_name = name.partition("/")
    if f"{provider}/{ANY_NAME}" in prompt.choices:
        if _MODEL_NAME.fullmatch(own_name):
            return name
    elif name in prompt.choices or name in prompt.choices.values():
        return prompt.choices.get(name, name)
    message = f"`model` came out as '{shorten(name, 100)}', but may be only {listing(list(prompt.choices), 20)}"
    raise Failure(Code.INVALID_INPUT, message, final=True)


def _messages(rendered: RenderedPrompt, revisions: Sequence[Revision], attempt: Attempt) -> list[Message]:
    parts = [rendered["prompt"]]
    dialogue: list[Message] = []
    for revision in revisions:
        if revision.input_hash == attempt.state.basis.input_hash:
            asked = _request_to_revise(revision, attempt)
            dialogue += [{"role": "assistant", "content": revision.answer}, {"role": "user", "content": asked}]
        else:  # that answer was to another prompt, and would mislead; the feedback still applies
            parts[0] += revision.reminder
    if "schema" in rendered:
        parts.append(f"Reply with only JSON that matches this JSON Schema: {to_json(rendered['schema'])}")
    system: list[Message] = [{"role": "system", "content": rendered["system"]}] if rendered["system"] else []
    question = UserMessage(role="user", content="\n\n".join(parts))
    if paths := rendered.get("attachments"):
        question["attachments"] = [attachments.attached(path, attempt) for path in paths]
    return [*system, question, *dialogue]


def _request_to_revise(revision: Revision, attempt: Attempt) -> str:
    if not revision.diff:
        return f"Revise your answer for this feedback, and reply with the whole of it:\n{revision.feedback}"
    is_reset = revision.changes and attempt.working_copy and not attempt.working_copy.changes
    is_discarded = is_reset and revision is attempt.state.review.revisions[-1]
    now = "Those changes have been discarded, so start again" if is_discarded else "Your changes are still in place"
    return (
        "A person reviewed your answer and these changes that you made:\n"
        f"<changes>\n{cut(revision.diff)}\n</changes>\n\n"
        f"{now}. Change the files as needed for this feedback, then give your whole answer again:\n{revision.feedback}"
    )
