"""A plan as text, Markdown, Mermaid or DOT."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count as numbers

from ditto.frozen import frozen
from ditto.kinds.plan.kind import PlanKind
from ditto.views.comparison import WorkflowChanges
from ditto.views.figures import dollars
from ditto.views.plan import ExecutionPlan, Range
from ditto.views.text import columns, harmless, indented, one_line
from ditto.words import count, duration, listing, shorten
from ditto.workflow.definitions import Task

MOST_BOXES_IN_MARKDOWN = 100  # GitHub refuses to draw much more
_MOST_EDGES, _LONGEST_DIAGRAM = 500, 50_000  # Mermaid's `maxEdges` and `maxTextSize`, which a page cannot raise
_LONGEST_PART = 15_000  # a plan's diagram and two tables must leave room in a comment of 65,536 characters
_MOST_NAMED = 20  # the JSON has them all
# By whether a task is the first of its level, and whether it is the last.
_MAY_BE_MARKUP = re.compile(
    r"""
    [^\w ,'"(){}→↓✓✗…%+=;?/.:<>-] | \b_ | _\b
    | :(?=\S) | (?<=www)\.       # a link or an emoji
    | <(?![ ]|=[ ])              # a tag
    | ^[+>] | (?<=\d)\.(?=[ ])   # a list or a quotation
    """,
    re.VERBOSE | re.IGNORECASE,
)
_STEMS = {(True, True): "─", (True, False): "┬", (False, False): "├", (False, True): "└"}


def describe(task: Task) -> str:
    """Such as "for_each repeat prompt by clerk, optional"."""
    layers = task.layers
    agent = layers[-1].agent
    what = " ".join(layer.kind.keyword for layer in layers) + (f" by {agent.id}" if agent else "")
    marks = {
        "parallel": task.parallel,
        "conditional": any(layer.when is not None for layer in layers),
        "optional": task.optional,
        "needs approval": any(layer.approval for layer in layers),
        "has cleanup": any(layer.cleanup for layer in layers),
    }
    return ", ".join([what, *(mark for mark, applies in marks.items() if applies)])


def as_text(plan: ExecutionPlan) -> Iterator[str]:
    yield _headline(plan) + "\n"
    if plan.changes:
        yield from _changes_as_text(plan.changes)
    if not plan.workflow.evaluation:
        yield from _tasks_as_text(plan)
    yield from (f"{one_line(name)}: {one_line(fact, 2000)}" for name, fact in _facts(plan))


def _tasks_as_text(plan: ExecutionPlan) -> Iterator[str]:
    by_id, rows = plan.workflow.top.by_id, []
    for level, names in enumerate(plan.levels, start=1):
        for index, name in enumerate(names):
            last = index == len(names) - 1
            stem = _STEMS[index == 0, last]
            seconds = plan.seconds_for(name)
            head = f"{level if index == 0 else '':>3} {stem} {one_line(name, 60)}"
            rows.append([head, describe(by_id[name]), duration(seconds) if seconds else "", _after(by_id[name])])
            rows += _inner_rows(by_id[name], f"    {' ' if last else '│'}   ")
    yield from columns(rows)
    yield ""
    if plan.context:
        yield "Context:"
        yield from (f"  {name} is given {', '.join(given)}" for name, given in plan.context.items())
        yield ""


def as_markdown(plan: ExecutionPlan) -> Iterator[str]:
    yield f"### {markdown(_headline(plan))}\n"
    if plan.changes:
        yield from _changes_as_markdown(plan.changes)
    if not plan.workflow.evaluation:
        yield from _tasks_as_markdown(plan)
    yield from (f"- **{markdown(name)}:** {markdown(fact)}" for name, fact in _facts(plan))


def _tasks_as_markdown(plan: ExecutionPlan) -> Iterator[str]:
    yield diagram(_boxes(plan), longest=_LONGEST_PART)
    yield "| Level | Task | What | After |\n|---|---|---|---|"
    yield from _first_rows(_task_rows(plan))
    if plan.context:
        yield "| Prompt | Is given the output of |\n|---|---|"
        yield from _first_rows(
            f"| {markdown(name)} | {', '.join(map(markdown, given))} |" for name, given in plan.context.items()
        )


def _task_rows(plan: ExecutionPlan) -> Iterator[str]:
    for level, names in enumerate(plan.levels, start=1):
        for name in names:
            task = plan.workflow.top.by_id[name]
            cells = (task.id + (f": {task.title}" if task.title else ""), describe(task), listing(task.waits_for))
            yield f"| {level} | {' | '.join(map(markdown, cells))} |"


def _first_rows(rows: Iterable[str]) -> Iterator[str]:
    yield from fitted(rows, _LONGEST_PART, "\nThe table is cut short. Run `ditto plan` to see all of it.")
    yield ""


def fitted(parts: Iterable[str], room: int, note: str) -> Iterator[str]:
    """The first parts that fit in `room` bytes, with a newline after each. If some do not, `note` comes last."""
    room -= len(note.encode()) + 1
    if room < 0:
        return
    for part in parts:
        room -= len(part.encode("utf-8", "backslashreplace")) + 1
        if room < 0:
            yield note
            return
        yield part


def diagram(boxes: Sequence["Box"], styles: Iterable[str] = (), longest: int = _LONGEST_DIAGRAM) -> str:
    """A Mermaid block for Markdown, or a sentence if Mermaid would show an error in its place."""
    if len(boxes) <= MOST_BOXES_IN_MARKDOWN and sum(len(box.sources) for box in boxes) <= _MOST_EDGES:
        source = "\n".join([*flowchart(boxes), *styles]) + "\n"
        if len(source.encode("utf-16-le")) // 2 <= longest:  # as JavaScript counts
            return f"```mermaid\n{source}```\n"
    return "The graph is too large to draw here.\n"


def markdown(text: str) -> str:
    """Escapes text so that Markdown shows it as it is, with no markup, link or @mention."""
    escaped = _MAY_BE_MARKUP.sub(lambda match: f"&#{ord(match[0])};", one_line(text, 2000))
    return escaped.replace("&#64;", "&#64;&#8203;")  # a zero-width space stops GitHub from notifying anyone


def as_mermaid(plan: ExecutionPlan) -> Iterator[str]:
    return flowchart(_boxes(plan))


def flowchart(boxes: Sequence["Box"]) -> Iterator[str]:
    yield "flowchart TD"
    for box in boxes:
        lines = (re.sub(r"[^\w ,.-]", lambda match: f"#{ord(match[0])};", line) for line in box.label)
        yield f'  {box.name}["{"<br>".join(lines)}"]'
        yield from (f"  {other} {'-.->' if inward else '-->'} {box.name}" for other, inward in box.sources)


def as_dot(plan: ExecutionPlan) -> Iterator[str]:
    yield "digraph workflow {\n  node [shape=box, style=rounded]"
    for box in _boxes(plan):
        label = "\\n".join(re.sub(r'["\\]', r"\\\g<0>", line).replace("&", "&amp;") for line in box.label)
        yield f'  {box.name} [label="{label}"]'
        yield from (f"  {other} -> {box.name}{' [style=dotted]' if inward else ''}" for other, inward in box.sources)
    yield "}"


FORMATS: dict[str, Callable[[ExecutionPlan], Iterator[str]]] = {
    "text": as_text,
    "markdown": as_markdown,
    "mermaid": as_mermaid,
    "dot": as_dot,
}


@frozen
class Box:
    name: str  # made up, since an id such as `end` means something to the drawing tools
    label: tuple[str, ...]
    sources: list[tuple[str, bool]]  # the boxes that point here, each with True if it is the enclosing task


def _boxes(plan: ExecutionPlan) -> list[Box]:
    boxes, serial = [], numbers()
    pruned = {each["id"] for each in plan.pruned}

    def add(tasks: Sequence[Task], owner: str | None, prefix: str) -> None:
        names = {task.id: f"t{next(serial)}" for task in tasks}
        for task in tasks:
            sources = [(names[other], False) for other in task.waits_for] or ([(owner, True)] if owner else [])
            what = describe(task)
            if task.optional and task.id in pruned:
                what += ", pruned"
            label = [one_line(task.title or "", 80) or task.id, what]
            if given := plan.context.get(prefix + task.id):
                label.append(f"given {listing(given, 6)}")
            boxes.append(Box(names[task.id], tuple(label), sources))
            add(task.body.inner, names[task.id], f"{prefix}{task.id}.")

    add(plan.workflow.top.tasks, None, "")
    return boxes


def _headline(plan: ExecutionPlan) -> str:
    if plan.workflow.evaluation:
        from ditto.views import eval_plan

        return f"{one_line(plan.workflow.name)}: {eval_plan.size(plan.workflow)}"
    return f"{one_line(plan.workflow.name)}: {count(len(plan.order), 'task')} in {count(len(plan.levels), 'level')}"


def _after(task: Task) -> str:
    return f"← {listing(task.waits_for, 6)}" if task.waits_for else ""


def _inner_rows(task: Task, indent: str) -> Iterator[list[str]]:
    for inner in task.body.inner:
        after = "as the leader plans" if isinstance(task.body.kind, PlanKind) else _after(inner)
        yield [indent + one_line(inner.id, 60), describe(inner), "", after]
        yield from _inner_rows(inner, indent + "  ")


def _facts_of_order(plan: ExecutionPlan) -> Iterator[tuple[str, str]]:
    yield from (("Cycle, run once in this order", ", ".join(unit)) for unit in plan.workflow.top.cycles)
    yield from ((f"Pruned {each['id']}", each["reason"].removeprefix("pruned: ")) for each in plan.pruned)
    if plan.output_task:
        yield "Output", f"that of {plan.output_task}"
    yield "Critical path", shorten(" → ".join(plan.critical_path), 1000) or "none"


def _facts(plan: ExecutionPlan) -> Iterator[tuple[str, str]]:
    name_of: Callable[[str], str] = str
    if plan.workflow.evaluation:
        from ditto.views import eval_cases, eval_plan

        name_of = eval_cases.CaseNames(eval_plan.setup_of(plan.workflow)).of
        yield from eval_plan.facts(plan.workflow)
    else:
        yield from _facts_of_order(plan)
    yield "Time", "unknown" if plan.seconds is None else f"about {duration(plan.seconds)}"
    yield "Cost", _cost(plan.cost)
    if calls := plan.calls:
        text = f"{calls.reused:,} reused, {calls.paid:,} to make"
        if calls.unknown:
            text += f"; an unknown number more in {listing(list(map(name_of, calls.unknown)))}"
        if plan.outlook and (paid := plan.outlook.paid_if_recording) is not None:
            text += f"; {paid:,} to make with --record"
        yield "Calls", text
        if plan.outlook and calls.paid:
            by_item = plan.outlook.calls_by_item.items()
            names = [name_of(name) if paid == 1 else f"{name_of(name)} ({paid:,} calls)" for name, paid in by_item]
            yield "Will ask", listing(names, _MOST_NAMED)
    yield from (("Warning", each) for each in plan.warnings)
    for each in plan.failures[:_MOST_NAMED]:
        yield "Will fail", f"{name_of(each['task'] or 'the run')}: {each['code']}: {each['message']}"
    if len(plan.failures) > _MOST_NAMED:
        yield "Will fail", f"{len(plan.failures) - _MOST_NAMED:,} more"
    if plan.orphans:
        yield "Orphans", listing(plan.orphans, _MOST_NAMED)


def _cost(usd: Range | None) -> str:
    if usd is None or (usd.high is None and usd.low < 0.0001):
        return "unknown"
    if usd.high is None:
        return f"at least {dollars(usd.low)}"
    if not usd.high:
        return "nothing"
    if usd.high < 0.0001:
        return dollars(usd.high)
    if usd.low >= 0.7 * usd.high:
        return f"about {dollars(usd.high)}"
    return f"{dollars(usd.low)} to {dollars(usd.high)}" if usd.low >= 0.0001 else f"up to {dollars(usd.high)}"


def _changes(changes: WorkflowChanges) -> Iterator[tuple[str, list[str]]]:
    parts = {name: names for name, names in vars(changes).items() if name != "permissions"}
    parts |= {f"new {kind}": gained for kind, gained in changes.permissions.items()}
    yield from ((name.replace("_", " ").capitalize(), each) for name, each in parts.items() if each)


def _changes_as_text(changes: WorkflowChanges) -> Iterator[str]:
    for heading, entries in _changes(changes):
        yield from (f"{heading}:", *(indented(each, "  ") for each in entries))
    yield "" if any(_changes(changes)) else "No task or permission has changed.\n"


def _changes_as_markdown(changes: WorkflowChanges) -> Iterator[str]:
    """New permissions go in a code block and are not shortened, since the end of a command may be what matters."""
    for heading, entries in _changes(changes):
        if heading.startswith("New"):
            fence = "`" * max(3, *(len(run) + 1 for each in entries for run in re.findall("`+|$", each)))
            yield from (f"**{heading}**\n", fence, *map(harmless, entries), f"{fence}\n")
        elif heading in ("Context changed", "Waits removed"):
            yield from (f"**{heading}**\n", *(f"- {markdown(each)}" for each in entries), "")
        else:
            yield f"**{heading}:** {markdown(listing(entries, 50))}\n"
    if not any(_changes(changes)):
        yield "No task or permission has changed.\n"
