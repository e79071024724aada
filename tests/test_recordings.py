"""The recording and the cache as one store of replies, which loses none."""

import json
import random
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
import yaml
from support.project import REPOSITORY
from support.servers import Model, Response, Say

from ditto import limits
from ditto.executors.replies import recordings
from ditto.executors.replies.recordings import Recording

RECORDING = "w.recording.yaml"
HOLD = "{id: hold, run: 'touch held; until [ -e go ]; do sleep 0.01; done'}"


def recorded(project):
    return {entry["task"]: entry["reply"] for entry in yaml.safe_load(project.read(RECORDING))["replies"]}


def test_a_corrected_reply_comes_before_the_cache(project, run):
    project.run("tasks: [{id: a, prompt: go, cache: true, write: out}]", "--record")
    project.edit("re: go", "corrected", RECORDING)  # in the copy of the file too, as a search and replace does
    done = run()
    assert (done.calls, project.read("out"), run("--no-cache").output) == (0, "corrected", "re: go")


@pytest.mark.parametrize("flag", ["--cache", "--record"])
def test_a_renamed_task_or_item_keeps_its_own_replies(project, run, numbered, flag):
    project.write("w.yaml", "tasks: [{id: a, for_each: [x, y, z], prompt: go, repeat: {until: round == 2, max: 2}}]")
    first = run(flag).output
    for old, new in (("id: a", "id: b"), ("y,", "renamed,")):
        project.edit(old, new)
        done = run(flag)
        assert (done.calls, done.output) == (0, first)
    project.edit("[x,", "[y, x,")  # the reply that y had has moved
    done = run(flag)
    assert (done.calls, done.output[1:]) == (2, first)
    assert flag == "--cache" or len(recorded(project)) == 8


@pytest.mark.parametrize("flags", [(), ("--only", "b"), ("--limit", 1)])
def test_a_task_that_is_still_there_keeps_its_reply_to_itself(project, run, numbered, flags):
    project.write(
        "w.yaml", "defaults: {parallel: true}\ntasks: [{id: a, prompt: go}, {id: b, for_each: [x], prompt: go}]"
    )
    run("--cache")
    project.edit("[x]", "[new, x]")
    assert run("--cache", *flags).output[0] == "3"


def test_a_renamed_best_of_keeps_its_winner(project, model, run):
    project.write(
        "w.yaml",
        "tasks: [{id: a, prompt: '{{ candidate }}', verify: [{that: \"'3' in output\"}], best_of: {count: 3}}]",
    )
    run("--record")
    project.edit("id: a", "id: b")
    assert run("--replay").output == "re: 3"


def test_the_cache_tells_servers_apart(project, model, run):
    project.write("w.yaml", "tasks: [{id: a, prompt: go, cache: true}]")
    run()
    with Model() as other:
        other.script("from the other")
        project.edit(model.url, other.url, "ditto.yaml")
        assert run().output == "from the other"
        project.edit(f"{other.url}/v1", f"{model.url}/v1/", "ditto.yaml")
    assert (run().output, len(model.requests)) == ("re: go", 1)


def test_an_older_cache_entry_serves_and_then_belongs_to_its_server(project, model, run):
    project.write("w.yaml", "tasks: [{id: a, prompt: go, cache: true}]")
    run()
    with closing(sqlite3.connect(project / ".ditto/journal.db")) as db, db:
        entry = json.loads(db.execute("SELECT entry FROM replies").fetchone()[0]) | {"reply": "old"}
        del entry["request_key"]
        db.execute("UPDATE replies SET key = ?, entry = ?", (entry["key"], json.dumps(entry)))
    assert [run().output, run().output] == ["old", "old"]
    project.edit("/v1", "/v2", "ditto.yaml")
    assert run().output == "re: go"


def test_a_recording_of_format_1_is_upgraded_only_by_recording(project):
    shutil.copytree(REPOSITORY / "tests/data/recording-1", project.folder, dirs_exist_ok=True)
    project.edit("prompt: go", "prompt: go, write: '{{ index }}.json'")
    before = project.read(RECORDING)
    assert (project.ditto("run", "w.yaml", "--replay").code, project.read(RECORDING)) == (0, before)
    project.write("ditto.yaml", "providers: {openai: {base_url: 'http://127.0.0.1:9'}}")
    assert project.ditto("run", "w.yaml", "--record", env={"OPENAI_API_KEY": "k"}).code == 0
    project.edit("id: a", "id: renamed")
    assert project.ditto("run", "w.yaml", "--replay").json == [["one"], ["one"]]


ROWS = """
    on_failure: continue
    tasks:
      - {id: each, for_each: [a, b], prompt: "{{ item }}", fields: {n: integer}}
      - {id: all, value: "{{ tasks.each.results }}", write: all.json}
"""


@pytest.mark.parametrize(
    "answer",
    [Say("", "content_filter"), Say("{", "length"), "not JSON", "", Response({"error": {"message": "too long"}}, 400)],
    ids=["refused", "cut off", "wrong", "empty", "HTTP 400"],
)
def test_a_bad_answer_replays_alike_and_is_asked_for_again(project, model, run, answer):
    model.answer = lambda asked: answer if asked.prompt[0] == "b" else {"n": 1}
    project.write("w.yaml", ROWS)
    project.write("w.test.yaml", "workflow: w.yaml\ncases: [{name: c, expect: status == 'partial'}]")
    failures = run("--record").json["failures"]
    assert (run("--replay").json["failures"], run("--check").code, project.ditto("test").code) == (failures, 0, 0)
    project.edit("[a, b]", "[c, b]")
    assert (run("--record").code, list(recorded(project))) == (3, ["each[b]", "each[c]"])
    model.script({"n": 2})
    assert (run("--record").calls, run("--replay").code, "failed:" in project.read(RECORDING)) == (1, 0, False)


@pytest.mark.parametrize(
    ("old", "new"), [("each.results", "each.output"), ("fields:", "write: '{{ item }}.json', fields:")]
)
def test_check_fails_if_a_recorded_failure_keeps_a_file_out_of_date(project, model, run, old, new):
    model.answer = lambda asked: Say("", "content_filter") if asked.prompt[0] == "b" else {"n": 1}
    project.run(ROWS.replace(old, new), "--record")
    stale = run("--check")
    assert stale.code == 1 and "--record" not in stale.err


def test_a_fault_of_the_provider_is_not_recorded_and_costs_no_good_reply(project, model, run):
    project.run("tasks: [{id: a, prompt: go}]", "--record")
    before = project.read(RECORDING)
    for answer in (Response("no", 401), Say("", "content_filter")):
        model.script(answer)
        assert (project.resume("--from", "a").code, project.read(RECORDING)) == (1, before)


def test_several_at_once_lose_nothing(project, model):
    tasks = [
        {"id": f"t{n}", "for_each": "{{ range(30) }}", "prompt": f"{n} {{{{ item }}}}", "parallel": True}
        for n in range(6)
    ]
    project.write("w.yaml", {"tasks": tasks})
    runs = [project.spawn("run", "w.yaml", "--record", "--only", f"t{n}", "--state", f"s{n % 3}") for n in range(6)]
    assert ([each.wait().code for each in runs], len(recorded(project))) == ([0] * 6, 180)


def test_what_others_record_or_correct_during_a_run_stays(project, run):
    workflow = f"inputs: {{x: string}}\ntasks: [{{id: a, prompt: same}}, {{id: b, prompt: '{{{{ inputs.x }}}}', context: []}}, {HOLD}]"
    project.write("w.yaml", workflow)
    run("--record", "--only", "a", "-i", "x=one")
    running = project.start(workflow, "--record", "-i", "x=one")
    project.await_file("held")
    run("--record", "--only", "b", "-i", "x=two")
    project.edit("re: same", "corrected", RECORDING)
    project.write("go", "")
    running.wait()
    assert [each["reply"] for each in recordings.load(project / RECORDING).replies.values()] == [
        "corrected",
        "re: one",
        "re: two",
    ]


@pytest.mark.parametrize("flag", ["--replay", "--cache", "--check"])
def test_a_killed_recording_serves_whatever_comes_next(project, model, run, flag):
    running = project.start(f"tasks: [{{id: a, prompt: go, write: out}}, {HOLD}]", "--record")
    project.await_file("held")
    running.signal(signal.SIGKILL)
    running.wait()
    project.write("go", "")
    project.write("other.yaml", "tasks: [{id: a, value: 1}]")
    project.ditto("run", "other.yaml")
    assert (run(flag).code, len(model.requests)) == (0, 1)
    assert flag == "--check" or (recorded(project), "- path: out" in project.read(RECORDING)) == ({"a": "re: go"}, True)


def small_limits():
    limits.VALUES = 100


def test_a_recording_has_no_limit(project, model, run):
    entry = {"task": "other", "key": "k", "request": "", "reply": "x" * limits.PAYLOAD_BYTES}
    project.run("tasks: [{id: a, prompt: go}]", "--record")
    recordings.update(project / RECORDING, lambda now: Recording({**now.replies, "k": entry}))
    assert run("--replay", setup=small_limits).output == "re: go"


def test_any_text_comes_back_exactly_with_a_line_for_each_of_its_own(tmp_path):
    rng = random.Random(0)
    parts = [
        *"\n\n\n  \t\r'\"\\#:-|>%é😀\0\x85\u2028\ufeff\xa0",
        "no",
        "null",
        "1e5",
        "---",
        "a: b",
        "word",
        "0b" + "1" * 30,
    ]
    texts = ["".join(rng.choices(parts, k=rng.randint(0, 6))) for _ in range(5000)]
    entries = {
        f"k{n}": {
            "task": "",
            "key": f"k{n}",
            "request": text,
            "reply": text,
            "tool_calls": [{"id": text, "name": "", "arguments": ""}],
        }
        for n, text in enumerate(texts)
    }
    recordings.update(path := tmp_path / RECORDING, lambda now: Recording(entries))
    assert recordings.load(path).replies == entries
    assert yaml.load(path.read_text(), yaml.CSafeLoader)["replies"] == list(entries.values())
    recordings.update(path, lambda now: Recording({"k": entries["k0"] | {"reply": "a  \n\tb 😀\nc"}}))
    assert '  reply: "a  \\n\\\n    \\tb 😀\\n\\\n    c"\n' in path.read_text()
