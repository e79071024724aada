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
    return document(state, {state.setup.workflow: list(_cases(state))})


def document(state: RunState, suites: dict[str, list[Element]]) -> bytes:
    report, time = Element("testsuites"), f"{state.duration:.3f}"
    for name, cases in suites.items():
        suite = SubElement(report, "testsuite", name=xml_text(name))
        SubElement(SubElement(suite, "properties"), "property", name="run_id", value=state.id)
        for case in cases:
            case.set("classname", xml_text(name))
            suite.append(case)
        suite.attrib |= _totals(suite, time) | {"skipped": str(len(suite.findall("testcase/skipped")))}
        if state.root.result.started:
            suite.set("timestamp", timestamp(state.root.result.started)[:19])
    report.attrib |= _totals(report, time)
    indent(report)
    return bytes(tostring(report, encoding="utf-8", xml_declaration=True)) + b"\n"


def _totals(element: Element, time: str) -> dict[str, str]:
    tags = Counter(each.tag for each in element.iter())
    return {"tests": str(tags["testcase"]), "failures": str(tags["failure"]), "errors": "0", "time": time}


def _cases(state: RunState) -> Iterator[Element]:
    errors: dict[str, list[TaskError]] = {}
    for failure in outcome.failures(state):
        errors.setdefault(failure["task"] or "", []).append(failure)
    for task in state.root.walk():
        if task.address in errors or task.status.awaits_person or (task.parent and not task.children):
            yield _case(task, errors.get(task.address, []))


def _case(task: TaskState, errors: list[TaskError]) -> Element:
    case = Element("testcase", name=xml_text(task.address or "the run"), time=f"{task.duration or 0:.3f}")
    if errors:
        failure = SubElement(case, "failure", type=errors[0]["code"], message=xml_text(one_line(errors[0]["message"])))
        failure.text = xml_text("\n".join(map(error_line, errors)))
    elif not task.status.succeeded:
        why = task.reason or ("not run" if task.status is Status.PENDING else task.status.replace("_", " "))
        mark_skipped(case, why)
    output = task.details.get("stdout") if task.output is None else readable(task.output)
    for tag, text in (("system-out", output), ("system-err", task.details.get("stderr"))):
        if text:
            SubElement(case, tag).text = xml_text(text)
    return case


def mark_skipped(case: Element, reason: str) -> None:
    """Most readers show the attribute, but GitLab shows the element's text."""
    SubElement(case, "skipped", message=xml_text(reason)).text = xml_text(reason)


def xml_text(text: str) -> str:
    """XML cannot hold control characters, U+FFFE or U+FFFF, even as character references."""
    text = shorten(text, _LONGEST_TEXT).replace("[[ATTACHMENT|", "[[ ATTACHMENT|")  # GitLab would link to that file
    return harmless(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
