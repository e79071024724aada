"""Builds a `plan` task: its leader, and what the leader may arrange."""

from collections.abc import Callable

from ditto.data import Json, digest
from ditto.kinds.plan.kind import PlanKind
from ditto.kinds.plan.options import Operation
from ditto.kinds.prompt import PromptKind
from ditto.specs.defaults import with_defaults
from ditto.specs.loading import LoadContext, LoadedKind
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import as_list
from ditto.words import suggest
from ditto.workflow.agents import Prompt
from ditto.workflow.definitions import Task
from ditto.workflow.order import find_cycle
from ditto.workflow.references import Reference

BuildTask = Callable[[Spec, LoadContext, ReferenceChecker], Task]


def build(
    task: Spec, context: LoadContext, references: ReferenceChecker, concurrency: int | None, build_task: BuildTask
) -> LoadedKind | None:
    """`build_task` is passed in because `loader.tasks` imports this module."""
    spec, document = Spec(task.data["plan"], task.at("plan")), references.document
    if "agent" not in spec or "objective" not in spec:  # the schema has reported this
        return None
    leader = PromptKind.load(spec, context, references, "objective")
    assert isinstance(leader.kind, Prompt)

    def planned(name: str, data: dict[str, Json], part: str, *names: str) -> tuple[Task, set[Reference]]:
        """A task for the leader to arrange, and its references other than `names`, which the plan supplies."""
        inner = with_defaults(data | {"id": name}, (*spec.at(part), name), context.defaults, planned=True)
        built = build_task(inner, context, references.adding(*names))
        return built, set(built.uses.difference((each,) for each in names))

    uses, inner_uses = set(leader.uses), set()
    assignments, operations = {}, {}
    agents = spec.get("agents")
    if not isinstance(agents, dict):
        agents = {name: None for name in as_list(agents) if name}
    for name, keys in agents.items():
        data = {**(keys or {}), "agent": name, "prompt": "{{ assignment }}"}
        assignments[name], used = planned(name, data, "agents", "assignment")
        inner_uses |= used
    for name, data in spec.get("operations", {}).items():
        inner = Spec(data, (*spec.at("operations"), name))
        names = [supplied for key, supplied in (("each", "item"), ("after", "upstream")) if key in inner]
        built, used = planned(name, data, "operations", *names)
        about = inner.get("description") or inner.get("title") or ""
        operations[name] = Operation(built, about, inner.get("each"), inner.get("key"), _after(inner, spec, references))
        if "each" in inner:
            uses |= references.of_items(inner, "each")
        inner_uses |= used
        if inner.get("each") == []:
            document.report(inner.at("each"), "`each` must not be empty")
    if not assignments and not operations:
        document.report(spec.where, "a plan needs `agents` or `operations` to arrange")
    if cycle := find_cycle({name: each.after for name, each in operations.items()}):
        document.report(
            (*spec.at("operations"), cycle[0], "after"), f"these come after each other: {' → '.join(cycle)}"
        )
    max_tasks, replans = int(spec.get("max_tasks", 100)), int(spec.get("replans", 0))
    plan = PlanKind(
        assignments,
        operations,
        max_tasks,
        leader.kind,
        context.on_failure,
        concurrency,
        replans,
        spec.get("wrap_up", False),
    )
    hashed_operations = [
        (name, each.task.definition_hash, each.each, each.key, each.after) for name, each in operations.items()
    ]
    hashed_assignments = [(name, each.definition_hash) for name, each in assignments.items()]
    return LoadedKind(
        plan,
        uses,
        digest(leader.hashed, plan.leader.prompt, plan.wrap_up, hashed_operations, hashed_assignments),
        inner_uses,
    )


def _after(operation: Spec, plan: Spec, references: ReferenceChecker) -> tuple[str, ...]:
    known = plan.get("operations")
    for index, name in enumerate(names := as_list(operation.get("after"))):
        if name is not None and name not in known:
            references.document.report(
                (*operation.at("after"), index), f"unknown operation '{name}'{suggest(name, known)}"
            )
    return tuple(name for name in names if name in known)
