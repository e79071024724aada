"""The forecast that `ditto plan` makes: which calls a run would make, and what they would cost."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from ditto.api.batch_forecast import calls_to_make
from ditto.api.dry_runs import dry_run
from ditto.api.launch import Launch
from ditto.effects.models import Usage
from ditto.executors.dry import UnansweredCall
from ditto.executors.replies import recordings
from ditto.files.workspace import Workspace
from ditto.providers.prices import priced
from ditto.runtime.dry_run import Forecast
from ditto.runtime.mode import Prepared
from ditto.state.history import History
from ditto.state.run import RunState
from ditto.state.shapes import FileNote
from ditto.state.sources import SourceKind, parse_key
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views.plan import Calls, Outlook, Range
from ditto.workflow.definitions import Workflow

_SHORT_ANSWER = 20  # tokens
_LONG_ANSWER = 500  # tokens; with no history, an answer may also be as long as its question
_TOKENS_PER_PAGE = (250, 3000)  # of a PDF; providers differ, and some send each page as both text and image
_TOKENS_PER_IMAGE = (250, 1600)


def forecast(launch: Launch, history: History) -> Outlook:
    state, prepared = _try(launch)
    workflow, settings = prepared.workflow, prepared.settings
    unanswered, already_out = calls_to_make(_unanswered(state), prepared, launch.definition.project.state)
    counts = Counter(_top_of(task) for task, _ in unanswered)
    usages = [(call, _likely_usage(call, _top_of(task), counts, history)) for task, call in unanswered]
    low, high = (
        _total(priced(settings, call["model"], usage[end], batch=call["batch"]) for call, usage in usages)
        for end in (0, 1)
    )
    asking = [task.id for task in workflow.top.tasks if any(each.kind.asks_model for each in task.walk())]
    unknown = [name for name in asking if any(map(_may_ask_more, state.tasks[name].walk()))]
    items = list(dict.fromkeys(task.address for task, _ in unanswered))
    calls = Calls(int(state.usage["cached_calls"]), len(unanswered), high, unknown, items)

    cost = None if low is None or high is None else Range(low, high)
    for name in unknown:
        cost = cost and _with_earlier_cost(cost, state.tasks[name], workflow, launch, history)
    tokens = Range(*(sum(u[end]["input_tokens"] + u[end]["output_tokens"] for _, u in usages) for end in (0, 1)))
    amounts = {"calls": Range(len(unanswered), len(unanswered)), "tokens": tokens, "usd": cost}
    orphans = [name for name, note in state.files.notes.items() if note in (FileNote.ORPHAN, FileNote.EDITED_ORPHAN)]
    by_item = Counter(_outermost_item(task).address for task, _ in unanswered)
    warnings, if_recording = _budget_warnings(workflow, amounts), _paid_if_recording(launch, workflow, calls)
    times = {
        name: _seconds(state.tasks[name], counts[name], _slots(workflow, name), history)
        for name in asking
        if name not in unknown
    }
    seconds = {name: each for name, each in times.items() if each is not None}
    return Outlook(calls, cost, by_item, already_out + warnings, orphans, if_recording, state.root.failures(), seconds)


def _seconds(task: TaskState, paid: int, slots: int, history: History) -> float | None:
    """How long the task will take, given the replies that it reuses. None if its usual time is the best guess."""
    if not (task.usage["cached_calls"] or history.mean(task.name, "cached_calls")):
        return None
    if not paid:
        return task.duration if task.status.succeeded else None
    calls, seconds = history.mean(task.name, "calls"), history.mean(task.name, "seconds")
    if not calls or not seconds:
        return None
    if paid > calls and (usual := history.mean(task.name, "usual_item_seconds")):
        # One slow call sets the time of a small trial, but not that of the whole job.
        return min(seconds * paid / calls, max(seconds, usual / calls * paid / slots))
    # Calls overlap, so a few of them take as long as one, which is more than their share of the usual time.
    agents = (history.agents.get(name) for name in {each.agent for each in task.walk() if each.agent})
    return max([seconds * paid / calls, *(sums["seconds"] / sums["samples"] for sums in agents if sums)])


def _slots(workflow: Workflow, name: str) -> int:
    """How many calls the top-level task can make at once."""
    tasks = list(workflow.top.by_id[name].walk())
    limits = [getattr(each.kind, "concurrency", None) for each in tasks]  # only a fan-out has one
    limits += (agent.concurrency for each in tasks for agent in each.agents)
    return min([workflow.concurrency, *filter(None, limits)])


def _try(launch: Launch) -> tuple[RunState, Prepared]:
    with dry_run(launch, Forecast) as (state, prepared):
        if not _reads_what_it_writes(state, prepared.workspace):
            return state, prepared
    with dry_run(launch, partial(Forecast, in_a_copy=True)) as ended:
        return ended


def _reads_what_it_writes(run: RunState, workspace: Workspace) -> bool:
    changed = [name for name, before in run.files.overwritten.items() if before != run.files.written[name]]
    patterns = (subject for kind, subject in map(parse_key, run.sources.keys_read()) if kind is SourceKind.GLOB)
    return any(map(run.sources.was_read, changed)) or any(workspace.matching(changed, each) for each in patterns)


def _unanswered(run: RunState) -> list[tuple[TaskState, UnansweredCall]]:
    return [(task, each.handle) for task in run.root.walk() for each in task.work.deferred.values() if each.handle]


def _top_of(task: TaskState) -> str:
    return list(task.lineage())[-2].name


def _outermost_item(task: TaskState) -> TaskState:
    return next((each for each in reversed(list(task.lineage())) if each.is_item), task)


def _may_ask_more(task: TaskState) -> bool:
    """Whether the task, or a task inside it, may make a model call that the forecast did not reach."""
    if task.status.is_clean or any(map(_is_lost, task.lineage())):
        return False
    if task.children:
        return task.defers_caching and not task.status.has_ended  # another round, or a judge
    if not task.traits.asks_model:
        return not task.is_leaf
    handles = [each.handle for each in task.work.deferred.values()]
    return not task.is_leaf or not handles or any(not each or each["has_tools"] for each in handles)


def _is_lost(task: TaskState) -> bool:
    """Whether the task has failed, or is behind one that has."""
    is_blocked = task.status is Status.BLOCKED and not task.is_waiting
    return task.parent is not None and (task.status is Status.FAILED or is_blocked)


def _likely_usage(call: UnansweredCall, task: str, counts: Counter[str], history: History) -> tuple[Usage, Usage]:
    """The least and the most that the call is likely to use. `counts` has each top-level task's calls."""
    least, most = (
        call["text_tokens"][end] + call["pages"][end] * _TOKENS_PER_PAGE[end] + call["images"] * _TOKENS_PER_IMAGE[end]
        for end in (0, 1)
    )
    answers = [_SHORT_ANSWER, max(call["text_tokens"][1], _LONG_ANSWER)]
    if most_answered := call["answer_tokens"]:
        answers = [most_answered // 4, max(most_answered, _SHORT_ANSWER)]
    calls, asked, answered = (history.mean(task, each) or 0 for each in ("calls", "input_tokens", "output_tokens"))
    if calls and asked:  # answers may be of a usual length, as labels are, or in proportion, as translations are
        answers = sorted(round(each) for each in (answered / calls, answered / asked * least, answered / asked * most))
        del answers[1]
    if calls == counts[task]:  # the task may be doing all that it usually does
        most = max(most, round(asked / calls))
    shortest, longest = (min(each, call["max_tokens"] or each) for each in answers)
    if call["batch"]:  # what a run must have left in its budget to send the call
        longest = max(shortest, call["batch_tokens"][1])
        if not call["pages"][1]:  # a run does not count a PDF's pages
            least, most = min(least, call["batch_tokens"][0]), call["batch_tokens"][0]
    return Usage(input_tokens=least, output_tokens=shortest), Usage(input_tokens=most, output_tokens=longest)


def _total(usages: Iterable[Usage]) -> float | None:
    costs = [each.get("cost_usd") for each in usages]
    return None if None in costs else sum(filter(None, costs))


def _with_earlier_cost(cost: Range, task: TaskState, workflow: Workflow, launch: Launch, history: History) -> Range:
    """Adds a task whose requests only a run can tell, going by what it has cost before."""
    if not history.mean(task.name, "calls") or history.mean(task.name, "unpriced_calls"):
        return Range(cost.low, None)
    earlier, request = history.mean(task.name, "cost_usd") or 0, launch.request
    cached = (
        any(each.cache for each in workflow.top.by_id[task.name].walk()) if request.cache is None else request.cache
    )
    is_sure = not (cached or request.recording or any(each.work.deferred for each in task.walk()))
    return Range(cost.low + earlier * is_sure, None if cost.high is None else cost.high + earlier)


def _budget_warnings(workflow: Workflow, amounts: dict[str, Range | None]) -> list[str]:
    warnings = []
    for name, limit in workflow.budget.items():
        if (amount := amounts[name]) and max(amount.low, amount.high or 0) > limit:
            verb = "will" if amount.low > limit else "may"
            warnings.append(f"`budget.{name}` of {limit:,} {verb} run out before the work is done")
    return warnings


def _paid_if_recording(launch: Launch, workflow: Workflow, calls: Calls) -> int | None:
    """How many calls `--record` would make, if that is fewer. Without `cache`, a plain run ignores the recording."""
    request = launch.request
    is_all_cached = all(task.cache for task in workflow.root.walk() if task.kind.asks_model)
    if request.recording or not calls.paid or (is_all_cached if request.cache is None else request.cache):
        return None
    if not recordings.recording_of(workflow.path).exists():
        return None
    state, _ = _try(replace(launch, request=request._replace(recording="record")))
    return len(_unanswered(state)) if state.usage["cached_calls"] > calls.reused else None
