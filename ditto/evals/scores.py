"""Builds an eval's scores and requirements."""

from collections.abc import Iterator, Mapping

from ditto.data import Json, digest
from ditto.evals.cases import Mention, columns_in, mentions, narrowed, spelling_in
from ditto.evals.kinds import ExpressionKind, JudgeKind, ScoresKind, Subject
from ditto.evals.report import Latency, VariantJson
from ditto.formats.yaml_reader import Document
from ditto.frozen import frozen, replace
from ditto.kinds.prompt import PromptKind
from ditto.specs.loading import LoadContext
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import as_list
from ditto.templates.comparisons import sides_of_equality
from ditto.templates.conditions import bare_references
from ditto.templates.rendering import compile_template, is_template
from ditto.words import suggest
from ditto.workflow.definitions import Join, OnFailure, Task
from ditto.workflow.references import TASK_REFERENCES, Reference

_NAMES = ("case", "output", "usage")


@frozen
class Score:
    template: str  # the expression, or the judge's question
    judge: PromptKind | None
    sides: tuple[str, str] | None  # the label and the answer, if it compares the two
    mentions: list[Mention]
    uses: frozenset[Reference]
    hashed: object
    cache: bool

    def fan_out(self, task_id: str, after: str, subject: Subject, twin: str | None) -> Task:
        """The task that scores the answers of the top-level task `after`. `twin` scores the baseline's."""
        subject = replace(subject, cases=narrowed(subject.cases, columns_in(self.mentions)))
        kind = JudgeKind(**vars(self.judge), subject=subject, twin=twin) if self.judge else None
        needs = frozenset(each for each in self.uses if each[0] not in (*TASK_REFERENCES, "outputs", "inputs", *_NAMES))
        body = Task(
            task_id,
            kind or ExpressionKind(self.template, subject, self.sides),
            parallel=True,
            when="{{ item }}",
            cache=self.cache,
            definition_hash=digest(self.template, self.hashed, subject.inputs),
            uses=needs | {("item",)},
        )
        sees_work = any(each[0] in ("tasks", "usage") for each in self.uses)
        return Task(
            task_id,
            ScoresKind(subject, body, on_failure=OnFailure.CONTINUE, sees_work=sees_work),
            dependencies=(after,),
            join=Join("settled", (after,)),
            definition_hash=digest(body.definition_hash, subject.cases),
            uses=needs | {("details", after), ("usage", after)},
        )


def load_scores(context: LoadContext, references: ReferenceChecker) -> dict[str, Score]:
    """Raises InvalidFile if any has a mistake."""
    document, references, scores = references.document, references.adding(*_NAMES), {}
    for name, written in document.data["scores"].items():
        where, judge, hashed = ("scores", name), None, None
        if isinstance(written, dict):
            if is_template(written.get("model")):
                document.report((*where, "model"), "a judge's `model` cannot be a template")
            loaded = PromptKind.load(Spec(written, where), context, references)
            assert isinstance(loaded.kind, PromptKind)
            template, uses, judge, hashed = written["prompt"], loaded.uses, loaded.kind, loaded.hashed
        else:
            template, uses = references.condition(written, where)
        if not document.problems:
            sides = None if judge else _label_and_answer(template)
            used = mentions("case", template, where)
            scores[name] = Score(template, judge, sides, used, frozenset(uses), hashed, context.cache)
    document.check()
    return scores


def check_fields(scores: Mapping[str, Score], schemas: list[Json], document: Document) -> None:
    """Reports a field of `output` that no variant's schema allows."""
    if not all(isinstance(each, dict) and each.get("additionalProperties") is False for each in schemas):
        return
    known = {field for schema in schemas for field in schema.get("properties", {})}
    for name, score in scores.items():
        for field, where, is_optional in mentions("output", score.template, ("scores", name)):
            if field and spelling_in(known, field) is None and not is_optional:
                document.report(where, f"the output has no field `{field}`{suggest(field, sorted(known))}", near=field)


def load_requirements(document: Document) -> Iterator[str]:
    figures = dict.fromkeys(("mean", "low", "high", "errors"))
    known: Json = dict.fromkeys(VariantJson.__annotations__) | {
        "latency": dict.fromkeys(Latency.__annotations__),
        "scores": dict.fromkeys(document.data["scores"], figures),
    }
    references = ReferenceChecker(document, ()).adding(*known)
    for index, written in enumerate(as_list(document.data.get("require"))):
        where, problems = ("require", index), len(document.problems)
        condition, _ = references.condition(written, where)
        for reference in compile_template(condition).references if len(document.problems) == problems else ():
            if reference[0] in known and (mistake := _mistake(reference, known)):
                document.report(where, mistake)
        for bare in bare_references(condition, as_condition=False) if len(document.problems) == problems else ():
            figure = ".".join(bare)
            document.report(where, f"{figure} is a number; compare it with something, as in `{figure} >= 0.9`")
        yield condition


def _mistake(reference: Reference, known: Json) -> str | None:
    for depth, key in enumerate(reference):
        if key not in (known or ()):
            return f"{'.'.join(reference[:depth])} has no `{key}`{suggest(key, known or ())}"
        known = known[key]
    return known and f"{'.'.join(reference)} is not a number; name a part, such as `.{next(iter(known))}`"


def _label_and_answer(template: str) -> tuple[str, str] | None:
    if not (sides := sides_of_equality(template)):
        return None
    for label, answer in (sides, sides[::-1]):
        in_label, in_answer = ({each[0] for each in compile_template(side).references} for side in (label, answer))
        if in_label == {"case"} and in_answer & {"output", "tasks"}:
            return label, answer
    return None
