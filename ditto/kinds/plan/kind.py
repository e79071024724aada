"""Asks for a plan, saves it, runs it, and goes back to the leader after a failure."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from ditto.agent import loop as agent
from ditto.data import Json, as_text, pack, to_json, unpack
from ditto.errors import Code, Failure
from ditto.files.artifacts import stem_for
from ditto.kinds import fan_out, prompt
from ditto.kinds import nested_list as group
from ditto.kinds.plan.briefing import after_setback, answer_schema, briefing
from ditto.kinds.plan.rules import Rules
from ditto.state.events import EventType
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.approval import Approval
from ditto.tasks.attempt import Attempt, InnerTask, Result
from ditto.tasks.conformance import conforming
from ditto.tasks.namespace import Namespace
from ditto.words import shorten
from ditto.workflow.definitions import Plan, Task, TaskList, named


def render(plan: Plan, attempt: Attempt) -> dict[str, Json]:
    items = {}
    for name, operation in plan.operations.items():
        if operation.each is not None:
            items[name] = pack(dict(zip(*fan_out.keyed_items(operation.each, operation.key, attempt), strict=True)))
            if not items[name]:
                raise Failure(Code.EMPTY_SOURCE, f"`each` of the operation {name} is empty", final=True)
    agents = {name: _about(task, attempt) for name, task in plan.assignments.items()}
    return prompt.render(plan.leader, attempt) | {"agents": agents, "items": items}


async def perform(plan: Plan, rendered: dict[str, Json], attempt: Attempt) -> Result:
    record, rendered = (
        attempt.record,
        rendered | {"items": {name: unpack(each) for name, each in rendered["items"].items()}},
    )
    while True:
        if not record.plans or "setback" in record.plans[-1]:
            await _make(plan, rendered, attempt)
        for number, made in enumerate(record.plans, start=1):
            await _save(made["tasks"], number, attempt)
        may_replan = len(record.plans) <= plan.replans
        try:
            listed, adjust = _as_list(plan, record.plans[-1]["tasks"], rendered["items"])
            result = await group.run_list(listed, attempt.scope, attempt, adjust)
            if result.status is Status.COMPLETED or not may_replan:
                break
        except Failure:
            if not may_replan:
                raise
        results = {
            child.name: shorten(as_text(child.output), 2000) for child in record.children if child.status.is_clean
        }
        attempt.emit(EventType.PLAN_FAILED, setback={"failures": record.failures()[:20], "results": results})
        await attempt.host.take_slot()
    if not plan.wrap_up:
        return replace(result, output=await conforming(result.output, rendered.get("schema")))
    await attempt.host.take_slot()
    return replace(result, output=await _wrap_up(plan, rendered, attempt))


def started_inside(
    plan: Plan, record: TaskState, scope: Namespace, records: Mapping[str, TaskState]
) -> Iterator[InnerTask]:
    items = {name: unpack(each) for name, each in record.opened_with["rendered"]["items"].items()}
    steps = record.opened_with["plans"][-1]["tasks"]
    if all(step.get("operation") in plan.operations or step.get("agent") in plan.assignments for step in steps):
        listed, adjust = _as_list(plan, steps, items)
        yield from group.started_inside(listed, record, scope, records, adjust)


def _about(task: Task, attempt: Attempt) -> str:
    assert task.body.agent
    persona = attempt.masking_renderer().texts(task.body.agent.persona)
    return "; ".join(text for text in (persona.get("role"), persona.get("goal"), task.title) if text)


async def _make(plan: Plan, rendered: Json, attempt: Attempt) -> None:
    record, text = attempt.record, briefing(plan, rendered)
    kept = []
    if record.plans:
        earlier = record.plans[-1]
        kept = [task for task in earlier["tasks"] if task["id"] in earlier["setback"]["results"]]
        text += f"\n\nThis is plan {len(record.plans) + 1}. {after_setback(kept, earlier['setback'])}"
    rules = Rules(plan, rendered["items"], named("tasks", attempt.task.uses), kept)
    expected = agent.Expected(answer_schema(plan, rendered["items"], len(kept)), rules.problems, Code.INVALID_PLAN)
    messages = prompt.messages_for(rendered | {"prompt": text, "schema": expected.schema}, attempt)
    answer = await agent.converse(plan.leader, messages, expected, attempt)
    if attempt.task.approval:
        approval = Approval.of_output(record, answer, None, {})
        (answer,) = approval.require() or (answer,)
        if problems := rules.problems(answer):
            approval.ask("; ".join(problems))
    attempt.emit(EventType.PLAN_MADE, tasks=kept + answer["tasks"])


async def _save(tasks: list[Json], number: int, attempt: Attempt) -> None:
    stem = stem_for(attempt.record.address)
    await attempt.host.publish(f"{stem}.plan{f'.{number}' * (number > 1)}.json", {"tasks": tasks})


def _as_list(plan: Plan, steps: list[Json], items: Json) -> tuple[TaskList, Callable[[Namespace, str], Namespace]]:
    """The planned tasks, and what gives each of them its own names."""
    by_id = {step["id"]: step for step in steps}
    needs = {name: tuple(dict.fromkeys(step.get("dependencies") or ())) for name, step in by_id.items()}

    def task_for(step: Json) -> Task:
        written = plan.operations[step["operation"]].task if step.get("operation") else plan.assignments[step["agent"]]
        join = replace(written.join, after=written.join.after + needs[step["id"]])
        return written.but(id=step["id"], dependencies=needs[step["id"]], parallel=True, join=join)

    def adjust(scope: Namespace, name: str) -> Namespace:
        step, context = by_id[name], needs[name]
        if not (kind := step.get("operation")):
            return scope.adding(assignment=step["prompt"], planned_after=context)
        if kind in items:
            scope = scope.adding(item=items[kind][step["item"]])
        if after := plan.operations[kind].after:
            earlier = [scope.find(each["id"]) for each in _in_item_order(steps, after, items)]
            scope = scope.adding(upstream=[record.output for record in earlier if record.status.succeeded])
            if ("upstream",) in plan.operations[kind].task.uses:
                context = tuple(other for other in context if by_id[other].get("operation") not in after)
        return scope.adding(planned_after=context)

    return TaskList(tuple(map(task_for, steps)), None, plan.on_failure, plan.concurrency), adjust


def _in_item_order(steps: list[Json], operations: tuple[str, ...], items: Json) -> list[Json]:
    """So that `upstream` does not depend on how the leader happened to list them."""
    ordered: list[Json] = []
    for name in operations:
        position = {key: index for index, key in enumerate(items.get(name, ()))}
        own = [
            (position.get(step.get("item"), 0), index, step)
            for index, step in enumerate(steps)
            if step.get("operation") == name
        ]
        ordered += [step for _, _, step in sorted(own)]
    return ordered


async def _wrap_up(plan: Plan, rendered: Json, attempt: Attempt) -> Json:
    results = {child.name: child.error or child.output for child in attempt.record.children}
    text = f"Objective:\n{rendered['prompt']}\n\nYour team's results: {to_json(results)}\n\nGive the final answer."
    messages = prompt.messages_for(rendered | {"prompt": text}, attempt)
    return await agent.converse(plan.leader, messages, agent.expecting(rendered.get("schema")), attempt)
