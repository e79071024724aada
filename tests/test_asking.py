"""The `ask` kind, and decisions on many tasks at once."""

import json
import signal

import pytest
from support.project import eventually

from ditto import Team
from ditto.errors import DittoError

SHIP = """
    tasks:
      - {id: draft, prompt: Write it.}
      - {id: ship, ask: "Ship {{ tasks.draft.output }}?", choices: [yes, no]}
      - {id: note, value: "said {{ tasks.ship.output }}", write: note.txt}
"""
EACH = "tasks: [{id: q, for_each: [a, b, c=d], key: '{{ item }}', ask: 'Name for {{ item }}?'}]"


def answer(project, *arguments):
    return project.ditto("answer", "r", *arguments)


def test_a_question_survives_a_kill_and_a_move(project, model):
    runner = project.start(SHIP, "--wait")
    eventually(lambda: "for an answer" in runner.err)
    runner.signal(signal.SIGKILL)
    runner.wait()
    (project / ".ditto").rename(project / "moved")
    waiting = project.resume("--state", "moved")
    question = waiting.json["tasks"]["ship"]["question"]
    assert (waiting.code, waiting.statuses["ship"]) == (4, "awaiting_answer")
    assert (question["text"], question["schema"]) == ("Ship re: Write it.?", {"enum": ["yes", "no"]})
    assert answer(project, "ship", "YES", "--state", "moved", "--subject", question["subject"]).code == 0
    assert (project.resume("--state", "moved").output, len(model.requests)) == ("said yes", 1)


@pytest.mark.parametrize(
    ("keys", "wrong", "reason", "typed", "output"),
    [
        ("", " ", "it is empty", "007", "007"),
        ("choices: [1, 2]", "3", "'3' is not one of: 1, 2", " 2 ", 2),
        ("choices: [Ab, aB]", "ab", "not one of", "aB", "aB"),
        ("choices: \"{{ ['x', 'y'] }}\"", "z", "not one of: x, y", "X", "x"),
        ("schema: {type: boolean}", "maybe", "boolean", "Y", True),
        ("schema: {type: integer, minimum: 5}", "4", "minimum", "5", 5),
        ("fields: {n: integer, s: string}", '{"n": 1}', "'s'", "{n: 1, s: no}", {"n": 1, "s": "no"}),
        ("fields: {n: integer}", "{n: [", "neither JSON nor YAML", "n: 2\r\n", {"n": 2}),
    ],
)
def test_an_answer_must_fit(project, keys, wrong, reason, typed, output):
    project.run(f"tasks: [{{id: q, ask: Well?, {keys}}}]")
    refused = answer(project, "q", wrong)
    assert refused.code == 2 and reason in refused.err
    project.write("answer.txt", b"\xef\xbb\xbf" + typed.encode() + b"\r\n")
    assert answer(project, "q", "--file", "answer.txt").code == 0
    assert project.resume().output == output


def test_of_answers_given_at_once_one_counts_and_the_others_are_told(project):
    runner = project.start("tasks: [{id: q, ask: Who?}]", "--wait")
    eventually(lambda: "for an answer" in runner.err)
    started = {name: project.spawn("answer", "r", "q", name) for name in ("ann", "bob", "cy")}
    done = {name: each.wait() for name, each in started.items()}
    winner = runner.wait().output
    assert done.pop(winner).code == 0
    assert all(each.code == 2 and f"already answered with '{winner}'" in each.err for each in done.values())


def test_from_asks_again_even_after_an_answer_given_ahead(project, model):
    assert project.run(SHIP, "--answer", "ship=no").output == "said no"
    late = project.resume("--answer", "ship=yes")
    assert late.output == "said no" and "Already answered: ship" in late.err
    assert project.resume("--from", "ship").statuses["ship"] == "awaiting_answer"
    assert project.resume("--answer", "ship=yes").output == "said yes"
    assert project.resume("--from", "ship", "--answer", "ship=no").output == "said no"


@pytest.mark.parametrize(
    ("given", "reason"),
    [("ship=maybe", "not one of"), ("shp=no", "did you mean 'ship'"), ("draft=x", "is for `ask`"), ("ship", "TASK=")],
)
def test_a_wrong_answer_given_ahead_is_refused_before_anything_runs(project, model, given, reason):
    done = project.run(SHIP, "--answer", given)
    assert (done.code, model.requests) == (2, []) and reason in done.err


def test_an_answer_that_can_only_be_checked_later_leaves_the_question_open(project):
    done = project.run("""tasks: [{id: q, ask: Which?, choices: "{{ ['a'] }}"}]""", "--answer", "q=b")
    assert done.code == 4 and "'b' is not one of: a" in done.err
    assert project.resume("--answer", "q=a").output == "a"


def test_items_are_answered_declined_and_skipped_one_by_one(project):
    assert project.run(EACH, "--answer", "q[c=d]=x=y").code == 4
    assert "awaits an answer, not approval" in project.ditto("approve", "r", "q[a]").err
    assert "awaiting an answer: q[a], q[b]" in answer(project, "q", "x").err
    project.ditto("reject", "r", "q[a]", "--reason", "no idea")
    project.ditto("skip", "r", "q[b]")
    done = project.resume()
    assert (done.code, done.json["output"], done.failures) == (3, ["x=y"], {"q[a]": "REJECTED"})
    assert project.resume().code == 3
    assert project.resume("--from", "q[a]", "--answer", "q[a]=z").output == ["z", "x=y"]


def test_each_round_asks_anew(project):
    project.run("tasks: [{id: q, ask: Done?, choices: [yes, no], repeat: {until: \"output == 'yes'\", max: 3}}]")
    for address, value, code in (("q[1]", "no", 4), ("q[2]", "yes", 0)):
        assert answer(project, address, value).code == 0
        assert project.resume().code == code


def test_an_answer_is_not_used_for_a_question_that_has_changed(project):
    project.write("plan.txt", "one")
    subject = project.run("""tasks: [{id: q, ask: "Do {{ read('plan.txt') }}?"}]""").json["tasks"]["q"]["subject"]
    answer(project, "q", "yes")
    project.write("plan.txt", "two")
    assert project.resume().json["tasks"]["q"]["question"]["text"] == "Do two?"
    assert "has changed" in answer(project, "q", "yes", "--subject", subject).err


def test_an_answer_outlasts_a_failure_to_save_it(project):
    project.write("out", "in the way")
    project.run("tasks: [{id: q, ask: Why?, write: out/why.txt}]")
    answer(project, "q", "because")
    assert project.resume().code == 1
    (project / "out").unlink()
    assert project.resume().output == "because"


def test_only_a_replay_reuses_an_answer(project, run):
    project.write("w.yaml", SHIP)
    assert run("--record", "--cache", "--answer", "ship=yes").code == 0
    assert [run(*flags).code for flags in ([], ["--cache"], ["--record"])] == [4, 4, 4]
    assert run("--replay").output == "said yes"
    assert run("--check").code == 0
    assert "said no" in run("--check", "--answer", "ship=no").json["differences"]["note.txt"]
    assert project.ditto("plan", "w.yaml").code == 0
    project.edit("Ship", "Publish")
    checked = run("--check")
    assert checked.code == 1 and "ship awaits an answer" in checked.err


def test_a_stub_answers_and_must_fit(project):
    project.write("w.yaml", "tasks: [{id: q, ask: Go?, choices: [go, stop]}]")
    cases = [{"name": name, "stubs": {"q": {"output": name}}} for name in ("go", "fly")] + [{"name": "none"}]
    project.write("w.test.yaml", {"workflow": "w.yaml", "cases": cases})
    done = project.ditto("test")
    said = done.out + done.err
    assert "1 passed" in said and "INVALID_OUTPUT" in said and "q awaits an answer; give it a stub" in said


def test_secrets_stay_out_of_questions_and_answers(project):
    project.env["SHOP_TOKEN"] = secret = "tok-3f9a1c77e2b64d05"
    workflow = (
        "tasks: [{id: a, run: 'echo $T', env: {T: '{{ secrets.SHOP_TOKEN }}'}}, {id: q, ask: '{{ tasks.a.output }}?'}]"
    )
    assert "holds the secret" in project.run(workflow, "--answer", f"q={secret}").err
    assert project.run(workflow).json["tasks"]["q"]["question"]["text"] == "***?"
    assert "holds the secret" in answer(project, "q", secret).err
    assert secret not in json.dumps(project.events())


def test_the_python_api(inside):
    team = Team({"tasks": [{"id": "a", "ask": "A?"}, {"id": "b", "ask": "B?", "fields": {"n": "integer"}}]})
    assert team.run(answers={"a": "one"}).status == "blocked"
    [task] = team.get_tasks_by_status("awaiting_answer")
    with pytest.raises(DittoError, match="is not valid"):
        team.answer_task(task.id, {"n": "x"})
    team.answer_task(task.id, {"n": 2}, subject=task.question["subject"])
    assert team.resume_sync().output == {"n": 2}


@pytest.mark.parametrize(
    ("task", "reason"),
    [
        ("ask: ' '", "must not be empty"),
        ("ask: A?, choices: 'a, b'", "as a list"),
        ("ask: A?, choices: [a], fields: {n: integer}", "keep one"),
        ("ask: A?}, {id: b, value: 1, when: tasks.q.output", "a person's free text"),
        ("value: 1, choices: [a]", "ask"),
    ],
)
def test_mistakes_in_a_question(project, task, reason):
    done = project.run(f"tasks: [{{id: q, {task}}}]")
    assert done.code == 2 and reason in done.err


def test_approve_all_and_reject_all_stay_within_their_task(project):
    project.run("""
        defaults: {parallel: true, approval: true}
        tasks:
          - {id: good, for_each: [1, 2, 3], value: "{{ item }}"}
          - {id: bad, for_each: [1, 2], value: "{{ item }}"}
    """)
    project.ditto("reject", "r", "good[1]")
    assert "Approved 2 tasks" in project.ditto("approve", "r", "good", "--all").err
    assert "nothing in good" in project.ditto("approve", "r", "good", "--all").err
    assert project.ditto("reject", "r").code == 2
    assert "Rejected 2 tasks" in project.ditto("reject", "r", "--all").err
    done = project.resume()
    assert (done.json["tasks"]["good"]["output"], set(done.failures)) == ([2, 3], {"good[1]", "bad[1]", "bad[2]"})


def test_approve_all_leaves_a_result_that_nobody_has_seen(project, numbered):
    runner = project.start("tasks: [{id: a, for_each: [x, y], prompt: '{{ item }}', approval: true}]", "--wait")
    eventually(lambda: runner.err.count("for approval") == 2)
    project.ditto("feedback", "r", "a[x]", "Again.")
    eventually(lambda: runner.err.count("for approval") == 3)
    assert "Approved 1 task: a[y]. Still waiting" in project.ditto("approve", "r", "a", "--all").err


def test_an_answer_for_a_nested_task_needs_its_whole_address(project):
    done = project.run("tasks: [{id: shared, tasks: [{id: channel, ask: Which}]}]", "--answer", "channel=beta")
    assert done.code == 2 and "did you mean 'shared.channel'?" in done.err
