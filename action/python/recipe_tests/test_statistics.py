from __future__ import annotations

import numpy as np
import pytest
from scipy import stats

from epm_recipes.lib import statistics
from epm_recipes.lib.statistics import NotInterpretable

TRIALS = 1000
# Three standard errors of a rate of 95% in that many trials.
TOLERANCE = 0.021


def keyed(table):
    return {
        (question, seed): value
        for question, row in enumerate(table.tolist())
        for seed, value in enumerate(row)
    }


def without_seed(values, missing):
    return {key: value for key, value in values.items() if key[1] != missing}


def effects(random, questions=200):
    """Three seeds that share each question's difficulty. The true means are 0.1 and 0.2."""
    shared = random.normal(0, 0.2, (questions, 1))
    return (keyed(mean + shared + random.normal(0, 0.1, (questions, 3))) for mean in (0.1, 0.2))


def coverage(estimate_from, truth):
    random = np.random.default_rng(1)
    intervals = (estimate_from(random, trial).interval for trial in range(TRIALS))
    return sum(low <= truth <= high for low, high in intervals) / TRIALS


def test_the_interval_of_a_mean_covers_95_percent_though_seeds_are_correlated():
    rate = coverage(lambda random, trial: statistics.mean(next(effects(random)), 500, trial), 0.1)
    assert rate == pytest.approx(0.95, abs=TOLERANCE)


@pytest.mark.parametrize("missing", [None, 1])
def test_the_interval_of_a_ratio_covers_95_percent_with_or_without_a_seed(missing):
    def estimate(random, trial):
        top, bottom = effects(random)
        return statistics.ratio(without_seed(top, missing), bottom, 500, trial)

    assert coverage(estimate, 0.5) == pytest.approx(0.95, abs=TOLERANCE)


def test_the_interval_covers_95_percent_on_right_or_wrong_data():
    def estimate(random, trial):
        return statistics.ratio(*(keyed(random.random((500, 1)) < rate) for rate in (0.3, 0.6)), 1000, trial)

    assert coverage(estimate, 0.5) == pytest.approx(0.95, abs=TOLERANCE)


def test_pairs_are_joined_by_key_whatever_their_order_and_whichever_seed_is_missing():
    bottom = keyed(np.random.default_rng(0).uniform(0.1, 0.9, (50, 3)) * [1, 5, 25])
    top = {key: value / 4 for key, value in reversed(without_seed(bottom, 0).items())}
    found = statistics.ratio(top, bottom, 500)
    assert (found.value, *found.interval) == pytest.approx((0.25, 0.25, 0.25))
    assert (found.pairs, found.unpaired) == (100, 50)


@pytest.mark.parametrize("rounded", [False, True])
def test_the_interval_agrees_with_scipy(rounded):
    values = np.random.default_rng(0).exponential(1, (800, 1))
    values = values.round() if rounded else values
    theirs = stats.bootstrap((values[:, 0],), np.mean, n_resamples=10_000, method="percentile", rng=0)
    assert statistics.mean(keyed(values), 10_000).interval == pytest.approx(
        theirs.confidence_interval, abs=0.005
    )


def test_a_ratio_with_a_small_or_unsteady_denominator_is_not_interpretable():
    ones = keyed(np.ones((20, 1)))
    assert "is under 0.02" in statistics.ratio(ones, keyed(np.full((20, 1), 0.019)), 500).reason
    assert "near zero" in statistics.ratio(ones, keyed(np.eye(20, 1)), 500).reason
    assert isinstance(statistics.ratio(ones, {}, 500), NotInterpretable)


def test_draws_with_no_denominator_are_dropped():
    found = statistics.ratio(keyed(np.ones((20, 1))), keyed((np.arange(20) < 4)[:, None]), 10_000)
    assert found.dropped == pytest.approx(0.8**20, abs=0.004)
    assert len(found.draws) == round(10_000 * (1 - found.dropped)) and np.isfinite(found.draws).all()


def test_one_sided_p_values_point_the_right_way_and_are_never_zero():
    found = statistics.ratio(*effects(np.random.default_rng(0)), 999)
    assert (found.p_above(0), found.p_below(0), found.p_below(1)) == (0.001, 1, 0.001)


def test_holm_counts_a_test_that_could_not_be_made():
    adjusted = statistics.holm({"a": 0.02, "b": 0.01, "c": None, "d": 0.025})
    assert adjusted == {
        "a": pytest.approx(0.06),
        "b": pytest.approx(0.04),
        "c": None,
        "d": pytest.approx(0.06),
    }


def test_tost_needs_both_a_small_difference_and_enough_data():
    def p(gap, questions):
        noise = np.random.default_rng(0).normal(0, 0.3, (questions, 1))
        return statistics.tost(keyed(noise + gap), keyed(0 * noise), 0.1)["p"]

    assert p(0.02, 1000) < 0.001
    assert min(p(0.15, 1000), p(-0.15, 1000), p(0, 5)) > 0.05
    assert "p" not in statistics.tost(keyed(np.ones((9, 1))), keyed(np.ones((9, 1))), 0.1)
