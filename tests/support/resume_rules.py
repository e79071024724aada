"""What a broken run may do that the unbroken run did not. Each check yields a sentence for each fault."""

import re
from collections import Counter

from support.broken_runs import ENDED, SIGNALS, Action
from support.random_workflows import id_of

EXIT_CODES = {"completed": 0, "failed": 1, "partial": 3, "blocked": 4, "paused": 4}
DECISIONS = ("approved", "rejected")


def faults_of_breaks(unbroken, broken):
    yield from _wrong_exits(broken)
    yield from _differences(unbroken.outcome(), broken.outcome())
    yield from _different_actions(unbroken, broken)
    yield from _repeats(unbroken, broken)
    yield from _needless_blocks(broken)
    yield from faults_of_any_run(broken)


def faults_of_any_run(run):
    yield from _second_starts(run)
    yield from _missing_cleanups(run)


def faults_of_one_more_resume(run, outcome):
    """`outcome` is the one that the run had ended with, before its last leg."""
    before, after = run.legs[-2:]
    if after.code == 2:
        yield f"the ended run could not be resumed: {after.err}"
    excuses = Excuses(run, len(run.legs) - 2)
    for action in _tally(after) - _tally(before):
        if not excuses.cover(action):
            yield f"resuming the ended run repeated {action.kind} {action.address}"
    for task in after.tasks.values():
        if task.status == "awaiting_approval" and not excuses.cover(Action(_verdict(run, task.id), task.id)):
            yield f"resuming the ended run asked again about {task.id}"
    yield from _second_starts(run)
    if after.status in ENDED:
        yield from _missing_cleanups(run)
        yield from (f"after resuming the ended run, {each}" for each in _differences(outcome, run.outcome()))


class Excuses:
    """What may be done again after one leg of a run, other than work that was in flight."""

    def __init__(self, run, index):
        leg, self.order = run.legs[index], Order(run.workflow, run.legs[-1].events)
        self.tasks = leg.tasks
        self.named = set(run.legs[index + 1].named)
        started = {event.task for event in leg.events if event.type == "task_started"} - self.named
        failures = [
            task
            for task in leg.tasks.values()
            if task.status == "failed"
            and (leg.status in ENDED or not any(self.order.is_behind(other, task.id) for other in started))
        ]
        self.failed = {task.id for task in failures if task.error["code"] != "REJECTED"}
        # Each attempt of a task with `retries` does all that is inside it afresh.
        self.afresh = {address for address in self.failed if id_of(address) in run.workflow.retried}
        # What a command did before it was killed cannot be told from a change from outside.
        self.read_again = {
            event.task
            for event in run.legs[index + 1].events[len(leg.events) :]
            if event.type == "task_withdrawn" and event.body.reason == "tally.txt has changed"
            if any(each.was("kill") for each in run.legs[: index + 1])
        }
        was_signalled = any(each.was("SIGINT", "SIGTERM") for each in run.legs[: index + 1])
        candidates = [
            address
            for address in _cleaned_up(leg)
            if was_signalled or any(is_within(each, _list_of(address)) for each in self.failed)
        ]
        # A task that runs again behind one setup needs its other setups too.
        self.cleaned = set()
        while more := {address for address in candidates if self._is_needed(address)} - self.cleaned:
            self.cleaned |= more

    def _is_needed(self, cleaned):
        cleaned = re.sub(r"\[\w+]$", "", cleaned)  # the items of a fan-out are set up and cleaned up together
        return any(
            task.status not in ("completed", "skipped")
            or any(self.order.is_behind(task.id, each) for each in self.cleaned | self.afresh)
            for task in self.tasks.values()
            if is_within(task.id, cleaned)
            or (is_within(task.id, _list_of(cleaned)) and self.order.is_behind(task.id, cleaned))
        )

    def cover(self, action):
        address = action.address
        if action.kind == "rejected":
            return any(is_within(address, each) for each in self.afresh | self.named)
        if address in self.read_again or any(is_within(address, each) for each in self.afresh):
            return True
        if address in self.failed and (action.kind != "model" or " plan " not in action.text):
            return True
        if action.kind == "model":  # an identical request is not paid for again, unless it had failed
            is_failing = f"@{address} fail" in action.text
            if not is_failing and not self._is_in_retried(address):
                return False
        redone = self.cleaned | self.named | self.afresh
        return any(is_within(address, each) or self.order.is_behind(address, each) for each in redone)

    def _is_in_retried(self, address):
        return any(is_within(address, each) for each in self.order.retried)


class Order:
    """Which tasks wait for which."""

    def __init__(self, workflow, events):
        self._repeated = workflow.repeated
        self.retried = {event.task for event in events if event.type == "task_retrying"}
        self._waits_for = {
            child["id"]: child.get("waits_for", [])
            for event in events
            if event.type == "graph_opened"
            for child in event.data["children"]
            if isinstance(child, dict)
        }

    def is_behind(self, address, other):
        parts = _parts(address)
        for at, (mine, theirs) in enumerate(zip(parts, _parts(other), strict=False)):
            if mine == theirs:
                continue
            if not mine.isdigit():
                return self._follows(mine, theirs)
            owner = next(part for part in reversed(parts[:at]) if part.startswith("t"))
            return owner in self._repeated and int(mine) > int(theirs)  # rounds take turns, and candidates do not
        return False

    def _follows(self, name, other):
        return any(each == other or self._follows(each, other) for each in self._waits_for.get(name, []))


def is_within(address, outer):
    return _parts(address)[: len(_parts(outer))] == _parts(outer)


def _parts(address):
    return re.findall(r"\w+", address)


def _list_of(address):
    return address.rpartition(".")[0]


def _cleaned_up(leg):
    return {action.address for action in leg.actions if action.kind == "cleanup"}


def _verdict(run, address):
    return "rejected" if run.workflow.rejects(address) else "approved"


def _tally(leg):
    """How often each thing has been done by the end of this leg, or asked of a person."""
    decisions = [Action(event.type, event.task) for event in leg.events if event.type in DECISIONS]
    return Counter([*leg.actions, *decisions])


def _wrong_exits(run):
    for index, leg in enumerate(run.legs):
        if leg.code == 2:
            # What a command did before it was killed cannot be told from a change from outside.
            if not ("tally.txt" in leg.err and any(each.was("kill") for each in run.legs[:index])):
                yield f"a resume was refused: {leg.err}"
        elif not leg.was("kill") and leg.events[-1].type != "run_finished":
            yield f"a runner left without recording its end: {leg.err}"
        elif not leg.was(*SIGNALS) and leg.code != EXIT_CODES.get(leg.status):
            yield f"a runner left the run {leg.status}, with exit status {leg.code}"


def _differences(expected, found):
    for key in expected | found:
        if expected.get(key) != found.get(key):
            yield f"{key} is {found.get(key)!r}, not {expected.get(key)!r}"


def _different_actions(unbroken, broken):
    expected, found = _tally(unbroken.legs[-1]), _tally(broken.legs[-1])
    yield from (f"only the unbroken run did {action}" for action in expected if action not in found)
    yield from (f"only the broken run did {action}" for action in found if action not in expected)


def _repeats(unbroken, broken):
    expected, last = _tally(unbroken.legs[-1]), broken.legs[-1]
    excuses = [Excuses(broken, index) for index in range(len(broken.legs) - 1)]
    kills = sum(leg.was("kill") for leg in broken.legs)
    for action, times in _tally(last).items():
        allowed = expected[action] * (1 + sum(each.cover(action) for each in excuses))
        if action.kind not in DECISIONS:
            allowed += min(kills, max(0, times - _recorded_ends(action, last.events)))
        if expected[action] and times > allowed:
            yield f"repeated {action.kind} {action.address}: {times} times, where {allowed} would do"


def _recorded_ends(action, events):
    own = [event for event in events if event.task == action.address]
    if action.kind == "cleanup":
        return sum(event.type == "cleanup_finished" for event in own)
    return sum(event.type == "effect_finished" and event.data["kind"] != "cleanup" for event in own)


def _needless_blocks(run):
    for index, leg in enumerate(run.legs):
        for address in leg.unrecoverable:
            was_killed = any(each.was("kill") for each in run.legs[: index + 1])
            starts = sum(event.type == "effect_started" and event.task == address for event in leg.events)
            action = Action("command", address)
            if was_killed and starts > _recorded_ends(action, leg.events):
                continue
            if not any(Excuses(run, earlier).cover(action) for earlier in range(index)):
                yield f"{address} was blocked as not recoverable, though nothing called for it to run again"


def _second_starts(run):
    """--from allows one more start, whenever that comes."""
    allowed, seen = {}, 0
    for leg in run.legs:
        allowed |= dict.fromkeys(leg.named, True)
        for action in leg.actions[seen:]:
            if action.kind != "cleanup" and id_of(action.address) in run.workflow.unrecoverable:
                if not allowed.get(action.address, True):
                    yield f"{action.address} is not recoverable, and was started again without --from"
                allowed[action.address] = False
        seen = len(leg.actions)


def _missing_cleanups(run):
    leg = run.legs[-1]
    for address in {event.task for event in leg.events if event.type == "cleanup_owed"}:
        own = [action for action in leg.actions if is_within(action.address, address)]
        cleanups = [at for at, action in enumerate(own) if (action.kind, action.address) == ("cleanup", address)]
        if not cleanups or any(action.kind != "cleanup" for action in own[cleanups[-1] :]):
            yield f"the cleanup of {address} is still owed"
