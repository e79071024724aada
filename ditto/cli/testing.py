"""`test`."""

import click

from ditto.cli import options


@click.command()
@click.argument("paths", nargs=-1)
@click.option("--record", is_flag=True, help="Ask the model whatever no recording can answer, and keep the replies.")
@options.config
def test(paths: tuple[str, ...], record: bool, config: str | None) -> int:
    """Run the cases in *.test.yaml files, with no key and no side effects.

    PATHS are files, or folders to search. Default: this folder.
    """
    from ditto.api.testing import run_tests
    from ditto.cli.output import print_lines
    from ditto.views.text import indented, one_line

    passed = failed = 0
    for case in run_tests(paths or (".",), record=record, config=config):
        passed, failed = passed + (not case.problems), failed + bool(case.problems)
        print_lines(
            [
                f"{'✗' if case.problems else '✓'} {one_line(case.file)}: {one_line(case.name)}",
                *map(indented, case.problems),
            ]
        )
    print_lines([f"{passed} passed, {failed} failed"])
    return int(bool(failed))
