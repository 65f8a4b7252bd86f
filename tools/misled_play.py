"""An episode of a latent task, played by an oracle that takes one variant for another."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium as gym


class Moment(NamedTuple):
    """What a reset or a step returned. `is_guided` until the player has done all that they believed in."""

    observation: dict[str, Any]
    info: dict[str, Any]
    is_guided: bool


def misled_episode(believed: int, true: int, **keywords: Any) -> Iterator[Moment]:
    """Yield the reset and then each step. A player whose plan is done stands still until the time is up."""
    guide, env = (
        gym.make("pokegym_env:PokeGym-Latent-v0", variant=each, **keywords) for each in (believed, true)
    )
    guide.reset(seed=0)
    done, is_guided = False, True
    yield Moment(*env.reset(seed=0), is_guided)
    while not done:
        action = guide.unwrapped.oracle_action()
        observation, _, terminated, truncated, info = env.step(action)
        yield Moment(observation, info, is_guided)
        is_guided, done = is_guided and not guide.step(action)[2], terminated or truncated
