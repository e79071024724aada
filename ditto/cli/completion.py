"""What the shell offers when Tab is pressed."""

import re

import click
from click.shell_completion import CompletionItem


def files(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="file")]


def runs(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from ditto.api.runs import list_runs
    from ditto.errors import DittoError

    try:
        found = list_runs(config=context.params.get("config"), state=context.params.get("state"))
    except DittoError:
        return []
    return [name for name in ("last", *(run.id for run in found)) if name.startswith(typed)]


def tasks(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from ditto.api.team import Team
    from ditto.errors import DittoError

    given = context.params
    try:
        found = Team.from_run(given["run"], config=given.get("config"), state=given.get("state")).get_tasks()
    except DittoError:
        return []
    # An item's key is data, and the shell would put it on the command line unquoted.
    return [task.id for task in found if task.id.startswith(typed) and re.fullmatch(r"[\w.,/\[\]-]+", task.id)]
