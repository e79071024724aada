"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from ditto.cli import completion

Function = TypeVar("Function", bound=Callable[..., Any])


def combined(*options: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def apply(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


config = click.option(
    "--config",
    metavar="FILE",
    shell_complete=completion.files,
    help="The settings file. Default: the nearest ditto.yaml.",
)
project = combined(
    config,
    click.option(
        "--state",
        metavar="DIR",
        shell_complete=completion.files,
        help="The state folder. Default: .ditto beside ditto.yaml.",
    ),
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
inputs = combined(
    click.option("-i", "--input", "literals", metavar="NAME=VALUE", multiple=True, help="An input, taken literally."),
    click.option("--input-file", "input_files", metavar="NAME=PATH", multiple=True, help="An input, read from a file."),
    click.option(
        "--inputs",
        "inputs_file",
        metavar="FILE",
        shell_complete=completion.files,
        help="A YAML or JSON mapping of inputs.",
    ),
)
model = click.option("--model", metavar="PROVIDER/NAME", help="The model for every prompt.")
