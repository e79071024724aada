"""An eval's report as tables of text, which the terminal, Markdown and the web page all show."""

from collections.abc import Iterator
from typing import NamedTuple

from ditto.data import Json, as_text
from ditto.evals.cases import as_spelled, mentions
from ditto.evals.report import Comparison, Report, ScoreJson, VariantJson
from ditto.evals.results import Answer, Results
from ditto.views.figures import dollars
from ditto.views.text import error_line
from ditto.words import count, duration


class Table(NamedTuple):
    title: str
    rows: list[list[str]]  # the first has the headings


def headline(workflow: str, report: Report) -> str:
    cases = count(next(iter(report["variants"].values()))["cases"], "case")
    times = f", {report['repeat']} times each" if report["repeat"] > 1 else ""
    return f"{workflow} {'passed' if report['passed'] else 'failed'}: {cases}{times}"


def main_tables(report: Report) -> Iterator[Table]:
    variants = report["variants"]
    headings = ["Variant", *next(iter(variants.values()))["scores"], "Failed", "Cost", "Latency"]
    yield Table("Scores, with 95% intervals", [headings, *(_row(name, each) for name, each in variants.items())])
    if comparisons := report["comparisons"]:
        confidence = f"{round(100 * report['confidence'], 2):g}%"
        together = "" if confidence == "95%" else " (95% for all together)"
        headings = ["Variant", "Score", "Difference", "Better", "Worse", "Verdict"]
        rows = [_comparison_row(each, variants[each["variant"]]["scores"][each["score"]]) for each in comparisons]
        yield Table(f"Against {comparisons[0]['baseline']}, with {confidence} intervals{together}", [headings, *rows])


def confusion_tables(report: Report) -> Iterator[Table]:
    for name, variant in report["variants"].items():
        for score, figures in variant["scores"].items():
            if table := figures.get("confusion"):
                headings = ["expected ↓ got →", *next(iter(table.values()))]
                rows = [[label, *(f"{n:,}" if n else "·" for n in cells.values())] for label, cells in table.items()]
                yield Table(f"Expected and actual answers{_which(report, name, score)}", [headings, *rows])


def wrong_cases(results: Results, report: Report, most: int) -> Iterator[Table]:
    """For each variant and score, the cases that failed it or ended in an error."""
    labelled = results.setup["cases"].values()
    label_columns = {
        score: sorted(as_spelled([each.column for each in mentions("case", template, ()) if each.column], labelled))
        for score, template in results.setup["labels"].items()
    }
    not_input = {*as_spelled(["id"], labelled), *(column for columns in label_columns.values() for column in columns)}
    for name, variant in report["variants"].items():
        for score, figures in variant["scores"].items() if name != results.setup["against"] else ():
            cases = zip(results.keys, results.answers[name], strict=True)
            misses = {key: [each for each in repeats if _is_miss(each, score, figures)] for key, repeats in cases}
            if not (wrong := [key for key, answers in misses.items() if answers]):
                continue
            rows = [["Case", "Input", "Expected", "Answer", "Why"]]
            for key in wrong[:most]:
                case = results.setup["cases"][key]
                times = f" ({len(misses[key])} of {report['repeat']} times)" if report["repeat"] > 1 else ""
                seen = results.setup.get("seen") or case
                given = _columns_text(case, [column for column in case if column in seen and column not in not_input])
                label = _columns_text(case, label_columns.get(score, []))
                rows.append([key + times, given, *_what_went_wrong(misses[key][0], score, label)])
            used = [index for index in range(len(rows[0])) if index == 0 or any(row[index] for row in rows[1:])]
            some = f"The first {most} of " if len(wrong) > most else ""
            title = f"{some}{count(len(wrong), 'wrong case')}{_which(report, name, score)}"
            yield Table(title, [[row[index] for index in used] for row in rows])


def _is_miss(answer: Answer, score: str, figures: ScoreJson) -> bool:
    """A score that is any number has no pass mark, so only an error counts against it."""
    mark = answer.marks.get(score)
    return figures["is_rate"] and not mark["score"] if mark else answer.ran(score)


def _what_went_wrong(answer: Answer, score: str, label: str) -> list[str]:
    """What was expected, what was answered, and the judge's reason or the error."""
    if answer.error:
        return [label, "", error_line(answer.error)]
    if not (mark := answer.marks.get(score)):
        return [label, answer_text(answer), error_line(answer.score_errors[score])]
    if "got" in mark:
        return [as_text(mark["expected"]), as_text(mark["got"]), ""]
    return [label, answer_text(answer), mark.get("reason", "")]


def _columns_text(case: dict[str, Json], columns: list[str]) -> str:
    values = {column: as_text(case[column]) for column in columns if column in case}
    return "; ".join(text if len(values) == 1 else f"{column}: {text}" for column, text in values.items())


def _which(report: Report, variant: str, score: str) -> str:
    """The end of a table's title. It names the variant and the score only if there are others."""
    names = [f"variant {variant}"] if len(report["variants"]) > 1 else []
    names += [f"score {score}"] if len(report["variants"][variant]["scores"]) > 1 else []
    return f" ({', '.join(names)})" if names else ""


def changed_cases(results: Results, comparison: Comparison, most: int) -> Table:
    """Those that got worse come first."""
    names, score = (comparison["baseline"], comparison["variant"]), comparison["score"]
    position = {key: index for index, key in enumerate(results.keys)}
    scored = results.scored(names[0], score)
    rows = [["Case", "Change", *names]]
    for change, keys in (("worse", comparison["worse"]), ("better", comparison["better"])):
        for key in keys[:most]:
            both = [scored[position[key]], list(results.answers[names[1]][position[key]])]
            means = [sum(results.score_of(each, score) for each in repeats) / len(repeats) for repeats in both]
            # Show the repeats that differ most in the direction of the change.
            first, second = (max, min) if change == "worse" else (min, max)
            shown = [
                pick(repeats, key=lambda each: results.score_of(each, score))
                for pick, repeats in zip((first, second), both, strict=True)
            ]
            rows.append([key, f"{means[0]:.3g} → {means[1]:.3g}", *map(answer_text, shown)])
        if len(keys) > most:
            rows.append(["…", f"{len(keys) - most:,} more got {change}", "", ""])
    return Table(f"Cases where {names[1]} differs on {score}", rows)


def answer_text(answer: Answer) -> str:
    output: Json = answer.task.output if answer.task else None
    return error_line(answer.error) if answer.error else as_text(output)


def _row(name: str, variant: VariantJson) -> list[str]:
    cost, latency = variant["cost_usd"], variant["latency"]
    return [
        name,
        *map(_score_text, variant["scores"].values()),
        f"{variant['failed']:,}" + (f", and {variant['not_run']:,} not run" if variant["not_run"] else ""),
        "unknown" if cost is None else dollars(cost) if cost else "$0",
        f"{_time(latency['median'])} (p95 {_time(latency['p95'])})" if latency else "",
    ]


def _time(seconds: float) -> str:
    return f"{1000 * seconds:.0f}ms" if seconds < 0.9995 else duration(seconds)


def _score_text(score: ScoreJson) -> str:
    if score["mean"] is None:
        return "not measured"
    text = _estimate(score["mean"], score["low"], score["high"], ".1%" if score["is_rate"] else ",.4g")
    return f"{text}, {score['errors']:,} unscored" if score["errors"] else text


def _comparison_row(each: Comparison, score: ScoreJson) -> list[str]:
    low, high = each["low"], each["high"]
    verdict = "no clear difference"
    if low is not None and high is not None and (low > 0 or high < 0):
        verdict = "better" if low > 0 else "worse"
    difference = _estimate(each["difference"], low, high, "+.1%" if score["is_rate"] else "+,.4g")
    return [each["variant"], each["score"], difference, f"{len(each['better']):,}", f"{len(each['worse']):,}", verdict]


def _estimate(value: float, low: float | None, high: float | None, style: str) -> str:
    interval = "no interval" if low is None or high is None else f"{low:{style}} to {high:{style}}"
    return f"{value:{style}} ({interval})"
