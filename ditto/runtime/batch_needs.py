"""What is checked, and said, before a run that uses batches starts."""

from collections.abc import Iterator

from ditto.errors import Problem
from ditto.providers.batches import has_batch_api
from ditto.runtime.mode import Prepared
from ditto.state.events import RunRequest
from ditto.words import listing
from ditto.workflow.definitions import Workflow
from ditto.workflow.references import named
from ditto.workflow.settings import Settings


def unmet(workflow: Workflow, settings: Settings, request: RunRequest) -> list[Problem]:
    """Refuses a task that would be billed in full although it asks for batches, and a runner that lacks a key."""
    problems = unbatchable(workflow, settings, request)
    for model in dict.fromkeys(model for models in _models_by_task(workflow, request) for model in models):
        provider = settings.providers[model.partition("/")[0]]
        if has_batch_api(settings, model) and (lack := settings.missing_key(provider)):
            message = f"batches are sent from this machine, even with workers, and {lack}"
            problems.append(workflow.problem(("model", model), message))
    return problems


def unbatchable(workflow: Workflow, settings: Settings, request: RunRequest) -> list[Problem]:
    """A problem for each model of a batched task that has no model with a batch API."""
    messages: dict[str, str] = {}  # by model
    for models in _models_by_task(workflow, request):
        if any(has_batch_api(settings, model) for model in models):
            continue
        for model in models:
            if (provider := model.partition("/")[0]) != "local":
                messages[model] = (
                    f"{provider} has no batch API that ditto can use, so this task would pay the full price; "
                    "give it `batch: false`, or pass --no-batch. If the server has another provider's batch API, "
                    f"name that provider under `providers.{provider}` in ditto.yaml, as in `dialect: openai`"
                )
    return [workflow.problem(("model", model), message) for model, message in messages.items()]


def notice_of_live_calls(prepared: Prepared) -> str | None:
    """Names the judges, fallbacks and local models of batched tasks that have no batch API."""
    if not (prepared.mode.sends_batches and prepared.models):
        return None
    models = {model for each in _models_by_task(prepared.workflow, prepared.request) for model in each}
    models.update(prepared.workflow.stand_ins if models else ())
    live = sorted(model for model in models if not has_batch_api(prepared.settings, model))
    return f"Calls to {listing(live)} cannot go in a batch, so they are made live." if live else None


def _models_by_task(workflow: Workflow, request: RunRequest) -> Iterator[list[str]]:
    """For each batched task that calls models itself, the models that it may call."""
    for task in workflow.root.walk():
        if task.is_batched(request.batch) and (task.kind.asks_model or task.judges):
            own = task.kind.asks.models if task.kind.asks else []
            yield [model for model in dict.fromkeys((*named("model", task.uses), *own)) if model]
