"""Builds agents, and the tools that they are given."""

from collections.abc import Mapping
from dataclasses import replace

from ditto.core.data import digest
from ditto.core.tools import BUILT_IN, BuiltIn, Declared, Function, Mcp, Tool
from ditto.core.words import suggest
from ditto.core.workflow import Agent, Http, Reference, Run
from ditto.loader import kinds
from ditto.loader.kinds import Surroundings
from ditto.loader.mentions import Mentions
from ditto.loader.shapes import schema_of_fields
from ditto.loader.specs import Spec
from ditto.loader.validation import as_list, seconds
from ditto.system.yaml_reader import Where

Toolshed = Mapping[str, tuple[Tool, set[Reference]]]  # by name: a tool, and what it uses


def with_agents(top: Spec, around: Surroundings, mentions: Mentions) -> Surroundings:
    given: list[BuiltIn | Function] = [*BUILT_IN.values(), *around.functions.values()]
    shed: dict[str, tuple[Tool, set[Reference]]] = {tool.name: (tool, set()) for tool in given}
    for name, data in top.get("tools", {}).items():
        if name in shed:
            mentions.document.report(("tools", name), f"there is already a tool called '{name}'", at_key=True)
        shed[name] = _declared(name, Spec(data, ("tools", name)), around, mentions)
    specs = {name: Spec(data, ("agents", name)) for name, data in top.get("agents", {}).items()}
    return replace(around, agents={name: _agent(name, spec, shed, around, mentions) for name, spec in specs.items()})


def _declared(name: str, spec: Spec, around: Surroundings, mentions: Mentions) -> tuple[Tool, set[Reference]]:
    built = kinds.build(spec, around, mentions.adding("args")) or kinds.Built(Run(""), set())
    assert isinstance(built.kind, Run | Http)
    parameters = schema_of_fields(spec.get("fields", {}), spec.at("fields"), mentions.document)
    tool = Declared(
        name,
        spec.get("description", ""),
        parameters,
        built.kind,
        seconds(spec.get("timeout", 300)),
        spec.get("safe", False),
    )
    return tool, built.uses - {("args",)}


def _agent(name: str, spec: Spec, shed: Toolshed, around: Surroundings, mentions: Mentions) -> Agent:
    persona = {key: spec.data[key] for key in ("name", "role", "goal", "background") if key in spec}
    uses = mentions.of(persona, spec.where)
    tools = []
    for index, tool_name in enumerate(as_list(spec.get("tools"))):
        where = (*spec.at("tools"), index)
        if tool_name and (found := _tool(tool_name, where, shed, around, mentions)) and found[0] not in tools:
            tools.append(found[0])
            uses |= found[1]
    fallback = [
        kinds.resolve_model(model, (*spec.at("fallback"), index), around.settings, mentions)
        for index, model in enumerate(as_list(spec.get("fallback")))
    ]
    grant, granted = kinds.grant(spec, mentions)
    uses |= granted | mentions.of(spec.get("command"), spec.at("command"), secrets=True)
    for key in (
        spec.data.keys() & {"model", "fallback", "params", "tools", "max_iterations"} if "command" in spec else ()
    ):
        mentions.document.report(spec.at(key), f"`{key}` means nothing to a `command` agent", at_key=True)
    if "command" in spec or BUILT_IN["shell"] in tools:
        uses.add(mentions.note(("sandbox", ""), spec.at("command" if "command" in spec else "tools")))
    return Agent(
        command=tuple(spec.get("command", ())),
        grant=grant,
        id=name,
        persona=persona,
        model=kinds.resolve_model(spec.get("model"), spec.at("model"), around.settings, mentions),
        fallback=tuple(filter(None, fallback)),
        params=spec.get("params", {}),
        tools=tuple(tools),
        max_iterations=int(spec.get("max_iterations", 10)),
        concurrency=spec.get("concurrency"),
        queue=spec.get("queue"),
        file=str(around.files[-1]) if around.files[1:] else "",
        fingerprint=digest(persona, spec.get("params", {}), [_definition(tool) for tool in tools], spec.get("command")),
        uses=frozenset(uses | {("model", model) for model in fallback if model}),
    )


def _tool(
    name: str, where: Where, shed: Toolshed, around: Surroundings, mentions: Mentions
) -> tuple[Tool, set[Reference]] | None:
    if name in shed:
        return shed[name]
    server, _, only = name.removeprefix("mcp:").partition("/")
    servers = around.settings.mcp_servers
    if not name.startswith("mcp:"):
        mentions.document.report(where, f"unknown tool '{name}'{suggest(name, shed)}")
    elif server not in servers:
        hint = suggest(server, servers) or "; add it to `mcp_servers` in ditto.yaml"
        mentions.document.report(where, f"unknown MCP server '{server}'{hint}")
    else:
        references = [("mcp", server), *(("secrets", secret) for secret in servers[server].secrets)]
        return Mcp(server, only or None), {mentions.note(reference, where) for reference in references}
    return None


def _definition(tool: Tool) -> object:
    """Built-in tools go by name, so that rewording one in a new release repeats nobody's work."""
    if isinstance(tool, Declared):
        return [tool.as_json(), {key: value for key, value in vars(tool.action).items() if key != "shared"}]
    return [tool.server, tool.only] if isinstance(tool, Mcp) else tool.name
