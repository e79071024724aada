"""Decides what starts when. The caller reports what has happened and gets orders; there is no I/O and no clock.

Every task starts by taking a slot. One that turns out to hold other tasks (a group, a fan-out) opens
a graph and gives the slot back, so nesting cannot deadlock. A task that may change files also takes a
write scope, and gives its slot back while another task's scope is in the way.
"""

import heapq
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import chain, count, takewhile
from typing import TypeAlias

from ditto.statuses import Status
from ditto.workflow.definitions import OnFailure, Task
from ditto.workflow.write_scopes import overlap


class Verb(Enum):
    START = auto()
    RESUME = auto()  # a parked task has a slot again
    CLOSE = auto()  # nothing more will happen in the task's graph
    BLOCK = auto()  # the task will never start, because its `cause` failed
    CANCEL = auto()


class Phase(Enum):
    WAITING = auto()  # for its dependencies
    READY = auto()  # to start, once there is a slot
    WORKING = auto()
    OPEN = auto()  # the tasks inside it are running
    PARKED = auto()  # started, but waiting without a slot
    ENDED = auto()


# A heap entry: the node's rank, a counter that breaks ties, the node, and the limit that it queued for, if any.
Ticket: TypeAlias = "tuple[tuple[int, ...], int, Node, Limit | None]"


@dataclass(slots=True, eq=False, repr=False)
class Limit:
    """A counting semaphore, whose waiters are served in list order."""

    free: int
    queue: list[Ticket] = field(default_factory=list)


@dataclass(slots=True, eq=False, repr=False)
class Node:
    task: Task
    graph: "Graph | None" = None
    rank: tuple[int, ...] = ()  # its position in each enclosing list
    phase: Phase = Phase.WAITING
    status: Status = Status.PENDING
    unmet: int = 0  # how many of the tasks that it waits for have yet to end
    dependents: Sequence[tuple["Node", bool]] = ()  # True if the dependent follows by list order
    cause: "Node | None" = None  # a failed task that this one waits for, directly or not
    failure_above: "Node | None" = None  # a failed task that this one follows by list order
    turns: tuple[Limit, ...] = ()  # its graph's window and lane; held from start to end, except while parked
    slots: tuple[Limit, ...] = ()  # the run's and its agent's concurrency; held only while it works
    inner: "Graph | None" = None
    awaits_outside: bool = False  # parked for a person or a condition, which a halted graph does not wait for

    scope: tuple[str, ...] = ()  # the write scope that it holds or wants
    awaits_scope: bool = False

    def lineage(self) -> Iterator["Node"]:
        """The node, then each node that it is inside."""
        yield self
        if self.graph:
            yield from self.graph.owner.lineage()

    @property
    def has_started(self) -> bool:
        """Whether the task has started, and not yet ended."""
        return self.phase in _STARTED

    @property
    def is_doomed(self) -> bool:
        return self.cause is not None and not self.task.settled


@dataclass(slots=True, eq=False, repr=False)
class Graph:
    owner: Node
    on_failure: OnFailure
    window: Limit | None  # the graph's own `concurrency`
    halted: bool  # nothing new starts
    failed: bool = False  # halted by a failure of its own
    closed: bool = False
    race: bool = False  # the first task to complete ends the graph
    ignores_rejections: bool = False  # after a rejection the other tasks go on, whatever `on_failure` says
    lane: Limit = field(default_factory=lambda: Limit(1))  # serial tasks take turns
    nodes: list[Node] = field(default_factory=list)
    phases: Counter[Phase] = field(default_factory=Counter)


class WriteScopes:
    """Tasks whose write scopes overlap take turns, in list order. A task inside another shares that task's turn."""

    def __init__(self) -> None:
        self._held: dict[Node, None] = {}
        self._wanted: list[Node] = []  # in list order

    def want(self, node: Node, scope: tuple[str, ...]) -> None:
        if node not in self._held:  # a task keeps its scope through retries and approvals
            node.scope = scope
            insort(self._wanted, node, key=lambda each: each.rank)

    def take(self, node: Node) -> Node | None:
        """Grants the scope, or returns the task that is in the way. A later `release` then grants it."""
        if node in self._held:
            return None
        if not (rival := self._rival_of(node)):
            self._grant(node)
        return rival

    def release(self, node: Node) -> list[Node]:
        """Returns the tasks that have been granted their scopes as a result."""
        if node in self._held:
            del self._held[node]
        elif node in self._wanted:
            self._wanted.remove(node)
        else:
            return []
        granted = []
        for each in list(self._wanted):
            if not self._rival_of(each):
                self._grant(each)
                granted.append(each)
                if each.scope == node.scope:  # the new holder blocks every task that the old one did
                    break
        return granted

    def _grant(self, node: Node) -> None:
        self._wanted.remove(node)
        self._held[node] = None

    def _rival_of(self, node: Node) -> Node | None:
        """A task that holds an overlapping scope, or that is earlier in list order and wants one."""
        own = set(node.lineage())
        earlier: Iterator[Node] = takewhile(lambda each: each.rank < node.rank, self._wanted)
        # Inside a holder, yield only to tasks that are also inside it. One outside may be waiting for the holder.
        if holders := own.intersection(self._held):
            earlier = (each for each in earlier if holders.issubset(each.lineage()))
        others = (each for each in chain(self._held, earlier) if each not in own)
        return next((each for each in others if overlap(node.scope, each.scope)), None)


class Scheduler:
    def __init__(self, root: Task, concurrency: int) -> None:
        self.root = Node(root, phase=Phase.WORKING)
        self.working = 1
        self.draining = False  # nothing starts or resumes
        self._slots = Limit(concurrency)
        self._agents: dict[tuple[str, str], Limit] = {}
        self._scopes = WriteScopes()
        self._ready: list[Ticket] = []
        self._arrivals = count()
        self._orders: list[tuple[Verb, Node]] = []

    def open(self, owner: Node, tasks: Sequence[Task], on_failure: OnFailure, concurrency: int | None) -> Graph:
        window = Limit(concurrency) if concurrency else None
        graph = owner.inner = Graph(owner, on_failure, window, halted=bool(owner.graph and owner.graph.halted))
        graph.nodes = [Node(task, graph, (*owner.rank, index)) for index, task in enumerate(tasks)]
        graph.phases[Phase.WAITING] = len(tasks)
        self._move(owner, Phase.OPEN)
        by_id = {node.task.id: node for node in graph.nodes}
        dependents = defaultdict(list)
        for node in graph.nodes:
            for names, by_order in ((node.task.dependencies, False), (node.task.follows, True)):
                for name in names:
                    dependents[name].append((node, by_order))
                    node.unmet += 1
            if not node.unmet:
                self._make_ready(node)
        for name, found in dependents.items():
            by_id[name].dependents = found
        self._review(graph)
        return graph

    def park(self, node: Node, *, awaits_outside: bool = False) -> None:
        """Frees the slots and turns of a task that waits, as for a backoff or a person. It keeps any write scope."""
        self._move(node, Phase.PARKED)
        node.awaits_outside = awaits_outside
        if awaits_outside and node.graph and node.graph.halted:
            self._orders.append((Verb.CANCEL, node))
        self._review(node.graph)

    def unpark(self, node: Node) -> None:
        self._enqueue(node)

    def want_scope(self, node: Node, scope: tuple[str, ...]) -> None:
        """Tasks that start together all say what they want before any takes it, so that list order decides."""
        self._scopes.want(node, scope)

    def take_scope(self, node: Node) -> Node | None:
        """Returns the task that is in the way, if any. `node` is then parked until it has the scope."""
        if rival := self._scopes.take(node):
            node.awaits_scope = True
            self.park(node, awaits_outside=True)
        return rival

    def abandon(self, graph: Graph) -> None:
        """Starts nothing more in a graph whose owner has stopped waiting for it, as at a timeout."""
        self._halt(graph)

    def finish(self, node: Node, status: Status, *, rejected: bool = False) -> None:
        """Ends a task. A status of PENDING means that the task was cut off."""
        for granted in self._scopes.release(node):
            if granted.awaits_scope:
                granted.awaits_scope = False
                self.unpark(granted)
        self._end(node, status)
        if node.graph and status is Status.PENDING:
            self._halt(node.graph)
        elif status is Status.FAILED:
            self._spread_failure(node, rejected)
        elif status is Status.COMPLETED and node.graph and node.graph.race:
            self._cancel_started(node.graph, node)
            self._halt(node.graph)
        self._review(node.graph)

    def orders(self) -> list[tuple[Verb, Node]]:
        while self._ready and self._slots.free and not self.draining:
            _, _, node, source = heapq.heappop(self._ready)
            self._try_to_start(node)
            if source:
                self._admit_next(source)
        orders, self._orders = self._orders, []
        return orders

    def _try_to_start(self, node: Node) -> None:
        assert node.graph
        if node.phase is Phase.ENDED or (node.graph.halted and (node.phase is Phase.READY or node.awaits_outside)):
            return
        waking = [node]  # and each parked task around it, which needs its turns back too
        while (graph := waking[-1].graph) and graph.owner.phase is Phase.PARKED:
            waking.append(graph.owner)
        turns = [self._turns_for(each) for each in waking]
        slots = self._slots_for(node)
        needed = [*slots, *(limit for limits in turns for limit in limits)]
        if full := next((limit for limit in needed if not limit.free), None):
            heapq.heappush(full.queue, (node.rank, next(self._arrivals), node, full))
            return
        self._orders.append((Verb.START if node.phase is Phase.READY else Verb.RESUME, node))
        for limit in needed:
            limit.free -= 1
        for each, limits in zip(waking, turns, strict=True):
            self._move(each, Phase.WORKING if each is node else Phase.OPEN)
            each.turns = limits
        node.slots, node.awaits_outside = slots, False

    def _turns_for(self, node: Node) -> tuple[Limit, ...]:
        if not node.graph:
            return ()
        return tuple(filter(None, (node.graph.window, None if node.task.parallel else node.graph.lane)))

    def _slots_for(self, node: Node) -> tuple[Limit, ...]:
        agent = node.task.agent
        if agent and agent.concurrency:
            return self._slots, self._agents.setdefault((agent.file, agent.id), Limit(agent.concurrency))
        return (self._slots,)

    def _admit_next(self, limit: Limit) -> None:
        if limit.free and limit.queue:
            heapq.heappush(self._ready, heapq.heappop(limit.queue))

    def _enqueue(self, node: Node) -> None:
        heapq.heappush(self._ready, (node.rank, next(self._arrivals), node, None))

    def _make_ready(self, node: Node) -> None:
        self._move(node, Phase.READY)
        self._enqueue(node)

    def _move(self, node: Node, phase: Phase) -> None:
        if node.graph:
            node.graph.phases[node.phase] -= 1
            node.graph.phases[phase] += 1
        self.working += (phase is Phase.WORKING) - (node.phase is Phase.WORKING)
        node.phase = phase
        released, node.slots = node.slots, ()
        if phase in (Phase.PARKED, Phase.ENDED):
            released, node.turns = released + node.turns, ()
        for limit in released:
            limit.free += 1
            self._admit_next(limit)

    def _end(self, first: Node, first_status: Status) -> None:
        """Ends a task, and blocks in turn whatever that leaves with no way to start."""
        ending = [(first, first_status)]
        while ending:
            node, node_status = ending.pop()
            node.status, node.inner = node_status, None
            self._move(node, Phase.ENDED)
            if node.status is Status.PENDING:
                continue
            if node.status is Status.BLOCKED:
                self._orders.append((Verb.BLOCK, node))
            failure = {Status.FAILED: node, Status.BLOCKED: node.cause}.get(node.status)
            for dependent, by_order in node.dependents:
                if by_order:
                    dependent.failure_above = dependent.failure_above or failure or node.failure_above
                dependent.cause = dependent.cause or failure or dependent.failure_above
                dependent.unmet -= 1
                if dependent.phase is not Phase.WAITING:
                    continue
                # Until the graph closes, block a task only once all its dependencies have ended. Tasks that follow it
                # by list order rely on that to come after those dependencies too.
                if dependent.is_doomed and (not dependent.unmet or (node.graph and node.graph.closed)):
                    self._move(dependent, Phase.ENDED)
                    ending.append((dependent, Status.BLOCKED))
                elif not dependent.unmet:
                    self._make_ready(dependent)

    def _spread_failure(self, node: Node, rejected: bool) -> None:
        """Halts each enclosing graph that the failure dooms, without waiting for the inner ones to drain."""
        doomed = []
        while (graph := node.graph) and graph.on_failure is not OnFailure.CONTINUE and not graph.failed:
            if rejected and graph.ignores_rejections:
                break
            graph.failed = True
            doomed.append(graph)
            if graph.on_failure is OnFailure.CANCEL:
                self._cancel_started(graph, node)
            node = graph.owner
            if node.task.absorbs_failure:
                break
        if doomed:
            self._halt(doomed[-1])

    def _cancel_started(self, graph: Graph, spared: Node) -> None:
        self._orders.extend((Verb.CANCEL, each) for each in graph.nodes if each.has_started and each is not spared)

    def _halt(self, graph: Graph) -> None:
        if graph.halted:
            return
        graph.halted = True
        for node in graph.nodes:
            if node.inner:
                self._halt(node.inner)
            elif node.awaits_outside and node.phase is Phase.PARKED:
                self._orders.append((Verb.CANCEL, node))
        self._review(graph)

    def _review(self, graph: Graph | None) -> None:
        """Closes a graph that is done, and parks the owner of one in which everything is parked."""
        while graph and not graph.closed:
            phases = graph.phases
            if phases[Phase.WORKING] or phases[Phase.OPEN] or (phases[Phase.READY] and not graph.halted):
                return
            if not phases[Phase.PARKED]:
                self._close(graph)
            elif graph.owner.phase is Phase.OPEN:
                self._move(graph.owner, Phase.PARKED)
            graph = graph.owner.graph

    def _close(self, graph: Graph) -> None:
        graph.closed = True
        for node in graph.nodes:
            if node.phase is Phase.WAITING and node.is_doomed:
                self._end(node, Status.BLOCKED)
        self._move(graph.owner, Phase.WORKING)
        self._orders.append((Verb.CLOSE, graph.owner))


_STARTED = (Phase.WORKING, Phase.OPEN, Phase.PARKED)
