"""From the text of a workflow to its checked definition. Every command goes through here."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from ditto.core.data import digest
from ditto.core.errors import DittoError
from ditto.core.events import ROOT
from ditto.core.settings import Settings
from ditto.core.tools import Function
from ditto.core.workflow import Http, OnFailure, Run, Task, Workflow
from ditto.loader import inputs, kinds
from ditto.loader.agents import with_agents
from ditto.loader.kinds import Spec, Surroundings
from ditto.loader.mentions import Mentions
from ditto.loader.project import shown
from ditto.loader.tasks import Inherited, build_group
from ditto.loader.validation import schema, seconds, validated


def load_workflow(
    source: str,
    path: Path,
    settings: Settings,
    *,
    model: str | None = None,
    on_failure: str | None = None,
    functions: Mapping[str, Function] = MappingProxyType({}),
) -> Workflow:
    """`model` and `on_failure` override the file's. Raises InvalidFile with every problem found."""
    document = validated(source, shown(path), "workflow")
    top = Spec(document.data)
    declared = {
        name: inputs.declare(shape, ("inputs", name), document) for name, shape in top.get("inputs", {}).items()
    }
    mentions = Mentions(document, {*declared, *(str(at[1]) for at in document.discarded if at[:-1] == ("inputs",))})
    for name in declared:
        mentions.places["inputs", name] = document.problem(("inputs", name), "", at_key=True)
    mentions.of(top.get("workdir"), ("workdir",))
    mentions.note(("workdir",), ("workdir",))

    around = with_agents(top, _surroundings(top, path, settings, mentions, model), mentions, functions)
    mentions.note(("budget",), ("budget", "usd"))
    inherited = Inherited(OnFailure(on_failure or top.get("on_failure", OnFailure.STOP)))
    group, uses, fingerprint = build_group(top, around, mentions, inherited)
    deliver = _delivery(
        Spec(top.get("deliver", {}), ("deliver",)),
        around,
        mentions.inside({task.id: task.secret for task in group.tasks}),
    )
    document.check()
    return Workflow(
        name=top.get("name", path.stem),
        path=path,
        source=source,
        root=Task(ROOT, group, fingerprint=fingerprint, uses=frozenset(uses)),
        inputs=declared,
        agents=around.agents,
        concurrency=int(top.get("concurrency", 8)),
        workdir=top.get("workdir", "."),
        timeout=seconds(top.data["timeout"]) if "timeout" in top else None,
        deliver=deliver,
        budget=top.get("budget", {}),
        functions=functions,
        places=mentions.places,
    )


def _surroundings(top: Spec, path: Path, settings: Settings, mentions: Mentions, forced: str | None) -> Surroundings:
    defaults = dict(top.get("defaults", {}))
    task_kinds = [option["required"][0] for option in schema("workflow")["$defs"]["task"]["oneOf"]]
    for key in defaults.keys() & {"id", "for_each", *task_kinds}:
        mentions.document.report(("defaults", key), f"`{key}` cannot have a default", at_key=True)
        del defaults[key]
    default = kinds.resolve_model(top.get("model"), ("model",), settings, mentions)
    if not default and not forced:
        default = _resolved(settings.variables.get("DITTO_MODEL") or settings.model, settings, "DITTO_MODEL")
    env = top.get("env", {})
    env_uses = frozenset(mentions.of(env, ("env",), secrets=True))
    return Surroundings(
        path.parent, settings, {}, defaults, env, env_uses, _resolved(forced, settings, "--model"), default
    )


def _resolved(model: str | None, settings: Settings, origin: str) -> str | None:
    try:
        return settings.resolve(model) if model else None
    except LookupError as error:
        raise DittoError(f"{origin}: {error}") from None


def _delivery(spec: Spec, around: Surroundings, mentions: Mentions) -> Task | None:
    if not (built := kinds.build(spec, around, mentions.adding("report"))):
        return None
    kind = built.kind
    if isinstance(kind, Run):
        kind = replace(kind, stdin="{{ report }}\n")
    elif isinstance(kind, Http) and kind.request.keys().isdisjoint(("json", "body")):
        kind = replace(kind, request={**kind.request, "json": "{{ report }}"})
    timeout = seconds(spec.get("timeout", 300))
    return Task("deliver", kind, timeout=timeout, fingerprint=digest(spec.data), uses=frozenset(built.uses))
