"""`best_of`: candidates side by side, of which one that passes its checks wins."""

from ditto.agent.checks import describe
from ditto.agent.loop import converse, expecting
from ditto.agent.prompts import judge_messages
from ditto.agent.verification import contract_for
from ditto.data import digest
from ditto.errors import Code, Failure
from ditto.frozen import frozen, replace
from ditto.state.events import TaskSuspended
from ditto.state.shapes import CandidateWork, Rendered
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.attempt import Attempt, Result, Subgraph
from ditto.tasks.kind import InnerTask, TaskKind, kind_of
from ditto.tasks.namespace import Namespace
from ditto.templates.interruptible import interruptible
from ditto.traits import Children
from ditto.words import count
from ditto.workflow.agents import Prompt, Verification
from ditto.workflow.definitions import Approves, OnFailure, Task


@frozen
class BestOfKind(TaskKind[Rendered]):
    """Its rendered form is that of the first candidate."""

    keyword = "best_of"
    children = Children.CANDIDATES
    writes = True
    sends_secrets = True

    body: Task  # what each candidate does
    count: int
    pick: Prompt | str
    contract: Verification  # agreed once, and shared by all candidates

    @property
    def wrapped(self) -> Task:
        return self.body

    @property
    def approves(self) -> Approves:
        return self.body.kind.approves

    @property
    def judges(self) -> list[Prompt]:
        return [*self.contract.judges, *([self.pick] if isinstance(self.pick, Prompt) else [])]

    @property
    def default_write_scope(self) -> tuple[str, ...] | None:
        """With a scope, each candidate's command gets a working copy."""
        return None if self.body.kind.asks_model else (".",)

    def render(self, attempt: Attempt) -> Rendered:
        return kind_of(self.body).render(attempt.seeing(candidate=1))

    async def perform(self, rendered: Rendered, attempt: Attempt) -> Result:
        state = attempt.state
        # The journaled form has its secrets masked, and cache keys quote the request in that form.
        request = kind_of(self.body).request_text(state.work.rendered or rendered, attempt)
        if not state.winner:
            await self._choose(await contract_for(self.contract, request, attempt), request, attempt)
        for loser in state.children:
            if not loser.result.ended and loser.status is not Status.SKIPPED:
                attempt.log.emit(loser.address, TaskSuspended(Status.SKIPPED, "another candidate won"))
        winner = self.result_source(state, attempt.namespace).state
        for key, entry in winner.evidence.items():
            attempt.record_evidence(key, entry)
        return Result.of(winner)

    def result_source(self, state: TaskState, namespace: Namespace) -> InnerTask:
        winner = next(each for each in state.children if each.name == state.winner)
        return InnerTask(self.body, winner, namespace.adding(candidate=int(winner.name)))

    async def _choose(self, contract: str | None, request: str, attempt: Attempt) -> None:
        """Runs candidates and records the winner.

        The winner that the cache or recording remembers runs first, alone. It wins again if it needs no new reply.
        """
        state, replies = attempt.state, attempt.gate.replies
        question = f"Which candidate won? ({digest(request, attempt.task.definition_hash)})\n"
        cache_key = replies.key_for(state, "winner", question, attempt.task.cache)
        remembered = replies.find(cache_key, state) if cache_key else None
        name = remembered["text"] if remembered else ""
        reason = "it won before"
        if name.isdecimal() and len(state.children) <= 1:
            await self._run_candidates([name], contract, attempt)
        passed_without_calls = [each.name for each in _passed(state) if not each.usage["calls"]]
        if passed_without_calls != [name]:
            # A race may have been won just before a crash.
            is_decided = self.pick == "first" and any(each.basis.since > state.basis.since for each in _passed(state))
            if not is_decided:
                await self._run_candidates([str(number + 1) for number in range(self.count)], contract, attempt)
            if not _passed(state):
                raise self._none_passed(state)
            name, reason = await self._pick(_passed(state), request, attempt)
        attempt.record_evidence("winner", {"type": "winner", "candidate": name, "reason": reason})
        if cache_key:
            attempt.gate.keep_reply(state, cache_key, {"text": name})

    async def _run_candidates(self, names: list[str], contract: str | None, attempt: Attempt) -> None:
        def namespace_of(index: int) -> Namespace:
            return attempt.namespace.adding(contract=contract or "", candidate=int(names[index]))

        tasks, race = [self.body] * len(names), self.pick == "first"
        await attempt.host.expand(Subgraph(names, tasks, namespace_of, OnFailure.CONTINUE, race=race))

    def _none_passed(self, state: TaskState) -> Failure:
        errors = [each.error for each in state.children if each.error]
        first = next((each for each in errors if each["code"] != Code.REPLAY_MISS), errors[0])
        return Failure(first["code"], f"none of {count(self.count, 'candidate')} passed. One said: {first['message']}")

    async def _pick(self, passed: list[TaskState], request: str, attempt: Attempt) -> tuple[str, str]:
        """The winner's name, and the reason."""
        if self.pick == "first":
            return min(passed, key=lambda each: each.result.ended or 0).name, "it passed first"
        if len(passed) == 1:
            return passed[0].name, "it alone passed"
        if self.pick == "fewest_changes":
            best = min(passed, key=_lines_changed)
            return best.name, f"it changed the least: {count(_lines_changed(best), 'line')}"
        if isinstance(self.pick, Prompt):
            return await _judged(self.pick, passed, request, attempt)
        return min(passed, key=lambda each: _work_of(each)["checking"]).name, "its checks were the fastest"


async def _judged(judge: Prompt, passed: list[TaskState], request: str, attempt: Attempt) -> tuple[str, str]:
    await attempt.host.take_slot()
    entries = [f'<candidate name="{each.name}">\n{describe(Result.of(each))}\n</candidate>' for each in passed]
    asked = await interruptible(attempt.renderer().text, judge.prompt)
    question = "\n\n".join([f"<request>\n{request}\n</request>", *entries, asked])
    choice = {"reason": {"type": "string"}, "winner": {"enum": [each.name for each in passed]}}
    schema = {"type": "object", "properties": choice, "required": list(choice), "additionalProperties": False}
    # The cache and recording keep the winner's name, so they do not need the judge's reply.
    judging = replace(attempt.within("pick"), copy=None, keeps_replies=False)
    answer = await converse(judge, await judge_messages(judge, question, schema, attempt), expecting(schema), judging)
    return answer["winner"], answer["reason"]


def _passed(state: TaskState) -> list[TaskState]:
    return [each for each in state.children if each.status is Status.COMPLETED]


def _work_of(candidate: TaskState) -> CandidateWork:
    assert candidate.result.candidate
    return candidate.result.candidate


def _lines_changed(candidate: TaskState) -> int:
    diffs = [change["diff"].partition("\n@@")[2].split("\n") for change in _work_of(candidate)["changes"].values()]
    return sum(max(1, sum(line.startswith(("+", "-")) for line in lines)) for lines in diffs)
