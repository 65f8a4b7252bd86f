"""The trials that an experiment comes to."""

import importlib.metadata
import inspect
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from _pokegym.validation import suggest
from game_envs.catalog import evaluator_class, is_board_game
from pokegym_agents import SetupError
from pokegym_agents.agent import Env
from pokegym_env.alfred.env import AlfredEnv
from pokegym_env.alfred.tasks import AlfredTask
from pokegym_env.desktop.profile import load_profile
from pokegym_env.env import PokeGymEnv
from pokegym_env.tasks import load_task, suite
from pokegym_env.tasks.catalogue import DIFFICULTIES, TASKS_PER_TOWN
from pokegym_env.tasks.task import AnyTask, DesktopTask
from pokegym_lab.entrant import Entrant
from pokegym_lab.experiment import DEFAULT_TIME_LIMIT, Experiment
from pokegym_lab.fingerprint.agents import environment_digests, note_played
from pokegym_lab.fingerprint.built_in import commit
from pokegym_lab.fingerprint.digests import digest
from pokegym_lab.lineup import line_up
from pokegym_lab.seeds import derive_seed
from pokegym_lab.stored.cap import Limit
from pokegym_lab.stored.files import checksum
from pokegym_lab.stored.records import SAVE, TIME_LIMIT, TrialRecord

_MAX_TRIALS = 1_000_000
_VERSION = importlib.metadata.version("pokegym-env")


def make_env(env_id: str, **options: Any) -> Env:
    """Call `gym.make`, and turn an unknown id or a bad keyword into a `SetupError`."""
    try:
        return gym.make(env_id, **options)
    except (gym.error.Error, ImportError, TypeError, ValueError) as error:
        # Gymnasium appends every keyword to a TypeError, and a task is pages long.
        cause = str(error).partition(" was raised from the environment creator")[0]
        raise SetupError(f"Cannot make {env_id}: {_name_nearest_keyword(cause, env_id)}") from error


def _name_nearest_keyword(cause: str, env_id: str) -> str:
    unknown = re.search(r"unexpected keyword argument '(.*?)'", cause)
    spec = gym.registry.get(env_id.rpartition(":")[2])
    if not (unknown and spec and spec.entry_point):
        return cause
    creator = spec.entry_point if callable(spec.entry_point) else load_env_creator(spec.entry_point)
    known = [*inspect.signature(creator).parameters, "max_episode_steps"]
    return f"it has no keyword {unknown[1]!r}. {suggest(unknown[1], known)}"


@dataclass(frozen=True)
class Arena:
    """An environment with its options, and one task if it has tasks."""

    name: str
    """As `gym.make` needs it, with any module in front."""
    id: str
    """As it is registered, with its version."""
    options: Mapping[str, Any]
    metrics: Mapping[str, Any]
    task: AnyTask | AlfredTask | None
    task_digest: str | None
    code: dict[str, str]
    """The digests of what the user has made of it: its modules, or a profile and a save."""

    @property
    def task_id(self) -> str:
        return self.task.id if self.task else ""

    @property
    def category(self) -> str:
        return self.task.category if self.task else ""


@dataclass(frozen=True)
class Trial:
    """One fresh agent on one task: its learning episodes, then one evaluation episode."""

    arena: Arena
    entrant: Entrant
    number: int
    episodes: int
    root_seed: int
    time_limit: Limit

    def __str__(self) -> str:
        return f"{self.entrant.label}, {self.arena.task_id or self.arena.id} #{self.number}"

    @property
    def key(self) -> tuple[str, str, str, int]:
        return self.arena.id, self.entrant.label, self.arena.task_id, self.number

    @property
    def block(self) -> tuple[str, str, int]:
        """The trials of a block differ only in their agent."""
        return self.arena.id, self.arena.task_id, self.number

    @property
    def series(self) -> tuple[str, str]:
        """The trials of a series are one agent's in one environment."""
        return self.arena.id, self.entrant.label

    @property
    def env_options(self) -> dict[str, Any]:
        return {**self.arena.options, **self.entrant.env_options}

    def learning_episodes(self, *, learns: bool) -> int:
        # A task is scored by its evaluation episode alone. Other games are also read as learning curves,
        # on which an agent that does not learn is the control.
        return self.episodes if learns or self.arena.task is None else 0

    def make_env(self) -> Env:
        task = {"task": self.arena.task} if self.arena.task else {}
        return make_env(self.arena.name, **self.env_options | task)

    def seed(self, purpose: str, episode: int = 0) -> int:
        """Derive a seed. The agent plays no part in it, so all agents meet the same episodes."""
        return derive_seed(self.root_seed, self.arena.task_id, self.number, purpose, episode)

    def record(self, **fields: Any) -> TrialRecord:
        return TrialRecord(
            env=self.arena.id,
            agent=self.entrant.label,
            task=self.arena.task_id,
            trial=self.number,
            privileged=self.entrant.is_privileged,
            settings=self._settings(),
            code=self.entrant.code | self.arena.code,
            version=_VERSION,
            commit=commit(),
            **fields,
        )

    def _settings(self) -> dict[str, Any]:
        return {
            "episodes": self.episodes,
            "seed": self.root_seed,
            **({} if self.time_limit == DEFAULT_TIME_LIMIT else {TIME_LIMIT: self.time_limit}),
            **({"task": self.arena.task_digest} if self.arena.task else {}),
            **{f"env {key}": value for key, value in self.env_options.items()},
            **{f"metrics {key}": value for key, value in self.arena.metrics.items()},
            **self.entrant.identity,
        }


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    arenas: list[Arena]
    entrants: list[Entrant]

    @classmethod
    def of(cls, experiment: Experiment) -> Self:
        """Raise `SetupError` if an agent, an environment or a task is unknown."""
        arenas = [arena for name in experiment.env for arena in _arenas(name, experiment)]
        entrants = line_up(experiment)
        if (experiment.tasks or experiment.suite) and not any(arena.task for arena in arenas):
            raise SetupError(f"{experiment.env[0]} has no tasks. Leave out the tasks and the suite.")
        if experiment.metrics and not any(arena.metrics for arena in arenas):
            raise SetupError("Only the board games' metrics have settings. Leave out metrics.")
        _refuse_repeats("agent", [entrant.label for entrant in entrants])
        _refuse_repeats("task or environment", [arena.task_id or arena.id for arena in arenas])
        if (count := len(arenas) * len(entrants) * experiment.trials) > _MAX_TRIALS:
            raise SetupError(
                f"This comes to {count:,} trials, and the limit is {_MAX_TRIALS:,}. Ask for fewer."
            )
        return cls(experiment, arenas, entrants)

    def __len__(self) -> int:
        return len(self.arenas) * len(self.entrants) * self.experiment.trials

    def examples(self) -> list[Trial]:
        """A trial of each agent in each environment."""
        arenas = {arena.id: arena for arena in self.arenas}.values()
        return [self._trial(arena, each, 0) for arena in arenas for each in self.entrants]

    def trials(self) -> Iterator[Trial]:
        """Block by block."""
        for number in range(self.experiment.trials):
            for arena in self.arenas:
                for entrant in self.entrants:
                    yield self._trial(arena, entrant, number)

    def _trial(self, arena: Arena, entrant: Entrant, number: int) -> Trial:
        experiment = self.experiment
        return Trial(arena, entrant, number, experiment.episodes, experiment.seed, experiment.time_limit)

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Surround any play in this process, where an agent may import modules and change variables."""
        try:
            yield
        finally:
            for entrant in self.entrants:
                note_played(entrant.agent_class, entrant.fingerprint)


def _arenas(name: str, experiment: Experiment) -> list[Arena]:
    options = _for_env(experiment.env_options, name, experiment)
    with make_env(name, **options) as env:
        assert env.spec is not None
        env_id, tasks = env.spec.id, _tasks_for(env.unwrapped, options, experiment)
        code = environment_digests([name.rpartition(":")[0], type(env.unwrapped).__module__])
    metrics = _for_env(experiment.metrics, name, experiment) if is_board_game(env_id) else {}
    if metrics:
        _check_metrics(env_id, metrics)
    if tasks is None:
        return [Arena(name, env_id, options, metrics, None, None, code)]
    if "task" in options:
        raise SetupError("A run sets the keyword `task` itself. Use --task, or `tasks` in a file.")
    for task in tasks:
        make_env(name, **options | {"task": task}).close()  # It refuses a task of another category.
    return [
        Arena(name, env_id, options, metrics, task, _digest_of(task), code | _game_of(task, options))
        for task in tasks
    ]


def _digest_of(task: AnyTask | AlfredTask) -> str:
    if isinstance(task, DesktopTask) and task.save:
        task = task.model_copy(update={"save": Path(task.save.name)})  # The project's folder may be moved.
    return digest(task.to_json().encode())


def _game_of(task: AnyTask | AlfredTask, options: Mapping[str, Any]) -> dict[str, str]:
    """The digests of a game in a window: its profile, less what may be repaired in a run, and the save."""
    if options.get("backend") != "desktop":
        return {}
    repairable: Any = {"signatures": True, "window": {"title", "timeout", "patience"}}
    profile = load_profile(options["profile"]).model_dump_json(exclude=repairable, exclude_defaults=True)
    save = {SAVE: checksum(task.save)} if isinstance(task, DesktopTask) and task.save else {}
    return {"the game's profile": digest(profile.encode()), **save}


def _tasks_for(
    env: Env, options: Mapping[str, Any], experiment: Experiment
) -> Sequence[AnyTask | AlfredTask] | None:
    """None if the environment has no tasks."""
    chosen = experiment.suite or "all"
    if isinstance(env, AlfredEnv):
        return [env.tasks.load(each) for each in experiment.tasks or env.tasks.suite(chosen)]
    if isinstance(env, PokeGymEnv):
        names = experiment.tasks or [each for each in suite(chosen) if each in env.task_ids]
        if options.get("split") == "train" and not experiment.tasks:
            names = [_generated_for(each, options.get("difficulty")) for each in names]
        return [load_task(each) for each in names]
    return None


def _generated_for(benchmark_task: str, difficulty: int | None) -> str:
    """Name a training task of the same category, in a town of its own. The difficulties take turns."""
    place = suite("all").index(benchmark_task)
    category, level = benchmark_task.partition("-")[0], difficulty or DIFFICULTIES[place % len(DIFFICULTIES)]
    return f"train-{category}-{level}-{place * TASKS_PER_TOWN}"


def _for_env(options: Mapping[str, Any], name: str, experiment: Experiment) -> dict[str, Any]:
    own = options.get(name, {})
    if not isinstance(own, dict):
        raise SetupError(f"What is set for {name} must be a table of keywords, not {own!r:.40}.")
    return {key: value for key, value in options.items() if key not in experiment.env} | own


def _check_metrics(env_id: str, metrics: Mapping[str, Any]) -> None:
    try:
        evaluator_class(env_id).of(metrics)
    except ValueError as error:
        raise SetupError(f"The metrics of {env_id}: {error}") from error


def _refuse_repeats(kind: str, names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise SetupError(f"The {kind} {name!r} is given {count} times. Give each once; trials repeat it.")
