"""From the text of a workflow to its checked definition. Every command goes through here."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from ditto.data import digest
from ditto.errors import DittoError, Failure, InvalidFile
from ditto.formats.yaml_reader import Document
from ditto.frozen import frozen, replace
from ditto.kinds.nested_list import ListKind
from ditto.kinds.registry import load_kind
from ditto.kinds.workflow import Shared, WorkflowKind
from ditto.loader.agents import with_agents
from ditto.loader.cases import SUFFIXES
from ditto.loader.conditions import ConditionChecker
from ditto.loader.tasks import build_list
from ditto.memory import building
from ditto.specs import inputs
from ditto.specs.loading import LoadContext, LoadedKind, resolve_model
from ditto.specs.placeholders import check_placeholders
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import read_source, seconds, validated
from ditto.state.events import ROOT
from ditto.workflow.actions import CommandTemplate, RequestTemplate
from ditto.workflow.definitions import Input, OnFailure, Task, Workflow
from ditto.workflow.keys import INHERITED
from ditto.workflow.project import is_eval, shown
from ditto.workflow.references import Reference
from ditto.workflow.settings import Settings
from ditto.workflow.tools import Function

if TYPE_CHECKING:
    from ditto.loader.sharing import Repositories

_MAX_INCLUDE_DEPTH = 16


@frozen
class _File:
    """One loaded workflow file: the main one, or one that a `workflow` task names."""

    top: Spec
    inputs: dict[str, Input]
    context: LoadContext
    references: ReferenceChecker
    tasks: ListKind
    definition_hash: str
    uses: set[Reference]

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
    is_evaluated: bool = False,
    exported_from: Path | None = None,
) -> Workflow:
    """Raises InvalidFile with every problem found.

    `model` and `on_failure` override the file's. `included` gives text to use in place of other files.
    """
    outer = replace(
        outermost_context(settings, functions, is_evaluated=is_evaluated),
        forced_model=_resolve_model(model, settings, "--model"),
        included=dict(included),
        strict=strict,
        kept_approvals=kept_approvals,
        exported_from=exported_from,
    )
    file = _load(source, path, outer, on_failure)
    top, task_list = file.top, file.tasks
    at_the_end = file.references.inside({task.id: task.secret for task in task_list.tasks}).adding("report")
    deliver = _delivery(Spec(top.get("deliver", {}), ("deliver",)), file.context, at_the_end)
    file.references.document.check()
    return Workflow(
        name=top.get("name", path.stem),
        description=top.get("description"),
        path=path,
        source=source,
        included=outer.included,
        fetched=tuple(sorted(outer.fetched)),
        root=Task(ROOT, task_list, definition_hash=file.definition_hash, uses=frozenset(file.uses)),
        inputs=file.inputs,
        agents=file.context.agents,
        concurrency=int(top.get("concurrency", 8)),
        workdir=top.get("workdir", "."),
        timeout=file.timeout,
        deliver=deliver,
        budget=top.get("budget", {}),
        prune={key: seconds(value) for key, value in top.get("prune", {}).items()},
        functions=functions,
        positions=file.references.positions,
    )


def outermost_context(settings: Settings, functions: Mapping[str, Function], *, is_evaluated: bool) -> LoadContext:
    """An eval uses the cache by default, so that it pays only for what is new."""
    default = _resolve_model(settings.variables.get("DITTO_MODEL") or settings.model, settings, "DITTO_MODEL")
    context = LoadContext(settings, functions, _Includes().build, None, default, {}, True, frozenset())
    return replace(context, is_evaluated=is_evaluated, cache=is_evaluated)


def _load(source: str, path: Path, outer: LoadContext, on_failure: str | None) -> _File:
    if path.name.endswith(SUFFIXES):
        raise DittoError(f"{shown(path)} is a test file; run it with `ditto test`")
    if is_eval(path):
        raise DittoError(f"{shown(path)} is an eval, not a workflow")
    document = validated(source, shown(path), "workflow")
    top = Spec(document.data)
    declared = {
        name: inputs.declare(shape, ("inputs", name), document) for name, shape in top.get("inputs", {}).items()
    }
    # An input whose declaration was invalid is still a known name, so that each use of it is not reported as well.
    names = {*declared, *(str(at[1]) for at in document.discarded if at[:-1] == ("inputs",))}
    references = ReferenceChecker(document, names, secrets_are_remote=bool(outer.settings.engine))
    for name in declared:
        references.positions["inputs", name] = document.problem(("inputs", name), "", at_key=True)
    references.of(top.get("workdir"), ("workdir",))
    references.note(("workdir",), ("workdir",))
    references.note(("budget",), ("budget", "usd"))
    if "budget" in top and outer.files and not outer.has_budget:
        document.report(("budget",), "a budget covers a whole run; give the calling workflow one", at_key=True)
    context = replace(
        outer,
        files=(*outer.files, path),
        scripts_hash=outer.checkout.hash_without(path) if outer.checkout else None,
        defaults=top.get("defaults", {}),
        env=top.get("env", {}),
        env_uses=frozenset(references.of(top.get("env"), ("env",), secrets=True)),
        default_model=resolve_model(top.get("model"), ("model",), outer.settings, references) or outer.default_model,
        on_failure=OnFailure(on_failure or top.get("on_failure", outer.on_failure)),
        workdir=top.get("workdir", "."),
        allow_cycles=top.get("allow_cycles", False),
        has_budget=outer.has_budget or "budget" in top,
    )
    context = with_agents(top, context, references)
    tasks = build_list(top, context, references)
    assert isinstance(tasks.kind, ListKind)
    assert isinstance(tasks.hashed, str)
    if context.strict:
        check_placeholders(source, document, names)
    if context.strict and not document.problems:
        ConditionChecker(document).check_list(tasks.kind, (), (), {})
    return _File(top, declared, context, references, tasks.kind, tasks.hashed, tasks.inner_uses)


class _Includes:
    """Builds `workflow` tasks, reading each file once however often it is named."""

    def __init__(self) -> None:
        self._files: dict[tuple[object, ...], _File] = {}

    def build(
        self, spec: Spec, context: LoadContext, references: ReferenceChecker, concurrency: int | None
    ) -> LoadedKind | None:
        document = references.document
        uses = references.of(spec.get("with"), spec.at("with"))
        if not (found := self._find(spec, context, document)):
            return None
        try:
            file = self._file(spec, *found)
        except InvalidFile as invalid:
            document.problems += invalid.problems
            if isinstance(spec.data["workflow"], dict):  # those problems point into the cache
                document.report(spec.at("workflow"), "this shared workflow has mistakes at that commit", at_key=True)
            return None
        except DittoError as error:
            document.report(spec.at("workflow"), str(error))
            return None
        given = inputs.check_passed(file.inputs, spec, document)
        task_list, path = file.tasks, file.context.files[-1]
        task_list = replace(task_list, concurrency=concurrency or file.top.get("concurrency"))
        kind = WorkflowKind(task_list, path, file.inputs, given, file.top.get("workdir", "."), _shared(file.context))
        needs = {each for each in file.uses if each[0] != "inputs"}
        references.positions.update(
            {each: file.references.positions[each] for each in needs if each not in references.positions}
        )
        hashed = [
            file.definition_hash,
            kind.workdir,
            {name: dict(each.schema) for name, each in file.inputs.items()},
        ]
        return LoadedKind(kind, uses, hashed, needs, file.timeout)

    @cached_property
    def _repositories(self) -> "Repositories":
        from ditto.loader.sharing import Repositories

        return Repositories()

    def _find(self, spec: Spec, context: LoadContext, document: Document) -> tuple[Path, LoadContext] | None:
        """The file that the task names, and the context to load it in. None once a mistake has been reported."""
        name, where = spec.data["workflow"], spec.at("workflow")
        if isinstance(name, dict):
            found = self._repositories.find(Spec(name, where), context, document)
            return found and (found[1], replace(context, checkout=found[0]))
        if "://" in name:
            from ditto.loader.sharing import refuse_credentials

            refuse_credentials(name, where, document)
            document.report(where, "for a file in another repository, write {git: URL, commit: HASH, path: FILE}")
        elif "{{" in name or "\0" in name:
            document.report(where, "`workflow` must be a plain path; to choose between files, use `when`")
        else:
            try:
                return context.locate(name), context
            except Failure as failure:
                document.report(where, failure.message)
        return None

    def _file(self, spec: Spec, path: Path, context: LoadContext) -> _File:
        if path in (Path(os.path.realpath(each)) for each in context.files):
            raise DittoError(f"a workflow cannot include itself: {' → '.join(map(shown, (*context.files, path)))}")
        if len(context.files) > _MAX_INCLUDE_DEPTH:
            raise DittoError(f"workflows are nested more than the limit of {_MAX_INCLUDE_DEPTH} files")
        forced = spec.get("on_failure")
        inherited = tuple(getattr(context, each) for each in INHERITED)
        # The same file loads differently under different inherited values.
        revision = context.checkout and context.checkout.revision
        key = (path, revision, forced, inherited, context.default_model, context.kept_approvals)
        if path not in context.included:
            context.included[path] = read_source(path, shown(path))
        if key not in self._files:
            self._files[key] = _load(context.included[path], path, context, forced)
        self._files[key].references.document.check()
        return self._files[key]


def _shared(context: LoadContext) -> Shared | None:
    if not (context.checkout and context.scripts_hash):
        return None
    folder = os.path.relpath(context.folder, context.checkout.top)
    return Shared(context.checkout.revision, folder, context.scripts_hash)


def _resolve_model(model: str | None, settings: Settings, origin: str) -> str | None:
    try:
        return settings.resolve(model) if model else None
    except LookupError as error:
        raise DittoError(f"{origin}: {error}") from None


def _delivery(spec: Spec, context: LoadContext, references: ReferenceChecker) -> Task | None:
    if not (loaded := load_kind(spec, context, references)):
        return None
    kind = loaded.kind
    if isinstance(kind, CommandTemplate):
        kind = replace(kind, stdin="{{ report }}\n")
    elif isinstance(kind, RequestTemplate) and kind.request.keys().isdisjoint(("json", "body")):
        kind = replace(kind, request={**kind.request, "json": "{{ report }}"})
    timeout = seconds(spec.get("timeout", 300))
    uses, queue = frozenset(loaded.uses), context.defaults.get("queue")
    return Task("deliver", kind, timeout=timeout, queue=queue, definition_hash=digest(spec.data), uses=uses)
