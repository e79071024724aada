"""Options that several commands share, and what the shell offers for them when Tab is pressed."""

import re
from collections.abc import Callable
from typing import NotRequired, TypeAlias, TypedDict

import click
from click.shell_completion import CompletionItem

_Command: TypeAlias = Callable[..., object]
_Decorator: TypeAlias = Callable[[_Command], _Command]


class ProjectFlags(TypedDict):
    config: str | None
    state: str | None


class RunFlags(ProjectFlags):
    """The options that `run`, `resume` and `eval` share."""

    model: str | None
    concurrency: int | None
    on_failure: NotRequired[str | None]
    cache: bool | None
    batch: bool | None
    record: bool
    replay: bool
    overwrite: NotRequired[bool]
    keep_edits: NotRequired[bool]
    delete_orphans: NotRequired[bool]
    answers: NotRequired[tuple[str, ...]]
    wait: bool
    as_json: bool
    events: str | None
    junit: str | None
    log_level: str


def complete_files(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="file")]


def complete_runs(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from ditto.api.runs import list_runs
    from ditto.errors import DittoError

    try:
        found = list_runs(config=context.params.get("config"), state=context.params.get("state"))
    except DittoError:
        return []
    return [name for name in ("last", *(run.id for run in found)) if name.startswith(typed)]


def complete_tasks(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from ditto.api.team import Team
    from ditto.errors import DittoError

    given = context.params
    try:
        found = Team.from_run(given["run"], config=given.get("config"), state=given.get("state")).get_tasks()
    except DittoError:
        return []
    # An item's key is data, and the shell would put it on the command line unquoted.
    return [task.id for task in found if task.id.startswith(typed) and re.fullmatch(r"[\w.,/\[\]-]+", task.id)]


def combined(*options: _Decorator) -> _Decorator:
    def apply(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


config = click.option(
    "--config",
    metavar="FILE",
    shell_complete=complete_files,
    help="Use this settings file. Default: the nearest ditto.yaml.",
)
project = combined(
    config,
    click.option(
        "--state",
        metavar="DIR",
        shell_complete=complete_files,
        help="The folder in which runs are stored. Default: .ditto beside ditto.yaml.",
    ),
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
inputs = combined(
    click.option(
        "-i",
        "--input",
        "literals",
        metavar="NAME=VALUE",
        multiple=True,
        help="Set an input. Repeat the option to set several.",
    ),
    click.option(
        "--input-file",
        "input_files",
        metavar="NAME=PATH",
        multiple=True,
        help="Set an input to the content of a file. Use - for stdin.",
    ),
    click.option(
        "--inputs",
        "inputs_file",
        metavar="FILE",
        shell_complete=complete_files,
        help="Read several inputs from a YAML or JSON file.",
    ),
)
batch = click.option(
    "--batch/--no-batch",
    default=None,
    help="Turn batches on or off for all tasks. They cost half as much, but can take a day.",
)
model = click.option("--model", metavar="PROVIDER/NAME", help="Use this model or alias for every prompt.")
workdir = click.option(
    "--workdir",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="Work in this folder instead of the workflow's workdir.",
)
report_format = click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown"]),
    default="text",
    help="The format of an eval's report. Default: text.",
)
# `ditto mcp` takes these too, and applies them to every run that it starts.
execution = combined(
    model,
    click.option(
        "--concurrency", type=click.IntRange(min=1), metavar="N", help="Run at most N tasks at once in a run."
    ),
    click.option(
        "--cache/--no-cache",
        default=None,
        help="Turn the reuse of model replies from earlier runs on or off for all tasks.",
    ),
    batch,
    click.option(
        "--record",
        is_flag=True,
        help="Save model replies in a recording beside the file. Replies that are already recorded are reused.",
    ),
    click.option(
        "--replay",
        is_flag=True,
        help="Take all model replies from the recording. Commands and HTTP requests still run.",
    ),
    click.option(
        "--log-level",
        type=click.Choice(["debug", "verbose", "info", "warning", "warn", "error", "silent"], case_sensitive=False),
        default="info",
        help="How much progress to print on stderr. `verbose` adds a line for each item. Default: info.",
    ),
)
running = combined(
    execution,
    click.option(
        "--wait", is_flag=True, help="Wait for approvals, answers and batches, instead of exiting with status 4."
    ),
    click.option("--json", "as_json", is_flag=True, help="Print the run's status, output and failures as JSON."),
    click.option("--events", metavar="FILE", help="Append each event to this file, as a line of JSON."),
    click.option("--junit", metavar="FILE", help="Write the outcome of each task to this file, as JUnit XML."),
    project,
)
