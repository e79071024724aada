"""Commands for writing a workflow."""

from typing import Any

import click

from ditto.cli import completion, options


@click.command()
@click.argument("files", nargs=-1, required=True, shell_complete=completion.files)
@click.option(
    "--format", "style", type=click.Choice(["text", "json", "github"]), default="text", help="How to print problems."
)
@options.config
def validate(files: tuple[str, ...], style: str, config: str | None) -> int:
    """Check workflows without running them. Settings, test files and recordings are known by their names."""
    from ditto.api.checking import problems_in
    from ditto.cli.output import print_json, print_verbatim, tell_github
    from ditto.views import problems as show
    from ditto.views.lines import to_stderr
    from ditto.words import count

    problems = list(dict.fromkeys(problem for file in files for problem in problems_in(file, config)))
    if style == "json":
        print_json({"valid": not problems, "problems": [show.as_json(problem) for problem in problems]})
    elif style == "github":
        print_verbatim(map(show.as_annotation, problems))
    else:
        verdict = count(len(problems), "problem") if problems else f"{count(len(files), 'file')} checked: no problems"
        to_stderr("\n".join([*map(show.as_text, problems), verdict]))
        tell_github(map(show.as_annotation, problems))
    return 2 if problems else 0


@click.command()
@click.argument("file", shell_complete=completion.files)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "markdown", "mermaid", "dot"]),
    default="text",
    help="How to print it.",
)
@click.option("--against", metavar="REF", help="Also show what has changed since this git commit or branch.")
@options.inputs
@options.model
@options.project
def plan(file: str, style: str, against: str | None, **more: Any) -> None:
    """Show what would run and in what order, with estimates from earlier runs. Runs nothing."""
    from ditto.api.team import Team
    from ditto.cli.output import print_json, print_lines
    from ditto.cli.values import gather_inputs
    from ditto.views import plan_formats

    sources = [more.pop(name) for name in ("literals", "input_files", "inputs_file")]
    team = Team.from_file(file, **more)
    made = team.plan(gather_inputs(team.workflow, *sources), against=against)
    if style == "json":
        print_json(made.as_json())
    else:
        print_lines(plan_formats.FORMATS[style](made))


@click.command()
@click.argument("name", type=click.Choice(["workflow", "settings", "test", "recording"]), default="workflow")
def schema(name: str) -> None:
    """Print the JSON Schema of a workflow, of ditto.yaml, of a test file or of a recording."""
    from ditto.cli.output import print_lines
    from ditto.specs.validation import schema_text

    print_lines([schema_text(name).rstrip()])


@click.command()
@click.argument("folder", default=".", type=click.Path(file_okay=False))
def init(folder: str) -> None:
    """Write a first workflow, and a ditto.yaml with a model that works here."""
    from ditto.cli.starter import write_starter

    click.echo("\n".join(write_starter(folder)), err=True)
