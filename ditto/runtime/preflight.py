"""All that is checked and worked out before a run starts, or resumes."""

import importlib.util
import os
from dataclasses import asdict, field, replace
from pathlib import Path

from ditto.data import Json
from ditto.errors import Code, DittoError, Failure, InvalidFile
from ditto.executors.recordings import recording_of
from ditto.files.copies import CopyFolder
from ditto.files.workspace import Workspace
from ditto.frozen import frozen
from ditto.journal.store import Journal
from ditto.loader import selection
from ditto.masking.masker import Masker, masker_of, secrets_in
from ditto.runtime import edits, needs
from ditto.runtime.dry_run import DryRun
from ditto.specs import inputs as declared
from ditto.state.fold import RunState
from ditto.tasks.namespace import Lookup, Namespace
from ditto.tasks.sources import Sources
from ditto.templates.rendering import Renderer
from ditto.workflow.definitions import Subworkflow, Workflow, named
from ditto.workflow.project import Project, artifacts_folder, shown
from ditto.workflow.settings import Settings


@frozen
class RunRequest:
    """What a run was asked for. A resume goes by the same."""

    inputs: dict[str, Json] = field(default_factory=dict)  # as given, each path absolute
    model: str | None = None
    concurrency: int | None = None
    on_failure: str | None = None
    artifacts: str | None = None  # absolute
    only: list[str] = field(default_factory=list)
    limit: int | None = None
    cache: bool | None = None
    recording: str | None = None  # "record" or "replay"


@frozen
class Prepared:
    workflow: Workflow
    settings: Settings
    options: RunRequest
    workspace: Workspace
    artifacts: Path
    masker: Masker
    scope: Namespace
    models: list[str]  # that may be asked
    mcp_specs: dict[str, Json]
    rehearsal: DryRun | None
    setup: dict[str, Json]  # the data of run_started
    notice: str | None = None  # of edits since the last runner


def prepare(
    workflow: Workflow,
    settings: Settings,
    project: Project,
    options: RunRequest,
    state: RunState,
    rehearsal: DryRun | None,
) -> Prepared:
    delivers, definitions = workflow.deliver is not None, edits.definitions_of(workflow)
    if rehearsal:
        settings = replace(settings, engine=None)
    if options.only:
        workflow = selection.only(workflow, options.only)
    if options.limit is not None or rehearsal:
        workflow = selection.without_delivery(workflow)
    values = declared.complete(workflow, options.inputs)
    secrets = {
        name: settings.variables.get(name) or f"stand-in-for-{name}" * bool(rehearsal)
        for name in named("secrets", workflow.uses)
    }
    asks_nobody = options.recording == "replay" or (rehearsal and rehearsal.is_forecast)
    models = [] if asks_nobody else needs.models_needed(workflow, state)
    needs.check(workflow, replace(settings, sandbox=False) if rehearsal else settings, secrets, models)
    masker = masker_of(secrets_in(settings, secrets))
    if settings.engine:
        from ditto.workers.placeholders import masked_placeholder

        secrets = {name: masked_placeholder(name, masker) for name in secrets}
    for name, value in secrets.items():
        masker.add(name, value)
    for name, value in values.items():
        if masker.mask(value) != value:
            raise DittoError(f"input '{name}' holds a key or secret, which would be recorded; use secrets.NAME")

    scope = Namespace({"inputs": values, "env": environment_of(settings), "secrets": secrets, "run": {"id": state.id}})
    artifacts = artifacts_folder(state.id, options.artifacts, workflow.path, project)
    paths = {name: _resolved(value) for name, value in values.items() if value and workflow.inputs[name].is_path}
    included = {task.kind.path.parent for task in workflow.root.walk() if isinstance(task.kind, Subworkflow)}
    workspace = _workspace(workflow, project, scope, (*paths.values(), *included), artifacts)
    scope = scope.adding(inputs=values | {name: workspace.name_of(path) for name, path in paths.items()})
    if rehearsal and not rehearsal.is_forecast:
        workspace = _copied(workspace, rehearsal.folder)
    renderer = Sources(workspace, artifacts).renderer(scope)
    servers = [] if settings.engine else named("mcp", workflow.uses)
    mcp_specs = {name: _mcp_spec(workflow, name, settings, renderer) for name in servers}
    setup = _setup(state.id, workflow, settings, project, options)
    setup |= {"delivers": delivers, "definitions": definitions, "secrets": sorted(secrets)}
    setup["pruned"] = state.setup["pruned"] if state.setup else {} if rehearsal else agents_to_prune(workflow, project)
    if settings.engine:
        needs.check_engine(workflow, settings, workspace)
        # Other projects, and this one after `clean`, may use the same run id on the same server.
        setup["nonce"] = state.setup.get("nonce") or os.urandom(16).hex()
    return Prepared(
        workflow, settings, options, workspace, artifacts, masker, scope, models, mcp_specs, rehearsal, setup
    )


def agents_to_prune(workflow: Workflow, project: Project) -> dict[str, str]:
    if not workflow.prune:
        return {}
    with Journal(project.state) as journal:
        return journal.history(workflow.name).agents_to_prune(workflow)


def _mcp_spec(workflow: Workflow, name: str, settings: Settings, renderer: Renderer) -> Json:
    try:
        return mcp_spec(name, settings, renderer)
    except Failure as failure:
        raise InvalidFile([workflow.problem(("mcp", name), failure.message)]) from None


def mcp_spec(name: str, settings: Settings, renderer: Renderer) -> Json:
    spec = settings.mcp_servers[name].spec
    try:
        if not importlib.util.find_spec("mcp"):
            raise Failure(Code.TOOL_FAILED, "it needs the `mcp` extra; in ditto's source, run pip install '.[mcp]'")
        if "url" in spec:
            return {"url": renderer.url(spec["url"]), "headers": renderer.texts(spec.get("headers", {}))}
        return {
            "command": [renderer.text(word) for word in spec["command"]],
            "env": renderer.texts(spec.get("env", {})),
        }
    except Failure as failure:
        raise Failure(Code.TOOL_FAILED, f"MCP server {name}: {failure.message}", final=True) from None


def environment_of(settings: Settings) -> Lookup:
    return Lookup(settings.variables.__getitem__, "the variable {} is not set")


def _workspace(
    workflow: Workflow, project: Project, scope: Namespace, readable: tuple[Path, ...], artifacts: Path
) -> Workspace:
    private = (_resolved(project.home / ".env"), _resolved(project.state))
    folder = workflow.path.parent
    try:
        sources = Sources(Workspace(_resolved(folder), readable, private), artifacts)
        root = _resolved(folder / sources.renderer(scope).text(workflow.workdir))
    except (Failure, ValueError) as failure:
        raise InvalidFile([workflow.problem(("workdir",), str(failure))]) from None
    if not os.path.isdir(root):
        raise InvalidFile([workflow.problem(("workdir",), f"the workdir {shown(root)} is not a folder")])
    files = [workflow.path, *workflow.included, recording_of(workflow.path), *filter(None, [project.config])]
    # A link can be changed as well as what it leads to.
    paths = {each for file in files for each in (_resolved(file), _resolved(file.parent) / file.name, file)}
    definitions = frozenset(os.path.relpath(path, root) for path in paths)
    return Workspace(root, readable, private, definitions=definitions)


def _copied(workspace: Workspace, holder: Path) -> Workspace:
    copy = CopyFolder(
        workspace.root, holder / "work" / workspace.root.name, (*workspace.private, holder), (), for_a_model=False
    )
    try:
        copy.root.parent.mkdir(exist_ok=True)
        copy.make({})
    except OSError as error:
        raise DittoError(f"cannot copy the workdir: {error}") from None
    return replace(workspace, root=copy.root, original=workspace.root, readable=(*workspace.readable, *copy.linked))


def _resolved(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _setup(
    run_id: str, workflow: Workflow, settings: Settings, project: Project, options: RunRequest
) -> dict[str, Json]:
    """Paths inside the project are kept relative, so that the run can resume in another checkout."""

    def portable(path: str) -> str:
        inside = any(Path(path).is_relative_to(folder) for folder in (project.home, workflow.path.parent))
        return os.path.relpath(path, workflow.path.parent) if inside else path

    included = workflow.included.items()
    inputs = {k: portable(v) if v and workflow.inputs[k].is_path else v for k, v in options.inputs.items()}
    return {
        "run_id": run_id,
        "workflow": workflow.name,
        "file": str(workflow.path),
        "file_in_project": os.path.relpath(workflow.path, project.home),
        "source": workflow.source,
        "included": {os.path.relpath(path, _resolved(workflow.path.parent)): text for path, text in included},
        "default_model": settings.variables.get("DITTO_MODEL"),
        "options": asdict(options) | {"inputs": inputs, "artifacts": options.artifacts and portable(options.artifacts)},
    }
