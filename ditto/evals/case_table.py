"""Every answer of an eval with its case and its scores, as rows for a spreadsheet."""

from collections.abc import Iterator

from ditto.data import Json
from ditto.evals.results import Answer, Results
from ditto.state.run import RunState

FILE = "results.csv"


def rows_of(run: RunState) -> list[dict[str, Json]]:
    results = Results(run)
    parts = list(_parts_of_rows(results))
    # A failed answer lacks some columns, so they are gathered part by part to keep related ones together.
    columns = [name for same in zip(*parts, strict=True) for name in dict.fromkeys(k for part in same for k in part)]
    rows = ({name: value for part in row for name, value in part.items()} for row in parts)
    return [{name: row.get(name) for name in columns} for row in rows]


def _parts_of_rows(results: Results) -> Iterator[list[dict[str, Json]]]:
    for position, (key, case) in enumerate(results.setup["cases"].items()):
        for variant, cases in results.answers.items():
            for number, answer in enumerate(cases[position], start=1):
                yield [
                    {"case": key, "variant": variant, "repeat": number},
                    _spread("case", case),
                    _spread("output", answer.task.output) if answer.task and not answer.error else {},
                    *(_score(name, answer, results) for name in results.scores),
                    {"error": _errors(answer)},
                ]


def _spread(name: str, value: Json) -> dict[str, Json]:
    return {f"{name}.{key}": each for key, each in value.items()} if isinstance(value, dict) else {name: value}


def _score(name: str, answer: Answer, results: Results) -> dict[str, Json]:
    mark = answer.marks.get(name)
    reason = {f"scores.{name}.reason": mark["reason"]} if mark and "reason" in mark else {}
    return {f"scores.{name}": results.score_of(answer, name) if answer.ran(name) else None, **reason}


def _errors(answer: Answer) -> str:
    errors = {"": answer.error} if answer.error else {f"{name}: ": each for name, each in answer.score_errors.items()}
    return "\n".join(f"{score}{error['code']}: {error['message']}" for score, error in errors.items())
