import asyncio
import gc
import signal
import subprocess
import sys
import threading

import pytest
import trio
from support.project import eventually

import ditto

pytestmark = pytest.mark.usefixtures("inside")

CHAIN = {"tasks": [{"id": "a", "value": 1}, {"id": "b", "value": "{{ tasks.a.output + 1 }}"}]}
HELD = {"tasks": [{"id": "a", "value": 1, "approval": True}]}
GATED = {"tasks": [{"id": "a", "run": "touch started; until test -e go; do sleep 0.02; done"}, {"id": "b", "value": 2}]}
PAUSED_ONCE = ["running", "paused", "running", "completed"]
loops = pytest.mark.parametrize("run_loop", [trio.run, lambda main: asyncio.run(main())], ids=["trio", "asyncio"])


def listening(workflow):
    team, heard = workflow if isinstance(workflow, ditto.Team) else ditto.Team(workflow), []
    team.on_workflow_status_change(heard.append)
    return team, heard


def pause_after_a(team):
    team.store.subscribe(lambda event: (event.type, event.task) == ("task_finished", "a") and team.pause())


def polling_threads():
    return {thread for thread in threading.enumerate() if thread.name == "ditto-status"}


async def until(condition):
    for _ in range(2000):
        if condition():
            return
        await (trio.sleep if trio.lowlevel.in_trio_task() else asyncio.sleep)(0.01)
    raise TimeoutError


def test_a_listener_resumes_a_paused_run_and_others_still_hear_in_order():
    team, before = listening(CHAIN)
    team.on_workflow_status_change(lambda status: status == "paused" and team.resume_sync())
    _, after = listening(team)
    pause_after_a(team)
    assert team.run().output == 2
    assert before == after == PAUSED_ONCE


@loops
def test_an_async_listener_resumes_on_the_callers_loop(run_loop):
    team, heard = ditto.Team(CHAIN), []

    async def listener(status):
        heard.append((status, threading.current_thread()))
        if status == "paused":
            await team.resume()

    team.on_workflow_status_change(listener)
    pause_after_a(team)
    assert run_loop(team.start).output == 2
    assert heard == [(status, threading.current_thread()) for status in PAUSED_ONCE]


def test_a_failure_after_a_listener_has_resumed_reaches_the_caller():
    team, heard = listening({"tasks": [{"id": "a", "value": 1}, {"id": "b", "value": "{{ 1 / 0 }}"}]})
    team.on_workflow_status_change(lambda status: status == "paused" and team.resume_sync())
    pause_after_a(team)
    with pytest.raises(ditto.WorkflowFailed):
        team.run()
    assert heard == ["running", "paused", "running", "failed"]


def test_a_listener_that_pauses_at_once_lets_no_task_start():
    team = ditto.Team(CHAIN)
    team.on_workflow_status_change(lambda status: status == "running" and team.pause())
    assert team.run().status == "paused"
    assert {task.status for task in team.get_tasks()} == {"pending"}


@pytest.mark.parametrize("awaits_pause", [True, False])
@pytest.mark.parametrize("loop", ["trio", "asyncio"])
def test_a_resume_follows_a_pause_whether_or_not_that_is_awaited(project, loop, awaits_pause):
    team, heard = listening(GATED)
    team.store.subscribe(lambda event: event.type == "pause_requested" and project.write("go", ""))

    async def steer():
        await until((project / "started").exists)
        pausing = team.pause()
        if awaits_pause:
            assert await pausing == team.get_workflow_status() == "paused"
        assert (await team.resume()).output == 2

    async def under_trio():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(team.start)
            nursery.start_soon(steer)

    async def under_asyncio():
        first, _ = await asyncio.gather(team.start(), steer())
        assert first.status == "paused"

    trio.run(under_trio) if loop == "trio" else asyncio.run(under_asyncio())
    assert heard == PAUSED_ONCE


def test_a_run_in_another_process_is_paused_waited_for_and_resumed(project):
    running = project.start(GATED)
    project.await_file("started")
    team, heard = listening(ditto.Team.from_run("r"))
    pausing = team.pause()
    with pytest.raises(TimeoutError):
        pausing.wait(timeout=0.4)
    project.write("go", "")
    assert team.resume_sync().output == 2
    assert (pausing.wait(), running.wait().code) == ("paused", 4)
    eventually(lambda: heard == PAUSED_ONCE[1:])


def test_waiting_for_a_run_from_inside_it_is_refused_rather_than_hanging(caplog):
    team = ditto.Team(CHAIN)
    team.store.subscribe(lambda event: event.type == "task_finished" and team.pause() and team.resume_sync())
    assert team.run().status == "paused"
    assert "cannot end while this call waits for it" in caplog.text


def test_statuses_that_other_processes_cause_are_heard(project):
    team, heard = listening(HELD)
    team.run(run_id="r")
    project.resume()
    project.ditto("approve", "r", "a")
    project.resume()
    eventually(lambda: len(heard) >= 6)
    assert heard == ["running", "blocked", "running", "blocked", "running", "completed"]


@loops
def test_an_async_listener_hears_another_process_on_its_own_loop(project, run_loop):
    project.run(HELD)
    team, heard = ditto.Team.from_run("r"), []

    async def listener(status):
        heard.append((status, threading.current_thread()))

    async def main():
        team.on_workflow_status_change(listener)
        project.ditto("stop", "r")
        await until(lambda: heard)

    run_loop(main)
    assert heard == [("stopped", threading.current_thread())]


@pytest.mark.parametrize("cleanup", [{}, {"cleanup": {"run": "touch cleaned"}}])
@pytest.mark.parametrize("stopper", ["team", "command"])
def test_stopping_a_paused_run_is_heard_once(project, stopper, cleanup):
    team, heard = listening({"tasks": [{"id": "a", "run": "true", **cleanup}, {"id": "b", "value": 1}]})
    pause_after_a(team)
    team.run(run_id="r")
    if stopper == "team":
        assert team.stop().wait() == "stopped"
    else:
        project.ditto("stop", "r")
        eventually(lambda: "stopped" in heard)
    assert (project / "cleaned").exists() == bool(cleanup)
    team.run(run_id="next")
    assert heard == ["running", "paused", "stopped", "running", "paused"]


def test_a_killed_runner_is_heard_as_interrupted(project):
    running = project.start(GATED)
    project.await_file("started")
    team, heard = listening(ditto.Team.from_run("r"))
    running.signal(signal.SIGKILL)
    eventually(lambda: heard)
    project.write("go", "")
    team.resume_sync()
    eventually(lambda: heard == ["interrupted", "running", "completed"])


def test_a_run_that_waits_is_blocked_until_it_is_approved(project):
    team, heard = listening(HELD)

    def approve(status):
        if status == "blocked":
            heard.append(ditto.Team.from_run("r").get_workflow_status())
            team.validate_task("a")

    team.on_workflow_status_change(approve)
    assert team.run(run_id="r", wait=True).output == 1
    assert heard == ["running", "blocked", "blocked", "running", "completed"]


def test_a_listeners_mistake_is_logged_and_harms_nothing(caplog):
    async def broken(status):
        raise ValueError(status)

    team = ditto.Team(CHAIN)
    for listener in (broken, lambda status: 1 / 0, lambda status: broken(status)):
        team.on_workflow_status_change(listener)
    _, heard = listening(team)
    assert (team.run().output, heard) == (2, ["running", "completed"])
    assert len(caplog.records) == 6
    assert "define the listener with `async def`" in caplog.text
    with pytest.raises(ditto.DittoError, match="plain function"):
        team.store.subscribe(broken)


def test_the_background_thread_ends_with_the_last_listener_or_the_team():
    earlier, kept, dropped = polling_threads(), ditto.Team(CHAIN), ditto.Team(CHAIN)
    unsubscribe = kept.on_workflow_status_change(print)
    dropped.on_workflow_status_change(lambda status, team=dropped: team)
    dropped.run()
    assert len(polling_threads() - earlier) == 2
    unsubscribe()
    del dropped
    eventually(lambda: gc.collect() is not None and not polling_threads() - earlier)


def test_neither_a_listener_nor_an_abandoned_run_keeps_the_program_alive(project):
    program = f"""if True:
        import asyncio, ditto
        team, loop = ditto.Team({HELD}), asyncio.new_event_loop()
        blocked = asyncio.Event()
        team.on_workflow_status_change(lambda status: status == "blocked" and loop.call_soon_threadsafe(blocked.set))
        task = loop.create_task(team.start(run_id="r", wait=True))
        loop.run_until_complete(blocked.wait())
    """
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
    assert project.events("run_finished")[-1]["status"] == "interrupted"


@pytest.mark.parametrize(("steer", "status"), [("stop", "stopped"), ("pause", "paused")])
@pytest.mark.parametrize("begin", ["start", "resume"])
def test_steering_a_run_that_is_only_just_starting_acts_on_that_run(begin, steer, status):
    team = ditto.Team(HELD)
    earlier = team.run().run_id

    async def main():
        running = asyncio.create_task(getattr(team, begin)())
        await asyncio.sleep(0)
        return await getattr(team, steer)(), (await running).status

    assert asyncio.run(main()) == (status, status)
    assert ditto.Team.from_run(earlier).get_workflow_status() == ("blocked" if begin == "start" else status)


def test_steering_a_run_that_fails_to_start_leaves_the_earlier_run_alone():
    team = ditto.Team(HELD)
    team.run()

    async def main():
        running = asyncio.create_task(team.start(only=["absent"]))
        await asyncio.sleep(0)
        return await asyncio.gather(running, team.stop(), return_exceptions=True)

    assert "did not start" in str(asyncio.run(main())[1]) and team.get_workflow_status() == "blocked"


@pytest.mark.parametrize("caller", ["asyncio.run(team.start(run_id='r'))", "team.run(run_id='r')"])
@pytest.mark.parametrize("listener", ["plain", "awaiting"])
def test_ctrl_c_interrupts_a_run_that_a_listener_has_resumed(project, caller, listener):
    project.write("ditto.yaml", "drain_timeout: 0")
    tasks = [
        {"id": "gate", "value": 1, "approval": True},
        {"id": "a", "run": "touch started; sleep 60", "cleanup": {"run": "touch cleaned"}},
        {"id": "ship", "run": "touch shipped"},
    ]
    program = f"""if True:
        import asyncio, os, ditto
        team = ditto.Team({{"tasks": {tasks}}})

        def plain(status):
            if status == "blocked":
                team.validate_task("gate")
                team.resume_sync()

        async def awaiting(status):
            if status == "blocked":
                team.validate_task("gate")
                await team.resume()

        team.on_workflow_status_change({listener})
        try:
            {caller}
        except KeyboardInterrupt:
            print(team.get_workflow_status(), os.path.exists("cleaned"), os.path.exists("shipped"))
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        eventually((project / "started").exists)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120) == ("interrupted True False\n", "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("options", [{}, {"handle_signals": True}])
@pytest.mark.parametrize("listener", ["plain", "awaiting"])
def test_a_signal_lets_tasks_finish_in_a_run_that_a_listener_has_resumed(project, listener, options, number):
    tasks = [
        {"id": "gate", "value": 1, "approval": True},
        {"id": "a", "run": "touch started; until test -e noticed; do sleep 0.05; done"},
        {"id": "ship", "run": "true"},
    ]
    program = f"""if True:
        import pathlib, ditto

        def on_progress(text, done, total):
            if "to finish" in text:
                pathlib.Path("noticed").touch()

        team = ditto.Team({{"tasks": {tasks}}}, on_progress=on_progress, **{options})

        def plain(status):
            if status == "blocked":
                team.validate_task("gate")
                team.resume_sync()

        async def awaiting(status):
            if status == "blocked":
                team.validate_task("gate")
                await team.resume()

        team.on_workflow_status_change({listener})
        try:
            team.run()
        except KeyboardInterrupt:
            print(team.get_workflow_status(), team.get_task("a").status, team.get_task("ship").status)
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        eventually((project / "started").exists)
        process.send_signal(number)
        assert process.communicate(timeout=120) == ("interrupted completed pending\n", "")
