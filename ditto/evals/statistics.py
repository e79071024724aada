"""Means and paired differences, with confidence intervals. The unit is the case, so its repeats are averaged first.

Pass rates get score intervals (Wilson's, and Tango's for pairs), which stay honest for few cases and at 0 and 100%.
Other numbers get Student's t.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple, TypeAlias

CONFIDENCE = 0.95

Samples: TypeAlias = Sequence[Sequence[float]]  # for each case, its score in each repeat

_MOST_DEGREES = 10_000  # past this, t is within 0.02% of its limit
_ROUNDING = 1e-12  # so that 0.1 + 0.2 and 0.3 are a tie


class Estimate(NamedTuple):
    value: float
    low: float | None  # None if one case is all there is to go by
    high: float | None


def mean_of(samples: Samples) -> Estimate:
    means = [fmean(repeats) for repeats in samples]
    mean, count = fmean(means), len(means)
    if is_pass_rate(samples):
        # However alike the cases look, they are worth no more than if every answer were a case of its own.
        return Estimate(mean, *_wilson(mean, min(count / _share_of_variance(means), sum(map(len, samples)))))
    if count == 1:
        return Estimate(mean, None, None)
    if _are_alike(means):
        # There is no spread to go by, so allow for unseen cases at either end of the likely range.
        bottom, top = min(mean, 0), max(mean, 1)
        low, high = _wilson((mean - bottom) / (top - bottom), count)
        return Estimate(mean, bottom + low * (top - bottom), bottom + high * (top - bottom))
    return _student(means, CONFIDENCE)


def difference_of(baseline: Samples, variant: Samples, confidence: float = CONFIDENCE) -> Estimate:
    """The variant's mean less the baseline's, on the same cases."""
    changes = changes_between(baseline, variant)
    mean, count = fmean(changes), len(changes)
    if is_pass_rate(baseline) and is_pass_rate(variant):
        # Repeats move a case in steps of less than 1. One whole step is added, for the large changes not yet seen.
        step = (sum(each**2 for each in changes) + 1) / (sum(map(abs, changes)) + 1)
    elif count == 1:
        return Estimate(mean, None, None)
    elif _are_alike(changes):
        # There is no spread to go by, so only the direction of each change counts.
        size = abs(mean) or max(1, *(abs(score) for repeats in baseline for score in repeats))
        low, high = _tango(count * (mean > 0), count * (mean < 0), count, confidence)
        return Estimate(mean, low * size, high * size)
    else:
        return _student(changes, confidence)
    gains, losses = sum(each for each in changes if each > 0), -sum(each for each in changes if each < 0)
    return Estimate(mean, *_tango(gains / step, losses / step, count / step, confidence))


def changes_between(baseline: Samples, variant: Samples) -> list[float]:
    pairs = ((fmean(before), fmean(after)) for before, after in zip(baseline, variant, strict=True))
    return [0.0 if _are_alike(pair) else pair[1] - pair[0] for pair in pairs]


def confidence_for(comparisons: int) -> float:
    """The confidence that each of several intervals needs, for all to hold together (Bonferroni)."""
    return 1 - (1 - CONFIDENCE) / max(comparisons, 1)


def is_pass_rate(samples: Samples) -> bool:
    return all(score in (0, 1) for repeats in samples for score in repeats)


def _are_alike(values: Sequence[float]) -> bool:
    return math.isclose(min(values), max(values), rel_tol=_ROUNDING, abs_tol=_ROUNDING)


def _share_of_variance(means: Sequence[float]) -> float:
    """The variance of the cases' pass rates, as a share of what it would be if each always passed or always failed.

    Two such cases are added, since a few cases may look more alike than they are.
    """
    mean = fmean(means)
    if not (greatest := mean * (1 - mean)):
        return 1
    return (sum((each - mean) ** 2 for each in means) / greatest + 2) / (len(means) + 2)


def _wilson(rate: float, count: float) -> tuple[float, float]:
    weight = _normal_quantile(CONFIDENCE) ** 2 / count
    middle, reach = rate + weight / 2, math.sqrt(weight * rate * (1 - rate) + weight**2 / 4)
    return (middle - reach) / (1 + weight) if rate > 0 else 0.0, (middle + reach) / (1 + weight) if rate < 1 else 1.0


def _tango(gains: float, losses: float, count: float, confidence: float) -> tuple[float, float]:
    """The differences that a score test does not reject. At a difference of 0, that test is McNemar's."""
    z = _normal_quantile(confidence)

    def is_plausible(difference: float) -> bool:
        # The likeliest chance of a loss, given this difference, is the root of a quadratic.
        linear = (2 * count - gains + losses) * difference - gains - losses
        constant = -losses * difference * (1 - difference)
        loss = (math.sqrt(max(linear**2 - 8 * count * constant, 0)) - linear) / (4 * count)
        variance = count * (2 * loss + difference * (1 - difference))
        return (gains - losses - count * difference) ** 2 <= z**2 * variance

    observed = (gains - losses) / count
    return _boundary(is_plausible, observed, -1), _boundary(is_plausible, observed, 1)


def _student(values: Sequence[float], confidence: float) -> Estimate:
    mean, degrees = fmean(values), min(len(values) - 1, _MOST_DEGREES)
    reach = _t_quantile(confidence, degrees) * stdev(values) / math.sqrt(len(values))
    return Estimate(mean, mean - reach, mean + reach)


def _normal_quantile(confidence: float) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)


@cache
def _t_quantile(confidence: float, degrees: int) -> float:
    angle = _boundary(lambda angle: _t_within(angle, degrees) < confidence, 0, math.pi / 2)
    return math.sqrt(degrees) * math.tan(angle)


def _t_within(angle: float, degrees: int) -> float:
    """The chance that |t| is under sqrt(degrees) * tan(angle), which is a finite series for whole degrees."""
    is_odd, cosine = degrees % 2, math.cos(angle)
    term, total = cosine if is_odd else 1.0, 0.0
    for power in range(is_odd, degrees - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if is_odd else math.sin(angle) * total


def _boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Where `holds` stops being true, by bisection."""
    for _ in range(50):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside
