"""Builds a list of tasks: each one's kind, what it uses, and what it waits for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ditto.core.data import Json, digest
from ditto.core.workflow import Context, FanOut, Group, OnFailure, Reference, Task, Value, named
from ditto.graph.order import find_cycle, list_order
from ditto.loader import kinds
from ditto.loader.kinds import Spec, Surroundings
from ditto.loader.mentions import Mentions
from ditto.loader.results import result_keys
from ditto.loader.validation import as_list, keys_needed_by, schema, seconds
from ditto.system.yaml_reader import Where

# Changing these changes how a task runs, but not what it gives.
_NO_BEARING = {
    *("id", "title", "description", "dependencies", "parallel", "concurrency", "on_failure"),
    *("retries", "timeout", "recoverable", "agent", "model", "tasks"),
}
_OF_THE_FAN_OUT = ("for_each", "key", "min_success")
# A default for these would otherwise apply twice: to a nested list, and to each task in it.
_LEAF_DEFAULTS = ("retries", "timeout", "approval", "fields", "schema", "artifact", "write")


@dataclass(frozen=True)
class Inherited:
    """What a list of tasks takes from the one around it."""

    on_failure: OnFailure
    recoverable: bool = True


def build_group(
    spec: Spec, around: Surroundings, mentions: Mentions, inherited: Inherited, concurrency: int | None = None
) -> tuple[Group, set[Reference], str]:
    """The list under `tasks`, what it uses from outside itself, and its fingerprint."""
    specs = _identified(spec, around, mentions)
    mentions = mentions.inside({name: each.get("secret", False) for name, each in specs.items()})
    tasks = _ordered([_task(each, around, mentions, inherited) for each in specs.values()], specs, mentions)
    uses = mentions.of(spec.get("output"), spec.at("output")).union(*(task.uses for task in tasks))
    outline = [(task.id, task.fingerprint, task.dependencies, task.follows) for task in tasks]
    group = Group(tasks, spec.get("output"), inherited.on_failure, concurrency)
    return group, uses - {("tasks", name) for name in specs}, digest(outline, spec.get("output"))


def _identified(parent: Spec, around: Surroundings, mentions: Mentions) -> dict[str, Spec]:
    specs: dict[str, Spec] = {}
    for index, data in enumerate(parent.get("tasks", [])):
        where = (*parent.at("tasks"), index)
        if data is None:
            continue
        name = data.get("id", f"#{index}")
        if name in specs:
            line = mentions.document.problem(specs[name].where, "").line
            mentions.document.report((*where, "id"), f"duplicate id '{name}'; it is also on line {line}")
        else:
            specs[name] = _with_defaults(data | {"id": name}, where, around.defaults)
    return specs


def _with_defaults(data: Json, where: Where, defaults: Mapping[str, Json]) -> Spec:
    rules = schema("workflow")["$defs"]["task"]["dependentSchemas"]
    fitting = {
        key: value
        for key, value in defaults.items()
        if key not in data
        and (key not in rules or not data.keys().isdisjoint(keys_needed_by(rules[key])))
        and not (key in _LEAF_DEFAULTS and "tasks" in data)
        and not (key in ("fields", "schema") and data.keys() & {"fields", "schema"})
    }
    if "env" in data:
        data = data | {"env": defaults.get("env", {}) | data["env"]}
    return Spec(fitting | data, where, frozenset(fitting))


def _task(spec: Spec, around: Surroundings, mentions: Mentions, inherited: Inherited) -> Task:
    inherited = Inherited(
        OnFailure(spec.get("on_failure", inherited.on_failure)), spec.get("recoverable", inherited.recoverable)
    )
    if "for_each" not in spec:
        task = _body(spec, around, mentions, inherited)
    else:
        task = _fan_out(spec, around, mentions, inherited)
    return replace(task, parallel=spec.get("parallel", False), settled=spec.get("join") == "settled")


def _body(spec: Spec, around: Surroundings, mentions: Mentions, inherited: Inherited) -> Task:
    """The task itself or, in a fan-out, what each item does."""
    if "tasks" in spec:
        window = None if "for_each" in spec else spec.get("concurrency")
        built = kinds.Built(*build_group(spec, around, mentions, inherited, window))
    else:
        built = kinds.build(spec, around, mentions) or kinds.Built(Value(None), set())
    results, result_uses = result_keys(spec, around, mentions)
    uses = built.uses | result_uses
    given = mentions.of_ids(as_list(spec.get("dependencies")), spec.at("dependencies"))
    context = _context(spec, mentions, frozenset(named("tasks", uses)))
    bearing = {k: v for k, v in spec.data.items() if k not in _NO_BEARING and k not in _OF_THE_FAN_OUT}
    return Task(
        id=spec.data["id"],
        kind=built.kind,
        title=spec.get("title"),
        context=context,
        retries=int(spec.get("retries", 0)),
        timeout=seconds(spec.data["timeout"]) if "timeout" in spec else None,
        approval=spec.get("approval", False),
        recoverable=inherited.recoverable,
        secret=spec.get("secret", False),
        fingerprint=digest(bearing, built.fingerprint, results["schema"]),
        uses=frozenset(uses | given | {("tasks", name) for name in context.named}),
        **results,
    )


def _context(spec: Spec, mentions: Mentions, mentioned: frozenset[str]) -> Context:
    if "prompt" not in spec:
        return Context()
    key = "context" if "context" in spec else "dependencies"
    if spec.get("context") == "all":
        return Context((), "all", mentioned)
    names = as_list(spec.get(key))
    known = mentions.of_ids(names, spec.at(key))
    names = [name for name in dict.fromkeys(names) if ("tasks", name) in known]
    return Context(tuple(names), "none" if "context" in spec or "for_each" in spec else "followed", mentioned)


def _fan_out(spec: Spec, around: Surroundings, mentions: Mentions, inherited: Inherited) -> Task:
    per_item = mentions.adding("item", "index")
    body = replace(_body(spec, around, per_item, inherited), parallel=True)
    mode = OnFailure.CONTINUE if "min_success" in spec else inherited.on_failure
    if spec.get("on_failure", mode) != mode and "on_failure" not in spec.defaulted:
        mentions.document.report(spec.at("on_failure"), "`min_success` needs `on_failure: continue`")
    kind = FanOut(
        spec.data["for_each"], body, spec.get("key"), mode, spec.get("concurrency"), spec.get("min_success", 0)
    )
    inner = (body.uses | per_item.of(spec.get("key"), spec.at("key"))) - {("item",), ("index",)}
    uses = inner | mentions.of(kind.over, spec.at("for_each"))
    _check_items(spec, mentions)
    fingerprint = digest(body.fingerprint, list(kind.over), [spec.get(key) for key in _OF_THE_FAN_OUT])
    return Task(body.id, kind, body.title, fingerprint=fingerprint, uses=uses)


def _check_items(spec: Spec, mentions: Mentions) -> None:
    over = spec.data["for_each"]
    for name, each in over.items() if isinstance(over, dict) else [(None, over)]:
        if not isinstance(each, list) and "{{" not in str(each):
            where = (*spec.at("for_each"), *filter(None, [name]))
            mentions.document.report(where, 'expected a list, or a template that gives one: "{{ … }}"')


def _ordered(tasks: list[Task], specs: Mapping[str, Spec], mentions: Mentions) -> tuple[Task, ...]:
    dependencies = {task.id: tuple(name for name in named("tasks", task.uses) if name in specs) for task in tasks}
    if cycle := find_cycle(dependencies):
        message = f"these tasks wait for each other: {' → '.join(cycle)}"
        if len(cycle) == 2:
            message = f"'{cycle[0]}' waits for itself, as it or a task in it depends on it or mentions it"
        spec = specs[cycle[0]]
        mentions.document.report(spec.at("dependencies" if "dependencies" in spec else "id"), message)
        return tuple(tasks)
    serial = {task.id for task in tasks if not task.parallel}
    follows = list_order(dependencies, serial, {name for name in serial if "dependencies" not in specs[name]})
    return tuple(replace(task, dependencies=dependencies[task.id], follows=follows.get(task.id, ())) for task in tasks)
