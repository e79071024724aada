"""`--branch`: a run works in a worktree of its own, and commits what it changed."""

from ditto.errors import Code, DittoError, Failure
from ditto.executors.contents import inside_fence
from ditto.files.workspace import Workspace
from ditto.files.worktrees import Worktree
from ditto.frozen import replace
from ditto.state.events import BranchCommitted
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.words import shorten

_LONGEST_SUBJECT = 72
_LONGEST_BODY = 2000
_MOST_CHECKS = 50


def in_worktree(workspace: Workspace, worktree: Worktree) -> Workspace:
    return replace(workspace, root=worktree.own_path(workspace.root), checkout=workspace.root)


def commit(worktree: Worktree, workspace: Workspace, run: RunState, status: RunStatus) -> BranchCommitted:
    written = [workspace.root / name for name in run.files.written]
    try:
        return BranchCommitted(worktree.commit(_message(run, status), f"Ditto-Run: {run.id}", written))
    except DittoError as error:
        raise Failure(Code.WRITE_FAILED, f"cannot commit to {worktree.branch}: {error}") from None


def _message(run: RunState, status: RunStatus) -> str:
    """A text output says what was done, and its first line is the subject if it is short enough."""
    output = run.root.output if isinstance(run.root.output, str) else ""
    output = inside_fence(output, is_markdown=False) or output
    said = "".join(each for each in output if each.isprintable() or each == "\n").strip()
    first, _, rest = said.partition("\n")
    is_subject = 0 < len(first) <= _LONGEST_SUBJECT and not first.startswith("```")
    subject = first if is_subject else shorten(f"Run {' '.join(run.setup.workflow.split())}", _LONGEST_SUBJECT)
    paragraphs = [subject, shorten((rest if is_subject else said).strip(), _LONGEST_BODY)]
    checks = [line for task in run.root.walk() for line in _passed_checks(task)]
    if len(checks) > _MOST_CHECKS:
        checks[_MOST_CHECKS:] = [f"- and {len(checks) - _MOST_CHECKS:,} more"]
    paragraphs.append("\n".join(["Checks that passed:", *checks]) if checks else "No checks were run.")
    if status is RunStatus.PARTIAL:
        failed = ", ".join(failure["task"] or "" for failure in run.root.failures())
        paragraphs.append(shorten(f"The run was partial. These failed: {failed}", _LONGEST_BODY))
    return "\n\n".join(filter(None, paragraphs))


def _passed_checks(task: TaskState) -> list[str]:
    """The checks of the round that passed, and of any that was run again before the work was applied."""
    checks = [each for each in task.evidence.values() if each["type"] == "check"]
    if not task.status.succeeded or task.is_candidate:
        return []
    last_failure = max((each["round"] for each in checks if each["verdict"] != "pass"), default=-1)
    passed = dict.fromkeys(
        f"review by {each['check']}" if each["kind"] == "judge" else " ".join(each["check"].split())
        for each in checks
        if each["round"] > last_failure
    )
    return [f"- {task.address}: {shorten(check, 200)}" for check in passed]
