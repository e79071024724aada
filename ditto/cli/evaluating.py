"""`eval`."""

from functools import partial
from typing import Unpack

import click

from ditto.cli import options


@click.command("eval")
@click.argument("file", shell_complete=options.complete_files)
@click.option("--against", metavar="REF", help="Compare with the workflow at this git commit or branch.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Run only the first N cases.")
@click.option(
    "--repeat", type=click.IntRange(1, 100), default=1, metavar="N", help="Run each case N times. Default: 1."
)
@options.report_format
@click.option("--run-id", metavar="ID", help="Choose the run's id. If that run exists, ditto resumes it.")
@options.running
def eval_(
    file: str,
    against: str | None,
    limit: int | None,
    repeat: int,
    style: str,
    run_id: str | None,
    **flags: Unpack[options.RunFlags],
) -> int:
    """Score a workflow on labelled cases, and compare variants.

    FILE is a *.eval.yaml file. ditto exits with status 1 if a condition under `require` is not met. With --against,
    it also does so if a score has dropped by more than chance would explain.

    \b
    Examples:
      ditto eval support.eval.yaml --limit 10
      ditto eval support.eval.yaml --against main
    """
    from ditto.api.team import Team
    from ditto.cli.session import Session

    if flags["as_json"] and style != "text":
        raise click.UsageError("--json cannot go with --format")
    session = Session(partial(Team.from_eval, file, against=against, repeat=repeat), flags, style)
    return session.run(partial(session.team.start, run_id=run_id, limit=limit))
