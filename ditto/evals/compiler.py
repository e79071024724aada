"""From the text of an eval file to an ordinary workflow. Every mistake that can be found is found here."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ditto.data import Json
from ditto.errors import DittoError, Failure, InvalidFile
from ditto.evals import baseline, cases, scores, variants
from ditto.evals.graph import Graph
from ditto.evals.labels import Labels, check_labels
from ditto.evals.results import NOTHING_TO_COMPARE
from ditto.evals.scores import Score
from ditto.evals.variants import Answers, Variant
from ditto.formats.yaml_reader import Document, Where
from ditto.frozen import replace
from ditto.kinds.fan_out import FanOutKind
from ditto.loader.agents import with_agents
from ditto.loader.cases import check_address
from ditto.loader.workflow import load_workflow, outermost_context
from ditto.memory import building
from ditto.specs.loading import resolve_model
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import read_source, schema, validated
from ditto.state.events import EvalRequest
from ditto.templates.rendering import Renderer, compile_template, has_templates
from ditto.words import either
from ditto.workflow.definitions import Evaluation, Workflow
from ditto.workflow.project import Project, shown
from ditto.workflow.settings import Settings
from ditto.workflow.tools import Function

_DEFAULT_VARIANT = "current"


@building()
def load_eval(
    source: str,
    path: Path,
    project: Project,
    settings: Settings,
    request: EvalRequest,
    model: str | None,
    functions: Mapping[str, Function],
    included: Mapping[Path, str],
) -> Workflow:
    """Raises InvalidFile. `model` is for the variants that name none."""
    document = validated(source, shown(path), "eval")
    if "workflow" not in document.data and "tasks" in Document(source, shown(path), schema("workflow")).data:
        raise DittoError(f"{shown(path)} is a workflow, not an eval; write an eval file that names it under `workflow`")
    document.check()
    compiler = _Compiler(document, path, settings, model, functions, dict(included))
    if (against := request["against"]) and (commit := request["commit"]):
        compiler.add_baseline(against, commit, project)
    return compiler.workflow(source, request["repeat"])


class _Compiler:
    def __init__(
        self,
        document: Document,
        path: Path,
        settings: Settings,
        model: str | None,
        functions: Mapping[str, Function],
        included: dict[Path, str],
    ) -> None:
        self._document, self._path, self._settings, self._included = document, path, settings, included
        self._functions = functions
        self._load: Callable[..., Workflow] = partial(load_workflow, functions=functions, is_evaluated=True)
        self._references = ReferenceChecker(document, ())
        self._against: str | None = None
        self._notes: list[str] = []
        self._check_templates()
        self._main = self._variant({}, (), None)
        written = document.data.get("variants", {})
        self._variants = {name: self._variant(each or {}, ("variants", name), model) for name, each in written.items()}
        self._variants = self._variants or {_DEFAULT_VARIANT: self._variant({}, (), model)}

    def add_baseline(self, ref: str, commit: str, project: Project) -> None:
        if ref in self._variants:
            raise DittoError(f"--against: a variant is already called '{ref}'; name the commit in another way")
        today, task = self._main.workflow, self._document.data.get("task")
        found = baseline.load_at(commit, ref, today.path, self._path, project, self._settings, self._load)
        ids: Sequence[str | None] = baseline.former_ids(task, found, today) if found and task else [None]
        if not found or not ids:
            missing = f"The task {task}" if found else shown(today.path)
            self._notes.append(f"{missing} did not exist at {ref}, so {NOTHING_TO_COMPARE}")
            return
        if len(ids) > 1:
            choices = either([f"'{each}'" for each in ids])
            raise DittoError(f"--against: '{task}' may have been {choices} at {ref}; rename one task at a time")
        earlier = Variant(found.workflow, self._document, (), f"{ref}:{shown(found.workflow.path)}", commit, ids[0])
        for name, former in ((shown(today.path), shown(found.workflow.path)), (task, earlier.task)):
            if name != former:
                self._notes.append(f"{name} is compared with {former} at {ref}.")
        self._variants, self._against = {ref: earlier} | self._variants, ref

    def workflow(self, source: str, repeat: int) -> Workflow:
        document, main = self._document, self._main.workflow
        keyed = self._cases()
        requirements = list(scores.load_requirements(document))
        scoring = self._scores()
        mentioned = [each for score in scoring.values() for each in score.mentions]
        labels, here = Labels.of(scoring.values()), self._path.parent
        try:
            answers = {name: variants.answers_of(each, keyed, labels, here) for name, each in self._variants.items()}
        except InvalidFile as invalid:  # the workflow's mistakes are reported together with those of the scores
            cases.check_columns(mentioned, keyed, document)
            raise InvalidFile(list(dict.fromkeys([*invalid.problems, *document.problems]))) from None
        cases.check_columns(mentioned, keyed, document)
        schemas = [each.schema for each in answers.values()]
        scores.check_fields(scoring, schemas, document)
        check_labels(scoring, keyed, schemas, document)
        for address in document.data.get("stubs", {}):
            check_address(address, main, ("stubs", address), document)
        document.check()

        self._notes += self._notes_on_judges(scoring)
        graph = Graph(answers, scoring, self._against, repeat)
        folder, (workdir, outside) = os.path.realpath(self._path.parent), self._folders()
        for name in ("workdir", "budget"):
            self._references.note((name,), (name,))
        positions = {key: at for each in self._variants.values() for key, at in each.workflow.positions.items()}
        judges = (each.judge.agent for each in scoring.values() if each.judge and each.judge.agent)
        evaluation = Evaluation(
            stubs=graph.stubs(document.data.get("stubs", {})),
            needs_copy=bool(graph.taking_turns) or any(map(variants.can_change_files, judges)),
            taking_turns=graph.taking_turns,
            twins=graph.twins,
            labelled=self._labelled_files(),
            readable=outside,
        )
        return Workflow(
            name=self._path.stem,
            path=self._path,
            source=source,
            included=self._included,
            root=graph.root(keyed, self._fixed_inputs(), requirements, self._notes, os.path.relpath(folder, workdir)),
            inputs={},
            agents=main.agents,
            concurrency=main.concurrency,
            workdir=os.path.relpath(workdir, folder),
            timeout=None,
            deliver=None,
            budget=document.data.get("budget") or self._budget(answers, repeat),
            prune={},
            functions=self._functions,
            positions={**main.positions, **positions, **self._references.positions},
            evaluation=evaluation,
        )

    def _check_templates(self) -> None:
        data, references = self._document.data, self._references.adding("case")
        references.of(data.get("inputs"), ("inputs",))
        references.of(data.get("item"), ("item",))
        references.adding("index").of(data.get("key"), ("key",))
        for name, each in data.get("variants", {}).items():
            references.of((each or {}).get("inputs"), ("variants", name, "inputs"))
            resolve_model((each or {}).get("model"), ("variants", name, "model"), self._settings, references)
        self._document.check()

    def _variant(self, spec: Mapping[str, Json], where: Where, model: str | None) -> Variant:
        at = (*where, "workflow") if "workflow" in spec else ("workflow",)
        name = spec.get("workflow", self._document.data["workflow"])
        try:
            path = Path(os.path.realpath(self._path.parent / name))
            text = self._included[path] if path in self._included else read_source(path, shown(path))
        except (DittoError, ValueError) as error:
            raise InvalidFile([self._document.problem(at, str(error))]) from None
        workflow = self._load(text, path, self._settings, model=spec.get("model", model), included=self._included)
        self._included |= {path: text, **workflow.included}
        return Variant(workflow, self._document, where, shown(path))

    def _cases(self) -> dict[str, dict[str, Json]]:
        listed = cases.read_cases(self._document, self._path.parent)
        return cases.by_key(listed, *self._key(), self._document)

    def _key(self) -> tuple[str | None, str]:
        """The template that names a case, and what it calls the case. Cases that are items are named as items are."""
        data = self._document.data
        task = self._main.workflow.top.by_id.get(data.get("task"))
        are_items = "item" not in data and not cases.mentions("case", data.get("inputs"), ())
        if "key" in data or not (are_items and task and isinstance(task.kind, FanOutKind) and task.kind.key):
            return data.get("key"), "case"
        key, name = task.kind.key, task.kind.item_name
        is_of_item_alone = all(each[0] in (name, "index") for each in compile_template(key).references)
        return key if is_of_item_alone else None, name

    def _scores(self) -> dict[str, Score]:
        """The judges are the same for every variant: they come from the workflow as it is."""
        main, top = self._main.workflow, self._main.source.data
        listed = [each.workflow.top for each in (self._main, *self._variants.values())]
        target = main.top.by_id.get(self._document.data.get("task"))
        if target and target.inner and (inner := target.inner[0].kind.task_list):
            listed.append(inner)
        ids = {task.id: task.secret for each in listed for task in each.tasks}
        references = replace(self._references, inputs=self._fixed_inputs()).inside(ids)
        context = outermost_context(self._settings, self._functions, is_evaluated=True)
        default = self._settings.resolve(top["model"]) if "model" in top else context.default_model
        context = replace(context, files=(self._path,), default_model=default)
        context = with_agents(Spec(self._document.data), context, references)
        return scores.load_scores(replace(context, agents={**main.agents, **context.agents}), references)

    def _notes_on_judges(self, scoring: Mapping[str, Score]) -> Iterator[str]:
        for name, score in scoring.items():
            if (judge := score.judge) and judge.model:
                is_chosen = "model" in self._document.data["scores"][name] or (judge.agent and judge.agent.model)
                caution = "" if is_chosen else ", the default model, so a change of that model changes the judge too"
                yield f"The judge of {name} is {judge.model}{caution}."

    def _fixed_inputs(self) -> dict[str, Json]:
        declared, given = self._main.workflow.inputs, self._document.data.get("inputs", {})
        values = {name: each.schema["default"] for name, each in declared.items() if "default" in each.schema}
        return {name: value for name, value in (values | given).items() if not has_templates(given.get(name))}

    def _budget(self, answers: Mapping[str, Answers], repeat: int) -> dict[str, float]:
        budgets = [(self._variants[name].workflow.budget, each.runs * repeat) for name, each in answers.items()]
        limits = self._main.workflow.budget
        return {name: sum(budget.get(name, limit) * runs for budget, runs in budgets) for name, limit in limits.items()}

    def _folders(self) -> tuple[str, tuple[Path, ...]]:
        """The folder that holds the eval and every workflow's files; and the path inputs outside the project."""
        folders, paths, values = [self._path.parent], [], self._fixed_inputs()
        renderer = Renderer({"inputs": values}, lambda *_: "")
        for workflow in (each.workflow for each in self._variants.values()):
            folders += [workflow.path.parent, *filter(None, (task.kind.own_folder for task in workflow.root.walk()))]
            with suppress(Failure):  # it rests on the case
                folders.append(workflow.path.parent / renderer.text(workflow.workdir))
            for name, declared in workflow.inputs.items():
                if declared.is_path and isinstance(values.get(name), str):
                    base = self._path if name in self._document.data.get("inputs", {}) else workflow.path
                    paths.append(Path(os.path.realpath(base.parent / values[name])))
        outside = tuple(path for path in paths if not path.parent.is_relative_to(self._settings.home.resolve()))
        folders += (path.parent for path in paths if path not in outside)
        return os.path.commonpath([os.path.realpath(each) for each in folders]), outside

    def _labelled_files(self) -> tuple[Path, ...]:
        name = self._document.data["cases"]
        return (self._path, *([self._path.parent / name] if isinstance(name, str) else []))
