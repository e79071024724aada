"""`ask`: a question for a person."""

from typing import NotRequired

from ditto.data import Json, as_text
from ditto.errors import Code, Failure
from ditto.frozen import frozen
from ditto.specs.loading import LoadContext, LoadedKind
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.state.question_events import TEXT
from ditto.state.shapes import Rendered
from ditto.tasks.asking import ask_person
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.kind import TaskKind
from ditto.templates.rendering import is_template
from ditto.workflow.definitions import Approves
from ditto.workflow.references import Template


class RenderedQuestion(Rendered):
    ask: str
    choices: NotRequired[list[Json]]


@frozen
class AskKind(TaskKind[RenderedQuestion]):
    keyword = "ask"
    approves = Approves.RESULT
    writes = False

    question: str
    choices: Template

    @classmethod
    def load(cls, spec: Spec, context: LoadContext, references: ReferenceChecker) -> LoadedKind:
        document, question, choices = references.document, spec.data["ask"], spec.get("choices")
        if not question.strip():
            document.report(spec.at("ask"), "`ask` must not be empty")
        if isinstance(choices, str) and not is_template(choices):
            document.report(spec.at("choices"), "write the choices as a list, such as [yes, no]")
        if choices is not None and ("fields" in spec or "schema" in spec):
            document.report(spec.at("choices"), "`choices` cannot go with `fields` or `schema`; keep one", at_key=True)
        uses = references.of(question, spec.at("ask")) | references.of(choices, spec.at("choices"))
        return LoadedKind(cls(question, choices), uses)

    def render(self, attempt: Attempt) -> RenderedQuestion:
        renderer = attempt.masking_renderer()
        rendered = RenderedQuestion(ask=renderer.text(self.question))
        if self.choices is not None:
            choices = renderer.data(self.choices)
            if not (choices and isinstance(choices, list) and all(isinstance(x, str | int | float) for x in choices)):
                message = f"`choices` must give a list of texts or numbers, not {as_text(choices)[:80]!r}"
                raise Failure(Code.TEMPLATE_ERROR, message)
            rendered["choices"] = list(dict.fromkeys(choices))
        return rendered

    async def perform(self, rendered: RenderedQuestion, attempt: Attempt) -> Result:
        answered = ask_person(attempt, rendered["ask"], answer_schema(rendered.get("choices"), rendered.get("schema")))
        if answered.is_declined:
            raise Failure(Code.REJECTED, ": ".join(filter(None, ("declined", answered.reason))), final=True)
        return Result(answered.answer)

    def schema_of_stub(self, rendered: RenderedQuestion) -> Json:
        return answer_schema(rendered.get("choices"), rendered.get("schema"))


def answer_schema(choices: Json, schema: Json) -> Json:
    if choices:
        return {"enum": choices}
    return TEXT if schema is None else schema
