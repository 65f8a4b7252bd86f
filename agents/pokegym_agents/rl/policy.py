"""Making, loading and playing a Stable-Baselines3 policy."""

import math
from pathlib import Path
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import (
    MaskableActorCriticCnnPolicy,
    MaskableActorCriticPolicy,
    MaskableMultiInputActorCriticPolicy,
)
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.preprocessing import is_image_space, is_image_space_channels_first
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecTransposeImage

from pokegym_agents.agent import Context
from pokegym_agents.errors import SetupError
from pokegym_agents.seeding import seeded_torch, torch_threads

_MOST_INPUTS = 200_000
"""The default network has about 5 parameters for each."""
_UNUSED_RATE = ConstantSchedule(0)
_SET_AS_TRAINED = "Give this agent the `env_options` and `wrappers` that it was trained with."


class Player:
    def __init__(self, policy: BasePolicy, context: Context, deterministic: bool) -> None:
        self._policy, self._warnings, self._deterministic = policy, context.log.warnings, deterministic
        self.forget()

    def forget(self) -> None:
        self._memory: Any = None  # Of a recurrent policy.

    def act(self, observation: Any, mask: Any) -> Any:
        if mask is not None and not isinstance(self._policy, MaskableActorCriticPolicy):
            self._warnings.add("The policy cannot be kept to the legal moves. MaskablePPO's can.")
        action, self._memory = self._policy.predict(
            observation, self._memory, deterministic=self._deterministic, **masking(self._policy, mask)
        )
        return action.item() if action.ndim == 0 else action


def masking(policy: BasePolicy, mask: Any) -> dict[str, Any]:
    """Return the keywords that keep a policy to the legal actions, if it is of a kind that takes them."""
    if mask is None or not isinstance(policy, MaskableActorCriticPolicy):
        return {}
    return {"action_masks": np.array(mask, bool)}


def load_policy(path: Path, context: Context) -> BasePolicy:
    """The file names its policy's class, so the algorithm need not be known."""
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
                f"{_SET_AS_TRAINED}"
            )
    return policy


def new_policy(context: Context) -> BasePolicy:
    """Return SB3's default network for these spaces, with weights that follow from `context.rng`."""
    space = _channels_first(context.observation_space)
    kind: Any = MaskableActorCriticCnnPolicy if is_image_space(space) else MaskableActorCriticPolicy
    kind = MaskableMultiInputActorCriticPolicy if isinstance(space, spaces.Dict) else kind
    parts = space.values() if isinstance(space, spaces.Dict) else [space]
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
