"""One agent learns on a stream of tasks, and is evaluated on those and on others."""

import pandas as pd
import pytest

from pokegym_agents import SetupError
from pokegym_lab import Results

from ..doors import Learner


def figures(results, agent, figure):
    rows = results.transfer().query("agent == @agent and figure == @figure")
    return rows.set_index(["task", "learned_from"])["mean"]


def test_a_stream_is_played_in_order_on_the_seeds_and_variants_of_its_tasks(play):
    episodes = play([Learner], learn_on=["a", "b", "a"], eval_on=["c", "a"], episodes=2, eval_at=[2]).episodes
    assert "".join(episodes["task"]) == "aacabbaaca"
    assert episodes["learned_from"].tolist() == [0, 1, 2, 2, 2, 3, 4, 5, 6, 6]
    assert episodes["ceiling"].tolist() == [0.25, 1, 0.25, 1, 0.25, 1, 1, 1, 0.25, 1]
    assert set(episodes["category"]) == {"door"}

    alone = play([Learner], "alone", tasks="a", episodes=4).episodes
    same = ["phase", "seed", "variant"]
    assert episodes.loc[[0, 1, 6, 7, 9], same].to_numpy().tolist() == alone[same].to_numpy().tolist()
    assert [next(Results.load("out").replay(row)) for row in (0, 2, 4)] == [0, 2, 1]
    with pytest.raises(SetupError, match="learn_on"):
        Results.load("out", "alone")
    with pytest.raises(SetupError, match="learn_on"):
        play([Learner], learn_on=["b", "a", "a"], eval_on=["c", "a"], episodes=2, eval_at=[2])


@pytest.mark.slow
@pytest.mark.page
def test_forgetting_shows_as_backward_transfer_and_an_unseen_task_as_no_gain(play, pokegym, tmp_path):
    agents = [Learner, {"name": Learner, "label": "short", "settings": {"room": 1}}]
    keys = {
        "learn_on": ["a", "b"],
        "eval_on": ["a", "c"],
        "episodes": 1,
        "eval_at": [0, 1],
        "eval_episodes": 4,
    }
    results = play(agents, trials=6, **keys)
    last = results.episodes.query("agent == 'short' and task == 'a' and learned_from == 2")["success"].mean()

    assert figures(results, "short", "evaluation")["a", 1] == 1
    assert figures(results, "short", "backward_transfer").item() == pytest.approx(last - 1)
    assert last < 0.5
    assert figures(results, "Learner", "backward_transfer").item() == 0
    assert abs(figures(results, "Learner", "forward_transfer").item()) < 0.2
    assert len(pd.read_csv("out/transfer.csv")) == len(results.transfer())
    assert "Backward transfer of short: -" in pokegym("report out").stdout
    assert "SR % on each task" in (tmp_path / "out/report.html").read_text()


def test_a_stream_has_a_verdict_whose_samples_are_its_trials(play):
    results = play([Learner], learn_on=["a", "b", "c"], episodes=1, trials=8, controls=True)
    found = results.verdicts().iloc[0]
    assert found[["verdict", "trials", "value", "episodes_needed"]].tolist() == ["learned", 8, 1, 3]


def test_getting_quicker_shows_as_a_speed_up(play):
    class Slow(Learner):
        """Learns nothing from its first four episodes."""

        lessons = 0

        def learn(self, episode):
            self.lessons += 1
            if self.lessons > 4:
                super().learn(episode)

    results = play([Slow], learn_on=["a", "b", "c", "d"], episodes=2, trials=8)
    wins = results.episodes.query("phase == 'learn'").groupby("task")["success"].mean()
    expected = wins[["c", "d"]].mean() - wins[["a", "b"]].mean()
    assert figures(results, "Slow", "speed_up").item() == pytest.approx(expected)
    assert expected > 0.2
