"""Loads each variant's workflow, and makes of it a task that answers every case."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ditto.data import Json, digest
from ditto.evals import cases as columns
from ditto.evals.cases import Mention
from ditto.evals.kinds import CasesKind, VariantKind
from ditto.evals.labels import Labels
from ditto.evals.workdir import CaseFiles, Turn
from ditto.formats.yaml_reader import Document, Where
from ditto.frozen import frozen, replace
from ditto.kinds.best_of import BestOfKind
from ditto.kinds.fan_out import FanOutKind
from ditto.kinds.http import HttpKind
from ditto.kinds.nested_list import ListKind
from ditto.kinds.repeat import RepeatKind
from ditto.kinds.run import RunKind
from ditto.loader import selection
from ditto.specs import inputs
from ditto.specs.validation import schema
from ditto.templates.rendering import has_templates
from ditto.words import suggest
from ditto.workflow.agents import Agent
from ditto.workflow.context import reachable_from
from ditto.workflow.definitions import Join, OnFailure, Task, TaskList, Workflow
from ditto.workflow.references import COLUMN, Template, named
from ditto.workflow.tools import Declared


@frozen
class Variant:
    workflow: Workflow
    document: Document  # the eval's
    where: Where  # of its own keys, or empty if it has none
    name: str  # of its workflow, for messages
    commit: str | None = None
    task: str | None = None  # the id that the eval's task had at that commit

    @property
    def source(self) -> Document:
        return Document(self.workflow.source, self.name, schema("workflow"))


@frozen
class Answers:
    """The task that makes a variant's answers, which has yet to get its id."""

    task: Task
    workflow: TaskList  # as much of it as runs
    fan_out: str | None  # the id of the workflow's own fan-out, if the cases are its items
    columns: set[str]  # of the cases, that the workflow gets
    schema: Json  # of an answer
    takes_turns: bool
    runs: int  # how many runs of the workflow it stands for
    former_ids: Mapping[str, str]  # today's id of the eval's task → its own, at an earlier commit


def answers_of(variant: Variant, cases: Mapping[str, dict[str, Json]], labels: Labels, folder: Path) -> Answers:
    """Raises InvalidFile if the eval does not fit the workflow. `folder` is the eval's."""
    document, workflow = variant.document, variant.workflow
    given, used = _given_inputs(variant)
    target = _target(variant, is_run_for_each=bool(used))
    fan_out = target if target and not used else None
    items = _seen_by_items(fan_out, variant, cases, labels) if fan_out else {}
    if fan_out:
        workflow = _with_task(workflow, _over_cases(fan_out, variant, items))
    if target:
        workflow = selection.only(workflow, [target.id])
    listed = _without_last_writes(workflow.top)
    needed = _needed_inputs(workflow) | given.keys()
    declared = {name: each for name, each in workflow.inputs.items() if name in needed}
    for name in (name for name, each in declared.items() if name not in given and "default" not in each.schema):
        document.report(variant.where or ("workflow",), f"{variant.name} needs the input '{name}'; add it to `inputs`")
    columns.check_columns(used, cases, document)
    whole = next((each.where for each in used if each.column is None), ("inputs",))
    seen = labels.hidden_from(used, cases, "this input uses the whole case", document, whole)
    _check_cases_are_not_read(variant, {name: given.get(name) for name in _needed_inputs(workflow)}, folder)
    for address in () if variant.commit else _refused(listed, ""):
        if not _is_stubbed(address, document):
            message = f"'{address}' of {variant.name} may have side effects; stub it, or mark it `safe: true`"
            document.report(variant.where or ("workflow",), message)
    document.check()

    changes_files, turn = any(map(_changes_files, listed.tasks)), None
    if changes_files or variant.commit:
        turn = Turn(changes_files, variant.commit, CaseFiles(cases, (folder, workflow.path.parent)))
    task = _task(VariantKind(listed, workflow.path, declared, given, workflow.workdir, turn=turn), variant, workflow)
    if not fan_out:
        task = _for_each_case(task, seen, workflow.timeout)
    last = target or (listed.final_task if listed.output is None else None)
    shape = last.body.schema if last and (fan_out or not isinstance(last.kind, FanOutKind)) else None
    runs, former_ids = 1 if fan_out else len(cases), {document.data["task"]: variant.task} if variant.task else {}
    names = {name for case in (items or seen).values() for name in case}
    return Answers(task, listed, fan_out.id if fan_out else None, names, shape, bool(turn), runs, former_ids)


def _check_cases_are_not_read(variant: Variant, needed: Mapping[str, Template], folder: Path) -> None:
    """`needed` has the inputs that the running tasks use, with None for those that take their default."""
    workflow, file = variant.workflow, variant.document.data["cases"]
    for name in sorted(needed.keys() & workflow.inputs.keys()) if isinstance(file, str) else ():
        value = needed[name] or workflow.inputs[name].schema.get("default")
        base = folder if needed[name] and workflow.inputs[name].is_path else workflow.path.parent
        if (
            isinstance(value, str)
            and "\0" not in value
            and os.path.realpath(base / value) == os.path.realpath(folder / file)
        ):
            message = f"{variant.name} would read every label through its input '{name}'; give that another file"
            variant.document.report(("cases",), message)


def _refused(listed: TaskList, prefix: str) -> Iterator[str]:
    """The addresses of the commands and requests that are not safe, and that no condition could skip."""
    conditional = {task.id for task in listed.tasks if any(each.when is not None for each in task.layers)}
    for task in listed.tasks:
        needs = {task.id, *reachable_from(listed, task.id, lambda each: each.dependencies)}
        if task.optional or needs & conditional:
            continue
        if isinstance(task.body.kind, RunKind | HttpKind) and not task.body.safe:
            yield prefix + task.id
        elif inner := task.body.kind.task_list:
            yield from _refused(inner, f"{prefix}{task.id}.")


def _is_stubbed(address: str, document: Document) -> bool:
    stubbed = (re.sub(r"\[.*?\]", "", each) for each in document.data.get("stubs", {}))
    return any(f"{address}.".startswith(f"{each}.") for each in stubbed)


def _task(kind: VariantKind, variant: Variant, workflow: Workflow) -> Task:
    shapes = {name: dict(each.schema) for name, each in kind.inputs.items()}
    outline = [(each.id, each.definition_hash, each.waits_for) for each in kind.listed.tasks]
    stubs = variant.document.data.get("stubs")
    hashed = digest(outline, repr(kind.listed.output), kind.workdir, shapes, kind.given, variant.commit, stubs)
    needs = frozenset(each for each in workflow.root.uses if each[0] != "inputs")
    return Task("", kind, parallel=True, definition_hash=hashed, uses=needs)


def _for_each_case(task: Task, cases: Mapping[str, Json], timeout: float | None) -> Task:
    """Cases that change files have a turn each. Any others share one."""
    kind = task.kind
    assert isinstance(kind, VariantKind)
    body = replace(task, id="case", timeout=timeout, uses=task.uses | {("item",), (COLUMN, "item", "")})
    if kind.turn and kind.turn.changes_files:
        fan_out = CasesKind(cases, body, on_failure=OnFailure.CONTINUE, concurrency=1)
    else:
        body = replace(body, kind=replace(kind, turn=None))
        fan_out = CasesKind(cases, body, on_failure=OnFailure.CONTINUE, turn=kind.turn)
    return replace(task, kind=fan_out, definition_hash=digest(task.definition_hash, cases))


def _given_inputs(variant: Variant) -> tuple[dict[str, Template], list[Mention]]:
    """The inputs, with each scalar read as its input's type, and what they mention of a case."""
    document, declared = variant.document, variant.workflow.inputs
    hints = {"properties": {name: each.schema for name, each in declared.items()}}
    own = (document.data["variants"][variant.where[1]] or {}) if variant.where else {}
    places: dict[str, Where] = {name: ("inputs", name) for name in document.data.get("inputs", {})}
    if variant.commit or "workflow" in own:  # another workflow need not take all of the eval's inputs
        places = {name: where for name, where in places.items() if name in declared}
    places |= {name: (*variant.where, "inputs", name) for name in own.get("inputs", {})}
    given = {name: document.reread(where, hints["properties"].get(name)) for name, where in places.items()}
    for name, value in given.items():
        if name not in declared:
            document.report(places[name], f"{variant.name} has no input '{name}'{suggest(name, declared)}", at_key=True)
        elif not has_templates(value):
            for mismatch in inputs.faults_in(value, declared[name].schema):
                document.report(places[name], f"input '{name}': {mismatch}")
    document.check()
    return given, [each for name, value in given.items() for each in columns.mentions("case", value, places[name])]


def _target(variant: Variant, *, is_run_for_each: bool) -> Task | None:
    document, known = variant.document, variant.workflow.top.by_id
    name = variant.task or document.data.get("task")
    how = 'name a fan-out under `task`, or give `inputs` such as {text: "{{ case.text }}"}'
    if name is not None and name not in known:
        document.report(("task",), f"{variant.name} has no top-level task '{name}'{suggest(name, known)}")
    elif not is_run_for_each and not (name is not None and isinstance(known[name].kind, FanOutKind)):
        document.report(("workflow",) if name is None else ("task",), f"no case would reach {variant.name}; {how}")
    elif is_run_for_each and "item" in document.data:
        document.report(("item",), "`item` cannot go with `inputs` that mention `case`; keep one", at_key=True)
    document.check()
    return known.get(name)


def _over_cases(task: Task, variant: Variant, seen: dict[str, dict[str, Json]]) -> Task:
    """The fan-out with the cases as its items. It no longer waits for what only made its list."""
    kind, listed, item = task.kind, variant.workflow.top, variant.document.data.get("item")
    assert isinstance(kind, FanOutKind)
    uses = kind.body.uses - {(kind.item_name,), ("index",)}
    after = tuple(name for name in task.dependencies if ("tasks", name) in uses)
    # An earlier task that changes files may be what the items read.
    earlier = reachable_from(listed, task.id, lambda each: each.follows)
    follows = tuple(name for name in earlier if _changes_files(listed.by_id[name]) and name not in task.dependencies)
    return replace(
        task,
        kind=CasesKind(
            seen, kind.body, None, OnFailure.CONTINUE, kind.concurrency, item_name=kind.item_name, item=item
        ),
        dependencies=after,
        follows=follows,
        join=Join(task.join.mode, after, tuple(name for name in task.join.outputs if name in after)),
        when=None,
        optional=False,
        definition_hash=digest(kind.body.definition_hash, seen, item),
        uses=uses,
    )


def _seen_by_items(
    task: Task, variant: Variant, cases: Mapping[str, dict[str, Json]], labels: Labels
) -> dict[str, dict[str, Json]]:
    if (item := variant.document.data.get("item")) is not None:
        columns.check_columns(used := columns.mentions("case", item, ("item",)), cases, variant.document)
        return labels.hidden_from(used, cases, "`item` uses the whole case", variant.document, ("item",))
    assert isinstance(task.kind, FanOutKind)
    source, name, index = variant.source, task.kind.item_name, variant.workflow.top.position(task.id)
    spec = {key: value for key, value in source.data["tasks"][index].items() if key not in ("for_each", "key")}
    used = list(columns.mentions_in_task(name, spec, ("tasks", index)))
    defaults = columns.mentions_in_task(name, source.data.get("defaults", {}), ("defaults",))
    used += [each for each in defaults if each.where[1] not in spec]
    columns.check_columns(used, cases, source)
    source.check()
    return labels.hidden_from(used, cases, f"'{task.id}' uses its whole {name}", variant.document, ("task",))


def _with_task(workflow: Workflow, task: Task) -> Workflow:
    listed = workflow.root.kind
    assert isinstance(listed, ListKind)
    tasks = tuple(task if each.id == task.id else each for each in listed.tasks)
    return replace(workflow, root=replace(workflow.root, kind=replace(listed, tasks=tasks)))


def _without_last_writes(listed: TaskList) -> TaskList:
    """No task can read what the last ones write, and without those writes most workflows need no copy of the files."""

    def without_write(task: Task) -> Task:
        kind = task.kind
        if isinstance(kind, FanOutKind | RepeatKind | BestOfKind):
            kind = replace(kind, body=without_write(kind.body))
        return replace(task, kind=kind, write=None)

    awaited = {name for task in listed.tasks for name in task.waits_for}
    tasks = tuple(task if task.id in awaited else without_write(task) for task in listed.tasks)
    return replace(listed, tasks=tasks, left_out=())


def can_change_files(agent: Agent) -> bool:
    return agent.needs_working_copy or any(isinstance(tool, Declared) and tool.safe for tool in agent.tools)


def _changes_files(task: Task) -> bool:
    return any(each.write is not None or each.safe or any(map(can_change_files, each.agents)) for each in task.walk())


def _needed_inputs(workflow: Workflow) -> set[str]:
    if ("inputs",) in workflow.root.uses:
        return set(workflow.inputs)
    in_workdir = columns.columns_in(columns.mentions("inputs", workflow.workdir, ())) or set()
    return {*named("inputs", workflow.root.uses), *in_workdir}
