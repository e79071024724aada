"""From the text of a workflow to its checked definition. Every command goes through here."""

import os
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

from ditto.data import digest
from ditto.errors import DittoError, InvalidFile
from ditto.frozen import frozen, replace
from ditto.kinds.registry import load_kind
from ditto.kinds.workflow import WorkflowKind
from ditto.loader.agents import with_agents
from ditto.loader.cases import SUFFIXES
from ditto.loader.conditions import ConditionChecker
from ditto.loader.tasks import build_group
from ditto.memory import building
from ditto.specs import inputs
from ditto.specs.loading import Built, LoadContext, resolve_model
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import read_source, seconds, validated
from ditto.state.events import ROOT
from ditto.workflow.actions import CommandTemplate, RequestTemplate
from ditto.workflow.definitions import Input, OnFailure, Task, TaskList, Workflow
from ditto.workflow.keys import INHERITED
from ditto.workflow.project import shown
from ditto.workflow.settings import Settings
from ditto.workflow.tools import Function

_DEEPEST_INCLUSION = 16


@frozen
class _File:
    top: Spec
    inputs: dict[str, Input]
    around: LoadContext
    references: ReferenceChecker
    tasks: Built

    @property
    def timeout(self) -> float | None:
        return seconds(self.top.data["timeout"]) if "timeout" in self.top else None


@building()
def load_workflow(
    source: str,
    path: Path,
    settings: Settings,
    *,
    model: str | None = None,
    on_failure: str | None = None,
    functions: Mapping[str, Function] = MappingProxyType({}),
    included: Mapping[Path, str] = MappingProxyType({}),
    strict: bool = True,
    kept_approvals: frozenset[str] = frozenset(),
) -> Workflow:
    """Raises InvalidFile with every problem found.

    `model` and `on_failure` override the file's. `included` gives text to use in place of other files.
    """
    default = _resolved(settings.variables.get("DITTO_MODEL") or settings.model, settings, "DITTO_MODEL")
    forced = _resolved(model, settings, "--model")
    outside = LoadContext(
        settings, functions, _Includes().build, forced, default, dict(included), strict, kept_approvals
    )
    file = _load(source, path, outside, on_failure)
    top, group = file.top, file.tasks.kind
    assert isinstance(group, TaskList)
    at_the_end = file.references.inside({task.id: task.secret for task in group.tasks}).adding("report")
    deliver = _delivery(Spec(top.get("deliver", {}), ("deliver",)), file.around, at_the_end)
    file.references.document.check()
    return Workflow(
        name=top.get("name", path.stem),
        path=path,
        source=source,
        included=outside.included,
        root=Task(ROOT, group, definition_hash=file.tasks.definition_hash, uses=frozenset(file.tasks.inner_uses)),
        inputs=file.inputs,
        agents=file.around.agents,
        concurrency=int(top.get("concurrency", 8)),
        workdir=top.get("workdir", "."),
        timeout=file.timeout,
        deliver=deliver,
        budget=top.get("budget", {}),
        prune={key: seconds(value) for key, value in top.get("prune", {}).items()},
        functions=functions,
        places=file.references.places,
    )


def _load(source: str, path: Path, outside: LoadContext, on_failure: str | None) -> _File:
    if path.name.endswith(SUFFIXES):
        raise DittoError(f"{shown(path)} is a test file; run it with `ditto test`")
    document = validated(source, shown(path), "workflow")
    top = Spec(document.data)
    declared = {
        name: inputs.declare(shape, ("inputs", name), document) for name, shape in top.get("inputs", {}).items()
    }
    names = {*declared, *(str(at[1]) for at in document.discarded if at[:-1] == ("inputs",))}
    references = ReferenceChecker(document, names, secrets_are_remote=bool(outside.settings.engine))
    for name in declared:
        references.places["inputs", name] = document.problem(("inputs", name), "", at_key=True)
    references.of(top.get("workdir"), ("workdir",))
    references.note(("workdir",), ("workdir",))
    references.note(("budget",), ("budget", "usd"))
    if "budget" in top and outside.files and not outside.has_budget:
        document.report(("budget",), "a budget covers a whole run; give the calling workflow one", at_key=True)
    around = replace(
        outside,
        files=(*outside.files, path),
        defaults=top.get("defaults", {}),
        env=top.get("env", {}),
        env_uses=frozenset(references.of(top.get("env"), ("env",), secrets=True)),
        default_model=resolve_model(top.get("model"), ("model",), outside.settings, references)
        or outside.default_model,
        on_failure=OnFailure(on_failure or top.get("on_failure", outside.on_failure)),
        workdir=top.get("workdir", "."),
        allow_cycles=top.get("allow_cycles", False),
        has_budget=outside.has_budget or "budget" in top,
    )
    around = with_agents(top, around, references)
    tasks = build_group(top, around, references)
    assert isinstance(tasks.kind, TaskList)
    if around.strict and not document.problems:
        ConditionChecker(document).check_list(tasks.kind, (), (), {})
    return _File(top, declared, around, references, tasks)


class _Includes:
    """Builds `workflow` tasks, reading each file once however often it is named."""

    def __init__(self) -> None:
        self._files: dict[object, _File] = {}

    def build(self, spec: Spec, around: LoadContext, references: ReferenceChecker, window: int | None) -> Built | None:
        document = references.document
        uses = references.of(spec.get("with"), spec.at("with"))
        try:
            file = self._file(spec, around)
        except InvalidFile as invalid:
            document.problems += invalid.problems
            return None
        except DittoError as error:
            document.report(spec.at("workflow"), str(error))
            return None
        given = inputs.check_passed(file.inputs, spec, document)
        group, path = file.tasks.kind, file.around.files[-1]
        assert isinstance(group, TaskList)
        group = replace(group, concurrency=window or file.top.get("concurrency"))
        kind = WorkflowKind(group, path, file.inputs, given, file.top.get("workdir", "."))
        needs = {each for each in file.tasks.inner_uses if each[0] != "inputs"}
        references.places.update(
            {each: file.references.places[each] for each in needs if each not in references.places}
        )
        bearing = [
            file.tasks.definition_hash,
            kind.workdir,
            {name: dict(each.schema) for name, each in file.inputs.items()},
        ]
        return Built(kind, uses, bearing, needs, file.timeout)

    def _file(self, spec: Spec, around: LoadContext) -> _File:
        name = spec.data["workflow"]
        if "{{" in name or "\0" in name:
            raise DittoError("`workflow` must be a plain path; to choose between files, use `when`")
        path = Path(os.path.realpath(around.folder / name))
        if path in (Path(os.path.realpath(each)) for each in around.files):
            raise DittoError(f"a workflow cannot include itself: {' → '.join(map(shown, (*around.files, path)))}")
        if len(around.files) > _DEEPEST_INCLUSION:
            raise DittoError(f"workflows are nested more than the limit of {_DEEPEST_INCLUSION} files")
        forced = spec.get("on_failure")
        handed_down = tuple(getattr(around, key) for key in INHERITED)
        key = (path, forced, handed_down, around.default_model, around.kept_approvals)
        if path not in around.included:
            around.included[path] = read_source(path, shown(path))
        if key not in self._files:
            self._files[key] = _load(around.included[path], path, around, forced)
        self._files[key].references.document.check()
        return self._files[key]


def _resolved(model: str | None, settings: Settings, origin: str) -> str | None:
    try:
        return settings.resolve(model) if model else None
    except LookupError as error:
        raise DittoError(f"{origin}: {error}") from None


def _delivery(spec: Spec, around: LoadContext, references: ReferenceChecker) -> Task | None:
    if not (built := load_kind(spec, around, references)):
        return None
    kind = built.kind
    if isinstance(kind, CommandTemplate):
        kind = replace(kind, stdin="{{ report }}\n")
    elif isinstance(kind, RequestTemplate) and kind.request.keys().isdisjoint(("json", "body")):
        kind = replace(kind, request={**kind.request, "json": "{{ report }}"})
    timeout = seconds(spec.get("timeout", 300))
    uses, queue = frozenset(built.uses), around.defaults.get("queue")
    return Task("deliver", kind, timeout=timeout, queue=queue, definition_hash=digest(spec.data), uses=uses)
