"""`eval`."""

from functools import partial
from typing import Unpack

import click

from ditto.cli import options


@click.command("eval")
@click.argument("file", shell_complete=options.complete_files)
@click.option("--against", metavar="REF", help="Add the workflow at this git commit or branch as the baseline.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Run only the first N cases.")
@click.option("--repeat", type=click.IntRange(1, 100), default=1, metavar="N", help="Run each case N times.")
@options.report_format
@click.option("--run-id", metavar="ID", help="Name the run. If it exists, it is resumed.")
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
    """Score a workflow on cases, and compare its variants.

    Exits 1 if a requirement fails or, with --against, a score is worse beyond its interval.
    """
    from ditto.api.team import Team
    from ditto.cli.session import Session

    if flags["as_json"] and style != "text":
        raise click.UsageError("--json cannot go with --format")
    session = Session(partial(Team.from_eval, file, against=against, repeat=repeat), flags, style)
    return session.run(partial(session.team.start, run_id=run_id, limit=limit))
