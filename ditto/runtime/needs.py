"""What a run cannot start without: models and their keys, secrets, and a sandbox."""

import importlib.util

from ditto.errors import DittoError, Failure, InvalidFile, Problem
from ditto.files.workspace import Workspace
from ditto.masking.masker import fault_in_secret
from ditto.providers.local.launcher import LocalModels
from ditto.providers.prices import is_priced
from ditto.state.fold import RunState
from ditto.workflow.definitions import Plan, Prompt, Workflow, named
from ditto.workflow.settings import Settings

_NO_MODEL = "no model is chosen; set `model:` here or in ditto.yaml, or pass --model PROVIDER/NAME"


def check(workflow: Workflow, settings: Settings, secrets: dict[str, str], models: list[str]) -> None:
    problems = _lacking_models(workflow, settings, models)
    if not settings.engine:  # workers have their own
        problems += _lacking_secrets(workflow, secrets) + _lacking_sandbox(workflow, settings)
    if problems:
        raise InvalidFile(problems)


def check_engine(workflow: Workflow, settings: Settings, workspace: Workspace) -> None:
    check_temporal_extra()
    if not workspace.root.is_relative_to(settings.home.resolve()):
        message = "workers find the workdir by its place in the project, so it must be in the folder of ditto.yaml"
        raise InvalidFile([workflow.problem(("workdir",), message)])


def check_temporal_extra() -> None:
    if not importlib.util.find_spec("temporalio"):
        raise DittoError("`engine` needs the `temporal` extra; in ditto's source, run pip install '.[temporal]'")


async def start_local_models(workflow: Workflow, models: list[str], local: LocalModels) -> None:
    """A download must not count against a task's timeout, nor fail a run that has begun."""
    for model in models:
        try:
            if model.startswith("local/"):
                await local.serve(model.removeprefix("local/"))
        except Failure as failure:
            raise InvalidFile([workflow.problem(("model", model), failure.message)]) from None


def models_needed(workflow: Workflow, state: RunState) -> list[str]:
    """A job that only carries on past an approval needs no key."""
    if state.stopping or (
        state.root.children
        and all(
            record.status.is_clean or record.held or record.decision
            for record in state.tasks.values()
            if record.kind in (Prompt.keyword, Plan.keyword)
        )
        and all(record.children or record.is_leaf for record in state.tasks.values())
    ):
        return []
    return named("model", workflow.uses)


def _lacking_models(workflow: Workflow, settings: Settings, models: list[str]) -> list[Problem]:
    problems = [workflow.problem(("model", ""), _NO_MODEL)] if ("model", "") in workflow.uses else []
    if "usd" in workflow.budget and any(task.agent and task.agent.command for task in workflow.root.walk()):
        problems.append(
            workflow.problem(("budget",), "what a `command` agent costs is unknown; budget `calls` instead")
        )
    for model in filter(None, models):
        if not settings.engine and (lack := settings.missing_key(settings.providers[model.partition("/")[0]])):
            problems.append(workflow.problem(("model", model), lack))
        if "usd" in workflow.budget and not is_priced(settings, model):
            message = f"{model} has no known price; give it one under `models` in ditto.yaml, or budget `tokens`"
            problems.append(workflow.problem(("budget",), message))
    return problems


def _lacking_sandbox(workflow: Workflow, settings: Settings) -> list[Problem]:
    if ("sandbox", "") not in workflow.uses or not settings.sandbox:
        return []
    from ditto.sandbox.policy import why_unavailable

    advice = "`sandbox: false` in ditto.yaml runs them unconfined"
    return (
        [workflow.problem(("sandbox", ""), f"commands cannot be confined here: {why}; {advice}")]
        if (why := why_unavailable())
        else []
    )


def _lacking_secrets(workflow: Workflow, secrets: dict[str, str]) -> list[Problem]:
    problems = []
    for name, value in secrets.items():
        if message := fault_in_secret(name, value):
            problems.append(workflow.problem(("secrets", name), message))
    return problems
