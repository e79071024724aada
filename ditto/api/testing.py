"""`ditto test`: each case is a dry replay, with stubs, and conditions on how it ends."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ditto.api.definition import Definition
from ditto.api.dry_runs import dry_run
from ditto.api.launch import Launch
from ditto.errors import Code, DittoError
from ditto.executors.replies import recordings
from ditto.executors.replies.entries import replies_to_record
from ditto.executors.replies.ordering import combined
from ditto.executors.replies.recordings import Recording
from ditto.executors.writing.writer import WriteOptions
from ditto.loader.cases import SUFFIXES, Case, cases_in, open_test_file, subject_of
from ditto.runtime.dry_run import DryRun
from ditto.runtime.mode import Prepared
from ditto.specs import inputs
from ditto.state.events import RunRequest
from ditto.state.patterns import closest
from ditto.state.run import RunState
from ditto.state.shapes import ReplyEntry
from ditto.tasks.namespace import OpenList
from ditto.tasks.sources import Sources
from ditto.templates.expectations import unmet
from ditto.views import outcome
from ditto.workflow.project import AnyPath, absolute, find_project, shown


@dataclass(frozen=True)
class CaseResult:
    file: str
    name: str
    problems: list[str]  # none if it passed


def run_tests(
    paths: Sequence[AnyPath] = (".",), *, record: bool = False, config: AnyPath | None = None
) -> Iterator[CaseResult]:
    """With `record`, calls that no recording answers go to the model, and are recorded beside the test file."""
    found = [file for path in paths for file in _test_files(absolute(path))]
    if not found:
        raise DittoError(f"there is no *{SUFFIXES[0]} file in {', '.join(map(str, paths))}")
    for file in dict.fromkeys(found):
        yield from _run_file(file, record, config)


def _test_files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path if path.name.endswith(SUFFIXES) else path.with_suffix(SUFFIXES[0])  # a workflow stands for its tests
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(SUFFIXES))


def _run_file(file: Path, record: bool, config: AnyPath | None) -> Iterator[CaseResult]:
    document = open_test_file(file)
    path, config = subject_of(document, file, config)
    definition = Definition(path, find_project(config, None, path), {}, {})
    options = RunRequest(model=document.data.get("model"), recording="record" if record else "replay", cache=False)
    workflow, _ = loaded = definition.load(options.model, None)
    own, all_passed = recordings.recording_of(file), True
    used: dict[str, ReplyEntry] = {}
    try:
        for case in cases_in(document, workflow):
            launch = Launch(
                definition, options._replace(inputs=inputs.anchored(workflow, case.inputs, file.parent)), "", loaded
            )
            launch = replace(launch, writes=WriteOptions("overwrite"))  # a case expects its own results in the files
            make_mode = partial(DryRun, stubs=case.stubs, approved=case.approve, recordings=(own,))
            with dry_run(launch, make_mode) as (state, prepared):
                problems = list(_problems(case, state, prepared))
            used |= {each.entry["key"]: each.entry for each in replies_to_record(state.root)}
            all_passed &= not problems
            yield CaseResult(shown(file), case.name, problems)
    except BaseException:
        all_passed = False
        raise
    finally:
        if record:
            shared = recordings.load(recordings.recording_of(path), resolve=True).replies
            new = {key: entry for key, entry in used.items() if key not in shared or "failed" in shared[key]}
            recordings.update(own, partial(_with_replies, new, keep_others=not all_passed))


def _with_replies(new: dict[str, ReplyEntry], now: Recording, *, keep_others: bool) -> Recording:
    """A reply that made a task fail never replaces a good one."""
    good = {key: entry for key, entry in now.replies.items() if "failed" not in entry}
    replies = {key: good.get(key, entry) if "failed" in entry else entry for key, entry in new.items()}
    return Recording(combined(replies, now.replies if keep_others else {}))


def _problems(case: Case, state: RunState, prepared: Prepared) -> Iterator[str]:
    failures = {outcome.failure_line(each): each for each in outcome.failures(state)}
    # A missing reply or a refused side effect fails the case, even if it expects the run to fail.
    if faults := [text for text, each in failures.items() if each["code"] in (Code.REPLAY_MISS, Code.NOT_SAFE)]:
        yield from faults
        return
    for address in case.stubs:
        if "[" in address and not any(closest([address], task) == address for task in state.tasks.values()):
            yield f"the stub for {address} matches no item"
    namespace = prepared.namespace.inside(OpenList(prepared.workflow.top, state.tasks, state.root))
    renderer = Sources(prepared.workspace, prepared.artifacts).renderer(
        namespace.adding(status=state.status.value, output=state.output)
    )
    if problems := [text for condition in case.expect if (text := unmet(condition, renderer))]:
        yield from problems
        yield from failures
        yield from (f"{address} awaits approval; list it under `approve`" for address in state.awaiting_approval)
        yield from (f"{address} awaits an answer; give it a stub" for address in state.awaiting_answer)
