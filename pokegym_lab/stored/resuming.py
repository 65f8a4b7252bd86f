"""The rules for carrying a run on: which trials stand, which are played again, and what is refused."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pokegym_agents import SetupError
from pokegym_lab.plan import Plan, Trial
from pokegym_lab.stored.calls import read_calls
from pokegym_lab.stored.changes import changes, is_about_backbone
from pokegym_lab.stored.failure_log import FailureLog
from pokegym_lab.stored.files import DamageError, size_of
from pokegym_lab.stored.records import TIME_LIMIT, RunRecord, TrialRecord
from pokegym_lab.stored.run_folder import RunFolder
from pokegym_lab.stored.trial_folder import TrialFolder

_Key = tuple[str, str, str, int]
"""A trial's environment, agent, task and number."""


@dataclass(frozen=True)
class _Work:
    """A stored trial that has been played, paid for or checkpointed, and so binds its settings."""

    folder: TrialFolder
    record: TrialRecord

    @property
    def has_failed(self) -> bool:
        return self.record.status == "failed" or (
            not self.record.has_ended and bool(FailureLog(self.folder.failures_path, self.record.attempt))
        )


@dataclass
class Stock:
    """What a command has to do in a run folder."""

    pending: list[Trial] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    replaced: list[tuple[TrialFolder, bool]] = field(default_factory=list)
    """Those whose work is outdated or damaged, and whether the failures of each stay in force."""
    unstamped: list[tuple[TrialFolder, TrialRecord]] = field(default_factory=list)
    """Those with no fingerprint, and their records with today's, so that later edits are noticed."""

    def prepare(self) -> None:
        for folder, keep_failures in self.replaced:
            with folder.lock():
                folder.set_aside(keep_failures=keep_failures)
        for folder, record in self.unstamped:
            folder.write_record(record)


def take_stock(run: RunFolder, plan: Plan) -> Stock:
    """Raise `SetupError` if the plan would mix with other code or settings. Nothing is written."""
    run.refuse_strangers()
    if not run.exists():
        return Stock(list(plan.trials()))
    old, work = run.read_record(), _work_in(run)
    planned = {trial.key: trial for trial in plan.trials()}
    conflicts = {key: list(_conflicts(each, planned[key])) for key, each in work.items() if key in planned}
    # An agent that has failed in every trial has no result to protect, and is about to be mended or dropped.
    proven = {each.record.agent for each in work.values() if not each.has_failed}
    refused = {text for (_, agent, *_), texts in conflicts.items() if agent in proven for text in texts}
    unplanned = (each.record for key, each in work.items() if key not in planned)
    dropped = {_why_unplanned(record, old, plan) for record in unplanned if record.agent in proven}
    if dropped or (refused and not plan.experiment.overwrite):
        raise _refusal(run, refused, dropped)
    return _sort_out(work, planned, conflicts)


def _sort_out(work: dict[_Key, _Work], planned: dict[_Key, Trial], conflicts: dict[_Key, list[str]]) -> Stock:
    """All of a changed agent's trials are replaced, or it could keep its wins and play its losses again."""
    changed = {
        key[:2] for key, texts in conflicts.items() if any(not each.startswith("task ") for each in texts)
    }
    stock = Stock(replaced=[(each.folder, True) for key, each in work.items() if key not in planned])
    for key, trial in planned.items():
        if key not in work:
            stock.pending.append(trial)
        elif key[:2] in changed or conflicts[key]:
            # Failures bind only their own code and settings, except where no more than a limit has changed.
            stock.replaced.append((work[key].folder, work[key].record.attempt != trial.record().attempt))
            stock.pending.append(trial)
        else:
            _keep(work[key], trial, stock)
    if texts := sorted({text for each in conflicts.values() for text in each}):
        stock.notices.append(
            f"Trials are played again, and the old ones kept in replaced/: {'; '.join(texts)}"
        )
    stock.notices = list(dict.fromkeys(stock.notices))
    return stock


def _work_in(run: RunFolder) -> dict[_Key, _Work]:
    work = {}
    for folder, record in run.begun_trials():
        is_begun = folder.has_checkpoint or size_of(folder.calls_path) or size_of(folder.failures_path)
        if record.has_ended or is_begun:
            work[record.key] = _Work(folder, record)
    return work


def _keep(work: _Work, trial: Trial, stock: Stock) -> None:
    try:
        work.folder.check_episodes(work.record)
    except DamageError as damage:
        stock.notices.append(
            f"{damage.path} is damaged, so its trial is played again from its recorded replies."
        )
        stock.replaced.append((work.folder, True))
        stock.pending.append(trial)
        return
    now = trial.record()
    if not work.record.has_ended:
        stock.pending.append(trial)
    elif work.record.code is None:
        stock.unstamped.append((work.folder, work.record.model_copy(update={"code": now.code})))
    if work.record.commit not in ("", now.commit):
        stock.notices.append(
            f"Trials that PokeGym played at commit {work.record.commit:.7} are kept as they are."
        )


def _conflicts(work: _Work, trial: Trial) -> Iterator[str]:
    record = work.record
    for key, change in changes(record, trial.record()).items():
        if _is_harmless(key, work, trial):
            continue
        if key.startswith("agent"):
            yield f"agent {record.agent}{key.removeprefix('agent')}: {change}"
        else:
            yield f"task {record.task}: {change}" if key == "task" else f"{key}: {change}"


def _is_harmless(key: str, work: _Work, trial: Trial) -> bool:
    """Whether the trial would have gone just as it did with the new value, or has yet to have a result."""
    folder, record = work.folder, work.record
    if key == TIME_LIMIT:
        return not record.has_ended or "timeout" not in record.failures
    role, _, setting = key.partition(" ")
    if setting == "max_tokens" and (spec := trial.entrant.models.get(role)):
        replies = [call.reply for call in read_calls(folder.calls_path) if call.model == spec.name]
        longest = max((reply.usage.output_tokens for reply in replies), default=0)
        fit = longest <= (spec.max_tokens or longest) and not any(reply.truncated for reply in replies)
        return fit or not record.has_ended
    return is_about_backbone(key) and not (record.pilot or size_of(folder.calls_path) or work.has_failed)


def _why_unplanned(record: TrialRecord, old: RunRecord, plan: Plan) -> str:
    if all(arena.id != record.env for arena in plan.arenas):
        return f"env: {record.env} -> {', '.join(dict.fromkeys(arena.id for arena in plan.arenas))}"
    if all(entrant.label != record.agent for entrant in plan.entrants):
        return f"agent {record.agent}: played -> (not given)"
    if record.trial >= plan.experiment.trials:
        return f"trials: {old.trials} -> {plan.experiment.trials}"
    return f"task {record.task}: played -> (not given)"


def _refusal(run: RunFolder, changed: set[str], dropped: set[str]) -> SetupError:
    diff = "".join(f"  {text}\n" for text in sorted(changed | dropped))
    remedy = "Restore them to carry on, or name a new folder."
    if not dropped:
        remedy += " Or add --overwrite, to play those agents' trials again."
    if any("base_url" in text for text in changed):
        remedy += " If it is the same server at a new address, give the model moved_from=OLD_URL."
    return SetupError(f"{run.path} holds results from other settings or code:\n{diff}{remedy}")
