"""`run` and `resume`."""

from functools import partial
from typing import Unpack

import click

from ditto.cli import options

_shared = options.combined(
    options.running,
    click.option(
        "--on-failure",
        type=click.Choice(["stop", "cancel", "continue"], case_sensitive=False),
        help="What a failure does to other tasks.",
    ),
    click.option("--overwrite", is_flag=True, help="Let `write` replace files that a person has edited."),
    click.option("--keep-edits", is_flag=True, help="Where an edit clashes with what `write` has, keep the edit."),
    click.option(
        "--delete-orphans", is_flag=True, help="Delete unedited files that were written for a source now gone."
    ),
    click.option("--answer", "answers", metavar="TASK=VALUE", multiple=True, help="Answer this `ask` task ahead."),
)
_keep_completed = click.option(
    "--keep-completed", is_flag=True, help="Keep results even if what they read has changed, or they cannot be redone."
)


@click.command()
@click.argument("file", shell_complete=options.complete_files)
@options.inputs
@click.option("--run-id", metavar="ID", help="Name the run. If it exists, with the same inputs, it is resumed.")
@_keep_completed
@click.option("--only", metavar="TASK", multiple=True, help="Run only this task and what it needs.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Run only the first N items of each fan-out.")
@click.option("--branch", metavar="NAME", help="Work in a new git worktree, and commit the changes to this branch.")
@options.workdir
@click.option("--artifacts", metavar="DIR", help="Publish artifacts in DIR/<run id>/.")
@click.option("--check", is_flag=True, help="Change nothing; exit 1 if a replay would `write` anything different.")
@_shared
def run(
    file: str,
    run_id: str | None,
    keep_completed: bool,
    only: tuple[str, ...],
    limit: int | None,
    branch: str | None,
    workdir: str | None,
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

    session = Session(partial(Team.from_file, file, artifacts=artifacts, workdir=workdir), flags)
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
    start = partial(session.team.start, inputs, run_id=run_id, only=only, limit=limit, branch=branch)
    return session.run(partial(start, keep_completed=keep_completed))


@click.command()
@click.argument("run", shell_complete=options.complete_runs)
@click.option("--from", "from_tasks", metavar="TASK", multiple=True, help="Run this task again, and what rests on it.")
@_keep_completed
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
