"""The options that `Team` and its methods take."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

from ditto.data import Json, from_json, to_json
from ditto.errors import DittoError
from ditto.words import suggest
from ditto.workflow.project import AnyPath

if TYPE_CHECKING:
    from ditto.executors.writing.writer import WriteOptions


class TeamOptions(TypedDict, total=False):
    inputs: Mapping[str, Json]
    env: Mapping[str, str]  # variables, including API keys, that override the environment's
    tools: Mapping[str, Callable[..., object]]  # functions that agents may name in their `tools`
    log_level: str | None  # prints progress to stderr; silent by default
    config: AnyPath | None
    state: AnyPath | None
    artifacts: AnyPath | None
    workdir: AnyPath | None  # the folder to work in, in place of the workflow's own `workdir`
    events: AnyPath | None  # each event is added to this file, as JSON Lines
    junit: AnyPath | None
    model: str | None
    concurrency: int | None
    on_failure: str | None
    cache: bool | None  # overrides each task's `cache`
    batch: bool | None  # True is the default for each task's `batch`; False overrides it
    recording: Literal["record", "replay"] | None
    handle_signals: bool  # ends gracefully on SIGINT and SIGTERM; the default only for `run` and `resume_sync`
    on_progress: Callable[[str, int, int], None]  # a notice, or how much of a download is done


class FileOptions(TypedDict, total=False):
    overwrite: bool  # `write` replaces files that a person has edited
    keep_edits: bool  # where an edit clashes with new content, the edit stays
    delete_orphans: bool


class StartOptions(FileOptions, total=False):
    run_id: str | None
    only: Sequence[str]
    limit: int | None
    branch: str | None  # works in a new git worktree, and commits to this branch
    keep_completed: bool  # as for `resume`, if the run exists
    answers: Mapping[str, Json]  # for `ask` tasks, by address
    wait: bool  # waits for people and batches, rather than return a blocked run


class ResumeOptions(FileOptions, total=False):
    from_tasks: Sequence[str]
    keep_completed: bool
    failed_model: str | None  # answers for the prompts that failed
    answers: Mapping[str, Json]
    wait: bool


def check_names(options: Mapping[str, object], known: type) -> None:
    for name in options:
        if name not in known.__annotations__:
            raise TypeError(f"unknown option '{name}'{suggest(name, known.__annotations__)}")


def write_options(options: FileOptions) -> "WriteOptions":
    from ditto.executors.writing.writer import WriteOptions

    if options.get("overwrite") and options.get("keep_edits"):
        raise DittoError("--overwrite and --keep-edits cannot go together")
    delete_orphans = options.get("delete_orphans", False)
    if options.get("overwrite"):
        return WriteOptions("overwrite", delete_orphans)
    return WriteOptions("keep" if options.get("keep_edits") else "merge", delete_orphans)


def listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def as_data(value: Json) -> Json:
    try:
        return from_json(to_json(value))
    except (TypeError, ValueError, RecursionError) as error:
        raise DittoError(f"not JSON data: {error}") from None
