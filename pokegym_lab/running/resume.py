"""The rules for carrying a run on: which trials stand, which are played again, and what is refused."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import urlsplit

from pokegym_agents import SetupError
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.experiment.agent import ResolvedAgent
from pokegym_lab.experiment.plan import Plan
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.storage.files import DamageError, size_of
from pokegym_lab.storage.logs import FailureLog, read_calls
from pokegym_lab.storage.migrations import changes
from pokegym_lab.storage.records import RunRecord, TrialRecord
from pokegym_lab.storage.run_folder import RunFolder
from pokegym_lab.storage.settings import TIME_LIMIT, Scope, Setting
from pokegym_lab.storage.trial_folder import TrialFolder

_Key = tuple[str, str, str, int]
"""A trial's environment, agent, task and number."""
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}


class _Conflict(NamedTuple):
    setting: Setting
    text: str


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
class Resume:
    """What a command has to do in a run folder."""

    pending: list[Trial] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    replaced: list[tuple[TrialFolder, bool]] = field(default_factory=list)
    """The trials whose work is outdated or damaged, and whether the failures of each stay in force."""
    unstamped: list[tuple[TrialFolder, TrialRecord]] = field(default_factory=list)
    """The trials with no fingerprint, and their records with today's, so that later edits are noticed."""

    def prepare(self) -> None:
        for folder, keep_failures in self.replaced:
            with folder.lock():
                folder.set_aside(keep_failures=keep_failures)
        for folder, record in self.unstamped:
            folder.write_record(record)


def plan_resume(run: RunFolder, plan: Plan) -> Resume:
    """Sort out the stored trials and write nothing. Raise `SetupError` if other code or settings clash."""
    run.check_can_hold_a_run()
    if not run.exists():
        return Resume(list(plan.trials()))
    old, work = run.read_record(), _work_in(run)
    planned = {trial.key: trial for trial in plan.trials()}
    conflicts = {key: _conflicts(each, planned[key]) for key, each in work.items() if key in planned}
    # An agent that has failed in every trial has no result to protect, and is about to be mended or dropped.
    proven = {each.record.agent for each in work.values() if not each.has_failed}
    refused = {each for (_, agent, *_), own in conflicts.items() if agent in proven for each in own}
    unplanned = (each.record for key, each in work.items() if key not in planned)
    dropped = {_why_unplanned(record, old, plan) for record in unplanned if record.agent in proven}
    if dropped or (refused and not plan.experiment.overwrite):
        raise _refusal(run, refused, dropped)
    return _sort_out(work, planned, conflicts)


def _sort_out(
    work: dict[_Key, _Work], planned: dict[_Key, Trial], conflicts: dict[_Key, list[_Conflict]]
) -> Resume:
    """All of a changed agent's trials are replaced, or it could keep its wins and play its losses again."""
    changed = {
        key[:2] for key, own in conflicts.items() if any(each.setting.scope != Scope.TASK for each in own)
    }
    resume = Resume(replaced=[(each.folder, True) for key, each in work.items() if key not in planned])
    for key, trial in planned.items():
        if key not in work:
            resume.pending.append(trial)
        elif key[:2] in changed or conflicts[key]:
            # Failures bind only their own code and settings, except where no more than a limit has changed.
            resume.replaced.append((work[key].folder, work[key].record.attempt != trial.record().attempt))
            resume.pending.append(trial)
        else:
            _keep(work[key], trial, resume)
    if texts := sorted({each.text for own in conflicts.values() for each in own}):
        resume.notices.append(
            f"Trials are played again, and the old ones kept in replaced/: {'; '.join(texts)}"
        )
    resume.notices = list(dict.fromkeys(resume.notices))
    return resume


def _work_in(run: RunFolder) -> dict[_Key, _Work]:
    work = {}
    for folder, record in run.begun_trials():
        logs = folder.calls_path, folder.failures_path, folder.turns_path
        if record.has_ended or folder.has_checkpoint or any(map(size_of, logs)):
            work[record.key] = _Work(folder, record)
    return work


def _keep(work: _Work, trial: Trial, resume: Resume) -> None:
    try:
        work.folder.check_episodes(work.record)
    except DamageError as damage:
        resume.notices.append(
            f"{damage.path} is damaged, so its trial is played again from its recorded replies."
        )
        resume.replaced.append((work.folder, True))
        resume.pending.append(trial)
        return
    now = trial.record()
    if not work.record.has_ended:
        resume.pending.append(trial)
    elif work.record.code is None:
        resume.unstamped.append((work.folder, work.record.model_copy(update={"code": now.code})))
    if work.record.commit not in ("", now.commit):
        resume.notices.append(
            f"Trials that PokeGym played at commit {work.record.commit:.7} are kept as they are."
        )


def _conflicts(work: _Work, trial: Trial) -> list[_Conflict]:
    def name(key: Setting) -> str:
        if key.scope in (Scope.AGENT, Scope.AGENT_SETTING, Scope.AGENT_FILE, Scope.CODE):
            return str(key).replace("agent", f"agent {work.record.agent}", 1)
        return f"task {work.record.task}" if key.scope == Scope.TASK else str(key)

    changed = changes(work.record, trial.record()).items()
    return [
        _Conflict(key, f"{name(key)}: {text}") for key, text in changed if not _is_harmless(key, work, trial)
    ]


def _is_harmless(key: Setting, work: _Work, trial: Trial) -> bool:
    """Whether the trial would have gone just as it did with the new value, or has yet to have a result."""
    folder, record = work.folder, work.record
    if key == TIME_LIMIT:
        return not record.has_ended or "timeout" not in record.failures
    if key.name == "max_tokens" and (spec := trial.agent.models.get(key.scope)):
        replies = [call.reply for call in read_calls(folder.calls_path) if call.model == spec.name]
        longest = max((reply.usage.output_tokens for reply in replies), default=0)
        fit = longest <= (spec.max_tokens or longest) and not any(reply.truncated for reply in replies)
        return fit or not record.has_ended
    return key.is_about_backbone and not (record.pilot or size_of(folder.calls_path) or work.has_failed)


def _why_unplanned(record: TrialRecord, old: RunRecord, plan: Plan) -> str:
    if all(env.id != record.env for env in plan.envs):
        return f"env: {record.env} -> {', '.join(dict.fromkeys(env.id for env in plan.envs))}"
    if all(agent.label != record.agent for agent in plan.agents):
        return f"agent {record.agent}: played -> (not given)"
    if record.trial >= plan.trials_each:
        return f"trials: {old.trials} -> {plan.trials_each}"
    return f"task {record.task}: played -> (not given)"


def _refusal(run: RunFolder, changed: set[_Conflict], dropped: set[str]) -> SetupError:
    diff = "".join(f"  {text}\n" for text in sorted({each.text for each in changed} | dropped))
    remedy = "Restore them to carry on, or name a new folder."
    if not dropped:
        remedy += " Or add --overwrite, to play those agents' trials again."
    if any(each.setting.name == "base_url" for each in changed):
        remedy += " If it is the same server at a new address, give the model moved_from=OLD_URL."
    return SetupError(f"{run.path} holds results from other settings or code:\n{diff}{remedy}")


def plan_for(run: RunFolder, experiment: Experiment) -> Plan:
    """Return the plan for a run folder, with `moved_from` on each model whose server has changed its port."""
    if not run.exists():
        return Plan.of(experiment)
    plan = Plan.of(experiment, run.read_record())
    if not any(spec.base_url for each in plan.agents for spec in each.models.values()):
        return plan
    paid = {record.agent: record for folder, record in run.begun_trials() if size_of(folder.calls_path)}
    return replace(plan, agents=[_followed(each, paid.get(each.label)) for each in plan.agents])


def _followed(agent: ResolvedAgent, record: TrialRecord | None) -> ResolvedAgent:
    def follow(role: str, spec: ModelSpec) -> ModelSpec:
        old = record.settings.get(Setting(Scope(role), "base_url")) if record else None
        if old and spec.base_url not in (None, old) and _but_for_port(old) == _but_for_port(spec.base_url):
            return spec.model_copy(update={"moved_from": spec.moved_from or old})
        return spec

    return agent.with_models({role: follow(role, spec) for role, spec in agent.models.items()})


def _but_for_port(url: str | None) -> tuple[str | None, str]:
    parts = urlsplit(url or "")
    return "localhost" if parts.hostname in _LOOPBACK else parts.hostname, parts.path.rstrip("/")
