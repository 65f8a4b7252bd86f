"""Evaluations are on held-out seeds, and leave no trace in the agent, however it keeps its state."""

import functools
import itertools
import json
import random
import sqlite3
import threading
import types
import weakref
from pathlib import Path

import numpy as np
import pytest

import pokegym_lab
from pokegym_agents import Agent, SetupError
from pokegym_agents.models import loading
from pokegym_lab.running.copying import deep_copy

from ...agents.baselines.babbler import METHODS, Babbler
from ..coins import COIN


class Counting(Agent):
    """Counts its moves and its lessons, and notes both with a draw from each generator that it could use."""

    def __init__(self, context):
        self.moves, self.lessons, self.space, self.draw = [], 0, context.action_space, random.choice
        context.note("Built.")

    def count(self):
        self.moves.append(None)
        return len(self.moves)

    def act(self, observation, info):
        draws = self.context.rng.random(), np.random.random(), self.draw(range(99)), int(self.space.sample())
        reply = self.context.model.ask("Move.").text
        self.context.note(json.dumps([self.count(), self.lessons, draws, reply]))
        return 1

    def learn(self, episode):
        self.lessons += 1


class SavesTooLittle(Counting):
    def save(self, folder):
        pass

    def load(self, folder):
        pass


class InAClosure(Counting):
    def __init__(self, context):
        super().__init__(context)
        moves, self.lock, self.module = 0, threading.Lock(), json

        def count():
            nonlocal moves
            return (moves := moves + 1)

        self.count = count


class InAGenerator(Counting):
    def __init__(self, context):
        super().__init__(context)
        self.count = (each for each in itertools.count(1)).__next__


class InADatabase(Counting):
    def __init__(self, context):
        super().__init__(context)
        self.database = sqlite3.connect(":memory:")

    def save(self, folder):
        (folder / "state").write_text(json.dumps([self.moves, self.lessons]))

    def load(self, folder):
        self.moves, self.lessons = json.loads((folder / "state").read_text())


class CannotLoad(InADatabase):
    def load(self, folder):
        raise KeyError


@pytest.fixture
def backend(monkeypatch):
    monkeypatch.setattr(loading, "_load_hosted", lambda *_: found)
    return (found := Babbler())


@pytest.mark.parametrize(
    "agent", [Counting, SavesTooLittle, InAClosure, InAGenerator, InADatabase, CannotLoad]
)
def test_an_evaluation_sees_what_was_learned_and_changes_no_other_episode(agent, play, stored, backend):
    keys = {"env": COIN, "episodes": 4, "model": "openai:mine"}
    play([agent], "plain", **keys)
    backend.requests.clear()
    results = play([agent], "tested", eval_at=[0, 2], eval_episodes=3, **keys)
    plain, tested = (stored(out)[0]["episodes"] for out in ("plain", "tested"))

    assert [each for each in tested if each["phase"] == "learn"] + [tested[-3]] == plain
    notes = [json.loads(each["steps"][0]["note"]) for each in tested if each["phase"] == "eval"]
    assert [note[:2] for note in notes] == [[before + 1, before] for before in (0, 2, 4) for _ in range(3)]
    assert len({note[2][0] for note in notes[:3]}) == 3
    assert len(backend.requests) == results.episodes["calls"].sum() == len(tested)
    log = Path("tested/run.log")
    assert (log.exists() and "cannot be copied" in log.read_text()) == (agent in (InAGenerator, CannotLoad))


def test_every_evaluation_of_every_agent_has_the_same_seeds_and_no_learning_episode_has_them(play):
    episodes = play(
        ["random", "random,learn=false"], env=COIN, episodes=3, eval_at=[3, 0, 1, 1], eval_episodes=2
    ).episodes
    tests, own = episodes[episodes["phase"] == "eval"], episodes[episodes["agent"] == "random"]

    assert "".join(own["phase"].str[0]) == "eeleellee"
    assert own["learned_from"].tolist() == [0, 0, 0, 1, 1, 1, 2, 3, 3]
    assert tests["seed"].tolist() == tests["seed"].tolist()[:2] * 6
    assert own["seed"].nunique() == 2 + 3


def test_the_summary_has_the_mean_of_the_last_evaluation(play):
    class Late(Agent):
        lessons = 0

        def act(self, observation, info):
            return int(self.lessons >= 2 and observation < 50)

        def learn(self, episode):
            self.lessons += 1

    results = play([Late], env=COIN, episodes=2, eval_at=[0, 1], eval_episodes=10)
    mean = results.summary().set_index("measure").loc["success", "mean"]
    assert 0 < mean == results.episodes["success"][-10:].mean() < 1


def test_a_run_keeps_the_size_of_its_evaluations_and_refuses_another(play):
    play(["random"], env=COIN, episodes=0, eval_episodes=3)
    assert len(play(["random"], env=COIN, episodes=0, trials=2).episodes) == 6
    with pytest.raises(SetupError, match="eval_episodes: 3 -> 4"):
        play(["random"], env=COIN, episodes=0, trials=2, eval_episodes=4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--eval-at 11 --eval-at 0", "eval_at has 11, but a trial has only 10 learning episodes"),
        ("--eval-at 1.5", "such as 0,5"),
        ("--eval-at -1", "such as 0,5"),
        ("--eval-at 0,1 --eval-episodes 1000000", "the limit is 2,000,000"),
        ("--eval-on nav-001", "eval_on needs learn_on"),
        ("--learn-on nav-001 --task nav-002", "Leave out the tasks"),
        ("--learn-on nav-001 --eval-on nav-002 --eval-on nav-002", "is given 2 times"),
        ("--learn-on a --env Othello6-v0", "Othello6-v0 has no tasks"),
        ("--agent random,placebo=yes --env Othello6-v0", "placebo must be true or false"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(pokegym, options, message):
    status = 2 if "such as" in message else 1
    assert message in " ".join(pokegym(f"run --agent random --out out {options}", status).stderr.split())
    assert not Path("out").exists()


def test_a_copy_has_its_own_tensors_with_their_gradients_and_shares_a_connection():
    import openai
    import torch

    network, client = torch.nn.Linear(1, 1), openai.OpenAI(api_key="none", base_url="http://127.0.0.1:1")
    (state := network(torch.ones(1))).backward()
    copied = deep_copy([network, state, client], lambda part: False)
    copied[0].weight.grad += 1
    copied[1] += 1
    assert (network.weight.grad.item(), copied[0].weight.grad.item()) == (1, 2)
    assert copied[1].item() == pytest.approx(state.item() + 1)
    assert copied[2].base_url == client.base_url


def helper_of(owner):
    class Helper:
        def owner(self):
            return owner

    return Helper()


@pytest.mark.parametrize(
    "tie",
    [
        weakref.ref,
        weakref.proxy,
        helper_of,
        lambda owner: owner.notes.append,
        lambda owner: owner.table[:1],
        lambda owner: functools.cache(lambda: owner.notes),
        lambda owner: types.MethodType(lambda self: owner.notes, owner),
    ],
)
def test_a_part_that_deepcopy_would_share_or_cut_loose_is_refused(tie):
    owner = type("Owner", (), {})()
    owner.notes, owner.table = [], np.zeros(2)
    deep_copy(owner, lambda part: False)
    owner.tie = tie(owner)
    with pytest.raises(TypeError, match="cannot copy"):
        deep_copy(owner, lambda part: False)


def test_a_class_attribute_that_is_changed_is_named(play, caplog):
    class Hoarder(Agent):
        seen = []  # noqa: RUF012

        def act(self, observation, info):
            self.seen.append(observation)
            return 1

    play([Hoarder], env=COIN, episodes=0, eval_episodes=2)
    assert "It changed the class attribute Hoarder.seen" in caplog.text


@pytest.mark.nightly
def test_the_built_in_learners_are_copied_whole(play, stored, backend, tiny_encoder):
    agents = [f"{name},preset=short" for name in (*METHODS, "best-of-n")]
    agents += ["v-gps,updates=1", "ppo", f"g-evomac,encoder={tiny_encoder},patience=2"]
    keys = {"env": "FourInARow-v0", "env_options": {"max_episode_steps": 2}, "episodes": 3}
    play(agents, "plain", model="openai:mine", **keys)
    play(agents, "tested", model="openai:mine", eval_at=[0, 2], eval_episodes=2, **keys)

    for plain, tested in zip(stored("plain"), stored("tested"), strict=True):
        assert tested["status"] == "finished"
        others = [each for each in tested["episodes"] if each["phase"] == "learn"] + [tested["episodes"][-2]]
        assert others == plain["episodes"], plain["agent"]


def test_the_dry_run_counts_every_episode_and_call_of_a_stream_with_controls(play, backend):
    keys = {"learn_on": ["a", "b"], "eval_on": ["a", "c", "d"], "episodes": 3, "eval_at": [0, 3], "trials": 2}
    keys |= {"eval_episodes": 2, "controls": True, "model": "openai:mine"}
    real = play([Counting], **keys).episodes.groupby("agent", sort=False)["calls"].agg(["size", "sum"])
    estimate = pokegym_lab.dry_run(agents=[Counting], env="Doors-v0", **keys)
    assert estimate[["episodes", "calls"]].to_numpy().tolist() == real.to_numpy().tolist()
    assert real["size"].tolist() == [48, 12, 48]
