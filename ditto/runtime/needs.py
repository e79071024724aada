"""What a run cannot start without: models and their keys, secrets, and a sandbox."""

from ditto.errors import DittoError, Failure, InvalidFile, Problem
from ditto.executors.local import Executor
from ditto.frozen import replace
from ditto.masking.masker import fault_in_secret
from ditto.providers.prices import is_priced
from ditto.state.events import RunRequest
from ditto.state.run import RunState
from ditto.workflow.agents import ANY_NAME
from ditto.workflow.definitions import Workflow
from ditto.workflow.settings import Settings

_NO_MODEL = "no model is chosen; set `model:` here or in ditto.yaml, or pass --model PROVIDER/NAME"


def models_needed(workflow: Workflow, run: RunState) -> list[str]:
    """Empty if no model will be asked again, so that a resume which only applies an approval needs no API key."""
    tasks = run.tasks.values()
    is_all_known = all(task.children or task.is_leaf for task in tasks)
    is_all_asked = all(
        task.status.is_clean or task.held or task.review.verdict for task in tasks if task.traits.asks_model
    )
    return [] if run.stopping or (is_all_known and is_all_asked) else workflow.models


def with_stand_ins(workflow: Workflow, settings: Settings, request: RunRequest, run: RunState) -> Workflow:
    """Adds the models that `resume --failed` named for tasks that are still to succeed, so that they are checked."""
    for address, model in request.stand_ins.items():
        task = run.tasks.get(address)
        if task and not task.status.is_clean and model not in workflow.stand_ins:
            try:
                settings.resolve(model)
            except LookupError as error:
                raise DittoError(f"{address} was given {model} by --failed: {error}") from None
            positions = {("model", model): workflow.positions["workdir",], **workflow.positions}
            workflow = replace(workflow, stand_ins=(*workflow.stand_ins, model), positions=positions)
    return workflow


async def prepare_models(workflow: Workflow, models: list[str], executor: Executor) -> None:
    """Readies local models first, so that a download neither counts against a timeout nor fails a started run."""
    for model in models:
        try:
            await executor.prepare_model(model)
        except Failure as failure:
            raise InvalidFile([workflow.problem(("model", model), failure.message)]) from None


def lacking_models_or_prices(workflow: Workflow, settings: Settings, models: list[str]) -> list[Problem]:
    problems = [workflow.problem(("model", ""), _NO_MODEL)] if ("model", "") in workflow.uses else []
    if "usd" not in workflow.budget:
        return problems
    if any(task.agent and task.agent.command for task in workflow.root.walk()):
        message = "what a `command` agent costs is unknown; budget `calls` instead"
        problems.append(workflow.problem(("budget",), message))
    for model in models:
        if model.endswith(f"/{ANY_NAME}"):
            message = f"the price of {model} is unknown until data names it; choose among aliases, or budget `tokens`"
            problems.append(workflow.problem(("budget",), message))
        elif model and not is_priced(settings, model):
            message = f"{model} has no known price; give it one under `models` in ditto.yaml, or budget `tokens`"
            problems.append(workflow.problem(("budget",), message))
    return problems


def lacking_keys(workflow: Workflow, settings: Settings, models: list[str]) -> list[Problem]:
    return [
        workflow.problem(("model", model), lack)
        for model in models
        if model and (lack := settings.missing_key(settings.providers[model.partition("/")[0]]))
    ]


def lacking_sandbox(workflow: Workflow, settings: Settings) -> list[Problem]:
    if ("sandbox", "") not in workflow.uses or not settings.sandbox:
        return []
    from ditto.sandbox.walls import chosen_wall

    needs_hosts = ("sandbox", "hosts") in workflow.uses
    try:
        # Where nothing asks for bubblewrap, Landlock will do, and that takes no time to find out.
        chosen_wall(settings.sandbox, in_place=settings.sandbox is True and not needs_hosts, needs_hosts=needs_hosts)
    except Failure as failure:
        return [workflow.problem(("sandbox", "hosts" if needs_hosts else ""), failure.message)]
    return []


def lacking_secrets(workflow: Workflow, secrets: dict[str, str]) -> list[Problem]:
    problems = []
    for name, value in secrets.items():
        if message := fault_in_secret(name, value):
            problems.append(workflow.problem(("secrets", name), message))
    return problems
