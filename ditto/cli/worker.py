"""`ditto worker`, which performs the effects of runs on other machines."""

import os
import re
from pathlib import Path

import click

from ditto.cli import options


def _checked_name(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    if name is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name):
        raise click.BadParameter("use up to 100 letters, digits, _, . and -")
    return name


@click.command()
@click.option(
    "--queue",
    metavar="NAME",
    callback=_checked_name,
    help="The queue to take jobs from. Default: the engine's `queue`, or else ditto.",
)
@click.option(
    "--concurrency", type=click.IntRange(1), default=8, help="The maximum number of jobs to run at once. Default: 8."
)
@click.option(
    "--workdir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The project's folder on this machine, such as a shared mount. Default: the folder of ditto.yaml.",
)
@click.option(
    "--name", callback=_checked_name, help="A name that no other worker has. Default: the host name and process id."
)
@options.config
def worker(queue: str | None, concurrency: int, workdir: Path | None, name: str | None, config: str | None) -> int:
    """Start a worker that runs tasks sent from other machines.

    The worker takes jobs from the Temporal server under `engine` in ditto.yaml. After Ctrl-C, it has `drain_timeout`
    (30s by default) to finish its jobs. Press Ctrl-C again to exit now, and leave those jobs for another worker.

    \b
    Examples:
      ditto worker
      ditto worker --queue gpu --concurrency 2
    """
    import socket

    import trio

    from ditto.errors import DittoError
    from ditto.loader.settings import load_settings
    from ditto.views.lines import LinePrinter, to_stderr
    from ditto.views.text import one_line
    from ditto.workers.mode import check_temporal_extra
    from ditto.workflow.project import find_project

    settings = load_settings(find_project(config), {})
    if not settings.engine:
        raise DittoError("a worker needs `engine: {temporal: {address: HOST:PORT}}` in ditto.yaml")
    check_temporal_extra()
    from ditto.workers.service import Worker

    project, name = (workdir or settings.home).resolve(), name or f"{socket.gethostname()}-{os.getpid()}"
    progress = LinePrinter("info").print_progress
    service = Worker(settings, project, name, concurrency, lambda line: to_stderr(one_line(line, 400)), progress)
    trio.run(service.serve, queue or settings.engine.queue)
    return 0
