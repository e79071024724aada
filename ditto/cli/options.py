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
    help="The settings file. Default: the nearest ditto.yaml.",
)
project = combined(
    config,
    click.option(
        "--state",
        metavar="DIR",
        shell_complete=complete_files,
        help="The state folder. Default: .ditto beside ditto.yaml.",
    ),
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
inputs = combined(
    click.option("-i", "--input", "literals", metavar="NAME=VALUE", multiple=True, help="An input, taken literally."),
    click.option("--input-file", "input_files", metavar="NAME=PATH", multiple=True, help="An input, read from a file."),
    click.option(
        "--inputs",
        "inputs_file",
        metavar="FILE",
        shell_complete=complete_files,
        help="A YAML or JSON mapping of inputs.",
    ),
)
batch = click.option(
    "--batch/--no-batch", default=None, help="Send model calls in batches, at half the price, or send none that way."
)
model = click.option("--model", metavar="PROVIDER/NAME", help="The model for every prompt.")
report_format = click.option(
    "--format", "style", type=click.Choice(["text", "markdown"]), default="text", help="How to print an eval's report."
)
running = combined(
    model,
    click.option("--concurrency", type=click.IntRange(min=1), metavar="N", help="The most tasks at work at once."),
    click.option(
        "--cache/--no-cache", default=None, help="Reuse model replies from earlier runs for every task, or for none."
    ),
    batch,
    click.option(
        "--record", is_flag=True, help="Keep model replies in the file's recording, reusing those that match."
    ),
    click.option("--replay", is_flag=True, help="Answer only from the recording. All else happens as usual."),
    click.option(
        "--wait", is_flag=True, help="Stay for batches, and for decisions from elsewhere, rather than exit 4."
    ),
    click.option("--json", "as_json", is_flag=True, help="Print the whole outcome as JSON, whatever the status."),
    click.option("--events", metavar="FILE", help="Add each event to this file, as JSON Lines."),
    click.option("--junit", metavar="FILE", help="Write the outcome of each task to this file, as JUnit XML."),
    click.option(
        "--log-level",
        type=click.Choice(["debug", "verbose", "info", "warning", "error", "silent"], case_sensitive=False),
        default="info",
        help="How much to say on stderr. `verbose` adds a line for each item. Default: info.",
    ),
    project,
)
