"""An eval's report and its cases, for the page."""

from typing import TypedDict

from ditto.data import as_text
from ditto.evals.report import Report
from ditto.evals.results import Answer, Results, item_of
from ditto.state.run import RunState
from ditto.views import eval_tables
from ditto.views.eval_report import report_in
from ditto.views.text import error_line, harmless
from ditto.web.watch import RunSnapshot
from ditto.words import shorten

_LONGEST_TEXT = 600  # a task's panel has the rest


class ScoreCell(TypedDict):
    task: str | None  # the address of the task that scored
    value: float | None  # None if it did not run
    note: str | None  # the judge's reason, or why there is no score


class AnswerCell(TypedDict):
    task: str | None
    text: str
    failed: bool
    scores: list[ScoreCell]


class CaseRow(TypedDict):
    key: str
    columns: dict[str, str]
    answers: list[list[AnswerCell]]  # by variant, then by repeat
    better: bool  # on any score, in any variant, than the baseline
    worse: bool


class EvalView(TypedDict):
    report: Report | None  # None until the run has ended
    tables: list[eval_tables.Table]
    confusion: list[eval_tables.Table]
    cases: list[CaseRow]


def evaluation(snapshot: RunSnapshot) -> EvalView:
    if not (report := report_in(snapshot.state)):
        return {"report": None, "tables": [], "confusion": [], "cases": []}
    results = Results(snapshot.state)
    better = {key for each in report["comparisons"] for key in each["better"]}
    worse = {key for each in report["comparisons"] for key in each["worse"]}
    rows: list[CaseRow] = [
        {
            "key": key,
            "columns": {name: _clipped(as_text(value)) for name, value in case.items() if name != "id"},
            "answers": [_cells(snapshot.state, results, name, index) for name in results.answers],
            "better": key in better,
            "worse": key in worse,
        }
        for index, (key, case) in enumerate(results.setup["cases"].items())
    ]
    tables, confusion = eval_tables.main_tables(report), eval_tables.confusion_tables(report)
    return {"report": report, "tables": list(tables), "confusion": list(confusion), "cases": rows}


def _cells(run: RunState, results: Results, variant: str, index: int) -> list[AnswerCell]:
    key, trials = results.keys[index], results.setup["variants"][variant]

    def score_cell(answer: Answer, score: str, fan_out: str) -> ScoreCell:
        task, error = item_of(run, fan_out, key), answer.score_errors.get(score)
        note = error_line(error) if error else answer.marks[score].get("reason") if score in answer.marks else None
        return {
            "task": task.address if task else None,
            "value": results.score_of(answer, score) if answer.ran(score) else None,
            "note": note and _clipped(note),
        }

    return [
        {
            "task": answer.task.address if answer.task else None,
            "text": _clipped(eval_tables.answer_text(answer)),
            "failed": bool(answer.error),
            "scores": [score_cell(answer, score, trial["scores"][score]) for score in results.scores],
        }
        for answer, trial in zip(results.answers[variant][index], trials, strict=True)
    ]


def _clipped(text: str) -> str:
    return harmless(shorten(text, _LONGEST_TEXT))
