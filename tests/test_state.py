"""The fold and the rule of resume, driven directly by events."""

import json
from typing import get_args

import pytest

from ditto.data import ABSENT
from ditto.state import events, fold
from ditto.state.envelope import Event
from ditto.state.events import ROOT
from ditto.state.reuse import Action, Facts, Touch, decide
from ditto.state.run import RunState
from ditto.statuses import Status

ERROR = {"code": "TASK_EXECUTION_FAILED", "message": "exit status 1"}
KINDS = [("tasks", "listed", False), ("for_each", "items", False), ("run", "none", False), ("prompt", "none", True)]


class Run:
    """Every event goes through its stored form, as at a resume. Its time is its number."""

    def __init__(self, *children):
        self.state = RunState("r")
        self.resume()
        self.start(ROOT)
        self.add(ROOT, events.GraphOpened([{"kind": "run", **child} for child in children]))

    def __getitem__(self, address):
        return self.state.tasks[address]

    def add(self, address, *bodies):
        for body in bodies:
            made = Event.of(self.state.seq + 1, self.state.seq + 1, address, body)
            fold.apply(self.state, Event.from_stored(*made[:4], json.loads(json.dumps(made.data))))

    def resume(self):
        self.add(ROOT, events.RunStarted("r", "w", "w.yaml", "w.yaml", "", None, {}, False, {}, kinds=KINDS))

    def end(self, status):
        self.add(ROOT, events.RunFinished(status, None, None))

    def start(self, address, fresh=True, rendered=None):
        self.add(address, events.TaskStarted("inputs", fresh, "definition"), events.TaskRendered(rendered or {}, {}))

    def act(self, address, kind="command", once=False):
        if once:
            self.add(address, events.EffectStarted(f"{address} {kind}"))
        self.add(address, events.EffectFinished(f"{address} {kind}", kind, {}, 0.1))

    def complete(self, address, once=False):
        self.start(address)
        self.act(address, once=once)
        self.add(address, events.TaskFinished("completed", "out"))

    def fail(self, address, once=False):
        self.start(address)
        self.act(address, once=once)
        self.add(address, events.TaskFinished("failed", error=ERROR))

    def open_items(self, address, keys, items):
        self.start(address, rendered={"keys": keys, "items": items, "product": False})
        self.add(address, events.GraphOpened(keys, {"kind": "run"}))

    def ruling(self, address, **changes):
        facts = Facts("inputs", "definition", runner_began=self.state.runner_began)
        return decide(self[address], facts._replace(**changes))


@pytest.fixture
def run():
    return Run({"id": "a"}, {"id": "b", "waits_for": ["a"]}, {"id": "each", "kind": "for_each"})


def test_each_event_has_a_name_and_no_two_fields_share_a_stored_key():
    for kind in get_args(events.Body):
        body = kind(*(f"value of {field}" for field in kind._fields))
        stored = Event.of(1, 0.0, "a", body)
        assert stored.type.replace("_", "") == kind.__name__.lower()
        again = Event.from_stored(*stored[:5]).body
        assert (type(again), again) == (kind, body)


@pytest.mark.parametrize("output", [None, False, 0, "", [], {}])
def test_an_empty_output_or_correction_is_not_taken_for_none_at_all(run, output):
    run.start("a")
    run.add("a", events.TaskHeld("v1", again=False, output=output))
    assert run["a"].held.has_output
    run.add("a", events.Approved("v1", output), events.TaskFinished("completed", output))
    assert json.dumps([run["a"].review.verdict.output, run["a"].output]) == json.dumps([output, output])


def test_a_lost_runner_leaves_a_task_pending_with_its_work(run):
    run.start("a", rendered={"run": "make"})
    run.act("a")
    assert (run["a"].status, run.state.working) == (Status.IN_PROGRESS, 1)
    run.resume()
    assert (run["a"].status, run["a"].progress.reason, run.state.working) == (Status.PENDING, "cut off", 0)
    assert (run["a"].work.rendered, list(run["a"].work.effects)) == ({"run": "make"}, ["a command"])
    run.add("a", events.TaskStarted("inputs", False, "definition"))
    assert run["a"].attempts.total == 1


def test_starting_over_keeps_only_replies_and_a_retry_keeps_nothing(run):
    run.start("a")
    run.act("a", "model")
    run.act("a", "command")
    run.start("a")
    assert list(run["a"].work.effects) == ["a model"]
    run.add("a", events.TaskRetrying(ERROR, 0.5))
    assert (run["a"].work.effects, run["a"].work.rendered, run["a"].attempts.failed) == ({}, None, 1)
    assert run["a"].attempts.bypass_cache


def test_only_an_effect_that_changes_the_world_is_a_touch(run):
    run.start("a")
    run.act("a", "model")
    assert run["a"].last_touch() == 0
    run.act("a", "command")
    assert run["a"].last_touch() == run.state.seq


def test_a_second_failure_does_not_outdate_what_went_past_the_first(run):
    run.fail("a")
    touched = run["a"].last_touch()
    run.start("a", fresh=False)
    run.act("a")
    run.add("a", events.TaskFinished("failed", error=ERROR))
    assert run["a"].last_touch() == touched


def test_a_decision_counts_only_for_the_version_that_is_held(run):
    run.start("a")
    run.add("a", events.TaskHeld("v1", again=False, output="one"), events.TaskHeld("v2", again=False, output="two"))
    run.add("a", events.Approved("v1"))
    assert (run["a"].review.verdict, list(run.state.awaiting_approval)) == (None, ["a"])
    run.add("a", events.Approved("v2"))
    assert (run["a"].review.verdict, run.state.awaiting_approval) == ((True, "v2", None, ABSENT), {})


def test_a_withdrawal_reopens_the_run_and_releases_its_artifacts(run):
    run.start("a")
    run.add("a", events.FilePublished("a.md", "hash", artifact=True), events.TaskFinished("completed", "out"))
    run.add(ROOT, events.TaskFinished("completed", "out"))
    run.end("completed")
    run.add("a", events.TaskWithdrawn("named by --from", inside=True, afresh=True))
    assert (run.state.status, run.state.root.status, run["a"].output) == ("blocked", Status.PENDING, None)
    assert run.state.files.withdrawn == {"a.md": "hash"}


def test_items_that_are_listed_again_keep_their_state_and_the_rest_go(run):
    run.open_items("each", ["x", "y"], ["x", "y"])
    run.complete("each[x]")
    run.complete("each[y]", once=True)
    run.open_items("each", ["z", "x"], ["z", "x"])
    assert [(item.name, item.status) for item in run["each"].items] == [("z", "pending"), ("x", "completed")]
    assert "each[y]" not in run.state.tasks and run.state.orphaned_effects == {"each[y] command": "each[y]"}


def test_usage_counts_for_the_task_and_all_around_it(run):
    run.open_items("each", ["x"], ["x"])
    run.add("each[x]", events.CallFailed("overloaded", {"input_tokens": 3}))
    run.add("each[x]", events.EffectFinished("k", "model", {"usage": {"input_tokens": 4}}, 0.1))
    for usage in (run["each[x]"].usage, run["each"].usage, run.state.usage):
        assert (usage["calls"], usage["call_errors"], usage["input_tokens"]) == (2, 1, 7)


def test_a_first_start_needs_no_reason(run):
    assert run.ruling("a") == (Action.START_OVER, None, None, False)


@pytest.mark.parametrize(
    ("changes", "action", "reason"),
    [
        ({}, Action.KEEP, None),
        ({"upstream": Touch(1, "build")}, Action.KEEP, None),
        ({"upstream": Touch(99, "build")}, Action.START_OVER, "it comes after build, which ran again"),
        ({"input_hash": "new"}, Action.START_OVER, "a value that it uses has changed"),
        ({"input_hash": "new", "definition_hash": "new"}, Action.START_OVER, "its definition has changed"),
        ({"is_secret": True}, Action.CARRY_ON, "its secret output is not stored"),
    ],
)
def test_a_result_stands_until_what_it_rests_on_changes(run, changes, action, reason):
    run.complete("a")
    run.resume()
    assert run.ruling("a", **changes)[:3] == (action, reason, None)


@pytest.mark.parametrize(
    ("event", "action", "reason"),
    [
        (events.TaskWithdrawn("a.txt has changed", inside=False), Action.START_OVER, "a.txt has changed"),
        (events.TaskUndone(), Action.START_OVER, "it was cleaned up, and is needed again"),
        (events.FeedbackGiven("out", "shorter", {}), Action.CARRY_ON, "it was given feedback"),
    ],
)
def test_a_result_that_was_taken_back_says_why(run, event, action, reason):
    run.complete("a")
    run.add("a", event)
    assert run.ruling("a")[:2] == (action, reason)


@pytest.mark.parametrize(
    ("went_past", "ended", "action"),
    [(False, False, Action.CARRY_ON), (True, False, Action.KEEP), (True, True, Action.CARRY_ON)],
)
def test_a_failure_stands_while_later_work_rests_on_it(run, went_past, ended, action):
    run.fail("a")
    assert run.ruling("a").action is Action.KEEP  # for the runner that saw it fail
    if went_past:
        run.complete("b")
    if ended:
        run.end("partial")
    run.resume()
    assert run.ruling("a").action is action


def test_a_rejection_is_never_retried(run):
    run.start("a")
    run.add("a", events.TaskFinished("failed", error={"code": "REJECTED", "message": "rejected"}))
    run.end("failed")
    run.resume()
    assert run.ruling("a").action is Action.KEEP


def test_a_task_that_must_run_once_may_carry_on_but_not_repeat(run):
    run.start("a")
    run.add("a", events.EffectStarted("a command"))
    assert "it was interrupted" in run.ruling("a", recoverable=False).refusal
    run.act("a")
    assert run.ruling("a", recoverable=False)[:3] == (Action.CARRY_ON, None, None)
    run.add("a", events.TaskFinished("completed", "out"))
    changed = run.ruling("a", recoverable=False, input_hash="new")
    assert "already run" in changed.refusal and changed.may_keep
    run.add("a", events.TaskWithdrawn("named by --from", inside=True, afresh=True))
    assert run.ruling("a", recoverable=False)[:3] == (Action.START_OVER, "named by --from", None)


def test_a_result_is_not_kept_for_another_item_at_the_same_position(run):
    run.open_items("each", ["0"], [{"name": "Ada"}])
    run.complete("each[0]", once=True)
    run.open_items("each", ["0", "1"], [{"name": "Bob"}, {"name": "Ada"}])
    moved = run.ruling("each[0]", recoverable=False, input_hash="new")
    assert "another item" in moved.refusal and not moved.may_keep
    run.open_items("each", ["0"], [{"name": "Ada"}])
    assert run.ruling("each[0]", recoverable=False, input_hash="new").may_keep
