"""The workflow as it was at the commit that --against names."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ditto.data import decode_exact
from ditto.errors import DittoError
from ditto.files import git
from ditto.frozen import replace
from ditto.loader.settings import load_settings
from ditto.specs.validation import validated
from ditto.workflow.definitions import Workflow
from ditto.workflow.project import Project
from ditto.workflow.settings import Settings


class Baseline(NamedTuple):
    workflow: Workflow
    task: str | None  # the one that the eval named at that commit


def load_at(
    commit: str,
    ref: str,
    path: Path,
    eval_path: Path,
    project: Project,
    settings: Settings,
    load: Callable[..., Workflow],
) -> Baseline | None:
    """None if there was no such workflow. Its models are those of that commit, at today's providers."""
    path = Path(os.path.realpath(path))
    repository = git.top_of(path.parent)
    with tempfile.TemporaryDirectory(prefix="ditto-") as name:
        folder = Path(name)
        git.export_definitions(repository, commit, folder)
        files = {repository / each.relative_to(folder): each for each in folder.rglob("*") if each.is_file()}
        named, task = _named_by(Path(os.path.realpath(eval_path)), files)
        if path not in files:
            former = _before_rename(path, repository, commit) or named
            if former is None or former not in files:
                return None
            path = former
        try:
            if project.config and (config := files.get(project.config.resolve())):
                earlier = load_settings(replace(project, config=config), settings.environment)
                settings = replace(settings, model=earlier.model, aliases=earlier.aliases)
            texts = {real: each.read_text("utf-8-sig", "replace") for real, each in files.items()}
            return Baseline(load(texts[path], path, settings, included=texts, strict=False), task)
        except DittoError as error:
            message = str(error).replace(f"{folder}/", f"{ref}:")
            raise DittoError(f"the workflow does not load at {ref}:\n{message}") from None


def former_ids(task: str, baseline: Baseline, today: Workflow) -> list[str]:
    """The ids that today's task may have had at the commit. There are none if it is new."""
    earlier, now = baseline.workflow.top.by_id, today.top.by_id
    if task in earlier or task not in now:
        return [task]
    gone = [name for name in earlier if name not in now]
    if baseline.task in gone:
        return [baseline.task]
    return [name for name in gone if type(earlier[name].kind) is type(now[task].kind)]


def _named_by(eval_path: Path, files: dict[Path, Path]) -> tuple[Path | None, str | None]:
    """The workflow and the task of the eval as it was, if it existed and can be read."""
    with suppress(KeyError, DittoError):
        data = validated(files[eval_path].read_text("utf-8-sig", "replace"), eval_path.name, "eval").data
        return Path(os.path.normpath(eval_path.parent / data["workflow"])), data.get("task")
    return None, None


def _before_rename(path: Path, repository: Path, commit: str) -> Path | None:
    listed = git.git(repository, "diff-index", "-M", "--diff-filter=R", "--name-status", "-z", commit)
    fields = decode_exact(listed).split("\0")
    renames = zip(fields[1::3], fields[2::3], strict=False)
    return next((repository / old for old, new in renames if repository / new == path), None)
