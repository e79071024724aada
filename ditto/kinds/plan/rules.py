"""What makes a leader's answer a valid plan."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from ditto.data import Json, to_json
from ditto.frozen import frozen
from ditto.kinds.plan.options import Items, PlanOptions
from ditto.state.shapes import PlannedTask
from ditto.words import listing, shorten
from ditto.workflow.order import find_cycle, reachable


@frozen
class Rules:
    plan: PlanOptions
    items: Items
    reserved: Collection[str]  # ids of tasks outside the plan that its operations mention
    kept: list[PlannedTask]  # completed under an earlier plan

    def problems(self, answer: Json) -> list[str]:
        if not isinstance(answer, dict) or list(answer) != ["tasks"] or not isinstance(answer["tasks"], list):
            return ['expected {"tasks": […]} and nothing else']
        tasks = [*self.kept, *answer["tasks"]]
        if not answer["tasks"]:
            return ["the plan has no tasks"]
        if len(tasks) > self.plan.max_tasks:
            return [f"the plan has {len(tasks)} tasks, and may have at most {self.plan.max_tasks}"]
        # Each stage relies on the one before it.
        for stage in (self._of_each_task, self._of_the_graph, self._of_operations):
            if found := list(stage(tasks)):
                return found[:20]
        return []

    def _of_each_task(self, tasks: list[Json]) -> Iterator[str]:
        for task in tasks:
            if (
                not isinstance(task, dict)
                or not isinstance(task.get("id"), str)
                or not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", task["id"])
            ):
                yield f"each task needs an id of letters, digits, _ and -: {shorten(to_json(task), 100)}"
            elif fault := self._fault_in({key: value for key, value in task.items() if value is not None}):
                yield f"{task['id']}: {fault}"

    def _fault_in(self, task: Json) -> str | None:
        allowed = ("id", "dependencies", *(("operation", "item") if "operation" in task else ("agent", "prompt")))
        if extra := [key for key in task if key not in allowed]:
            return f"a plan cannot supply `{shorten(extra[0], 40)}` here; the keys are {listing(allowed)}"
        needs = task.get("dependencies", [])
        if not isinstance(needs, list) or not all(isinstance(name, str) for name in needs):
            return "`dependencies` must be a list of ids"
        if "operation" not in task:
            if not _is_one_of(task.get("agent"), self.plan.assignments):
                return _unknown("agent", task.get("agent"), self.plan.assignments)
            return None if isinstance(task.get("prompt"), str) and task["prompt"].strip() else "it needs a `prompt`"
        if not _is_one_of(name := task["operation"], self.plan.operations):
            return _unknown("operation", name, self.plan.operations)
        if name not in self.items:
            return f"{name} takes no `item`" if "item" in task else None
        item = task.get("item")
        return None if _is_one_of(item, self.items[name]) else _unknown("item", item, self.items[name])

    def _of_the_graph(self, tasks: list[Json]) -> Iterator[str]:
        ids = Counter(task["id"] for task in tasks)
        yield from (f"duplicate id {name}" for name in ids if ids[name] > 1 or name in self.reserved)
        for name, needs in _dependencies(tasks).items():
            yield from (
                f"{name}: unknown dependency {shorten(to_json(other), 60)}" for other in needs if other not in ids
            )
        if cycle := find_cycle(_dependencies(tasks)):
            yield f"these tasks wait for each other: {' → '.join(cycle)}"

    def _of_operations(self, tasks: list[Json]) -> Iterator[str]:
        needs = _dependencies(tasks)
        for name, operation in self.plan.operations.items():
            own = [task for task in tasks if task.get("operation") == name]
            times = Counter(task.get("item") for task in own)
            for key in self.items.get(name, [None] if operation.after else []):
                if times[key] != 1:
                    what = name if key is None else f"{name} of item {to_json(key)}"
                    yield f"{what} is {'repeated' if times[key] else 'omitted'}; it must appear exactly once"
            earlier = [task["id"] for task in tasks if task.get("operation") in operation.after]
            if not earlier:
                continue
            for task in own:
                waited_for = reachable(needs[task["id"]], lambda other: needs[other])
                if missing := [other for other in earlier if other not in waited_for]:
                    yield f"{task['id']} would start too early; it must depend on {listing(missing)}"


def _dependencies(tasks: list[Json]) -> dict[str, list[str]]:
    return {task["id"]: task.get("dependencies") or [] for task in tasks}


def _is_one_of(value: Json, known: Collection[str]) -> bool:
    return isinstance(value, str) and value in known


def _unknown(noun: str, value: Json, known: Collection[str]) -> str:
    choice = f"choose from {listing([to_json(name) for name in known])}" if known else "there are none"
    return f"unknown {noun} {shorten(to_json(value), 60)}; {choice}"
