"""`pokegym run` on the real city."""

from pathlib import Path

import gymnasium as gym
import pytest

EXAMPLE = Path(__file__).parents[3] / "examples" / "wall_follower.py"

LEARNER = """
    lessons = 0
    def learn(self, episode):
        self.lessons += 1
        self.context.note(f"saw {episode.steps[0].observation['front'].shape}")
    def begin(self, context):
        context.note(f"{context.phase} after {self.lessons}")
    def save(self, folder):
        (folder / "lessons.txt").write_text(str(self.lessons))
"""


def test_the_demo_compares_random_with_the_oracle(run, episodes):
    text = run("--agent random --agent oracle --suite smoke").stdout
    frame = episodes()

    assert list(frame.agent) == ["random", "oracle"] * 3
    assert list(frame.success) == list(frame.privileged) == [0, 1] * 3
    assert set(frame.phase) == {"eval"}
    assert set(frame.cost_usd) == {0}
    assert text.split("\n---")[0].split()[-4:] == ["Navigation", "Interaction", "Localisation", "Average"]
    assert all(
        words in text for words in ("built-in city", "oracle (privileged", "oracle minus random", "+100.0")
    )


def test_a_learner_is_fresh_each_trial_and_is_evaluated_after_learning(run, write_agent, stored):
    run(f"--agent {write_agent(LEARNER)} --task nav-001 --episodes 2 --trials 2")

    assert len(stored()) == 2
    for trial in stored():
        assert [episode["lesson"] for episode in trial["episodes"]] == [
            "learn after 0\nsaw (36, 64, 3)",
            "learn after 1\nsaw (36, 64, 3)",
            "eval after 2",
        ]
    assert [path.read_text() for path in Path("out").glob("trials/*/*/*/checkpoint/agent/lessons.txt")] == [
        "2",
        "2",
    ]


def test_seeds_are_distinct_and_shared_between_agents(run, episodes, write_agent):
    run(
        f"--agent {write_agent(LEARNER)} --agent oracle --task nav-001 --task nav-002 --episodes 1 --trials 2"
    )
    learner, oracle = (rows for _, rows in episodes().groupby("agent"))

    assert learner.seed.nunique() == len(learner) == 8
    assert list(oracle.seed) == list(learner[learner.phase == "eval"].seed)


def test_a_stored_episode_replays_from_its_seed_and_actions(run, stored):
    run("--agent random --task nav-001")
    (episode,) = stored()[0]["episodes"]

    env = gym.make("PokeGym-v0", task="nav-001", resolution=(64, 36))
    env.reset(seed=episode["seed"])
    *_, info = [env.step(action) for action in episode["primitive_actions"]][-1]
    assert {name: info[name] for name in episode["metrics"]} == episode["metrics"]


def test_the_example_agent_gives_the_same_results_in_workers(run, episodes):
    line = f"--agent '{EXAMPLE}:WallFollower' --agent random --task nav-001 --episodes 2 --trials 2"
    run(line)
    run(f"{line} --workers 2 --out parallel")

    assert episodes().equals(episodes("parallel"))
    assert list(episodes().phase[:3]) == ["learn", "learn", "eval"]
    assert (episodes().moves > 0).all()


@pytest.mark.slow
def test_the_global_generators_are_seeded_for_each_trial_whichever_worker_plays_it(run, stored, write_agent):
    agent = write_agent("""
    import random, numpy, torch
    def __init__(self, context):
        self.weight = self.torch.rand(1).item()
    def begin(self, context):
        context.note([self.weight, self.random.random(), self.numpy.random.random()])
    """)
    line = f"--agent {agent} --task nav-001 --trials 4 --set max_episode_steps=1"
    run(line)
    run(f"{line} --workers 4 --out parallel")
    here, there = ([trial["episodes"][0]["lesson"] for trial in stored(out)] for out in ("out", "parallel"))
    assert here == there
    assert len(set(here)) == 4


def test_another_gymnasium_environment_is_scored_by_its_rewards(pokegym, episodes):
    text = pokegym("run --agent random --env CartPole-v1 --episodes 2 --trials 3 --out out").stdout

    assert list(episodes().phase) == ["learn", "learn", "eval"] * 3
    assert episodes().score.equals(episodes().steps.astype(float))
    assert "Score" in text
    assert not any(words in text for words in ("SR", "city"))


def test_the_training_split_stands_in_for_a_suite(run, episodes):
    run("--agent oracle --suite smoke --set split=train --set difficulty=1")
    assert sorted(task.rpartition("-")[0] for task in episodes().task) == [
        f"train-{category}-1" for category in ("interact", "locate", "nav")
    ]
    assert episodes().success.all()


def test_a_run_takes_no_pool(pokegym):
    result = pokegym("run --agent random --set split=train --set num_tasks=5 --out run", status=1)
    assert "Leave out num_tasks" in result.output


def test_escape_codes_in_a_label_are_shown_as_text(pokegym, write_agent):
    agent = write_agent("    def learn(self, episode): raise ValueError('\\x1b]0;title\\x07')")
    Path("x.toml").write_text(f'agents = [{{name = "{agent}", label = "a\\u001b]0;b\\u0007"}}]\nepisodes = 1')
    result = pokegym("run x.toml --task nav-001 --set max_episode_steps=1 --resolution 32x18", status=1)
    assert "a ]0;b" in result.stdout
    assert not {"\x1b", "\x07"} & set(result.output)


def test_a_category_environment_plays_its_share_of_a_suite(run, episodes):
    run("--agent oracle --env PokeGym-Locate-v0 --suite smoke")
    assert list(episodes().category) == ["locate"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--agent oracel", "Did you mean 'oracle'"),
        ("--agent random --agent random", "given 2 times"),
        (
            "--agent random --agent zero-shot --views front",
            "zero-shot cannot play PokeGym-v0. The pilot needs the left, front and right views",
        ),
        ("--agent random --env PokeGym-Nv-v0", "PokeGym-Nav"),
        ("--agent random --task nav-999", "nav-999"),
        ("--agent random --task nav-001 --suite lite", "not both"),
        ("--agent random --suite light", "lite"),
        ("--agent random --env PokeGym-Nav-v0 --task locate-001", "locate-001"),
        ("--agent random --quality best", "fast"),
        ("--agent random --views front,back", "back"),
        ("--agent random --env CartPole-v1", "resolution"),
        (f"--agent '{EXAMPLE}:WallFollower' --task nav-001 --resolution 4096x4096", "Lower --resolution"),
        ("--agent random --max-cost 0", 'or "none"'),
        ("--agent random --base-url http://localhost", "--model"),
    ],
)
def test_a_mistake_is_one_message_and_leaves_nothing_behind(run, line, message):
    result = run(line, status=1)
    assert message in result.stderr
    assert result.stderr.startswith("Error: ")
    assert result.stderr.count("\n") == 1
    assert not Path("out").exists()
