import json
from pathlib import Path

import gymnasium as gym
import pandas as pd
import pytest

import game_envs

from ...boards.games import CAT, FOUR, GAMES, OTHELLO

OWN = {FOUR: ["ear", "cpq", "oci"], OTHELLO: ["mci", "cpq"], CAT: ["epd", "epc", "car"]}
FIRST_LEGAL = "    def act(self, observation, info):\n        return info['action_mask'].argmax()\n"


def stored_episodes(folder):
    (file,) = folder.glob("trials/*/*/*/episodes.jsonl")
    return list(map(json.loads, file.read_bytes().splitlines()))


def replayed(env_id, episode, **settings):
    env = gym.make(env_id, **settings)
    boards = [
        env.reset(seed=episode["seed"])[0],
        *(env.step(move)[0] for move in episode["primitive_actions"]),
    ]
    return list(zip(boards, episode["primitive_actions"], strict=False))


@pytest.mark.parametrize("env_id", GAMES)
@pytest.mark.slow
def test_the_reference_agents_play_every_game_and_rank_as_they_should(pokegym, episodes, tmp_path, env_id):
    output = pokegym(
        f"run --agent random --agent greedy --agent oracle --env {env_id} --episodes 11 --out out"
    ).stdout
    table = episodes()
    assert table.groupby(["agent", "phase"]).size().tolist() == [1, 11] * 3
    assert {*OWN[env_id], *(f"{name}_n" for name in OWN[env_id])} < set(table)
    assert (table["gvd_n"] == table["steps"]).all()
    assert (table["gta"].isna() == (table["gta_n"] == 0)).all()
    agents = table.groupby("agent")
    means = agents[["gvd", "gta", "regret"]].mean()
    assert means.regret["random"] > means.regret["greedy"] > means.regret["oracle"] == 0
    assert (means.gvd["random"] < 0, means.gta["greedy"]) == (True, 0)
    assert (agents.get_group("greedy")["gvd"] == 0).all()
    is_misled = env_id == CAT
    assert [means.gvd["oracle"] < 0, means.gta["oracle"] < 1] == [is_misled] * 2
    assert ("can rank a winner below a loser" in " ".join(output.split())) == is_misled
    assert "greedy (privileged): 1 trial, 11 games" in output
    assert max(map(len, output.splitlines())) <= 80
    assert all((tmp_path / "out" / name).read_bytes()[1:4] == b"PNG" for name in ("curves.png", "stages.png"))
    moves = pd.read_csv(tmp_path / "out" / "moves.csv").groupby(["agent", "episode"], sort=False)
    assert moves["gvd"].mean().tolist() == pytest.approx(table["gvd"].tolist())


@pytest.mark.parametrize(
    ("env_id", "flags", "settings"),
    [
        (FOUR, "--second --opponent greedy", {"first": False, "opponent": "greedy"}),
        (f"game_envs:{OTHELLO}", "--second", {"first": False}),
        (
            CAT,
            "--set size=7 --set shifted=even --set 'cat=[3,2]'",
            {"size": 7, "shifted": "even", "cat": (3, 2)},
        ),
    ],
)
@pytest.mark.slow
def test_stored_metrics_are_those_of_the_replayed_game(
    pokegym, write_agent, tmp_path, env_id, flags, settings
):
    vandal = write_agent(
        "    def act(self, observation, info):\n"
        "        observation[:] = 0\n"
        "        return self.context.action_space.sample(info['action_mask'])\n"
    )
    pokegym(f"run --agent {vandal} --env {env_id} {flags} --episodes 2 --out out")
    for episode in stored_episodes(tmp_path / "out"):
        shifted = {"shifted": "even"} if env_id == CAT else {}
        expected = game_envs.measure(env_id, replayed(env_id, episode, **settings), **shifted)
        assert {name: episode["metrics"][name] for name in expected} == expected


def test_no_evaluator_value_reaches_an_agent(pokegym, write_agent, tmp_path):
    spy = write_agent(
        "    def wrap(self, env):\n"
        "        assert not any(map(env.has_wrapper_attr, ['oracle_action', 'greedy_action', 'scored']))\n"
        "        return env\n"
        "    def act(self, observation, info):\n"
        "        assert set(info) == {'action_mask'}\n"
        "        return info['action_mask'].argmax()\n"
        "    def learn(self, episode):\n"
        "        self.context.note(sorted(episode.metrics))\n"
    )
    pokegym(f"run --agent {spy} --env {OTHELLO} --episodes 2 --out out")
    assert [episode["lesson"] for episode in stored_episodes(tmp_path / "out")] == [
        "['illegal_move']"
    ] * 2 + [""]


def test_an_illegal_move_loses_and_has_the_worst_regret(pokegym, write_agent, episodes):
    agent = write_agent("    def act(self, observation, info):\n        return 0\n")
    output = pokegym(f"run --agent {agent} --env {OTHELLO} --episodes 15 --out out").stdout
    assert "16 of 16 games ended in an illegal move" in " ".join(output.split())
    table = episodes()
    assert table[["score", "illegal_move", "steps", "gvd_n"]].drop_duplicates().to_numpy().tolist() == [
        [0, 1, 1, 0]
    ]
    assert table["gvd"].isna().all()
    assert (table["regret"] == 1).all()


def test_a_models_fallback_moves_earn_no_credit(pokegym, server, episodes, tmp_path):
    server.script = ['{"actions": ["c3"]}', '{"actions": ["-1"]}', "No idea.", '{"actions": ["c2"]}']
    pokegym(
        f"run --agent zero-shot --env {FOUR} --model openai:any --base-url {server.url} "
        "--episodes 0 --out out"
    )
    (episode,), row = stored_episodes(tmp_path / "out"), episodes().iloc[0]
    assert [move["action"] for move in episode["move_quality"][:3]] == [3, None, 2]
    assert row["gvd_n"] == row["steps"] - row["fallbacks"]
    assert episode["move_quality"][1]["regret"] == 1
    assert (row["oci_n"], row["oci"]) == (3, pytest.approx((3 + 2 + 2) / 9))
    system, turn = (str(message["content"]) for message in server.requests[1]["messages"])
    assert "Your discs are X" in system
    assert "c0 c1 c2 c3 c4 c5 c6" in turn
    assert turn.partition("r5")[2].split()[3] == "X"


@pytest.mark.slow
@pytest.mark.xdist_group("models")
@pytest.mark.parametrize(
    "env_id", [FOUR, *(pytest.param(game, marks=pytest.mark.nightly) for game in (OTHELLO, CAT))]
)
def test_a_real_language_model_plays_legal_moves(pokegym, episodes, env_id):
    model = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    pokegym(
        f"run --agent zero-shot --env {env_id} --model {model} --episodes 0 "
        "--set max_episode_steps=2 --out out"
    )
    assert episodes()[["steps", "gvd_n", "fallbacks", "illegal_move"]].to_numpy().tolist() == [[2, 2, 0, 0]]


@pytest.mark.slow
def test_the_example_learner_is_seen_to_learn(pokegym, tmp_path):
    agent = f"{Path(__file__).parents[3]}/examples/square_learner.py:SquareLearner"
    pokegym(f"run --agent {agent} --env {OTHELLO} --episodes 30 --trials 6 --out out")
    gta = pd.read_csv(tmp_path / "out" / "learning.csv", index_col="metric").loc["gta"]
    assert gta["slope_low"] > 0
    assert gta["gain_p"] < 0.05


@pytest.mark.slow
def test_workers_change_nothing_and_a_finished_run_is_reported_again(pokegym, write_agent, tmp_path):
    line = f"run --agent {write_agent(FIRST_LEGAL)} --agent random --env {OTHELLO} --episodes 3 --trials 2"
    output = pokegym(f"{line} --out one").stdout
    pokegym(f"{line} --out two --workers 2")
    for name in ("episodes.csv", "moves.csv", "learning.csv"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
    assert pokegym(f"{line} --out one").stdout == output
    assert "opponent" in pokegym(f"{line} --out one --opponent random", status=1).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--agent greedy --task nav-001", "no greedy baseline"),
        (f"--agent random --env {OTHELLO} --opponent perfect", "'random', 'greedy' or 'search'"),
        (f"--agent random --env {CAT} --resolution 64x36", "no setting 'resolution'"),
        (f"--agent random --env {CAT} --suite lite", "has no tasks"),
    ],
)
def test_what_does_not_fit_the_game_is_refused(pokegym, tmp_path, line, message):
    assert message in pokegym(f"run {line} --out out", status=1).stderr
    assert not (tmp_path / "out").exists()
