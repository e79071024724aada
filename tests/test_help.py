"""What `--help` shows."""

import shlex

import click
import pytest

from ditto.cli import ditto


def test_each_summary_fits_on_one_line_of_80_columns():
    lines = (
        click.Context(ditto, info_name="ditto", terminal_width=78).get_help().partition("Commands:\n")[2].splitlines()
    )
    assert [line.split(maxsplit=1) for line in lines] == [
        [name, command.help.splitlines()[0].rstrip(".")] for name, command in sorted(ditto.commands.items())
    ]


@pytest.mark.parametrize("name", ditto.commands)
def test_a_command_explains_its_options_and_has_examples_that_parse(name):
    command = ditto.commands[name]
    assert all(each.help for each in command.params if isinstance(each, click.Option))
    examples = command.help.partition("\b")[2].strip().splitlines()[1:]
    assert examples
    for example in examples:
        words = shlex.split(example.partition(" > ")[0])
        assert words[:2] == ["ditto", name]
        command.make_context(name, words[2:])
