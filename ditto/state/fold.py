"""A run's state is a fold over its events. The runner and every view share this one fold."""

from collections.abc import Iterator

from ditto.data import Json, digest, unpack, without_sizes
from ditto.effects.actions import CHANGE_NOTHING, MAY_CHANGE_ANY_FILE, ModelCall
from ditto.errors import Code
from ditto.state.events import Event, EventType
from ditto.state.reuse import mark_failures
from ditto.state.run import Ledger
from ditto.state.sources import Cause, Change, Reads
from ditto.state.task import TaskState
from ditto.statuses import RunStatus, Status

# A task that failed so would only fail again if the tasks in it kept their results.
_FAULTS_IN_THE_RESULT = (Code.MAX_ROUNDS, Code.REJECTED, Code.INVALID_OUTPUT)


class RunState(Ledger):
    def apply(self, event: Event) -> None:
        self.seq = event.seq
        if "decision" in event.data:
            self.decisions_taken = event.data["decision"]
        else:
            if event.type != "run_started":
                self.duration += event.time - self._last_time
            self._last_time = event.time
        # A decision may name a task that an edit has since removed.
        if record := self.tasks.get(event.task):
            getattr(self, f"_on_{event.type}")(record, event, **event.data)

    def _on_run_started(self, root: TaskState, event: Event, **setup: Json) -> None:
        self.lose_runner()
        root.runner_began = event.time
        self.setup, self.status, self.pausing = setup, RunStatus.RUNNING, False
        self.output = self.error = None
        self.modes.add(setup["options"]["recording"])

    def _on_run_finished(
        self, root: TaskState, event: Event, status: str, output: Json, error: Json, undone: Json = ()
    ) -> None:
        """`undone` are the written files that the run's commands have changed since."""
        self.status, self.output, self.error = RunStatus(status), unpack(output), error
        self.stopping = self.status is RunStatus.STOPPED
        self.intact = self.overwritten.keys() - set(undone)
        if self.status.has_report:
            self.ended_at = event.seq
        if self.status in (RunStatus.FAILED, RunStatus.PARTIAL):
            mark_failures(root)
        for record in self.awaiting_approval.values():
            record.replaced_unseen = False
        self.lose_runner()

    def _on_graph_opened(
        self, parent: TaskState, event: Event, children: Json, shared: Json = None, more: bool = False
    ) -> None:
        """With `more`, the children join those that it has."""
        if more:
            known = (self.tasks.get(parent.address_of(name)) for name in children)
            if any(each and each.kind != shared["kind"] for each in known):  # an edit has changed what they are
                self._on_graph_trimmed(parent, event, keep=0)
            children = [name for name in children if parent.address_of(name) not in self.tasks]
        parent.dependents, parent.opened_with = None, {"rendered": parent.rendered, "plans": parent.plans}
        former = {} if more else {child.name: child for child in parent.children}
        parent.children = parent.children if more else []
        for spec in children:
            name, spec = (spec, shared) if shared else (spec["id"], spec)
            address = parent.address_of(name)
            child = former.get(name)
            if child and (child.kind, child.address) == (spec["kind"], address):
                del former[name]
            else:
                if child:
                    self._forget(former.pop(name))
                child = self.tasks[address] = TaskState(address, name, parent)
            child.kind, child.title, child.agent = spec["kind"], spec.get("title"), spec.get("agent")
            child.waits_for, child.optional = tuple(spec.get("waits_for", ())), spec.get("optional", False)
            if spec.get("skipped"):
                self._set(child, Status.SKIPPED, spec["skipped"])
            parent.children.append(child)
        for child in former.values():
            parent.touched = max(parent.touched, child.last_touch())
            if any(inner.owes_cleanup for inner in child.walk()):
                parent.departed += (child,)
            self._forget(child)
        if parent.is_fan_out:
            for child, item in zip(parent.children, parent.rendered["items"], strict=True):
                if child.item not in (None, item) and without_sizes(unpack(child.item)) != without_sizes(unpack(item)):
                    self._disown(child)
                child.item = item

    def _on_graph_trimmed(self, parent: TaskState, event: Event, keep: int) -> None:
        while len(parent.children) > keep:
            self._forget(parent.children.pop())

    def _on_plan_made(self, record: TaskState, event: Event, tasks: Json) -> None:
        record.plans, record.revisions = (*record.plans, {"tasks": tasks}), ()
        record.correction = None
        for child in record.children:  # a task that the new plan lists again is tried again
            mark_failures(child)

    def _on_plan_failed(self, record: TaskState, event: Event, setback: Json) -> None:
        record.plans = (*record.plans[:-1], record.plans[-1] | {"setback": setback})

    def _on_task_skipped(
        self, record: TaskState, event: Event, reason: str, stamp: str, pruned: bool, reads: Json
    ) -> None:
        for inner in record.walk():
            self._withdraw(inner)
            self._set(inner, Status.SKIPPED, reason)
        record.stamp, record.since, record.pruned = stamp, event.seq, pruned
        self._note_reads(record, reads)

    def _on_task_kept(self, record: TaskState, event: Event, stamp: str, definition: str) -> None:
        assert record.outcome
        record.stamp, record.definition, record.since, record.retry_due = stamp, definition, event.seq, False
        self._set(record, record.outcome)

    def _on_cleanup_owed(self, record: TaskState, event: Event) -> None:
        record.owes_cleanup, record.cleaned, record.made = event.seq, False, None
        _list_of(record).cleanup_began = False

    def _on_cleanup_finished(self, record: TaskState, event: Event, error: Json) -> None:
        record.cleaned, record.cleanup_error, record.generation = True, error, event.seq
        record.cleanup_tried, _list_of(record).cleanup_began = event.seq, True
        if not error:
            record.owes_cleanup, record.made = 0, None

    def _on_task_started(self, record: TaskState, event: Event, stamp: str, fresh: bool, definition: str) -> None:
        record.definition, record.attempt_began, record.rejection = definition, event.time, None
        own_failure = record.error["code"] if record.error and not record.inherited_error else None
        if not fresh and own_failure in _FAULTS_IN_THE_RESULT and not record.plans:
            for inner in record.walk():
                if inner is not record:
                    self._withdraw(inner)
                inner.distrusts_replies = True
        if fresh or record.ended or record is self.root:
            self._reopen(record)
        if fresh:
            record.stamp, record.since, record.failed_attempts = stamp, event.seq, 0
            record.rendered = record.decision = None
            record.reads, record.plans, record.touched_at_failure, record.generation = {}, (), None, event.seq
            # The same question has the same answer, but a command may now find another world.
            record.effects = {k: done for k, done in record.effects.items() if done[0] == ModelCall.kind}
        if record.rendered is None:
            record.attempts += 1
            record.evidence, record.replies, record.to_cache = {}, {}, ()
            self.whereabouts.begin_attempt(record)
        record.started = record.started or event.time
        if record is not self.root:
            self.last_start = event.seq
        self._set(record, Status.IN_PROGRESS)

    def _on_task_rendered(
        self, record: TaskState, event: Event, rendered: Json, reads: Json, masked: Json = ()
    ) -> None:
        record.rendered, record.masked_in_rendered = rendered, frozenset(masked)
        self.has_masked |= bool(masked)
        self._note_reads(record, reads)

    def _note_reads(self, record: TaskState, reads: Reads) -> None:
        record.reads |= reads
        self.sources.note_reads(record.address, reads, self.seq)

    def _on_task_retrying(self, record: TaskState, event: Event, error: Json, delay: float) -> None:
        self.history.sample(record, event.time, error)
        for inner in record.walk():
            if inner is not record:
                self._withdraw(inner)
        self._discard_attempt(record)
        record.failed_attempts += 1
        record.distrusts_replies = True
        record.plans = ()
        self._take_back_artifacts(record)
        self._set(record, Status.PENDING, f"will retry after {error['code']}")

    def _on_task_held(self, record: TaskState, event: Event, **held: Json) -> None:
        if "output" in held:
            self.history.sample(record, event.time, None)
        record.held, record.decision = held, None
        record.replaced_unseen |= record.last_subject not in (None, held["subject"])
        record.last_subject, record.last_verdict = held["subject"], None
        self._set(record, Status.AWAITING_APPROVAL)

    def _on_task_blocked(
        self, record: TaskState, event: Event, reason: str, waiting: bool, needs_naming: bool = False
    ) -> None:
        outcome = record.outcome if needs_naming else None  # it may yet be kept
        if not waiting:
            for inner in record.walk():
                self._reopen(inner)
                self._set(inner, Status.PENDING)
        elif record.is_leaf and not record.in_flight and not needs_naming:
            self._discard_attempt(record)
        self._set(record, Status.BLOCKED, reason)
        record.waiting, record.status_before_block = waiting, outcome
        record.needs_naming = needs_naming or (waiting and bool(record.in_flight))

    def _on_task_suspended(self, record: TaskState, event: Event, status: str, reason: str) -> None:
        self._set(record, Status(status), reason)

    def _on_task_finished(self, record: TaskState, event: Event, status: str, **result: Json) -> None:
        if not record.decision:
            self.history.sample(record, event.time, result.get("error"))
        self._set(record, Status(status))
        record.ended, record.failed_attempts = event.time, 0
        record.error, record.inherited_error = result.get("error"), result.get("inherited", False)
        record.output, record.details = unpack(result.get("output")), result.get("details", {})
        self._note_reads(record, result.get("reads", {}))
        record.entry, record.masked_in_result = result.get("entry"), frozenset(result.get("masked", ()))
        self.has_masked |= bool(record.masked_in_result)
        record.retry_due = record.named_by_from = False
        if record.is_rejected and not record.inherited_error:
            record.rejection = record.error
        if record.owes_cleanup and record.status.succeeded:
            record.made = (record.output,)
        if record.is_fan_out:
            record.output = [item.output for item in record.children if item.status.succeeded]
        if record.status is Status.FAILED:
            # Failing once more is no news to what has already gone on past the failure.
            if record.touched_at_failure is not None:
                record.touched = record.touched_at_failure
            record.decision, record.distrusts_replies, record.touched_at_failure = None, True, record.touched
            record.output = None if record.optional else record.output
            if record.plans and not record.inherited_error:
                self._forget_effects(record)  # its plan, and the items that it was made for, still stand
            elif not record.inherited_error:
                self._discard_attempt(record)
            for candidate in filter(lambda each: each.is_candidate, record.children):
                self._forget_effects(candidate)
                candidate.stamp = None
        elif record.is_leaf:
            record.rendered = None  # only needed to carry on, and prompts can be large

    def _on_task_withdrawn(
        self, record: TaskState, event: Event, reason: str, inside: bool, afresh: bool = False
    ) -> None:
        self.skips.discard(record.address)
        for inner in record.walk() if inside else [record]:
            self._withdraw(inner)
            if afresh:
                inner.distrusts_replies, inner.rejection, inner.correction = True, None, None
        for named in _with_its_items(record) if afresh else ():
            named.in_flight, named.acted_in, named.named_by_from = frozenset(), None, True
        self._reopen_parents(record)

    def _on_task_undone(self, record: TaskState, event: Event) -> None:
        """Its cleanup has run and it is needed again. It starts over, but a model's replies are still good."""
        for inner in record.walk():
            if not any(each.rejection for each in inner.lineage()):
                self._reopen(inner)
                inner.stamp = None
                self._set(inner, Status.PENDING)
        self._reopen_parents(record)

    def _on_effect_started(self, record: TaskState, event: Event, key: str) -> None:
        record.in_flight |= {key}
        record.unrecoverable_effects |= {key}
        record.acted_in = record.generation

    def _on_effect_finished(
        self, record: TaskState, event: Event, key: str, kind: str, result: Json, seconds: float, **more: Json
    ) -> None:
        record.effects[key] = kind, result
        if "worker" in more:
            self.whereabouts.note_work(record, more["worker"], more.get("site"))
        if "written" in result:
            self.whereabouts.note_changes(record, list(result["written"]))
        if record.in_flight:
            record.in_flight -= {key}
        for path, sha256 in result.get("written", {}).items():
            self.written[path] = sha256
            befores = {result["replaced"][path]} if "replaced" in result else self.sources.versions_read(path)
            for before in befores:
                self.sources.note_change(record.address, path, Change(before, sha256 or None, Cause.WRITE))
        if result.get("reused"):
            self._spend(record, cached_calls=1, iteration_count=1)
        elif "usage" in result:
            self._spend(record, calls=1, iteration_count=1, **result["usage"])
        if "reads" in result:
            self._note_reads(record, {key: each for key, each in result["reads"].items() if key not in record.reads})
        if kind in MAY_CHANGE_ANY_FILE:
            self.last_command = event.seq
            self.intact.clear()
        if kind not in CHANGE_NOTHING and record is not self.root:
            record.touched, record.acted_in = event.seq, record.generation

    def _on_files_changed(self, record: TaskState, event: Event, files: Json) -> None:
        for path, before, after in files:
            self.sources.note_change(record.address, path, Change(before, after, Cause.COMMAND))

    def _on_call_failed(self, record: TaskState, event: Event, usage: Json, **_: Json) -> None:
        self._spend(record, calls=1, call_errors=1, **usage)

    def _on_tool_refused(self, record: TaskState, event: Event, **_: Json) -> None:
        """It is only for readers: a replay refuses the call again."""

    def _on_reply_used(self, record: TaskState, event: Event, entry: Json, to_cache: bool, alone: bool = False) -> None:
        if alone:
            record.replies, record.to_cache = {}, ()
        record.replies[entry["key"]] = entry
        record.to_cache += (entry["key"],) * to_cache

    def _on_evidence_given(self, record: TaskState, event: Event, key: str, entry: Json) -> None:
        record.evidence[key] = entry

    def _on_reply_rejected(self, record: TaskState, event: Event, problems: Json) -> None:
        self._spend(record, parsing_errors=1)

    def _on_file_published(
        self,
        record: TaskState,
        event: Event,
        path: str,
        sha256: str,
        artifact: bool,
        before: str | None = None,
        was: str | None = None,
    ) -> None:
        if artifact:
            self.artifacts.setdefault(path, {})[record.address] = sha256
            if self.withdrawn.get(path) == sha256:
                del self.withdrawn[path]
        else:
            self.written[path] = sha256
            self.overwritten.setdefault(path, before)
            self.intact.add(path)
            self.sources.note_write(record.address, path, sha256, event.seq, before, was)
            self.whereabouts.note_changes(record, [path] * (before != sha256))
        if record.files.get(path) != sha256 or (not artifact and before != sha256):
            record.files[path] = sha256
            record.touched = event.seq

    def _on_files_superseded(self, root: TaskState, event: Event, names: list[str]) -> None:
        for name in names:
            del self.withdrawn[name]

    def _on_sources_accepted(self, root: TaskState, event: Event, files: Json) -> None:
        for key, version in files.items():
            self.sources.accept(key, version)

    def _on_delivery_finished(self, root: TaskState, event: Event, **delivery: Json) -> None:
        self.delivery = delivery
        if self.delivery_failed:
            self._forget_effects(root)

    def _on_approved(self, record: TaskState, event: Event, **decision: Json) -> None:
        # A decision counts only for the very thing that was shown.
        if (held := record.held) and held["subject"] == decision["subject"]:
            if "output" in decision:
                record.correction = held.get("corrects") or digest(held["output"]), decision["output"]
            elif "corrects" in held:  # what was shown is an earlier correction
                decision["output"] = held["output"]
            record.decision = {"verdict": event.type.value, **decision, "subject": held.get("basis", held["subject"])}
            record.decision["target"] = held.get("target")
            if event.type is EventType.REJECTED:
                reason = f": {decision['reason']}" if decision.get("reason") else ""
                record.rejection = {"code": Code.REJECTED.value, "message": f"rejected{reason}"}
            record.last_verdict, record.replaced_unseen = event.type.value, False
            self._set(record, Status.PENDING, f"{event.type}; not yet taken up")

    _on_rejected = _on_approved

    def _on_feedback_given(
        self, record: TaskState, event: Event, answer: str, text: str, changes: Json, **_: Json
    ) -> None:
        if record.held:
            record.last_verdict = "sent back with feedback"
        record.correction = record.acted_in = None
        record.revisions += ({"answer": answer, "feedback": text, "stamp": record.stamp, "changes": changes},)
        self._reopen(record)
        self._forget_effects(record)
        record.evidence, record.decision = {}, None
        self._set(record, Status.REVISING)
        self._reopen_parents(record)

    def _on_skip_requested(self, root: TaskState, event: Event, address: str, **_: Json) -> None:
        self.skips.add(address)

    def _on_pause_requested(self, root: TaskState, event: Event, **_: Json) -> None:
        self.pausing = True

    def _on_stop_requested(self, root: TaskState, event: Event, **_: Json) -> None:
        self.stopping = True


def _list_of(record: TaskState) -> TaskState:
    """The task whose list holds this one, or the fan-out that it is an item of."""
    return next(each.parent for each in record.lineage() if each.parent and not each.is_bracketed)


def _with_its_items(record: TaskState) -> Iterator[TaskState]:
    """A task with its items, rounds and candidates, but not the tasks of a nested list."""
    yield record
    for child in record.children:
        if child.is_bracketed:
            yield from _with_its_items(child)
