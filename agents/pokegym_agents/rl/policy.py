"""Makes, loads, plays and trains a Stable-Baselines3 policy."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableRolloutBuffer
from sb3_contrib.common.maskable.policies import (
    MaskableActorCriticCnnPolicy,
    MaskableActorCriticPolicy,
    MaskableMultiInputActorCriticPolicy,
)
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import DictRolloutBuffer, RolloutBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.preprocessing import is_image_space, is_image_space_channels_first
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecTransposeImage

from pokegym_agents.agent import Context
from pokegym_agents.episode import Step
from pokegym_agents.errors import SetupError
from pokegym_agents.seeding import seeded_torch, torch_threads
from pokegym_agents.tensor_files import open_tensors, pack_tensors

_MOST_INPUTS = 200_000
"""The most numbers in an observation. The default network has about 5 parameters for each."""
_UNUSED_RATE = ConstantSchedule(0)


class PolicyRunner:
    """Chooses actions with a policy, and carries a recurrent one's hidden state between steps."""

    def __init__(self, policy: BasePolicy, context: Context, deterministic: bool) -> None:
        self._policy, self._context, self._deterministic = policy, context, deterministic
        self.reset()

    def reset(self) -> None:
        self._state: Any = None

    def act(self, observation: Any, mask: Any) -> Any:
        if mask is not None and not isinstance(self._policy, MaskableActorCriticPolicy):
            self._context.warn("The policy cannot be kept to the legal moves. MaskablePPO's can.")
        action, self._state = self._policy.predict(
            observation, self._state, deterministic=self._deterministic, **_mask_keywords(self._policy, mask)
        )
        return action.item() if action.ndim == 0 else action


def _mask_keywords(policy: BasePolicy, mask: Any) -> dict[str, Any]:
    """Return the keywords that keep a policy to the legal actions, if it is of a kind that takes them."""
    if mask is None or not isinstance(policy, MaskableActorCriticPolicy):
        return {}
    return {"action_masks": np.array(mask, bool)}


def load_policy(path: Path, context: Context) -> BasePolicy:
    """Load the policy of any algorithm's saved model, or raise `SetupError` if its spaces do not fit."""
    if not path.expanduser().is_file():
        raise SetupError(f"There is no file at {path}. Give `policy` the .zip file that `model.save` wrote.")
    try:
        data, parameters, _ = load_from_zip_file(path.expanduser(), device="cpu")
        assert data is not None
        keywords = data["policy_kwargs"] | ({"use_sde": True} if data["use_sde"] else {})
        keywords.pop("device", None)
        policy: BasePolicy = data["policy_class"](
            data["observation_space"], data["action_space"], _UNUSED_RATE, **keywords
        )
        policy.load_state_dict(cast(dict[str, Any], parameters["policy"]))
    except Exception as error:  # The file's own code may raise anything.
        raise SetupError(
            f"{path} cannot be loaded: {error!r:.200}. It must be what `model.save` wrote, and any class "
            "of your own that it names must be importable."
        ) from error
    # An on-policy algorithm keeps this only under VecNormalize, whose statistics are in another file.
    if "n_steps" in data and "buffer_size" not in data and data.get("_last_original_obs") is not None:
        context.warn(
            f"{path.name} was trained under VecNormalize. If that scaled its observations, it plays badly "
            "unless one of its `wrappers` does the same."
        )
    for kind, trained, given in (
        ("observations", policy.observation_space, _channels_first(context.observation_space)),
        ("actions", policy.action_space, context.action_space),
    ):
        if _outline(trained) != _outline(given):
            raise SetupError(
                f"{path} has the {kind} {_outline(trained)}, but here they are {_outline(given)}. "
                "Give this agent the `env_options` and `wrappers` that it was trained with."
            )
    return policy


def new_policy(context: Context) -> BasePolicy:
    """Return SB3's default network for these spaces, with weights that follow from `context.rng`."""
    space = _channels_first(context.observation_space)
    kind: Any = MaskableActorCriticCnnPolicy if is_image_space(space) else MaskableActorCriticPolicy
    kind = MaskableMultiInputActorCriticPolicy if isinstance(space, spaces.Dict) else kind
    parts = space.values() if isinstance(space, spaces.Dict) else [space]
    if any(isinstance(part, spaces.Text) for part in parts):
        raise SetupError("PPO has no network that reads text. Give it views that are all pictures.")
    if (inputs := sum(math.prod(part.shape or ()) for part in parts)) > _MOST_INPUTS:
        raise SetupError(
            f"An observation has {inputs:,} numbers, and the limit for a new network is {_MOST_INPUTS:,}. "
            "Give a smaller --resolution, such as 64x36."
        )
    try:
        with torch_threads(1), seeded_torch(int(context.rng.integers(2**63))):
            return cast(BasePolicy, kind(space, context.action_space, _UNUSED_RATE))
    except (NotImplementedError, AssertionError, RuntimeError) as error:
        raise SetupError(
            f"PPO has no network for {_outline(space)} and {context.action_space}. It needs discrete "
            "actions, and observations that are numbers, or images of at least 36x36."
        ) from error


def _channels_first(space: gym.Space[Any]) -> gym.Space[Any]:
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(name, _channels_first(part)) for name, part in space.items()])
    if isinstance(space, spaces.Box) and is_image_space(space) and not is_image_space_channels_first(space):
        return VecTransposeImage.transpose_space(space)
    return space


def _outline(space: gym.Space[Any]) -> str:
    if isinstance(space, spaces.Dict):
        return ", ".join(f"{name} {_outline(space[name])}" for name in sorted(space))
    return str(space.shape) if isinstance(space, spaces.Box) else str(space)


class PPOTrainer:
    """Updates a PPO or MaskablePPO policy in place, from one finished episode at a time."""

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
        model.rollout_buffer = self._fill_buffer(steps, masks)
        model.set_logger(Logger(None, []))
        model.train()

    def _fill_buffer(self, steps: Sequence[Step], masks: Sequence[Any]) -> Any:
        policy: Any = self._policy
        is_maskable = isinstance(policy, MaskableActorCriticPolicy)
        kind: Any = MaskableRolloutBuffer if is_maskable else RolloutBuffer
        if isinstance(policy.observation_space, spaces.Dict):
            kind = MaskableDictRolloutBuffer if is_maskable else DictRolloutBuffer
        discounts = {name: self._settings[name] for name in ("gamma", "gae_lambda")}
        buffer = kind(len(steps), policy.observation_space, policy.action_space, "cpu", **discounts)
        for number, (step, mask) in enumerate(zip(steps, masks, strict=True)):
            seen, _ = policy.obs_to_tensor(step.observation)
            action, legal = np.array([step.action]), _mask_keywords(policy, mask)
            with torch.no_grad():
                value, log_probability, _ = policy.evaluate_actions(seen, torch.as_tensor(action), **legal)
            arrays = {key: seen[key].numpy() for key in seen} if isinstance(seen, dict) else seen.numpy()
            buffer.add(arrays, action, [step.reward], [number == 0], value, log_probability, **legal)
        # A spent budget ends a task as surely as a loss does, so nothing is owed after either.
        buffer.compute_returns_and_advantage(torch.zeros(1), np.ones(1, bool))
        return buffer

    def save(self, path: Path) -> None:
        """Write the policy's weights and Adam's moments."""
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
