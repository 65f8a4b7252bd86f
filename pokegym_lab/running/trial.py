"""Playing one trial into its folder, from wherever an earlier attempt stopped."""

from pokegym_lab.running.attempt import Attempt, OnStep
from pokegym_lab.running.job import Job
from pokegym_lab.running.stops import Halt, RunStopped
from pokegym_lab.running.watchdog import Watchdog
from pokegym_lab.stored.changes import changes
from pokegym_lab.stored.failure_log import FailureLog
from pokegym_lab.stored.records import Failure, TrialRecord


def play_trial(job: Job, on_step: OnStep | None = None, *, is_worker: bool = False) -> TrialRecord:
    """Play the trial to its end, whatever its agent does, and return its record.

    What is not the agent's doing is raised: `RunStopped`, a full disk, or a task that cannot start.
    """
    trial, folder = job.trial, job.folder
    with folder.lock():
        earlier = folder.read_record()
        if earlier and earlier.has_ended:
            return earlier
        job.line.ledger.check_open()
        job.line.ledger.forfeit(str(trial))
        if changed := trial.entrant.changed_parts():
            raise RunStopped(
                f"A file of {trial.entrant.label} was changed during the run: {changed[0]}. "
                "Put it back. If the agent writes to that file, give it the name of a folder instead."
            )
        begun = trial.record()
        failures = FailureLog(folder.failures_path, begun.attempt)
        is_same = earlier and not changes(earlier, begun)
        if is_same and (last_words := folder.crash_log.read()):
            failures.add(folder.count_episodes(), Failure(cause="death", message=last_words))
        if not (is_same and trial.entrant.defines("load")):
            folder.clear()
        folder.write_record(begun)
        try:
            with folder.crash_log.opened() as crash_log, trial.make_env() as env:
                watchdog = Watchdog(trial.time_limit, crash_log, may_exit=is_worker)
                record = Attempt(job, env, watchdog, failures, on_step).play()
        except Halt as halt:
            raise halt.cause from None
        folder.write_record(record)
        return record
