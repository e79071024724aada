"""The command that tries a provider."""

from typing import TYPE_CHECKING

import click

from ditto.cli import options

if TYPE_CHECKING:
    from ditto.api.trial import Finding


@click.command("try")
@click.argument("model", required=False)
@click.option("--batch", is_flag=True, help="Also send one call as a batch, and wait for it. That can take hours.")
@options.config
def try_model(model: str | None, batch: bool, config: str | None) -> int:
    """Try a model's streaming, tools and schemas, with a few small calls.

    MODEL is PROVIDER/NAME or an alias. Default: the model in ditto.yaml.
    """
    from ditto.api.trial import run_trial
    from ditto.cli.output import print_lines
    from ditto.views.text import one_line

    trial = run_trial(model, config)
    print_lines([one_line(trial.title)])
    for finding in trial.findings:
        _print_finding(finding)
    if not trial.findings[0].worked:
        return 1
    runs = [trial.stats]
    if batch:
        from ditto.api.batch_trial import try_batch

        finding, stats = try_batch(model, config)
        trial.findings.append(finding)
        runs += [stats] if stats else []
        _print_finding(finding)
    _print_finding(trial.cost(runs))
    return 0 if all(finding.worked for finding in trial.findings) else 1


def _print_finding(finding: "Finding") -> None:
    from ditto.cli.output import print_lines
    from ditto.views.text import one_line

    mark = "✗" if not finding.worked else "!" if finding.advice else "✓"
    print_lines([f"{mark} {finding.subject:<10} {one_line(finding.outcome)}"])
    print_lines([f"{'':<13}{one_line(each)}" for each in finding.advice])
