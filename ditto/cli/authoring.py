"""Commands for writing and testing a workflow."""

import gc
from typing import Unpack

import click

from ditto.cli import options


@click.command()
@click.argument("files", nargs=-1, required=True, shell_complete=options.complete_files)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="The format of the list of problems. Default: text.",
)
@options.config
def validate(files: tuple[str, ...], style: str, config: str | None) -> int:
    """Check files for mistakes, without running anything.

    FILES can be workflows, ditto.yaml, test files, evals or recordings. ditto tells them apart by their names. It
    exits with status 2 if it finds a problem.

    \b
    Examples:
      ditto validate review.yaml
      ditto validate *.yaml --format json
    """
    from ditto.api.checking import problems_as_json, problems_in
    from ditto.cli.output import print_json, print_verbatim, tell_github
    from ditto.views.lines import to_stderr
    from ditto.views.text import harmless
    from ditto.views.workflow_commands import problem_annotation
    from ditto.words import count

    def warn(text: str) -> None:
        to_stderr(harmless(text))

    problems = list(dict.fromkeys(problem for file in files for problem in problems_in(file, config, warn)))
    if style == "json":
        print_json(problems_as_json(problems))
    elif style == "github":
        print_verbatim(map(problem_annotation, problems))
    else:
        verdict = count(len(problems), "problem") if problems else f"{count(len(files), 'file')} checked: no problems"
        to_stderr("\n".join([*(harmless(str(problem)) for problem in problems), verdict]))
        tell_github(map(problem_annotation, problems))
    return 2 if problems else 0


@click.command()
@click.argument("file", shell_complete=options.complete_files)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "markdown", "mermaid", "dot"]),
    default="text",
    help="The format of the plan. Default: text.",
)
@click.option("--against", metavar="REF", help="Also show what has changed since this git commit or branch.")
@click.option("--cache/--no-cache", default=None, help="Plan for a run with --cache or with --no-cache.")
@click.option("--record", is_flag=True, help="Plan for a run with --record, which reuses recorded replies.")
@options.inputs
@options.model
@options.batch
@options.workdir
@options.project
def plan(
    file: str,
    style: str,
    against: str | None,
    cache: bool | None,
    record: bool,
    literals: tuple[str, ...],
    input_files: tuple[str, ...],
    inputs_file: str | None,
    model: str | None,
    batch: bool | None,
    workdir: str | None,
    **project: Unpack[options.ProjectFlags],
) -> None:
    """Preview what a workflow would run, and what it would cost.

    ditto lists the tasks in order, counts the model calls and estimates their cost. It runs no task and calls no
    model.

    \b
    Examples:
      ditto plan review.yaml -i topic=tides
      ditto plan review.yaml --against main --format markdown
    """
    from ditto.api.team import Team
    from ditto.cli.output import print_json, print_lines
    from ditto.cli.values import gather_inputs
    from ditto.views import plan_formats

    gc.disable()  # nearly every object lives until this short command ends
    team = Team.from_file(
        file, model=model, cache=cache, batch=batch, recording="record" if record else None, workdir=workdir, **project
    )
    made = team.plan(gather_inputs(team.workflow, literals, input_files, inputs_file), against=against)
    if style == "json":
        print_json(made.as_json())
    else:
        print_lines(plan_formats.FORMATS[style](made))


@click.command()
@click.argument("name", type=click.Choice(["workflow", "settings", "test", "eval", "recording"]), default="workflow")
def schema(name: str) -> None:
    """Print the JSON Schema for one of ditto's file types.

    Give the schema to your editor to get completion and tooltips. The default is the schema for workflows. `settings`
    is the schema for ditto.yaml.

    \b
    Examples:
      ditto schema > workflow.schema.json
      ditto schema settings
    """
    from ditto.cli.output import print_lines
    from ditto.specs.validation import schema_text

    print_lines([schema_text(name).rstrip()])


@click.command()
@click.argument("folder", default=".", type=click.Path(file_okay=False))
def init(folder: str) -> None:
    """Create a first workflow and a ditto.yaml.

    ditto writes workflow.yaml in FOLDER, which defaults to the current folder. If the project has no ditto.yaml, it
    writes one that names a provider whose API key is set, or else a small local model.

    \b
    Examples:
      ditto init
      ditto init my-project
    """
    from ditto.cli.starter import write_starter

    click.echo("\n".join(write_starter(folder)), err=True)


@click.command()
@click.argument("paths", nargs=-1)
@click.option("--record", is_flag=True, help="Call the model for replies that are not recorded yet, and save them.")
@options.config
def test(paths: tuple[str, ...], record: bool, config: str | None) -> int:
    """Test workflows, with no API key and no side effects.

    ditto runs the cases in *.test.yaml files, using stubs and recorded model replies. PATHS are test files, or
    folders to search. The default is the current folder. ditto exits with status 1 if a case fails.

    \b
    Examples:
      ditto test
      ditto test review.test.yaml --record
    """
    from ditto.api.testing import run_tests
    from ditto.cli.output import print_lines
    from ditto.views.text import indented, one_line

    passed = failed = 0
    for case in run_tests(paths or (".",), record=record, config=config):
        if case.problems:
            failed += 1
        else:
            passed += 1
        mark = "✗" if case.problems else "✓"
        print_lines([f"{mark} {one_line(case.file)}: {one_line(case.name)}", *map(indented, case.problems)])
    print_lines([f"{passed} passed, {failed} failed"])
    return 1 if failed else 0
