"""The intervals against SciPy and statsmodels, and their coverage in seeded simulations."""

import math
import random

import pytest
from scipy import optimize, stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from ditto.evals.statistics import changes_between, confidence_for, difference_of, mean_of


def once(scores):
    return [[each] for each in scores]


def pairs(gains, losses, count):
    ties = [n % 2 for n in range(count - gains - losses)]
    return once([0] * gains + [1] * losses + ties), once([1] * gains + [0] * losses + ties)


@pytest.mark.parametrize(
    ("passes", "count"), [(0, 1), (1, 1), (0, 20), (20, 20), (1, 3), (7, 10), (45, 50), (4990, 5000)]
)
@pytest.mark.parametrize("repeats", [1, 4])
def test_a_pass_rate_has_wilsons_interval_which_identical_repeats_do_not_narrow(passes, count, repeats):
    found = mean_of([[int(n < passes)] * repeats for n in range(count)])
    assert found == pytest.approx((passes / count, *proportion_confint(passes, count, method="wilson")))


def test_repeats_that_differ_count_for_more_than_a_case_and_less_than_a_case_each():
    samples = [[1, 1, 1], [1, 0, 1], [0, 0, 0], [1, 1, 0], [1, 1, 1], [0, 1, 0]]
    rates = [sum(each) / 3 for each in samples]
    mean = sum(rates) / 6
    worth = 6 * (6 + 2) / (6 * stats.moment(rates, 2) / (mean * (1 - mean)) + 2)
    assert 6 < worth < 18
    assert mean_of(samples) == pytest.approx((mean, *proportion_confint(mean * worth, worth, method="wilson")))


@pytest.mark.parametrize("count", [2, 3, 4, 7, 30, 2001])
def test_other_numbers_have_students_interval_over_the_means_of_their_repeats(count):
    rng = random.Random(count)
    before, after = ([[rng.gauss(3, 1), rng.gauss(3, 1)] for _ in range(count)] for _ in range(2))
    old, new = ([sum(each) / 2 for each in samples] for samples in (before, after))
    assert mean_of(before) == pytest.approx((stats.tmean(old), *stats.ttest_1samp(old, 0).confidence_interval()))
    for confidence in (0.95, confidence_for(7)):
        expected = stats.ttest_rel(new, old).confidence_interval(confidence)
        assert difference_of(before, after, confidence) == pytest.approx(
            (stats.tmean(new) - stats.tmean(old), *expected)
        )


@pytest.mark.parametrize(
    ("gains", "losses", "count"), [(0, 0, 1), (0, 0, 40), (9, 2, 50), (0, 4, 10), (3, 3, 6), (1, 14, 200)]
)
def test_a_difference_of_pass_rates_inverts_the_score_test(gains, losses, count):
    def score_statistic(difference):
        def surprise(loss):
            chances = [loss + difference, loss, 1 - 2 * loss - difference]
            return -stats.multinomial.logpmf([gains, losses, count - gains - losses], count, chances)

        bounds = max(0, -difference), (1 - difference) / 2
        loss = optimize.minimize_scalar(surprise, bounds=bounds, method="bounded", options={"xatol": 1e-12}).x
        return (gains - losses - count * difference) / math.sqrt(count * (2 * loss + difference - difference**2))

    value, low, high = difference_of(*pairs(gains, losses, count))
    assert value == pytest.approx((gains - losses) / count)
    assert (score_statistic(low), score_statistic(high)) == pytest.approx(stats.norm.ppf([0.975, 0.025]), abs=1e-4)


def test_a_difference_is_clear_just_when_mcnemars_test_says_so():
    for gains in range(12):
        for losses in range(1, 12):
            is_clear = mcnemar([[5, gains], [losses, 5]], exact=False, correction=False).pvalue < 0.05
            _, low, high = difference_of(*pairs(gains, losses, 30))
            assert (low > 0 or high < 0) == is_clear


def test_no_interval_claims_certainty():
    assert difference_of(once([1] * 10), once([0] * 10)) == pytest.approx((-1, -1, -0.445), abs=1e-3)
    assert difference_of(once([1]), once([0])).high > 0
    assert mean_of(once([2.5])) == (2.5, None, None)
    assert difference_of(once([2.5]), once([1])) == (-1.5, None, None)
    assert mean_of(once([5] * 20)) == pytest.approx((5, 5 * proportion_confint(20, 20, method="wilson")[0], 5))
    same = difference_of(once([2, 3, 4]), once([2, 3, 4]))
    assert same.low < -1 < 1 < same.high
    assert difference_of(once([0.3, 0.7]), once([0.2, 0.6])).high > 0  # two cases prove nothing
    assert difference_of(once([0.3, 0.7] * 10), once([0.2, 0.6] * 10)).high < 0


def test_rounding_is_no_change():
    assert changes_between([[0.1 + 0.2], [1, 0]], [[0.3], [0, 1]]) == [0, 0]


def passes(rng, chances, repeats):
    return [[int(rng.random() < chance) for _ in range(repeats)] for chance in chances]


@pytest.mark.parametrize(
    ("count", "repeats", "likeness"),
    [(10, 1, 2), (30, 1, 2), (100, 1, 2), (10, 4, 2), (40, 4, 2), (10, 2, 1000), (20, 2, 1000), (20, 5, 1000)],
)
def test_intervals_of_pass_rates_cover_about_95_percent(count, repeats, likeness):
    """With a low `likeness` some cases are harder than others. With a high one, all are tosses of the same coin."""
    rng, means, differences, trials = random.Random(1), 0, 0, 1000
    for _ in range(trials):
        rate = rng.uniform(0.02, 0.98)
        chances = [rng.betavariate(likeness * rate, likeness * (1 - rate)) for _ in range(count)]
        before, after = passes(rng, chances, repeats), passes(rng, [0.8 * each for each in chances], repeats)
        mean, difference = mean_of(before), difference_of(before, after)
        means += mean.low <= rate <= mean.high
        differences += difference.low <= -0.2 * rate <= difference.high
    print(f"coverage of {count} cases, {repeats} times each: {means / trials:.1%} and {differences / trials:.1%}")
    assert 0.93 <= means / trials <= 0.985
    assert 0.93 <= differences / trials <= 0.99


def test_repeats_are_never_worth_more_than_a_case_each():
    assert mean_of([[0, 1]] * 20) == pytest.approx((0.5, *proportion_confint(20, 40, method="wilson")))


def test_intervals_of_ratings_cover_about_95_percent():
    rng, means, differences, trials = random.Random(2), 0, 0, 1000
    for _ in range(trials):
        before = rng.choices([1, 2, 3, 4, 5], [1, 1, 2, 3, 3], k=30)
        after = [each + rng.choice([-1, 0, 0, 1, 1]) for each in before]
        mean, difference = mean_of(once(before)), difference_of(once(before), once(after))
        means += mean.low <= 3.6 <= mean.high
        differences += difference.low <= 0.2 <= difference.high
    assert 0.93 <= means / trials <= 0.97
    assert 0.93 <= differences / trials <= 0.97


@pytest.mark.parametrize(
    ("count", "repeats", "scores"), [(5, 1, 1), (12, 1, 1), (50, 1, 1), (20, 3, 2), (8, 1, 6), (30, 1, 6)]
)
def test_an_unchanged_noisy_workflow_seldom_counts_as_worse(count, repeats, scores):
    rng, alarms, trials = random.Random(3), 0, 600

    def is_worse(score):
        chances = [rng.uniform(0.3, 0.9) for _ in range(count)]
        if score % 3 == 2:
            both = [[[rng.expovariate(1 / each)] * repeats for each in chances] for _ in range(2)]
        else:
            both = [passes(rng, chances, repeats) for _ in range(2)]
        return difference_of(*both, confidence_for(scores)).high < 0

    for _ in range(trials):
        alarms += any(map(is_worse, range(scores)))
    print(f"false alarms with {count} cases and {scores} scores: {alarms / trials:.1%}")
    assert alarms / trials <= 0.05


def test_a_real_loss_is_usually_caught():
    rng = random.Random(4)
    caught = sum(difference_of(passes(rng, [0.9] * 100, 1), passes(rng, [0.7] * 100, 1)).high < 0 for _ in range(200))
    assert caught >= 180
