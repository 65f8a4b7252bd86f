"""Ways to play the latent tasks, with pictures and without."""

import gymnasium as gym
import pytest

from pokegym_env.city.oracle import Oracle
from pokegym_env.city.world import World
from pokegym_env.commands import Command
from pokegym_env.tasks import suite

ENV = "PokeGym-Latent-v0"
ALL = suite("all", ENV)


def tasks_of(*kinds):
    """Every task of these kinds. All but the first of each are slow."""
    ids = [each for each in ALL if each.startswith(kinds)]
    return [pytest.param(each, marks=() if each.endswith("001") else pytest.mark.slow) for each in ids]


def make(task, **keywords):
    return gym.make(f"pokegym_env:{ENV}", task=task, **{"resolution": (48, 27), "quality": "fast"} | keywords)


def follow(env, policy, seed, variant):
    """Return the actions of a policy, and what the reset and each step returned."""
    actions, steps = [], [env.reset(seed=seed, options={"variant": variant})]
    while len(steps) == 1 or not any(steps[-1][2:4]):
        if (action := policy()) is None:
            break
        actions.append(action)
        steps.append(env.step(action))
    return actions, steps


def repeat(env, actions, seed, variant):
    rest = iter(actions)
    return follow(env, lambda: next(rest, None), seed, variant)[1]


def oracle_commands(task, variant, seed, oracle=None):
    """The commands with which the oracle wins, or None."""
    played = task.variant(variant, seed)
    world, oracle, commands = World.load(played.save, seed), oracle or Oracle(), []
    while world.next_in_quest() is not None and not world.quest.lost and len(commands) < task.budget:
        commands += oracle.commands(world, [played.success.ranges()], 1) or [Command.NONE]
        world.press(commands[-1])
    return commands if world.next_in_quest() is None else None


def wins(task, variant, seed, commands):
    world = World.load(task.variant(variant, seed).save, seed)
    for command in commands:
        world.press(command)
        if world.quest.lost or world.next_in_quest() is None:
            break
    return world.next_in_quest() is None
