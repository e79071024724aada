"""Builds tasks. A task is made of layers, from the outside in: `for_each`, `repeat`, `best_of`, and the work itself."""

from collections.abc import Iterable

from ditto.data import digest
from ditto.frozen import replace
from ditto.kinds.best_of import BestOfKind
from ditto.kinds.fan_out import FanOutKind
from ditto.kinds.nested_list import ListKind
from ditto.kinds.registry import load_kind
from ditto.kinds.repeat import RepeatKind
from ditto.kinds.value import ValueKind
from ditto.loader import plans
from ditto.loader.continuing import with_continued_marked, with_earlier_agent
from ditto.loader.ordering import surroundings_of_ends, with_dependencies
from ditto.loader.prompt_context import build_context, check_followed_answers, check_items_given_items
from ditto.loader.results import result_keys
from ditto.loader.verification import VerificationLoader
from ditto.specs.defaults import with_defaults
from ditto.specs.loading import LoadContext, LoadedKind
from ditto.specs.references import RESERVED_NAMES, ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import as_list, seconds
from ditto.workflow.actions import CommandTemplate
from ditto.workflow.agents import Prompt, Verification
from ditto.workflow.definitions import Approves, Cleanup, Join, OnFailure, Task
from ditto.workflow.keys import CARRIED, FINAL_RESULT_ONLY, INHERITED, NOT_HASHED
from ditto.workflow.references import COLUMN, TASK_REFERENCES, Reference, named


def build_list(
    spec: Spec, context: LoadContext, references: ReferenceChecker, concurrency: int | None = None
) -> LoadedKind:
    """Builds the `tasks` and `output` of a workflow, or of a nested list."""
    specs = with_continued_marked(_specs_by_id(spec, context, references))
    context = replace(context, visible_tasks=context.visible_tasks.new_child(specs))
    references = references.inside({name: each.get("secret", False) for name, each in specs.items()})
    unordered = [build_task(each, context, references) for each in specs.values()]
    tasks, cycles = with_dependencies(unordered, specs, references.document, allow_cycles=context.allow_cycles)
    uses = references.of(spec.get("output"), spec.at("output")).union(*(task.uses for task in tasks))
    outline = [(task.id, task.definition_hash, task.dependencies, task.follows, task.optional) for task in tasks]
    ends = surroundings_of_ends(tasks)
    task_list = ListKind(tasks, spec.get("output"), context.on_failure, concurrency, cycles=tuple(cycles), ends=ends)
    if context.strict:
        check_followed_answers(task_list, specs, references.document)
        check_items_given_items(task_list, specs, references.document)
    to_own_tasks = {(kind, name) for name in specs for kind in TASK_REFERENCES}
    inner_uses = {each for each in uses if each[0] != "outputs"} - to_own_tasks
    return LoadedKind(task_list, set(), digest(outline, repr(spec.get("output"))), inner_uses)


def build_task(spec: Spec, context: LoadContext, references: ReferenceChecker) -> Task:
    if context.kept_approvals:
        spec, context = _with_kept_approval(spec, context)
    if context.is_evaluated:  # an eval asks nobody, and makes no change that it could not repeat
        spec = spec.without("approval", "recoverable")
    if "continue" in spec:
        spec = with_earlier_agent(spec, context.visible_tasks)
    context = _with_inherited_keys(spec, context)
    per_item = references.adding_item(_item_name(spec)) if "for_each" in spec else references
    task = _repeat(spec, context, per_item) if "repeat" in spec else _best_of_or_work(spec, context, per_item)
    if "cleanup" in spec:
        task = _with_cleanup(task, Spec(spec.data["cleanup"], spec.at("cleanup")), context, per_item)
    when, tested = per_item.condition(spec.get("when"), spec.at("when"))
    if "for_each" in spec:
        if tested & _per_item(spec):  # the condition skips single items, so it goes inside the fan-out
            task, when = _with_condition(task, when, tested), None
        task = _fan_out(task, spec, context, references)
    if when is not None:
        task = _with_condition(task, when, tested)
    join = replace(task.join, mode=spec.data["join"]) if "join" in spec else task.join
    return replace(task, parallel=spec.get("parallel", False), optional=spec.get("optional", False), join=join)


def _with_inherited_keys(spec: Spec, context: LoadContext) -> LoadContext:
    own = {key: spec.data[key] for key in INHERITED if key in spec}
    if not own:
        return context
    if context.queue and "queue" in spec.defaulted:  # an enclosing task's queue comes before the default
        del own["queue"]
    own["on_failure"] = OnFailure(own.get("on_failure", context.on_failure))
    return replace(context, **own)


def _with_kept_approval(spec: Spec, context: LoadContext) -> tuple[Spec, LoadContext]:
    """Turns `approval` on if the task is among `kept_approvals`, and passes on the paths that lead inside the task."""
    name, kept = spec.data["id"], context.kept_approvals
    inside = frozenset(path.removeprefix(f"{name}.") for path in kept if path.startswith(f"{name}."))
    spec = replace(spec, data={**spec.data, "approval": True}) if name in kept else spec
    return spec, replace(context, kept_approvals=inside)


def _specs_by_id(parent: Spec, context: LoadContext, references: ReferenceChecker) -> dict[str, Spec]:
    specs: dict[str, Spec] = {}
    for index, data in enumerate(parent.get("tasks", [])):
        where = (*parent.at("tasks"), index)
        if data is None:  # validation has reported the entry, and blanked it
            continue
        name = data.get("id", f"#{index}")
        if name in specs:
            line = references.document.problem(specs[name].where, "").line
            references.document.report((*where, "id"), f"duplicate id '{name}'; it is also on line {line}")
        else:
            specs[name] = with_defaults(data | {"id": name}, where, context.defaults)
    return specs


def _load_any_kind(spec: Spec, context: LoadContext, references: ReferenceChecker) -> LoadedKind:
    """A task with no usable kind has been reported. It gets a null `value`, so that its other keys are checked."""
    concurrency = None if "for_each" in spec else spec.get("concurrency")
    if "tasks" in spec:
        return build_list(spec, context, references, concurrency)
    if "workflow" in spec:
        loaded = context.include(spec, context, references, concurrency)
    elif "plan" in spec:
        loaded = plans.build(spec, context, references, concurrency, build_task)
    else:
        loaded = load_kind(spec, context, references)
    return loaded or LoadedKind(ValueKind(None), set())


def _work(spec: Spec, context: LoadContext, references: ReferenceChecker) -> Task:
    """The innermost layer of a task."""
    loaded = _load_any_kind(spec, context, references)
    listed = loaded.kind.task_list
    if listed and listed.output is None and listed.final_task and listed.final_task.secret:
        references.document.report(
            spec.where, "a secret output cannot be the output of its `tasks` list; give the list an `output`"
        )
    results, result_uses = result_keys(spec, context, references)
    verification_loader = VerificationLoader(context, references)
    verification = verification_loader.of_task(spec)
    _check_repairs(spec, references)
    mentioned = loaded.uses | result_uses | verification_loader.uses | _write_scope_uses(spec, references)
    prompt_context = build_context(spec, references, loaded.uses, mentioned)
    dependencies = references.of_ids(as_list(spec.get("dependencies")), spec.at("dependencies"))
    hashed_keys = {key: value for key, value in spec.data.items() if key not in NOT_HASHED}
    hashed = hashed_keys, loaded.hashed, results["schema"], verification_loader.hashed, context.workdir
    if spec.get("secret") and context.settings.engine:
        message = "a secret output cannot come back from a worker without entering Temporal's store; use secrets.NAME"
        references.document.report(spec.at("secret"), message, at_key=True)
    task = Task(
        id=spec.data["id"],
        kind=loaded.kind,
        title=spec.get("title"),
        context=prompt_context,
        retries=int(spec.get("retries", 0)),
        timeout=seconds(spec.data["timeout"]) if "timeout" in spec else loaded.timeout,
        approval=spec.get("approval", False),
        recoverable=context.recoverable,
        cache=context.cache,
        batch=context.batch,
        safe=context.safe,
        overwrite=context.overwrite,
        secret=spec.get("secret", False),
        queue=_queue(spec, context),
        write_scope=as_list(spec.data["write_scope"]) if "write_scope" in spec else None,
        verification=verification,
        definition_hash=digest(*hashed, *context.scripts_used_by(hashed, loaded.kind.asks)),
        uses=frozenset(loaded.inner_uses),
        **results,
    )
    return _with_references(task, mentioned | dependencies | {("tasks", name) for name in prompt_context.named})


def _queue(spec: Spec, context: LoadContext) -> str | None:
    """The task's own queue, else its agent's, else the one from `defaults` or from an enclosing task."""
    agent = context.agents.get(spec.get("agent"))
    is_own = "queue" in spec and "queue" not in spec.defaulted
    return agent.queue if agent and agent.queue and not is_own else context.queue


def _check_repairs(spec: Spec, references: ReferenceChecker) -> None:
    if "verify" not in spec:
        for key in ("repairs", "resets"):
            if key in spec and key not in spec.defaulted:
                references.document.report(spec.at(key), f"`{key}` goes only with `verify`", at_key=True)


def _write_scope_uses(spec: Spec, references: ReferenceChecker) -> set[Reference]:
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


def _best_of_or_work(spec: Spec, context: LoadContext, references: ReferenceChecker) -> Task:
    """The write scope, contract, approval, `artifact` and `write` go on the `best_of` layer, not on each candidate."""
    if "best_of" not in spec:
        return _work(spec, context, references)
    rules, verification_loader = spec.data["best_of"], VerificationLoader(context, references)
    body = _work(spec.without(*FINAL_RESULT_ONLY, "contract"), context, references.adding("candidate"))
    if not isinstance(body.kind, Prompt | CommandTemplate):  # the schema has reported this
        return body
    contract = verification_loader.of_task(spec.without("verify")) or Verification()
    pick = verification_loader.of_pick(rules.get("pick", "first"), (*spec.at("best_of"), "pick"))
    saving, saved_uses = result_keys(spec.without("fields", "schema"), context, references)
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
    task = _layer(body, kind, [("candidate",)], spec.get("contract"), saving, verification_loader.hashed)
    task = replace(
        task,
        context=body.context,
        approval=body.approval,
        write_scope=body.write_scope,
        schema=body.schema,
        artifact=saving["artifact"],
        write=saving["write"],
        merge=saving.get("merge"),
    )
    return _with_references(task, verification_loader.uses | saved_uses)


def _with_references(task: Task, references: set[Reference]) -> Task:
    """Adds what the task's own keys, rather than those of tasks in it, refer to."""
    if not references:
        return task
    after = sorted({*task.join.after, *named("tasks", references)})
    outputs = sorted({*task.join.outputs, *named("outputs", references)})
    uses = task.uses.union(each for each in references if each[0] != "outputs")
    return replace(task, uses=uses, join=Join("all", tuple(after), tuple(outputs)))


def _layer(
    body: Task, kind: FanOutKind | RepeatKind | BestOfKind, own_names: Iterable[Reference], *hashed: object
) -> Task:
    """The task that wraps `body`. It supplies `own_names`, such as `item`, and adds `hashed` to the definition hash."""
    own = set(own_names)
    uses = frozenset(each for each in body.uses - own if not (each[0] == COLUMN and each[1:2] in own))
    carried = {key: getattr(body, key) for key in CARRIED}
    return Task(body.id, kind, definition_hash=digest(body.definition_hash, *hashed), uses=uses, **carried)


def _repeat(spec: Spec, context: LoadContext, references: ReferenceChecker) -> Task:
    """Only the last round's result is saved or held for approval. An action is approved in every round."""
    rules, per_round = spec.data["repeat"], references.adding("round", "previous")
    body = _best_of_or_work(spec.without(*FINAL_RESULT_ONLY), context, per_round)
    until, tested = per_round.adding("output").condition(rules.get("until"), (*spec.at("repeat"), "until"))
    saving, saved_uses = result_keys(spec.without("fields", "schema"), context, references)
    approves_result = body.kind.approves is Approves.RESULT and not body.kind.wrapped
    approve_last_round = body.approval and approves_result and body.write_scope is None
    one_round = replace(body, join=Join(), approval=body.approval and not approve_last_round)
    kind = RepeatKind(one_round, until, int(rules.get("max", 1)), rules.get("on_max") == "keep")
    own = {("round",), ("previous",)}
    task = replace(_layer(body, kind, own, rules, saving), approval=approve_last_round, **saving)
    return _with_references(task, (tested | saved_uses) - own - {("output",)})


def _with_cleanup(task: Task, spec: Spec, context: LoadContext, references: ReferenceChecker) -> Task:
    if not (loaded := load_kind(spec, context, references.adding("output"))):
        return task
    assert isinstance(loaded.kind, CommandTemplate)
    own = {(kind, task.id) for kind in TASK_REFERENCES}
    uses = {each for each in loaded.uses if each[0] not in ("outputs", "output")} - own
    cleanup = Cleanup(loaded.kind, seconds(spec.get("timeout", 300)), context.safe, task.queue)
    return replace(task, cleanup=cleanup, uses=task.uses | uses)


def _with_condition(task: Task, when: str, tested: set[Reference]) -> Task:
    return _with_references(replace(task, when=when, definition_hash=digest(task.definition_hash, when)), tested)


def _item_name(spec: Spec) -> str:
    return str(spec.get("as", "item"))


def _per_item(spec: Spec) -> set[Reference]:
    return {(_item_name(spec),), ("index",)}


def _fan_out(body: Task, spec: Spec, context: LoadContext, references: ReferenceChecker) -> Task:
    mode = OnFailure.CONTINUE if "min_success" in spec else context.on_failure
    if spec.get("on_failure", mode) != mode and "on_failure" not in spec.defaulted:
        references.document.report(spec.at("on_failure"), "`min_success` needs `on_failure: continue`")
    over, key, min_success = spec.data["for_each"], spec.get("key"), spec.get("min_success", 0)
    if (name := _item_name(spec)) in RESERVED_NAMES:
        references.document.report(
            spec.at("as"), f"`{name}` already means something in a template; choose another name"
        )
    each = replace(body, parallel=True, join=Join())
    kind = FanOutKind(over, each, key, mode, spec.get("concurrency"), min_success, name)
    return _with_references(
        _layer(body, kind, _per_item(spec), repr(over), key, min_success), references.of_items(spec, "for_each")
    )
