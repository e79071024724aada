"""A provider that is down or has no batch API, and what the budget and the summary make of a batch."""

import re

import pytest
from batches.setting import fan_out, finish, quickly, replies
from batches.standins.base import EXPIRED
from providers.fakes.base import Turn

import ditto


@pytest.mark.parametrize("step", ["upload", "create"])
@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_provider_is_waited_for_and_is_no_reason_to_fall_back(project, openai, step, status):
    openai.settings["providers"]["openai"]["retries"] = 0
    project.write("ditto.yaml", openai.settings)
    openai.before[step] = lambda: openai.steps.count(step) <= 3 and openai.error(status, "Busy")
    team = ditto.Team(fan_out(agent="clerk") | {"agents": {"clerk": {"fallback": ["openai/dear"]}}})
    waiting = team.run()
    assert waiting.status == "blocked" and "Busy" in waiting.batches[0]["problem"]
    assert team.resume_sync(wait=True).output == replies()
    assert {event.body.model for event in team.store.events() if event.type == "batch_prepared"} == {"openai/m"}
    assert (openai.batches, openai.uploads) == ([list("abc")], [])


def test_a_stop_that_cannot_cancel_says_so_and_the_run_is_kept(project, openai):
    openai.holding = True
    project.run(fan_out())
    openai.before["poll"] = lambda: openai.error(503, "Down")
    stopped = project.ditto("stop", "r", setup=quickly)
    assert (
        stopped.code == 1 and "could not cancel" in stopped.err and "To cancel it, later: ditto stop r" in stopped.err
    )
    assert project.ditto("clean", "r").code == 2
    openai.before, openai.holding = {}, "even if cancelled"
    assert project.ditto("stop", "r", setup=quickly).code == 0
    assert project.ditto("clean", "r").code == 2 and "Deleted 0" in project.ditto("clean", "--keep", 0).err
    openai.holding = False
    assert [project.ditto(verb, "r").code for verb in ("stop", "clean")] == [0, 0]


def test_a_server_with_no_batch_route_fails_the_run_once_with_the_remedy(project, openai):
    openai.before["upload"] = lambda: openai.error(404, "Not found")
    failed = project.run(fan_out())
    assert (failed.code, failed.err.count("HTTP 404: Not found); resume with --no-batch")) == (1, 1)
    assert project.resume("--no-batch").output == replies()


def test_plan_refuses_what_a_run_would(project, model):
    project.write("w.yaml", {"tasks": [{"id": "ask", "prompt": "x"}]})
    refused = project.ditto("plan", "w.yaml", "--batch")
    assert refused.code == 2 and "lab has no batch API" in refused.err and "`dialect: openai`" in refused.err


def test_plan_and_the_budget_use_one_estimate(project, openai):
    refused = project.run(fan_out([*"abcdefghijklmnopqrst", "word " * 100]) | {"budget": {"usd": 0.01}})
    (needed,) = set(re.findall(r"would need about (\$[\d.]+)", refused.err))
    assert f"to {needed}" in project.ditto("plan", "w.yaml").out


def test_a_run_that_ends_over_its_budget_says_so(project, model):
    workflow = {"budget": {"tokens": 1}, "tasks": [{"id": "ask", "prompt": "x"}]}
    assert re.search(r"Over budget: the run used \d+ tokens, and `budget.tokens` is 1\.", project.run(workflow).err)
    project.write("w.yaml", workflow | {"budget": {"tokens": 10_000}})
    assert "Over budget" not in project.resume().err


def test_an_expired_request_is_no_call_and_spends_no_budget(project, openai):
    openai.say = lambda heard: EXPIRED if len(openai.jobs) == 1 and heard.said[0][1] != "a" else Turn("fine")
    result = finish(fan_out() | {"budget": {"calls": 3}})
    assert (result.status, result.stats["calls"], result.stats["call_errors"]) == ("completed", 3, 2)
    assert "3 calls, 2 unanswered" in project.ditto("show").out


def test_calls_that_are_being_cancelled_are_not_counted_as_waiting(project, openai):
    openai.holding = "even if cancelled"
    project.run(fan_out())
    project.write("w.yaml", fan_out("xy"))
    said = project.resume().err
    assert "3 calls being cancelled at" in said and "2 calls waiting at" in said
