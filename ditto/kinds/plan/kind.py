"""Asks for a plan, saves it, runs it, and goes back to the leader after a failure."""

from collections.abc import Iterator
from typing import cast

from ditto.agent.loop import Expected, converse, expecting
from ditto.agent.prompts import RenderedPrompt, render_prompt, task_messages
from ditto.data import ABSENT, Json, as_text, pack, to_json, unpack
from ditto.errors import Code, Failure
from ditto.files.artifacts import stem_for
from ditto.frozen import frozen, replace
from ditto.kinds.plan.briefing import after_setback, answer_schema, briefing
from ditto.kinds.plan.options import Items, PlanOptions
from ditto.kinds.plan.rules import Rules
from ditto.state.events import PlanFailed, PlanMade
from ditto.state.run import RunState
from ditto.state.shapes import PlannedTask
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.approval import Approval
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming
from ditto.tasks.items import keyed_items
from ditto.tasks.kind import InnerTask, TaskKind
from ditto.tasks.lists import Adjust, run_list, started_in_list
from ditto.tasks.namespace import Namespace
from ditto.traits import Children
from ditto.words import shorten
from ditto.workflow.agents import Prompt
from ditto.workflow.definitions import Approves, OnFailure, Task, TaskList
from ditto.workflow.references import named

_MOST_FAILURES_TOLD = 20


class RenderedPlan(RenderedPrompt):
    agents: dict[str, str]  # by agent: the description that the leader is given
    items: dict[str, Json]  # packed, by operation


@frozen
class PlanKind(PlanOptions, TaskKind[RenderedPlan]):
    keyword = "plan"
    children = Children.PLANNED
    asks_model = True
    approves = Approves.OWN_STEP  # a person approves the plan, before it runs

    leader: Prompt  # its prompt is the objective
    on_failure: OnFailure
    concurrency: int | None
    replans: int
    wrap_up: bool

    @property
    def asks(self) -> Prompt:
        return self.leader

    @property
    def inner(self) -> tuple[Task, ...]:
        return (*self.assignments.values(), *(each.task for each in self.operations.values()))

    @property
    def absorbs_failure(self) -> bool:
        return bool(self.replans)

    @property
    def accepts_gaps(self) -> bool:
        return self.wrap_up

    def render(self, attempt: Attempt) -> RenderedPlan:
        items = {}
        for name, operation in self.operations.items():
            if operation.each is not None:
                items[name] = pack(dict(zip(*keyed_items(operation.each, operation.key, attempt), strict=True)))
                if not items[name]:
                    raise Failure(Code.EMPTY_SOURCE, f"`each` of the operation {name} is empty", final=True)
        agents = {name: _about(task, attempt) for name, task in self.assignments.items()}
        return {**render_prompt(self.leader, attempt), "agents": agents, "items": items}

    def request_text(self, rendered: RenderedPlan, attempt: Attempt) -> str:
        return rendered["prompt"]

    async def perform(self, rendered: RenderedPlan, attempt: Attempt) -> Result:
        while not (result := await self._try_a_plan(rendered, attempt)):
            state = attempt.state
            results = {
                each.name: shorten(as_text(each.output), 2000) for each in state.children if each.status.is_clean
            }
            attempt.emit(PlanFailed({"failures": state.failures()[:_MOST_FAILURES_TOLD], "results": results}))
            await attempt.host.take_slot()
        if not self.wrap_up:
            return result._replace(output=await conforming(result.output, rendered.get("schema")))
        await attempt.host.take_slot()
        return result._replace(output=await self._wrap_up(rendered, attempt))

    def started_inside(self, state: TaskState, namespace: Namespace, run: RunState) -> Iterator[InnerTask]:
        items = _items_in(cast(RenderedPlan, state.inner.rendered_at_opening))
        steps = state.inner.plans_at_opening[-1].tasks
        if all(step.get("operation") in self.operations or step.get("agent") in self.assignments for step in steps):
            listed, adjust = self._as_list(steps, items)
            yield from started_in_list(listed, state, namespace, run, adjust)

    async def _try_a_plan(self, rendered: RenderedPlan, attempt: Attempt) -> Result | None:
        """Runs the current plan, asking for one if need be. None if the plan went wrong and the leader may replan."""
        state = attempt.state
        if not state.inner.plans or state.inner.plans[-1].setback:
            await self._ask_for_plan(rendered, attempt)
        for number, made in enumerate(state.inner.plans, start=1):
            suffix = "plan.json" if number == 1 else f"plan.{number}.json"
            await attempt.host.publish(f"{stem_for(state.address)}.{suffix}", {"tasks": made.tasks})
        may_replan = len(state.inner.plans) <= self.replans
        try:
            listed, adjust = self._as_list(state.inner.plans[-1].tasks, _items_in(rendered))
            result = await run_list(listed, attempt.namespace, attempt, adjust)
        except Failure:
            if may_replan:
                return None
            raise
        return result if result.status is Status.COMPLETED or not may_replan else None

    async def _ask_for_plan(self, rendered: RenderedPlan, attempt: Attempt) -> None:
        plans, items = attempt.state.inner.plans, _items_in(rendered)
        text = briefing(self, rendered["prompt"], rendered["agents"], items)
        kept = []
        if plans and (setback := plans[-1].setback):
            kept = [task for task in plans[-1].tasks if task["id"] in setback["results"]]
            text += f"\n\nThis is plan {len(plans) + 1}. {after_setback(kept, setback)}"
        rules = Rules(self, items, named("tasks", attempt.task.uses), kept)
        expected = Expected(answer_schema(self, items, len(kept)), rules.problems, Code.INVALID_PLAN)
        messages = task_messages(rendered | {"prompt": text, "schema": expected.schema}, attempt)
        answer = await converse(self.leader, messages, expected, attempt)
        if attempt.task.approval:
            approval = Approval.of_output(attempt.state, answer, None, {})
            if (corrected := approval.require()) is not ABSENT:
                answer = corrected
            if problems := rules.problems(answer):
                approval.ask("; ".join(problems))
        attempt.emit(PlanMade(kept + answer["tasks"]))

    def _as_list(self, steps: list[PlannedTask], items: Items) -> tuple[TaskList, Adjust]:
        """The plan as a task list, and a function that adds each task's assignment or item to its namespace."""
        by_id = {step["id"]: step for step in steps}
        needs = {name: tuple(dict.fromkeys(step.get("dependencies") or ())) for name, step in by_id.items()}

        def task_for(step: PlannedTask) -> Task:
            written = (
                self.operations[step["operation"]].task if step.get("operation") else self.assignments[step["agent"]]
            )
            join = replace(written.join, after=written.join.after + needs[step["id"]])
            return replace(written, id=step["id"], dependencies=needs[step["id"]], parallel=True, join=join)

        def adjust(namespace: Namespace, name: str) -> Namespace:
            step, context = by_id[name], needs[name]
            if not (operation := step.get("operation")):
                return namespace.adding(assignment=step["prompt"], planned_after=context)
            if operation in items:
                namespace = namespace.adding(item=items[operation][step["item"]])
            if after := self.operations[operation].after:
                earlier = [namespace.find(each["id"]) for each in _in_item_order(steps, after, items)]
                namespace = namespace.adding(upstream=[each.output for each in earlier if each.status.succeeded])
                if ("upstream",) in self.operations[operation].task.uses:  # do not give the same outputs twice
                    context = tuple(other for other in context if by_id[other].get("operation") not in after)
            return namespace.adding(planned_after=context)

        return TaskList(tuple(map(task_for, steps)), None, self.on_failure, self.concurrency), adjust

    async def _wrap_up(self, rendered: RenderedPlan, attempt: Attempt) -> Json:
        results = {child.name: child.error or child.output for child in attempt.state.children}
        text = f"Objective:\n{rendered['prompt']}\n\nYour team's results: {to_json(results)}\n\nGive the final answer."
        messages = task_messages(rendered | {"prompt": text}, attempt)
        return await converse(self.leader, messages, expecting(rendered.get("schema")), attempt)


def _items_in(rendered: RenderedPlan) -> Items:
    return {name: unpack(each) for name, each in rendered["items"].items()}


def _about(task: Task, attempt: Attempt) -> str:
    assert task.body.agent
    persona = attempt.masking_renderer().texts(task.body.agent.persona)
    return "; ".join(text for text in (persona.get("role"), persona.get("goal"), task.title) if text)


def _in_item_order(steps: list[PlannedTask], operations: tuple[str, ...], items: Items) -> list[PlannedTask]:
    """The steps of these operations in item order, so that `upstream` does not depend on the leader's order."""
    ordered: list[PlannedTask] = []
    for name in operations:
        own = [step for step in steps if step.get("operation") == name]
        if name in items:
            by_item = {step["item"]: step for step in own}
            own = [by_item[key] for key in items[name] if key in by_item]
        ordered += own
    return ordered
