"""`prompt`: a question for a model."""

from functools import partial

from ditto.agent import continuing
from ditto.agent.escalation import escalating
from ditto.agent.loop import Conversation, expecting, with_files_for
from ditto.agent.prompts import RenderedPrompt, render_prompt, task_messages
from ditto.specs.loading import LoadContext, LoadedKind, resolve_model
from ditto.specs.model_templates import load_choices
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import as_list
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.kind import Draft, TaskKind
from ditto.templates.rendering import is_template
from ditto.words import listing, suggest
from ditto.workflow.agents import Agent, Prompt
from ditto.workflow.definitions import Approves
from ditto.workflow.references import Reference


class PromptKind(Prompt, TaskKind[RenderedPrompt]):
    keyword = "prompt"
    asks_model = True
    approves = Approves.RESULT
    uses_working_copy = True

    @classmethod
    def load(cls, spec: Spec, context: LoadContext, references: ReferenceChecker, key: str = "prompt") -> LoadedKind:
        """A judge's and a leader's prompts are loaded here too. A leader's has another `key`."""
        document, name = references.document, spec.get("agent")
        agent = context.agents.get(name)
        if name is not None and not agent:
            hint = suggest(name, context.agents) or "; declare it under `agents`"
            document.report(spec.at("agent"), f"unknown agent '{name}'{hint}")
        if not spec.data[key].strip():
            document.report(spec.at(key), f"`{key}` must not be empty")
        model, uses = _chosen_model(spec, agent, context, references), set(agent.uses if agent else ())
        escalate = _stronger_models(spec, context, references)
        if agent and agent.command:
            model, escalate = "", ()
            for each in spec.data.keys() & {"model", "escalate", "attachments"} - spec.defaulted:
                document.report(spec.at(each), f"`{each}` does not apply to a `command` agent", at_key=True)
        elif not is_template(model):
            uses.add(references.note(("model", model), spec.at(key)))
        choices, model_uses = load_choices(spec, context.settings, references) if is_template(model) else ({}, set())
        for each in (key, "expected_output", "attachments"):
            uses |= references.of(spec.get(each), spec.at(each))
        uses |= _continued_uses(spec, context, references)
        kind = cls(
            spec.data[key],
            model,
            agent,
            spec.get("expected_output"),
            as_list(spec.get("attachments")),
            escalate,
            choices,
            spec.get("continue"),
            spec.is_continued,
        )
        hashed = [model, agent and agent.definition_hash, *(["is continued"] if spec.is_continued else [])]
        # As `inner_uses`, the model's references have no say in the prompt's default context.
        return LoadedKind(kind, uses, hashed=hashed, inner_uses=model_uses)

    @property
    def asks(self) -> Prompt:
        return self

    @property
    def writes(self) -> bool:
        return bool(self.agent and self.agent.needs_working_copy)

    def render(self, attempt: Attempt) -> RenderedPrompt:
        return render_prompt(self, attempt)

    async def perform(self, rendered: RenderedPrompt, attempt: Attempt) -> Result:
        async def answer(trial: Attempt) -> Result:
            with with_files_for(self, trial) as at_work:
                return await self._answer(self._conversation(rendered, at_work))

        return await escalating(answer, attempt)

    def request_text(self, rendered: RenderedPrompt, attempt: Attempt) -> str:
        return rendered["prompt"]

    def draft(self, rendered: RenderedPrompt, request: str, attempt: Attempt) -> Draft:
        """One conversation, so that a repair builds on the answer before it."""
        if scope := attempt.namespace.writable:
            names = [attempt.workspace.name_from_base(name) for name in scope]
            request += f"\n\nYou may change files only in: {listing(names, 100)}"
        conversation = self._conversation(rendered | {"prompt": request}, attempt)
        return Draft(partial(self._answer, conversation), conversation.tell)

    def _conversation(self, rendered: RenderedPrompt, attempt: Attempt) -> Conversation:
        messages = continuing.with_history(self, task_messages(rendered, attempt), attempt)
        return Conversation(self, messages, expecting(rendered.get("schema")), attempt)

    async def _answer(self, conversation: Conversation) -> Result:
        output = await conversation.answer()
        return Result(output, conversation=continuing.to_keep(self, conversation.messages))


def _continued_uses(spec: Spec, context: LoadContext, references: ReferenceChecker) -> set[Reference]:
    """To continue a task is to use all of its result."""
    name, where = spec.get("continue"), spec.at("continue")
    if name is None or not references.of_ids([name], where):
        return set()
    earlier = context.visible_tasks[name]
    if "prompt" not in earlier:
        references.document.report(where, f"'{name}' is not a prompt, so it has no conversation to continue")
    elif "for_each" in earlier:
        message = (
            f"'{name}' has a conversation for each item; put both prompts in a `tasks` list that has the `for_each`"
        )
        references.document.report(where, message)
    return {(kind, name) for kind in ("tasks", "results", "outputs", "details", "successes")}


def _chosen_model(spec: Spec, agent: Agent | None, context: LoadContext, references: ReferenceChecker) -> str:
    own: str | None = spec.get("model")
    if not is_template(own):
        own = resolve_model(own, spec.at("model"), context.settings, references)
    of_agent = agent.model if agent else None
    # The task's own model overrides its agent's, but a model that came from `defaults` does not.
    chosen = (of_agent or own) if "model" in spec.defaulted else (own or of_agent)
    return context.forced_model or chosen or context.default_model or ""


def _stronger_models(spec: Spec, context: LoadContext, references: ReferenceChecker) -> tuple[str, ...]:
    """With --model there are none: that one model does everything."""
    models = [
        resolve_model(name, (*spec.at("escalate"), index), context.settings, references)
        for index, name in enumerate(as_list(spec.get("escalate")))
    ]
    return () if context.forced_model else tuple(filter(None, models))
