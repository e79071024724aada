"""Builds agents, and the tools that they are given."""

from collections.abc import Mapping

from ditto.data import digest
from ditto.formats.yaml_reader import Where
from ditto.frozen import replace
from ditto.kinds.registry import load_kind
from ditto.kinds.run import RunKind
from ditto.specs.loading import LoadContext, LoadedKind, load_grant, resolve_model
from ditto.specs.references import ReferenceChecker
from ditto.specs.shapes import schema_of_fields
from ditto.specs.spec import Spec
from ditto.specs.validation import as_list, seconds
from ditto.words import nearest, suggest
from ditto.workflow.actions import CommandTemplate, RequestTemplate
from ditto.workflow.agents import Agent
from ditto.workflow.references import Reference
from ditto.workflow.tools import BUILT_IN, BuiltIn, Declared, Function, Mcp, Tool

ToolRegistry = Mapping[str, tuple[Tool, set[Reference]]]  # name → the tool, and its references


def with_agents(top: Spec, context: LoadContext, references: ReferenceChecker) -> LoadContext:
    """Adds the workflow's `agents`, each with its tools, to the context."""
    given: list[BuiltIn | Function] = [*BUILT_IN.values(), *context.functions.values()]
    registry: dict[str, tuple[Tool, set[Reference]]] = {tool.name: (tool, set()) for tool in given}
    for name, data in top.get("tools", {}).items():
        if name in registry and registry[name][0] is not BUILT_IN["ask"]:  # a workflow may have its own `ask`
            references.document.report(("tools", name), f"there is already a tool called '{name}'", at_key=True)
        registry[name] = _declared_tool(name, Spec(data, ("tools", name)), context, references)
    specs = {name: Spec(data, ("agents", name)) for name, data in top.get("agents", {}).items()}
    return replace(
        context, agents={name: _agent(name, spec, registry, context, references) for name, spec in specs.items()}
    )


def _declared_tool(
    name: str, spec: Spec, context: LoadContext, references: ReferenceChecker
) -> tuple[Tool, set[Reference]]:
    loaded = load_kind(spec, context, references.adding("args")) or LoadedKind(RunKind(""), set())
    assert isinstance(loaded.kind, CommandTemplate | RequestTemplate)
    parameters = schema_of_fields(spec.get("fields", {}), spec.at("fields"), references.document)
    tool = Declared(
        name,
        spec.get("description", ""),
        parameters,
        loaded.kind,
        seconds(spec.get("timeout", 300)),
        spec.get("safe", False),
    )
    return tool, loaded.uses - {("args",)}


def _agent(name: str, spec: Spec, registry: ToolRegistry, context: LoadContext, references: ReferenceChecker) -> Agent:
    persona = {key: spec.data[key] for key in ("name", "role", "goal", "background") if key in spec}
    uses = references.of(persona, spec.where)
    tools = []
    for index, tool_name in enumerate(as_list(spec.get("tools"))):
        where = (*spec.at("tools"), index)
        if tool_name and (found := _find_tool(tool_name, where, registry, context, references)):
            tool, tool_uses = found
            if tool not in tools:
                tools.append(tool)
                uses |= tool_uses
    fallback = [
        resolve_model(model, (*spec.at("fallback"), index), context.settings, references)
        for index, model in enumerate(as_list(spec.get("fallback")))
    ]
    grant, granted = load_grant(spec, references)
    uses |= granted | references.of(spec.get("command"), spec.at("command"), secrets=True)
    if "command" in spec:
        references.note(("program", name), spec.at("command"))
        for key in spec.data.keys() & {"model", "fallback", "params", "tools", "max_iterations"}:
            references.document.report(spec.at(key), f"`{key}` does not apply to a `command` agent", at_key=True)
    if "command" in spec or BUILT_IN["shell"] in tools:
        uses.add(references.note(("sandbox", ""), spec.at("command" if "command" in spec else "tools")))
    return Agent(
        command=tuple(spec.get("command", ())),
        grant=grant,
        id=name,
        persona=persona,
        model=resolve_model(spec.get("model"), spec.at("model"), context.settings, references),
        fallback=tuple(filter(None, fallback)),
        params=spec.get("params", {}),
        tools=tuple(tools),
        max_iterations=int(spec.get("max_iterations", 10)),
        concurrency=spec.get("concurrency"),
        queue=spec.get("queue"),
        file=str(context.files[-1]) if len(context.files) > 1 else "",
        definition_hash=digest(persona, spec.get("params", {}), [_hashed(tool) for tool in tools], spec.get("command")),
        uses=frozenset(uses | {("model", model) for model in fallback if model}),
    )


def _find_tool(
    name: str, where: Where, registry: ToolRegistry, context: LoadContext, references: ReferenceChecker
) -> tuple[Tool, set[Reference]] | None:
    if name in registry:
        return registry[name]
    server, _, only = name.removeprefix("mcp:").partition("/")
    servers = context.settings.mcp_servers
    if not name.startswith("mcp:"):
        hint = suggest(name, registry)
        if not nearest(name, registry):
            hint += ". If it is a Python function, run or resume from Python, and pass it to `Team` under `tools`"
        references.document.report(where, f"unknown tool '{name}'{hint}")
    elif server not in servers:
        hint = suggest(server, servers) or "; add it to `mcp_servers` in ditto.yaml"
        references.document.report(where, f"unknown MCP server '{server}'{hint}")
    else:
        needed = [("mcp", server), *(("secrets", secret) for secret in servers[server].secrets)]
        return Mcp(server, only or None), {references.note(reference, where) for reference in needed}
    return None


def _hashed(tool: Tool) -> object:
    """What is hashed of a tool. For a built-in that is only the name, so new wording in a release reruns nothing."""
    if isinstance(tool, Declared):
        return [tool.as_json(), {key: value for key, value in vars(tool.action).items() if key != "shared"}]
    return [tool.server, tool.only] if isinstance(tool, Mcp) else tool.name
