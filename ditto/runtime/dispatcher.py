"""One pass over the workflow: carries out the scheduler's orders in trio nurseries."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import trio

from ditto import limits
from ditto.errors import Code, CutOff, Failure
from ditto.frozen import frozen
from ditto.journal.log import RunLog
from ditto.scheduler import Graph, Node, Scheduler, Verb
from ditto.state.events import ROOT, GraphOpened, RunnerWaiting, TaskBlocked, TaskSuspended
from ditto.state.reuse import Touch
from ditto.state.shapes import ChildOutline
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.attempt import Subgraph, SubgraphOutcome
from ditto.tasks.cleanup import undone_parts
from ditto.tasks.namespace import Namespace
from ditto.workflow.definitions import Task


class Upstream(NamedTuple):
    """A summary of all the tasks that a task comes after, directly or not."""

    touch: Touch = Touch()  # the latest change to the outside world
    has_items: bool = False
    cleaned: frozenset[TaskState] = frozenset()  # tasks whose cleanup has undone them, or some of their items

    def merged(self, other: "Upstream") -> "Upstream":
        return Upstream(max(self.touch, other.touch), self.has_items or other.has_items, self.cleaned | other.cleaned)


@dataclass(eq=False, repr=False, slots=True)
class Job:
    node: Node
    state: TaskState
    namespace: Namespace
    upstream: Upstream
    earlier_children: Touch = Touch()  # the latest touch by an earlier round, which later rounds come after
    is_woken: bool = False  # it goes on after a deferred effect
    cancel_scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    wake: trio.Event = field(default_factory=trio.Event)

    @property
    def task(self) -> Task:
        return self.node.task


@frozen
class _Opened:
    owner: Job
    subgraph: Subgraph
    states: list[TaskState]
    nursery: trio.Nursery
    downstream: dict[str, Upstream] = field(default_factory=dict)  # by id: what each ended task's dependents inherit


class Collector(Protocol):
    """What sends deferred effects on their way, and fetches their results."""

    is_busy: bool  # even a draining pass waits for it

    def on_lull(self) -> bool:
        """Called when only deferred effects are left to wait for. Returns whether the pass should wait."""


class Dispatcher:
    def __init__(
        self,
        root: Task,
        namespace: Namespace,
        concurrency: int,
        log: RunLog,
        run_task: Callable[["Dispatcher", Job], Awaitable[Status]],
        collector: Collector,
        *,
        stay: bool,
    ) -> None:
        """`run_task` takes one task from its start to its end, or until it is `WAITING` for a deferred effect.

        With `stay`, the pass waits for approvals and answers.
        """
        self.stay = stay
        self.needs_new_pass = False  # a result that this pass had counted on was withdrawn
        self._scheduler = Scheduler(root, concurrency)
        self.root = Job(self._scheduler.root, log.state.root, namespace, Upstream())
        self._log = log
        self._run_task = run_task
        self._collector = collector
        self._everything = trio.CancelScope()
        self._jobs: dict[Node, Job] = {}
        self._graphs: dict[Graph, _Opened] = {}
        self._waiting: dict[str, Job] = {}  # by address: jobs that wait for a person or an outside condition
        # By address. These have no job, since a trio task for each item of a large batch would double the memory.
        self._deferred: dict[str, Node] = {}
        self._sleepers = 0
        self._root_graph: Graph | None = None
        self._ending = False  # by a signal, a timeout or a stop
        self._set_aside = False  # the pass went idle with tasks still waiting, or was paused or restarted

    @property
    def is_suspending(self) -> bool:
        """Whether the pass is ending so that the run can go on later, in which case cleanups wait."""
        return (self._set_aside or self.needs_new_pass) and not self._ending and not self._log.state.stopping

    @property
    def was_cut_short(self) -> bool:
        """Whether a failure halted the workflow's own list, under `on_failure: stop` or `cancel`."""
        return bool(self._root_graph and self._root_graph.failed)

    @property
    def is_draining(self) -> bool:
        return self._scheduler.draining

    @property
    def is_in_lull(self) -> bool:
        """Whether nothing can run until a deferred effect's result, or a decision, arrives."""
        return bool(self._deferred) and not (self._scheduler.working or self._sleepers or self.is_draining)

    def deferred_tasks(self) -> Collection[str]:
        """The addresses of the tasks that wait for a deferred effect, in list order. The view stays up to date."""
        self._deferred = dict(sorted(self._deferred.items(), key=lambda pair: pair[1].rank))
        return self._deferred.keys()

    async def run(self) -> Status:
        with self._everything:
            try:
                await self._run_job(self.root)
            finally:
                self._scheduler.draining = True
        return self._scheduler.root.status

    def drain(self, *, ending: bool = False) -> None:
        """Starts nothing more, and ends the pass when the tasks at work have ended."""
        self._ending |= ending
        self._scheduler.draining = True
        self._dispatch()

    def restart_pass(self) -> None:
        """Ends the pass so that another can begin, since a result that it had counted on was withdrawn."""
        self.needs_new_pass = True
        self.drain()

    def cancel(self) -> None:
        self._scheduler.draining = True
        self._everything.cancel()

    def stop_staying(self) -> None:
        self.stay = False
        self._dispatch()

    def review(self) -> None:
        """Ends the pass if there is no longer anything to wait for."""
        self._dispatch()

    def take_up(self, address: str) -> bool:
        """Wakes a task for which a decision or a result has come. False if the task is not waiting."""
        if node := self._deferred.pop(address, None):
            node.awaits_outside = False  # it has started, so it may finish even if another task now fails
        elif job := self._waiting.pop(address, None):
            node = job.node
        else:
            return False
        self._scheduler.unpark(node)
        self._dispatch()
        return True

    async def wait(self, job: Job) -> None:
        """Frees the task's slot until `take_up` wakes it. If the pass ends first, the task is cancelled."""
        self._waiting[job.state.address] = job
        try:
            self._scheduler.park(job.node, awaits_outside=True)
            await self._until_woken(job)
        finally:
            self._waiting.pop(job.state.address, None)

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

    async def take_scope(self, job: Job, scope: tuple[str, ...]) -> None:
        """Returns when no other task's write scope overlaps this one. The task then holds the scope until it ends."""
        self._scheduler.want_scope(job.node, scope)
        await trio.lowlevel.checkpoint()  # trio runs tasks that started together in a random order
        if rival := self._scheduler.take_scope(job.node):
            if not job.state.status.awaits_person:
                reason = f"waits for {self._state_of(rival).address}, which may write the same files"
                self._log.emit(job.state.address, TaskSuspended(Status.PENDING, reason))
            await self._until_woken(job)

    async def take_slot(self, job: Job) -> None:
        if job is not self.root:  # the root needs no slot, since every other task has ended by now
            self._scheduler.park(job.node)
            self._scheduler.unpark(job.node)
            await self._until_woken(job)

    async def expand(self, job: Job, subgraph: Subgraph) -> SubgraphOutcome:
        """Runs tasks inside the job's task, and returns when they have ended."""
        run = self._log.state
        replaced = 0 if subgraph.more else len(job.state.children)
        if len(run.tasks) - replaced + len(subgraph.names) > limits.TASKS + 1:
            raise Failure(
                Code.LIMIT_EXCEEDED, f"the run would have more than the limit of {limits.TASKS:,} tasks and items"
            )
        self._log.emit(job.state.address, _opening(subgraph, all_alike=job.state.has_items or subgraph.more))
        states = [run.tasks[job.state.address_of(name)] for name in subgraph.names]
        async with trio.open_nursery() as nursery:
            graph = self._scheduler.open(job.node, subgraph.tasks, subgraph.on_failure, subgraph.concurrency)
            graph.race, graph.ignores_rejections = subgraph.race, job.state.has_items
            self._graphs[graph] = _Opened(job, subgraph, states, nursery)
            self._root_graph = self._root_graph or graph
            try:
                await self._until_woken(job)
            finally:
                self._scheduler.abandon(graph)
                for node in graph.nodes:
                    self._end_if_jobless(node)
                self._dispatch()
        del self._graphs[graph]
        if subgraph.more:
            job.earlier_children = max(job.earlier_children, *map(_last_touch, states))
        statuses = {name: node.status for name, node in zip(subgraph.names, graph.nodes, strict=True)}
        settled = graph.failed or (graph.race and Status.COMPLETED in statuses.values())
        if self.needs_new_pass or (not settled and Status.PENDING in statuses.values()):
            raise CutOff
        return SubgraphOutcome(statuses, graph.failed)

    async def _until_woken(self, job: Job) -> None:
        job.wake = trio.Event()
        self._dispatch()
        await job.wake.wait()

    async def _run_job(self, job: Job) -> None:
        status = Status.PENDING
        try:
            self._jobs[job.node] = job
            with job.cancel_scope:
                await trio.lowlevel.checkpoint_if_cancelled()
                if not self.needs_new_pass:
                    status = await self._run_task(self, job)
        finally:
            if job.state.status is Status.IN_PROGRESS:
                self._note_cut_off(job.state)
            del self._jobs[job.node]
            if status is Status.WAITING:
                self._deferred[job.state.address] = job.node
                self._scheduler.park(job.node, awaits_outside=True)
                if job.cancel_scope.cancel_called:
                    self._end_if_jobless(job.node)
            else:
                self._hand_on(job.node, job.state, job.upstream)
                self._scheduler.finish(job.node, status, rejected=job.state.is_rejected)
            self._dispatch()

    def _end_if_jobless(self, node: Node) -> None:
        """Cuts off a task that has had no job since it deferred an effect."""
        if node.has_started and node not in self._jobs:
            self._deferred.pop(self._state_of(node).address, None)
            self._scheduler.finish(node, Status.PENDING)

    def _note_cut_off(self, state: TaskState) -> None:
        waiting = [inner for inner in state.children if inner.is_waiting]
        if blocked := next((inner for inner in waiting if inner.status is not Status.WAITING), None):
            self._log.emit(state.address, TaskBlocked(f"waiting for {blocked.address}", waiting=True))
        elif waiting:
            self._log.emit(state.address, TaskSuspended(Status.WAITING, waiting[0].progress.reason))
        else:
            status = Status.PAUSED if self._log.state.pausing else Status.PENDING
            self._log.emit(state.address, TaskSuspended(status, "cut off"))

    def _dispatch(self) -> None:
        while orders := self._scheduler.orders():
            for verb, node in orders:
                self._carry_out(verb, node)
        if self._is_idle() and not self._scheduler.draining and self._waiting:
            self._log.take_decisions()  # a decision may have arrived since the last poll
        if self._is_idle():
            self._set_aside |= not self._scheduler.draining or self._log.state.pausing or self.needs_new_pass
            self.cancel()
        elif (self.stay or self._log.state.runner_waits) and not self._scheduler.draining:
            self._note_waiting()

    def _note_waiting(self) -> None:
        is_waiting = not (self._scheduler.working or self._sleepers) and (
            bool(self._deferred) or any(job.state.status.awaits_person for job in self._waiting.values())
        )
        if is_waiting != self._log.state.runner_waits:
            self._log.emit(ROOT, RunnerWaiting(is_waiting))

    def _carry_out(self, verb: Verb, node: Node) -> None:
        if verb is Verb.BLOCK:
            self._block(node)
        elif job := self._jobs.get(node):
            if verb is Verb.CANCEL:
                job.cancel_scope.cancel()
            else:
                job.wake.set()
        elif verb is Verb.CANCEL:
            self._end_if_jobless(node)
        elif node.has_started:  # unless an earlier order has ended it
            opened, state, upstream = self._position_of(node)
            namespace = opened.subgraph.namespace_of(node.rank[-1])
            job = self._jobs[node] = Job(node, state, namespace, upstream, is_woken=verb is Verb.RESUME)
            opened.nursery.start_soon(self._run_job, job)

    def _is_idle(self) -> bool:
        if self._scheduler.working or self._collector.is_busy:
            return False
        return self._scheduler.draining or not self._has_prospects()

    def _has_prospects(self) -> bool:
        """Whether the pass has anything to wait for while no task works: a backoff, a cancellation or an answer."""
        if self._sleepers or any(
            job.node.awaits_outside and job.cancel_scope.cancel_called for job in self._jobs.values()
        ):
            return True
        if self._deferred and self._collector.on_lull():
            return True
        return self.stay and any(job.state.status.awaits_person for job in self._waiting.values())

    def _block(self, node: Node) -> None:
        assert node.cause and node.graph
        _, state, upstream = self._position_of(node)
        self._hand_on(node, state, upstream)
        self._log.emit(state.address, TaskBlocked(f"{node.cause.task.id} failed", waiting=False))

    def _state_of(self, node: Node) -> TaskState:
        return self._graphs[node.graph].states[node.rank[-1]] if node.graph else self.root.state

    def _position_of(self, node: Node) -> tuple[_Opened, TaskState, Upstream]:
        assert node.graph
        opened = self._graphs[node.graph]
        upstream = opened.owner.upstream
        if opened.subgraph.more:
            upstream = upstream.merged(Upstream(opened.owner.earlier_children))
        for name in node.task.waits_for:
            upstream = upstream.merged(opened.downstream.get(name, upstream))
        return opened, opened.states[node.rank[-1]], upstream

    def _hand_on(self, node: Node, state: TaskState, upstream: Upstream) -> None:
        """Adds an ended task to the `Upstream` that its dependents will get."""
        if node.graph and node.dependents:
            cleaned = frozenset([state] if undone_parts(node.task, state) else [])
            own = Upstream(_last_touch(state), node.task.holds_items, cleaned)
            self._graphs[node.graph].downstream[node.task.id] = upstream.merged(own)


def _last_touch(state: TaskState) -> Touch:
    return Touch(state.last_touch(), state.address)


def _opening(subgraph: Subgraph, *, all_alike: bool) -> GraphOpened:
    if all_alike:
        return GraphOpened(list(subgraph.names), _outline(subgraph.tasks[0]) if subgraph.tasks else None, subgraph.more)
    children = [_outline(task) | {"id": name} for name, task in zip(subgraph.names, subgraph.tasks, strict=True)]
    left_out = [_outline(task) | {"id": task.id, "skipped": "left out by --only"} for task in subgraph.left_out]
    return GraphOpened(children + left_out)


def _outline(task: Task) -> ChildOutline:
    outline = ChildOutline(kind=task.kind.keyword)
    if task.title:
        outline["title"] = task.title
    if agent := task.body.agent:
        outline["agent"] = agent.id
    if task.waits_for:
        outline["waits_for"] = list(task.waits_for)
    if task.optional:
        outline["optional"] = True
    return outline
