"""Edits, second runs and bad downloads do not make a run pay again for a reply."""

import itertools

import pytest
from batches.setting import fan_out, finish, outcome, replies
from batches.standins.base import EXPIRED
from providers.fakes.base import Turn

import ditto


def resume_as(project, workflow, **options):
    project.write("w.yaml", workflow)
    return outcome(ditto.Team("w.yaml", **options).run, run_id="r")


def rows(texts, **keys):
    """Items with no key of their own, so that each is known by its position."""
    return fan_out([{"text": each} for each in texts], prompt="{{ item.text }}") | keys


def numbering(server):
    numbers = itertools.count(1)
    server.say = lambda heard: Turn(str(next(numbers)))


@pytest.mark.parametrize("options", [{}, {"cache": True}, {"batch": False}])
def test_an_edit_that_is_undone_gets_the_replies_that_were_collected_meanwhile(project, openai, options):
    cache = options.get("cache")
    resume_as(project, fan_out(), cache=cache)
    resume_as(project, fan_out(prompt="new {{ item }}"), cache=cache)
    openai.holding = True
    result = resume_as(project, fan_out(), **options)
    assert (result.output, result.stats["calls"], len(openai.batches), openai.live_calls) == (replies(), 3, 2, 0)


def test_replies_that_no_task_wanted_reach_the_cache(project, openai):
    resume_as(project, fan_out(), cache=True)
    resume_as(project, fan_out(prompt="new {{ item }}"), cache=True)
    assert (finish(fan_out(), cache=True).output, len(openai.batches)) == (replies(), 2)


@pytest.mark.parametrize("edited", ["bcd", "dcba", "aabcd"])
@pytest.mark.parametrize("nested", [False, True])
def test_rows_that_move_between_rounds_keep_their_replies(project, openai, edited, nested):
    def workflow(texts):
        (task,) = rows(texts)["tasks"]
        if nested:
            task["tasks"] = [{"id": "inner", "prompt": task.pop("prompt")}]
        return {"tasks": [task]}

    def say(heard):
        text = heard.said[0][1]
        return EXPIRED if text == "d" and len(openai.jobs) == 1 else Turn(text * 100_000)

    openai.say = say
    resume_as(project, workflow("abcd")), resume_as(project, workflow("abcd"))
    resume_as(project, workflow(edited))
    assert resume_as(project, workflow(edited)).output == [each * 100_000 for each in edited]
    assert openai.times_sent == {"a": max(1, edited.count("a")), "b": 1, "c": 1, "d": 2}


def test_a_request_that_is_repeated_on_purpose_gets_a_new_reply(openai):
    numbering(openai)
    team = ditto.Team({"tasks": [{"id": name, "prompt": "same", "context": []} for name in "ab"]}, batch=True)
    assert team.run(wait=True).output == "2"
    assert team.resume_sync(from_tasks=["b"], wait=True).output == "3"


@pytest.mark.parametrize("nested", [False, True])
def test_a_reply_that_failed_is_not_used_again(openai, nested):
    numbering(openai)
    task = {"id": "ask", "prompt": "same", "verify": [{"that": "output == '3'"}], "repairs": 0}
    if nested:
        task = {
            "id": "list",
            "tasks": [
                {"id": "ask", "prompt": "same"},
                {"id": "check", "run": ["test", "{{ tasks.ask.output }}", "=", "3"]},
            ],
        }
    result = finish({"tasks": [task | {"retries": 2}]}, batch=True)
    assert (result.status, len(openai.batches)) == ("completed", 3)


def test_a_second_run_does_not_send_what_the_first_has_out(project, openai):
    assert project.run(fan_out()).code == 4
    plan = project.ditto("plan", "w.yaml")
    assert "0 to make" in plan.out and "3 calls that run r sent in a batch" in plan.out
    again = project.ditto("run", "w.yaml", "--run-id", "again")
    assert again.code == 1 and "ditto resume r\n" in again.err and "ditto stop r\n" in again.err
    assert again.err.endswith("has the calls: ditto resume r\n") and "resume again" not in again.err
    assert ditto.Team(fan_out("xy") | {"name": "w"}).run().status == "blocked" and openai.batches == [
        list("abc"),
        list("xy"),
    ]
    ditto.Team.from_run("r").stop()
    assert ditto.Team.from_run("again").resume_sync(wait=True).output == replies()


def cut_downloads(provider, times, *, in_a_line=False):
    download, left = provider.download, iter(range(times))

    def cut(*given):
        reply = download(*given)
        if next(left, None) is not None:
            reply.body = reply.body[: reply.body.index(b"\n") + (9 if in_a_line else 1)]
        return reply

    provider.download = cut


def test_results_that_are_fewer_than_the_provider_counts_are_downloaded_again(provider):
    cut_downloads(provider, 1)
    result = finish(fan_out())
    assert (result.output, result.stats["calls"], len(provider.batches)) == (replies(), 3, 1)


@pytest.mark.parametrize(("in_a_line", "said"), [(False, "only 1 of the 3 replies"), (True, "cannot match")])
def test_results_that_stay_short_block_the_run_until_a_resume_gets_them(project, openai, in_a_line, said):
    cut_downloads(openai, 2, in_a_line=in_a_line)
    blocked = project.run(fan_out(), "--wait")
    assert blocked.code == 4 and said in blocked.err
    assert blocked.err.index("ditto resume r") < blocked.err.index("--give-up")
    assert (project.resume().output, project.show()["stats"]["calls"], len(openai.batches)) == (replies(), 3, 1)
