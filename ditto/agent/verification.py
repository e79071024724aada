"""`verify`: agree a contract, do the work, check it, and then repair it or begin again."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from ditto.agent.checks import Finding, Submission, findings_on
from ditto.agent.escalation import BadAnswer, escalating
from ditto.agent.loop import converse
from ditto.agent.prompts import judge_messages
from ditto.data import EMPTY
from ditto.effects.actions import UnsavedChanges
from ditto.effects.changes import Changes
from ditto.errors import Code, Failure
from ditto.frozen import replace
from ditto.state.shapes import Rendered
from ditto.state.waiting import Waiting
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming
from ditto.tasks.kind import InnerTask, kind_of
from ditto.tasks.working_copy import apply_changes, in_working_copy, keep_failed_work, record_changes
from ditto.templates.interruptible import interruptible
from ditto.timeouts import time_limit
from ditto.words import tail
from ditto.workflow.agents import CommandCheck, Prompt, Verification

_MOST_RECHECKS = 3  # a log that keeps growing beside the code must not hold the work back for ever


def needs_checking(attempt: Attempt) -> bool:
    """A prompt with a write scope works in a working copy, and has its changes checked, even with no `verify`."""
    task = attempt.task
    return bool(task.verification) or (attempt.namespace.writable is not None and task.kind.traits.is_model_answer)


async def perform_and_check(rendered: Rendered, attempt: Attempt) -> Result:
    """Applies the task's timeout itself, so as to keep the work that the timeout cuts off."""
    with ExitStack() as copies:
        trials = _Trials(attempt, copies)
        try:
            with time_limit(attempt.task.timeout):
                return await trials.run(rendered)
        except Failure as failure:
            await trials.keep_work(failure)
            raise


class _Trials:
    """The tries at one task: the first and its repairs, and then each reset and its repairs."""

    def __init__(self, attempt: Attempt, copies: ExitStack) -> None:
        self._attempt = self._at_work = attempt
        self._copies = copies
        self._rules = attempt.task.verification or Verification()
        self._rounds = itertools.count(1)
        self._failed_changes: Changes = EMPTY  # of the last try that made any

    async def run(self, rendered: Rendered) -> Result:
        attempt, task = self._attempt, self._attempt.task
        request = kind_of(task).request_text(rendered, attempt)
        request = _with_contract(request, await contract_for(self._rules, request, attempt))
        return await escalating(partial(self._with_resets, rendered, request), attempt)

    async def _with_resets(self, rendered: Rendered, request: str, attempt: Attempt) -> Result:
        task = attempt.task
        for reset in range(self._rules.resets + 1 if task.recoverable else 1):
            trial = attempt.within(f"reset {reset}") if reset else attempt
            self._copies.close()
            changes = EMPTY if reset else _changes_to_revise(attempt)
            self._at_work = self._copies.enter_context(_in_copy_if_needed(trial, changes))
            result, failed = await self._until_it_passes(rendered, request)
            if not failed:
                self._record(result.changes)
                return result
            self._failed_changes = result.changes or self._failed_changes
        assert failed
        said = _failure_of(failed)
        if task.agent and task.agent.needs_working_copy and attempt.namespace.writable is None:
            said += "\nThe task has no `write_scope`, so its agent could change no file."
        elif task.agent and task.agent.needs_working_copy and not self._failed_changes:
            said += "\nThe agent changed no file."
        raise BadAnswer("failed a check", Code.VERIFICATION_FAILED, said)

    async def keep_work(self, failure: Failure) -> None:
        if not (copy := self._at_work.copy):
            return
        if failure.code == Code.TIMEOUT:
            with suppress(Failure, Waiting):
                await self._at_work.perform(UnsavedChanges(copy.current), "cut off")
        changes = copy.current.changes or self._failed_changes
        record_changes(changes, self._attempt)
        await keep_failed_work(failure, changes, self._attempt)

    async def _until_it_passes(self, rendered: Rendered, request: str) -> tuple[Result, Finding | None]:
        """The last result, and the check that it failed if the repairs ran out."""
        at_work, kind = self._at_work, kind_of(self._at_work.task)
        draft = kind.draft(rendered, request, at_work)
        for repair in range(self._rules.repairs + 1):
            result = await draft.produce()
            if at_work.working_copy:
                result = result._replace(changes=at_work.working_copy.changes)
            if kind.asks_model:
                at_work.refuse_rewriting_the_run(result.changes)
            findings = await findings_on(Submission(request, result, next(self._rounds)), self._rules.checks, at_work)
            if not findings or findings[-1].verdict == "pass":
                seconds = sum(each.seconds for each in findings)
                return result._replace(checking=seconds, checked_tree=_tree(findings)), None
            if draft.complain and repair < self._rules.repairs:
                text, gist = _complaint(findings[-1])
                draft.complain(text + (at_work.copy.take_notice() if at_work.copy else ""), gist)
        return result, findings[-1]

    def _record(self, changes: Changes) -> None:
        attempt = self._attempt
        record_changes(changes, attempt)
        if not changes and attempt.namespace.writable and attempt.task.agent and attempt.task.agent.needs_working_copy:
            attempt.record_evidence("unchanged", {"type": "unchanged", "text": "The agent changed no file."})


async def apply_checked(result: Result, attempt: Attempt) -> None:
    """Applies a result's changes. If the user's files have changed since its commands passed, they run again first."""
    try:
        await _check_again(result, attempt)
        await apply_changes(result.changes, attempt)
    except Failure as failure:
        await keep_failed_work(failure, result.changes, attempt)
        raise


async def _check_again(result: Result, attempt: Attempt) -> None:
    attempt = _at_source(attempt)
    commands = tuple(check for check in attempt.task.checks if isinstance(check, CommandCheck))
    tree = result.checked_tree
    for _ in range(_MOST_RECHECKS if commands else 0):
        rounds = (each["round"] for each in attempt.state.evidence.values() if each["type"] == "check")
        submission = Submission("", result, max(rounds, default=0) + 1, passed_on=tree)
        # The step is new each time, since an answer in the journal would be about the files as they were then.
        with _in_copy_if_needed(attempt.within(f"before applying {attempt.run.seq}"), result.changes) as at_work:
            findings = await findings_on(submission, commands, at_work)
        if not findings:
            return
        if findings[-1].verdict != "pass":
            cause = "other files changed after the checks had passed, and now"
            raise Failure(Code.VERIFICATION_FAILED, f"{cause} {_failure_of(findings[-1])}")
        tree = _tree(findings)


def _tree(findings: list[Finding]) -> str | None:
    return next((each.tree for each in findings if each.tree), None)


def _at_source(attempt: Attempt) -> Attempt:
    """The attempt as the task that made its result would see it. That may be a candidate, or a round, inside it."""
    source = InnerTask(attempt.task, attempt.state, attempt.namespace)
    while inner := kind_of(source.task).result_source(source.state, source.namespace):
        source = inner
    return replace(attempt, task=source.task, namespace=source.namespace)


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
    attempt = _at_source(attempt)
    kind = kind_of(attempt.task)
    try:
        await conforming(corrected.output, await interruptible(attempt.renderer().data, attempt.task.schema))
    except Failure as failure:
        if failure.code != Code.INVALID_OUTPUT:
            raise
        return failure.message
    if not (rules := attempt.task.verification):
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
