"""Builds a `plan` task: its leader, and what the leader may arrange."""

from collections.abc import Callable

from ditto.data import digest
from ditto.kinds.plan.kind import PlanKind
from ditto.kinds.plan.options import Operation
from ditto.kinds.prompt import PromptKind
from ditto.specs.defaults import with_defaults
from ditto.specs.loading import Built, LoadContext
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
    task: Spec, around: LoadContext, references: ReferenceChecker, window: int | None, build_task: BuildTask
) -> Built | None:
    spec, document = Spec(task.data["plan"], task.at("plan")), references.document
    if "agent" not in spec or "objective" not in spec:
        return None
    leader = PromptKind.load(spec, around, references, "objective")
    assert isinstance(leader.kind, Prompt)

    def planned(name: str, data: dict[str, object], part: str, *names: str) -> tuple[Task, set[Reference]]:
        inner = with_defaults(data | {"id": name}, (*spec.at(part), name), around.defaults, planned=True)
        built = build_task(inner, around, references.adding(*names))
        return built, set(built.uses.difference((each,) for each in names))

    uses, inner_uses = set(leader.uses), set()
    assignments, operations = {}, {}
    agents = spec.get("agents")
    for name, keys in (
        agents.items() if isinstance(agents, dict) else ((name, None) for name in as_list(agents) if name)
    ):
        data = {**(keys or {}), "agent": name, "prompt": "{{ assignment }}"}
        assignments[name], used = planned(name, data, "agents", "assignment")
        inner_uses |= used
    for name, data in spec.get("operations", {}).items():
        inner = Spec(data, (*spec.at("operations"), name))
        names = ["item"] * ("each" in inner) + ["upstream"] * ("after" in inner)
        built, used = planned(name, data, "operations", *names)
        about = inner.get("description") or inner.get("title") or ""
        operations[name] = Operation(built, about, inner.get("each"), inner.get("key"), _after(inner, spec, references))
        uses |= references.of_items(inner, "each") if "each" in inner else set()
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
        assignments, operations, max_tasks, leader.kind, around.on_failure, window, replans, spec.get("wrap_up", False)
    )
    parts = [(name, each.task.definition_hash, each.each, each.key, each.after) for name, each in operations.items()]
    workers = [(name, each.definition_hash) for name, each in assignments.items()]
    return Built(
        plan, uses, digest(leader.definition_hash, plan.leader.prompt, plan.wrap_up, parts, workers), inner_uses
    )


def _after(operation: Spec, plan: Spec, references: ReferenceChecker) -> tuple[str, ...]:
    known = plan.get("operations")
    for index, name in enumerate(names := as_list(operation.get("after"))):
        if name is not None and name not in known:
            references.document.report(
                (*operation.at("after"), index), f"unknown operation '{name}'{suggest(name, known)}"
            )
    return tuple(name for name in names if name in known)
