"""One attempt at a trial, episode by episode."""

from collections import Counter
from collections.abc import Callable

from pokegym_agents.agent import Env, Phase
from pokegym_agents.models import Backend
from pokegym_agents.models.spec import ModelSpec, without_keys
from pokegym_agents.seeding import torch_threads
from pokegym_lab.running.calling import Recorded
from pokegym_lab.running.failures import failure_of
from pokegym_lab.running.job import Job
from pokegym_lab.running.player import Equipment, Player
from pokegym_lab.running.referee import Referee
from pokegym_lab.running.stops import CutOffStop, Halt
from pokegym_lab.running.watchdog import Watchdog
from pokegym_lab.stored.calls import CallLog
from pokegym_lab.stored.failure_log import FailureLog
from pokegym_lab.stored.files import DamageError
from pokegym_lab.stored.records import EpisodeRecord, Failure, Progress, TrialRecord

OnStep = Callable[[], None]
_DEATHS_TO_LOSE = 2
"""One death may be the machine's doing."""
_SAFE_TO_REPEAT = ("error", "overflow", "refusal", "step_limit", "quit")


class Attempt:
    """Plays the episodes that a trial's folder lacks. The agent's failures lose episodes, and end nothing."""

    def __init__(
        self, job: Job, env: Env, watchdog: Watchdog, failures: FailureLog, on_step: OnStep | None
    ) -> None:
        self._job, self._trial, self._folder = job, job.trial, job.folder
        self._env, self._watchdog, self._failures, self._on_step = env, watchdog, failures, on_step
        self._warned: set[str] = set()
        self._calls = CallLog(job.folder.calls_path)
        if self._calls.is_damaged:
            self._warn(
                f"{job.folder.calls_path} is damaged. The replies that it has lost are asked for again."
            )

    def play(self) -> TrialRecord:
        try:
            return self._play()
        except Halt as halt:
            if isinstance(halt.cause, CutOffStop):
                self._calls.forget_cut_offs()
            raise

    def _play(self) -> TrialRecord:
        progress = self._rewind()
        first = progress.episodes if progress else 0
        self._equipment = Equipment(self._trial, self._env, self._connect, self._watchdog)
        # Skipping an episode has not helped a worker that dies yet again in it.
        player = self._failures.repeated_death(_DEATHS_TO_LOSE + 1) or self._enter()
        with torch_threads(self._job.threads):
            if isinstance(player, Failure):
                self._forfeit_from(first, player)
            elif progress and not self._load(player, progress):
                self._folder.clear()
                return self._play()
            else:
                self._play_from(first, player)
        return self._conclude()

    def _play_from(self, first: int, player: Player) -> None:
        entrant, count = self._trial.entrant, player.learning_episodes
        for number in range(first, count):
            saves = entrant.defines("save") and (entrant.defines("load") or number + 1 == count)
            self._take_turn(player, "learn", number, saves=saves)
            self._job.line.ledger.check_open()
        self._take_turn(player, "eval", count, saves=False)

    def _forfeit_from(self, first: int, failure: Failure) -> None:
        count = self._trial.learning_episodes(learns=self._trial.entrant.may_learn)
        for number in range(first, count + 1):
            self._add(self._forfeit("learn" if number < count else "eval", number, failure), number)

    def _rewind(self) -> Progress | None:
        """An agent with no checkpoint starts again, and its recorded replies bring it back."""
        try:
            return self._folder.rewind()
        except DamageError as damage:
            self._warn(f"{damage.path} is damaged, so the trial is played again from its recorded replies.")
            self._folder.clear()
            return None

    def _connect(self, spec: ModelSpec) -> Backend:
        return Recorded(self._job.line.connect(spec, str(self._trial)), spec, self._calls)

    def _enter(self) -> Player | Failure:
        try:
            player = Player(self._trial, self._env, self._equipment)
        except BaseException as error:
            self._equipment.check()
            return failure_of(error)
        self._folder.write_record(self._trial.record(pilot=self._equipment.pilot_used))
        return player

    def _load(self, player: Player, progress: Progress) -> bool:
        try:
            player.load(self._folder.state_path, progress.generators)
        except BaseException as error:
            self._equipment.check()
            self._warn(
                f"{self._folder.state_path} is damaged, or the agent cannot load it, so the trial is played "
                f"again from its recorded replies. {failure_of(error).summary}"
            )
            return False
        return True

    def _take_turn(self, player: Player, phase: Phase, number: int, *, saves: bool) -> None:
        """`number` is the episode's place in the trial."""
        episode = self._episode(player, phase, number)
        self._record_any_loss(episode, number)  # At once, since the worker may not outlive the saving.
        failure = player.save(self._folder.begin_checkpoint()) if saves else None
        self._add(
            episode.model_copy(update={"learning_failure": episode.learning_failure or failure}), number
        )
        if saves and not failure:
            self._folder.end_checkpoint(number + 1, self._equipment.random_state())

    def _episode(self, player: Player, phase: Phase, number: int) -> EpisodeRecord:
        if (loss := self._failures.loss_of(number)) and loss.lost:
            if phase == "learn" and loss.failure.cause in _SAFE_TO_REPEAT:
                player.play(phase, number)  # Only to bring the agent to where it was. The loss stands.
            self._equipment.restore(loss.generators)
            return loss.lost
        if len(deaths := self._failures.deaths_in(number)) >= _DEATHS_TO_LOSE:
            return self._forfeit(phase, number, deaths[-1])
        return player.play(phase, number if phase == "learn" else 0, self._on_step)

    def _forfeit(self, phase: Phase, number: int, failure: Failure) -> EpisodeRecord:
        referee = Referee(self._trial, self._env, self._watchdog)
        return referee.forfeit(phase, number if phase == "learn" else 0, failure)

    def _record_any_loss(self, episode: EpisodeRecord, number: int) -> None:
        if episode.failure and not self._failures.loss_of(number):
            lost, generators = self._without_keys(episode), self._equipment.random_state()
            self._failures.add(number, lost.failures[0], lost=lost, generators=generators)

    def _add(self, episode: EpisodeRecord, number: int) -> None:
        self._record_any_loss(episode, number)
        episode = self._without_keys(episode)
        self._folder.add_episode(episode)
        for warning in episode.warnings:
            self._warn(warning)
        if episode.failure:
            self._warn(f"Episode {number} is lost. {episode.failure.summary}")
        if episode.learning_failure:
            self._failures.add(number, episode.learning_failure)
            self._warn(f"It failed after episode {number}. {episode.learning_failure.summary}")

    def _without_keys(self, episode: EpisodeRecord) -> EpisodeRecord:
        """An agent's notes and tracebacks can quote anything."""
        text = episode.model_dump_json()
        hidden = without_keys(text, *self._trial.entrant.models.values())
        return episode if hidden == text else EpisodeRecord.model_validate_json(hidden)

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._job.line.warn(str(self._trial), without_keys(text, *self._trial.entrant.models.values()))

    def _conclude(self) -> TrialRecord:
        episodes = self._folder.episodes() if self._failures else ()
        failures = [each for episode in episodes for each in episode.failures]
        return self._trial.record(
            status="failed" if failures else "finished",
            error=failures[0].message if failures else None,
            failures=Counter(each.cause for each in failures),
            pilot=self._equipment.pilot_used,
        )
