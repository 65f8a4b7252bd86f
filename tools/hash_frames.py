"""Hash every frame of some oracle episodes: python tools/hash_frames.py > tests/env/city/frame_hashes.json

Between them, they pass through every light, a room, a roof, dialogue, both qualities and awkward sizes.
"""

import hashlib
import json

import gymnasium as gym

EPISODES = (
    ("interact-008", (512, 288), "high"),
    ("interact-021", (160, 120), "fast"),
    ("interact-028", (131, 77), "high"),
    ("interact-032", (64, 36), "fast"),
    ("nav-032", (17, 95), "high"),
    ("locate-028", (84, 84), "fast"),
    ("train-interact-2-0", (96, 48), "fast"),
)


def digest(task: str, resolution: tuple[int, int], quality: str) -> str:
    env = gym.make("pokegym_env:PokeGym-v0", task=task, resolution=resolution, quality=quality)
    observation, info = env.reset(seed=0)
    frames, done = hashlib.sha256(info["instruction"].encode()), False
    while not done:
        observation, _, terminated, truncated, _ = env.step(env.unwrapped.oracle_action())
        frames.update(b"".join(view.tobytes() for view in observation.values()))
        done = terminated or truncated
    return frames.hexdigest()[:16]


if __name__ == "__main__":
    print(json.dumps({episode[0]: digest(*episode) for episode in EPISODES}, indent=1))
