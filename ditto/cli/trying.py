"""The command that tries a provider."""

from typing import TYPE_CHECKING

import click

from ditto.cli import options

if TYPE_CHECKING:
    from ditto.api.trial import Finding


@click.command("try")
@click.argument("model", required=False)
@click.option("--batch", is_flag=True, help="Also test the batch API with one call. This can take hours.")
@options.config
def try_model(model: str | None, batch: bool, config: str | None) -> int:
    """Check that a model works with ditto.

    ditto makes a few small calls to test streaming, tools and structured answers, and suggests a fix for what fails.
    The provider charges for these calls as usual. MODEL is PROVIDER/NAME or an alias. The default is the model in
    ditto.yaml.

    \b
    Examples:
      ditto try
      ditto try ollama/qwen3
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
