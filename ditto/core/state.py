"""A run's state is a fold over its events. The runner and every view share this one fold."""

from ditto.core.data import Json, unpack
from ditto.core.effects import CHANGE_NOTHING, ModelCall
from ditto.core.errors import Code
from ditto.core.events import Event
from ditto.core.ledger import Ledger
from ditto.core.records import Record
from ditto.core.statuses import RunStatus, Status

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

    def _on_run_started(self, root: Record, event: Event, **setup: Json) -> None:
        self.lose_runner()
        self.setup, self.status, self.pausing = setup, RunStatus.RUNNING, False
        self.output = self.error = None
        self.modes.add(setup["options"]["recording"])

    def _on_run_finished(self, root: Record, event: Event, status: str, output: Json, error: Json) -> None:
        self.status, self.output, self.error = RunStatus(status), unpack(output), error
        self.stopping = self.status is RunStatus.STOPPED
        self.lose_runner()

    def _on_graph_opened(
        self, parent: Record, event: Event, children: Json, shared: Json = None, more: bool = False
    ) -> None:
        """With `more`, the children join those that it has."""
        if more:
            known = (self.tasks.get(parent.address_of(name)) for name in children)
            if any(each and each.kind != shared["kind"] for each in known):  # an edit has changed what they are
                self._on_graph_trimmed(parent, event, keep=0)
            children = [name for name in children if parent.address_of(name) not in self.tasks]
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
                child = self.tasks[address] = Record(address, name, parent)
            child.kind, child.title, child.agent = spec["kind"], spec.get("title"), spec.get("agent")
            child.waits_for, child.optional = tuple(spec.get("waits_for", ())), spec.get("optional", False)
            if spec.get("skipped"):
                self._set(child, Status.SKIPPED, spec["skipped"])
            parent.children.append(child)
        for child in former.values():
            parent.touched = max(parent.touched, child.last_touch())
            parent.departed += (child,) * bool(child.owes_cleanup)
            self._forget(child)
        if parent.is_fan_out:
            for child, item in zip(parent.children, parent.rendered["items"], strict=True):
                child.item = item

    def _on_graph_trimmed(self, parent: Record, event: Event, keep: int) -> None:
        while len(parent.children) > keep:
            self._forget(parent.children.pop())

    def _on_plan_made(self, record: Record, event: Event, tasks: Json) -> None:
        record.plans, record.revisions = (*record.plans, {"tasks": tasks}), ()

    def _on_plan_failed(self, record: Record, event: Event, setback: Json) -> None:
        record.plans = (*record.plans[:-1], record.plans[-1] | {"setback": setback})

    def _on_task_skipped(
        self, record: Record, event: Event, reason: str, stamp: str, pruned: bool, reads: Json
    ) -> None:
        for inner in record.walk():
            self._withdraw(inner)
            self._set(inner, Status.SKIPPED, reason)
        record.stamp, record.since, record.pruned, record.reads = stamp, event.seq, pruned, dict(reads)

    def _on_cleanup_owed(self, record: Record, event: Event) -> None:
        record.owes_cleanup, record.cleaned, record.made = event.seq, False, None

    def _on_cleanup_finished(self, record: Record, event: Event, error: Json) -> None:
        record.cleaned, record.cleanup_error, record.generation = True, error, event.seq
        if not error:
            record.owes_cleanup, record.made = 0, None

    def _on_task_started(self, record: Record, event: Event, stamp: str, fresh: bool, definition: str) -> None:
        record.definition, record.attempt_began = definition, event.time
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
        self._set(record, Status.IN_PROGRESS)

    def _on_task_rendered(self, record: Record, event: Event, rendered: Json, reads: Json) -> None:
        record.rendered = rendered
        record.reads |= reads
        self.versions.note_reads(record.address, reads, event.seq)

    def _on_task_retrying(self, record: Record, event: Event, error: Json, delay: float) -> None:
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

    def _on_task_held(self, record: Record, event: Event, **held: Json) -> None:
        if "output" in held:
            self.history.sample(record, event.time, None)
        record.held, record.decision = held, None
        self._set(record, Status.AWAITING_APPROVAL)

    def _on_task_blocked(self, record: Record, event: Event, reason: str, waiting: bool) -> None:
        if not waiting:
            for inner in record.walk():
                self._reopen(inner)
                self._set(inner, Status.PENDING)
        elif record.is_leaf and not record.in_flight:
            self._discard_attempt(record)
        self._set(record, Status.BLOCKED, reason)
        record.waiting = waiting

    def _on_task_suspended(self, record: Record, event: Event, status: str, reason: str) -> None:
        self._set(record, Status(status), reason)

    def _on_task_finished(self, record: Record, event: Event, status: str, **result: Json) -> None:
        if not record.decision:
            self.history.sample(record, event.time, result.get("error"))
        self._set(record, Status(status))
        record.ended, record.failed_attempts = event.time, 0
        record.error, record.inherited_error = result.get("error"), result.get("inherited", False)
        record.output, record.details = unpack(result.get("output")), result.get("details", {})
        record.reads |= result.get("reads", {})
        record.entry = result.get("entry")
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

    def _on_task_withdrawn(self, record: Record, event: Event, reason: str, inside: bool, afresh: bool = False) -> None:
        self.skips.discard(record.address)
        for inner in record.walk() if inside else [record]:
            self._withdraw(inner)
            if afresh:
                inner.distrusts_replies, inner.in_flight = True, frozenset()
        self._reopen_parents(record)

    def _on_effect_started(self, record: Record, event: Event, key: str) -> None:
        record.in_flight |= {key}

    def _on_effect_finished(
        self, record: Record, event: Event, key: str, kind: str, result: Json, seconds: float, **more: Json
    ) -> None:
        record.effects[key] = kind, result
        if "worker" in more:
            self.whereabouts.note_work(record, more["worker"], more.get("site"))
        if "written" in result:
            self.whereabouts.note_changes(record, list(result["written"]))
        if record.in_flight:
            record.in_flight -= {key}
        self.written |= result.get("written", {})
        if result.get("reused"):
            self._spend(record, cached_calls=1, iteration_count=1)
        elif "usage" in result:
            self._spend(record, calls=1, iteration_count=1, **result["usage"])
        if "reads" in result:
            record.reads = result["reads"] | record.reads
        if kind not in CHANGE_NOTHING:
            self.command_spans.append((event.time - seconds, event.time))
            if record is not self.root:
                record.touched = event.seq

    def _on_call_failed(self, record: Record, event: Event, usage: Json, **_: Json) -> None:
        self._spend(record, calls=1, call_errors=1, **usage)

    def _on_tool_refused(self, record: Record, event: Event, **_: Json) -> None:
        """It is only for readers: a replay refuses the call again."""

    def _on_reply_used(self, record: Record, event: Event, entry: Json, to_cache: bool, alone: bool = False) -> None:
        if alone:
            record.replies, record.to_cache = {}, ()
        record.replies[entry["key"]] = entry
        record.to_cache += (entry["key"],) * to_cache

    def _on_evidence_given(self, record: Record, event: Event, key: str, entry: Json) -> None:
        record.evidence[key] = entry

    def _on_reply_rejected(self, record: Record, event: Event, problems: Json) -> None:
        self._spend(record, parsing_errors=1)

    def _on_file_published(
        self,
        record: Record,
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
            self.versions.note_write(record.address, path, sha256, event.seq, before, was)
            self.whereabouts.note_changes(record, [path] * (before != sha256))
        if record.files.get(path) != sha256 or (not artifact and before != sha256):
            record.files[path] = sha256
            record.touched = event.seq

    def _on_files_superseded(self, root: Record, event: Event, names: list[str]) -> None:
        for name in names:
            del self.withdrawn[name]

    def _on_sources_accepted(self, root: Record, event: Event, files: Json) -> None:
        for record in self.tasks.values():
            record.reads = {path: files.get(path, known) for path, known in record.reads.items()}

    def _on_delivery_finished(self, root: Record, event: Event, **delivery: Json) -> None:
        self.delivery = delivery
        if self.delivery_failed:
            self._forget_effects(root)

    def _on_approved(self, record: Record, event: Event, **decision: Json) -> None:
        # A decision counts only for the very thing that was shown.
        if record.held and record.held["subject"] == decision["subject"]:
            record.decision = {"verdict": event.type.value, **decision}
            self._set(record, Status.PENDING, f"{event.type}; not yet taken up")

    _on_rejected = _on_approved

    def _on_feedback_given(
        self, record: Record, event: Event, answer: str, text: str, changes: Json, **_: Json
    ) -> None:
        record.revisions += ({"answer": answer, "feedback": text, "stamp": record.stamp, "changes": changes},)
        self._reopen(record)
        self._forget_effects(record)
        record.evidence, record.decision = {}, None
        self._set(record, Status.REVISING)
        self._reopen_parents(record)

    def _on_skip_requested(self, root: Record, event: Event, address: str, **_: Json) -> None:
        self.skips.add(address)

    def _on_pause_requested(self, root: Record, event: Event, **_: Json) -> None:
        self.pausing = True

    def _on_stop_requested(self, root: Record, event: Event, **_: Json) -> None:
        self.stopping = True
