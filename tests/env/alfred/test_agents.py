"""Every agent, as it is, with a scripted model."""

import pytest

import pokegym_lab
from pokegym_agents.models import loading
from pokegym_agents.registry import registered_agents

from ...agents.baselines.babbler import METHODS, Babbler
from .homes import write_task


@pytest.mark.slow
def test_every_agent_plays(tmp_path, toy, tiny_encoder, monkeypatch):
    monkeypatch.setattr(loading, "_load_hosted", lambda *_: Babbler())
    write_task(tmp_path / "data", "trial_1")
    agents = [f"{each},preset=short" for each in (*METHODS, "best-of-n")]
    agents += ["random", "zero-shot", "v-gps,updates=1", "ppo", f"g-evomac,encoder={tiny_encoder},patience=2"]
    for_other_games = {"sb3", "afterstate", "episodic"}
    assert {each.partition(",")[0] for each in agents} == registered_agents().keys() - for_other_games

    options = {"data": str(tmp_path / "data"), "resolution": [36, 36], "max_episode_steps": 2}
    keys = {"env": "Alfred-v0", "env_options": options, "model": "openai:gpt-4o", "episodes": 3}
    episodes = pokegym_lab.run(agents=agents, out=tmp_path / "out", **keys)
    assert episodes.query("phase == 'eval'").conditions.tolist() == [3] * len(agents)
    assert episodes.fallbacks.sum() < episodes.steps.sum() / 3
