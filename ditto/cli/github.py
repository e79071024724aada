"""What a run tells GitHub Actions when it ends."""

import os
from pathlib import Path

from ditto import limits
from ditto.api.result import RunResult
from ditto.cli.output import tell_github
from ditto.data import as_text
from ditto.views import github
from ditto.views.workflow_commands import annotation


def report(result: RunResult) -> None:
    tell_github(github.annotations(result.state, result.state.setup.file))
    _append("GITHUB_STEP_SUMMARY", "\n".join(github.job_summary(result.state)) + "\n")
    output = as_text(result.output) if result.has_output else ""
    if len(_encoded(output)) > limits.MIB:
        tell_github([annotation("warning", "the result is over 1 MiB, too large for a step output; see report.json")])
        output = ""
    values = {"status": result.status, "run_id": result.run_id, "output": output, "artifacts": result.artifacts}
    end = os.urandom(16).hex()  # no value can guess it, and so set another
    _append("GITHUB_OUTPUT", "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in values.items()))


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        try:
            with Path(path).open("ab") as file:
                file.write(_encoded(text))
        except OSError as error:
            tell_github([annotation("warning", f"cannot write {variable}: {error.strerror}")])


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")
