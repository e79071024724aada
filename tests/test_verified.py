"""Checks, repairs, candidates, and what becomes of the user's files."""

import itertools
import json
import signal
import subprocess
import threading

import pytest
from support.project import eventually
from support.servers import Say, calling, shell, working, write


def workflow(*, more=(), agents=None, **keys):
    task = {"id": "fix", "agent": "coder", "prompt": "Fix it.", "write_scope": ["src/"], **keys}
    tools = ["read_file", "write_file", "edit_file", "shell"]
    return json.dumps(
        {"agents": {"coder": {"tools": tools}, "judge": {"role": "Judge"}} | (agents or {}), "tasks": [task, *more]}
    )


def tree(project):
    return {
        str(path.relative_to(project.folder)): path.read_bytes()
        for path in (project / "src").rglob("*")
        if path.is_file()
    }


def evidence(done, kind, task="fix"):
    return [entry for entry in done.json["tasks"][task]["evidence"] if entry["type"] == kind]


def is_judge(asked):
    return "Judge" in asked.messages[0]["content"]


GOOD = {"run": "grep good src/a.txt"}


@pytest.fixture(autouse=True)
def before(project):
    project.write("src/a.txt", "old\n")
    project.write("src/gone.txt", "going")
    return tree(project)


def test_work_that_passes_is_applied_with_its_evidence(project, model):
    project.write("src/dos.txt", b"\xef\xbb\xbfone\r\ntwo\r\n")
    edit = ("edit_file", {"path": "src/dos.txt", "old": "one\ntwo", "new": "one\n2"})
    model.answer = working(
        [write("src/a.txt", "good\n"), edit, shell("rm src/gone.txt; printf '\\0\\377' > src/run; chmod +x src/run")]
    )
    checks = [
        {"that": "output == 'done'"},
        {"run": "grep done; touch built src/junk"},
        {"run": "test -e built; exit 2", "exit": 2},
        GOOD,
    ]
    done = project.run(workflow(verify=checks))
    assert tree(project) == {"src/a.txt": b"good\n", "src/dos.txt": b"\xef\xbb\xbfone\r\n2\r\n", "src/run": b"\0\xff"}
    assert ((project / "src/run").stat().st_mode & 0o100, (project / "built").exists()) == (0o100, False)
    assert [entry["verdict"] for entry in evidence(done, "check")] == ["pass"] * 4
    assert [entry["status"] for entry in evidence(done, "change")] == ["modified", "modified", "deleted", "added"]
    shown = project.ditto("show", "r", "fix").out
    assert all(words in shown for words in ("-old", "+good", "rm src/gone.txt", "grep good src/a.txt"))
    assert (project.resume().code, len(model.requests)) == (0, 2)


def test_contract_repair_and_reset(project, model):
    drafts = iter(
        [
            [write("src/a.txt", "bad"), write("src/stray", "x")],
            [write("src/a.txt", "worse")],
            [write("src/a.txt", "good")],
        ]
    )

    def answer(asked):
        if is_judge(asked):
            return {"verdict": "pass", "reason": "It holds."} if "<answer>" in asked.prompt else "It must say good."
        return "done" if asked.messages[-1]["role"] == "tool" else Say(calls=next(drafts))

    model.answer = answer
    done = project.run(
        workflow(
            contract={"agent": "judge"},
            verify=[{"run": "cat src/a.txt; grep -q good src/a.txt"}, {"agent": "judge"}],
            repairs=1,
            resets=1,
        )
    )
    assert tree(project) == {"src/a.txt": b"good", "src/gone.txt": b"going"}
    _, first, _, repair, _, afresh, _, judging = model.requests
    assert (
        "It must say good." in first.prompt
        and "bad\n(exit status 1, not 0)" in repair.last
        and afresh.messages == first.messages
    )
    assert "It must say good." in judging.prompt and "+good" in judging.prompt
    assert [(entry["round"], entry["verdict"]) for entry in evidence(done, "check")] == [
        (1, "fail"),
        (2, "fail"),
        (3, "pass"),
        (3, "pass"),
    ]


def test_work_that_fails_leaves_only_a_patch(project, model, before):
    model.answer = working([write("src/a.txt", "bad"), write("src/new/b.txt", "b\n"), shell("rm src/gone.txt")])
    done = project.run(workflow(verify=[GOOD], retries=1, write="answer.txt"))
    assert (done.failures, tree(project), (project / "answer.txt").exists()) == (
        {"fix": "VERIFICATION_FAILED"},
        before,
        False,
    )
    subprocess.run(["git", "apply", ".ditto/runs/r/fix.patch"], cwd=project.folder, check=True)
    assert tree(project) == {"src/a.txt": b"bad", "src/new/b.txt": b"b\n"}


@pytest.mark.parametrize(
    ("verdict", "code"),
    [
        ("PASS, surely", 1),
        ({"verdict": "passed", "reason": ""}, 1),
        ({"verdict": "fail", "reason": "no"}, 1),
        ({"verdict": "blocked", "reason": "no data"}, 4),
    ],
)
def test_only_a_judges_clear_pass_passes(project, model, before, verdict, code):
    work = working([write("src/a.txt", "good")])
    model.answer = lambda asked: verdict if is_judge(asked) else work(asked)
    assert (project.run(workflow(verify=[{"agent": "judge"}])).code, tree(project)) == (code, before)


def test_a_judge_with_a_shell_breaks_only_its_own_copy(project, model):
    work, attack = (
        working([write("src/a.txt", "good")]),
        working([shell("cat src/a.txt; rm -r src; touch mess")], say={"verdict": "pass", "reason": ""}),
    )
    model.answer = lambda asked: (attack if is_judge(asked) else work)(asked)
    done = project.run(
        workflow(verify=[{"agent": "judge"}, GOOD], agents={"judge": {"role": "Judge", "tools": ["shell"]}})
    )
    assert (done.code, evidence(done, "command")[0]["output"]) == (0, "good")
    assert (tree(project), (project / "mess").exists()) == ({"src/a.txt": b"good", "src/gone.txt": b"going"}, False)


@pytest.mark.parametrize(
    ("task", "code"),
    [
        ("value: 3, verify: [{that: output > 2}]", 0),
        ("value: 1, verify: [{that: output > 2}]", 1),
        ("run: echo x > src/a.txt, write_scope: src, verify: [{run: 'false'}]", 1),
    ],
)
def test_other_kinds_are_verified_too(project, before, task, code):
    assert (project.run(f"tasks: [{{id: a, {task}}}]").code, tree(project)) == (code, before)


def test_a_file_that_the_user_edits_meanwhile_is_never_overwritten(project, model):
    def answer(asked):
        if asked.messages[-1]["role"] != "tool":
            return Say(calls=[write("src/a.txt", "good"), write("src/other.txt", "new")])
        project.write("src/a.txt", "mine")
        return "done"

    model.answer = answer
    done = project.run(workflow())
    assert (done.failures, tree(project)) == (
        {"fix": "WRITE_CONFLICT"},
        {"src/a.txt": b"mine", "src/gone.txt": b"going"},
    )
    assert "+good" in project.read(".ditto/runs/r/fix.patch")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_draft_survives_a_crash_and_leaves_nothing_behind(project, model, before, tmp_path, number):
    def answer(asked):
        if len(model.requests) == 2:
            model.closing.wait()
        return working([shell("echo $RANDOM >> src/a.txt; echo good >> src/a.txt")])(asked)

    model.answer = answer
    project.append("ditto.yaml", "drain_timeout: 0")
    (temporary := tmp_path / "tmp").mkdir()
    running = project.start(workflow(verify=[GOOD]), env={"TMPDIR": str(temporary)})
    eventually(lambda: len(model.requests) == 2)
    running.signal(number)
    running.wait()
    assert tree(project) == before
    eventually(lambda: not list(temporary.iterdir()))
    assert project.resume().code == 0
    assert (len(project.lines("src/a.txt")), len(project.events("effect_finished"))) == (3, 6)


def test_a_crash_while_changes_are_applied_ends_with_all_of_them(project, model):
    model.answer = working([shell("for n in $(seq 400); do echo $n > src/f$n; done")])
    running = project.start(workflow(best_of={"count": 2}))
    eventually((project / "src/f1").exists)
    running.signal(signal.SIGKILL)
    running.wait()
    calls = len(model.requests)
    assert (project.resume().code, len(tree(project)), len(model.requests)) == (0, 402, calls)


def test_approval_shows_the_diff_before_it_is_applied_and_feedback_builds_on_it(project, model, before):
    model.answer = working([write("src/a.txt", "good\n")], [shell("echo more >> src/a.txt")])
    assert "+good" in project.run(workflow(approval=True)).err
    project.ditto("feedback", "r", "fix", "More.")
    assert "+more" in project.resume().err and tree(project) == before
    project.ditto("approve", "r", "fix")
    assert (project.resume().code, project.read("src/a.txt")) == (0, "good\nmore\n")


def candidates(model, scripts, choice=None):
    """Each candidate runs its script. All of them write before any is checked."""
    together = threading.Barrier(len(scripts), timeout=20)

    def answer(asked):
        if is_judge(asked):
            return {"winner": choice, "reason": "Neatest."}
        if asked.messages[-1]["role"] != "tool":
            return Say(calls=[shell(scripts[int(asked.prompt.split()[0]) - 1])])
        together.wait()
        return asked.prompt.split()[0]

    model.answer = answer


@pytest.mark.parametrize(
    ("pick", "winner"), [("fewest_changes", "2"), ("fastest_checks", "3"), ({"agent": "judge"}, "3")]
)
def test_only_the_winners_changes_are_applied(project, model, pick, winner):
    scripts = [
        "echo bad > src/a.txt",
        "echo good > src/a.txt; echo 1 > src/delay",
        "echo good > src/a.txt; echo 0 > src/delay; seq 9 > src/long",
    ]
    candidates(model, scripts, winner)
    check = {"run": "grep good src/a.txt; sleep $(cat src/delay); ! ls ../..; ls src"}
    done = project.run(workflow(prompt="{{ candidate }} go", verify=[check], best_of={"count": 3, "pick": pick}))
    assert (done.output, done.failures, evidence(done, "winner")[0]["candidate"]) == (winner, {}, winner)
    assert sorted(tree(project)) == ["src/a.txt", "src/delay", "src/gone.txt", *["src/long"] * (winner == "3")]
    seen = [project.show(f"fix[{n}]")["evidence"][1]["output"] for n in (2, 3)]
    assert ["long" in each for each in seen] == [False, True]


def test_the_first_to_pass_cancels_the_rest_and_their_spend_counts(project, model):
    candidates(model, ["echo 60 > src/delay", "echo 0 > src/delay"])
    done = project.run(
        workflow(
            prompt="{{ candidate }} go",
            verify=[{"run": "sleep $(cat src/delay)"}],
            best_of={"count": 2},
            more=[{"id": "gate", "run": "test -e open"}],
        )
    )
    assert [task["status"] for task in done.json["tasks"]["fix"]["tasks"].values()] == ["skipped", "completed"]
    project.write("open", "")
    again = project.resume()
    assert (again.json["tasks"]["fix"]["output"], again.json["stats"]["calls"], project.read("src/delay")) == (
        "2",
        4,
        "0\n",
    )


def test_with_no_passing_candidate_nothing_changes(project, model, before):
    model.answer = working([write("src/a.txt", "bad")])
    done = project.run(workflow(verify=[GOOD], best_of={"count": 2}), "--concurrency", 1)
    assert (done.failures, tree(project)) == ({"fix": "VERIFICATION_FAILED"}, before)
    model.answer = working([write("src/a.txt", "good")])
    assert (project.resume().code, project.read("src/a.txt")) == (0, "good")


def test_commands_as_candidates(project):
    done = project.run(
        "tasks: [{id: a, run: 'echo $N > n; echo $N', env: {N: '{{ candidate }}'}, verify: [{run: grep 2 n}], best_of: {count: 3}}]"
    )
    assert (done.output, project.read("n")) == ("2", "2\n")


def test_overlapping_scopes_take_turns_and_others_do_not(project):
    def task(name, scope, script="sleep 0.1"):
        return {"id": name, "run": script, "write_scope": scope}

    meet = "touch {0}/here; until [ -e {1}/here ]; do sleep 0.01; done"
    nested = {
        "id": "g",
        "write_scope": "src/deep/",
        "tasks": [task("x", "src/deep/x/"), {"id": "y", "run": "touch src/deep/y; ! touch src/y"}],
    }
    tasks = [
        task("a", "src"),
        task("b", "src/a.txt"),
        nested,
        task("p", "p/", meet.format("p", "pq")),
        task("pq", "pq/", meet.format("pq", "p")),
    ]
    assert project.run(json.dumps({"defaults": {"parallel": True, "timeout": 20}, "tasks": tasks})).code == 0
    order = [
        (event["type"], event["task"])
        for event in project.events()
        if event["type"] in ("task_started", "task_finished")
    ]
    for one, other in (("a", "b"), ("a", "g"), ("g.x", "g.y")):
        turns = [name for _, name in order if name in (one, other)]
        assert len(list(itertools.groupby(turns))) == 2


def test_a_nested_scope_must_lie_within_its_parents(project):
    assert project.run(
        "tasks: [{id: g, write_scope: src, tasks: [{id: a, run: 'true', write_scope: other/}]}]"
    ).failures == {"g.a": "WRITE_SCOPE_VIOLATION"}


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("grep -q failed && echo good > src/a.txt; echo tried", {}),
        ("echo good > src/a.txt; echo usage limit; exit 1", {"fix": "MODEL_FAILED"}),
        ("echo good > src/a.txt", {"fix": "MODEL_FAILED"}),
    ],
)
def test_a_program_as_the_agent(project, script, outcome):
    done = project.run(workflow(verify=[GOOD], repairs=1, agents={"coder": {"command": ["bash", "-c", script]}}))
    assert (done.failures, project.read("src/a.txt"), done.json["stats"]["cost_usd"]) == (
        outcome,
        "old\n" if outcome else "good\n",
        None,
    )


def test_a_secret_is_not_written_through_the_journal(project, model, before):
    model.answer = calling(shell('echo "$T" > src/a.txt'))
    coder = {"tools": ["shell"], "sandbox": {"env": {"T": "{{ secrets.TOKEN }}"}}}
    done = project.run(workflow(agents={"coder": coder}), env={"TOKEN": "canary-token"})
    assert (done.failures, tree(project)) == ({"fix": "WRITE_SCOPE_VIOLATION"}, before)
    assert b"canary-token" not in (project / ".ditto/journal.db").read_bytes()


def test_from_on_the_winner_holds_the_contest_again(project, model):
    model.script("first", "second")
    project.run("tasks: [{id: a, prompt: go, best_of: {count: 1}, write: out.txt}]")
    assert (project.resume("--from", "a[1]").output, project.read("out.txt")) == ("second", "second")
