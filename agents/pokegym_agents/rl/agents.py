"""The `sb3` agent, which plays a saved policy, and the `ppo` agent, which trains between episodes."""

from pathlib import Path
from typing import Any

from pydantic import Field

from pokegym_agents.agent import Agent, Context, Info
from pokegym_agents.episode import Episode
from pokegym_agents.errors import UserSettings, needs_extra

_STATE = "ppo.safetensors"


class _SavedSettings(UserSettings):
    policy: Path
    deterministic: bool = False


class SB3(Agent):
    """Plays a policy that Stable-Baselines3 saved, and learns nothing.

    Args:
        policy: What `model.save` wrote, for any algorithm. Loading it runs code from it.
        deterministic: Whether to play the likeliest action, and not a sample.
    """

    def __init__(self, context: Context, **settings: Any) -> None:
        checked = _SavedSettings.checked(settings)
        with needs_extra("rl", "A saved policy"):
            from pokegym_agents.rl.policy import PolicyRunner, load_policy
        self._runner = PolicyRunner(load_policy(checked.policy, context), context, checked.deterministic)

    def begin(self, context: Context) -> None:
        self._runner.reset()

    def act(self, observation: Any, info: Info) -> Any:
        return self._runner.act(observation, info.get("action_mask"))


class _LearningSettings(UserSettings):
    policy: Path | None = None
    learning_rate: float = Field(default=1e-3, gt=0)
    n_epochs: int = Field(default=4, ge=1, le=1000)
    gamma: float = Field(default=0.99, ge=0, le=1)
    gae_lambda: float = Field(default=0.95, ge=0, le=1)
    clip_range: float = Field(default=0.2, gt=0)
    ent_coef: float = Field(default=0.01, ge=0)


class PPO(Agent):
    """Takes one PPO update on each episode that it has played.

    Args:
        policy: A saved PPO or MaskablePPO model to start from, in place of MaskablePPO's default network.
        learning_rate, n_epochs, gamma, gae_lambda, clip_range, ent_coef: As in Stable-Baselines3.
    """

    def __init__(self, context: Context, **settings: Any) -> None:
        checked = _LearningSettings.checked(settings)
        with needs_extra("rl", "PPO"):
            from pokegym_agents.rl.policy import PolicyRunner, PPOTrainer, load_policy, new_policy
        policy = load_policy(checked.policy, context) if checked.policy else new_policy(context)
        self._trainer = PPOTrainer(policy, checked.model_dump(exclude={"policy"}))
        self._runner = PolicyRunner(policy, context, deterministic=False)

    def begin(self, context: Context) -> None:
        self._masks: list[Any] = []

    def act(self, observation: Any, info: Info) -> Any:
        self._masks.append(info.get("action_mask"))
        return self._runner.act(observation, self._masks[-1])

    def learn(self, episode: Episode) -> None:
        self._trainer.update(episode.steps, self._masks)

    def save(self, folder: Path) -> None:
        self._trainer.save(folder / _STATE)

    def load(self, folder: Path) -> None:
        self._trainer.load(folder / _STATE)
