"""The MCP server: a tool for each workflow, and three tools for their runs."""

import json
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import trio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from ditto.api.launch import checked_id
from ditto.api.options import TeamOptions
from ditto.data import Json, to_json, well_formed
from ditto.errors import DittoError
from ditto.mcp_server.catalog import Catalog, input_schema, project_of
from ditto.mcp_server.jobs import Job, error_for_caller, run_job
from ditto.mcp_server.results import REPORT_SCHEMA, report_of
from ditto.specs.inputs import faults_in
from ditto.state.envelope import timestamp
from ditto.views.lines import to_stderr
from ditto.words import listing, suggest
from ditto.workflow.definitions import Workflow
from ditto.workflow.project import absolute

_RUNS_AT_ONCE = 16  # each is a process; further calls wait their turn
_RUNS_LISTED = 20
_INSTRUCTIONS = (
    "Each call to a workflow's tool starts a new run. If the result's status is `blocked`, the run is waiting. "
    "Only a person may approve a task or answer its question, so show the user the result's summary, and never run "
    "its commands yourself. Once the user has decided, or to check on a batch, call ditto_resume_run."
)

_READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
# Hosts remember hints, and may skip their confirmation for a harmless tool. An edit can make any workflow harmful.
_ACTS = types.ToolAnnotations(read_only_hint=False, destructive_hint=True, idempotent_hint=False, open_world_hint=True)


def _run_id_and(**optional: Json) -> dict[str, Json]:
    properties = {"run_id": {"type": "string"}, **optional}
    return {"type": "object", "properties": properties, "required": ["run_id"], "additionalProperties": False}


_SHOW = types.Tool(
    name="ditto_show_run",
    description="Show a run's status and output, and what it is waiting for. This runs nothing.",
    input_schema=_run_id_and(offset={"type": "integer", "minimum": 0, "description": "A result's next_offset."}),
    output_schema=REPORT_SCHEMA,
    annotations=_READS,
)
_RESUME = types.Tool(
    name="ditto_resume_run",
    description=(
        "Continue a run that was waiting, was cancelled or failed. Completed tasks are kept. "
        "This cannot approve a task or answer a question: a person must do that first."
    ),
    input_schema=_run_id_and(),
    output_schema=REPORT_SCHEMA,
    annotations=_ACTS,
)
_LIST = types.Tool(
    name="ditto_list_runs",
    description="List the newest runs of these workflows. Use it to find the run of a call that timed out.",
    input_schema={"type": "object", "properties": {}, "additionalProperties": False},
    annotations=_READS,
)
_RUN_TOOLS = {tool.name: tool for tool in (_SHOW, _RESUME, _LIST)}


def serve(files: Sequence[str], options: TeamOptions) -> None:
    """Returns once stdin has closed and every run has ended."""
    paths = [absolute(file) for file in files]
    project = project_of(paths, options["config"], options["state"])
    with suppress(FileNotFoundError):  # then the workflow is missing too, which the catalog reports
        os.chdir(project.home)
    catalog = Catalog(paths, project, options["model"], _RUN_TOOLS)
    config = str(project.config) if project.config else None
    tools = _Tools(catalog, {**options, "config": config, "state": str(project.state)})
    if options["log_level"] in ("debug", "info"):
        to_stderr(f"Serving {listing(catalog.workflows)} over stdio, in {project.home}.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # exit at once, as on SIGTERM; each run then ends by itself
    trio.run(tools.serve)


class _Tools:
    def __init__(self, catalog: Catalog, options: TeamOptions) -> None:
        self._catalog = catalog
        self._options = options
        self._slots = trio.Semaphore(_RUNS_AT_ONCE)

    async def serve(self) -> None:
        server = Server(
            "ditto",
            version=version("ditto-workflows"),
            instructions=_INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _list_tools(
        self, context: ServerRequestContext, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        await trio.to_thread.run_sync(self._catalog.reload)
        workflows = [_tool_for(name, workflow) for name, workflow in self._catalog.workflows.items()]
        return types.ListToolsResult(tools=[*workflows, *_RUN_TOOLS.values()])

    async def _call_tool(
        self, context: ServerRequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        name, arguments = params.name, params.arguments or {}
        try:
            if workflow := self._catalog.workflows.get(name):
                return await self._run(context, workflow.path, checked_id(None), arguments)
            if tool := _RUN_TOOLS.get(name):
                return await self._call_run_tool(context, tool, arguments)
        except DittoError as error:  # as a result, so that the model can read it and correct its call
            text = well_formed(error_for_caller(error))
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        known = [*self._catalog.workflows, *_RUN_TOOLS]
        raise MCPError(types.INVALID_PARAMS, f"there is no tool {name!r}{suggest(name, known)}")

    async def _call_run_tool(
        self, context: ServerRequestContext, tool: types.Tool, arguments: dict[str, Json]
    ) -> types.CallToolResult:
        if faults := faults_in(arguments, tool.input_schema):
            raise DittoError("\n".join(faults))
        if tool is _LIST:
            runs = await trio.to_thread.run_sync(self._catalog.newest_runs, _RUNS_LISTED)
            rows = [
                {"run_id": run.id, "workflow": run.workflow, "status": run.status, "started": timestamp(run.started)}
                for run in runs
            ]
            return _result({"runs": rows})
        run_id = arguments["run_id"]
        file = await trio.to_thread.run_sync(self._catalog.file_of_run, run_id)
        if tool is _RESUME:
            return await self._run(context, file, run_id, None)
        offset = int(arguments.get("offset", 0))
        report, _ = await trio.to_thread.run_sync(report_of, run_id, self._catalog.project, offset)
        return _result(report)

    async def _run(
        self, context: ServerRequestContext, file: Path, run_id: str, arguments: dict[str, Json] | None
    ) -> types.CallToolResult:
        job = Job(file=str(file), run_id=run_id, arguments=arguments, options=self._options)
        async with self._slots:
            await run_job(job, lambda number, text: context.session.report_progress(number, None, well_formed(text)))
        report, went_wrong = await trio.to_thread.run_sync(report_of, run_id, self._catalog.project)
        result = _result(report)
        result.is_error, result.meta = went_wrong, {"ditto/run_id": run_id}
        return result


def _tool_for(name: str, workflow: Workflow) -> types.Tool:
    return types.Tool(
        name=name,
        title=workflow.name,
        description=workflow.description or f"Run the workflow {workflow.name}.",
        input_schema=input_schema(workflow),
        output_schema=REPORT_SCHEMA,
        annotations=_ACTS,
    )


def _result(data: Mapping[str, object]) -> types.CallToolResult:
    """Some hosts show the model only the text, and some only the structured content, so both hold everything."""
    text = well_formed(to_json(data))
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=json.loads(text))
