"""Finds, before a run, the agents that could not do their work: they lack their program, or a write scope."""

import os
import shutil
from collections.abc import Iterator

from ditto.errors import Problem
from ditto.templates.rendering import is_template
from ditto.traits import Children
from ditto.workflow.actions import CommandTemplate
from ditto.workflow.agents import Agent, CommandCheck
from ditto.workflow.definitions import Task, Workflow
from ditto.workflow.order import in_order
from ditto.workflow.settings import Settings
from ditto.workflow.tools import BuiltIn


def lacking_write_scopes(task: Task) -> Iterator[str]:
    """Warnings for this task and those inside it. An agent that only runs commands may be meant to change nothing."""
    if task.write_scope is not None:
        return
    is_follow_up = bool(task.kind.asks and task.kind.asks.continues)  # it may have the agent only for its conversation
    if (agent := task.agent) and task.kind.children is Children.NONE and not is_follow_up:
        is_tested = any(isinstance(check, CommandCheck) for check in task.checks)
        if agent.has_editing_tools or (agent.runs_commands and is_tested):
            yield (
                f"`{task.id}` has no `write_scope`, so nothing that its agent `{agent.id}` writes will be kept. "
                "List the files that it may change. "
                "If it should change none, set `write_scope: []` to silence this warning."
            )
    for inner in task.inner:
        yield from lacking_write_scopes(inner)


def lacking_programs(workflow: Workflow, settings: Settings) -> Iterator[Problem]:
    """A program that the run may install, or may never need, is reported only when it fails to start."""
    path = settings.environment.get("PATH", os.defpath)
    if ("sandbox", "") not in workflow.uses or not all(map(os.path.isabs, path.split(os.pathsep))):
        return
    for agent in _agents_sure_to_start(workflow.root):
        program = _program_of(agent)
        if program and not shutil.which(program, path=path):
            message = f"agent `{agent.id}` runs the program `{program}`, which was not found; install it, or check PATH"
            yield workflow.problem(("sandbox", "") if agent.file else ("program", agent.id), message)


def _program_of(agent: Agent) -> str | None:
    """None if there is none, or if only the run can tell where to look for it."""
    if not agent.command or is_template(program := agent.command[0]) or "PATH" in agent.grant.env:
        return None
    return program if "/" not in program or os.path.isabs(program) else None


def _agents_sure_to_start(task: Task) -> Iterator[Agent]:
    """Those that start whatever the data is, before anything that could install a program."""
    if task.when is not None or task.optional or task.kind.children is Children.PLANNED:
        return
    if task.agent:
        yield task.agent
    in_doubt: set[str] = set()
    for inner in _in_order(task.inner):
        if is_clear := in_doubt.isdisjoint(inner.waits_for):
            yield from _agents_sure_to_start(inner)
        if not is_clear or any(map(_may_install_or_skip, inner.walk())):
            in_doubt.add(inner.id)


def _in_order(tasks: tuple[Task, ...]) -> list[Task]:
    by_id = {task.id: task for task in tasks}
    return [by_id[name] for name in in_order({task.id: list(task.waits_for) for task in tasks})]


def _may_install_or_skip(task: Task) -> bool:
    has_commands = isinstance(task.kind, CommandTemplate) or any(isinstance(each, CommandCheck) for each in task.checks)
    has_tools = any(
        agent.runs_commands or not all(isinstance(tool, BuiltIn) for tool in agent.tools) for agent in task.agents
    )
    return has_commands or has_tools or task.when is not None or task.kind.ends_list
