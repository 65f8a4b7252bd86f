"""Train PPO on the city's training split, from pixels: python examples/ppo_city.py [STEPS]

It writes runs/ppo-city.zip. To evaluate that on the benchmark: pokegym run experiments/ppo-city.toml
"""

import sys
from pathlib import Path

import gymnasium as gym
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecMonitor
from torch import nn

from pokegym_agents.rl.vec_env import SB3VecEnv
from pokegym_env.wrappers.vector import InstructionVector, Odometer, OneCommand, ProgressReward

STEPS = 800_000


def make_envs():
    pixels = {"resolution": (64, 36), "views": ["front"], "quality": "fast"}
    envs = gym.make_vec("pokegym_env:PokeGym-Nav-v0", 16, split="train", difficulty=1, **pixels)
    envs = ProgressReward(Odometer(InstructionVector(OneCommand(envs), lines=8)))
    return VecMonitor(SB3VecEnv(envs))


class Senses(BaseFeaturesExtractor):
    """A small network. SB3's own is made for Atari, and shrinks a 64x36 frame to four cells."""

    def __init__(self, space):
        super().__init__(space, features_dim=128 + 32 + 32)
        self.see = nn.Sequential(
            *(nn.Conv2d(3, 16, 4, stride=4), nn.ReLU(), nn.Conv2d(16, 32, 3, stride=2), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(32 * 4 * 7, 128), nn.ReLU()),
        )
        self.read = nn.Sequential(nn.Linear(*space["instruction"].shape, 32), nn.ReLU())
        self.recall = nn.Sequential(nn.Linear(*space["odometer"].shape, 32), nn.ReLU())

    def forward(self, seen):
        # Taking off the mean makes night look more like day.
        frame = seen["front"] - seen["front"].mean(dim=(2, 3), keepdim=True)
        frame = frame / (frame.square().mean(dim=(1, 2, 3), keepdim=True).sqrt() + 0.01)
        return torch.cat([self.see(frame), self.read(seen["instruction"]), self.recall(seen["odometer"])], 1)


def train(steps):
    model = PPO(
        "MultiInputPolicy",
        make_envs(),
        learning_rate=LinearSchedule(1e-3, 1e-4, 1),
        n_steps=64,
        batch_size=256,
        n_epochs=3,
        gamma=0.95,
        gae_lambda=0.8,
        ent_coef=0.01,
        policy_kwargs={"features_extractor_class": Senses, "net_arch": [128], "activation_fn": nn.ReLU},
        seed=0,
        verbose=1,
    )
    return model.learn(steps, log_interval=20)


if __name__ == "__main__":
    Path("runs").mkdir(exist_ok=True)
    train(int(sys.argv[1]) if sys.argv[1:] else STEPS).save("runs/ppo-city.zip")
