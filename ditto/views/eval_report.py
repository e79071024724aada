"""An eval's report for the terminal, as Markdown for a pull request, and as JUnit XML."""

import html
import re
from collections.abc import Iterator
from itertools import accumulate, takewhile
from xml.etree.ElementTree import Element, SubElement

from ditto.data import to_json
from ditto.evals import case_table
from ditto.evals.report import Report
from ditto.evals.results import REPORT, Answer, Results
from ditto.state.run import RunState
from ditto.views import eval_tables, junit
from ditto.views.eval_tables import Table
from ditto.views.plan_formats import markdown
from ditto.views.text import columns, error_line, one_line

_LONGEST_COMMENT = 60_000  # GitHub refuses a comment of over 65,536 characters
_FIGURES = re.compile(r"([0-9 ,%+()·→-]|[.$](?=[0-9])|to|m?s|p){0,120}")  # need no escapes, so stay readable as source


def report_in(state: RunState) -> Report | None:
    """None unless the run is an eval's, and has ended."""
    task = state.tasks.get(REPORT) if state.setup.request.evaluation and state.status.has_report else None
    report: Report | None = task.output if task and not state.error else None
    return report


def as_text(state: RunState, folder: str) -> Iterator[str]:
    """`folder` is the run's folder, as the user would type it."""
    report = _report(state)
    yield from _text_tables(eval_tables.main_tables(report))
    if report["notes"]:
        yield from (*(one_line(note, 1000) for note in report["notes"]), "")
    yield from _text_tables(_details(state, most_cases=5))
    if case_table.FILE in state.files.artifacts:
        yield f"Every case, with its answer and scores, is in {one_line(folder, 1000)}/{case_table.FILE}"
    yield from (one_line(line, 1000) for line in _verdicts(report))
    yield f"{_mark(report['passed'])} {one_line(eval_tables.headline(state.setup.workflow, report))}"


def as_markdown(state: RunState) -> Iterator[str]:
    report = _report(state)
    parts = [f"### {_mark(report['passed'])} {markdown(eval_tables.headline(state.setup.workflow, report))}\n"]
    if verdicts := [f"- {markdown(line)}\n" for line in _verdicts(report)]:
        parts.append("".join(verdicts))
    parts += (f"**{_cell(table.title)}**\n\n{_markdown_table(table)}" for table in eval_tables.main_tables(report))
    parts += (f"{markdown(note)}\n" for note in report["notes"])
    if case_table.FILE in state.files.artifacts:
        parts.append(f"Every case, with its answer and scores, is in {case_table.FILE} in the run's folder.\n")
    for table in _details(state, most_cases=10):
        title = html.escape(one_line(table.title)).replace("@", "@&#8203;")
        parts.append(f"<details><summary>{title}</summary>\n\n{_markdown_table(table)}\n</details>\n")
    fitting = len(list(takewhile(lambda size: size <= _LONGEST_COMMENT, accumulate(map(len, parts)))))
    yield from parts[:fitting]
    if fitting < len(parts):
        yield f"The rest is too long for a comment. See `ditto show {state.id}`."


def in_style(style: str, state: RunState, folder: str) -> Iterator[str]:
    return as_markdown(state) if style == "markdown" else as_text(state, folder)


def as_xml(state: RunState) -> bytes:
    """A suite for the checks that decide the exit status, and one for the cases of each variant."""
    report, results = _report(state), Results(state)
    suites: dict[str, list[Element]] = {"checks": []}
    for check in report["checks"]:
        suites["checks"].append(case := Element("testcase", name=junit.xml_text(check["name"])))
        if problem := check["problem"]:
            SubElement(case, "failure", message=junit.xml_text(one_line(problem))).text = junit.xml_text(problem)
    for name, variant in report["variants"].items():
        if name != results.setup["against"]:  # what failed at another commit is not this one's failure
            rates = [score for score, figures in variant["scores"].items() if figures["is_rate"]]
            cases = zip(results.keys, results.answers[name], strict=True)
            suites[f"variant {name}"] = [_test_case(key, repeats, rates) for key, repeats in cases]
    return junit.document(state, {f"{state.setup.workflow}: {name}": cases for name, cases in suites.items()})


def _report(state: RunState) -> Report:
    report = report_in(state)
    assert report
    return report


def _details(state: RunState, most_cases: int) -> Iterator[Table]:
    report, results = _report(state), Results(state)
    changed = (each for each in report["comparisons"] if each["better"] or each["worse"])
    yield from (eval_tables.changed_cases(results, each, most_cases) for each in changed)
    yield from eval_tables.wrong_cases(results, report, most_cases)
    yield from eval_tables.confusion_tables(report)


def _verdicts(report: Report) -> Iterator[str]:
    for check in report["checks"]:
        yield f"✗ {check['problem']}" if check["problem"] else f"✓ {check['name']}"


def _mark(passed: bool) -> str:
    return "✓" if passed else "✗"


def _text_tables(tables: Iterator[Table]) -> Iterator[str]:
    for table in tables:
        yield one_line(table.title)
        yield from (f"  {line}" for line in columns([[one_line(cell, 48) for cell in row] for row in table.rows]))
        yield ""


def _markdown_table(table: Table) -> str:
    headings, *rows = (f"| {' | '.join(map(_cell, row))} |\n" for row in table.rows)
    return f"{headings}{'|---' * len(table.rows[0])}|\n{''.join(rows)}"


def _cell(text: str) -> str:
    return text if _FIGURES.fullmatch(text) else markdown(one_line(text, 120))


def _test_case(key: str, repeats: tuple[Answer, ...], rates: list[str]) -> Element:
    case, faults = Element("testcase", name=junit.xml_text(key)), []
    if not all(answer.ran(score) for answer in repeats for score in (None, *rates)):
        junit.mark_skipped(case, "it did not run in full")
        return case
    for answer in repeats:
        faults += [error_line(answer.error)] if answer.error else []
        faults += (f"{score}: {error_line(error)}" for score, error in answer.score_errors.items())
        failed = (score for score in rates if score in answer.marks and not answer.marks[score]["score"])
        faults += (f"{score}: {to_json(answer.marks[score])}" for score in failed)
    if faults:
        failure = SubElement(case, "failure", message=junit.xml_text(one_line(faults[0])))
        failure.text = junit.xml_text("\n".join(faults))
    SubElement(case, "system-out").text = junit.xml_text("\n".join(map(eval_tables.answer_text, repeats)))
    return case
