"""One stored episode, and its frames, which are rebuilt from its seed and actions."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from pokegym_agents import SetupError
from pokegym_lab.analysis.pooling import episodes_of_participant
from pokegym_lab.families import Family
from pokegym_lab.families.registry import family_class, make_env, stored_family
from pokegym_lab.storage.records import EpisodeRecord, reset_options
from pokegym_lab.storage.run_folder import RunFolder
from pokegym_lab.storage.study_folder import ParticipantFolder, StudyFolder, StudyRecord
from pokegym_lab.storage.trial_folder import TrialFolder


@dataclass(frozen=True)
class StoredEpisode:
    """One episode of a trial or of a participant, with all that it takes to play it again."""

    record: EpisodeRecord
    number: int
    agent: str
    player: str
    """Which of the agent's trials, or which participant."""
    make_name: str
    """The name that `gym.make` needs."""
    family: Family
    """Its options are the keywords of `gym.make`, the task included."""
    folder: Path

    @property
    def env(self) -> str:
        return self.family.env_id

    def observations(self, **env_options: Any) -> Iterator[Any]:
        """Yield the first observation, and one after each primitive action.

        Raise `SetupError` as soon as the game is seen to go another way than it did.
        """
        if self.family.is_real_time:
            raise SetupError(
                "A game in a window, or any other in real time, never plays the same way twice, "
                "so its frames cannot be rebuilt."
            )
        went_astray = SetupError(
            f"{self.env} did not play as it did in the run, so these are not its frames."
        )
        episode = self.record
        self._refuse_if_nondeterministic()  # Before it can ask for a simulator that would be no help.
        real = make_env(self.make_name, **{**self.family.options, **env_options})
        with self.family.disguised(real, episode.decoy) as env:
            self._refuse_if_nondeterministic()  # Someone else's game has only now been registered.
            observation, info = env.reset(seed=episode.seed, options=reset_options(episode.variant))
            yield observation
            rewards, terminated, truncated = 0.0, False, False
            for action in episode.primitive_actions:
                if terminated or truncated:
                    raise went_astray
                action = np.array(action, env.action_space.dtype) if isinstance(action, list) else action
                observation, reward, terminated, truncated, info = env.step(action)
                rewards += float(reward)
                yield observation
            is_measured = math.isfinite(episode.score) and not episode.failure
            if is_measured and not math.isclose(info.get("score", rewards), episode.score):
                raise went_astray

    def _refuse_if_nondeterministic(self) -> None:
        if not is_replayable(self.family):
            raise SetupError(f"{self.env} is not deterministic, so its frames cannot be rebuilt.")


def is_replayable(family: Family) -> bool:
    """Whether the same seed and actions always give the same frames."""
    return not (family.is_real_time or ((spec := gym.registry.get(family.env_id)) and spec.nondeterministic))


def open_episode(folder: Path, number: int | None) -> StoredEpisode:
    """Read an episode from the folder of a trial or of a participant. With no `number`, read the last."""
    # The holder is read first, so that a later format is not taken for damage.
    if ParticipantFolder(folder).record_path.exists():
        return _open_game(StudyFolder(_holder(folder, 2, "study.json")).read(), folder, number)
    own = TrialFolder(folder)
    if not own.record_path.exists():
        raise SetupError(
            f"{folder} is not the folder of a trial or a participant. Name one such as "
            "RUN/trials/ENV/AGENT/TASK-0, or copy the command from the report."
        )
    run = RunFolder(_holder(folder, 4, "run.json"))
    envs, trial = run.read_record().envs, own.read_record()
    assert trial is not None
    found = list(itertools.islice(own.episodes(number), 1)) if number is not None else []
    number, episode = (number or 0, found[0]) if found else _pick(list(own.episodes()), number, folder)
    options = trial.env_options
    if task := episode.task or trial.task:
        options["task"] = file if (file := run.task_path(task)).exists() else task
    player = f"{task}, trial {trial.trial}".removeprefix(", ")
    family = stored_family(trial.env, envs[trial.env], options)
    return StoredEpisode(episode, number, trial.agent, player, envs[trial.env].name, family, folder)


def _open_game(study: StudyRecord, folder: Path, number: int | None) -> StoredEpisode:
    number, episode = _pick(list(episodes_of_participant(folder)), number, folder)
    if not (participant := ParticipantFolder(folder).read()):
        raise SetupError(f"The participant in {folder} has just withdrawn.")
    family = family_class(participant.env)(participant.env, study.options, {})
    player = f"participant {participant.code}"
    return StoredEpisode(episode, number, study.label, player, participant.env, family, folder)


def _holder(folder: Path, levels: int, record: str) -> Path:
    holder = folder.resolve().joinpath(*[".."] * levels).resolve()
    if not (holder / record).is_file():
        raise SetupError(
            f"{folder} is not in its place under a {record}. Copy the whole run or study folder."
        )
    return holder


def _pick(episodes: list[EpisodeRecord], number: int | None, folder: Path) -> tuple[int, EpisodeRecord]:
    if not episodes:
        raise SetupError(f"{folder} has no finished episode yet.")
    if number is not None and number >= len(episodes):
        raise SetupError(f"{folder} has no episode {number}. Give --episode from 0 to {len(episodes) - 1}.")
    number = len(episodes) - 1 if number is None else number
    return number, episodes[number]
