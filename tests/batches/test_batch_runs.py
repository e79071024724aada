"""Batches together with the rest of a workflow."""

import json
import shutil

import pytest
from batches.setting import fan_out, finish, outcome, replies
from batches.standins.base import Error
from providers.fakes.base import KEY, Turn
from support.servers import Model

import ditto

REVIEWED = """
    tools:
      look_up: {description: Looks up an order., run: "echo looked >> $LOG; echo shipped", env: {LOG: "{{ env.LOG }}"}}
    agents:
      clerk: {tools: [look_up]}
      judge: {role: Reviewer}
    tasks:
      - id: answer
        for_each: [A1, B2]
        agent: clerk
        prompt: Where is order {{ item }}?
        fields: {status: string}
        repairs: 1
        verify:
          - {agent: judge, prompt: "Is it polite?"}
"""


def clerk_and_judge(heard):
    """The clerk calls its tool, misses the schema, is found rude, and then passes: six turns in all."""
    last = heard.said[-1][1]
    if "Is it polite?" in last:
        return Turn(json.dumps({"reason": "so it is", "verdict": "pass" if "thank you" in last else "fail"}))
    if not heard.results:
        return Turn(calls=[("look_up", {})])
    if "failed the review" in last:
        return Turn('{"status": "shipped, thank you"}')
    return Turn('{"status": "shipped"}' if "cannot be used" in last else "It has shipped.")


def test_an_agent_finishes_over_several_batches_in_several_folders_and_records_as_it_would_live(
    project, provider, tmp_path, monkeypatch
):
    provider.say, options = clerk_and_judge, {"recording": "record", "env": {"LOG": str(tmp_path / "log")}}
    project.write("w.yaml", REVIEWED)
    shutil.copytree(project.folder, clean := tmp_path / "clean")
    live = ditto.Team("w.yaml", **options).run()
    result, earlier = None, None
    for job in range(7):
        monkeypatch.chdir(folder := shutil.copytree(clean, tmp_path / f"job {job}"))
        if earlier:
            assert result.status == "blocked"
            shutil.move(earlier / ".ditto", folder)
            shutil.rmtree(earlier)
        result, earlier = ditto.Team("w.yaml", batch=True, **options).run(run_id="r"), folder
    assert result.output == live.output == [{"status": "shipped, thank you"}] * 2
    assert [len(batch) for batch in provider.batches] == [2] * 6
    assert (tmp_path / "log").read_text().split() == ["looked"] * 4
    assert (folder / "w.recording.yaml").read_text() == project.read("w.recording.yaml")
    for name in ("calls", "parsing_errors", "input_tokens", "iteration_count"):
        assert result.stats[name] == live.stats[name] > 0


def test_batching_changes_no_hash_and_shares_the_cache_with_live_runs(project, openai):
    finish(fan_out("ab", batch=False, cache=True))
    assert finish(fan_out("abc", cache=True)).stats["cached_calls"] == 2
    assert finish(fan_out("abc", batch=False, cache=True)).stats["cached_calls"] == 3
    assert (openai.batches, openai.live_calls) == ([["c"]], 2)
    assert project.run(fan_out(batch=False)).code == 0
    project.write("w.yaml", fan_out())
    assert "nothing ran" in project.resume().err


def test_it_covers_the_tasks_inside_and_a_task_may_opt_out(project, openai):
    def asking(name, **keys):
        return {"id": name, "prompt": name, "parallel": True, **keys}

    project.write("inner.yaml", {"tasks": [asking("included")]})
    inside = [asking("nested"), asking("out", batch=False), {"id": "file", "workflow": "inner.yaml", "parallel": True}]
    workflow = {"tasks": [{"id": "group", "batch": True, "parallel": True, "tasks": inside}, asking("unsaid")]}
    finish(workflow), finish(workflow, batch=True), finish(workflow, batch=False)
    assert openai.batches == [["nested", "included"], ["nested", "included", "unsaid"]]
    assert openai.live_calls == 2 + 1 + 4


def test_calls_are_gathered_whatever_the_concurrency_and_until_other_work_has_ended(openai):
    slow = [{"id": "wait", "run": "sleep 0.2"}, {"id": "late", "prompt": "z", "context": []}]
    workflow = fan_out(parallel=True, concurrency=1)
    workflow["tasks"].append({"id": "other", "tasks": slow, "parallel": True})
    finish(workflow, batch=True, concurrency=2)
    assert openai.batches == [list("abcz")]


def test_identical_requests_are_each_answered_as_they_would_be_live(openai):
    numbers = iter("123")
    openai.say = lambda heard: Turn(next(numbers))
    team = ditto.Team(fan_out(prompt="same"))
    team.run()
    assert (sorted(team.resume_sync().output), openai.batches) == (list("123"), [["same"] * 3])


def test_candidates_go_in_one_batch_and_their_judge_in_the_next(openai):
    openai.say = lambda heard: Turn('{"reason": "r", "winner": "2"}' if heard.schema else f"re: {heard.said[0][1]}")
    task = {
        "id": "ask",
        "prompt": "{{ candidate }}",
        "best_of": {"count": 3, "pick": {"agent": "judge", "prompt": "Which?"}},
    }
    team = ditto.Team({"agents": {"judge": {"role": "Judge"}}, "tasks": [task]}, batch=True)
    assert [team.run().status, team.resume_sync().status] == ["blocked"] * 2
    assert (team.resume_sync().output, [len(batch) for batch in openai.batches]) == ("re: 2", [3, 1])


def test_a_race_that_is_won_cancels_the_batch_of_the_others(openai, monkeypatch):
    monkeypatch.setattr("ditto.providers.batches.openai.OpenAiBatches.most_calls", 1)
    openai.holding = True
    openai.before["poll"] = lambda: openai.end(next(iter(openai.jobs.values())))
    task = {"id": "ask", "prompt": "{{ candidate }}", "best_of": {"count": 2}, "batch": True}
    result = finish({"tasks": [task]})
    assert (result.status, result.output, result.batches, openai.uploads) == ("completed", "re: 1", [], [])
    assert [job.state for job in openai.jobs.values()] == ["completed", "cancelled"]


def test_a_tasks_timeout_leaves_out_the_wait_but_the_runs_does_not(openai):
    openai.holding = True
    team = ditto.Team(fan_out(timeout=0.2) | {"timeout": 0.6})
    assert [(each["task"], each["code"]) for each in outcome(team.run, wait=True).failures] == [(None, "TIMEOUT")]
    openai.holding = False
    assert (team.resume_sync().output, len(openai.batches)) == (replies(), 1)


def test_a_retried_task_goes_in_the_next_batch(openai):
    answers = [Turn("good"), Turn("")]
    openai.say = lambda heard: answers.pop()
    assert (finish(fan_out("a", retries=1)).output, len(openai.batches)) == (["good"], 2)


def test_a_failure_lets_the_other_answered_items_finish(openai):
    openai.say = lambda heard: Error(400, "No") if heard.said[0][1] == "a" else Turn("fine")
    result = finish(fan_out(), concurrency=1)
    assert [each["status"] for each in result.tasks["ask"]["results"]] == ["failed", "completed", "completed"]


def test_fallbacks_go_by_batch_if_they_can_and_else_live(project, openai):
    def say(heard):
        return Error(400, "No") if len(openai.jobs) == 1 or heard.said[0][1] == "b" else Turn("from the second")

    openai.say, notices = say, []
    with Model() as lab:
        openai.settings["providers"]["lab"] = {"base_url": f"{lab.url}/v1"}
        project.write("ditto.yaml", openai.settings)
        workflow = fan_out("ab", agent="clerk") | {"agents": {"clerk": {"fallback": ["openai/second", "lab/m"]}}}
        team = ditto.Team(workflow, on_progress=lambda notice, done, total: notices.append(notice))
        team.run(), team.resume_sync()
        assert (team.resume_sync().output, lab.prompts) == (["from the second", "re: b"], ["b"])
    assert notices[0] == "Calls to lab/m cannot go in a batch, so they are made live."


def test_a_task_that_cannot_be_batched_is_refused_before_anything_runs(project, model):
    workflow = {"tasks": [{"id": "first", "run": "touch ran"}, {"id": "ask", "prompt": "x"}]}
    refused = project.run(workflow, "--batch")
    assert refused.code == 2 and "lab has no batch API" in refused.err and "`batch: false`" in refused.err
    assert not (project / "ran").exists() and not (project / ".ditto").exists()


def test_a_replay_needs_no_batch_api(project, model):
    assert project.run(fan_out(), "--record", "--no-batch").output == replies()
    assert project.run(fan_out(), "--replay", "--run-id", "again").output == replies()


def test_tasks_with_one_write_scope_still_take_turns_across_resumes(project, openai):
    def say(heard):
        if not heard.results:
            return Turn(calls=[("read_file", {"path": "notes"})])
        text = heard.results[0].split()[-1] + heard.said[0][1][0]
        return Turn("done") if heard.results[1:] else Turn(calls=[("write_file", {"path": "notes", "content": text})])

    openai.say = say
    project.write("notes", "x")
    workflow = fan_out("ab", agent="coder", write_scope=["notes"])
    team = ditto.Team(workflow | {"agents": {"coder": {"tools": ["read_file", "write_file"]}}})
    statuses = [team.run().status, *(team.resume_sync().status for _ in range(6))]
    assert (statuses, project.read("notes")) == (["blocked"] * 6 + ["completed"], "xab")


def test_a_task_that_is_not_recoverable_is_not_in_doubt_while_its_call_is_out(openai):
    outcomes = [Turn("at last"), Error(500, "Oops")]
    openai.say = lambda heard: outcomes.pop()
    team = ditto.Team(fan_out("a", recoverable=False))
    team.run(), team.resume_sync()
    assert team.resume_sync().output == ["at last"]


def test_secrets_in_results_and_errors_are_masked(project, openai):
    openai.say = lambda heard: Turn(f"it is {KEY}") if heard.said[0][1] == "a" else Error(400, f"not {KEY}")
    openai.once(openai.before, "poll", lambda: openai.error(500, f"no poll for {KEY}"))
    openai.once(openai.before, "create", lambda: openai.error(429, f"no batch for {KEY}"))
    result = finish(fan_out("ab", on_failure="continue"))
    assert result.output == ["it is ***"] and "not ***" in result.failures[0]["message"]
    assert not [
        path for path in (project / ".ditto").rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]


def test_a_batch_that_overfills_the_accounts_queue_is_sent_in_parts(openai):
    def validate(job):
        queued = sum(len(each.calls) for each in openai.jobs.values() if not each.has_ended)
        return "token_limit_exceeded: Enqueued token limit reached" if queued > 4 else None

    openai.validate = validate
    result = finish(fan_out("abcdefgh"))
    assert (result.output, result.stats["calls"], result.stats["call_errors"]) == (replies("abcdefgh"), 8, 0)
    assert openai.batches == [list("abcdefgh"), list("abcd"), list("efgh")]


def test_a_line_that_fails_validation_fails_only_its_own_item(openai):
    def validate(job):
        job.details["line"] = 2
        return "Line 2 is wrong" if "b" in job.prompts else None

    openai.validate = validate
    result = finish(fan_out(on_failure="continue"))
    assert (result.output, openai.batches) == (replies("ac"), [list("abc"), list("ac")])


def test_a_provider_that_takes_no_more_batches_gets_the_rest_when_one_has_ended(project, openai, monkeypatch):
    monkeypatch.setattr("ditto.providers.batches.openai.OpenAiBatches.most_calls", 2)
    openai.settings["providers"]["openai"]["retries"] = 0
    project.write("ditto.yaml", openai.settings)
    openai.before["create"] = lambda: (
        not all(job.has_ended for job in openai.jobs.values()) and openai.error(429, "Full")
    )
    team = ditto.Team(fan_out("abcd"))
    assert [len(team.run().batches), len(team.resume_sync().batches)] == [1, 1]
    assert team.resume_sync().output == replies("abcd")


@pytest.mark.parametrize(
    ("limit", "needed"), [({"usd": 0.05}, "$0.0750"), ({"tokens": 2000}, "3,000"), ({"calls": 2}, "3")]
)
def test_a_batch_that_would_pass_the_budget_is_not_sent(project, openai, limit, needed):
    project.write("w.yaml", fan_out() | {"budget": limit})
    (failure,) = outcome(ditto.Team("w.yaml").run, run_id="r").failures
    assert (failure["code"], openai.steps) == ("BUDGET_EXCEEDED", []) and f"about {needed}" in failure["message"]
    project.write("w.yaml", fan_out() | {"budget": {name: 2 * amount for name, amount in limit.items()}})
    assert ditto.Team.from_run("r").resume_sync(wait=True).output == replies()


def test_calls_that_are_out_count_against_the_budget(openai):
    openai.holding = True
    workflow = fan_out(parallel=True) | {"budget": {"calls": 3}, "on_failure": "continue"}
    gated = [{"id": "gate", "run": "true", "approval": True}, {"id": "live", "prompt": "x", "context": []}]
    workflow["tasks"].append({"id": "later", "parallel": True, "tasks": gated})
    team = ditto.Team(workflow)
    team.run(), team.validate_task("later.gate")
    assert [each["code"] for each in team.resume_sync().failures] == ["BUDGET_EXCEEDED"] and not openai.live_calls


def test_plan_uses_the_batch_price(project, openai):
    project.write(
        "w.yaml",
        fan_out(["word " * 1000], agent="brief", batch=False) | {"agents": {"brief": {"params": {"max_tokens": 500}}}},
    )
    live = project.ditto("plan", "w.yaml", "--format", "json").json["calls"]
    project.edit(', "batch": false', "")
    batched = project.ditto("plan", "w.yaml", "--format", "json", "--batch").json["calls"]
    assert (
        batched["cost_usd"] == pytest.approx(live["cost_usd"] / 2, rel=0.15) and live["cost_usd"] and not openai.steps
    )


@pytest.mark.parametrize(
    "bad", [Turn("and th", ending="length"), Error(400, "The maximum context length is 8192 tokens"), Turn("wrong")]
)
def test_an_escalation_goes_in_the_next_batch(openai, bad):
    openai.say = lambda heard: bad if len(openai.jobs) == 1 and heard.said[0][1] == "b" else Turn("right")
    team = ditto.Team(fan_out(escalate="openai/big", verify=[{"that": "output == 'right'"}]))
    team.run(), team.resume_sync()
    assert (team.resume_sync().output, openai.batches) == (["right"] * 3, [list("abc"), ["b"]])
    models = [event.body.model for event in team.store.events() if event.type == "batch_prepared"]
    assert models == ["openai/m", "openai/big"]


def test_each_model_that_data_chooses_has_its_own_batch(openai):
    assert (finish(fan_out("ab", model="openai/{{ item }}")).output, openai.batches) == (replies("ab"), [["a"], ["b"]])


def test_a_batch_that_fails_as_a_whole_is_no_reason_to_escalate(openai):
    openai.validate = lambda job: "The maximum context length is 8192 tokens"
    assert (finish(fan_out("a", escalate="openai/big")).status, len(openai.batches)) == ("failed", 1)
