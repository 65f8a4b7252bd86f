"""`pokegym mcp`, as the MCP SDK's own client meets it over standard input and output."""

import asyncio
import base64
import io
import re
import shlex
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import gymnasium as gym
import numpy as np
import PIL.Image
import psutil
import pytest
from mcp import Client, StdioServerParameters

from pokegym_agents import SetupError
from pokegym_lab.serving.seat import Refused
from pokegym_lab.serving.trial import seated

BOARD = {"env": "FourInARow-v0", "episodes": 2, "out": "out"}
LATENT = "--env PokeGym-Latent-v0 --task fact-001 --episodes 2"


@asynccontextmanager
async def connected(line):
    """Yield a function that calls a tool, and returns its text and its pictures."""
    arguments = ["-m", "pokegym_lab", "mcp", *shlex.split(line)]
    async with Client(
        StdioServerParameters(command=sys.executable, args=arguments, cwd=Path.cwd())
    ) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            text = "".join(each.text for each in result.content if each.type == "text")
            files = (base64.b64decode(each.data) for each in result.content if each.type == "image")
            return ("Error: " if result.is_error else "") + text, [
                PIL.Image.open(io.BytesIO(each)) for each in files
            ]

        assert [tool.name for tool in (await client.list_tools()).tools] == ["rules", "look", "act"]
        yield call


async def play_on(call, choose, turns=10_000):
    """Play so many turns, or to the end of the trial, and return all that was heard."""
    heard = [(await call("look"))[0]]
    while turns and "The trial is over" not in heard[-1]:
        heard.append((await call("act", commands=choose(heard[-1]), reasoning="Why not?"))[0])
        assert not heard[-1].startswith("Error")
        heard += [(await call("look"))[0]] if "Call `look`" in heard[-1] else []
        turns -= 1
    return heard


def first_legal(text):
    return [legal[1] if (legal := re.search(r"Legal now: (\w+)", text)) else "c1"]


def wander(text):
    turn = int(re.findall(r"This is turn (\d+)", text)[-1])
    return ["MoveForward", "RotateLeft" if turn % 3 else "PressA", "MoveForward"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "choose", "is_killed"),
    [
        ("--env Othello6-v0 --episodes 2 --eval-episodes 2", first_legal, True),
        (f"{LATENT} --views text", wander, False),
    ],
)
def test_a_whole_trial_with_a_disconnection_is_as_an_unbroken_one(pokegym, stored, game, choose, is_killed):
    async def play():
        async with connected(f"{game} --out unbroken") as call:
            whole = await play_on(call, choose)
        async with connected(f"{game} --out out") as call:
            assert "Commands:" in (await call("rules"))[0]
            before = await play_on(call, choose, turns=len(whole) // 2)
            for server in psutil.Process().children() if is_killed else ():
                server.kill() if "mcp" in server.cmdline() else None
        async with connected(f"{game} --out out") as call:
            assert "Call `look` first" in (await call("act", commands=choose(before[-1])))[0]
            after = await play_on(call, choose)
        assert after[0].endswith(before[-1])
        assert before + after[1:] == whole
        return whole

    heard = asyncio.run(play())
    (trial,), (unbroken,) = stored(), stored("unbroken")
    assert (trial["status"], trial["episodes"]) == ("finished", unbroken["episodes"])
    assert trial["episodes"][0]["steps"][0]["note"] == "Why not?"
    assert sum("Outcome:" in each for each in heard) == 2
    assert not re.search("variant|regret|fact-001|seed|floor|ceiling", "".join(heard))
    assert Path("out/report.html").exists()


@pytest.mark.slow
def test_frames_go_as_images(pokegym, stored):
    async def play():
        async with connected(
            f"{LATENT} --resolution 128x72 --views front,left --set max_episode_steps=1 --out out"
        ) as call:
            first = (await call("look"))[1]
            assert len((await call("act", commands=["None"]))[1]) == 2, "the last frame"
            return first

    pictures, (episode,) = asyncio.run(play()), stored()[0]["episodes"]
    env = gym.make("PokeGym-Latent-v0", task="fact-001", resolution=(128, 72))
    observation, _ = env.reset(seed=episode["seed"], options={"variant": episode["variant"]})
    for picture, view in zip(pictures, ("front", "left"), strict=True):
        assert np.abs(np.asarray(picture, int) - observation[view]).mean() < 8


def finish(seat):
    heard = seat.look()
    while "The trial is over" not in (text := "".join(heard)):
        heard = seat.look() if "Call `look`" in text else seat.act(first_legal(text), "")
    return text


@pytest.fixture
def quick(pokegym, monkeypatch):
    monkeypatch.setattr("pokegym_lab.serving.trial.write_report", lambda *_: None)
    return pokegym


def test_a_move_that_cannot_be_played_is_refused_and_counted_across_connections(quick, episodes):
    with seated("mine", **BOARD) as seat:
        before = seat.look()
        for commands in (["c9"], ["c1", "c2"], []):
            with pytest.raises(Refused, match="Nothing was played"):
                seat.act(commands, "")
    with seated("mine", **BOARD) as seat:
        assert seat.look() == before
        finish(seat)
    assert episodes()["invalid_replies"].tolist() == [3, 0, 0]


def test_nothing_restarts_an_episode_or_a_trial(quick):
    with seated("mine", **BOARD) as seat:
        seat.look()
        seat.act(["c4"], "")
    for change in ({"seed": 1}, {"episodes": 3}, {"env_options": {"opponent": "random"}}):
        with pytest.raises(SetupError, match="other settings"), seated("mine", **BOARD | change):
            pass
    with pytest.raises(SetupError, match="agent mine: played"), seated("another", **BOARD):
        pass
    with seated("mine", **BOARD) as seat:
        assert "This is turn 2." in "".join(seat.look())
        with pytest.raises(SetupError, match="Another command"), seated("mine", **BOARD):
            pass
        ending = finish(seat)
    with seated("mine", **BOARD) as seat, pytest.raises(Refused, match=re.escape(ending)):
        seat.act(["c4"], "")


def test_an_outcome_that_was_missed_is_told_on_reconnecting_and_an_evaluations_is_not(quick):
    game = BOARD | {"episodes": 1, "eval_episodes": 2}
    told = []
    for _ in range(2):
        with seated("mine", **game) as seat:
            text = "".join(seat.look())
            told.append(text)
            while "Call `look`" not in text:
                text = "".join(seat.act(first_legal(text), ""))
            with pytest.raises(Refused, match="Call `look` first"):
                seat.act(["c4"], "")
    assert "Episode 1 is over. Outcome: no success" in told[1]
    assert "Episode 2 is over" in text
    assert "Outcome" not in text


class Fragile(gym.Env):
    """Three turns, unless it is broken."""

    action_names, describe = ("wait", "break"), str
    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.turns = 0
        return 0, {}

    def step(self, action):
        if action:
            raise RuntimeError("It broke.")
        self.turns += 1
        return self.turns, 1.0, self.turns == 3, False, {}


def test_the_moves_of_an_episode_that_broke_off_stay_in_it(quick, stored, monkeypatch):
    monkeypatch.setitem(gym.registry, "Fragile-v0", gym.envs.registration.EnvSpec("Fragile-v0", Fragile))
    game = {"env": "Fragile-v0", "episodes": 1, "eval_episodes": 3, "out": "out"}
    with seated("mine", **game) as seat:
        for told in ("counts as lost", "when the trial ends"):
            seat.look()
            assert told in "".join(seat.act(["break"], ""))
        seat.look()
        before = seat.act(["wait"], "")
    with seated("mine", **game) as seat:
        assert seat.look() == ["Episode 3, an evaluation episode.\n", *before]
    assert [bool(each["failure"]) for each in stored()[0]["episodes"]] == [True, True]


def test_the_report_pools_it_and_says_why_it_has_no_verdict(quick):
    for seed in (0, 1):
        with seated("mine", **BOARD | {"seed": seed, "out": f"out{seed}"}) as seat:
            finish(seat)
    quick("run --agent random --env FourInARow-v0 --episodes 2 --out others")
    text = " ".join(quick("report out0 out1 others --out pooled").stdout.split())
    assert "mine: UNCLEAR. Its memory was outside the run's control, so it can have no controls." in text
    assert "gone on learning in its evaluation" in text
    assert "its cost is unknown" in text
    assert "n=2" in text


def test_what_cannot_be_served_is_refused_before_the_protocol_begins(pokegym):
    for line, cause in [
        ("", "Name it with --task"),
        ("--env CartPole-v1", "Described"),
        ("--task nope", "nope"),
    ]:
        result = pokegym(f"mcp {line} --out out", 1)
        assert (cause in result.stderr, result.stdout) == (True, "")
