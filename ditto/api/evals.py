"""`ditto.run_eval`."""

from dataclasses import dataclass, field
from typing import Unpack

from ditto.api.options import TeamOptions
from ditto.api.result import RunResult
from ditto.api.team import Team
from ditto.errors import DittoError
from ditto.evals.report import Comparison, Report, VariantJson
from ditto.views import eval_report
from ditto.workflow.project import AnyPath


@dataclass(frozen=True)
class EvalResult:
    passed: bool
    variants: dict[str, VariantJson]
    comparisons: list[Comparison]
    run: RunResult = field(repr=False)
    _markdown: str = field(repr=False)

    def as_json(self) -> Report:
        """What `--json` prints."""
        report: Report = self.run.output
        return report

    def as_markdown(self) -> str:
        return self._markdown


def run_eval(
    path: AnyPath,
    *,
    against: str | None = None,
    limit: int | None = None,
    repeat: int = 1,
    run_id: str | None = None,
    **options: Unpack[TeamOptions],
) -> EvalResult:
    """Runs an eval to its end, waiting for any batch. A `run_id` that exists is resumed."""
    if limit is not None and limit < 1:
        raise DittoError("`limit` must be at least 1")
    team = Team.from_eval(path, against=against, repeat=repeat, **options)
    result = team.run(run_id=run_id, limit=limit, wait=True)
    if not (report := eval_report.report_in(result.state)):
        raise DittoError(f"run {result.run_id} is {result.status}, so it has no report; resume it")
    markdown = "\n".join(eval_report.as_markdown(result.state)) + "\n"
    return EvalResult(report["passed"], report["variants"], report["comparisons"], result, markdown)
