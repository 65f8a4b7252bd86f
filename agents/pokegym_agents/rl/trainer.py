"""Stable-Baselines3's PPO update, on an episode that someone else has played."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableRolloutBuffer
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import DictRolloutBuffer, RolloutBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.utils import ConstantSchedule

from pokegym_agents.episode import Step
from pokegym_agents.errors import SetupError
from pokegym_agents.rl.policy import masking
from pokegym_agents.tensor_files import open_tensors, pack_tensors


class Trainer:
    def __init__(self, policy: BasePolicy, settings: Mapping[str, Any]) -> None:
        if (
            not isinstance(policy, ActorCriticPolicy | MaskableActorCriticPolicy)
            or isinstance(policy, RecurrentActorCriticPolicy)
            or isinstance(policy.action_space, spaces.Box)
        ):
            raise SetupError("It can train only a PPO or MaskablePPO policy with discrete actions. Use sb3.")
        self._policy, self._settings = policy, settings

    def update(self, steps: Sequence[Step], masks: Sequence[Any]) -> None:
        algorithm: Any = MaskablePPO if isinstance(self._policy, MaskableActorCriticPolicy) else PPO
        # Within one episode, normalising would turn half of a lost game's moves into good ones.
        model = algorithm(
            "MlpPolicy", None, normalize_advantage=False, _init_setup_model=False, **self._settings
        )
        model.policy, model.action_space = self._policy, self._policy.action_space
        model.lr_schedule = ConstantSchedule(model.learning_rate)
        model.clip_range = ConstantSchedule(model.clip_range)
        model.rollout_buffer = self._rollout(steps, masks)
        model.set_logger(Logger(None, []))
        model.train()

    def _rollout(self, steps: Sequence[Step], masks: Sequence[Any]) -> Any:
        policy: Any = self._policy
        buffer = self._buffer(len(steps))
        for number, (step, mask) in enumerate(zip(steps, masks, strict=True)):
            seen, action, legal = (
                policy.obs_to_tensor(step.observation)[0],
                np.array([step.action]),
                masking(policy, mask),
            )
            with torch.no_grad():
                value, log_probability, _ = policy.evaluate_actions(seen, torch.as_tensor(action), **legal)
            arrays = (
                {name: part.numpy() for name, part in seen.items()}
                if isinstance(seen, dict)
                else seen.numpy()
            )
            buffer.add(arrays, action, [step.reward], [number == 0], value, log_probability, **legal)
        # A spent budget ends a task as surely as a loss does, so nothing is owed after either.
        buffer.compute_returns_and_advantage(torch.zeros(1), np.ones(1, bool))
        return buffer

    def _buffer(self, size: int) -> Any:
        policy = self._policy
        if isinstance(policy, MaskableActorCriticPolicy):
            kinds: Any = MaskableRolloutBuffer, MaskableDictRolloutBuffer
        else:
            kinds = RolloutBuffer, DictRolloutBuffer
        discounts = {name: self._settings[name] for name in ("gamma", "gae_lambda")}
        kind = kinds[isinstance(policy.observation_space, spaces.Dict)]
        return kind(size, policy.observation_space, policy.action_space, "cpu", **discounts)

    def save(self, path: Path) -> None:
        """The weights, and Adam's moments."""
        tensors = {f"policy/{name}": each for name, each in self._policy.state_dict().items()}
        for number, moments in self._policy.optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{name}": each for name, each in moments.items()}
        path.write_bytes(pack_tensors(tensors))

    def load(self, path: Path) -> None:
        groups: dict[str, dict[str, torch.Tensor]] = {}
        with open_tensors(path, f"{path} is not what ppo saved for this game and policy.") as (tensors, _):
            for key, tensor in tensors.items():
                group, _slash, name = key.partition("/")
                groups.setdefault(group, {})[name] = tensor
            self._policy.load_state_dict(groups.pop("policy"))
        optimizer, moments = self._policy.optimizer, {int(number): each for number, each in groups.items()}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
