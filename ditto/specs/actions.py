"""Builds the kinds of task that do work themselves."""

import re
from collections.abc import Callable, Mapping
from dataclasses import field
from pathlib import Path

from ditto.data import Json
from ditto.formats.yaml_reader import Where
from ditto.frozen import frozen
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import as_list
from ditto.templates.rendering import compile_template, is_template
from ditto.words import suggest
from ditto.workflow.definitions import Agent, Http, Kind, OnFailure, Prompt, Reference, Run, Template, Value
from ditto.workflow.settings import Settings
from ditto.workflow.tools import Function
from ditto.workflow.verification import Grant


@frozen
class LoadContext:
    """What the settings, the rest of the file and the enclosing tasks give to a task."""

    settings: Settings
    functions: Mapping[str, Function]
    include: Callable[[Spec, "LoadContext", ReferenceChecker, int | None], "Built | None"]  # builds a `workflow` task
    forced_model: str | None
    default_model: str | None
    included: dict[Path, str]  # the files that have been read, by their real paths
    strict: bool  # refuses context and conditions that are probably mistakes
    kept_approvals: frozenset[str]  # paths, from this list, of tasks that need approval whatever the file says

    files: tuple[Path, ...] = ()  # this one last, after those that include it
    agents: Mapping[str, Agent] = field(default_factory=dict)
    defaults: Mapping[str, Json] = field(default_factory=dict)
    env: Mapping[str, Template] = field(default_factory=dict)
    env_uses: frozenset[Reference] = frozenset()
    workdir: Template = None
    allow_cycles: bool = False
    has_budget: bool = False

    on_failure: OnFailure = OnFailure.STOP
    recoverable: bool = True
    cache: bool = False
    safe: bool = False
    queue: str | None = None

    @property
    def folder(self) -> Path:
        return self.files[-1].parent


@frozen
class Built:
    kind: Kind
    uses: set[Reference]  # by its own keys
    fingerprint: Json = None  # what bears on the result, beyond the task's own keys
    inner_uses: set[Reference] = field(default_factory=set)  # by the tasks in it, from outside it
    timeout: float | None = None


def build(spec: Spec, around: LoadContext, references: ReferenceChecker) -> Built | None:
    """None if the kind is missing or at fault, which has been reported."""
    return next((builder(spec, around, references) for key, builder in _BUILDERS.items() if key in spec), None)


def resolve_model(name: str | None, where: Where, settings: Settings, references: ReferenceChecker) -> str | None:
    if name is None:
        return None
    try:
        model = settings.resolve(name)
    except LookupError as error:
        hint = "; `model` is not a template, so choose it with --model" if is_template(name) else ""
        references.document.report(where, f"{error}{hint}")
        return None
    references.note(("model", model), where)
    return model


def grant(spec: Spec, references: ReferenceChecker) -> tuple[Grant, set[Reference]]:
    given = spec.get("sandbox", {})
    uses = references.of(given.get("env"), (*spec.at("sandbox"), "env"), secrets=True)
    return Grant(given.get("network", False), given.get("env", {}), tuple(as_list(given.get("writable")))), uses


def prompt(spec: Spec, around: LoadContext, references: ReferenceChecker, key: str = "prompt") -> Built:
    name = spec.get("agent")
    agent = around.agents.get(name)
    if name is not None and not agent:
        hint = suggest(name, around.agents) or "; declare it under `agents`"
        references.document.report(spec.at("agent"), f"unknown agent '{name}'{hint}")
    if not spec.data[key].strip():
        references.document.report(spec.at(key), f"`{key}` must not be empty")
    own = resolve_model(spec.get("model"), spec.at("model"), around.settings, references)
    agents = agent and agent.model
    # A model under `defaults` is no more particular than the workflow's.
    chosen = (agents or own) if "model" in spec.defaulted else (own or agents)
    model = around.forced_model or chosen or around.default_model or ""
    uses = set(agent.uses if agent else ())
    if agent and agent.command:
        model = ""
        for name in spec.data.keys() & {"model", "attachments"} - spec.defaulted:
            references.document.report(spec.at(name), f"`{name}` means nothing to a `command` agent", at_key=True)
    else:
        uses.add(references.note(("model", model), spec.at(key)))
    for each in (key, "expected_output", "attachments"):
        uses |= references.of(spec.get(each), spec.at(each))
    kind = Prompt(spec.data[key], model, agent, spec.get("expected_output"), as_list(spec.get("attachments")))
    return Built(kind, uses, [model, agent and agent.fingerprint])


def _run(spec: Spec, around: LoadContext, references: ReferenceChecker) -> Built:
    command = spec.data["run"]
    uses = set(around.env_uses)
    if isinstance(command, str):
        references.check_script(command, spec.at("run"))
    for key in ("env", "stdin") if isinstance(command, str) else ("run", "env", "stdin"):
        uses |= references.of(spec.get(key), spec.at(key), secrets=True)
    env, shared = {**around.env, **spec.get("env", {})}, frozenset(around.env.keys() - spec.get("env", {}))
    return Built(Run(command, env, spec.get("stdin"), tuple(as_list(spec.get("exit", 0))), shared), uses, around.env)


def _http(spec: Spec, around: LoadContext, references: ReferenceChecker) -> Built:
    request, where = spec.data["http"], spec.at("http")
    url = request.get("url", "http://missing/")
    if "json" in request and "body" in request:
        references.document.report((*where, "body"), "`json` and `body` cannot go together; keep one", at_key=True)
    if not is_template(url) and not re.match(r"(?i)https?://[^/\s]", url):
        references.document.report((*where, "url"), "`url` must start with http:// or https:// and a host")
    uses = references.of(request, where, secrets=True)
    sent = {key: value for key, value in request.items() if key != "status"}
    fixed = not references.document.problems and _host_is_fixed(url)
    return Built(Http(sent, tuple(as_list(request.get("status"))), fixed), uses)


def _host_is_fixed(url: str) -> bool:
    """True if the author, or whoever set the environment, chose the host and no data can change it."""
    if not is_template(url) or re.match(r"(?i)https?://[^/?#{]+[/?#]", url):
        return True
    head = re.match(r"(?i)(https?://)?(\{\{[^}]*\}\}|[^/?#{])*([/?#]|$)", url)
    return bool(head and all(each[0] in ("env", "secrets") for each in compile_template(head[0]).references))


def _value(spec: Spec, around: LoadContext, references: ReferenceChecker) -> Built:
    # The order of its keys shows in the output, and a digest ignores that order.
    return Built(
        Value(spec.data["value"]), references.of(spec.data["value"], spec.at("value")), repr(spec.data["value"])
    )


_BUILDERS: dict[str, Callable[[Spec, LoadContext, ReferenceChecker], Built]] = {
    Prompt.keyword: prompt,
    Run.keyword: _run,
    Http.keyword: _http,
    Value.keyword: _value,
}
