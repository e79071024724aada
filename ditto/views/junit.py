"""A run as JUnit XML: a test case for each task or item that did its own work."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ditto.errors import TaskError
from ditto.state.envelope import timestamp
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views import outcome
from ditto.views.text import error_line, harmless, one_line, readable
from ditto.words import shorten

_LONGEST_TEXT = 10_000  # CI servers refuse large reports


def as_xml(state: RunState) -> bytes:
    workflow = _text(state.setup.workflow)
    suite = Element("testsuite", name=workflow)
    SubElement(SubElement(suite, "properties"), "property", name="run_id", value=state.id)
    for case in _cases(state):
        case.set("classname", workflow)
        suite.append(case)
    tags = Counter(element.tag for element in suite.iter())
    totals = {"tests": tags["testcase"], "failures": tags["failure"], "errors": 0, "time": f"{state.duration:.3f}"}
    report = Element("testsuites", {key: str(total) for key, total in totals.items()})
    suite.attrib |= report.attrib | {"skipped": str(tags["skipped"])}
    if state.root.result.started:
        suite.set("timestamp", timestamp(state.root.result.started)[:19])
    report.append(suite)
    indent(report)
    return bytes(tostring(report, encoding="utf-8", xml_declaration=True)) + b"\n"


def _cases(state: RunState) -> Iterator[Element]:
    errors: dict[str, list[TaskError]] = {}
    for failure in outcome.failures(state):
        errors.setdefault(failure["task"] or "", []).append(failure)
    for task in state.root.walk():
        if task.address in errors or task.status.awaits_person or (task.parent and not task.children):
            yield _case(task, errors.get(task.address, []))


def _case(task: TaskState, errors: list[TaskError]) -> Element:
    case = Element("testcase", name=_text(task.address or "the run"), time=f"{task.duration or 0:.3f}")
    if errors:
        failure = SubElement(case, "failure", type=errors[0]["code"], message=_text(one_line(errors[0]["message"])))
        failure.text = _text("\n".join(map(error_line, errors)))
    elif not task.status.succeeded:
        why = task.progress.reason or ("not run" if task.status is Status.PENDING else task.status.replace("_", " "))
        SubElement(case, "skipped", message=_text(why))
    output = task.details.get("stdout") if task.output is None else readable(task.output)
    for tag, text in (("system-out", output), ("system-err", task.details.get("stderr"))):
        if text:
            SubElement(case, tag).text = _text(text)
    return case


def _text(text: str) -> str:
    """XML cannot hold control characters, U+FFFE or U+FFFF, even as character references."""
    return harmless(shorten(text, _LONGEST_TEXT)).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
