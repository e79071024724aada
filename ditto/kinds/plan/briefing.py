"""What a leader is told, and the shape that its answer must have."""

from collections.abc import Iterator, Mapping

from ditto.data import Json, as_text, to_json, unpack
from ditto.kinds.plan.options import Items, PlanOptions
from ditto.state.shapes import PlannedTask, Setback
from ditto.words import shorten


def briefing(plan: PlanOptions, objective: str, agents: Mapping[str, str], items: Items) -> str:
    lines = [f"Objective:\n{objective}", "", "Plan the tasks that will achieve it."]
    if plan.assignments:
        lines.append(
            'A task may give an agent a prompt that you write: {"id", "agent", "prompt", "dependencies"}. The agents:'
        )
        lines += [f"- {name}: {about}".removesuffix(": ") for name, about in agents.items()]
    if plan.operations:
        lines.append('A task may be an operation: {"id", "operation", "item", "dependencies"}. The operations:')
        lines += _operations(plan, items)
    lines += [
        "Give each task an id of its own, made of letters, digits, _ and -.",
        "`dependencies` lists the ids of the tasks that it must wait for, whose results it is given; often it is [].",
        f"Tasks that do not depend on each other run side by side. Use at most {plan.max_tasks} tasks.",
    ]
    return "\n".join(lines)


def after_setback(kept: list[PlannedTask], setback: Setback) -> str:
    completed = [{**task, "result": setback["results"][task["id"]]} for task in kept]
    return "\n".join(
        [
            f"An earlier plan went wrong: {to_json(setback['failures'])}",
            f"These of its tasks have completed: {to_json(completed)}",
            "Plan only the work that remains. New tasks may depend on the completed ones.",
        ]
    )


def answer_schema(plan: PlanOptions, items: Items, kept: int) -> Json:
    """Lists the allowed agents, operations and items as enums, for providers that can enforce a schema."""
    forms = [_form(agent={"enum": list(plan.assignments)}, prompt={"type": "string"})] if plan.assignments else []
    for name in plan.operations:
        item = {"item": {"enum": list(items[name])}} if name in items else {}
        forms.append(_form(operation={"enum": [name]}, **item))
    required = 0
    for name, operation in plan.operations.items():
        if name in items:
            required += len(items[name])
        elif operation.after:
            required += 1
    tasks = {
        "type": "array",
        "items": {"anyOf": forms},
        "minItems": max(1, min(required - kept, plan.max_tasks)),
        "maxItems": plan.max_tasks,
    }
    return {"type": "object", "properties": {"tasks": tasks}, "required": ["tasks"], "additionalProperties": False}


def _form(**own: Json) -> Json:
    properties = {"id": {"type": "string"}, **own, "dependencies": {"type": "array", "items": {"type": "string"}}}
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _operations(plan: PlanOptions, items: Items) -> Iterator[str]:
    for name, operation in plan.operations.items():
        rules = [operation.description.strip().rstrip(".")]
        if name in items:
            rules.append("Use it exactly once for each of the items below, with the item's key as `item`")
        else:
            rules.append("It takes no `item`. Use it exactly once" if operation.after else "It takes no `item`")
        if operation.after:
            rules.append(f"It must depend on every task of: {', '.join(operation.after)}")
        yield f"- {name}: {'. '.join(filter(None, rules))}."
        yield from (
            f"  - key {to_json(key)}: {shorten(as_text(unpack(item)), 300)}"
            for key, item in items.get(name, {}).items()
        )
