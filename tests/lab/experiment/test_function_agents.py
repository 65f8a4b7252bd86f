import functools
import math
from pathlib import Path

import pytest

import pokegym_lab
from pokegym_agents import SetupError

GAME = {"env": "FourInARow-v0", "episodes": 1}


def leftmost(observation, info, skip=0):
    return int(info["action_mask"].nonzero()[0][skip])


def first_moves(stored):
    return [trial["episodes"][0]["primitive_actions"][0] for trial in stored()]


def test_a_function_in_a_file_gets_its_settings_and_the_context(pokegym, stored):
    Path("mine.py").write_text(
        "def act(observation, info, context, column=0):\n"
        "    context.note(context.phase)\n"
        "    return column if info['action_mask'][column] else info['action_mask'].argmax()\n"
    )
    pokegym("run --agent mine.py:act,column=5 --env FourInARow-v0 --episodes 1 --eval-episodes 2 --out out")
    assert first_moves(stored) == [5]
    assert [each["steps"][0]["note"] for each in stored()[0]["episodes"]] == ["learn", "eval", "eval"]


@pytest.mark.parametrize(
    ("agent", "move"),
    [
        (leftmost, 0),
        (functools.partial(leftmost, skip=2), 2),
        (lambda seen, info: leftmost(seen, info, 1), 1),
    ],
)
def test_a_function_itself_is_an_agent(play, stored, agent, move):
    play(agent, **GAME)
    assert first_moves(stored) == [move]


@pytest.mark.slow
def test_a_function_reaches_the_workers(play):
    def local(observation, info):
        return int(info["action_mask"].argmax())

    results = play([local, "random"], workers=2, trials=2, **GAME)
    assert results.trials["status"].tolist() == ["finished"] * 4
    assert results.trials["agent"][0] == "local"


def test_another_function_of_the_same_name_does_not_carry_a_run_on(play):
    play(functools.partial(leftmost, skip=1), **GAME)
    play(functools.partial(leftmost, skip=1), **GAME)
    with pytest.raises(SetupError, match="other settings or code"):
        play(functools.partial(leftmost, skip=2), **GAME)


@pytest.mark.parametrize(
    ("source", "setting", "cause"),
    [
        ("def act(observation): pass", "", r"(observation, info)"),
        ("def act(observation, info, memory): pass", "", "'memory'"),
        ("def act(observation, info): pass", ",depth=2", "'depth'"),
        ("async def act(observation, info): pass", "", "asyncio.run"),
        ("def acts(observation, info): pass", "", "acts"),
        ("act = 3", "", "function(observation, info)"),
    ],
)
def test_a_function_that_cannot_be_called_is_refused_before_play(pokegym, source, setting, cause):
    Path("mine.py").write_text(source)
    assert cause in pokegym(f"run --agent mine.py:act{setting} --env FourInARow-v0 --out out", 1).stderr
    assert not Path("out").exists()


def test_only_a_built_in_agent_is_known_to_cost_nothing_without_a_metered_call(play, pokegym):
    results = play([leftmost, "random"], **GAME)
    for table in (
        results.episodes,
        results.verdicts(),
        pokegym_lab.dry_run(agents=[leftmost, "random"], **GAME),
    ):
        costs = table.groupby("agent")["cost_usd"].max()
        assert math.isnan(costs["leftmost"])
        assert costs["random"] == 0
    text = " ".join(pokegym("report out").stdout.split())
    assert "leftmost: No metered model call, so its cost is unknown." in text
    assert "random: No metered" not in text
