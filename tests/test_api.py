import asyncio
import subprocess
import sys

import pytest
import trio

import ditto

pytestmark = pytest.mark.usefixtures("inside")

CHAIN = {
    "inputs": {"n": "integer"},
    "tasks": [{"id": "a", "value": "{{ inputs.n + 1 }}"}, {"id": "b", "value": "{{ tasks.a.output * 2 }}"}],
}
SLEEPER = {"tasks": [{"id": "a", "run": "touch started; test -e quick || sleep 60"}]}


def test_importing_does_no_work():
    probe = "import sys; before = set(sys.modules); import ditto; print(sorted(set(sys.modules) - before))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "['ditto']\n"
    assert all(getattr(ditto, name) for name in ditto.__all__)


def test_a_team_runs_from_any_kind_of_code(capfd):
    team = ditto.Team(CHAIN, inputs={"n": 0})

    async def sync_call_inside_a_loop():
        return team.run({"n": 4})

    results = [team.run(), trio.run(team.start, {"n": 2}), asyncio.run(team.start({"n": 3}))]
    results += [asyncio.run(sync_call_inside_a_loop()), trio.run(sync_call_inside_a_loop)]
    assert [result.output for result in results] == [2, 6, 8, 10, 10]
    assert len(ditto.list_runs()) == 5
    assert capfd.readouterr() == ("", "")


def test_a_failed_run_raises_with_its_result():
    team = ditto.Team({"tasks": [{"id": "a", "value": 1}, {"id": "b", "run": "exit 3"}]})
    with pytest.raises(ditto.WorkflowFailed, match="b: TASK_EXECUTION_FAILED") as failed:
        team.run()
    assert failed.value.result.tasks["a"]["output"] == 1
    assert failed.value.result == team.get_workflow_result()
    assert [task.id for task in team.get_tasks_by_status("failed")] == ["b"]


def test_mistakes_are_named():
    with pytest.raises(ditto.InvalidFile, match="did you mean 'dependencies'"):
        ditto.Team({"tasks": [{"id": "a", "value": 1, "depends_on": []}]})
    with pytest.raises(TypeError, match="did you mean 'inputs'"):
        ditto.Team(CHAIN, input={})
    with pytest.raises(ditto.DittoError, match="not JSON data"):
        ditto.Team(CHAIN).run({"n": object()})
    with pytest.raises(ditto.DittoError, match="has not started"):
        ditto.Team(CHAIN).pause()


def test_env_gives_keys_and_variables(project, model):
    project.edit("    base_url", "    api_key_env: LAB_KEY\n    base_url", "ditto.yaml")
    tasks = [{"id": "a", "prompt": "hi"}, {"id": "b", "run": "echo $WORD$LAB_KEY"}]
    assert ditto.Team({"tasks": tasks}, env={"LAB_KEY": "key", "WORD": "word"}).run().output == "word"
    assert model.requests[0].headers["authorization"] == "Bearer key"


def test_listeners_can_steer_and_cannot_break_a_run(caplog):
    team, statuses = ditto.Team(CHAIN), []
    unsubscribe = team.on_workflow_status_change(statuses.append)
    team.store.subscribe(lambda event: 1 / 0)
    stop_pausing = team.store.subscribe(lambda event: event.type == "task_finished" and team.pause())
    assert team.get_workflow_status() is None
    assert team.run({"n": 1}).status == "paused"
    assert [(task.id, task.status) for task in team.get_tasks()] == [("a", "completed"), ("b", "pending")]
    stop_pausing()
    assert team.resume_sync().output == 4
    unsubscribe()
    team.resume_sync()
    assert statuses == ["running", "paused", "running", "completed"]
    assert "a listener failed" in caplog.text


def test_a_run_that_the_command_line_began_is_finished_from_python(project, model):
    project.run("tasks: [{id: a, prompt: hi, approval: true}]")
    team = ditto.Team.from_run("last")
    assert [task.awaiting for task in team.get_tasks_by_status("awaiting_approval")] == ["re: hi"]
    team.validate_task("a", "mine")
    assert team.resume_sync().as_json() == project.show()
    assert team.get_workflow_result().output == "mine"


def test_a_mapping_resumes_from_the_command_line(project):
    ditto.Team({"tasks": [{"id": "a", "value": 1, "approval": True}]}).run(run_id="r")
    project.ditto("approve", "r", "a")
    assert project.resume().output == 1


@pytest.mark.parametrize("loop", ["trio", "asyncio"])
def test_cancelling_the_caller_interrupts_the_run(project, loop):
    team = ditto.Team(SLEEPER)

    async def under_trio():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(team.start)
            await trio.to_thread.run_sync(project.await_file, "started")
            nursery.cancel_scope.cancel()

    async def under_asyncio():
        task = asyncio.create_task(team.start())
        await asyncio.to_thread(project.await_file, "started")
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    trio.run(under_trio) if loop == "trio" else asyncio.run(under_asyncio())
    assert team.get_workflow_status() == "interrupted"
    project.write("quick", "")
    assert team.resume_sync().status == "completed"


def test_a_hold_can_be_approved_the_moment_that_it_is_seen():
    team = ditto.Team({"tasks": [{"id": "a", "value": 1, "approval": True}]})

    async def approve():
        while not team.get_tasks_by_status("awaiting_approval"):
            await trio.lowlevel.checkpoint()
        team.validate_task("a", 2)

    async def main():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(approve)
            return await team.start(wait=True)

    assert trio.run(main).output == 2
