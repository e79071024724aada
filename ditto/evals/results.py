"""Reads an eval's answers and scores from the state of its run. The report and every view share this.

An eval's graph has a task `setup`, then for each variant and repeat a task for the answers and a fan-out for each
score, and last a task `report`. The output of `setup` says which task is which.
"""

from collections.abc import Iterator
from typing import NamedTuple, NotRequired, TypedDict

from ditto.data import Json
from ditto.errors import Code, ErrorInfo
from ditto.evals.statistics import Samples
from ditto.state.run import RunState
from ditto.state.task import TaskState

SETUP, REPORT = "setup", "report"
NOTHING_TO_COMPARE = "there is nothing to compare it with."  # ends a note
# These say nothing of how good a variant is, so no figure may rest on a case that has one.
NOT_RUN_CODES = (Code.REPLAY_MISS, Code.BUDGET_EXCEEDED, Code.NOT_SAFE, Code.NO_WORKER, Code.NOT_SHARED)


class Trial(TypedDict):
    """One repeat of one variant."""

    task: str  # the id of the top-level task that makes the answers
    answers: str  # the address of the fan-out that has an item for each case
    scores: dict[str, str]  # name → the id of its fan-out


class Setup(TypedDict):
    cases: dict[str, Json]  # by key
    seen: NotRequired[list[str]]  # the columns of the cases that any variant gets
    variants: dict[str, list[Trial]]  # by name; the baseline is first
    against: str | None  # the name of the variant that --against added
    labels: dict[str, str]  # for each score that compares an answer with a label: the label's template
    notes: list[str]


class Mark(TypedDict):
    """The output of one score of one answer."""

    score: float
    reason: NotRequired[str]  # a judge's
    expected: NotRequired[Json]  # with `got`, the two sides of a comparison
    got: NotRequired[Json]


class Answer(NamedTuple):
    """What came of one case in one trial."""

    task: TaskState | None  # None if the trial failed before it reached the case
    error: ErrorInfo | None
    marks: dict[str, Mark]
    score_errors: dict[str, ErrorInfo]

    def ran(self, score: str | None = None) -> bool:
        """Whether the case, and that score of it, had the chance to succeed."""
        error = self.error or self.score_errors.get(score or "")
        return not error or error["code"] not in NOT_RUN_CODES


class Results:
    def __init__(self, run: RunState) -> None:
        self.setup: Setup = run.tasks[SETUP].output
        self.keys = list(self.setup["cases"])
        variants = self.setup["variants"]
        self.scores = list(next(iter(variants.values()))[0]["scores"])
        # By variant, then case, then repeat.
        self.answers = {
            name: list(zip(*(_answers(run, trial, self.keys) for trial in trials), strict=True))
            for name, trials in variants.items()
        }
        self._cut_short = {
            task.name for task in run.root.children if any(each["code"] in NOT_RUN_CODES for each in task.failures())
        }
        # A failure scores 0, or else it would beat a negative score.
        self.floors = {
            score: min([0, *(each.marks[score]["score"] for each in self.every() if score in each.marks)])
            for score in self.scores
        }

    def every(self, *variants: str) -> Iterator[Answer]:
        """The answers of these variants, or else of all."""
        return (answer for name in variants or self.answers for repeats in self.answers[name] for answer in repeats)

    def ran_in_full(self, variant: str, score: str | None = None) -> bool:
        """Whether all of the variant's answers ran, and that score of them, or else every score."""
        trials, scores = self.setup["variants"][variant], [score] if score else self.scores
        ids = (each for trial in trials for each in (trial["task"], *(trial["scores"][name] for name in scores)))
        return self._cut_short.isdisjoint(ids)

    def scored(self, variant: str, score: str) -> dict[int, list[Answer]]:
        """The repeats that have the score, by the position of their case. A case with none is left out."""
        cases = ([each for each in repeats if score in each.marks] for repeats in self.answers[variant])
        return {position: repeats for position, repeats in enumerate(cases) if repeats}

    def score_of(self, answer: Answer, score: str) -> float:
        return answer.marks[score]["score"] if score in answer.marks else self.floors[score]

    def samples(self, variant: str, score: str) -> Samples:
        return [[self.score_of(answer, score) for answer in repeats] for repeats in self.answers[variant]]


def item_of(run: RunState, address: str, key: str) -> TaskState | None:
    fan_out = run.tasks.get(address)
    return fan_out and run.tasks.get(fan_out.address_of(key))


def _answers(run: RunState, trial: Trial, keys: list[str]) -> Iterator[Answer]:
    whole = run.tasks[trial["task"]]
    error_of_whole = _error_of(whole)
    errors_of_scores = {score: _error_of(run.tasks[address]) for score, address in trial["scores"].items()}
    for key in keys:
        task = item_of(run, trial["answers"], key)
        if not task or not task.status.is_clean:
            yield Answer(task, _error_of(task) if task and task.status.has_ended else error_of_whole, {}, {})
            continue
        answer = Answer(task, None, {}, {})
        for score, address in trial["scores"].items():
            if (scored := item_of(run, address, key)) and scored.status.succeeded:
                answer.marks[score] = scored.output
            else:
                answer.score_errors[score] = _error_of(scored) if scored else errors_of_scores[score]
        yield answer


def _error_of(task: TaskState) -> ErrorInfo:
    """A partial result has no error of its own, so it takes that of the first failure inside it."""
    errors = [each.error for each in task.walk() if each.error]
    found = next((each for each in errors if each["code"] in NOT_RUN_CODES), errors[0] if errors else None)
    return found or {"code": "NOT_RUN", "message": task.progress.reason or "it did not run"}
