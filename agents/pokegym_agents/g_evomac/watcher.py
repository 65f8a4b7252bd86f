"""What G-EvoMAC keeps of an episode's frames, before any pipeline has touched them."""

from typing import Any

import cv2
import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from pokegym_agents.agent import Env
from pokegym_agents.frames import Views, find_views, view_of

_BANK = 8
_ALIKE = 0.7
"""The correlation above which two thumbnails show the same sight."""


class Watcher(gym.ObservationWrapper[Any, Any, Any]):
    """Changes nothing. Counts new sights, and keeps a few frames from all through the episode."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._views = find_views(env.observation_space)
        self._seen, self._stride = 0, 1
        self._sights: list[NDArray[np.float32]] = []
        self.bank: list[Views] = []

    @property
    def new_sights(self) -> int:
        """How many frames, after the first, were like none before them."""
        return max(len(self._sights) - 1, 0)

    def observation(self, observation: Any) -> Any:
        if self._views:
            views = {view: view_of(observation, view) for view in self._views}
            self._sample(views)
            self._count(views)
        return observation

    def _sample(self, views: Views) -> None:
        """The episode's length is not known, so the stride doubles whenever the bank overflows."""
        if self._seen % self._stride == 0:
            self.bank.append({view: image.copy() for view, image in views.items()})
        if len(self.bank) > _BANK:
            self.bank, self._stride = self.bank[::2], 2 * self._stride
        self._seen += 1

    def _count(self, views: Views) -> None:
        sight = _thumbnail(views)
        if not self._sights or (np.stack(self._sights) @ sight).max() < _ALIKE:
            self._sights.append(sight)


def _thumbnail(views: Views) -> NDArray[np.float32]:
    """Of unit length and with each row centred, so that neither the light nor the horizon counts."""
    small = np.hstack([cv2.resize(image, (8, 6), interpolation=cv2.INTER_AREA) for image in views.values()])
    centred = (small - small.mean(1, keepdims=True)).astype(np.float32).ravel() + 1e-3
    return np.asarray(centred / np.linalg.norm(centred), np.float32)
