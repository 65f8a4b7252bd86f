"""`pokegym doctor`, and the check of an agent's save and load."""

import importlib.metadata

import pytest

from pokegym_lab import check_agent
from pokegym_lab.cli import doctor_checks

from ..runs import LEARNERS, reply_by_digest

SHORT = {"tasks": "nav-001", "env_options": {"resolution": (64, 36), "max_episode_steps": 6}}
COUNTER = """
    def __init__(self, context):
        import numpy
        self.turn, self.counts = 0, {{"wins": numpy.zeros(2)}}
    def learn(self, episode):
        self.turn += 1
        self.counts["wins"] += 1
    def act(self, observation, info):
        return [self.turn, 0, 0]
    def save(self, folder):
        import json, pickle
        (folder / "state").write_bytes({dump}([self.turn, self.counts["wins"].tolist()]))
    def load(self, folder):
        import json, pickle
        {targets} = {library}.loads((folder / "state").read_bytes())
"""


def counter(targets='self.turn, self.counts["wins"][:]', library="json"):
    dump = "pickle.dumps" if library == "pickle" else "(lambda state: json.dumps(state).encode())"
    return COUNTER.format(targets=targets, library=library, dump=dump)


def words(result):
    return " ".join(result.stdout.split())


def test_extras_and_keys_are_listed_and_no_key_is_shown(pokegym, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    monkeypatch.delenv("GOOGLE_API_KEY", raising=False)
    version = doctor_checks._version
    monkeypatch.setattr(doctor_checks, "_version", lambda name: None if name == "ai2thor" else version(name))
    text = words(pokegym("doctor"))
    expected = (
        "ok The llm extra",
        "pip install 'pokegym-env[alfred]'",
        "ok OPENAI_API_KEY",
        "- GOOGLE_API_KEY",
    )
    assert all(each in text for each in expected)
    assert "secret" not in text


def test_an_extra_of_the_wrong_version_is_a_fault(pokegym, monkeypatch):
    version = importlib.metadata.version
    monkeypatch.setattr(
        importlib.metadata, "version", lambda name: "1.0" if name == "torch" else version(name)
    )
    assert "FAIL The learn extra needs torch" in words(pokegym("doctor", status=1))


def test_an_endpoint_is_tried_with_a_real_turn(pokegym, server):
    line = f"doctor --model openai:mine --base-url {server.url} --task nav-001"
    server.script = [server.completion("Ready.", model="mine", usage=None), reply_by_digest]
    text = words(pokegym(line))
    assert all(each in text for each in ("counts no tokens", "no known price", "ok openai:mine took a turn"))

    server.script = ["Ready.", server.error(400, "BadRequestError", "Too many images.")]
    assert "tile=true" in words(pokegym(line, status=1))


@pytest.mark.parametrize(
    ("methods", "fault"),
    [
        (counter('_, self.counts["wins"][:]'), "did not play the next as it would have.*in: self.turn"),
        (counter("self.turn, _"), r"^Loaded after episode 1, it had lost state in: self.counts\['wins'\]\.$"),
        (counter(library="pickle"), "^state is a pickle"),
        (counter().partition("    def load")[0], "only one of `save` and `load`"),
        (counter().partition("    def save")[0], "no `save` and `load`"),
    ],
    ids=["play", "silent", "pickle", "half", "neither"],
)
def test_lost_state_is_named(write_agent, tmp_path, methods, fault):
    with pytest.raises(AssertionError, match=fault):
        check_agent(str(tmp_path / write_agent(methods)), **SHORT)


def test_the_command_checks_an_agent(pokegym, write_agent):
    line = "doctor --task nav-001 --resolution 64x36 --agent"
    assert "loses nothing" in words(pokegym(f"{line} {write_agent(counter())}"))
    assert "FAIL" in words(pokegym(f"{line} {write_agent(counter('self.turn, _'), 'bad.py')}", status=1))


def test_a_model_that_never_repeats_itself_is_no_fault_of_the_agent(server):
    server.script = [lambda request: f"This is the reply numbered {len(server.requests)}"[::-1] * 2]
    check_agent(f"{LEARNERS}:Careful", model=f"openai:gpt-4o,base_url={server.url}", **SHORT)
    assert len(server.requests) == 4 * 6 + 3


@pytest.mark.parametrize(
    "agent",
    [
        "random",
        "zero-shot",
        "v-gps,updates=5",
        "g-evomac,encoder={encoder},patience=2,candidates=2",
        "{examples}/wall_follower.py:WallFollower",
    ],
)
def test_our_own_agents_lose_nothing(agent, tiny_encoder):
    examples = LEARNERS.parents[2] / "examples"
    check_agent(agent.format(encoder=tiny_encoder, examples=examples), episodes=5, **SHORT)
