"""What loading a task is given, and what it gives back."""

import os
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING

from ditto.data import Json
from ditto.effects.origins import FOLDER_VARIABLE
from ditto.errors import Code, Failure
from ditto.formats.yaml_reader import Where
from ditto.frozen import frozen
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import as_list
from ditto.templates.rendering import is_template
from ditto.workflow.actions import Grant
from ditto.workflow.agents import Agent
from ditto.workflow.definitions import Kind, OnFailure
from ditto.workflow.references import Reference, Template
from ditto.workflow.settings import Settings
from ditto.workflow.tools import Function

if TYPE_CHECKING:  # most workflows include nothing from another repository
    from ditto.files.shared.cache import Checkout


@frozen
class LoadContext:
    """What the settings, the rest of the file and the enclosing tasks give to a task."""

    settings: Settings
    functions: Mapping[str, Function]
    include: Callable[
        [Spec, "LoadContext", ReferenceChecker, int | None], "LoadedKind | None"
    ]  # builds a `workflow` task
    forced_model: str | None  # from --model
    default_model: str | None
    included: dict[Path, str]  # the files that have been read, by their real paths
    strict: bool  # whether to refuse prompt context and conditions that are probably mistakes
    kept_approvals: frozenset[str]  # tasks that need approval whatever the file says, as paths from this list

    files: tuple[Path, ...] = ()  # the chain of includes, ending with the file being loaded
    exported_from: Path | None = None  # where the first of them really is, if it is a copy from an earlier commit
    checkout: "Checkout | None" = None  # the commit that holds the file, if it is from another repository
    scripts_hash: str | None = None  # of that commit's other files
    fetched: set[Path] = field(default_factory=set)  # the cache's folder for each such commit; shared by copies
    agents: Mapping[str, Agent] = field(default_factory=dict)
    defaults: Mapping[str, Json] = field(default_factory=dict)
    visible_tasks: ChainMap[str, Spec] = field(default_factory=ChainMap)  # of each enclosing list, by id
    env: Mapping[str, Template] = field(default_factory=dict)
    env_uses: frozenset[Reference] = frozenset()
    workdir: Template = None
    allow_cycles: bool = False
    has_budget: bool = False
    is_evaluated: bool = False  # loaded for an eval

    # The keys that `workflow.keys` marks as inherited.
    on_failure: OnFailure = OnFailure.STOP
    recoverable: bool = True
    cache: bool = False
    batch: bool | None = None
    safe: bool = False
    overwrite: bool = False
    queue: str | None = None

    @property
    def folder(self) -> Path:
        return self.files[-1].parent

    def locate(self, name: str) -> Path:
        """The real path of a workflow or a schema that this file names."""
        path = Path(os.path.realpath(self.folder / name))
        if self.checkout and not path.is_relative_to(self.checkout.top):
            raise Failure(Code.INVALID_SOURCE, f"{name} is outside the repository of this shared workflow")
        return path

    def scripts_used_by(self, *definition: object) -> list[str]:
        """More for the definition hash of a task that runs a shared workflow's scripts, which a commit may change."""
        return [self.scripts_hash] if self.scripts_hash and FOLDER_VARIABLE in repr(definition) else []


@frozen
class LoadedKind:
    """A task's kind, with what the loader needs to build the task."""

    kind: Kind
    uses: set[Reference]  # the references in the kind's own keys
    hashed: object = None  # JSON data for the definition hash: whatever affects the result, beyond the task's keys
    inner_uses: set[Reference] = field(default_factory=set)  # references from the tasks inside it to things outside
    timeout: float | None = None  # used if the task sets none


def resolve_model(name: str | None, where: Where, settings: Settings, references: ReferenceChecker) -> str | None:
    if name is None:
        return None
    try:
        model = settings.resolve(name)
    except LookupError as error:
        hint = "; only a task's `model` may be a template" if is_template(name) else ""
        references.document.report(where, f"{error}{hint}")
        return None
    references.note(("model", model), where)
    return model


def load_grant(spec: Spec, references: ReferenceChecker) -> tuple[Grant, set[Reference]]:
    given = spec.get("sandbox", {})
    uses = references.of(given.get("env"), (*spec.at("sandbox"), "env"), secrets=True)
    network = given.get("network", False)
    hosts = None if isinstance(network, bool) else tuple(as_list(network))
    if hosts is not None:
        uses.add(references.note(("sandbox", "hosts"), (*spec.at("sandbox"), "network")))
    writable, readable = (tuple(as_list(given.get(key))) for key in ("writable", "readable"))
    return Grant(network is True, given.get("env", {}), writable, readable, hosts), uses
