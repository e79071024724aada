"""Contract, implement, evaluate, repair, reset."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from itertools import count

from ditto.agent import loop as agent
from ditto.agent.checks import Finding, Submission, findings_on
from ditto.data import Json
from ditto.effects.actions import Apply
from ditto.errors import Code, Failure
from ditto.files.artifacts import stem_for
from ditto.kinds import prompt
from ditto.kinds import run as command
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.working_copy import diff_of, on_a_bench
from ditto.templates.interruptible import interruptible
from ditto.words import listing, tail
from ditto.workflow.definitions import Prompt, Run
from ditto.workflow.verification import Verification

Work = Callable[[Attempt], Awaitable[Result]]


def applies_to(attempt: Attempt) -> bool:
    task = attempt.task
    return bool(task.verification) or (isinstance(task.kind, Prompt) and attempt.scope.writable is not None)


async def perform(attempt: Attempt, rendered: dict[str, Json], plain_work: Work) -> Result:
    kind, rules = attempt.task.kind, attempt.task.verification or Verification()
    request = rendered.get("prompt") or (command.as_typed(rendered["run"]) if "run" in rendered else attempt.task.id)
    request = attempt.gate.mask(request)
    request, rounds = _with_contract(request, await contract_for(rules, request, attempt)), count(1)
    for reset in range(rules.resets + 1 if attempt.task.recoverable else 1):
        trial, changes = (attempt.within(f"reset {reset}"), {}) if reset else (attempt, _changes_to_revise(attempt))
        with _bench_for(trial, changes) as at_work:
            conversation = _conversation(kind, rendered, request, at_work) if isinstance(kind, Prompt) else None
            for repair in range(rules.repairs + 1):
                result = Result(await conversation.answer()) if conversation else await plain_work(at_work)
                result = replace(result, changes=at_work.bench.changes if at_work.bench else {})
                if conversation:
                    async with _keeping_if_refused(result.changes, attempt):
                        attempt.refuse_rewriting_the_run(result.changes)
                findings = await findings_on(Submission(request, result, next(rounds)), rules.checks, at_work)
                if not findings or findings[-1].verdict == "pass":
                    testify_to(result.changes, attempt)
                    return replace(result, checking=sum(finding.seconds for finding in findings))
                if conversation and repair < rules.repairs:
                    conversation.tell(*_complaint(findings[-1]))
    testify_to(result.changes, attempt)
    said = _failure_of(findings[-1])
    if attempt.task.agent and attempt.task.agent.needs_bench and attempt.scope.writable is None:
        said += "\nThe task has no `write_scope`, so its agent could change no file."
    raise Failure(Code.VERIFICATION_FAILED, said + await _keep_as_patch(result.changes, attempt))


async def recheck(result: Result, request: str, attempt: Attempt) -> str | None:
    """What the checks find wrong with a result that has been corrected, if anything."""
    rules = attempt.task.verification or Verification()
    request = _with_contract(request, attempt.record.evidence.get("contract", {}).get("text"))
    with _bench_for(attempt, changes=result.changes) as at_work:
        findings = await findings_on(Submission(request, result, 0), rules.checks, at_work)
    return _failure_of(findings[-1]) if findings and findings[-1].verdict != "pass" else None


def _with_contract(request: str, contract: str | None) -> str:
    return f"{request}\n\nThe work is done when it meets this contract:\n{contract}" if contract else request


def _failure_of(finding: Finding) -> str:
    return f"{_name(finding)} failed: {tail(finding.output, 600)}".removesuffix(": ")


async def contract_for(rules: Verification, request: str, attempt: Attempt) -> str | None:
    if not isinstance(author := rules.contract, Prompt):
        text = author and attempt.gate.mask(await interruptible(attempt.renderer().text, author))
    else:
        asked = await interruptible(attempt.renderer().text, author.prompt)
        question = f"<request>\n{request}\n</request>\n\n{asked}"
        text = await agent.converse(
            author, await prompt.opening(author, question, None, attempt), None, attempt.within("contract")
        )
    if text:
        attempt.testify("contract", type="contract", text=text)
    return text


def testify_to(changes: Mapping[str, Json], attempt: Attempt) -> None:
    for name, change in changes.items():
        status = "deleted" if not change["after"] else "modified" if change["before"] else "added"
        attempt.testify(f"change {name}", type="change", path=name, status=status, diff=change["diff"])


async def apply(changes: Mapping[str, Json], attempt: Attempt) -> None:
    await attempt.log.flush()  # after a crash half way, the journal must hold all that is to be applied
    async with _keeping_if_refused(changes, attempt):
        await attempt.perform(Apply(changes))


@asynccontextmanager
async def _keeping_if_refused(changes: Mapping[str, Json], attempt: Attempt) -> AsyncIterator[None]:
    try:
        yield
    except Failure as failure:
        raise Failure(failure.code, failure.message + await _keep_as_patch(changes, attempt), final=True) from None


@contextmanager
def _bench_for(attempt: Attempt, changes: Mapping[str, Json]) -> Iterator[Attempt]:
    task, scope = attempt.task, attempt.scope.writable
    if not isinstance(task.kind, Prompt | Run) or (scope is None and not (task.agent and task.agent.needs_bench)):
        yield attempt
        return
    with on_a_bench(attempt, scope or (), changes) as benched:
        yield benched


def _changes_to_revise(attempt: Attempt) -> Mapping[str, Json]:
    revisions = [each for each in attempt.record.revisions if each["stamp"] == attempt.record.stamp]
    return dict(revisions[-1]["changes"]) if revisions else {}


def _conversation(kind: Prompt, rendered: Json, request: str, attempt: Attempt) -> agent.Conversation:
    if scope := attempt.scope.writable:
        names = [attempt.sources.workspace.at(attempt.scope.folder).name_from_base(name) for name in scope]
        request += f"\n\nYou may change files only in: {listing(names, 100)}"
    messages = prompt.messages_for(rendered | {"prompt": request}, attempt)
    return agent.Conversation(kind, messages, agent.expecting(rendered.get("schema")), attempt)


def _complaint(finding: Finding) -> tuple[str, str | None]:
    gist = f"Your work failed {_name(finding)}."
    text = f"{gist}\n\n{finding.output}\n\nMend it, then give your whole answer again."
    return text, gist if finding.kind == "run" else None


def _name(finding: Finding) -> str:
    return f"the review by {finding.check}" if finding.kind == "judge" else f"the check `{finding.check.strip()}`"


async def _keep_as_patch(changes: Mapping[str, Json], attempt: Attempt) -> str:
    if not changes:
        return ""
    await attempt.host.publish(name := f"{stem_for(attempt.record.address)}.patch", diff_of(changes))
    return f"\nIts changes are kept as the artifact {name}."
