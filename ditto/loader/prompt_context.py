"""Decides which outputs are added to a prompt, and refuses a default that would leak one to another provider."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Literal

from ditto.formats.yaml_reader import Document
from ditto.frozen import frozen
from ditto.kinds.fan_out import FanOutKind
from ditto.kinds.plan.kind import PlanKind
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import as_list
from ditto.words import listing
from ditto.workflow.agents import Prompt
from ditto.workflow.context import context_of
from ditto.workflow.definitions import Context, Task, TaskList
from ditto.workflow.references import Reference, named


def build_context(
    spec: Spec, references: ReferenceChecker, in_prompt: set[Reference], in_any_key: set[Reference]
) -> Context:
    if "prompt" not in spec and "plan" not in spec:
        return Context()
    mentioned = frozenset(named("tasks", in_any_key))
    if spec.get("context") == "all":
        return Context((), "all", mentioned)
    key = "context" if "context" in spec else "dependencies"
    names = as_list(spec.get(key))
    known = references.of_ids(names, spec.at(key))
    names = [name for name in dict.fromkeys(names) if ("tasks", name) in known]
    return Context(tuple(names), _reach(spec, in_prompt, references.items), mentioned)


def _reach(
    spec: Spec, in_prompt: set[Reference], items: frozenset[str]
) -> Literal["none", "mentioned", "followed", "planned"]:
    if spec.planned:
        return "planned"
    if "context" in spec or "for_each" in spec:
        return "none"
    return "mentioned" if any((name,) in in_prompt for name in items) or named("tasks", in_prompt) else "followed"


@frozen
class _Providers:
    """The providers that see a task's text."""

    first: frozenset[str]  # those that answer when nothing fails
    possible: frozenset[str]  # also those of its fallbacks, its judges and the models that it escalates to
    fans_out: bool = False


def check_followed_answers(task_list: TaskList, specs: Mapping[str, Spec], document: Document) -> None:
    """Reports a prompt that list order alone would give a fan-out's answers, or an answer from another provider."""
    sources: dict[str, _Providers] = {}
    distinct: set[_Providers] = set()
    for task in task_list.tasks:
        if task.parallel or not task.body.kind.asks_model:
            continue
        if task.follows and task.body.context.reach == "followed":
            receiver = _receiver(task)
            # Walking the graph is slow in a long list, and needless if nothing above could be refused.
            if any(_objection(source, receiver) for source in distinct):
                given = context_of(((task_list, task),))
                _report_first(task, receiver, {name: sources[name] for name in given}, specs[task.id], document)
        sources[task.id] = _source(task)
        distinct.add(sources[task.id])


def check_items_given_items(task_list: TaskList, specs: Mapping[str, Spec], document: Document) -> None:
    """Reports a fan-out whose `dependencies` alone would put all of another's outputs in each of its prompts."""
    for task in task_list.tasks:
        if not isinstance(task.kind, FanOutKind) or "context" in specs[task.id]:
            continue
        context = task.body.context
        given = [name for name in context.named if name not in context.mentioned and name in task_list.by_id]
        if name := next((name for name in given if _gives_items(task_list.by_id[name])), None):
            others = ", ".join(each for each in given if each != name)
            message = (
                f"every prompt of '{task.id}' would be given the outputs of all the items of '{name}'; "
                f"add `context: [{others}]` to leave them out, or `context: [{', '.join(given)}]` to send them. "
                f'To give each prompt one of them, use `for_each: "{{{{ tasks.{name}.output }}}}"`'
            )
            document.report(specs[task.id].at("dependencies"), message)


def _gives_items(task: Task) -> bool:
    """Whether the task is a fan-out, or a list of tasks that passes on a fan-out's output as its own."""
    if (listed := task.kind.task_list) and listed.output is None and listed.final_task:
        return _gives_items(listed.final_task)
    return isinstance(task.kind, FanOutKind)


def _report_first(
    task: Task, receiver: _Providers, given: Mapping[str, _Providers], spec: Spec, document: Document
) -> None:
    for name, source in given.items():
        if objection := _objection(source, receiver):
            message = (
                f"'{task.id}' follows '{name}', so {objection}; say what it needs with "
                f"`context: [{listing(list(given), 6)}]`, or `context: []` for nothing"
            )
            document.report(spec.at("id"), message)
            return


def _objection(source: _Providers, receiver: _Providers) -> str | None:
    """Why the source's answer must not go to the receiver by default, or None if it may."""
    if source.fans_out:
        return "it would be given the answer for every item"
    if not source.first or not receiver.first:  # no model is chosen yet, and no run starts without one
        return None
    others = receiver.possible - source.possible if source.first == receiver.first else receiver.first
    if not others:
        return None
    return f"an answer from {listing(sorted(source.first))} could be sent to {listing(sorted(others))}"


def _receiver(task: Task) -> _Providers:
    return _providers([_own_prompt(task)], list(_judges(task)))


def _source(task: Task) -> _Providers:
    kind, answering = task.body.kind, [_own_prompt(task)]
    if isinstance(kind, PlanKind) and not kind.wrap_up:
        answering = [each.kind for each in task.walk() if isinstance(each.kind, Prompt)] or answering
    return _providers(answering, list(_judges(task)), fans_out=isinstance(task.kind, FanOutKind))


def _own_prompt(task: Task) -> Prompt:
    prompt = task.body.kind.asks
    assert prompt
    return prompt


def _judges(task: Task) -> Iterator[Prompt]:
    """The judges of every layer. A judge sees the request, with its context, and the answer."""
    for layer in task.layers:
        yield from layer.judges


def _providers(answering: list[Prompt], judges: list[Prompt], *, fans_out: bool = False) -> _Providers:
    everyone = answering + judges
    fallbacks = [model.partition("/")[0] for each in everyone if each.agent for model in each.agent.fallback]
    fallbacks += [model.partition("/")[0] for each in everyone for model in each.escalate]
    first = frozenset(filter(None, map(_provider, answering)))
    return _Providers(first, frozenset(filter(None, map(_provider, everyone))).union(fallbacks), fans_out)


def _provider(prompt: Prompt) -> str:
    if prompt.agent and prompt.agent.command:
        return f"the command `{shlex.join(map(str, prompt.agent.command))}`"
    providers = sorted({model.partition("/")[0] for model in prompt.choices.values() or [prompt.model]})
    return providers[0] if len(providers) == 1 else f"{' or '.join(providers)} (by `{prompt.model}`)"
