"""All that is checked and worked out before a run starts, or resumes."""

import importlib.util
import os
from pathlib import Path

from ditto.effects.origins import Origin
from ditto.errors import Code, DittoError, Failure, InvalidFile
from ditto.executors.replies.recordings import recording_of
from ditto.files.workspace import Workspace
from ditto.frozen import replace
from ditto.journal.store import Journal
from ditto.loader import selection
from ditto.masking.masker import masker_of, secrets_in
from ditto.runtime import agent_needs, batch_needs, edits, merge_checks, needs
from ditto.runtime.document_needs import lacking_libraries
from ditto.runtime.mode import Mode, Prepared
from ditto.runtime.skipping import agents_to_prune
from ditto.specs import inputs as declared
from ditto.state.events import RunRequest, RunStarted
from ditto.state.run import RunState
from ditto.tasks.namespace import Lookup, Namespace
from ditto.tasks.sources import Sources
from ditto.templates.rendering import Renderer
from ditto.tools.mcp_specs import McpSpec
from ditto.words import needs_extra
from ditto.workflow.definitions import Workflow
from ditto.workflow.project import Project, artifacts_folder, shown
from ditto.workflow.references import named
from ditto.workflow.settings import Settings


def prepare(
    workflow: Workflow, settings: Settings, project: Project, request: RunRequest, run: RunState, mode: Mode
) -> Prepared:
    setup = _setup(run, workflow, settings, project, request)
    if request.only:
        workflow = selection.only(workflow, request.only)
    if request.limit is not None or not mode.delivers:
        workflow = selection.without_delivery(workflow)
    workflow = needs.with_stand_ins(workflow, settings, request, run)
    values = declared.complete(workflow, request.inputs, request.workdir)
    secrets = {name: mode.secret_value(name, settings) for name in named("secrets", workflow.uses)}
    models = needs.models_needed(workflow, run) if mode.asks_models and request.recording != "replay" else []
    problems = needs.lacking_models_or_prices(workflow, settings, models)
    problems += mode.unmet_needs(workflow, settings, secrets, models)
    problems += lacking_libraries(workflow, values)
    if mode.needs_programs and not run.setup.run_id:  # on a resume, those agents may have finished
        problems += agent_needs.lacking_programs(workflow, settings)
    if mode.sends_batches and models:
        problems = problems or batch_needs.unmet(workflow, settings, request)
    if problems:
        raise InvalidFile(problems)

    masker = masker_of(secrets_in(settings, secrets))
    secrets = {name: mode.secret_for_templates(name, value, masker) for name, value in secrets.items()}
    for name, value in secrets.items():
        masker.add(name, value)
    for name, value in values.items():
        if masker.mask(value) != value:
            raise DittoError(f"input '{name}' holds a key or secret, which would be recorded; use secrets.NAME")

    namespace = Namespace(
        {"inputs": values, "env": environment_of(settings), "secrets": secrets, "run": {"id": run.id}}
    )
    artifacts = artifacts_folder(run.id, request.artifacts, workflow.path, project)
    paths = {name: _resolved(value) for name, value in values.items() if value and workflow.inputs[name].is_path}
    folders = {folder for task in workflow.root.walk() if (folder := task.kind.own_folder)}
    workspace = _workspace(workflow, project, namespace, (*paths.values(), *folders), artifacts, request.workdir)
    worktree, recording = None, recording_of(workflow.path)
    if request.branch is not None:
        from ditto.files.worktrees import Worktree, folder_for
        from ditto.runtime.branches import in_worktree

        worktree = Worktree.of(workspace.root, folder_for(project.state, run.id), request.branch)
        workspace = in_worktree(workspace, worktree)
        if (on_branch := worktree.own_path(_resolved(recording))).exists() or not recording.exists():
            recording = on_branch
    names = {name: workspace.name_of(workspace.mirrored(path)) for name, path in paths.items()}
    namespace = namespace.adding(inputs=values | names)
    workspace = mode.workspace(workspace, workflow, settings)
    own_folder = workspace.mirrored(_resolved(workflow.path.parent))
    namespace = replace(namespace, origin=Origin(os.path.relpath(own_folder, workspace.root)))

    renderer = Sources(workspace, artifacts).renderer(namespace)
    if not run.setup.run_id:
        merge_checks.check_files(workflow, workspace, renderer)
    servers = named("mcp", workflow.uses) if mode.starts_mcp_servers else []
    mcp_specs = {name: _mcp_spec(workflow, name, settings, renderer) for name in servers}
    pruned = _pruned(workflow, project) if mode.prunes and not run.setup.run_id else run.setup.pruned
    setup = setup._replace(secrets=sorted(secrets), pruned=pruned, budget=dict(workflow.budget))
    return Prepared(
        mode,
        workflow,
        settings,
        request,
        workspace,
        artifacts,
        recording,
        masker,
        namespace,
        models,
        mcp_specs,
        setup,
        worktree,
    )


def _pruned(workflow: Workflow, project: Project) -> dict[str, str]:
    if not workflow.prune:
        return {}
    with Journal(project.state) as journal:
        return agents_to_prune(journal.history(workflow.name), workflow)


def _mcp_spec(workflow: Workflow, name: str, settings: Settings, renderer: Renderer) -> McpSpec:
    try:
        return mcp_spec(name, settings, renderer)
    except Failure as failure:
        raise InvalidFile([workflow.problem(("mcp", name), failure.message)]) from None


def mcp_spec(name: str, settings: Settings, renderer: Renderer) -> McpSpec:
    spec = settings.mcp_servers[name].spec
    try:
        if not importlib.util.find_spec("mcp"):
            raise Failure(Code.TOOL_FAILED, needs_extra("it", "mcp"))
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
    workflow: Workflow,
    project: Project,
    namespace: Namespace,
    readable: tuple[Path, ...],
    artifacts: Path,
    workdir: str | None,
) -> Workspace:
    private = (_resolved(project.home / ".env"), _resolved(project.state), *workflow.fetched)
    folder = workflow.path.parent
    try:
        sources = Sources(Workspace(_resolved(folder), readable, private), artifacts)
        root = _resolved(workdir or folder / sources.renderer(namespace).text(workflow.workdir))
    except (Failure, ValueError) as failure:
        raise InvalidFile([workflow.problem(("workdir",), str(failure))]) from None
    if workdir and not os.path.isdir(root):
        raise DittoError(f"the workdir {shown(root)} is not a folder")
    if not os.path.isdir(root):
        raise InvalidFile([workflow.problem(("workdir",), f"the workdir {shown(root)} is not a folder")])
    files = [workflow.path, *workflow.included, recording_of(workflow.path), *filter(None, [project.config])]
    # These files define the run, so agents may not change them. Protect each symbolic link as well as its target.
    paths = {each for file in files for each in (_resolved(file), _resolved(file.parent) / file.name, file)}
    definitions = frozenset(os.path.relpath(path, root) for path in paths)
    return Workspace(root, readable, private, definitions=definitions)


def _resolved(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _setup(run: RunState, workflow: Workflow, settings: Settings, project: Project, request: RunRequest) -> RunStarted:
    """Paths inside the project are kept relative, so that the run can resume in another checkout."""
    folder = workflow.path.parent

    def portable(path: str) -> str:
        is_inside = any(Path(path).is_relative_to(each) for each in (project.home, folder))
        return os.path.relpath(path, folder) if is_inside else path

    inputs = {
        name: portable(value) if value and workflow.inputs[name].is_path else value
        for name, value in request.inputs.items()
    }
    stored = request._replace(inputs=inputs)
    if request.artifacts:
        stored = stored._replace(artifacts=portable(request.artifacts))
    if request.workdir:
        stored = stored._replace(workdir=portable(request.workdir))
    return RunStarted(
        run_id=run.id,
        workflow=workflow.name,
        file=str(workflow.path),
        file_in_project=os.path.relpath(workflow.path, project.home),
        state_folder=os.path.realpath(project.state),
        source=workflow.source,
        default_model=settings.variables.get("DITTO_MODEL"),
        options={
            name: value for name, value in stored._asdict().items() if value or name not in ("stand_ins", "workdir")
        },
        delivers=workflow.deliver is not None,
        pruned={},
        included={os.path.relpath(path, _resolved(folder)): text for path, text in workflow.included.items()},
        definitions=edits.definitions_of(workflow),
        kinds=sorted({task.kind.traits for task in workflow.root.walk()}),
        nonce=run.setup.nonce or os.urandom(16).hex(),
    )
