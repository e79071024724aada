"""`best_of`: candidates side by side, of which one that passes its checks wins."""

from dataclasses import replace

from ditto.agent import checks
from ditto.agent import loop as agent
from ditto.agent import verification as loop
from ditto.data import Json, digest
from ditto.errors import Code, Failure
from ditto.kinds import prompt
from ditto.kinds import run as command
from ditto.state.events import EventType
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.attempt import Attempt, Result, Subgraph
from ditto.templates.interruptible import interruptible
from ditto.words import count
from ditto.workflow.definitions import BestOf, OnFailure, Prompt, Run


def render(kind: BestOf, attempt: Attempt) -> dict[str, Json]:
    work = kind.body.kind
    assert isinstance(work, Prompt | Run)
    attempt = replace(attempt, scope=attempt.scope.adding(candidate=1))
    if isinstance(work, Prompt):
        return prompt.render(work, attempt)
    return {key: attempt.gate.mask(value) for key, value in command.render(work, attempt).items()}


async def perform(kind: BestOf, rendered: dict[str, Json], attempt: Attempt) -> Result:
    record = attempt.record
    request = rendered.get("prompt") or command.as_typed(rendered["run"])
    if "winner" not in record.evidence:
        contract = await loop.contract_for(kind.contract, request, attempt)
        await _choose(kind, contract, request, attempt)
    for loser in record.children:
        if not loser.ended and loser.status is not Status.SKIPPED:
            attempt.log.emit(
                EventType.TASK_SUSPENDED, loser.address, status=Status.SKIPPED, reason="another candidate won"
            )
    winner = next(each for each in record.children if each.name == record.evidence["winner"]["candidate"])
    for key, entry in winner.evidence.items():
        attempt.testify(key, **entry)
    return Result.of(winner)


async def _choose(kind: BestOf, contract: str | None, request: str, attempt: Attempt) -> None:
    """If another run's winner can do its work again from reused replies alone, it wins again."""
    record, replies = attempt.record, attempt.gate.replies
    question = replies.question(
        record, "winner", f"Which candidate won? ({digest(request, attempt.task.fingerprint)})\n", attempt.task.cache
    )
    remembered = question and replies.find(question, record)
    name, reason = remembered["text"] if remembered else "", "it won before"
    if name.isdecimal() and not record.children[1:]:
        await _hold_contest(kind, [name], contract, attempt)
    if [each.name for each in _passed(record) if not each.usage["calls"]] != [name]:
        if kind.pick != "first" or not [each for each in _passed(record) if each.since > record.since]:
            await _hold_contest(kind, [str(number) for number in range(1, kind.count + 1)], contract, attempt)
        if not _passed(record):
            errors = [each.error for each in record.children if each.error]
            first = next((each for each in errors if each["code"] != Code.REPLAY_MISS), errors[0])
            raise Failure(
                first["code"], f"none of {count(kind.count, 'candidate')} passed. One said: {first['message']}"
            )
        name, reason = await _pick(kind, _passed(record), request, attempt)
    attempt.testify("winner", type="winner", candidate=name, reason=reason)
    if question:
        attempt.gate.remember(record, question, {"text": name})


def _passed(record: TaskState) -> list[TaskState]:
    return [each for each in record.children if each.status is Status.COMPLETED]


async def _hold_contest(kind: BestOf, names: list[str], contract: str | None, attempt: Attempt) -> None:
    scopes = [attempt.scope.adding(contract=contract or "", candidate=int(name)) for name in names]
    race = kind.pick == "first"
    await attempt.host.expand(
        Subgraph(names, [kind.body] * len(names), scopes.__getitem__, OnFailure.CONTINUE, race=race)
    )


async def _pick(kind: BestOf, passed: list[TaskState], request: str, attempt: Attempt) -> tuple[str, str]:
    if kind.pick == "first":
        return min(passed, key=lambda each: each.ended or 0).name, "it passed first"
    if len(passed) == 1:
        return passed[0].name, "it alone passed"
    if kind.pick == "fewest_changes":
        best = min(passed, key=_lines_changed)
        return best.name, f"it changed the least: {count(_lines_changed(best), 'line')}"
    if not isinstance(kind.pick, Prompt):
        return min(passed, key=lambda each: float(each.entry["checking"])).name, "its checks were the fastest"
    await attempt.host.take_slot()
    entries = [f'<candidate name="{each.name}">\n{checks.describe(Result.of(each))}\n</candidate>' for each in passed]
    asked = await interruptible(attempt.renderer().text, kind.pick.prompt)
    question = "\n\n".join([f"<request>\n{request}\n</request>", *entries, asked])
    choice = {"reason": {"type": "string"}, "winner": {"enum": [each.name for each in passed]}}
    schema = {"type": "object", "properties": choice, "required": list(choice), "additionalProperties": False}
    judging = replace(attempt.within("pick"), bench=None)
    answer = await agent.converse(
        kind.pick, await prompt.opening(kind.pick, question, schema, attempt), agent.expecting(schema), judging
    )
    return answer["winner"], answer["reason"]


def _lines_changed(candidate: TaskState) -> int:
    diffs = [change["diff"].partition("\n@@")[2].split("\n") for change in candidate.entry["changes"].values()]
    return sum(max(1, sum(line.startswith(("+", "-")) for line in lines)) for lines in diffs)
