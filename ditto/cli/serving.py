"""`ditto mcp`, which serves workflows to other agents."""

from typing import Literal

import click

from ditto.cli import options


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, shell_complete=options.complete_files)
@options.model
@click.option("--concurrency", type=click.IntRange(min=1), metavar="N", help="The most tasks at once in each run.")
@click.option(
    "--cache/--no-cache", default=None, help="Reuse model replies from earlier runs for every task, or for none."
)
@options.batch
@click.option("--record", is_flag=True, help="Keep model replies in each file's recording, reusing those that match.")
@click.option("--replay", is_flag=True, help="Take model replies only from each file's recording.")
@click.option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error", "silent"], case_sensitive=False),
    default="info",
    help="How much to say on stderr. Default: info.",
)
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
    config: str | None,
    state: str | None,
) -> None:
    """Serve workflows as MCP tools, over stdin and stdout.

    An MCP host, such as a coding agent or an editor, starts this command. The options apply to every run.
    """
    from importlib.util import find_spec

    from ditto.errors import DittoError

    if record and replay:
        raise DittoError("--record and --replay cannot go together")
    if not find_spec("mcp"):
        raise DittoError("`ditto mcp` needs the `mcp` extra; in ditto's folder, run: pip install '.[mcp]'")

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
        ),
    )
