"""The order of a trial's learning episodes and evaluations."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pokegym_agents.agent import Phase
from pokegym_lab.families import Task


class PlannedEpisode(NamedTuple):
    """One episode of a trial, before it is played."""

    phase: Phase
    task: Task | None
    number: int
    """Its place among the task's learning episodes, or among the task's episodes of one evaluation."""
    learned_from: int
    """The learning episodes before it, on any task."""
    experience: int
    """The learning episodes that the schedule has given to its own task by then."""
    is_final: bool = False
    """Whether it belongs to the last evaluation."""

    @property
    def task_id(self) -> str:
        return self.task.id if self.task else ""


@dataclass(frozen=True)
class Schedule:
    """`episodes` learning episodes on each of `learn_on` in turn, and evaluations on each of `eval_on`.

    There is an evaluation at the end, and one after each number of learning episodes in `eval_at`.
    A game with no tasks has the one task None.
    """

    learn_on: tuple[Task | None, ...]
    eval_on: tuple[Task | None, ...]
    episodes: int
    eval_episodes: int
    eval_at: tuple[int, ...]

    @property
    def learning_episodes(self) -> int:
        return len(self.learn_on) * self.episodes

    @property
    def evaluation_size(self) -> int:
        return len(self.eval_on) * self.eval_episodes

    @property
    def has_unseen_tasks(self) -> bool:
        return any(task not in self.learn_on for task in self.eval_on)

    @property
    def most_episodes(self) -> int:
        return self.learning_episodes + (len(self.eval_at) + 1) * self.evaluation_size

    def planned(self, *, skips_learning: bool = False) -> Iterator[PlannedEpisode]:
        """Yield the episodes in order. An agent that skips the learning has only the last evaluation."""
        experience: Counter[str] = Counter()
        played, points = 0, set(self.eval_at)
        for task in (task for task in self.learn_on for _ in range(self.episodes)):
            name = task.id if task else ""
            if not skips_learning:
                yield from self._evaluation(played, experience) if played in points else ()
                yield PlannedEpisode("learn", task, experience[name], played, experience[name])
                played += 1
            experience[name] += 1
        yield from (each._replace(is_final=True) for each in self._evaluation(played, experience))

    def _evaluation(self, learned_from: int, experience: Counter[str]) -> Iterator[PlannedEpisode]:
        for task in self.eval_on:
            for number in range(self.eval_episodes):
                yield PlannedEpisode("eval", task, number, learned_from, experience[task.id if task else ""])
