"""`verify`: agree a contract, do the work, check it, and then repair it or begin again."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager

from ditto.agent.checks import Finding, Submission, findings_on
from ditto.agent.loop import converse
from ditto.agent.prompts import judge_messages
from ditto.data import EMPTY
from ditto.effects.changes import Changes
from ditto.errors import Code, Failure
from ditto.frozen import replace
from ditto.state.shapes import Rendered
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming
from ditto.tasks.kind import InnerTask, kind_of
from ditto.tasks.working_copy import in_working_copy, keep_as_patch, keeping_if_refused, record_changes
from ditto.templates.interruptible import interruptible
from ditto.words import tail
from ditto.workflow.agents import Prompt, Verification


def needs_checking(attempt: Attempt) -> bool:
    """A prompt with a write scope works in a working copy, and has its changes checked, even with no `verify`."""
    task = attempt.task
    return bool(task.verification) or (attempt.namespace.writable is not None and task.kind.traits.is_model_answer)


async def perform_and_check(rendered: Rendered, attempt: Attempt) -> Result:
    task, kind = attempt.task, kind_of(attempt.task)
    rules, request = task.verification or Verification(), kind.request_text(rendered, attempt)
    request = _with_contract(request, await contract_for(rules, request, attempt))
    rounds = itertools.count(1)
    resets = rules.resets if task.recoverable else 0
    for reset in range(resets + 1):
        trial = attempt.within(f"reset {reset}") if reset else attempt
        changes = EMPTY if reset else _changes_to_revise(attempt)
        with _in_copy_if_needed(trial, changes) as at_work:
            draft = kind.draft(rendered, request, at_work)
            for repair in range(rules.repairs + 1):
                result = await draft.produce()
                if at_work.working_copy:
                    result = result._replace(changes=at_work.working_copy.changes)
                if kind.asks_model:
                    async with keeping_if_refused(result.changes, attempt):
                        attempt.refuse_rewriting_the_run(result.changes)
                findings = await findings_on(Submission(request, result, next(rounds)), rules.checks, at_work)
                if not findings or findings[-1].verdict == "pass":
                    record_changes(result.changes, attempt)
                    return result._replace(checking=sum(finding.seconds for finding in findings))
                if draft.complain and repair < rules.repairs:
                    draft.complain(*_complaint(findings[-1]))
    record_changes(result.changes, attempt)
    said = _failure_of(findings[-1])
    if task.agent and task.agent.needs_working_copy and attempt.namespace.writable is None:
        said += "\nThe task has no `write_scope`, so its agent could change no file."
    raise Failure(Code.VERIFICATION_FAILED, said + await keep_as_patch(result.changes, attempt))


async def contract_for(rules: Verification, request: str, attempt: Attempt) -> str | None:
    if isinstance(author := rules.contract, Prompt):
        asked = await interruptible(attempt.renderer().text, author.prompt)
        messages = await judge_messages(author, f"<request>\n{request}\n</request>\n\n{asked}", None, attempt)
        text: str | None = await converse(author, messages, None, attempt.within("contract"))
    elif author:
        text = attempt.sources.quotable(await interruptible(attempt.renderer().text, author))
    else:
        return None
    if text:
        attempt.record_evidence("contract", {"type": "contract", "text": text})
    return text


async def fault_in_correction(corrected: Result, attempt: Attempt) -> str | None:
    """Puts a person's correction through the schema and the checks that the task's own result had to pass."""
    source = InnerTask(attempt.task, attempt.state, attempt.namespace)
    while inner := kind_of(source.task).result_source(source.state, source.namespace):
        source = inner
    attempt, kind = replace(attempt, task=source.task, namespace=source.namespace), kind_of(source.task)
    try:
        await conforming(corrected.output, await interruptible(attempt.renderer().data, source.task.schema))
    except Failure as failure:
        if failure.code != Code.INVALID_OUTPUT:
            raise
        return failure.message
    if not (rules := source.task.verification):
        return None
    request = kind.request_text(await interruptible(kind.render, attempt), attempt)
    contract = attempt.state.evidence.get("contract")
    request = _with_contract(request, contract["text"] if contract and contract["type"] == "contract" else None)
    with _in_copy_if_needed(attempt.within("correction"), corrected.changes) as at_work:
        findings = await findings_on(Submission(request, corrected, 0), rules.checks, at_work)
    return _failure_of(findings[-1]) if findings and findings[-1].verdict != "pass" else None


@contextmanager
def _in_copy_if_needed(attempt: Attempt, changes: Changes) -> Iterator[Attempt]:
    task, scope = attempt.task, attempt.namespace.writable
    if kind_of(task).uses_working_copy and (scope is not None or (task.agent and task.agent.needs_working_copy)):
        with in_working_copy(attempt, scope or (), changes) as in_copy:
            yield in_copy
    else:
        yield attempt


def _changes_to_revise(attempt: Attempt) -> Changes:
    """After feedback, the agent starts from the changes that the person saw, unless the inputs have changed."""
    state = attempt.state
    revisions = [each for each in state.review.revisions if each.input_hash == state.basis.input_hash]
    return revisions[-1].changes if revisions else EMPTY


def _with_contract(request: str, contract: str | None) -> str:
    return f"{request}\n\nThe work is done when it meets this contract:\n{contract}" if contract else request


def _complaint(finding: Finding) -> tuple[str, str | None]:
    """What the model is told of a failed check. A command's output has noise, so it also gets a gist for cache keys."""
    gist = f"Your work failed {_name(finding)}."
    text = f"{gist}\n\n{finding.output}\n\nMend it, then give your whole answer again."
    return text, gist if finding.kind == "run" else None


def _failure_of(finding: Finding) -> str:
    return f"{_name(finding)} failed: {tail(finding.output, 600)}".removesuffix(": ")


def _name(finding: Finding) -> str:
    return f"the review by {finding.check}" if finding.kind == "judge" else f"the check `{finding.check.strip()}`"
