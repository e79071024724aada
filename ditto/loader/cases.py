"""Reads a `*.test.yaml` file."""

import re
from pathlib import Path

from ditto.data import Json
from ditto.formats.yaml_reader import Document, Where
from ditto.frozen import frozen
from ditto.kinds.plan.kind import PlanKind
from ditto.loader.conditions import ConditionChecker, Output
from ditto.specs.references import ReferenceChecker
from ditto.specs.validation import as_list, read_source, validated
from ditto.words import suggest
from ditto.workflow.definitions import Workflow
from ditto.workflow.project import AnyPath, absolute, shown
from ditto.workflow.references import Template

SUFFIXES = (".test.yaml", ".test.yml")


@frozen
class Case:
    name: str
    inputs: dict[str, Json]
    stubs: dict[str, Json]
    approve: list[str]
    expect: list[Template]


def open_test_file(path: Path) -> Document:
    document = validated(read_source(path, shown(path)), shown(path), "test")
    document.check()
    return document


def subject_of(document: Document, file: Path, config: AnyPath | None) -> tuple[Path, AnyPath | None]:
    """The workflow that a test file tests, and the settings file to use."""
    own = document.data.get("config")
    return absolute(file.parent / document.data["workflow"]), config or (own and file.parent / own)


def cases_in(document: Document, workflow: Workflow) -> list[Case]:
    """Raises InvalidFile if a case names a task that the workflow lacks, since it would then test nothing."""
    ids = {task.id: False for task in workflow.top.tasks}
    references = ReferenceChecker(document, workflow.inputs).inside(ids).adding("status", "output")
    hints = {"properties": {name: each.schema for name, each in workflow.inputs.items()}}
    cases, checker = [], ConditionChecker(document)
    lineage, names = ((workflow.top, workflow.root),), {"output": [Output(workflow.root, ())]}
    for index, data in enumerate(document.data["cases"]):
        where: Where = ("cases", index)
        for address in data.get("stubs", {}):
            check_address(address, workflow, (*where, "stubs", address), document)
        for position, address in enumerate(approve := as_list(data.get("approve"))):
            check_address(address, workflow, (*where, "approve", position), document)
        conditions = [
            references.condition(each, (*where, "expect", n)) for n, each in enumerate(as_list(data.get("expect")))
        ]
        if not document.problems:
            for position, (condition, _) in enumerate(conditions):
                checker.check(condition, (*where, "expect", position), lineage, names)
        implied = [] if any(("status",) in uses for _, uses in conditions) else ["{{ status == 'completed' }}"]
        inputs = document.reread((*where, "inputs"), hints) if "inputs" in data else {}
        cases.append(
            Case(data["name"], inputs, data.get("stubs", {}), approve, implied + [each for each, _ in conditions])
        )
    document.check()
    return cases


def check_address(address: str, workflow: Workflow, where: Where, document: Document) -> None:
    """Reports an address, such as `review[3].draft`, that names no task. Keys in brackets are not checked."""
    task = workflow.root
    for name in re.sub(r"\[.*?\](?=[.\[]|$)", "", address).split("."):
        if isinstance(task.body.kind, PlanKind):
            return  # the leader chooses these ids
        known = {inner.id: inner for inner in task.body.inner}
        if name not in known:
            document.report(where, f"unknown task '{name}'{suggest(name, known)}", at_key=True)
            return
        task = known[name]
