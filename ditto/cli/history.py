"""Looking at runs, and clearing them away."""

from typing import TYPE_CHECKING, Unpack

import click

from ditto.cli import options

if TYPE_CHECKING:
    from ditto.state.run import RunState


@click.command("list")
@options.as_json
@options.project
def list_(as_json: bool, **project: Unpack[options.ProjectFlags]) -> None:
    """List runs, newest first.

    The list shows the id and status of each run in this project. Pass an id to `ditto show` to see more.

    \b
    Examples:
      ditto list
      ditto list --json
    """
    from ditto.api.runs import list_runs
    from ditto.cli.output import print_json, print_lines, width
    from ditto.views import detail

    runs = list_runs(**project)
    if as_json:
        print_json([detail.run_as_json(run) for run in runs])
    elif runs:
        print_lines(detail.runs(runs, width()))
    else:
        click.echo("No runs yet.", err=True)


@click.command()
@click.argument("run", default="last", shell_complete=options.complete_runs)
@click.argument("task", required=False, shell_complete=options.complete_tasks)
@options.as_json
@click.option("--html", metavar="FILE", help="Save the run as a read-only web page in this file.")
@options.report_format
@options.project
def show(
    run: str, task: str | None, as_json: bool, html: str | None, style: str, **project: Unpack[options.ProjectFlags]
) -> None:
    """Show the status and results of a run or a task.

    Without TASK, ditto summarises every task in the run. With TASK, it shows that task in full. RUN defaults to
    `last`.

    \b
    Examples:
      ditto show
      ditto show last 'extract[north]'
    """
    from ditto.api.team import Team
    from ditto.cli.output import flags_to_find, print_fitted, print_json, print_lines, width
    from ditto.views import detail, summary
    from ditto.workflow.project import shown

    if style != "text" and (task or as_json or html):
        raise click.UsageError("--format cannot go with a TASK, --json or --html")
    if html is not None:
        if task or as_json:
            raise click.UsageError("--html shows the whole run, so it takes neither a TASK nor --json")
        from ditto.web.export import export

        export(run, html, **project)
        return
    team = Team.from_run(run, **project)
    if task:
        found = team.store.task(task)
        events = team.store.history_of(found)
        if as_json:
            print_json(detail.task_as_json(found, events))
        else:
            print_fitted(detail.task(found, events, width()))
        return
    state = team.store.state
    if as_json:
        print_json(team.result_of(state).as_json())
    elif report := _eval_report(state, style, shown(team.result_of(state).artifacts)):
        print_lines(report)
    elif style != "text":
        raise click.UsageError(f"--format is for the report of an eval, and run {state.id} has none")
    else:
        flags = flags_to_find(team.store.folder, project["config"])
        closing = summary.closing(state, shown(team.result_of(state).artifacts), flags)
        tables = [*detail.tree(state.root, width()), *detail.agents(state, width())]
        print_fitted([*tables, "", *(text for text, _ in closing)])


def _eval_report(state: "RunState", style: str, folder: str) -> list[str]:
    if not state.setup.request.evaluation:
        return []
    from ditto.views import eval_report

    return list(eval_report.in_style(style, state, folder)) if eval_report.report_in(state) else []


@click.command()
@click.argument("run", default="last", shell_complete=options.complete_runs)
@click.argument("task", required=False, shell_complete=options.complete_tasks)
@click.option("-f", "--follow", is_flag=True, help="Keep printing new events while the run is running.")
@click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON.")
@options.project
def logs(run: str, task: str | None, follow: bool, as_json: bool, **project: Unpack[options.ProjectFlags]) -> None:
    """Print the log of a run or a task.

    The log lists what happened, in order, and includes the output of commands and the replies of models. RUN defaults
    to `last`.

    \b
    Examples:
      ditto logs --follow
      ditto logs last draft
    """
    from ditto.api.team import Team
    from ditto.cli.output import print_json, print_lines
    from ditto.state.envelope import timestamp
    from ditto.views.lines import LinePrinter

    store = Team.from_run(run, **project).store
    if task and not (follow and store.is_running):  # a task that is followed may be yet to come
        store.task(task)
    printer = LinePrinter("debug")
    for event in store.follow(within=task) if follow else store.events(within=task):
        if as_json:
            print_json({"run_id": store.run_id} | event.as_json(), indent=None)
        elif line := printer.line(event):
            print_lines([f"{timestamp(event.time)} {line}"])


@click.command()
@click.argument("runs", nargs=-1, shell_complete=options.complete_runs)
@click.option("--older-than", metavar="DURATION", help="Delete finished runs that are older than this, such as 30d.")
@click.option("--keep", type=click.IntRange(min=0), metavar="N", help="Delete finished runs, except for the newest N.")
@click.option("--cache", is_flag=True, help="Delete all cached model replies.")
@click.option("--dry-run", is_flag=True, help="Show what would be deleted, without deleting it.")
@options.project
def clean(
    runs: tuple[str, ...],
    older_than: str | None,
    keep: int | None,
    cache: bool,
    dry_run: bool,
    **project: Unpack[options.ProjectFlags],
) -> None:
    """Delete old runs and their artifacts.

    Name the RUNS to delete, or choose them with --older-than or --keep. A run that is waiting, paused or interrupted
    is deleted only if you name it. Files outside the state folder are not deleted.

    \b
    Examples:
      ditto clean --older-than 30d --dry-run
      ditto clean --keep 10
    """
    from ditto.api.runs import clean_runs
    from ditto.specs.validation import seconds
    from ditto.words import count, listing

    if not runs and older_than is None and keep is None and not cache:
        raise click.UsageError("name the runs to delete, or choose them with --older-than or --keep")
    try:
        age = None if older_than is None else seconds(older_than)
    except ValueError:
        raise click.BadParameter("expected a duration such as 12h or 30d", param_hint="--older-than") from None
    gone = clean_runs(runs, older_than=age, keep=keep, cache=cache, dry_run=dry_run, **project)
    what = f"{count(len(gone), 'run')} and every cached reply" if cache else count(len(gone), "run")
    click.echo(f"{'Would delete' if dry_run else 'Deleted'} {what}: {listing(gone)}".rstrip(": "), err=True)
