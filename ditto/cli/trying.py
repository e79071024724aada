"""The command that tries a provider."""

import click

from ditto.cli import options


@click.command("try")
@click.argument("model", required=False)
@options.config
def try_model(model: str | None, config: str | None) -> int:
    """Try a model's streaming, tools and schemas, with a few small calls.

    MODEL is PROVIDER/NAME or an alias. Default: the model in ditto.yaml.
    """
    from ditto.api.trial import run_trial
    from ditto.cli.output import print_lines
    from ditto.views.text import one_line

    trial = run_trial(model, config)
    print_lines([one_line(trial.title)])
    for finding in trial.findings:
        mark = "✗" if not finding.worked else "!" if finding.advice else "✓"
        print_lines([f"{mark} {finding.subject:<10} {one_line(finding.outcome)}"])
        print_lines([f"{'':<13}{one_line(each)}" for each in finding.advice])
    return 0 if all(finding.worked for finding in trial.findings) else 1
