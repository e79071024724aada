"""One pass over the workflow: carries out the scheduler's orders in trio nurseries."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import trio

from ditto import limits
from ditto.data import Json
from ditto.errors import Code, CutOff, Failure
from ditto.frozen import frozen
from ditto.journal.log import RunLog
from ditto.runtime.claims import Claims
from ditto.scheduler import Graph, Node, Scheduler, Verb
from ditto.state.events import EventType
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.attempt import Outcome, Subgraph
from ditto.tasks.cleanup import undone_parts
from ditto.tasks.namespace import Namespace
from ditto.workflow.definitions import Task


@dataclass(frozen=True, slots=True)
class Upstream:
    """What has happened in all that a task comes after."""

    touched: int = 0  # the last event at which any of it changed the outside world
    has_fan_out: bool = False
    cleaned: frozenset[TaskState] = frozenset()  # tasks whose cleanup has undone them, or some of their items

    def merged(self, other: "Upstream") -> "Upstream":
        touched = max(self.touched, other.touched)
        return Upstream(touched, self.has_fan_out or other.has_fan_out, self.cleaned | other.cleaned)


@dataclass(eq=False, slots=True)
class Job:
    node: Node
    record: TaskState
    scope: Namespace
    upstream: Upstream
    cancel_scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    wake: trio.Event = field(default_factory=trio.Event)

    @property
    def task(self) -> Task:
        return self.node.task


@frozen
class _Opened:
    owner: Job
    subgraph: Subgraph
    records: list[TaskState]
    nursery: trio.Nursery
    downstream: dict[str, Upstream] = field(default_factory=dict)  # what each ended task hands on


class Dispatcher:
    def __init__(
        self,
        root: Task,
        scope: Namespace,
        concurrency: int,
        log: RunLog,
        live: Callable[["Dispatcher", Job], Awaitable[Status]],
        *,
        stay: bool,
    ) -> None:
        """`live` takes one task from its start to its end. With `stay`, the pass waits for approvals."""
        self.overtaken = False  # a result that this pass had counted on was withdrawn
        self._scheduler = Scheduler(root, concurrency)
        self.root = Job(self._scheduler.root, log.state.root, scope, Upstream())
        self._log = log
        self._live = live
        self._stay = stay
        self._everything = trio.CancelScope()
        self._jobs: dict[Node, Job] = {}
        self._graphs: dict[Graph, _Opened] = {}
        self._waiting: dict[str, Job] = {}  # for a person or an outside condition
        self._claims = Claims()
        self._claimants: dict[TaskState, Job] = {}
        self._sleepers = 0
        self._root_graph: Graph | None = None
        self._ending = False  # by a signal, a timeout or a stop
        self._set_aside = False

    @property
    def is_suspending(self) -> bool:
        """Whether the pass is ending only for the run to go on later."""
        return (self._set_aside or self.overtaken) and not self._ending and not self._log.state.stopping

    @property
    def was_cut_short(self) -> bool:
        """By a failure under `stop` or `cancel`."""
        return bool(self._root_graph and self._root_graph.failed)

    async def run(self) -> Status:
        with self._everything:
            try:
                await self._carry(self.root)
            finally:
                self._scheduler.draining = True
        return self._scheduler.root.status

    def drain(self, *, ending: bool = False) -> None:
        """Starts nothing more, and ends the pass when the tasks at work have ended."""
        self._ending |= ending
        self._scheduler.draining = True
        self._dispatch()

    def overtake(self) -> None:
        """Ends the pass so that another can begin, since a result that it had counted on was withdrawn."""
        self.overtaken = True
        self.drain()

    def cancel(self) -> None:
        self._scheduler.draining = True
        self._everything.cancel()

    def stop_staying(self) -> None:
        self._stay = False
        self._dispatch()

    def take_up(self, address: str) -> bool:
        """Wakes a task on which there is a decision. False if it is not waiting for one."""
        if job := self._waiting.pop(address, None):
            self._scheduler.unpark(job.node)
            self._dispatch()
        return job is not None

    async def await_decision(self, job: Job) -> None:
        self._waiting[job.record.address] = job
        try:
            self._scheduler.park(job.node, awaits_outside=True)
            await self._until_woken(job)
        finally:
            self._waiting.pop(job.record.address, None)

    async def sleep(self, job: Job, seconds: float) -> None:
        self._sleepers += 1
        try:
            self._scheduler.park(job.node)
            self._dispatch()
            await trio.sleep(seconds)
        finally:
            self._sleepers -= 1
        self._scheduler.unpark(job.node)
        await self._until_woken(job)

    async def claim(self, job: Job, scope: tuple[str, ...]) -> None:
        """Returns when no other task's write scope overlaps this one. The claim lasts until the task ends."""
        self._claims.want(job.record, scope, job.node.rank)
        await trio.lowlevel.checkpoint()  # trio runs tasks that started together in a random order
        if rival := self._claims.take(job.record):
            if not job.record.held:
                reason = f"waits for {rival.address}, which may write the same files"
                self._log.emit(EventType.TASK_SUSPENDED, job.record.address, status=Status.PENDING, reason=reason)
            self._claimants[job.record] = job
            self._scheduler.park(job.node, awaits_outside=True)
            await self._until_woken(job)

    async def take_slot(self, job: Job) -> None:
        if job is not self.root:  # which has them all, once its tasks have ended
            self._scheduler.park(job.node)
            self._scheduler.unpark(job.node)
            await self._until_woken(job)

    async def expand(self, job: Job, subgraph: Subgraph) -> Outcome:
        state = self._log.state
        if len(state.tasks) - len(job.record.children) * (not subgraph.more) + len(subgraph.names) > limits.TASKS + 1:
            raise Failure(
                Code.LIMIT_EXCEEDED, f"the run would have more than the limit of {limits.TASKS:,} tasks and items"
            )
        self._log.emit(
            EventType.GRAPH_OPENED, job.record.address, **_outline(subgraph, job.record.is_fan_out or subgraph.more)
        )
        records = [state.tasks[job.record.address_of(name)] for name in subgraph.names]
        async with trio.open_nursery() as nursery:
            graph = self._scheduler.open(job.node, subgraph.tasks, subgraph.on_failure, subgraph.concurrency)
            graph.race, graph.ignores_rejections = subgraph.race, job.record.is_fan_out
            self._graphs[graph] = _Opened(job, subgraph, records, nursery)
            self._root_graph = self._root_graph or graph
            try:
                await self._until_woken(job)
            finally:
                self._scheduler.abandon(graph)
                self._dispatch()
        del self._graphs[graph]
        if subgraph.more:
            job.upstream = job.upstream.merged(Upstream(max(record.last_touch() for record in records)))
        statuses = {name: node.status for name, node in zip(subgraph.names, graph.nodes, strict=True)}
        settled = graph.failed or (graph.race and Status.COMPLETED in statuses.values())
        if self.overtaken or (not settled and Status.PENDING in statuses.values()):
            raise CutOff
        return Outcome(statuses, graph.failed)

    async def _until_woken(self, job: Job) -> None:
        job.wake = trio.Event()
        self._dispatch()
        await job.wake.wait()

    async def _carry(self, job: Job) -> None:
        status = Status.PENDING
        try:
            self._jobs[job.node] = job
            with job.cancel_scope:
                await trio.lowlevel.checkpoint_if_cancelled()
                if not self.overtaken:
                    status = await self._live(self, job)
        finally:
            if job.record.status is Status.IN_PROGRESS:
                self._note_cut_off(job.record)
            del self._jobs[job.node]
            self._claimants.pop(job.record, None)
            for granted in self._claims.release(job.record):
                if claimant := self._claimants.pop(granted, None):
                    self._scheduler.unpark(claimant.node)
            self._hand_on(job.node, job.record, job.upstream)
            self._scheduler.finish(job.node, status, rejected=job.record.is_rejected)
            self._dispatch()

    def _note_cut_off(self, record: TaskState) -> None:
        waiting = next((inner for inner in record.children if inner.is_waiting), None)
        if waiting:
            self._log.emit(
                EventType.TASK_BLOCKED, record.address, reason=f"waiting for {waiting.address}", waiting=True
            )
        else:
            status = Status.PAUSED if self._log.state.pausing else Status.PENDING
            self._log.emit(EventType.TASK_SUSPENDED, record.address, status=status, reason="cut off")

    def _dispatch(self) -> None:
        for verb, node in self._scheduler.orders():
            if verb is Verb.START:
                opened, record, upstream = self._place_of(node)
                job = self._jobs[node] = Job(node, record, opened.subgraph.scope_of(node.rank[-1]), upstream)
                opened.nursery.start_soon(self._carry, job)
            elif verb is Verb.BLOCK:
                self._block(node)
            elif verb is Verb.CANCEL:
                self._jobs[node].cancel_scope.cancel()
            else:
                self._jobs[node].wake.set()
        if self._is_idle() and not self._scheduler.draining and self._waiting:
            self._log.take_decisions()  # one may have come since the last look
        if self._is_idle():
            self._set_aside |= not self._scheduler.draining or self._log.state.pausing or self.overtaken
            self.cancel()

    def _is_idle(self) -> bool:
        return not self._scheduler.working and (self._scheduler.draining or not self._has_prospects())

    def _has_prospects(self) -> bool:
        """Whether anything will happen, when no task is at work."""
        if self._sleepers or any(
            job.cancel_scope.cancel_called for job in (*self._waiting.values(), *self._claimants.values())
        ):
            return True
        return self._stay and any(job.record.held for job in self._waiting.values())

    def _block(self, node: Node) -> None:
        assert node.cause and node.graph
        _, record, upstream = self._place_of(node)
        self._hand_on(node, record, upstream)
        self._log.emit(EventType.TASK_BLOCKED, record.address, reason=f"{node.cause.task.id} failed", waiting=False)

    def _place_of(self, node: Node) -> tuple[_Opened, TaskState, Upstream]:
        assert node.graph
        opened = self._graphs[node.graph]
        upstream = opened.owner.upstream
        for name in node.task.waits_for:
            upstream = upstream.merged(opened.downstream.get(name, upstream))
        return opened, opened.records[node.rank[-1]], upstream

    def _hand_on(self, node: Node, record: TaskState, upstream: Upstream) -> None:
        if node.graph and node.dependents:
            cleaned = frozenset([record] if undone_parts(node.task, record) else [])
            own = Upstream(record.last_touch(), node.task.holds_fan_out, cleaned)
            self._graphs[node.graph].downstream[node.task.id] = upstream.merged(own)


def _outline(subgraph: Subgraph, all_alike: bool) -> dict[str, Json]:
    def describe(task: Task) -> dict[str, Json]:
        agent = task.body.agent
        known = {
            "title": task.title,
            "agent": agent and agent.id,
            "waits_for": list(task.waits_for),
            "optional": task.optional,
        }
        return {"kind": task.kind.keyword} | {key: value for key, value in known.items() if value}

    if all_alike:
        shared = describe(subgraph.tasks[0]) if subgraph.tasks else None
        return {"children": list(subgraph.names), "shared": shared, "more": subgraph.more}
    children = [{"id": name} | describe(task) for name, task in zip(subgraph.names, subgraph.tasks, strict=True)]
    passed_over = [{"id": task.id, "skipped": "left out by --only"} | describe(task) for task in subgraph.left_out]
    return {"children": children + passed_over}
