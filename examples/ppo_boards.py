"""Train MaskablePPO on a board game, and follow its move quality: python examples/ppo_boards.py Othello6-v0

It writes the model to runs/ppo-ID-OPPONENT.zip, and its test games to a CSV file beside that.
"""

import argparse
from pathlib import Path

import gymnasium as gym
import pandas as pd
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

import game_envs


class Planes(BaseFeaturesExtractor):
    """One plane for each kind of piece, since a cat is not twice a wall."""

    def __init__(self, space):
        self.pieces = range(space.low.min(), space.high.max() + 1)
        super().__init__(space, features_dim=len(self.pieces) * space.low.size)

    def forward(self, boards):
        return torch.cat([boards.flatten(1) == piece for piece in self.pieces], 1).float()


def play(model, env_id, seed):
    """Return the metrics of one game against the default opponent."""
    env, decisions, over = gym.make(env_id), [], False
    board, info = env.reset(seed=seed)
    while not over:
        action = int(model.predict(board, action_masks=info["action_mask"])[0])
        decisions.append((board, action))
        board, _, over, _, info = env.step(action)
    return {"success": info["success"], **game_envs.measure(env_id, decisions)}


def train(env_id, steps, opponent="search", games=50, checks=10):
    """Return the model, and a row for each game that it was tested with on the way."""
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env(f"game_envs:{env_id}", n_envs=64, seed=0, env_kwargs={"opponent": opponent}),
        learning_rate=1e-3,
        n_steps=32,
        batch_size=512,
        n_epochs=4,
        ent_coef=0.01,
        policy_kwargs={
            "features_extractor_class": Planes,
            "net_arch": [256, 256],
            "activation_fn": torch.nn.ReLU,
        },
        seed=0,
    )
    rows = []
    for check in range(checks + 1):
        model.learn(check * steps // checks - model.num_timesteps, reset_num_timesteps=False)
        tests = [{"steps": model.num_timesteps, **play(model, env_id, 1000 + game)} for game in range(games)]
        print(pd.DataFrame(tests, dtype=float).mean().round(3).to_dict(), flush=True)
        rows += tests
    return model, pd.DataFrame(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("env_id")
    parser.add_argument("--steps", type=int, default=400_000)
    parser.add_argument("--opponent", default="search", help="Whom it trains against.")
    arguments = parser.parse_args()
    Path("runs").mkdir(exist_ok=True)
    model, tests = train(**vars(arguments))
    model.save(f"runs/ppo-{arguments.env_id}-{arguments.opponent}.zip")
    tests.to_csv(f"runs/ppo-{arguments.env_id}-{arguments.opponent}.csv", index=False)
