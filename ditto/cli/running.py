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
        help="Override the workflow's `on_failure`. After a failure, stop starts no more tasks, cancel also "
        "cancels running ones, and continue runs all that do not depend on it.",
    ),
    click.option("--overwrite", is_flag=True, help="Let `write` replace files that a person has edited."),
    click.option(
        "--keep-edits", is_flag=True, help="Keep a person's edit where it conflicts with new content from `write`."
    ),
    click.option(
        "--delete-orphans",
        is_flag=True,
        help="Delete files that the workflow wrote earlier and no longer produces, unless they were edited.",
    ),
    click.option(
        "--answer",
        "answers",
        metavar="TASK=VALUE",
        multiple=True,
        help="Answer an `ask` task in advance. Can be repeated.",
    ),
)
_keep_completed = click.option(
    "--keep-completed",
    is_flag=True,
    help="When resuming, keep a completed task's result even if the files that it read have changed, or it is "
    "out of date and has `recoverable: false`.",
)


@click.command()
@click.argument("file", shell_complete=options.complete_files)
@options.inputs
@click.option(
    "--run-id", metavar="ID", help="Choose the run's id. If that run exists with the same inputs, ditto resumes it."
)
@_keep_completed
@click.option(
    "--only",
    metavar="TASK",
    multiple=True,
    help="Run only this task and the tasks that it depends on. Can be repeated.",
)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Run only the first N items of each `for_each`.")
@click.option("--branch", metavar="NAME", help="Work in a new git worktree, and commit the changes to this branch.")
@options.workdir
@click.option("--artifacts", metavar="DIR", help="Save artifacts in DIR/<run id>/ instead of the state folder.")
@click.option(
    "--check",
    is_flag=True,
    help="Check that the files from `write` are up to date, using the recording. Changes nothing, and exits "
    "with status 1 if they are not.",
)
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
    """Run a workflow, and print its result.

    The result goes to stdout, and progress goes to stderr. ditto saves each task's result as it goes, so you can
    continue a failed or interrupted run with `ditto resume`.

    \b
    Examples:
      ditto run review.yaml -i topic=tides
      ditto run review.yaml --limit 3 --model ollama/qwen3
    """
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
@click.option(
    "--from",
    "from_tasks",
    metavar="TASK",
    multiple=True,
    help="Run this task again, and update the tasks that depend on it. Can be repeated.",
)
@_keep_completed
@click.option(
    "--failed", is_flag=True, help="Use --model only for the prompts that failed, and keep the other results."
)
@_shared
def resume(
    run: str, from_tasks: tuple[str, ...], keep_completed: bool, failed: bool, **flags: Unpack[options.RunFlags]
) -> int:
    """Continue a run that failed, is waiting or was interrupted.

    ditto keeps the results of completed tasks, and runs the rest. If you have edited a task since it completed, that
    task runs again too.

    \b
    Examples:
      ditto resume last
      ditto resume last --from draft
    """
    from ditto.api.team import Team
    from ditto.cli.session import Session

    failed_model = None
    if failed:
        if not flags["model"]:
            raise click.UsageError("--failed needs --model; without it, `resume` already retries the tasks that failed")
        failed_model, flags["model"] = flags["model"], None
    session = Session(partial(Team.from_run, run), flags)
    return session.run(
        partial(session.team.resume, from_tasks=from_tasks, keep_completed=keep_completed, failed_model=failed_model)
    )
