"""Recorded episodes guard each built-in agent's revision, on which the carrying on of stored runs depends.

If a change is meant to alter how an agent plays, raise its revision in `fingerprint/built_in.py`, and add the
recording that the failure shows to recorded_episodes.json. Never alter the recording of an old revision.
"""

import hashlib
import json
from pathlib import Path

import gymnasium as gym
import pytest

import pokegym_lab
from pokegym_agents import SetupError
from pokegym_agents.models import loading
from pokegym_lab.experiment.fingerprint.built_in import REVISIONS, REVISIONS_IN

from ...agents.baselines.babbler import Babbler
from ...agents.pilot.test_pilot import BY_DAY

RECORDED = json.loads(Path(__file__).with_name("recorded_episodes.json").read_bytes())
BOARD = {
    "env": "FourInARow-v0",
    "env_options": {"max_episode_steps": 2},
    "episodes": 6,
    "model": "openai:mine",
}
CITY = {
    "tasks": "train-nav-1-0",
    "env_options": {"max_episode_steps": 6, "resolution": [128, 72]},
    "episodes": 3,
    "model": f"pilot:{BY_DAY}",  # Weights have a digest of their own, so new ones need no new revision.
}
LATENT = {"env": "PokeGym-Latent-v0", "tasks": "rule-001", "env_options": {"views": ["text"]}, "episodes": 3}
CHOICE = CITY | {"env": "PokeGym-Latent-v0", "tasks": "train-rule-1-0", "model": "pilot"}
CAT = {"env": "CircleCat-v0", "env_options": {"max_episode_steps": 6}, "episodes": 1}
GAMES = {"board": BOARD, "city": CITY, "latent": LATENT, "choice": CHOICE, "cat": CAT}
SETTINGS = {
    **dict.fromkeys(
        ["random", "zero-shot", "oracle", "greedy", "ideal", "ppo", "afterstate", "episodic"], ""
    ),
    "g-evomac": ",predictor=none",
    "v-gps": ",updates=1",
    "sb3": ",policy=policy.zip",
}
NO_BOARDS = {"ideal": "latent", "episodic": "choice"}
CASES = [
    *((name, NO_BOARDS.get(name, "board")) for name in REVISIONS),
    *((name, "city") for name in ("zero-shot", "g-evomac", "oracle")),
    ("oracle", "cat"),
]


def record(name, game, backend):
    """Each episode's actions, and a digest of every text that the model was sent."""
    if name == "sb3":
        from sb3_contrib import MaskablePPO

        MaskablePPO("MlpPolicy", gym.make("FourInARow-v0"), seed=0).save("policy.zip")
    agent = name + SETTINGS.get(name, ",preset=short")
    pokegym_lab.run(agents=agent, out="out", **GAMES[game])
    (log,) = Path("out").rglob("episodes.jsonl")
    actions = [json.loads(line)["primitive_actions"] for line in log.read_bytes().splitlines()]
    texts = [
        [each.system, *(part for part in each.parts if isinstance(part, str))] for each in backend.requests
    ]
    digest = hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:12]
    return f"{json.dumps(actions, separators=(',', ':'))} {digest}"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "game"), CASES)
def test_an_agent_plays_as_its_revision_did(name, game, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loading, "_load_hosted", lambda *_: backend)
    backend = Babbler()
    revision = REVISIONS_IN.get((name, GAMES[game].get("env")), REVISIONS[name])
    assert record(name, game, backend) == RECORDED.get(f"{name} {revision}, {game}")


@pytest.mark.slow
def test_a_revision_in_one_game_stops_only_that_agents_trials_there(tmp_path, monkeypatch, no_page):
    monkeypatch.chdir(tmp_path)
    settings = {
        "agents": ["greedy", "oracle"],
        "env": [CAT["env"], "Othello6-v0"],
        "episodes": 0,
        "out": "out",
    }
    pokegym_lab.run(**settings)
    codes = {
        file.relative_to("out/trials").parts[:2]: json.loads(file.read_bytes())["code"]
        for file in Path("out").rglob("trial.json")
    }
    assert codes.pop((CAT["env"], "oracle")) not in codes.values()
    assert len({str(code) for code in codes.values()}) == 1

    monkeypatch.setitem(REVISIONS_IN, ("oracle", CAT["env"]), 99)
    with pytest.raises(SetupError, match=r"revision of oracle in CircleCat-v0: \d+ -> 99"):
        pokegym_lab.run(**settings)
