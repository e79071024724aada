"""Builds tasks. From the outside in, one is a fan-out, then rounds, then candidates, then the work itself."""

from collections.abc import Iterable

from ditto.data import digest
from ditto.frozen import replace
from ditto.kinds.best_of import BestOfKind
from ditto.kinds.fan_out import FanOutKind
from ditto.kinds.nested_list import ListKind
from ditto.kinds.registry import load_kind
from ditto.kinds.repeat import RepeatKind
from ditto.kinds.value import ValueKind
from ditto.kinds.workflow import WorkflowKind
from ditto.loader import plans
from ditto.loader.context import build_context, check_followed_answers
from ditto.loader.ordering import ordered
from ditto.loader.results import result_keys
from ditto.loader.verification import Verifying
from ditto.specs.defaults import with_defaults
from ditto.specs.loading import Built, LoadContext
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import as_list, seconds
from ditto.workflow.actions import CommandTemplate
from ditto.workflow.agents import Prompt, Verification
from ditto.workflow.definitions import Cleanup, Join, OnFailure, Task, TaskList
from ditto.workflow.keys import CARRIED, FINAL_RESULT_ONLY, INHERITED, NOT_HASHED
from ditto.workflow.references import TASK_REFERENCES, Reference, named

_OF_AN_ITEM = {("item",), ("index",)}


def build_group(spec: Spec, around: LoadContext, references: ReferenceChecker, concurrency: int | None = None) -> Built:
    specs = _identified(spec, around, references)
    references = references.inside({name: each.get("secret", False) for name, each in specs.items()})
    unordered = [build_task(each, around, references) for each in specs.values()]
    tasks, cycles = ordered(unordered, specs, references.document, allow_cycles=around.allow_cycles)
    uses = references.of(spec.get("output"), spec.at("output")).union(*(task.uses for task in tasks))
    outline = [(task.id, task.definition_hash, task.dependencies, task.follows, task.optional) for task in tasks]
    group = ListKind(tasks, spec.get("output"), around.on_failure, concurrency, cycles=tuple(cycles))
    if around.strict:
        check_followed_answers(group, specs, references.document)
    inner = {each for each in uses if each[0] != "outputs"} - {
        (kind, name) for name in specs for kind in TASK_REFERENCES
    }
    return Built(group, set(), digest(outline, repr(spec.get("output"))), inner)


def build_task(spec: Spec, around: LoadContext, references: ReferenceChecker) -> Task:
    if around.kept_approvals:
        spec, around = _with_kept_approval(spec, around)
    if own := {key: spec.data[key] for key in INHERITED if key in spec}:
        if around.queue and "queue" in spec.defaulted:
            del own["queue"]
        own["on_failure"] = OnFailure(own.get("on_failure", around.on_failure))
        around = replace(around, **own)
    each = references.adding("item", "index") if "for_each" in spec else references
    task = (_rounds if "repeat" in spec else _contest_or_work)(spec, around, each)
    if "cleanup" in spec:
        task = _with_cleanup(task, Spec(spec.data["cleanup"], spec.at("cleanup")), around, each)
    when, tested = each.condition(spec.get("when"), spec.at("when"))
    if "for_each" in spec:
        if tested & _OF_AN_ITEM:
            task, when = _conditional(task, when, tested), None
        task = _fan_out(task, spec, around, references)
    task = _conditional(task, when, tested) if when is not None else task
    join = Join(spec.get("join", "all"), task.join.after, task.join.outputs)
    return replace(task, parallel=spec.get("parallel", False), optional=spec.get("optional", False), join=join)


def _with_kept_approval(spec: Spec, around: LoadContext) -> tuple[Spec, LoadContext]:
    name, kept = spec.data["id"], around.kept_approvals
    inside = frozenset(path.removeprefix(f"{name}.") for path in kept if path.startswith(f"{name}."))
    spec = replace(spec, data={**spec.data, "approval": True}) if name in kept else spec
    return spec, replace(around, kept_approvals=inside)


def _identified(parent: Spec, around: LoadContext, references: ReferenceChecker) -> dict[str, Spec]:
    specs: dict[str, Spec] = {}
    for index, data in enumerate(parent.get("tasks", [])):
        where = (*parent.at("tasks"), index)
        if data is None:
            continue
        name = data.get("id", f"#{index}")
        if name in specs:
            line = references.document.problem(specs[name].where, "").line
            references.document.report((*where, "id"), f"duplicate id '{name}'; it is also on line {line}")
        else:
            specs[name] = with_defaults(data | {"id": name}, where, around.defaults)
    return specs


def _kind(spec: Spec, around: LoadContext, references: ReferenceChecker) -> Built:
    window = None if "for_each" in spec else spec.get("concurrency")
    if "tasks" in spec:
        return build_group(spec, around, references, window)
    if "workflow" in spec:
        built = around.include(spec, around, references, window)
    elif "plan" in spec:
        built = plans.build(spec, around, references, window, build_task)
    else:
        built = load_kind(spec, around, references)
    return built or Built(ValueKind(None), set())


def _work(spec: Spec, around: LoadContext, references: ReferenceChecker) -> Task:
    built = _kind(spec, around, references)
    listed = built.kind.listed if isinstance(built.kind, WorkflowKind) else built.kind
    if isinstance(listed, TaskList) and listed.output is None and listed.final_task and listed.final_task.secret:
        references.document.report(
            spec.where, "a secret cannot leave the list that makes it; give the list an `output`"
        )
    results, result_uses = result_keys(spec, around, references)
    verifying = Verifying(around, references)
    verification = verifying.of_task(spec)
    mentioned = built.uses | result_uses | verifying.uses | _scope_uses(spec, references)
    context = build_context(spec, references, built.uses, mentioned)
    given = references.of_ids(as_list(spec.get("dependencies")), spec.at("dependencies"))
    bearing = {key: value for key, value in spec.data.items() if key not in NOT_HASHED}
    if spec.get("secret") and around.settings.engine:
        message = "a secret output cannot come back from a worker without entering Temporal's store; use secrets.NAME"
        references.document.report(spec.at("secret"), message, at_key=True)
    task = Task(
        id=spec.data["id"],
        kind=built.kind,
        title=spec.get("title"),
        context=context,
        retries=int(spec.get("retries", 0)),
        timeout=seconds(spec.data["timeout"]) if "timeout" in spec else built.timeout,
        approval=spec.get("approval", False),
        recoverable=around.recoverable,
        cache=around.cache,
        safe=around.safe,
        secret=spec.get("secret", False),
        queue=_queue(spec, around),
        write_scope=as_list(spec.data["write_scope"]) if "write_scope" in spec else None,
        verification=verification,
        definition_hash=digest(bearing, built.definition_hash, results["schema"], verifying.bearing, around.workdir),
        uses=frozenset(built.inner_uses),
        **results,
    )
    return _using(task, mentioned | given | {("tasks", name) for name in context.named})


def _queue(spec: Spec, around: LoadContext) -> str | None:
    """Its own, else its agent's, else that of `defaults` or of a task around it."""
    agent = around.agents.get(spec.get("agent"))
    is_own = "queue" in spec and "queue" not in spec.defaulted
    return agent.queue if agent and agent.queue and not is_own else around.queue


def _scope_uses(spec: Spec, references: ReferenceChecker) -> set[Reference]:
    for key in spec.data.keys() & {"repairs", "resets"} - spec.defaulted if "verify" not in spec else ():
        references.document.report(spec.at(key), f"`{key}` goes only with `verify`", at_key=True)
    if "write_scope" not in spec:
        return set()
    for index, name in enumerate(as_list(spec.data["write_scope"])):
        if name and "{{" not in name and ("*" in name or "?" in name):
            references.document.report(
                (*spec.at("write_scope"), index), "a write scope lists files and folders, not patterns"
            )
    runs_commands = "prompt" not in spec or any("run" in (check or ()) for check in spec.get("verify", ()))
    needs = {references.note(("sandbox", ""), spec.at("write_scope"))} if runs_commands else set()
    return needs | references.of(spec.data["write_scope"], spec.at("write_scope"))


def _contest_or_work(spec: Spec, around: LoadContext, references: ReferenceChecker) -> Task:
    """The scope, the contract, the approval and what is saved belong to the contest, not to each candidate."""
    if "best_of" not in spec:
        return _work(spec, around, references)
    rules, verifying = spec.data["best_of"], Verifying(around, references)
    body = _work(spec.without(*FINAL_RESULT_ONLY, "contract"), around, references.adding("candidate"))
    if not isinstance(body.kind, Prompt | CommandTemplate):
        return body
    contract = verifying.of_task(spec.without("verify")) or Verification()
    pick = verifying.of_pick(rules.get("pick", "first"), (*spec.at("best_of"), "pick"))
    saving, saved_uses = result_keys(spec.without("fields", "schema"), around, references)
    checks = replace(body.verification or Verification(), contract="{{ contract }}")
    candidate = replace(
        body,
        join=Join(),
        parallel=True,
        approval=False,
        write_scope=None,
        verification=checks,
        uses=body.uses | {("contract",)},
    )
    kind = BestOfKind(candidate, int(rules.get("count", 1)), pick, contract)
    task = _wrapping(body, kind, [("candidate",)], spec.get("contract"), saving, verifying.bearing)
    task = replace(
        task,
        context=body.context,
        approval=body.approval,
        write_scope=body.write_scope,
        **saving | {"schema": body.schema},
    )
    return _using(task, verifying.uses | saved_uses)


def _using(task: Task, references: set[Reference]) -> Task:
    """Adds what the task's own keys, rather than those of tasks in it, refer to."""
    if not references:
        return task
    after, outputs = (
        sorted({*known, *named(kind, references)})
        for known, kind in ((task.join.after, "tasks"), (task.join.outputs, "outputs"))
    )
    uses = task.uses.union(each for each in references if each[0] != "outputs")
    return replace(task, uses=uses, join=Join("all", tuple(after), tuple(outputs)))


def _wrapping(
    body: Task, kind: FanOutKind | RepeatKind | BestOfKind, own_names: Iterable[Reference], *bearing: object
) -> Task:
    uses = body.uses.difference(own_names)
    kept = {key: getattr(body, key) for key in CARRIED}
    return Task(body.id, kind, definition_hash=digest(body.definition_hash, *bearing), uses=uses, **kept)


def _rounds(spec: Spec, around: LoadContext, references: ReferenceChecker) -> Task:
    """What is saved, and a result that awaits approval, is the last round's only."""
    rules, per_round = spec.data["repeat"], references.adding("round", "previous")
    body = _contest_or_work(spec.without(*FINAL_RESULT_ONLY), around, per_round)
    until, tested = per_round.adding("output").condition(rules.get("until"), (*spec.at("repeat"), "until"))
    saving, saved_uses = result_keys(spec.without("fields", "schema"), around, references)
    holds = body.approval and isinstance(body.kind, Prompt | ValueKind) and body.write_scope is None
    one_round = replace(body, join=Join(), approval=body.approval and not holds)
    kind = RepeatKind(one_round, until, int(rules.get("max", 1)), rules.get("on_max") == "keep")
    own = {("round",), ("previous",)}
    task = replace(_wrapping(body, kind, own, rules, saving), approval=holds, **saving)
    return _using(task, (tested | saved_uses) - own - {("output",)})


def _with_cleanup(task: Task, spec: Spec, around: LoadContext, references: ReferenceChecker) -> Task:
    if not (built := load_kind(spec, around, references.adding("output"))):
        return task
    assert isinstance(built.kind, CommandTemplate)
    own = {(kind, task.id) for kind in TASK_REFERENCES}
    uses = {each for each in built.uses if each[0] not in ("outputs", "output")} - own
    cleanup = Cleanup(built.kind, seconds(spec.get("timeout", 300)), around.safe, task.queue)
    return replace(task, cleanup=cleanup, uses=task.uses | uses)


def _conditional(task: Task, when: str, tested: set[Reference]) -> Task:
    return _using(replace(task, when=when, definition_hash=digest(task.definition_hash, when)), tested)


def _fan_out(body: Task, spec: Spec, around: LoadContext, references: ReferenceChecker) -> Task:
    mode = OnFailure.CONTINUE if "min_success" in spec else around.on_failure
    if spec.get("on_failure", mode) != mode and "on_failure" not in spec.defaulted:
        references.document.report(spec.at("on_failure"), "`min_success` needs `on_failure: continue`")
    over, key, least = spec.data["for_each"], spec.get("key"), spec.get("min_success", 0)
    kind = FanOutKind(over, replace(body, parallel=True, join=Join()), key, mode, spec.get("concurrency"), least)
    return _using(_wrapping(body, kind, _OF_AN_ITEM, repr(over), key, least), references.of_items(spec, "for_each"))
