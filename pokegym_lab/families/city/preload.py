"""Importing this draws one frame, so that workers forked afterwards share the city's code and textures."""

import contextlib

import cv2
import gymnasium as gym

cv2.setNumThreads(1)  # Threads do not survive a fork.
# An exception would end the server that workers are forked from. Any trial will meet it too, and report it.
with (
    contextlib.suppress(Exception),
    gym.make("pokegym_env:PokeGym-v0", task="nav-001", resolution=(64, 36)) as _env,
):
    _env.reset(seed=0)
    _env.step(_env.action_space.sample())
