import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pokegym_lab.analysis.statistics import estimate


def sample(**tasks):
    values = {(task, trial): value for task, trials in tasks.items() for trial, value in enumerate(trials)}
    return pd.Series(values, dtype=float).rename_axis(["task", "trial"])


def test_tasks_weigh_equally_and_missing_values_are_left_out():
    found = estimate(sample(a=[1, 1, 1], b=[0, np.nan], c=[np.nan]))
    assert (found.mean, found.count) == (0.5, 4)
    assert estimate(sample(a=[np.nan])) is None


@pytest.mark.parametrize("wins", [0, 20])
def test_a_clean_sweep_gets_the_exact_binomial_interval(wins):
    exact = stats.binomtest(wins, 20).proportion_ci()
    assert estimate(sample(a=[wins / 20] * 20), (0, 1)).interval == pytest.approx(tuple(exact))


def test_more_wins_never_lower_either_end():
    intervals = [estimate(sample(a=[1] * wins + [0] * (20 - wins)), (0, 1)).interval for wins in range(21)]
    assert (np.diff(intervals, axis=0) >= 0).all()


def test_there_is_no_interval_without_evidence_of_spread():
    assert estimate(sample(a=[1]), (0, 1)).interval is None
    assert estimate(sample(a=[0.1, 0.1], b=[0.1])).interval is None


def test_repeating_trials_does_not_hide_how_tasks_differ():
    low, high = estimate(sample(a=[1] * 50, b=[0] * 50), (0, 1)).interval
    assert (low, high) == (0, 1)


def test_intervals_cover_the_true_rate():
    rng = np.random.default_rng(0)

    def covers():
        wins = {f"task{n}": rng.random(2) < rate for n, rate in enumerate(rng.beta(1, 4, size=12))}
        low, high = estimate(sample(**wins), (0, 1)).interval
        return low <= 0.2 <= high

    assert np.mean([covers() for _ in range(100)]) >= 0.93


def test_pairing_finds_a_small_steady_lead():
    baseline = sample(**{f"task{n}": [n / 20] for n in range(16)})
    ahead = baseline + np.random.default_rng(0).uniform(0.01, 0.03, size=16)

    assert estimate(ahead).interval[0] < estimate(baseline).mean
    assert 0.01 < estimate(ahead - baseline, (-1, 1)).interval[0] < 0.03


def test_pairs_that_all_tie_leave_room_for_a_difference_either_way():
    found = estimate(sample(a=[0] * 20, b=[1]) - sample(a=[0] * 20), (-1, 1))
    assert (found.mean, found.count) == (0, 20)
    assert found.interval == pytest.approx((-0.168, 0.168), abs=1e-3)


def test_the_standard_error_is_that_of_the_trials_means():
    table = np.random.default_rng(0).random((7, 5))
    found = estimate(sample(**{f"task{n}": row for n, row in enumerate(table)}))
    assert found.standard_error == pytest.approx(stats.sem(table.mean(axis=0)))


def test_a_trial_that_lacks_the_hard_task_adds_no_error():
    assert estimate(sample(easy=[1, 1, 1], hard=[0, 0])).standard_error is None
    assert estimate(sample(easy=[1, 0, 1], hard=[0])).standard_error is None


def test_intervals_of_five_trials_cover_the_true_mean():
    intervals = [estimate(sample(a=row)).interval for row in np.random.default_rng(0).normal(size=(300, 5))]
    assert 0.92 <= np.mean([low <= 0 <= high for low, high in intervals]) <= 0.98


def test_equal_agents_are_seldom_separated_and_a_few_pairs_never_are():
    rng = np.random.default_rng(0)

    def separated(pairs):
        first, second = (sample(a=rng.random(pairs) < 0.5) for _ in range(2))
        return estimate(first - second, (-1, 1)).excludes_zero

    assert np.mean([separated(10) for _ in range(200)]) <= 0.05
    assert not estimate(sample(a=[5.0, 5.1, 5.2])).excludes_zero
    four_wins = sample(**{f"task{n}": [n < 4] for n in range(114)})
    assert not estimate(four_wins, (-1, 1)).excludes_zero


def test_weights_reach_the_mean_its_error_and_its_interval():
    table, weights = np.random.default_rng(0).random((7, 5)), np.arange(1, 8) ** 3
    tasks = {f"task{n}": row for n, row in enumerate(table)}
    found = estimate(sample(**tasks), weights=pd.Series(weights, tasks)[::-1])
    trials = np.average(table, axis=0, weights=weights)
    assert (found.mean, found.standard_error) == pytest.approx((trials.mean(), stats.sem(trials)))

    light = {f"task{n}": [0.1] for n in range(10)}
    heavy = {f"task{n}": [0.8 + n / 1000] for n in range(10, 20)}
    low, high = estimate(
        sample(**light, **heavy), weights=pd.Series([1] * 10 + [999] * 10, [*light, *heavy])
    ).interval
    assert 0.8 < low < high < 0.82
