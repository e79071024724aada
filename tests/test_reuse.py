"""The cache, recordings, replays and `--check`."""

import random
import shutil
import signal
import time

import pytest
from support.project import REPOSITORY, eventually
from support.servers import Say, calling, shell, working, write

TRANSLATE = """
    tasks:
      - id: translate
        for_each: {page: "{{ files('docs/*.md') }}", lang: [de, ja, no]}
        prompt: "To {{ item.lang }}: {{ item.page.text }}"
        write: "i18n/{{ item.lang }}/{{ item.page.name }}"
"""
RECORDING = "w.recording.yaml"


def pages(project, count):
    for n in range(count):
        project.write(f"docs/{n}.md", f"page {n}")
    project.write("w.yaml", TRANSLATE)


def test_three_edited_pages_of_400_cost_nine_calls_in_a_fresh_clone_too(project, run):
    pages(project, 400)
    assert run("--record", "--cache").calls == 1200
    for flag, text in (("--cache", "edited"), ("--record", "edited again")):
        for n in (7, 80, 399):
            project.write(f"docs/{n}.md", text)
        done = run(flag)
        assert (done.calls, done.json["stats"]["cached_calls"], project.read("i18n/no/80.md")) == (
            9,
            1191,
            f"re: To no: {text}",
        )
        shutil.rmtree(project / ".ditto")
    assert project.read(RECORDING).count("- task:") == 1200


AGENT = """
    agents: {x: {role: Clerk, tools: [read_file], params: {temperature: 0}}}
    tasks: [{id: a, agent: x, model: lab/m, prompt: go, schema: {type: array}, cache: true}]
"""


@pytest.mark.parametrize("flags", [(), ("--record", "--no-cache")])
@pytest.mark.parametrize(
    ("name", "old", "new", "calls"),
    [
        *(
            ("w.yaml", old, new, 2)
            for old, new in (
                ("go", "go on"),
                ("Clerk", "Cook"),
                ("lab/m", "lab/n"),
                ("array", "array, minItems: 1"),
                ("ure: 0", "ure: 1"),
            )
        ),
        ("in.txt", "one", "two", 1),
        ("w.yaml", "id: a,", "id: a, title: T, retries: 2,", 0),
    ],
)
def test_an_edit_is_never_answered_from_an_old_reply(project, model, run, flags, name, old, new, calls):
    model.answer = calling(("read_file", {"path": "in.txt"}))
    project.write("in.txt", "one")
    project.write("w.yaml", AGENT)
    assert run(*flags).calls == 2
    project.edit(old, new, name)
    done = run(*flags)
    assert (done.calls, done.output) == (calls, [project.read("in.txt")])


def test_no_cache_and_clean_ask_again(project, run):
    project.write("w.yaml", "tasks: [{id: g, cache: true, tasks: [{id: a, prompt: go}]}]")
    assert [run().calls, run().calls, run("--no-cache").calls] == [1, 0, 1]
    project.ditto("clean", "--cache")
    assert run().calls == 1


def test_requests_that_are_the_same_on_purpose_keep_their_own_replies(project, run, numbered):
    project.write(
        "w.yaml",
        "concurrency: 1\ntasks: [{id: a, for_each: [x, {n: 1}, {n: 1}], prompt: go, repeat: {until: round == 2, max: 2}}]",
    )
    first = run("--cache").output
    assert len(set(first)) == 3 and run("--cache").output == first
    project.edit("[x,", "[{n: 0}, x, x,")
    done = run("--cache")
    assert (done.calls, len(set(done.output)), [done.output[n] for n in (1, 3, 4)]) == (4, 5, first)


def test_only_the_replies_of_a_task_that_succeeded_are_reused(project, run, numbered):
    project.write("w.yaml", "tasks: [{id: a, prompt: go, cache: true, retries: 1, verify: [{that: output | int > 2}]}]")
    assert run("--record").failures == run("--replay").failures == {"a": "VERIFICATION_FAILED"}
    assert run("--record").output == run().output == run("--replay").output == "3"
    project.edit("> 2", "> 3")
    assert (run().output, run().calls) == ("4", 0)
    assert project.ditto("resume", "last", "--from", "a").out == "5\n"


def test_the_noise_of_a_failed_check_is_no_part_of_the_key(project, model, run):
    model.answer = working([write("out", "bad")], [write("out", "good")])
    project.write(
        "w.yaml",
        "agents: {x: {tools: write_file}}\ntasks: [{id: a, agent: x, prompt: go, write_scope: out, repairs: 1, verify: [{run: date +%N; grep good out}]}]",
    )
    assert run("--record").calls == 4
    (project / "out").unlink()
    assert (run("--replay").code, project.read("out"), len(model.requests)) == (0, "good", 4)


@pytest.mark.parametrize("pick", ["first", "{agent: x}"])
def test_the_recording_remembers_who_won(project, model, run, pick):
    model.answer = lambda asked: {"winner": "2", "reason": ""} if "<candidate" in asked.prompt else asked.prompt
    project.write("slow-1", "")
    project.write(
        "w.yaml",
        f"""
        agents: {{x: {{}}}}
        tasks: [{{id: a, prompt: "{{{{ candidate }}}}", verify: [{{run: "test ! -e slow-$(cat) || sleep 0.5"}}], best_of: {{count: 2, pick: {pick}}}}}]
    """,
    )
    assert run("--record").output == "2"
    recorded = project.read(RECORDING)
    (project / "slow-1").rename(project / "slow-2")
    again = run("--record")
    assert (run("--replay").output, again.output, again.calls, project.read(RECORDING)) == ("2", "2", 0, recorded)


def test_a_recording_is_the_same_whatever_the_order_and_reads_well(project, model, run):
    def answer(asked):
        time.sleep(random.random() / 50)
        return Say(f"line one\n{asked.prompt.replace('***', 'hidden')}\n", tokens=(random.randint(1, 99), 1))

    model.answer = answer
    pages(project, 4)
    project.write("docs/0.md", "a key: sk-canary-provider-key  \n")
    recorded = []
    for _ in range(2):
        run("--record", env={"OPENAI_API_KEY": "sk-canary-provider-key"})
        recorded.append(project.read(RECORDING))
        (project / RECORDING).unlink()
    assert recorded[0] == recorded[1] and "canary" not in recorded[0]
    assert (
        "  request: |\n    model: lab/m\n    [user]\n    To ja: page 1\n  reply: |\n    line one\n    To ja: page 1\n"
        in recorded[0]
    )


def test_only_a_full_run_drops_what_went_unused(project, run):
    pages(project, 3)
    run("--record")
    (project / "docs/2.md").unlink()
    counts = []
    for more in (("--limit", 1), ()):
        assert run("--record", *more).calls == 0
        counts.append(project.read(RECORDING).count("- task:"))
    assert counts == [9, 6]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_recording_loses_no_reply(project, run, number):
    running = project.start(
        "tasks: [{id: a, prompt: a}, {id: hold, run: 'touch held; until [ -e go ]; do sleep 0.01; done'}, {id: b, prompt: b}]",
        "--record",
    )
    project.await_file("held")
    running.signal(number)
    eventually(lambda: "Signal again" in running.err or not running.is_running)
    project.write("go", "")
    running.wait()
    assert (run("--record").calls, run("--replay").code) == (1, 0)


def test_a_replay_needs_no_key_and_a_miss_shows_the_difference(project, model, run):
    project.edit("    base_url", "    api_key_env: LAB_KEY\n    base_url", "ditto.yaml")
    project.write("w.yaml", "tasks: [{id: a, prompt: first draft}, {id: ship, run: echo shipped >> log}]")
    run("--record", env={"LAB_KEY": "k"})
    project.write(
        RECORDING, ("\ufeff" + project.read(RECORDING).replace("re: first", "reviewed").replace("\n", "\r\n")).encode()
    )
    assert (run("--replay").json["tasks"]["a"]["output"], project.lines("log")) == ("reviewed draft", ["shipped"] * 2)
    project.edit("first", "second")
    missed = run("--replay")
    assert (missed.failures, len(model.requests)) == ({"a": "REPLAY_MISS"}, 1)
    assert "-first draft\n+second draft" in missed.json["failures"][0]["message"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("  reply:", "<<<<<<< HEAD\n  reply:", f"{RECORDING}:11:1: this recording has a merge conflict"),
        ("  reply:", "  rely:", f"{RECORDING}:11:3: unknown key 'rely'"),
        ("'re: go'", "'re: go", f"{RECORDING}:11:"),
        ("format: 2", "format: 3", "has recording format 3"),
    ],
)
def test_a_damaged_recording_is_refused_and_left_alone(project, run, old, new, said):
    project.write("w.yaml", "tasks: [{id: a, prompt: go}]")
    run("--record")
    project.edit(old, new, RECORDING)
    damaged = project.read(RECORDING)
    for flag in ("--replay", "--record"):
        refused = run(flag)
        assert (refused.code, refused.calls, project.read(RECORDING)) == (2, 0, damaged) and said in refused.err


@pytest.mark.parametrize("stored", sorted((REPOSITORY / "tests/data").glob("recording-*")), ids=lambda path: path.name)
def test_a_recording_of_each_format_still_replays(project, stored):
    """Never record one of these again: add another."""
    shutil.copytree(stored, project.folder, dirs_exist_ok=True)
    assert project.ditto("run", "w.yaml", "--replay").json == [["one"], ["one"]]
    assert project.read(RECORDING) == (stored / RECORDING).read_text()


def snapshot(project):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in project.folder.rglob("*")}


def test_check_compares_what_would_be_written_and_touches_nothing(project, model, run):
    pages(project, 2)
    project.write(
        "w.yaml", TRANSLATE + "      - {id: deploy, run: touch deployed}\n    deliver: {run: touch delivered}"
    )
    run("--record")
    for name in ("delivered", "deployed"):
        (project / name).unlink()
    shutil.rmtree(project / ".ditto")
    assert run("--check").code == 0
    project.write("i18n/no/0.md", "by hand")
    project.edit("reply: 're: To de: page 0'", "reply: corrected", RECORDING)
    (project / "i18n/ja/1.md").unlink()
    before = snapshot(project)
    stale = run("--check")
    assert (stale.code, list(stale.json["differences"])) == (1, ["i18n/de/0.md", "i18n/ja/1.md"])
    assert "-re: To de: page 0\n+corrected" in stale.err and snapshot(project) == before
    project.write("docs/1.md", "changed")
    assert "Out of date: i18n/de/1.md, i18n/ja/1.md" in run("--check").err and len(model.requests) == 6


def test_a_dry_replay_runs_only_what_is_safe_and_in_a_copy(project, model, run):
    project.write(
        "lib/inner.yaml",
        "inputs: {f: {type: path, default: f.txt}}\ntasks: [{id: a, run: [sed, -i, s/a/b/, '{{ inputs.f }}']}, {id: b, value: '{{ read(inputs.f) }}', write: out}]",
    )
    project.write("lib/f.txt", "a")
    project.write("lib/out", "b")
    project.write("w.yaml", "tasks: [{id: sub, workflow: lib/inner.yaml, approval: true}]")
    refused = run("--check")
    assert (refused.code, refused.failures) == (1, {"sub.a": "NOT_SAFE"})
    project.edit("approval", "safe: true, approval")
    assert (run("--check").code, project.read("lib/f.txt")) == (0, "a")


def test_a_refused_tool_fails_the_task_rather_than_mislead_the_model(project, model, run):
    model.answer = calling(shell("echo hi"))
    project.write("w.yaml", "agents: {x: {tools: shell}}\ntasks: [{id: a, agent: x, prompt: go, write: out}]")
    run("--record")
    assert run("--check").failures == {"a": "NOT_SAFE"}


def test_the_answer_that_was_approved_is_the_one_recorded(project, model, run):
    model.script("first", "revised")
    project.run("tasks: [{id: a, prompt: go, approval: true, write: out}]", "--record")
    project.ditto("feedback", "r", "a", "Again.")
    project.resume()
    project.ditto("approve", "r", "a")
    assert (project.resume().output, run("--check").code, project.read(RECORDING).count("- task:")) == ("revised", 0, 1)


@pytest.mark.parametrize("check", ["that: output | length > 3", '{agent: x, prompt: "Is it good?"}'])
def test_a_revised_answer_that_passed_its_checks_is_replayed(project, model, run, check):
    passed = {"verdict": "pass", "reason": "Fine."}
    model.answer = lambda asked: passed if "Is it good?" in asked.last else f"draft {len(asked.messages)}"
    project.run(f"agents: {{x: {{role: Judge}}}}\ntasks:\n- id: a\n  prompt: go\n  verify:\n  - {check}", "--record")
    project.ditto("feedback", "r", "a", "Again.")
    assert project.resume().output == run("--replay").output == "draft 3"


@pytest.mark.parametrize("link", ["dependencies", "continue"])
def test_feedback_that_outlives_its_prompt_is_replayed(project, model, numbered, run, link):
    tasks = f"{{id: a, prompt: go}}, {{id: b, prompt: more, {link}: a}}, {{id: c, prompt: end, {link}: b}}"
    project.run(f"tasks: [{tasks}]", "--record")
    for task in ("b", "a"):
        project.ditto("feedback", "r", task, "Again.")
        done = project.resume()
    assert "Follow this feedback: Again." in model.requests[-2].last
    assert run("--replay").output == done.output


def test_the_cache_keeps_what_a_person_made_of_an_answer(project, model, run):
    workflow = (
        "tasks: [{id: a, for_each: [x, y], prompt: '{{ item }}', approval: true, cache: true, write: '{{ item }}'}]"
    )
    project.run(workflow)
    project.ditto("approve", "r", "a[x]", "--output", project.write("mine.txt", "Mine."))
    project.ditto("feedback", "r", "a[y]", "Again.")
    project.resume()
    project.ditto("approve", "r", "a[y]")
    assert project.resume().output == ["Mine.", "re: Again."]
    assert run().calls == 0
    project.ditto("approve", "last", "--all")
    project.ditto("resume", "last")
    assert [project.read(name) for name in "xy"] == ["Mine.", "re: Again."]
    assert run("--no-cache").calls == 2
