"""A run as JUnit XML: a test case for each task or item that did its own work."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ditto.errors import TaskError
from ditto.state.events import timestamp
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views import outcome
from ditto.views.text import harmless, one_line, readable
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
    for record in state.root.walk():
        if record.address in errors or record.held or (record.parent and not record.children):
            yield _case(record, errors.get(record.address, []))


def _case(record: TaskState, errors: list[TaskError]) -> Element:
    case = Element("testcase", name=_text(record.address or "the run"), time=f"{record.duration or 0:.3f}")
    if errors:
        failure = SubElement(case, "failure", type=errors[0]["code"], message=_text(one_line(errors[0]["message"])))
        failure.text = _text("\n".join(f"{error['code']}: {error['message']}" for error in errors))
    elif not record.status.succeeded:
        why = record.progress.reason or (
            "not run" if record.status is Status.PENDING else record.status.replace("_", " ")
        )
        SubElement(case, "skipped", message=_text(why))
    said = record.details.get("stdout") if record.output is None else readable(record.output)
    for tag, text in (("system-out", said), ("system-err", record.details.get("stderr"))):
        if text:
            SubElement(case, tag).text = _text(text)
    return case


def _text(text: str) -> str:
    """XML cannot hold control characters, nor these two, even as references."""
    return harmless(shorten(text, _LONGEST_TEXT)).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
