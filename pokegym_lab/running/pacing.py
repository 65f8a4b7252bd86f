"""When to begin another block, so that a cap is spent on whole blocks and not on many halves."""

from collections.abc import Collection, Sequence

from pokegym_agents.models import Usage
from pokegym_lab.plan import Trial
from pokegym_lab.stored.books import Books
from pokegym_lab.stored.trial_folder import TrialFolder

_STEPS = 30
"""A guess for an episode of a game that has no budget."""


class Pacer:
    """Learns what each agent's trials cost. Until it has seen one, it expects a dear call at each step."""

    def __init__(self) -> None:
        self._seen: dict[tuple[str, str], tuple[Usage, int]] = {}

    def note(self, trial: Trial, folder: TrialFolder) -> None:
        total, count = self._seen.get(trial.series, (Usage(), 0))
        usages = (usage for episode in folder.episodes() for usage in episode.usage.values())
        self._seen[trial.series] = sum(usages, total), count + 1

    def admits(self, block: Sequence[Trial], running: Collection[Trial], books: Books) -> bool:
        expected = sum(self._share(trial, books) for trial in (*block, *running))
        return not running or books.cap.share(books.charged) + expected <= 1

    def _share(self, trial: Trial, books: Books) -> float:
        if trial.series in self._seen:
            total, count = self._seen[trial.series]
            return books.cap.share(total) / count
        calls = (trial.episodes + 1) * (trial.arena.task.budget if trial.arena.task else _STEPS)
        backbone = trial.entrant.models.get("model")
        return calls * books.cap.share(books.account_of(backbone).largest) if backbone else 0
