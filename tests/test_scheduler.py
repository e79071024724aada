"""The pure scheduler, driven by a simulated clock over workflows from the real loader."""

import heapq
import json
import random
from collections import Counter
from itertools import count, groupby
from pathlib import Path

import pytest

import ditto
from ditto.kinds.fan_out import FanOutKind
from ditto.scheduler import Scheduler, Verb
from ditto.statuses import Status
from ditto.workflow.definitions import TaskList
from ditto.workflow.write_scopes import covers, overlap

CASES = [json.loads(line) for line in (Path(__file__).parent / "data/schedules.jsonl").read_text().splitlines()]
pytestmark = pytest.mark.usefixtures("inside")


def simulate(mapping, delay, fails=lambda address: False, waits=lambda address: False):
    """Returns (what, address, node) for each start, end and block. A task that `waits` is parked once.

    A task with a write scope takes it before anything else, as "take" shows.
    """
    workflow = ditto.Team({"model": "local/none", **mapping}).workflow
    scheduler = Scheduler(workflow.root, workflow.concurrency)
    log, timers, order, now, addresses = [], [], count(), 0, {scheduler.root: ""}

    wanting, denied = [], set()

    def begin(node):
        log.append(("start", addresses[node], node))
        if node.task.write_scope:
            scheduler.want_scope(node, tuple(node.task.write_scope))
            wanting.append(node)
        else:
            work(node)

    def take_scope(node):
        if scheduler.take_scope(node):
            log.append(("park", addresses[node], node))
            denied.add(node)
        else:
            work(node)

    def work(node):
        kind, address = node.task.kind, addresses[node]
        if node.task.write_scope:
            log.append(("take", address, node))
        if isinstance(kind, TaskList | FanOutKind):
            tasks = kind.tasks if isinstance(kind, TaskList) else [kind.body] * len(kind.over)
            graph = scheduler.open(node, tasks, kind.on_failure, kind.concurrency)
            for index, inner in enumerate(graph.nodes):
                addresses[inner] = (
                    f"{address}[{index}]" if isinstance(kind, FanOutKind) else f"{address}.{inner.task.id}"
                )
        elif waits(address):
            log.append(("park", address, node))
            scheduler.park(node)
            heapq.heappush(timers, (now + delay(address), next(order), scheduler.unpark, node))
        else:
            heapq.heappush(timers, (now + delay(address), next(order), end, node))

    def end(node):
        if node.inner:
            statuses = {inner.status for inner in node.inner.nodes}
            status = (
                Status.FAILED
                if Status.FAILED in statuses
                else Status.PENDING
                if Status.PENDING in statuses
                else Status.COMPLETED
            )
        else:
            status = Status.FAILED if fails(addresses[node]) else Status.COMPLETED
        log.append(("end", addresses[node], node))
        scheduler.finish(node, status)

    begin(scheduler.root)
    while True:
        while orders := scheduler.orders():
            for verb, node in orders:
                if verb is Verb.START:
                    begin(node)
                elif verb is Verb.CLOSE:
                    end(node)
                elif verb is Verb.RESUME:
                    log.append(("resume", addresses[node], node))
                    if node in denied:
                        denied.remove(node)
                        work(node)
                    else:
                        heapq.heappush(timers, (now + delay(addresses[node]), next(order), end, node))
                elif verb is Verb.CANCEL and node in denied:
                    denied.remove(node)
                    log.append(("end", addresses[node], node))
                    scheduler.finish(node, Status.PENDING)
                elif verb is Verb.BLOCK:
                    log.append(("block", addresses[node], node))
            while wanting:  # the last to start asks first, which must not matter
                take_scope(wanting.pop())
        if not timers:
            assert log[-1][:2] == ("end", ""), "the run never ended"
            return log[1:-1]
        now, _, action, node = heapq.heappop(timers)
        action(node)


def batched(events):
    """Starts between two ends are simultaneous."""
    return [
        (what, sorted(names) if what == "start" else names)
        for what, names in (
            (what, [name for _, name in group]) for what, group in groupby(events, lambda event: event[0])
        )
    ]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_known_schedules(case):
    tasks = [
        {"prompt": "x"} | {key: value for key, value in task.items() if key != "delay_ms"} for task in case["tasks"]
    ]
    agents = {task["agent"]: {"concurrency": 1} for task in tasks if "agent" in task}
    delays = {f".{task['id']}": task["delay_ms"] for task in case["tasks"]}
    log = simulate({"tasks": tasks, "agents": agents, "concurrency": 100}, delays.get)
    assert batched([(what, address[1:]) for what, address, _ in log]) == batched(case["events"])


SCOPES = ["src/", "src/a/", "src/a/b.py", "src/c.py", "docs/"]


def random_tasks(rng, depth, around="."):
    names = [f"t{depth}{index}" for index in range(rng.randint(0 if depth else 1, 6))]
    tasks = []
    for index, name in enumerate(names):
        task = {"id": name, "parallel": rng.random() < 0.5}
        if rng.random() < 0.7:
            task["dependencies"] = rng.sample(names[:index], rng.randint(0, min(index, 3)))
        if rng.random() < 0.15:
            task["join"] = "settled"
        scope = rng.choice([each for each in SCOPES if covers([around], each)]) if rng.random() < 0.3 else None
        if scope:
            task["write_scope"] = [scope]
        if depth < 2 and rng.random() < 0.25:
            task["tasks"] = random_tasks(rng, depth + 1, scope or around)
        else:
            task |= {"prompt": "x", "context": [], "agent": rng.choice(["one", "two", "any"])}
        if rng.random() < 0.25:
            task |= {"for_each": list(range(rng.randint(0, 4))), "concurrency": rng.randint(1, 3)}
        tasks.append(task)
    rng.shuffle(tasks)
    return tasks


@pytest.mark.parametrize("seeds", [range(start, start + 100) for start in range(0, 400, 100)], ids=str)
def test_rules_hold_on_random_graphs(seeds):
    for seed in seeds:
        check_random_graph(random.Random(seed))


def check_random_graph(rng):
    cap, mode, risk = rng.randint(1, 5), rng.choice(["stop", "continue"]), rng.choice([0, 0, 0.15])
    agents = {"one": {"concurrency": 1}, "two": {"concurrency": 2}, "any": {}}
    mapping = {"tasks": random_tasks(rng, 0), "agents": agents, "concurrency": cap, "on_failure": mode}
    patience = rng.choice([0, 0.2])
    log = simulate(mapping, lambda _: rng.random(), lambda _: rng.random() < risk, lambda _: rng.random() < patience)
    check_scopes(log)
    log = [each for each in log if each[0] != "take"]
    check_rules(log, cap, mode, every_task_runs=not risk, nothing_parks=all(what != "park" for what, _, _ in log))


def check_scopes(log):
    holding = set()
    for what, _, node in log:
        if what == "take":
            for other in holding.difference(node.lineage()):
                assert not overlap(node.task.write_scope, other.task.write_scope)
            holding.add(node)
        elif what == "end":
            holding.discard(node)


def check_rules(log, cap, mode, every_task_runs, nothing_parks):
    starts = Counter(address for what, address, _ in log if what == "start")
    assert set(starts.values()) == {1}
    working, under_way, ended, failed = set(), set(), set(), False
    for what, _, node in log:
        is_leaf = not isinstance(node.task.kind, TaskList | FanOutKind)
        if what == "start":
            assert not (failed and mode == "stop")
            siblings = {each.task.id: each for each in node.graph.nodes}
            for name in node.task.waits_for:
                assert siblings[name] in ended
                assert node.task.settled or siblings[name].status is Status.COMPLETED
        if what in ("start", "resume"):
            under_way.add(node)
            working |= {node} if is_leaf else set()
        else:
            under_way.discard(node)
            working.discard(node)
        if what in ("end", "block"):
            ended.add(node)
            failed |= node.status is Status.FAILED
        assert len(working) <= cap
        by_agent = Counter(each.task.agent.id for each in working)
        assert by_agent["one"] <= 1 and by_agent["two"] <= 2
        beside = [each for each in (under_way if nothing_parks else working) if each.graph is node.graph]
        assert sum(not each.task.parallel for each in beside) <= 1
        assert len(beside) <= (node.graph.owner.task.kind.concurrency or 99)
    if every_task_runs or mode == "continue":
        assert all(sibling in ended for _, _, node in log for sibling in node.graph.nodes)


def order_of(tasks, **options):
    log = simulate({"tasks": [task | {"value": 1} for task in tasks], "on_failure": "continue"}, lambda _: 1, **options)
    return " ".join(f"{what}{address}" for what, address, _ in log if what != "end")


def test_a_deploy_never_overtakes_a_test_that_failed_or_waits():
    tasks = [{"id": "test"}, {"id": "deploy"}, {"id": "free", "dependencies": []}]
    assert order_of(tasks, fails=lambda address: address == ".test") == "start.test block.deploy start.free"
    assert (
        order_of(tasks, waits=lambda address: address == ".test")
        == "start.test park.test start.free resume.test start.deploy"
    )


def test_list_order_leaves_out_what_waits_for_a_later_task():
    assert order_of([{"id": "a", "dependencies": ["c"]}, {"id": "b"}, {"id": "c"}]) == "start.b start.c start.a"


def test_overlapping_write_scopes_take_turns_in_list_order_and_wait_without_a_slot():
    scopes = {"first": "src/a.py", "second": "src/", "third": "src/b.py", "apart": "docs/"}
    tasks = [{"id": name, "run": "true", "parallel": True, "write_scope": scope} for name, scope in scopes.items()]
    log = simulate({"tasks": tasks, "concurrency": 2}, lambda _: 1)
    assert [address for what, address, _ in log if what == "take"] == [".first", ".apart", ".second", ".third"]


def test_started_items_come_before_new_ones():
    inner = [{"id": "a", "value": 1}, {"id": "b", "value": 1}]
    log = simulate({"concurrency": 1, "tasks": [{"id": "f", "for_each": [1, 2], "tasks": inner}]}, lambda _: 1)
    assert [address for what, address, _ in log if what == "start"] == [
        ".f",
        ".f[0]",
        ".f[0].a",
        ".f[0].b",
        ".f[1]",
        ".f[1].a",
        ".f[1].b",
    ]


def test_a_long_chain_needs_no_recursion():
    log = simulate(
        {"tasks": [{"id": f"t{n}", "value": n} for n in range(3000)]}, lambda _: 1, lambda address: address == ".t0"
    )
    assert Counter(what for what, _, _ in log) == {"start": 1, "end": 1, "block": 2999}
