"""A runner that is killed at any step of a batch's life neither sends a call twice nor loses the batch."""

import signal

import pytest
from batches.setting import fan_out, quickly, replies
from support.project import eventually
from support.servers import DROP, Response, free_port

import ditto


def kill_at(project, provider, when, step, workflow=None, times_before=0):
    """Kills the runner `before` the provider acts on a request, or `after` it has acted but before it replies."""

    def kill():
        if provider.steps.count(step) <= times_before:
            return None
        del hooks[step]
        eventually(lambda: project.started)[-1].signal(signal.SIGKILL)
        return DROP

    hooks = getattr(provider, when)
    hooks[step] = kill
    assert project.run(workflow or fan_out(), "--wait", setup=quickly).code == -signal.SIGKILL
    return ditto.Team.from_run("r")


_STEPS = [
    (api, when, step)
    for api in ("responses", "gemini", "mistral", "anthropic")
    for when, step in (
        *(("before", "upload"), ("after", "upload"), ("before", "create"), ("after", "create")),
        *(("after", "poll"), ("after", "download"), ("before", "delete"), ("after", "delete")),
    )
    if api != "anthropic" or (when, step) in (("before", "create"), ("after", "poll"), ("after", "download"))
]


@pytest.mark.parametrize(("api", "when", "step"), _STEPS)
def test_a_resume_finishes_with_one_batch_and_no_file_left(project, provider, when, step):
    result = kill_at(project, provider, when, step).resume_sync(wait=True)
    assert (result.output, result.stats["calls"], result.batches) == (replies(), 3, [])
    assert (provider.batches, provider.uploads) == ([list("abc")], [])


def test_a_kill_between_the_files_of_a_large_batch_takes_each_result_once(project, openai):
    items = [f"i{number}" for number in range(700)]
    ordinary = openai.say
    openai.say = lambda heard: "expired" if heard.said[0][1] == "i0" and len(openai.jobs) == 1 else ordinary(heard)
    team = kill_at(project, openai, "before", "download", fan_out(items), times_before=1)
    assert 0 < team.get_workflow_result().stats["calls"] < 700
    result = team.resume_sync(wait=True)
    assert (result.output, result.stats["calls"], openai.batches) == (replies(items), 700, [items, ["i0"]])


def test_a_batch_that_appears_in_the_list_only_after_a_while_is_not_sent_again(project, openai, monkeypatch):
    team = kill_at(project, openai, "after", "create")
    monkeypatch.setattr("ditto.executors.batches.sending.SETTLING", 3)
    openai.once(openai.before, "list_batches", lambda: Response({"data": [], "has_more": False}))
    assert (team.resume_sync(wait=True).output, len(openai.batches)) == (replies(), 1)


def test_a_signal_lets_a_batch_that_is_being_created_be_recorded(project, anthropic):
    def interrupt():
        runner = eventually(lambda: project.started)[-1]
        runner.signal(signal.SIGTERM)
        eventually(lambda: "Signal again" in runner.err)

    anthropic.once(anthropic.after, "create", interrupt)
    interrupted = project.run(fan_out(), "--wait", setup=quickly)
    assert (interrupted.code, interrupted.json["batches"][0]["id"]) == (130, "msgbatch_1")


@pytest.fixture
def in_doubt(project, anthropic):
    """The name of a batch that Anthropic has, though ditto never heard so. Someone else's looks just like it."""
    team = kill_at(project, anthropic, "after", "create")
    anthropic.add_someone_elses(3), anthropic.add_someone_elses(2), anthropic.add_someone_elses(1)
    blocked = team.resume_sync(wait=True)
    (batch,) = blocked.batches
    assert (blocked.status, batch["needs_answer"]) == ("blocked", True)
    assert batch["candidates"] == ["msgbatch_2", "msgbatch_1"]
    return batch["name"]


def test_a_person_says_which_batch_it_is(project, anthropic, in_doubt):
    shown = project.ditto("show", "r").out
    assert f"ditto batch r {in_doubt} --id msgbatch_1" in shown and f"ditto batch r {in_doubt} --give-up" in shown
    assert "To continue: ditto resume r" in project.ditto("batch", "r", in_doubt, "--id", "msgbatch_1").err
    assert (project.resume().output, len(anthropic.batches)) == (replies(), 1)


def test_a_person_has_it_sent_again(project, anthropic, in_doubt):
    assert project.ditto("batch", "r", in_doubt, "--give-up").code == 0
    assert (ditto.Team.from_run("r").resume_sync(wait=True).output, len(anthropic.batches)) == (replies(), 2)


def test_a_wrong_answer_is_noticed_and_asked_again(project, anthropic, in_doubt):
    team = ditto.Team.from_run("r")
    for wrong, said in (("msgbatch_2", "cannot match"), ("msgbatch_3", "it has 2 calls"), ("../nothing", "HTTP 404")):
        team.resolve_batch(in_doubt, wrong)
        assert said in team.resume_sync(wait=True).batches[0]["problem"]
    team.resolve_batch(in_doubt, "msgbatch_1")
    assert (team.resume_sync().output, len(anthropic.batches), "cancel" in anthropic.steps) == (replies(), 1, False)


def test_only_a_batch_with_a_problem_takes_an_answer(project, openai):
    name = ditto.Team(fan_out()).run(run_id="r").batches[0]["name"]
    refused = project.ditto("batch", "r", name, "--give-up")
    assert refused.code == 2 and f"no batch '{name}' that needs an answer" in refused.err
    assert "either --id or --give-up" in project.ditto("batch", "r", name).err


def test_an_error_on_create_is_in_doubt_too(anthropic):
    anthropic.once(anthropic.after, "create", lambda: anthropic.error(500, "Oops"))
    blocked = ditto.Team(fan_out()).run(wait=True)
    assert (blocked.batches[0]["candidates"], len(anthropic.batches)) == (["msgbatch_1"], 1)


@pytest.mark.parametrize("step", ["poll", "download"])
def test_a_batch_that_cannot_be_had_with_this_key_is_kept(openai, step):
    team = ditto.Team(fan_out())
    team.run()
    openai.once(openai.before, step, lambda: openai.error(404, "No such object"))
    assert "No such object" in team.resume_sync(wait=True).batches[0]["problem"]
    assert (team.resume_sync().output, len(openai.batches)) == (replies(), 1)


def test_a_page_of_html_is_not_taken_for_a_batch_with_no_results(openai):
    openai.before["download"] = lambda: openai.steps.count("download") <= 2 and Response("<html>\nSign in\n</html>")
    team = ditto.Team(fan_out())
    assert "3 lines that ditto cannot match" in team.run(wait=True).batches[0]["problem"]
    assert (team.resume_sync().output, len(openai.batches)) == (replies(), 1)


def test_a_provider_that_cannot_be_reached_leaves_the_run_waiting_with_nothing_in_doubt(project, anthropic):
    anthropic.settings["providers"]["anthropic"] |= {"base_url": f"http://127.0.0.1:{free_port()}/v1", "retries": 0}
    project.write("ditto.yaml", anthropic.settings)
    (batch,) = ditto.Team(fan_out("a")).run().batches
    assert "could not take it: cannot connect" in batch["problem"] and not batch["needs_answer"]
