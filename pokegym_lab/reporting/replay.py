"""Rebuilding an episode's frames from its seed and actions."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pokegym_agents import SetupError
from pokegym_lab.plan import make_env
from pokegym_lab.reporting.pooling import Run
from pokegym_lab.stored.trial_folder import TrialFolder


def replay(run: Run, folder: TrialFolder, number: int, env_options: Mapping[str, Any]) -> Iterator[Any]:
    """Raise `SetupError` as soon as the game is seen to go another way than it did."""
    trial = folder.read_record()
    assert trial is not None
    episode = next(itertools.islice(folder.episodes(), number, None))
    options = {
        key.removeprefix("env "): each for key, each in trial.settings.items() if key.startswith("env ")
    }
    if options.get("backend") == "desktop":
        raise SetupError(
            "A game in a window never plays the same way twice, so its frames cannot be rebuilt."
        )
    if trial.task:
        file = run.folder.task_path(trial.task)
        options["task"] = file if file.exists() else trial.task
    went_astray = SetupError(f"{trial.env} did not play as it did in the run, so these are not its frames.")
    with make_env(run.record.envs[trial.env].name, **{**options, **env_options}) as env:
        if env.spec and env.spec.nondeterministic:
            raise SetupError(f"{trial.env} is not deterministic, so its frames cannot be rebuilt.")
        observation, info = env.reset(seed=episode.seed)
        yield observation
        rewards, terminated, truncated = 0.0, False, False
        for action in episode.primitive_actions:
            if terminated or truncated:
                raise went_astray
            action = np.array(action, env.action_space.dtype) if isinstance(action, list) else action
            observation, reward, terminated, truncated, info = env.step(action)
            rewards += float(reward)
            yield observation
        if math.isfinite(episode.score) and not math.isclose(info.get("score", rewards), episode.score):
            raise went_astray
