"""`ditto ui`, which serves the web page."""

from typing import Unpack

import click

from ditto.cli import options
from ditto.words import needs_extra

_EXTRA = ("hypercorn", "sse_starlette", "starlette")


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The port to use. Default: any free port."
)
@click.option("--no-open", is_flag=True, help="Print the page's address without opening a browser.")
@options.project
def ui(port: int, no_open: bool, **project: Unpack[options.ProjectFlags]) -> None:
    """Open a web page to watch runs and review their results.

    In the page, you can approve results, answer questions, and pause or stop runs. Only this machine can reach it.
    Press Ctrl-C to stop serving the page. Your runs are not affected.

    \b
    Examples:
      ditto ui
      ditto ui --port 8000 --no-open
    """
    from importlib.util import find_spec

    from ditto.errors import DittoError

    if not all(map(find_spec, _EXTRA)):
        raise DittoError(needs_extra("`ditto ui`", "ui"))

    import threading
    import webbrowser

    from ditto.web.server import serve
    from ditto.workflow.project import find_project

    def announce(url: str) -> None:
        click.echo(url)
        click.echo("Anyone with this address can control your runs. Ctrl-C stops the page, but not the runs.", err=True)
        if not no_open:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    serve(find_project(**project), port, announce)
