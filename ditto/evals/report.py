"""An eval's report, which is the output of its last task."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import median
from typing import NotRequired, TypedDict

from ditto.data import Json, as_text
from ditto.errors import Failure
from ditto.evals import statistics
from ditto.evals.checks import Check, completeness, requirement
from ditto.evals.results import Answer, Results
from ditto.frozen import replace
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.state.usage import as_if_fresh, usage
from ditto.templates.rendering import Renderer
from ditto.words import count, listing

FAILED, OTHER = "(failed)", "(other)"  # columns of a confusion table
_MOST_CATEGORIES = 20
_LONGEST_CATEGORY = 40


class ScoreJson(TypedDict):
    mean: float | None  # None if some cases did not run
    low: float | None
    high: float | None
    errors: int  # answers that it could not score
    is_rate: bool  # whether it is a pass or a fail in every variant
    confusion: NotRequired[dict[str, dict[str, int]]]  # expected → got → how many answers


class Latency(TypedDict):
    median: float
    p95: float


class VariantJson(TypedDict):
    """Cost and tokens are for one pass over the cases, without the judges."""

    cases: int
    failed: int  # cases that failed in any repeat
    not_run: int  # cases that had no chance to, as when the budget ran out
    cost_usd: float | None
    input_tokens: int | None  # None, like the cost and the latency, if a recorded reply has no figures
    output_tokens: int | None
    latency: Latency | None  # seconds for a case
    scores: dict[str, ScoreJson]


class Comparison(TypedDict):
    baseline: str
    variant: str
    score: str
    difference: float
    low: float | None
    high: float | None
    better: list[str]  # keys of cases
    worse: list[str]
    left_out: list[str]  # those for which the baseline has no score


class Report(TypedDict):
    passed: bool
    run_id: str
    repeat: int
    variants: dict[str, VariantJson]
    comparisons: list[Comparison]
    confidence: float  # of each comparison's interval
    checks: list[Check]
    notes: list[str]


def report_of(run: RunState, requirements: Sequence[str], renderer: Renderer) -> Report:
    results = Results(run)
    setup = results.setup
    variants = {name: _variant(name, results, run) for name in setup["variants"]}
    for score, template in setup["labels"].items():
        if labels := _categories(template, setup["cases"], renderer):
            for name, variant in variants.items():
                if results.ran_in_full(name, score):
                    variant["scores"][score]["confusion"] = _confusion(name, score, labels, results)
    baseline, *others = variants
    pairs = [(name, score) for name in others for score in results.scores]
    confidence = statistics.confidence_for(len(pairs) if setup["against"] else 1)
    comparisons = [
        _comparison(baseline, name, score, results, confidence)
        for name, score in pairs
        if results.ran_in_full(baseline, score) and results.ran_in_full(name, score) and results.scored(baseline, score)
    ]
    checks = list(completeness(results, run))
    required_of = others if setup["against"] else variants  # a change must be able to mend what the baseline fails
    for name in filter(results.ran_in_full, required_of):
        checks += (requirement(each, name, variants[name], renderer) for each in requirements)
    if setup["against"]:
        checks += map(_no_regression, comparisons)
    return {
        "passed": not any(each["problem"] for each in checks),
        "run_id": run.id,
        "repeat": len(setup["variants"][baseline]),
        "variants": variants,
        "comparisons": comparisons,
        "confidence": confidence,
        "checks": checks,
        "notes": [*setup["notes"], *_notes_on(comparisons), *_notes_on_figures(variants)],
    }


def _variant(name: str, results: Results, run: RunState) -> VariantJson:
    trials, spent = results.setup["variants"][name], Counter[str]()
    for trial in trials:
        spent.update(as_if_fresh(run.tasks[trial["task"]].usage))
    used = usage({key: amount / len(trials) for key, amount in spent.items()})
    seconds = sorted(_seconds(each.task) for each in results.every(name) if each.task and not each.error)
    p95 = seconds[math.ceil(0.95 * len(seconds)) - 1] if seconds else 0
    not_run = sum(not all(each.ran() for each in repeats) for repeats in results.answers[name])
    is_measured = not spent["unmeasured_calls"]
    is_timed = seconds and is_measured and not not_run
    return {
        "cases": len(results.keys),
        "failed": sum(any(each.error and each.ran() for each in repeats) for repeats in results.answers[name]),
        "not_run": not_run,
        "cost_usd": None if not_run else used["cost_usd"],
        "input_tokens": used["input_tokens"] if is_measured else None,
        "output_tokens": used["output_tokens"] if is_measured else None,
        "latency": {"median": round(median(seconds), 4), "p95": round(p95, 4)} if is_timed else None,
        "scores": {score: _score(name, score, results) for score in results.scores},
    }


def _seconds(case: TaskState) -> float:
    """The time that its calls and commands took, which leaves out waiting for a turn."""
    effects = (effect for task in case.walk() for effect in task.work.effects.values())
    return sum(each.seconds for each in effects if not each.result.get("reused")) + case.usage["saved_seconds"]


def _score(variant: str, score: str, results: Results) -> ScoreJson:
    is_known = results.ran_in_full(variant, score)
    mean, low, high = statistics.mean_of(results.samples(variant, score)) if is_known else (None, None, None)
    return {
        "mean": mean,
        "low": low,
        "high": high,
        "errors": sum(score in each.score_errors and each.ran(score) for each in results.every(variant)),
        "is_rate": all(results.score_of(each, score) in (0, 1) for each in results.every()),
    }


def _categories(template: str, cases: Mapping[str, Json], renderer: Renderer) -> list[str]:
    """The label of each case, if all are among a few short ones. Otherwise none."""
    try:
        labels = [replace(renderer, names={"case": case}).data(template) for case in cases.values()]
    except Failure:  # the score has failed too, and says why
        return []
    texts = list(map(as_text, labels))
    return texts if all(map(_is_category, labels)) and len(set(texts)) <= _MOST_CATEGORIES else []


def _confusion(variant: str, score: str, labels: list[str], results: Results) -> dict[str, dict[str, int]]:
    def got(answer: Answer, label: str) -> str:
        if not (mark := answer.marks.get(score)):
            return FAILED
        return label if mark["score"] else as_text(mark["got"]) if _is_category(mark["got"]) else OTHER

    categories, cases = sorted(set(labels)), zip(labels, results.answers[variant], strict=True)
    pairs = [(label, got(answer, label)) for label, repeats in cases for answer in repeats]
    strays = Counter(answer for _, answer in pairs if answer not in (*categories, FAILED, OTHER))
    columns = [*categories, *(answer for answer, _ in strays.most_common(5)), OTHER, FAILED]
    cells = Counter((label, answer if answer in columns else OTHER) for label, answer in pairs)
    columns = [each for each in columns if each in categories or any(cells[label, each] for label in categories)]
    return {label: {answer: cells[label, answer] for answer in columns} for label in categories}


def _is_category(value: Json) -> bool:
    return not isinstance(value, dict | list) and len(as_text(value)) <= _LONGEST_CATEGORY


def _comparison(baseline: str, variant: str, score: str, results: Results, confidence: float) -> Comparison:
    """A failure must help no verdict, so the variant's count against it, and the baseline's are left out."""
    scored, samples = results.scored(baseline, score), results.samples(variant, score)
    before = [[each.marks[score]["score"] for each in repeats] for repeats in scored.values()]
    after, keys = [samples[position] for position in scored], [results.keys[position] for position in scored]
    difference, low, high = statistics.difference_of(before, after, confidence)
    changes = list(zip(keys, statistics.changes_between(before, after), strict=True))
    return {
        "baseline": baseline,
        "variant": variant,
        "score": score,
        "difference": difference,
        "low": low,
        "high": high,
        "better": [key for key, change in changes if change > 0],
        "worse": [key for key, change in changes if change < 0],
        "left_out": [key for position, key in enumerate(results.keys) if position not in scored],
    }


def _notes_on(comparisons: list[Comparison]) -> Iterator[str]:
    for each in {each["score"]: each for each in comparisons if each["left_out"]}.values():
        cases, baseline = count(len(each["left_out"]), "case"), each["baseline"]
        yield (
            f"The comparison on {each['score']} leaves out {cases} that failed or went unscored in {baseline}, "
            "so the difference is not simply one score minus the other."
        )


def _notes_on_figures(variants: Mapping[str, VariantJson]) -> Iterator[str]:
    if names := [name for name, each in variants.items() if each["input_tokens"] is None]:
        yield (
            f"The cost, tokens and latency of {listing(names)} are unknown, because some recorded replies lack them. "
            "Delete the recording, and record it again."
        )


def _no_regression(comparison: Comparison) -> Check:
    subject, baseline = f"{comparison['variant']}: {comparison['score']}", comparison["baseline"]
    problem = None
    if comparison["high"] is not None and comparison["high"] < 0:
        cases = f"{count(len(comparison['worse']), 'case')} got worse, and {len(comparison['better']):,} better"
        problem = f"{subject} is worse than at {baseline}, by more than chance explains: {cases}"
    return {"name": f"{subject} is no worse than at {baseline}", "problem": problem}
