"""Looking at a run, and steering it, while a batch is out."""

import re

import pytest
from batches.setting import fan_out, outcome, quickly, replies
from support.project import eventually

import ditto
from ditto.views import live

MANY = [f"i{number}" for number in range(60)]


@pytest.fixture
def held(openai):
    openai.holding = True
    return openai


def test_a_few_lines_say_what_is_waiting_and_since_when(project, held):
    waiting = project.run(fan_out(MANY))
    line = r"◔ 60 calls waiting at openai/m since \d{4}-\d\d-\d\d \d\d:\d\d \w+ \(.*s\): 0 done, in batch_2"
    assert (waiting.code, waiting.json["status"], waiting.statuses) == (4, "blocked", {"ask": "waiting"})
    (batch,) = waiting.json["batches"]
    assert batch.items() >= {"id": "batch_2", "model": "openai/m", "calls": 60, "done": 0}.items() and batch["since"]
    for text in (waiting.err, project.ditto("show", "r").out):
        assert re.search(line, text) and "is waiting" in text and "Later:   ditto resume r" in text
        assert len(text.splitlines()) <= 8 and "blocked" not in text


def test_the_live_table_has_one_line_for_all_the_items(held):
    from rich.console import Console

    console = Console(width=200, record=True)
    console.print(live.picture(ditto.Team(fan_out(MANY)).run().state, 1, 40))
    lines = console.export_text().splitlines()
    assert len(lines) == 4 and "60 calls waiting at openai/m since" in lines[2]


def test_a_resume_that_finds_the_batch_unfinished_journals_nothing_for_its_items(held):
    team = ditto.Team(fan_out(MANY))
    seq = team.run().state.seq
    assert team.resume_sync().status == "blocked"
    assert not [event for event in team.store.events(seq) if "[" in event.task]
    assert (held.steps.count("poll"), len(held.batches)) == (1, 1)


def test_the_option_lasts_for_the_run(project, openai):
    tasks = [{"id": "one", "prompt": "a"}, {"id": "two", "prompt": "b", "context": []}]
    assert [project.run({"tasks": tasks}, "--batch").code, project.resume().code] == [4, 4]
    assert (project.resume().output, openai.batches) == ("re: b", [["a"], ["b"]])


def test_no_batch_collects_what_is_out_and_makes_the_rest_live(project, openai):
    project.run({"tasks": [{"id": "one", "prompt": "a"}, {"id": "two", "prompt": "b", "context": []}]}, "--batch")
    assert (project.resume("--no-batch").output, openai.batches, openai.live_calls) == ("re: b", [["a"]], 1)


def test_from_does_not_pay_again_for_calls_that_are_out(openai):
    team = ditto.Team(fan_out())
    team.run()
    assert (team.resume_sync(from_tasks=["ask"]).output, len(openai.batches)) == (replies(), 1)


def test_a_changed_list_or_a_renamed_task_sends_only_what_is_new(project, openai):
    project.write("w.yaml", fan_out([{"text": each} for each in "abc"], prompt="{{ item.text }}"))
    ditto.Team("w.yaml").run(run_id="r")
    project.write("w.yaml", fan_out([{"text": each} for each in "zab"], prompt="{{ item.text }}", id="renamed"))
    result = ditto.Team.from_run("r").resume_sync(wait=True)
    assert (result.output, openai.batches) == (replies("zab"), [list("abc"), ["z"]])
    assert result.stats["calls"] == 4  # the reply that nobody wants was paid for too


def test_feedback_that_changes_the_requests_cancels_their_batch(held):
    tasks = [{"id": "topic", "prompt": "cats"}, *fan_out(prompt="{{ item }} {{ tasks.topic.output }}")["tasks"]]
    team = ditto.Team({"tasks": tasks})
    team.run(), team.provide_feedback("topic", "dogs"), team.resume_sync()
    assert [job.state for job in held.jobs.values()] == ["cancelling", "running"]
    held.holding = False
    result = team.resume_sync()
    assert all("dogs" in each for each in result.output) and (result.batches, held.uploads) == ([], [])


def test_approvals_and_feedback_work_on_a_batched_answer(openai):
    team = ditto.Team(fan_out("a", approval=True))
    team.run(), team.resume_sync(), team.provide_feedback("ask[a]", "shorter")
    team.resume_sync(), team.resume_sync(), team.validate_task("ask[a]")
    assert "shorter" in team.resume_sync().output[0] and len(openai.batches) == 2


def test_stop_reaches_a_runner_that_is_waiting(project, held):
    held.finished_at_cancel = 1
    runner = project.start(fan_out(), "--wait", setup=quickly)
    eventually(lambda: "poll" in held.steps)
    assert project.ditto("stop", "r").err == "Stopped run r.\n"
    stopped = runner.wait()
    assert (stopped.code, stopped.json["stats"]["calls"], held.steps.count("cancel"), held.uploads) == (130, 1, 1, [])
    assert "re: a" in project.ditto("logs", "r", "ask[a]").out


def test_a_second_stop_collects_a_batch_that_was_slow_to_cancel(project, held):
    held.holding, held.finished_at_cancel = "even if cancelled", 2
    ditto.Team(fan_out()).run(run_id="r")
    said = project.ditto("stop", "r", setup=quickly).err
    assert "3 calls being cancelled at openai/m" in said and "later: ditto stop r" in said
    held.holding = False
    assert project.ditto("stop", "r").err == "Stopped run r.\n"
    assert (project.show()["stats"]["calls"], held.steps.count("cancel"), project.ditto("stop", "r").code) == (2, 1, 2)


def test_pause_leaves_the_batch_out(project, held):
    runner = project.start(fan_out(), "--wait", setup=quickly)
    eventually(lambda: "poll" in held.steps)
    ditto.Team.from_run("r").pause()
    assert (runner.wait().json["status"], "cancel" in held.steps) == ("paused", False)
    held.holding = False
    assert ditto.Team.from_run("r").resume_sync().output == replies()


def test_clean_spares_a_run_with_a_batch_out_until_it_is_stopped(project, held):
    outcome(ditto.Team(fan_out() | {"timeout": 0.3}).run, run_id="r", wait=True)
    assert "Deleted 0 runs" in project.ditto("clean", "--keep", 0).err
    assert "still with the provider; run `ditto stop r` first" in project.ditto("clean", "r").err
    ditto.Team.from_run("r").stop()
    assert "Deleted 1 run" in project.ditto("clean", "r").err and "cancel" in held.steps


def test_a_resume_that_fails_at_once_still_takes_the_results(project, openai):
    workflow = fan_out(parallel=True)
    workflow["tasks"].insert(0, {"id": "gate", "run": "false", "approval": True, "parallel": True})
    team = ditto.Team(workflow)
    team.run(), team.validate_task("gate")
    failed = outcome(team.resume_sync)
    assert (failed.status, failed.stats["calls"], failed.batches) == ("failed", 3, [])


def test_a_batch_that_ends_just_as_it_is_cancelled_is_collected(held):
    def end_first():
        held.end(*held.jobs.values())
        return held.error(400, "Cannot cancel a batch that has completed")

    held.once(held.before, "cancel", end_first)
    team = ditto.Team(fan_out())
    team.run(), team.stop()
    assert (team.get_workflow_result().stats["calls"], team.get_workflow_result().batches) == (3, [])
