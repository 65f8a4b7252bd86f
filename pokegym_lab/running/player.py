"""One trial's agent at play. This knows nothing of files or money."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from game_envs.catalog import is_board_game
from pokegym_agents import Context, Model, Step, play_episode
from pokegym_agents.agent import Env, Phase
from pokegym_agents.models import Backend, Usage
from pokegym_agents.models.spec import ModelSpec
from pokegym_agents.seeding import seed_globals
from pokegym_env.env import PokeGymEnv
from pokegym_lab.boards.scoring import MoveLog
from pokegym_lab.plan import Trial
from pokegym_lab.running.calling import Guarded
from pokegym_lab.stored.records import EpisodeRecord
from pokegym_lab.stored.traces import Trail

Connect = Callable[[ModelSpec], Backend]


class Equipment:
    """What a trial's agent is given: its context, with its models and its random generators."""

    def __init__(self, trial: Trial, env: Env, connect: Connect) -> None:
        self._backends = {key: Guarded(connect(spec)) for key, spec in trial.entrant.models.items()}
        self._models = {key: Model(backend, seed=trial.seed(key)) for key, backend in self._backends.items()}
        self._pilot = trial.entrant.pilot()
        self.context = Context.for_env(env, seed=trial.seed("agent"), pilot=self._pilot, **self._models)

    @property
    def pilot_used(self) -> str:
        """The digest of the pilot's weights, if it played."""
        return self._pilot.digest() if self._pilot and self._pilot.used else ""

    def check(self) -> None:
        """Raise `Halt` if a model has stopped."""
        for backend in self._backends.values():
            backend.check()

    def take_usage(self) -> dict[str, Usage]:
        usage: dict[str, Usage] = {}
        for model in self._models.values():
            for role, spent in model.take_usage().items():
                usage[role] = usage.get(role, Usage()) + spent
        return usage

    def take_warnings(self) -> list[str]:
        sources = [self.context.notebook.warnings, *(backend.warnings for backend in self._backends.values())]
        warnings = set[str]().union(*sources)
        for source in sources:
            source.clear()
        return sorted(warnings)

    def random_state(self) -> list[Any]:
        return [generator.bit_generator.state for generator in self._generators()]

    def restore(self, random_state: list[Any]) -> None:
        """Go back to a checkpoint. Calls made while the agent was built were charged before that."""
        for generator, state in zip(self._generators(), random_state, strict=True):
            generator.bit_generator.state = state
        self.take_usage()

    def _generators(self) -> list[np.random.Generator]:
        models = (model.rng for model in self._models.values())
        return [self.context.rng, self.context.action_space.np_random, *models]


class Player:
    def __init__(self, trial: Trial, env: Env, equipment: Equipment) -> None:
        self._trial, self.equipment = trial, equipment
        _ = trial.entrant.agent_class  # Its file may import torch, which must happen before that is seeded.
        seed_globals(trial.seed("globals"))
        self.agent = trial.entrant.make(equipment.context, env)
        self._log = MoveLog(env, trial.arena.id, trial.env_options) if is_board_game(trial.arena.id) else None
        self._env = self._log or env

    @property
    def learning_episodes(self) -> int:
        # A task is scored by its evaluation episode alone. Other games are also read as learning curves,
        # on which an agent that does not learn is the control.
        return self._trial.episodes if self.agent.learns or self._trial.arena.task is None else 0

    def load(self, folder: Path, random_state: list[Any]) -> None:
        """The random state goes last, because an agent may draw from it while it loads."""
        self.agent.load(folder)
        self.equipment.restore(random_state)

    def play(self, phase: Phase, number: int = 0, on_step: Callable[[], None] | None = None) -> EpisodeRecord:
        def hear(step: Step) -> None:
            self.equipment.check()
            if self._log:
                self._log.settle(step)
            if on_step:
                on_step()

        seed_globals(self._trial.seed(f"globals {phase}", number))
        # Frames are kept only for `learn`, and are released on return: one episode's at most are ever held.
        seed, keep = self._trial.seed(phase, number), phase == "learn" and self.agent.learns
        episode = play_episode(
            self.agent, self._env, seed=seed, phase=phase, keep_observations=keep, on_step=hear
        )
        self.equipment.check()
        usage, warnings = self.equipment.take_usage(), self.equipment.take_warnings()
        record = EpisodeRecord.of(episode, phase, seed, usage, warnings)
        traces: dict[str, Any] = {"instruction": str(self.agent.context.instruction)}
        if isinstance(game := self._env.unwrapped, PokeGymEnv):
            traces["trail"] = Trail.of(game.trail())
        record = record.model_copy(update=traces)
        return self._log.scored(record, self._trial.arena.metrics) if self._log else record
