"""What `ditto init` writes."""

import importlib.util
import shlex
from collections.abc import Iterator

from ditto.errors import DittoError
from ditto.files import disk
from ditto.loader.settings import load_settings
from ditto.words import needs_extra
from ditto.workflow.project import Project, absolute, find_project, shown
from ditto.workflow.settings import Settings

LOCAL_MODEL = "local/HuggingFaceTB/SmolLM2-360M-Instruct"
_MODELS = {
    "anthropic": "claude-haiku-5-5",
    "openai": "gpt-6-luna",
    "google": "gemini-3.5-flash-lite",
    "mistral": "mistral-small-latest",
    "deepseek": "deepseek-flash",
    "openrouter": "openrouter/auto",
}
_WORKFLOW = """\
inputs:
  topic: {type: string, default: honey bees}

agents:
  writer:
    role: Science writer
    goal: Be brief and accurate
    params: {max_tokens: 2000}

tasks:
  - id: fact
    agent: writer
    prompt: State one fact about {{ inputs.topic }} in one sentence.

  - id: quiz
    agent: writer
    prompt: "Write a quiz question about this fact, with its answer: {{ tasks.fact.output }}"
    fields: {question: string, answer: string}
"""


def write_starter(folder: str) -> Iterator[str]:
    workflow, config = absolute(folder) / "workflow.yaml", absolute(folder) / "ditto.yaml"
    if workflow.exists():
        raise DittoError(f"{shown(workflow)} already exists; name another folder")
    project = find_project(workflow=workflow)
    disk.create(workflow, _WORKFLOW.encode())
    yield f"Wrote {shown(workflow)}."
    if project.config:
        yield f"It will use the settings in {shown(project.config)}."
    else:
        model = _usable_model(load_settings(Project(None, config.parent, project.state), {}))
        disk.create(config, f"model: {model}\n".encode())
        yield f"Wrote {shown(config)}, with the model {model}."
        if model == LOCAL_MODEL:
            yield "No provider's key is set, so ditto chose a small local model. Its first use downloads 730 MB."
            if not importlib.util.find_spec("xllamacpp"):
                yield needs_extra("It", "local")
    yield f"Next: ditto run {shlex.quote(shown(workflow))}"


def _usable_model(settings: Settings) -> str:
    keyed = (f"{name}/{model}" for name, model in _MODELS.items() if settings.key_for(settings.providers[name]))
    return next(keyed, LOCAL_MODEL)
