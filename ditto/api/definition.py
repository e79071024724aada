"""Where a team's workflow comes from."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ditto.core.frozen import frozen
from ditto.core.settings import Settings
from ditto.core.tools import Function
from ditto.core.workflow import Workflow
from ditto.loader.project import Project, shown
from ditto.loader.settings import load_settings
from ditto.loader.validation import read_source
from ditto.loader.workflow import load_workflow


@frozen
class Definition:
    path: Path
    project: Project
    env: Mapping[str, str]
    functions: Mapping[str, Function]
    source: str | None = None  # None to read the file

    def load(
        self, model: str | None, on_failure: str | None, default_model: str | None = None
    ) -> tuple[Workflow, Settings]:
        settings = load_settings(self.project, self.env)
        if default_model:  # a resume in another shell must not change models, and pay for everything again
            settings = replace(settings, variables={"DITTO_MODEL": default_model, **settings.variables})
        source = read_source(self.path, shown(self.path)) if self.source is None else self.source
        return load_workflow(
            source, self.path, settings, model=model, on_failure=on_failure, functions=self.functions
        ), settings
