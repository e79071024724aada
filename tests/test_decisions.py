"""A decision applies to one version of a result, and stands."""

import re
import shlex

import pytest
from support.project import eventually

REVIEW = """
    tasks:
      - {id: each, for_each: [a, b, c], WORK}
      - {id: all, value: "{{ tasks.each.output }}"}
"""


@pytest.mark.parametrize("mode", ["stop", "cancel", "continue"])
@pytest.mark.parametrize(
    ("work", "suffix"),
    [
        ("prompt: '{{ item }}', approval: true", ""),
        (
            "retries: 1, tasks: [{id: draft, prompt: '{{ item }}', approval: true}, {id: v, value: '{{ tasks.draft.output }}'}]",
            ".draft",
        ),
    ],
)
def test_a_rejected_item_is_left_out_and_never_asked_again(project, model, mode, work, suffix):
    project.run(REVIEW.replace("WORK", work), "--on-failure", mode)
    for verb, item, code in (("reject", "a", 4), ("approve", "b", 4), ("reject", "c", 3)):
        project.ditto(verb, "r", f"each[{item}]{suffix}")
        assert project.resume().code == code
    done = project.resume()
    assert (done.json["status"], done.json["output"], len(model.requests)) == ("partial", ["re: b"], 3)
    assert done.failures == {f"each[a]{suffix}": "REJECTED", f"each[c]{suffix}": "REJECTED"}
    assert (project.resume("--from", "each[a]").code, len(model.requests)) == (4, 4)


def test_the_tasks_behind_go_on_even_if_every_item_is_rejected(project):
    project.run(REVIEW.replace("[a, b, c], WORK", "[a], value: 1, approval: true"))
    project.ditto("reject", "r", "each[a]")
    done = project.resume()
    assert (done.code, done.json["output"]) == (3, [])


def test_a_rejected_task_stays_rejected_until_it_is_named(project):
    project.run("tasks: [{id: build, run: 'true'}, {id: deploy, run: touch deployed, approval: true}]")
    project.ditto("reject", "r", "deploy", "--reason", "not today")
    for arguments in ((), (), ("--from", "build")):
        done = project.resume(*arguments)
        assert (done.code, done.json["tasks"]["deploy"]["error"]["message"]) == (1, "rejected: not today")
    assert "ditto resume r --from deploy" in done.err
    assert project.resume("--from", "deploy").statuses["deploy"] == "awaiting_approval"


def test_a_rejection_does_not_pass_to_the_row_that_takes_its_position(project):
    project.write("rows.csv", "text,n\nspam,1\nham,2\n")
    project.run("""tasks: [{id: each, for_each: "{{ load('rows.csv') }}", value: "{{ item.text }}", approval: true}]""")
    project.ditto("reject", "r", "each[0]")
    project.resume()
    project.write("rows.csv", "text,n\neggs,1\nham,2\n")
    project.resume()
    assert project.show("each[0]")["awaiting"] == "eggs"


DRAFT = "tasks: [{id: draft, prompt: go, approval: true}, {id: send, run: [echo, '{{ tasks.draft.output }}']}]"


def test_the_printed_commands_count_only_for_the_version_that_was_printed(project, model):
    model.script("first", "second")
    printed = dict(re.findall(r"(Approve|Reject|Revise): +ditto (.*)", project.run(DRAFT).err))
    assert project.ditto(*shlex.split(printed["Revise"])).code == 0
    assert "already sent back with feedback" in project.ditto(*shlex.split(printed["Approve"])).err
    project.resume()
    for command in printed.values():
        refused = project.ditto(*shlex.split(command))
        assert refused.code == 2 and "has changed since it was shown" in refused.err
    project.ditto("approve", "r", "draft")  # the runner that held this version has printed it
    assert project.resume().output == "second"


@pytest.mark.parametrize("second", [("feedback", "Shorter."), ("reject",), ("approve",)])
def test_the_second_decision_on_one_version_is_refused(project, model, second):
    running = project.start(DRAFT, "--wait")
    eventually(lambda: "for approval" in running.err)
    version = "--subject", project.show("draft")["subject"]
    project.ditto("approve", "r", "draft", *version)
    assert running.wait().output == "re: go"
    refused = project.ditto(second[0], "r", "draft", *second[1:], *version)
    assert refused.code == 2 and "already approved" in refused.err
    assert (project.resume().output, len(model.requests)) == ("re: go", 1)


def test_a_correction_survives_being_asked_again(project, model):
    project.run("tasks: [{id: draft, prompt: go, approval: true, write: out.txt}]")
    project.write("mine.txt", "mine")
    project.ditto("approve", "r", "draft", "--output", "mine.txt")
    for text in ("edited", "edited again"):
        project.write("out.txt", text)
        assert project.resume().json["tasks"]["draft"]["awaiting"] == "mine"
        project.ditto("approve", "r", "draft")
    assert (project.resume().output, project.read("out.txt"), len(model.requests)) == ("mine", "mine", 1)


@pytest.mark.parametrize("wrapper", ["", ", best_of: {count: 2}", ", repeat: {until: round == 2, max: 2}"])
@pytest.mark.parametrize("check", ["that: output | length < 8", "run: test $(wc -c) -lt 8"])
def test_a_correction_must_pass_the_checks(project, model, check, wrapper):
    project.run(f"tasks: [{{id: draft, prompt: go, approval: true, write: out.txt, verify: [{{{check}}}]{wrapper}}}]")
    calls = len(model.requests)
    project.write("mine.txt", "far too long")
    for correction in (("--output", "mine.txt"), ()):
        project.ditto("approve", "r", "draft", *correction)
        held = project.resume()
        assert (held.code, held.json["tasks"]["draft"]["awaiting"], (project / "out.txt").exists()) == (
            4,
            "far too long",
            False,
        )
        assert "This correction was not accepted: the check" in held.err
    project.write("mine.txt", "short")
    project.ditto("approve", "r", "draft", "--output", "mine.txt")
    assert (project.resume().output, project.read("out.txt"), len(model.requests)) == ("short", "short", calls)


def test_a_correction_of_the_last_round_must_fit_the_schema(project):
    project.run(
        "tasks: [{id: a, value: {n: 1}, fields: {n: integer}, approval: true, repeat: {until: 'true', max: 1}}]"
    )
    project.write("fixed.json", {"n": "two"})
    project.ditto("approve", "r", "a", "--output", "fixed.json")
    assert "does not match its schema" in project.resume().err


def test_a_decision_cannot_put_a_secret_in_the_journal(project, model):
    project.write(".env", "KEY=zq81-Lp0x-77Tw")
    project.run(
        "tasks: [{id: use, run: 'true', env: {K: '{{ secrets.KEY }}'}}, {id: draft, prompt: go, approval: true}]"
    )
    project.write("mine.txt", "The key is zq81-Lp0x-77Tw")
    assert "holds the secret KEY" in project.ditto("approve", "r", "draft", "--output", "mine.txt").err
    project.ditto("feedback", "r", "draft", "Use zq81-Lp0x-77Tw")
    assert project.resume().json["tasks"]["draft"]["awaiting"] == "re: Use ***"
    assert not [path for path in (project / ".ditto").glob("journal*") if b"zq81" in path.read_bytes()]


def test_a_runner_that_stays_asks_again_if_a_source_changed_while_it_waited(project):
    project.write("a.txt", "old")
    running = project.start("""tasks: [{id: a, value: "{{ read('a.txt') }}", approval: true}]""", "--wait")
    eventually(lambda: project.events("task_held"))
    project.write("a.txt", "new")
    project.ditto("approve", "r", "a")
    eventually(lambda: len(project.events("task_held")) == 2)
    project.ditto("approve", "r", "a", "--subject", project.events("task_held")[1]["subject"])
    assert running.wait().output == "new"


def test_an_approved_list_that_holds_a_rejection_is_not_asked_about_again(project):
    project.run("""
        tasks:
          - id: outer
            approval: true
            tasks: [{id: extra, run: 'false', optional: true}, {id: inner, value: 1, approval: true}]
    """)
    project.ditto("approve", "r", "outer")
    project.resume()
    project.ditto("reject", "r", "outer.inner")
    assert [project.resume().code for _ in range(2)] == [1, 1]
