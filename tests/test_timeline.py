"""Durations, the timeline and each agent's spend, against runs that were worked out beforehand."""

import signal
import time

import pytest
from support.project import eventually
from support.servers import Say

from ditto.state import events, fold
from ditto.state.envelope import Event
from ditto.state.run import RunState
from ditto.web.timeline import timeline
from ditto.web.watch import RunSnapshot, Watcher
from ditto.workflow.project import find_project

START, DONE = events.TaskStarted("", True, ""), events.TaskFinished("completed")
AGAIN = START._replace(starts_over=False)
RUNNER = events.RunStarted("r", "w", "", "", "", None, {}, False, {})


def folded(*timed):
    state = RunState("r")
    for seq, (at, address, body) in enumerate(sorted(timed, key=lambda each: each[0]), start=1):
        fold.apply(state, Event.of(seq, 1000 + at, address, body))
    state.lose_runner()
    return state, timeline(RunSnapshot(None, None, state, 1000, False, 9999))


def tasks(**waits_for):
    return events.GraphOpened(
        [{"id": name, "kind": "run", "waits_for": list(each)} for name, each in waits_for.items()]
    )


def ran(address, start, end):
    return (start, address, START), (end, address, DONE)


def bars(drawn):
    return {bar["address"]: (bar["from"], bar["to"]) for bar in drawn["bars"]}


def critical(drawn):
    return [bar["address"] for bar in drawn["bars"] if bar["critical"]]


def test_a_resumed_run_leaves_out_the_time_between_runners():
    killed = [(0, "", RUNNER), (0, "", tasks(quick="", slow="", end=["quick", "slow"])), *ran("quick", 0, 1)]
    killed += [(0, "slow", START), (10, "", events.RunnerAlive())]
    _, drawn = folded(*killed)
    assert (bars(drawn), critical(drawn)) == ({"quick": (0, 1), "slow": (0, 10)}, ["slow"])
    state, drawn = folded(*killed, (57, "", RUNNER), (57, "slow", AGAIN), (59, "slow", DONE), *ran("end", 59, 60))
    assert (state.duration, state.tasks["slow"].duration, drawn["length"], drawn["resumes"]) == (13, 12, 13, [10])
    assert (bars(drawn)["slow"], critical(drawn)) == ((0, 12), ["slow", "end"])


def test_a_wait_is_not_work_and_a_brief_peak_shows():
    held = events.TaskHeld("subject", False)
    state, drawn = folded(
        *[(0, "", RUNNER), (0, "", tasks(a="", b="", c="")), (0, "a", START), (1, "a", held)],
        *[*ran("b", 0, 100), *ran("c", 0.5, 0.501), (90, "a", AGAIN), (91, "a", DONE)],
    )
    assert (max(drawn["overlap"]), state.peak_concurrency, drawn["overlap"][60]) == (3, 3, 1)


def test_at_a_kill_the_task_at_work_is_critical_rather_than_one_that_waits_for_a_person():
    _, drawn = folded(
        *[(0, "", RUNNER), (0, "", tasks(waits="", works="")), (0, "waits", START), (0.02, "works", START)],
        *[(0.01, "waits", events.TaskHeld("subject", False)), (7, "", events.RunnerAlive())],
    )
    assert (critical(drawn), drawn["bars"][1]["remark"]) == (["works"], "cut off")


def drawn_for(project):
    with Watcher(find_project(None, project / ".ditto")).snapshot("r") as snapshot:
        return timeline(snapshot)


def test_the_critical_path_follows_the_slots_under_a_cap(project):
    # One slot is busy for 2 + 0.1 seconds, and the other for 1.2 + 0.5 + 0.9.
    done = project.run(
        "tasks: [{id: a, for_each: [2, 1.2, 0.5, 0.9, 0.1], concurrency: 2, run: [sleep, '{{ item }}']}]"
    )
    drawn = drawn_for(project)
    assert critical(drawn) == ["a", "a[1.2]", "a[0.5]", "a[0.9]"]
    assert max(drawn["overlap"]) == done.json["stats"]["peak_concurrency"] == 2


@pytest.mark.parametrize("ending", ["killed", "interrupted", "timed out"])
def test_the_task_that_was_cut_off_is_critical(project, ending):
    project.write("ditto.yaml", "drain_timeout: 0.1")
    workflow = f"""
        timeout: {1.2 if ending == "timed out" else 60}
        defaults: {{parallel: true}}
        tasks: [{{id: slow, run: test -e again || sleep 60}}, {{id: quick, run: sleep 0.2}}]
    """
    runner = project.start(workflow)
    if ending != "timed out":
        eventually(lambda: "completed" in runner.err and drawn_for(project)["length"] > 1.4)
        runner.signal(signal.SIGKILL if ending == "killed" else signal.SIGINT)
    runner.wait()
    drawn = drawn_for(project)
    start, end = bars(drawn)["slow"]
    assert critical(drawn) == ["slow"] and end > 0.99
    project.write("again", "")
    time.sleep(0.3)
    took = project.resume().json["tasks"]["slow"]["duration"]
    after = drawn_for(project)
    assert took == project.show("slow")["duration"] == pytest.approx(bars(after)["slow"][1] - start, abs=0.002)
    assert after["resumes"] == [drawn["length"]]


def test_each_agent_has_its_own_spend_and_the_parts_add_up(project, model):
    verdicts = iter(["fail", "pass", "pass"])
    model.answer = lambda asked: (
        Say(f'{{"reason": "so", "verdict": "{next(verdicts)}"}}', tokens=(100, 1))
        if "Judge" in asked.prompt
        else "work"
    )
    done = project.run("""
        agents: {coder: {role: Coder}, critic: {role: Critic}, editor: {role: Editor}}
        tasks:
          - {id: a, agent: coder, prompt: go, repairs: 1, verify: [{agent: critic, prompt: Good?}, {agent: editor, prompt: Kind?}]}
          - {id: b, prompt: go}
    """)
    spent = {each["agent"]: (each["calls"], each["input_tokens"]) for each in done.json["agents"]}
    assert spent == {"coder": (2, 20), "critic": (2, 200), "editor": (1, 100), None: (1, 10)}
    assert [done.json["stats"][name] for name in ("calls", "input_tokens", "agent_count")] == [6, 330, 3]
    assert "critic      2 calls, 202 tokens" in project.ditto("show", "r").out
