"""Where a team's workflow comes from."""

import os
from collections.abc import Mapping
from dataclasses import field, replace
from pathlib import Path

from ditto.frozen import frozen
from ditto.loader.settings import load_settings
from ditto.loader.workflow import load_workflow
from ditto.masking.masker import Masker, masker_of, secrets_in
from ditto.specs.validation import read_source
from ditto.state.events import RunStarted
from ditto.workflow.definitions import Workflow
from ditto.workflow.project import Project, shown
from ditto.workflow.settings import Settings
from ditto.workflow.tools import Function


@frozen
class Definition:
    path: Path
    project: Project
    env: Mapping[str, str]
    functions: Mapping[str, Function]
    source: str | None = None  # None to read the file
    included: Mapping[Path, str] = field(default_factory=dict)  # text to use in place of the files that it includes
    strict: bool = True  # false for a version that was accepted once, and cannot be edited now
    kept_approvals: frozenset[str] = frozenset()

    def load(
        self, model: str | None, on_failure: str | None, default_model: str | None = None
    ) -> tuple[Workflow, Settings]:
        settings = load_settings(self.project, self.env)
        if default_model:  # a resume in another shell must not change models, and pay for everything again
            settings = replace(settings, variables={"DITTO_MODEL": default_model, **settings.variables})
        source = read_source(self.path, shown(self.path)) if self.source is None else self.source
        workflow = load_workflow(
            source,
            self.path,
            settings,
            model=model,
            on_failure=on_failure,
            functions=self.functions,
            included=self.included,
            strict=self.strict,
            kept_approvals=self.kept_approvals,
        )
        return workflow, settings

    def masker(self, setup: RunStarted) -> Masker:
        """For the secrets of a run, as far as this process has them."""
        return masker_of(secrets_in(load_settings(self.project, self.env), setup.secrets))

    def as_stored(self, setup: RunStarted) -> "Definition":
        """The workflow as the run's last runner had it."""
        folder = os.path.realpath(self.path.parent)
        included = {Path(os.path.normpath(f"{folder}/{name}")): text for name, text in setup.included.items()}
        return replace(self, source=setup.source, included=included, strict=False, kept_approvals=frozenset())
