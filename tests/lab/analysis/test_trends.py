import numpy as np
import pandas as pd
import pytest

from pokegym_lab.analysis import trends
from pokegym_lab.analysis.curves import Learning
from pokegym_lab.families.boards.base import board_game

from ...memory import peak_bytes

NAN = np.nan


def steps(*levels):
    """A history that stays at each level for one block."""
    return np.repeat(levels, 5).astype(float)


def learning(*histories):
    rows = [
        {"agent": "all", "trial": player, "gvd": value, "success": value > 0}
        for player, history in enumerate(histories)
        for value in history
    ]
    return Learning(
        board_game("Othello6-v0", {}), pd.DataFrame(rows).assign(task="", phase="learn", failure="", decoy=0)
    )


def test_a_curve_is_the_median_across_players_of_five_game_means():
    curve = learning([1, 2, 3, 4, 5, 10, 20], [0, NAN, NAN, NAN, 2, NAN], [100] * 5).medians()
    points = curve[curve["metric"] == "gvd"][["first_game", "players", "median"]]
    assert points.to_numpy().tolist() == [[1, 3, 3], [6, 1, 15]]


@pytest.mark.parametrize(
    ("games", "expected"),
    [(11, [2, 6, 10, 5.5, 6.5]), (75, [2, 38, 74, 5.5, 70.5]), (12, [2, 6, 11, 5.5, 7.5])],
)
def test_stages_are_the_first_three_middle_five_and_last_three_games(games, expected):
    assert trends.by_stage([np.arange(1.0, games + 1)]).to_numpy().tolist() == [expected]


def test_players_improve_if_they_end_above_their_start():
    rising, level = np.arange(11.0), [0.1, 0.2, 0.3, *[0] * 5, 0.3, 0.2, 0.1]
    unknown_start, too_short = [NAN] * 3 + [1] * 8, rising[:10]
    row = learning(rising, -rising, level, unknown_start, too_short).trends.iloc[0]
    assert (row["players"], row["games"], row["improved"], row["compared"]) == (5, 54, 1, 3)


def test_win_rates_are_medians_over_the_first_and_last_ten_games():
    row = learning([0] * 10 + [1] * 10, [1] + [0] * 19, [1] * 3 + [0] * 15 + [1] * 2).trends.iloc[-1]
    assert (row["metric"], row["first_10"], row["final_10"]) == ("success", 0.1, 0.2)


def test_a_slope_is_per_ten_games_and_keeps_the_place_of_missing_ones():
    found = trends.slope([np.array([0, NAN, NAN, 0.3, 0.4, NAN])])
    assert (found.mean, found.interval) == (pytest.approx(1), None)
    assert trends.slope([np.array([0, 1, NAN])]) is None


def test_a_player_who_leaves_early_does_not_swing_the_slope():
    found = trends.slope([np.arange(50) / 100, np.arange(20) / 100, np.array([1.0, 0, -1])])
    assert (found.mean, found.count) == (pytest.approx(0.1), 2)


@pytest.mark.parametrize(("players", "spread"), [(1, 0), (6, 0.1)])
def test_slope_intervals_cover_the_truth_95_times_in_100(players, spread):
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        histories = [
            rng.normal(0.2, spread) * np.arange(20) / 10 + rng.normal(0, 0.2, 20) for _ in range(players)
        ]
        low, high = trends.slope(histories).interval
        covered.append(low < 0.2 < high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)


@pytest.mark.parametrize(
    ("levels", "kept"),
    [((0, 2, 4), 1), ((1, 5, 2), 0.25), ((1, 5, 1), 0), ((1, 5, -3), 0), ((0, 4, 0, 3), 0.75)],
)
def test_durability_is_the_share_of_the_best_gain_left_at_the_end(levels, kept):
    assert trends.durability([steps(*levels)]).kept == pytest.approx(kept)


@pytest.mark.parametrize(
    "history", [steps(3, 2, 1), steps(1, 1, 1), steps(0, 1), steps(0, 1, 2)[:-1], steps(NAN, NAN, NAN)]
)
def test_there_is_no_durability_without_a_gain_and_three_whole_blocks(history):
    assert trends.durability([history]) is None


def test_the_tail_of_one_keen_player_does_not_set_the_durability():
    assert trends.durability([steps(0, 4, 2), steps(0, 4, 2), steps(0, 4, 2, 9, 0)]).kept == 0.5


def test_one_keen_player_does_not_multiply_the_memory_that_the_others_take():
    histories = [steps(0, 4, 2)] * 100 + [np.zeros(2000)]
    assert trends.durability(histories).kept == 0.5
    assert peak_bytes(lambda: trends.durability(histories)) < 20_000_000


def test_a_steady_rise_passes_for_a_gain_and_noise_seldom_does():
    assert trends.durability([steps(0, 2, 4)]).p_value < 0.01
    rng = np.random.default_rng(0)
    found = [trends.durability(list(rng.normal(size=(3, 25)))) for _ in range(200)]
    assert 0.01 < np.mean([each is not None and each.p_value <= 0.05 for each in found]) < 0.09
