"""`ditto mcp`, which serves workflows to other agents."""

import os
from typing import Literal

import click

from ditto.cli import options
from ditto.words import needs_extra


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, shell_complete=options.complete_files)
@options.execution
@options.workdir
@options.project
def mcp(
    files: tuple[str, ...],
    model: str | None,
    concurrency: int | None,
    cache: bool | None,
    batch: bool | None,
    record: bool,
    replay: bool,
    log_level: str,
    workdir: str | None,
    config: str | None,
    state: str | None,
) -> None:
    """Offer workflows as tools to an MCP client.

    Each FILE becomes one tool. Add this command to the settings of an MCP client, such as a coding agent or an
    editor. The client starts it, and talks to it over stdin and stdout. The options apply to every run that the
    client starts.

    \b
    Example:
      ditto mcp summarise.yaml review.yaml
    """
    from importlib.util import find_spec

    from ditto.errors import DittoError

    if record and replay:
        raise DittoError("--record and --replay cannot go together")
    if not find_spec("mcp"):
        raise DittoError(needs_extra("`ditto mcp`", "mcp"))

    from ditto.api.options import TeamOptions
    from ditto.mcp_server.server import serve

    recording: Literal["record", "replay"] | None = "record" if record else "replay" if replay else None
    serve(
        files,
        TeamOptions(
            config=config,
            state=state,
            model=model,
            concurrency=concurrency,
            cache=cache,
            batch=batch,
            recording=recording,
            log_level=log_level,
            workdir=workdir and os.path.abspath(workdir),
        ),
    )
