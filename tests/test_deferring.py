"""Any executor can put off an effect, whose result is then sent as a decision. tests/batches/ covers batches."""

import pytest
import trio
from support.servers import calling

import ditto
from ditto.api.launch import Launch
from ditto.effects.actions import Command, ModelCall
from ditto.executors.local import Executor
from ditto.frozen import replace
from ditto.journal.store import Journal
from ditto.runtime.mode import Mode
from ditto.runtime.runner import RunOptions
from ditto.state.events import EffectDeferred, EffectFinished
from ditto.state.waiting import Waiting

pytestmark = pytest.mark.usefixtures("inside")

WORKFLOW = {
    "model": "lab/m",
    "concurrency": 1,
    "tools": {"note": {"description": "Takes a note.", "run": "echo called >> log"}},
    "agents": {"clerk": {"tools": ["note"]}},
    "tasks": [{"id": "ask", "for_each": ["x", "y"], "agent": "clerk", "prompt": "About {{ item }}"}],
}


class Deferring(Executor):
    async def perform(self, effect, context):
        if isinstance(effect, ModelCall):
            raise Waiting(EffectDeferred(context.key, "it is in a batch", handle=len(effect.messages)))
        return await super().perform(effect, context)


class WithExecutor(Mode):
    def __init__(self, executor_class):
        self._executor_class = executor_class

    def executor(self, setup, prepared, log, journal):
        return self._executor_class(setup)


def answer_all(team):
    """Each conversation first calls the tool, and then ends."""
    for task in list(team.store.state.tasks.values()):
        for key, deferred in list(task.work.deferred.items()):
            calls = [{"id": "1", "name": "note", "arguments": "{}"}] if deferred.handle == 1 else []
            reply = {"text": task.name, "tool_calls": calls, "problem": None, "model": "lab/m", "native": None}
            proposal = task.address, EffectFinished(key, ModelCall.kind, reply, 0.0)
            with Journal(team.store.folder) as journal:
                journal.decide_all("r", lambda state, proposal=proposal: [proposal], team.store.unwritten)


async def run_batched(team, launch: Launch, stay, executor_class=Deferring):
    with replace(launch, mode=WithExecutor(executor_class)).runner(
        team.store, RunOptions(stay, False, print)
    ) as runner:
        await runner.run()


def test_deferred_calls_hold_no_slot_and_go_on_from_their_turn_in_later_runners(project, model):
    team = ditto.Team(WORKFLOW)
    launch = team._new_run(None, {"run_id": "r"})
    for calls_so_far in (0, 2):
        trio.run(run_batched, team, launch, False)
        waiting = [(task.id, task.reason) for task in team.get_tasks() if task.kind == "prompt"]
        assert waiting == [("ask[x]", "it is in a batch"), ("ask[y]", "it is in a batch")]
        assert (team.get_workflow_status(), len(project.lines("log"))) == ("blocked", calls_so_far)
        answer_all(team)
    assert (team.resume_sync().output, project.lines("log"), model.requests) == (["x", "y"], ["called"] * 2, [])


def test_a_runner_that_stays_takes_up_a_deferred_result(project, model):
    team = ditto.Team(WORKFLOW)

    async def answer_while_it_runs():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(run_batched, team, team._new_run(None, {"run_id": "r"}), True)
            while not team.store.live or team.store.unwritten or not team.store.live.seq:
                await trio.sleep(0.01)
            while team.store.live:
                answer_all(team)
                await trio.sleep(0.3)

    trio.run(answer_while_it_runs)
    assert (team.get_workflow_result().output, project.lines("log")) == (["x", "y"], ["called"] * 2)


class DeferringCommands(Executor):
    async def perform(self, effect, context):
        if isinstance(effect, Command):
            raise Waiting(EffectDeferred(context.key, "it is in a queue"))
        return await super().perform(effect, context)


def test_every_deferral_of_tool_calls_that_run_side_by_side_is_journaled(model):
    model.answer = calling(("note", {}), ("note", {}), ("note", {}))
    team = ditto.Team(WORKFLOW)
    trio.run(run_batched, team, team._new_run(None, {"run_id": "r"}), False, DeferringCommands)
    assert [(task.status, len(task.work.deferred)) for task in team.store.state.tasks["ask"].children] == [
        ("waiting", 3)
    ] * 2
