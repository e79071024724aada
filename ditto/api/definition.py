"""Loads a team's workflow: from its file, from the copy in a run's journal, or from a git commit."""

import os
from collections.abc import Mapping
from dataclasses import field, replace
from pathlib import Path

from ditto.errors import DittoError
from ditto.frozen import frozen
from ditto.loader.settings import load_settings
from ditto.loader.workflow import load_workflow
from ditto.masking.masker import Masker, masker_of, secrets_in
from ditto.specs.validation import read_source
from ditto.state.events import EvalRequest, RunStarted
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
    strict: bool = True  # False allows what older releases did, for a stored version that cannot be corrected
    kept_approvals: frozenset[str] = frozenset()  # tasks that still need approval, though an edit removed it
    evaluation: EvalRequest | None = None  # if the file is an eval
    exported_from: Path | None = None  # the real file, if `path` is its copy from an earlier commit

    def load(
        self, model: str | None, on_failure: str | None, default_model: str | None = None
    ) -> tuple[Workflow, Settings]:
        settings = load_settings(self.project, self.env)
        if default_model:  # a resume in another shell must not change models, and pay for everything again
            settings = replace(settings, variables={"DITTO_MODEL": default_model, **settings.variables})
        source = read_source(self.path, shown(self.path)) if self.source is None else self.source
        if self.evaluation:
            from ditto.evals.compiler import load_eval

            options = self.project, settings, self.evaluation, model, self.functions, self.included
            return load_eval(source, self.path, *options), settings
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
            exported_from=self.exported_from,
        )
        return workflow, settings

    def load_at_commit(self, ref: str, model: str | None, on_failure: str | None) -> tuple[Workflow, Settings] | None:
        """Uses that commit's settings and included files too. Returns None if the workflow did not exist then."""
        import tempfile

        from ditto.files import git

        repository = git.top_of(self.path.parent)
        with tempfile.TemporaryDirectory(prefix="ditto-") as folder:
            git.export_definitions(repository, ref, Path(folder))

            def exported(file: Path) -> Path:
                real = Path(os.path.realpath(file))
                return folder / real.relative_to(repository) if real.is_relative_to(repository) else real

            path, config = exported(self.path), exported(self.project.config) if self.project.config else None
            if not path.exists():
                return None
            project = replace(self.project, config=config if config and config.exists() else None)
            earlier = replace(self, path=path, project=project, source=None, strict=False)
            try:
                return replace(earlier, exported_from=self.path.resolve()).load(model, on_failure)
            except DittoError as error:
                message = str(error).replace(f"{folder}/", f"{ref}:")
                raise DittoError(f"the workflow does not load at {ref}:\n{message}") from None

    def masker(self, setup: RunStarted) -> Masker:
        """Masks those of the run's secrets whose values this process has."""
        return masker_of(secrets_in(load_settings(self.project, self.env), setup.secrets))

    def cancel_jobs(self, setup: RunStarted) -> None:
        """Cancels what workers are still doing for a stopped run, whose runner may have been killed."""
        settings, nonce = load_settings(self.project, self.env), setup.nonce
        if not (settings.engine and nonce):
            return
        from ditto.api.loops import from_sync
        from ditto.workers.mode import check_temporal_extra

        try:
            check_temporal_extra()
            from ditto.workers.cancelling import cancel_left_behind

            from_sync(lambda _: cancel_left_behind(settings, nonce))
        except DittoError as error:
            raise DittoError(f"run {setup.run_id} is stopped, but workers may still have jobs of it: {error}") from None

    def as_stored(self, setup: RunStarted) -> "Definition":
        """The version of the workflow that the run's latest runner stored in the journal."""
        folder = os.path.realpath(self.path.parent)
        included = {Path(os.path.normpath(f"{folder}/{name}")): text for name, text in setup.included.items()}
        return replace(self, source=setup.source, included=included, strict=False, kept_approvals=frozenset())
