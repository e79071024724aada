"""The commands, hosts, tools, secrets and files that a workflow can reach, as text to compare between versions."""

import re
import shlex
from collections.abc import Iterator, Mapping

from ditto.data import as_text
from ditto.effects.origins import FOLDER_VARIABLE
from ditto.kinds.workflow import Shared, WorkflowKind
from ditto.workflow.actions import CommandTemplate, Grant, RequestTemplate
from ditto.workflow.agents import Agent, CommandCheck
from ditto.workflow.definitions import Task, Workflow
from ditto.workflow.references import named
from ditto.workflow.settings import Settings
from ditto.workflow.tools import Declared, Mcp

KINDS = ("models", "commands", "hosts", "tools", "secrets", "write_scopes")
Permission = tuple[str, str]  # one of KINDS, and what it is


def permissions_of(workflow: Workflow, settings: Settings) -> set[Permission]:
    found = {("secrets", name) for name in named("secrets", workflow.uses)}
    for model in filter(None, workflow.models):
        found.add(("models", model))
        provider = settings.providers[model.partition("/")[0]]
        if provider.base_url:
            found.add(("hosts", _host(provider.base_url)))
        if provider.key_command:
            found.add(("commands", f"{shlex.join(provider.key_command)}, for the key of {provider.name}"))
        for secret in (*provider.key_variables[:1], *provider.header_secrets):
            found.add(("secrets", f"{secret}, sent to {_host(provider.base_url)}"))
    if not settings.sandbox and ("sandbox", "") in workflow.uses:
        found.add(("write_scopes", "anywhere, with the network and every secret (sandbox: false)"))
    if workflow.workdir != ".":
        found.add(("write_scopes", f"workdir {workflow.workdir}"))
    for task in (*workflow.root.walk(), *filter(None, [workflow.deliver])):
        found.update(_of_task(task, settings))
    return found


def _of_task(task: Task, settings: Settings) -> Iterator[Permission]:
    if isinstance(task.kind, CommandTemplate | RequestTemplate):
        yield from _of_action(task.kind, settings, safe=task.safe)
    if isinstance(task.kind, WorkflowKind) and task.kind.shared:
        yield from _of_repository(task.kind.shared, task.kind, settings)
    if task.cleanup:
        yield from _of_action(task.cleanup.command, settings)
    for check in task.checks:
        if isinstance(check, CommandCheck):
            yield from (*_of_action(check.command, settings), *_of_grant(check.grant, f"a check of {task.id}"))
    for agent in task.agents:
        yield from _of_agent(agent, settings)
    yield from (("write_scopes", as_text(path)) for path in (*(task.write_scope or ()), task.write) if path is not None)


def _of_repository(shared: Shared, kind: WorkflowKind, settings: Settings) -> Iterator[Permission]:
    """A new commit can change what a script does, while the command that runs it stays the same."""
    url = shared.revision.url
    yield "hosts", f"{url}, to fetch a workflow"
    inside = (each for top in kind.listed.tasks for task in top.walk() for each in _of_task(task, settings))
    if any(FOLDER_VARIABLE in what for _, what in inside):
        yield "commands", f"new or changed scripts from {url} (checksum of its files: {shared.scripts_hash[:12]})"


def _of_agent(agent: Agent, settings: Settings) -> Iterator[Permission]:
    yield from _of_grant(agent.grant, agent.id)
    if agent.command:
        yield "commands", shlex.join(agent.command)
    for tool in agent.tools:
        name = f"mcp:{tool.server}/{tool.only or '*'}" if isinstance(tool, Mcp) else tool.name
        yield "tools", f"{name}, for {agent.id}"
        if isinstance(tool, Declared):
            yield from _of_action(tool.action, settings, safe=tool.safe)
        elif isinstance(tool, Mcp):
            spec = settings.mcp_servers[tool.server].spec
            if "url" in spec:
                yield "hosts", _host(spec["url"])
            else:
                yield "commands", _command(spec["command"], spec.get("env", {}))
        elif name == "fetch":
            yield from (("hosts", host) for host in settings.allowed_hosts)


def _of_action(
    action: CommandTemplate | RequestTemplate, settings: Settings, *, safe: bool = False
) -> Iterator[Permission]:
    note = ", marked safe" if safe else ""
    if isinstance(action, CommandTemplate):
        yield "commands", _command(action.command, action.env) + note
        return
    hosts = [_host(action.request["url"])] if action.host_is_fixed else list(settings.allowed_hosts)
    yield from (("hosts", host + note) for host in hosts)
    for name in re.findall(r"secrets\W+(\w+)", as_text(dict(action.request))):
        yield from (("secrets", f"{name}, sent to {host}") for host in hosts)


def _of_grant(grant: Grant, holder: str) -> Iterator[Permission]:
    if grant.network:
        yield "hosts", f"any, from the commands of {holder}"
    yield from (("hosts", f"{host}, from the commands of {holder}") for host in grant.hosts or ())
    yield from (("write_scopes", f"{path}, for {holder}") for path in grant.writable)
    yield from (("secrets", f"the files in {path}, for {holder}") for path in grant.readable)
    yield from (("secrets", f"{name}={value}, for {holder}") for name, value in grant.env.items())


def _command(command: str | list[str], env: Mapping[str, str]) -> str:
    typed = command.strip() if isinstance(command, str) else shlex.join(command)
    return " ".join([*(f"{name}={shlex.quote(value)}" for name, value in env.items()), typed])


def _host(url: str) -> str:
    return re.split(r"[/?#]", url.split("://", 1)[-1])[0].rpartition("@")[2]
