"""V-GPS (Nakamoto et al., 2024): a frozen policy proposes actions, and a value function chooses one."""

import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from scipy.special import softmax

from pokegym_agents.agent import Agent, Context, Info
from pokegym_agents.backbone import InspectablePolicy, make_policy
from pokegym_agents.episode import Episode
from pokegym_agents.errors import SetupError, UserSettings, needs_extra
from pokegym_agents.frames import find_views

_THUMBNAIL = 8, 6
_WORD_BINS = 256


class _Settings(UserSettings):
    proposer: Callable[[Any, Info, int], Sequence[Any]] | None = None
    value: Callable[[Any, Info, Sequence[Any]], ArrayLike] | None = None
    k: int = Field(default=5, ge=1, le=1000)
    beta: float = Field(default=1, gt=0)
    temperature: float = Field(default=1, ge=0, le=2)
    updates: int = Field(default=100, ge=1)


class VGPS(Agent):
    """Samples actions from its backbone, and picks one by a value function that it learns as it plays.

    Args:
        proposer: `proposer(observation, info, k)` returns actions, in place of the backbone.
        value: `value(observation, info, actions)` returns a number for each, in place of the learned one.
        k: How many actions are proposed.
        beta: The choice is drawn from softmax(value / beta).
        temperature: That of the backbone's sampling.
        updates: Gradient steps after each episode.
    """

    def __init__(self, context: Context, **settings: Any) -> None:
        self._settings = _Settings.checked(settings)
        self.begin(context)
        self._critic = None
        if not self._settings.value:
            with needs_extra("learn", "V-GPS's value function"):
                from pokegym_agents.baselines.cal_ql import Critic
            self._critic = Critic(context.rng)

    @property
    def learns(self) -> bool:
        return self._critic is not None or type(self).learn is not VGPS.learn

    def begin(self, context: Context) -> None:
        self._policy = None if self._settings.proposer else make_policy(context, self._settings.temperature)
        self._decisions: list[tuple[NDArray[np.float32], NDArray[np.float32], int]] = []

    def act(self, observation: Any, info: Info) -> Any:
        propose = self._policy.propose if self._policy else self._settings.proposer
        assert propose is not None
        actions = list(propose(observation, info, self._settings.k))
        if not 1 <= len(actions) <= self._settings.k:
            raise SetupError(
                f"The proposer gave {len(actions)} actions. It must give 1 to k={self._settings.k}."
            )
        if self._settings.value:
            choice = self._draw(self._settings.value(observation, info, actions), len(actions))
        else:
            choice = self._consult_critic(observation, actions)
        if self._policy:
            self._policy.commit(actions[choice])
        return actions[choice]

    def learn(self, episode: Episode) -> None:
        if self._critic and self._decisions:
            outcome = np.clip(episode.score, 0, 1) if episode.success is None else episode.success
            self._critic.add_episode(self._decisions, float(outcome))
            self._critic.train(self._settings.updates)

    def save(self, folder: Path) -> None:
        if self._critic:
            self._critic.save(folder / "critic.safetensors")

    def load(self, folder: Path) -> None:
        if self._critic:
            self._critic.load(folder / "critic.safetensors")

    def _consult_critic(self, observation: Any, actions: list[Any]) -> int:
        assert self._critic is not None
        policy, space = self._policy, self.context.observation_space
        state = policy.features if isinstance(policy, InspectablePolicy) else _features(space, observation)
        # Too few proposals are repeated, so that every decision has the same shape.
        padded = [actions[index % len(actions)] for index in range(self._settings.k)]
        codes = np.array([gym.spaces.flatten(self.context.action_space, each) for each in padded], np.float32)
        choice = self._draw(self._critic.values(state, codes)[: len(actions)], len(actions))
        self._decisions.append((state, codes, choice))
        return choice

    def _draw(self, values: ArrayLike, count: int) -> int:
        numbers = np.asarray(values, float)
        if numbers.shape != (count,) or not np.isfinite(numbers).all():
            raise SetupError(f"The value function must give {count} finite numbers, not {values!r:.80}.")
        return int(self.context.rng.choice(count, p=softmax(numbers / self._settings.beta)))


def _features(space: gym.Space[Any], observation: Any) -> NDArray[np.float32]:
    """Flatten an observation, for a policy that exposes no features.

    An image becomes a thumbnail, and a text becomes hashed counts of its words.
    """
    if isinstance(space, gym.spaces.Dict):
        return np.concatenate([_features(part, observation[key]) for key, part in space.items()])
    if isinstance(space, gym.spaces.Text):
        bins = [zlib.crc32(word.encode()) % _WORD_BINS for word in re.findall(r"\w+", observation)]
        return np.log1p(np.bincount(bins, minlength=_WORD_BINS), dtype=np.float32)
    if find_views(space):
        observation = cv2.resize(observation, _THUMBNAIL, interpolation=cv2.INTER_AREA) / 255
        return np.asarray(observation, np.float32).ravel()
    return np.asarray(gym.spaces.flatten(space, observation), np.float32)
