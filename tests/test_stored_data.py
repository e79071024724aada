"""What each release stored still opens, and no work in it is done again. data/make_release.py saves the data."""

import hashlib
import json
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from support import newsletter
from support.project import REPOSITORY

from ditto.data import digest

RELEASES = sorted((REPOSITORY / "tests/data").glob("release-*"))

RESULT = {
    "brief": {"region": "north", "style": "Be brief."},
    "translate": ["the translate-fr", "the translate-de"],
    "survey": {"path": "notes/pears.md", "words": 5},
    "count": ["11", "22"],
    "polish": "the polish-2",
    "slogan": "the slogan-3",
    "quiet": "the announce-staff, post skipped",
    "tally": 14,
    "publish": [
        "the notice",
        ["the letter-ann", "the letter-bob"],
        "the banner",
        "shipped",
        "the announce-public, post completed",
        "printed",
    ],
    "farewell": "the farewell",
}
FILES = {
    "apples.txt": "the summary-apples",
    "banner.txt": "Fresh fruit\n",
    "ledger.txt": "opened\npaid\n",
    "notice.txt": "the notice",
    "pears.txt": "the summary-pears",
    "price.txt": "price 2\n",
}


def work(model="", commands="", requests=""):
    named = {"model": model, "command": commands, "request": requests}
    return Counter(f"{kind} {name}" for kind, names in named.items() for name in names.split())


# All that a run does, in four parts. `fix#3` is the third turn of that task's conversation.
CACHED = work(model="survey survey#2 survey#3 tone summary-apples summary-pears")
BEFORE_THE_KILL = work(
    model="translate-fr headline fix fix#2", commands="prepare charge count_words count-1 count-2", requests="/stock"
)
FROM_THE_KILL_TO_THE_APPROVALS = work(
    model="""
        translate-de fix#3 verdict polish-1 polish-2 slogan-1 slogan-2 slogan-3 pick announce-staff tally remark
        opening notice letter-ann letter-bob banner banner banner#2 banner#2 announce-public print
    """,
    commands="stage pack-1 pack-2 proof",
)
AFTER_THE_APPROVALS = work(model="farewell", commands="ship press remove-stage-7", requests="/post /deliver")
EVERYTHING = CACHED + BEFORE_THE_KILL + FROM_THE_KILL_TO_THE_APPROVALS + AFTER_THE_APPROVALS


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def work_done(project, model, web, release):
    """Sets up the release's project. Gives a function for the model calls, commands and requests made since."""
    shutil.copytree(release / "project", project.folder, dirs_exist_ok=True)
    model.answer, web.answer = newsletter.answer_as_model, newsletter.answer_as_service
    project.env |= newsletter.environment(web)

    def so_far():
        return work(
            model=" ".join(map(newsletter.name_of, model.requests)),
            # `probe` always fails, and a resume may retry a failure.
            commands=" ".join(name for name in project.lines("log") if name != "probe"),
            requests=" ".join(asked.path.partition("?")[0] for asked in web.requests),
        )

    return so_far


@pytest.fixture
def stored_runs(project, release, work_done):
    shutil.copytree(release / "runs", project / ".ditto/runs")
    with closing(sqlite3.connect(project / ".ditto/journal.db")) as db:
        db.executescript((release / "journal.sql").read_text())


def differences(old, new, where):
    """What of `old` is missing from `new`, or is not equal. A mapping may gain keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from differences(value, new[key], f"{where}.{key}") if key in new else [f"{where}.{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from differences(before, after, f"{where}[{index}]")
    elif where.endswith(".duration") and ".stats" not in where and old and new and new < old:
        return  # a task's duration no longer counts the time between runners
    elif where.endswith(".reason") and old is None and str(new).startswith(("waits for", "not started")):
        return  # a pending task now says why it has not started
    elif old != new:
        yield f"{where} was {old!r}, and is {new!r}"


def approve_and_resume(project, run, *flags, tasks=newsletter.APPROVALS):
    for task in tasks:
        approved = project.ditto("approve", run, task)
        assert approved.code == 0, approved.err
    return project.ditto("resume", run, "--json", *flags)


def run_anew(project, *flags):
    held = project.ditto("run", "w.yaml", "--run-id", "new", "-i", "edition=recorded", *flags)
    assert held.code == 4, held.err
    return approve_and_resume(project, "new", *flags)


def assert_complete(project, finished, edition):
    run = finished.json["run_id"]
    assert finished.output == RESULT
    assert {path.name: path.read_text() for path in (project / "out" / edition).iterdir()} == FILES
    assert project.artifact("report.json", run)["output"] == RESULT
    assert project.artifact("brief.json", run) == RESULT["brief"]
    assert project.read(f".ditto/runs/{run}/ann.txt") == "the letter-ann"


def test_stored_runs_show_all_that_they_showed(project, release, stored_runs):
    found = []
    for line in (release / "printed.jsonl").read_text().splitlines():
        look = json.loads(line)
        shown = project.ditto(*look["command"].split(), "--json")
        assert shown.raw, shown.err
        now = list(map(json.loads, shown.out.splitlines())) if look["command"].startswith("logs") else shown.json
        found += differences(look["printed"], now, f"`{look['command']}` ")
    assert found == []


def test_a_completed_run_repeats_nothing(project, stored_runs, work_done):
    assert_complete(project, project.ditto("resume", "completed", "--json"), "completed")
    assert (work_done(), project.lines("log")) == (work(), [])


def test_a_partial_run_repeats_only_its_failure_and_delivers_the_new_report(project, stored_runs, work_done, web):
    assert_complete(project, project.ditto("resume", "partial", "--json"), "partial")
    assert work_done() == work(model="translate-de", requests="/deliver")
    assert web.requests[0].json["output"] == RESULT


def test_a_waiting_run_does_only_what_was_behind_its_approvals(project, stored_runs, work_done):
    """The release gave the first approval, and no runner has yet taken it up."""
    assert_complete(project, approve_and_resume(project, "waiting", tasks=newsletter.APPROVALS[1:]), "waiting")
    assert work_done() == AFTER_THE_APPROVALS
    assert project.lines("log")[-1] == "remove-stage-7"


def test_a_waiting_run_goes_on_waiting_for_what_is_not_approved(project, stored_runs, work_done):
    assert project.ditto("resume", "waiting").code == 4
    assert work_done() == work()
    assert project.read(".ditto/runs/waiting/ann.txt") == "the letter-ann"
    assert_complete(project, approve_and_resume(project, "waiting", tasks=newsletter.APPROVALS[1:]), "waiting")
    assert work_done() == AFTER_THE_APPROVALS


def test_stopping_a_waiting_run_runs_its_cleanup(project, stored_runs, work_done):
    stopped = project.ditto("stop", "waiting")
    assert stopped.code == 0, stopped.err
    assert project.ditto("show", "waiting", "--json").json["status"] == "stopped"
    assert work_done() == work(commands="remove-stage-7")


def test_a_killed_run_repeats_only_the_calls_that_were_in_flight(project, stored_runs, work_done):
    held = project.ditto("resume", "killed")
    assert held.code == 4, held.err
    assert work_done() == FROM_THE_KILL_TO_THE_APPROVALS
    assert_complete(project, approve_and_resume(project, "killed"), "killed")
    assert work_done() == FROM_THE_KILL_TO_THE_APPROVALS + AFTER_THE_APPROVALS


def test_a_new_run_uses_the_stored_cache(project, stored_runs, work_done):
    assert_complete(project, run_anew(project), "recorded")
    assert work_done() == EVERYTHING - CACHED


def test_a_stored_recording_answers_every_model_call(project, release, work_done, model):
    project.write("w.yaml", newsletter.as_recorded(project.read("w.yaml")))
    shutil.copy(release / "w.recording.yaml", project.folder)
    assert_complete(project, run_anew(project, "--replay"), "recorded")
    assert model.requests == []
    assert work_done() == Counter({name: n for name, n in EVERYTHING.items() if not name.startswith("model ")})


@pytest.mark.parametrize("length", [0, 1, 256, 257, 512, 1000])
def test_a_list_of_any_length_has_the_hash_that_journals_hold(length):
    rows = [{"text": "é", "id": number} for number in range(length)]
    for parts in ([rows], ["completed", rows, [], None, rows]):
        assert digest(*parts) == hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
