"""Playing one trial."""

import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from game_envs.catalog import is_board_game
from pokegym_agents import Agent, Context, Model, ModelError, SetupError, Step, find_agent, play_episode
from pokegym_agents.agent import Env, Phase
from pokegym_agents.models import Backend, Reply, Request, load_backend
from pokegym_env.tasks import TaskError
from pokegym_lab.boards.scoring import MoveLog
from pokegym_lab.experiment import Trial
from pokegym_lab.privileged import LAB_AGENTS, PrivilegedAgent
from pokegym_lab.records import EpisodeRecord, TrialRecord

OnStep = Callable[[Step], None]


class _OutageLatch:
    """A back end that stays failed once it has failed, so that no `except` in an agent hides an outage."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.outage: ModelError | None = None

    def complete(self, request: Request) -> Reply:
        if self.outage:
            raise self.outage
        try:
            return self._backend.complete(request)
        except ModelError as error:
            self.outage = error
            raise


def check_trial(trial: Trial) -> None:
    """Raise `SetupError` if the agent or the model cannot be loaded, or the agent refuses the game."""
    agent_class = find_agent(trial.agent, LAB_AGENTS)
    backend = _backend(trial)
    with trial.experiment.make_env(trial.task) as env:
        try:
            _make_agent(agent_class, trial, env, backend)
        except SetupError as error:
            raise SetupError(f"{trial.agent} cannot play {trial.experiment.env}. {error}") from error
        except (Exception, SystemExit):
            return  # A crash is no refusal: it fails the agent's trials, which keep the traceback.


def play_trial(trial: Trial, state_folder: Path | None = None, on_step: OnStep | None = None) -> TrialRecord:
    """Play a trial, and save what the agent learned into `state_folder`.

    A crash gives a record with its traceback. What is not the agent's doing gives no record: a model outage
    raises `ModelError`, and a task that cannot start raises `TaskError`.
    """
    agent_class = find_agent(trial.agent, LAB_AGENTS)
    latch = _backend(trial)
    episodes, error = [], None
    with trial.experiment.make_env(trial.task) as env:
        try:
            agent = _make_agent(agent_class, trial, env, latch)
            for episode in _play_episodes(agent, trial, env, state_folder, on_step):
                episodes.append(episode)
                if latch and latch.outage:
                    break
        except (ModelError, TaskError):
            raise
        except (Exception, SystemExit):
            error = traceback.format_exc()
    if latch and latch.outage:
        raise latch.outage
    return TrialRecord(
        agent=trial.agent,
        privileged=issubclass(agent_class, PrivilegedAgent),
        task=trial.task_id,
        category=trial.task.category if trial.task else "",
        trial=trial.number,
        error=error,
        episodes=episodes,
    )


def _backend(trial: Trial) -> _OutageLatch | None:
    experiment = trial.experiment
    return _OutageLatch(load_backend(experiment.model, experiment.base_url)) if experiment.model else None


def _make_agent(agent_class: type[Agent], trial: Trial, env: Env, backend: Backend | None) -> Agent:
    model = Model(backend, seed=trial.seed("model")) if backend else None
    context = Context.for_env(env, seed=trial.seed("agent"), model=model)
    return agent_class(context, env) if issubclass(agent_class, PrivilegedAgent) else agent_class(context)


def _play_episodes(
    agent: Agent, trial: Trial, env: Env, state_folder: Path | None, on_step: OnStep | None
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
        model = agent.context.model
        record = EpisodeRecord.of(episode, phase, seed, model.take_usage() if model else {})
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
