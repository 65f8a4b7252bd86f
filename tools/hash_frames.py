"""Hash every frame of some oracle episodes: python tools/hash_frames.py > tests/env/city/frame_hashes.json

Between them, they pass through every light, a room, a roof, dialogue, both qualities and awkward sizes.
"""

import hashlib
import json

import gymnasium as gym
from misled_play import misled_episode

EPISODES = (
    ("interact-008", (512, 288), "high"),
    ("interact-021", (160, 120), "fast"),
    ("interact-028", (131, 77), "high"),
    ("interact-032", (64, 36), "fast"),
    ("nav-032", (17, 95), "high"),
    ("locate-028", (84, 84), "fast"),
    ("train-interact-2-0", (96, 48), "fast"),
)
LATENT_EPISODES = (
    ("fact-004", 1, 0),
    ("chain-004", 1, 0),
    ("rule-009", 2, 2),
    ("map-002", 3, 0),
    ("train-rule-2-0", 1, 0),
)
"""A task, the variant that the player believes in, and the true one. They end in each of the three ways."""


def digest(task: str, resolution: tuple[int, int], quality: str) -> str:
    env = gym.make("pokegym_env:PokeGym-v0", task=task, resolution=resolution, quality=quality)
    observation, info = env.reset(seed=0)
    frames, done = hashlib.sha256(info["instruction"].encode()), False
    while not done:
        observation, _, terminated, truncated, _ = env.step(env.unwrapped.oracle_action())
        frames.update(b"".join(view.tobytes() for view in observation.values()))
        done = terminated or truncated
    return frames.hexdigest()[:16]


def latent_digest(task: str, believed: int, true: int) -> str:
    views = ["front", "left", "text"]
    start, *steps = misled_episode(believed, true, task=task, resolution=(160, 90), views=views)
    frames = hashlib.sha256(start.info["instruction"].encode())
    for observation, _, _ in steps:
        frames.update(observation.pop("text").encode() + b"".join(map(bytes, observation.values())))
    return frames.hexdigest()[:16]


if __name__ == "__main__":
    digests = {episode[0]: digest(*episode) for episode in EPISODES}
    print(json.dumps(digests | {each[0]: latent_digest(*each) for each in LATENT_EPISODES}, indent=1))
