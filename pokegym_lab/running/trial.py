"""Playing one trial."""

import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from game_envs.catalog import is_board_game
from pokegym_agents import Agent, ModelError, SetupError, Step, play_episode
from pokegym_agents.agent import Env, Phase
from pokegym_env.tasks import TaskError
from pokegym_lab.backbones import Backbones
from pokegym_lab.boards.scoring import MoveLog
from pokegym_lab.entrant import Entrant
from pokegym_lab.experiment import Trial
from pokegym_lab.privileged import PrivilegedAgent
from pokegym_lab.records import EpisodeRecord, TrialRecord

OnStep = Callable[[Step], None]


def check_trial(trial: Trial) -> None:
    """Raise `SetupError` if the agent or the model cannot be loaded, or the agent refuses the game."""
    entrant, backbones = Entrant.find(trial.agent), Backbones(trial)
    with trial.experiment.make_env(trial.task) as env:
        try:
            entrant.check(backbones.context(env), env)
        except SetupError as error:
            raise SetupError(f"{trial.agent} cannot play {trial.experiment.env}. {error}") from error
        except (Exception, SystemExit):
            return  # A crash is no refusal: it fails the agent's trials, which keep the traceback.


def play_trial(trial: Trial, state_folder: Path | None = None, on_step: OnStep | None = None) -> TrialRecord:
    """Play a trial, and save what the agent learned into `state_folder`.

    A crash gives a record with its traceback. What is not the agent's doing gives no record: a model outage
    raises `ModelError`, and a task that cannot start raises `TaskError`.
    """
    entrant, backbones = Entrant.find(trial.agent), Backbones(trial)
    episodes, error = [], None
    with trial.experiment.make_env(trial.task) as env:
        try:
            agent = entrant.make(backbones.context(env), env)
            for episode in _play_episodes(agent, trial, env, backbones, state_folder, on_step):
                episodes.append(episode)
                if backbones.outage:
                    break
        except (ModelError, TaskError):
            raise
        except (Exception, SystemExit):
            error = traceback.format_exc()
    if backbones.outage:
        raise backbones.outage
    return TrialRecord(
        agent=trial.agent,
        privileged=issubclass(entrant.agent_class, PrivilegedAgent),
        pilot=backbones.pilot_used,
        task=trial.task_id,
        category=trial.task.category if trial.task else "",
        trial=trial.number,
        error=error,
        episodes=episodes,
    )


def _play_episodes(
    agent: Agent,
    trial: Trial,
    env: Env,
    backbones: Backbones,
    state_folder: Path | None,
    on_step: OnStep | None,
) -> Iterator[EpisodeRecord]:
    log = MoveLog(env, trial.experiment.env) if is_board_game(trial.experiment.env) else None

    def hear(step: Step) -> None:
        if log:
            log.settle(step)
        if on_step:
            on_step(step)

    def play(phase: Phase, number: int) -> EpisodeRecord:
        # Frames are kept only for `learn`, and are released on return: one episode's at most are ever held.
        seed, keep = trial.seed(phase, number), phase == "learn" and agent.learns
        episode = play_episode(
            agent, log or env, seed=seed, phase=phase, keep_observations=keep, on_step=hear
        )
        record = EpisodeRecord.of(episode, phase, seed, backbones.take_usage())
        return log.scored(record) if log else record

    # A task is scored by its evaluation episode alone. Other games are also read as learning curves,
    # on which an agent that does not learn is the control.
    if agent.learns or trial.task is None:
        for number in range(trial.experiment.episodes):
            yield play("learn", number)
    if state_folder and type(agent).save is not Agent.save:
        state_folder.mkdir(parents=True, exist_ok=True)
        agent.save(state_folder)
    yield play("eval", 0)
