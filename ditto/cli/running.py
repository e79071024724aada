"""`run` and `resume`."""

from functools import partial
from typing import Unpack

import click

from ditto.cli import options

_shared = options.combined(
    options.model,
    click.option("--concurrency", type=click.IntRange(min=1), metavar="N", help="The most tasks at work at once."),
    click.option(
        "--on-failure",
        type=click.Choice(["stop", "cancel", "continue"], case_sensitive=False),
        help="What a failure does to other tasks.",
    ),
    click.option(
        "--cache/--no-cache", default=None, help="Reuse model replies from earlier runs for every task, or for none."
    ),
    options.batch,
    click.option(
        "--record", is_flag=True, help="Keep model replies in the workflow's recording, reusing those that match."
    ),
    click.option("--replay", is_flag=True, help="Answer only from the recording. All else really happens."),
    click.option("--overwrite", is_flag=True, help="Let `write` replace files that a person has edited."),
    click.option("--keep-edits", is_flag=True, help="Where an edit clashes with what `write` has, keep the edit."),
    click.option(
        "--delete-orphans", is_flag=True, help="Delete unedited files that were written for a source now gone."
    ),
    click.option("--answer", "answers", metavar="TASK=VALUE", multiple=True, help="Answer this `ask` task ahead."),
    click.option(
        "--wait", is_flag=True, help="Stay for batches, and for decisions from elsewhere, rather than exit 4."
    ),
    click.option("--json", "as_json", is_flag=True, help="Print the whole outcome as JSON, whatever the status."),
    click.option("--events", metavar="FILE", help="Add each event to this file, as JSON Lines."),
    click.option("--junit", metavar="FILE", help="Write the outcome of each task to this file, as JUnit XML."),
    click.option(
        "--log-level",
        type=click.Choice(["debug", "info", "warning", "error", "silent"], case_sensitive=False),
        default="info",
        help="How much to say on stderr. Default: info.",
    ),
    options.project,
)


@click.command()
@click.argument("file", shell_complete=options.complete_files)
@options.inputs
@click.option("--run-id", metavar="ID", help="Name the run. If it exists, with the same inputs, it is resumed.")
@click.option("--only", metavar="TASK", multiple=True, help="Run only this task and what it needs.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Run only the first N items of each fan-out.")
@click.option("--branch", metavar="NAME", help="Work in a new git worktree, and commit the changes to this branch.")
@click.option("--artifacts", metavar="DIR", help="Publish artifacts in DIR/<run id>/.")
@click.option("--check", is_flag=True, help="Change nothing; exit 1 if a replay would `write` anything different.")
@_shared
def run(
    file: str,
    run_id: str | None,
    only: tuple[str, ...],
    limit: int | None,
    branch: str | None,
    artifacts: str | None,
    check: bool,
    literals: tuple[str, ...],
    input_files: tuple[str, ...],
    inputs_file: str | None,
    **flags: Unpack[options.RunFlags],
) -> int:
    """Run a workflow, and print its result."""
    from ditto.api.team import Team
    from ditto.cli.session import Session
    from ditto.cli.values import gather_inputs

    session = Session(partial(Team.from_file, file, artifacts=artifacts), flags)
    inputs = gather_inputs(session.team.workflow, literals, input_files, inputs_file)
    if check:
        if flags["record"] or flags["events"] or flags["junit"] or run_id:
            raise click.UsageError(
                "--check keeps nothing, so it cannot go with --record, --events, --junit or --run-id"
            )
        if flags["delete_orphans"] or branch:
            raise click.UsageError("--check changes nothing, so it cannot go with --delete-orphans or --branch")
        checked = session.team.check(inputs, only=only, limit=limit, answers=session.answers, **session.file_options)
        return session.report_check(checked)
    return session.run(partial(session.team.start, inputs, run_id=run_id, only=only, limit=limit, branch=branch))


@click.command()
@click.argument("run", shell_complete=options.complete_runs)
@click.option("--from", "from_tasks", metavar="TASK", multiple=True, help="Run this task again, and what rests on it.")
@click.option(
    "--keep-completed", is_flag=True, help="Keep results even if what they read has changed, or they cannot be redone."
)
@click.option("--failed", is_flag=True, help="Use --model only for the prompts that failed, and keep all else.")
@_shared
def resume(
    run: str, from_tasks: tuple[str, ...], keep_completed: bool, failed: bool, **flags: Unpack[options.RunFlags]
) -> int:
    """Carry on with a run, keeping what completed."""
    from ditto.api.team import Team
    from ditto.cli.session import Session

    failed_model = None
    if failed:
        if not flags["model"]:
            raise click.UsageError("--failed needs --model; a plain `resume` tries what failed again")
        failed_model, flags["model"] = flags["model"], None
    session = Session(partial(Team.from_run, run), flags)
    return session.run(
        partial(session.team.resume, from_tasks=from_tasks, keep_completed=keep_completed, failed_model=failed_model)
    )
