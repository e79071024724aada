"""Commands that decide on a run. A live runner applies a decision within a second; otherwise `resume` does."""

from typing import TYPE_CHECKING, Unpack

import click

from ditto.cli import options

if TYPE_CHECKING:
    from ditto.api.team import Team

_on_run = options.combined(click.argument("run", shell_complete=options.complete_runs), options.project)
_on_task = options.combined(_on_run, click.argument("task", shell_complete=options.complete_tasks))
_subject = click.option(
    "--subject",
    metavar="ID",
    help="Act only if the result or question still has this version id, which `ditto show` prints.",
)
_on_version = options.combined(_on_task, _subject)
_on_waiting = options.combined(
    _on_run,
    click.argument("task", required=False, shell_complete=options.complete_tasks),
    _subject,
    click.option(
        "--all",
        "every",
        is_flag=True,
        help="Apply to everything that is waiting for approval in TASK, or in the whole run.",
    ),
)
_STOP_TIMEOUT = 10.0  # seconds to wait for a live runner to exit


@click.command()
@_on_run
def pause(run: str, **project: Unpack[options.ProjectFlags]) -> None:
    """Pause a run, so that you can resume it later.

    Model calls and commands that have started are allowed to finish. The process that is running the workflow then
    exits with status 4. Use `ditto resume` to continue.

    \b
    Example:
      ditto pause last
    """
    team = _team(run, project)
    team.pause()
    click.echo(f"Run {team.store.run_id} is pausing.", err=True)


@click.command()
@_on_run
def stop(run: str, **project: Unpack[options.ProjectFlags]) -> int:
    """Cancel a run permanently.

    ditto cancels the run's tasks and batches, and runs its cleanup commands. You cannot resume a stopped run, so use
    `ditto pause` if you want to continue later.

    \b
    Example:
      ditto stop last
    """
    team = _team(run, project, log_level="error")  # prints the error of any cleanup that fails
    team.stop(timeout=_STOP_TIMEOUT)
    run_id = team.store.run_id
    if team.store.is_running:
        click.echo(f"Run {run_id} is stopping, but its process has not exited yet. A cleanup may be running.", err=True)
        return 0
    still_out = not all(batch.is_cancelled for batch in team.store.state.batches.open.values())
    caveat = ", but could not cancel a batch, which may still be billed" if still_out else ""
    click.echo(f"Stopped run {run_id}{caveat}.", err=True)
    if is_unclean := any(task.cleanup.error for task in team.store.state.tasks.values()):
        click.echo("A cleanup failed. To try it again, repeat this command.", err=True)
    _report_open_batches(team, project)
    return 1 if still_out or is_unclean else 0


@click.command()
@_on_waiting
@click.option(
    "--output", metavar="FILE", help="Replace the task's result with the content of this file. Use - for stdin."
)
def approve(
    run: str,
    task: str | None,
    subject: str | None,
    every: bool,
    output: str | None,
    **project: Unpack[options.ProjectFlags],
) -> None:
    """Approve a task that is waiting for approval.

    Use `ditto show RUN TASK` to read what you are approving. If the run is not running, continue it afterwards with
    `ditto resume`.

    \b
    Examples:
      ditto approve last draft
      ditto approve last draft --output corrected.md
    """
    if every and (subject or output):
        raise click.UsageError("--all cannot go with --subject or --output")
    team = _team(run, project)
    if every:
        return _confirm_all(team, "Approved", team.validate_all(task), task, project)
    if task is None:
        raise click.UsageError("name a TASK, or give --all")
    if output is None:
        team.validate_task(task, subject=subject)
    else:
        from ditto.api.decisions import held_by
        from ditto.cli.values import read_value

        held = held_by(team.store.state, task, subject)
        team.validate_task(task, read_value(output, as_data=not held.is_text), subject=subject)
    return _confirm(team, f"Approved {task}", project)


@click.command()
@_on_waiting
@click.option("--reason", metavar="TEXT", help="Say why you reject it. This becomes the task's error message.")
def reject(
    run: str,
    task: str | None,
    subject: str | None,
    every: bool,
    reason: str | None,
    **project: Unpack[options.ProjectFlags],
) -> None:
    """Reject a task that is waiting for approval or an answer.

    A rejected task fails. If TASK is one item of a `for_each`, ditto leaves that item out and continues with the
    others. If TASK is asking a question, this declines to answer it.

    \b
    Example:
      ditto reject last draft --reason 'The figures are wrong.'
    """
    if every and subject:
        raise click.UsageError("--all cannot go with --subject")
    team = _team(run, project)
    if every:
        return _confirm_all(team, "Rejected", team.reject_all(task, reason), task, project)
    if task is None:
        raise click.UsageError("name a TASK, or give --all")
    is_question = team.store.task(task).question
    team.reject_task(task, reason, subject=subject)
    return _confirm(team, f"Declined the question of {task}" if is_question else f"Rejected {task}", project)


@click.command()
@_on_version
@click.argument("value", required=False)
@click.option("--file", metavar="FILE", help="Read the answer from this file. Use - for stdin.")
def answer(
    run: str,
    task: str,
    subject: str | None,
    value: str | None,
    file: str | None,
    **project: Unpack[options.ProjectFlags],
) -> None:
    """Answer a question that a task is asking.

    VALUE is text, one of the question's choices, or data written as JSON or YAML. If it starts with a dash, put --
    before it. If the run is not running, continue it afterwards with `ditto resume`.

    \b
    Examples:
      ditto answer last channel beta
      ditto answer last notes --file notes.md
    """
    from ditto.cli.values import read_value

    if (value is None) == (file is None):
        raise click.UsageError("give either a VALUE or --file")
    team = _team(run, project)
    team.answer_task(task, value if file is None else read_value(file).rstrip("\r\n"), subject=subject)
    _confirm(team, f"Answered {task}", project)


@click.command()
@_on_task
def skip(run: str, task: str, **project: Unpack[options.ProjectFlags]) -> None:
    """Skip a task, and let the run continue without it.

    You can skip a task that has not started, or one that is waiting for an answer. You can also skip a task with
    `recoverable: false` that ditto will not start again.

    \b
    Example:
      ditto skip last publish
    """
    team = _team(run, project)
    team.skip_task(task)
    _confirm(team, f"{task} will be skipped", project)


@click.command()
@_on_version
@click.argument("text")
def feedback(run: str, task: str, text: str, subject: str | None, **project: Unpack[options.ProjectFlags]) -> None:
    """Ask an agent to revise its answer.

    ditto sends TEXT to the model that answered TASK. Tasks that used the old answer run again with the new one. If
    the run is not running, continue it afterwards with `ditto resume`.

    \b
    Example:
      ditto feedback last draft 'Make it shorter.'
    """
    team = _team(run, project)
    team.provide_feedback(task, text, subject=subject)
    _confirm(team, f"Gave feedback on {task}", project)


@click.command()
@_on_run
@click.argument("name")
@click.option("--id", "batch_id", metavar="ID", help="The id that the provider gave the batch.")
@click.option(
    "--give-up", is_flag=True, help="Send the calls again. You pay twice if the provider does have the batch."
)
def batch(run: str, name: str, batch_id: str | None, give_up: bool, **project: Unpack[options.ProjectFlags]) -> None:
    """Recover a batch of model calls that ditto cannot find.

    Use this when ditto reports that it cannot tell whether the provider has a batch. NAME is the batch's name in that
    message. Look for the batch in the provider's console. Pass --id if it is there, and --give-up if it is not.

    \b
    Examples:
      ditto batch last ditto-5f0c1e9a77b2 --id msgbatch_013Zva2C
      ditto batch last ditto-5f0c1e9a77b2 --give-up
    """
    if give_up == (batch_id is not None):
        raise click.UsageError("give either --id or --give-up")
    team = _team(run, project)
    team.resolve_batch(name, batch_id)
    _confirm(team, f"Gave up {name}" if give_up else f"Recorded {batch_id} as the id of {name}", project)


def _report_open_batches(team: "Team", project: options.ProjectFlags) -> None:
    from ditto.cli.output import flags_to_find
    from ditto.views import summary
    from ditto.views.lines import to_stderr

    if (state := team.store.state).batches.open:
        for line, _ in summary.open_batches(state, flags_to_find(team.store.folder, project["config"])):
            to_stderr(line)


def _team(run: str, project: options.ProjectFlags, log_level: str | None = None) -> "Team":
    from ditto.api.team import Team

    return Team.from_run(run, log_level=log_level, **project)


def _confirm_all(team: "Team", verb: str, done: list[str], task: str | None, project: options.ProjectFlags) -> None:
    from ditto.words import count, listing

    text, state = f"{verb} {count(len(done), 'task')}: {listing(done)}", team.store.state
    within = state.find(task) if task else state.root
    if left := [each.address for each in within.walk() if each.held]:
        text += f". Still waiting, with a result that you may not have seen: {listing(left)}"
    _confirm(team, text, project)


def _confirm(team: "Team", done: str, project: options.ProjectFlags) -> None:
    import shlex

    from ditto.cli.output import flags_to_find
    from ditto.views.lines import to_stderr
    from ditto.views.text import harmless

    resume = shlex.join(
        ["ditto", "resume", team.store.require_run(), *flags_to_find(team.store.folder, project["config"])]
    )
    to_stderr(harmless(f"{done}." if team.store.is_running else f"{done}. To continue: {resume}"))
