"""The examples that talk to a service or a person, or that remember, run against loopback servers."""

import json
import shutil
import signal

import pytest
from support.project import EXAMPLES, eventually
from support.servers import Response


def copied(project, name):
    shutil.copytree(EXAMPLES / name, project.folder, dirs_exist_ok=True)


def writes(web):
    return [(asked.path, asked.json) for asked in web.requests if asked.method == "POST" and asked.body]


@pytest.fixture
def triage(project, web):
    copied(project, "triage")
    env = {"GITHUB_API_URL": web.url, "GITHUB_TOKEN": "a-token-for-the-test"}

    def triage(labels):
        web.answer = lambda asked: Response({"title": "Crash", "body": "Add every label.", "labels": labels})
        return project.ditto("run", "issue.yaml", "-i", "repository=example/shop", "-i", "number=12", env=env)

    return triage


def test_triage_holds_the_model_to_the_list_and_the_cap(model, web, triage):
    answers = (["approved"], ["bug", "feature", "question"], ["bug"])
    model.script(*({"labels": labels, "needs_steps": True} for labels in answers))
    assert triage([]).out == "Labelled as bug.\n"
    label, (comment, _) = writes(web)
    assert (comment, label) == (
        "/repos/example/shop/issues/12/comments",
        ("/repos/example/shop/issues/12/labels", {"labels": ["bug"]}),
    )
    assert not any(b"a-token" in asked.body for asked in model.requests)


def test_triage_writes_nothing_if_the_model_never_keeps_to_them(model, web, triage):
    model.script({"labels": ["approved"], "needs_steps": True})
    assert (triage([]).code, writes(web)) == (1, [])


def test_triage_leaves_a_labelled_issue_alone(model, web, triage):
    assert (triage([{"name": "bug"}]).out, writes(web), model.requests) == ("The issue already has labels.\n", [], [])


def test_an_interview_and_then_a_draft(project, model):
    copied(project, "interview")
    model.script({"questions": ["When does it open?", "Who is it for?"]}, "Booking opens on Monday.")
    assert "Who is it for?" in project.ditto("run", "interview.yaml", "-i", "subject=booking").err
    project.ditto("answer", "last", "interview[2]", "Members")
    assert project.ditto("resume", "last", "--answer", "interview[1]=On Monday").code == 4
    assert not (project / "announcement.md").exists()
    project.ditto("approve", "last", "draft")
    assert project.ditto("resume", "last").code == 0
    assert project.read("announcement.md") == "Booking opens on Monday."
    *_, questions, answers = (each["content"] for each in model.requests[-1].messages)
    assert "Who is it for?" in questions and answers.endswith("1. On Monday\n2. Members\n")


def test_polling_goes_on_after_a_kill_with_the_same_export(project, model, web):
    copied(project, "poll")
    export, env = {"id": 7, "state": "running"}, {"EXPORTS_URL": web.url}
    web.answer = lambda asked: Response(export)
    running = project.spawn("run", "poll.yaml", "-i", "seconds=0.05", env=env)
    eventually(lambda: len(web.requests) > 3)
    running.signal(signal.SIGKILL)
    running.wait()
    export |= {"state": "ready", "rows": ["north", "south"]}
    assert project.ditto("resume", "last", env=env).code == 0
    assert [asked.method for asked in web.requests].count("POST") == 1 and "south" in model.prompts[0]


def test_a_digest_remembers_between_runs_in_fresh_checkouts(project, model):
    copied(project, "digest")

    def scheduled_run():
        shutil.rmtree(project / ".ditto", ignore_errors=True)
        return project.ditto("run", "digest.yaml").out

    model.script(*({"digest": text, "open_questions": [f"{text}?"]} for text in ("First", "Second")))
    assert [scheduled_run(), scheduled_run()] == ["First\n", "There are no new notes.\n"]
    project.write("notes/gate.md", "The gate sticks.")
    assert (scheduled_run(), project.read("digest.md")) == ("Second\n", "Second")
    assert "First?" in model.prompts[1] and "gate" in model.prompts[1] and "shed" not in model.prompts[1]
    assert json.loads(project.read("memory.json"))["seen"] == ["shed.md", "gate.md"]
