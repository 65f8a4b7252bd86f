"""Reading the trials of runs and the participants of studies, and refusing those that do not go together."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from pokegym_agents import SetupError
from pokegym_agents.registry import BUILT_IN
from pokegym_lab.analysis.trends import FEWEST_GAMES
from pokegym_lab.families.boards.study_game import current_game
from pokegym_lab.families.reference_agents import LAB_AGENTS
from pokegym_lab.families.registry import stored_family
from pokegym_lab.storage.migrations import changes
from pokegym_lab.storage.records import EnvRecord, EpisodeRecord, RunRecord, TrialRecord
from pokegym_lab.storage.run_folder import RunFolder
from pokegym_lab.storage.settings import (
    EVAL_AT,
    MODEL,
    SAVE,
    SEED,
    TASK,
    TIME_LIMIT,
    Scope,
    Setting,
    differences,
    in_scope,
)
from pokegym_lab.storage.study_folder import Participant, ParticipantFolder, StudyFolder, StudyRecord

PARTICIPANT_COLUMNS = ("agent", "env", "participant", "trial", "games", "scored", "left_out", "folder")
_MAY_DIFFER = SEED, TASK, TIME_LIMIT, EVAL_AT
_PLANNED = ("env", "agent", "task", "category", "trial")
_PLAYED = ("status", "privileged", "model", "pilot", "views", "version", "commit", "folder")
TRIAL_COLUMNS = (*_PLANNED, *_PLAYED, "metered", "external")


@dataclass(frozen=True)
class Study:
    """A study's folder and its settings."""

    folder: StudyFolder
    record: StudyRecord

    @classmethod
    def of(cls, folder: StudyFolder) -> Self:
        return cls(folder, folder.read())

    @property
    def envs(self) -> dict[str, EnvRecord]:
        """The study's games, as a run would describe them."""
        options = self.record.options
        return {
            env: EnvRecord(name=env, options=options, metrics={}, tasks={"": ""}) for env in self.record.envs
        }

    def row(self, participant: Participant) -> dict[str, Any]:
        """Return `PARTICIPANT_COLUMNS`. `left_out` says what is not counted, and why."""
        own = self.folder.folder_of(participant.code)
        games, needed = own.count_episodes(), min(self.record.games, FEWEST_GAMES)
        game = current_game(self.record, participant) if participant.game == games else None
        games += bool(game and game.is_over)
        if participant.answer != self.record.admit:
            left_out = "Screened out." if participant.answer else "Did not answer the screening question."
        elif games < needed:
            left_out = f"Finished too few games: {games} of {needed}."
        elif game and game.moves and game.is_abandoned:
            left_out = f"Counted, except for game {games + 1}, which was abandoned at its start."
        else:
            left_out = ""
        names = self.record.label, participant.env, participant.code, participant.number
        return dict(
            zip(PARTICIPANT_COLUMNS, (*names, games, games >= needed, left_out, str(own.path)), strict=True)
        )


def episodes_of_participant(path: Path) -> Iterator[EpisodeRecord]:
    """Yield the finished games, and then any that is under way and long enough to count."""
    own, study = ParticipantFolder(path), StudyFolder(path.resolve().parent.parent).read()
    participant, logged = own.read(), list(own.episodes())
    yield from logged
    game = current_game(study, participant) if participant and participant.game == len(logged) else None
    if game and game.moves and not game.is_abandoned:
        yield game.record()


class Run(NamedTuple):
    """A run's folder, and what was asked of it."""

    folder: RunFolder
    record: RunRecord


def trial_rows(runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    """Yield a row for each trial that was asked for.

    Runs with one seed share their trial numbers, and so pair up. Those of another seed are numbered on.
    """
    for run in runs[1:]:
        _refuse_other_games(runs[0], run)
    pool = _Pool()
    for run in runs:
        first = first_trial_number(run, runs)
        for row, record in _trials_of(run):
            row["trial"] += first
            if len(runs) > 1:
                pool.admit(row, record, run)
            yield row


def _trials_of(run: Run) -> Iterator[tuple[dict[str, Any], TrialRecord | None]]:
    tasks = [(env, *task) for env, each in run.record.envs.items() for task in each.tasks.items()]
    for number in range(run.record.trials):
        for env, task, category in tasks:
            for agent in run.record.agents:
                folder = run.folder.trial_folder(env, agent, task, number)
                record = run.folder.read_trial(folder)
                row = dict(zip(_PLANNED, (env, agent, task, category, number), strict=True))
                row |= {
                    "status": record.status if record else "unfinished",
                    "privileged": bool(record and record.privileged),
                    "model": record.settings.get(MODEL, "") if record and folder.calls_path.exists() else "",
                    "pilot": record.pilot if record else "",
                    "views": stored_family(env, run.record.envs[env], record.env_options).views
                    if record
                    else "",
                    "version": record.version if record else "",
                    "commit": record.commit if record else "",
                    "folder": str(folder.path),
                    "metered": bool(record and is_built_in(record)) or folder.calls_path.exists(),
                    "external": bool(record and record.external),
                }
                yield row, record


def is_built_in(record: TrialRecord) -> bool:
    """Whether its agent is one of ours, and so is known to have no model client of its own."""
    return record.settings.get(Setting(Scope.AGENT)) in BUILT_IN | LAB_AGENTS


def first_trial_number(run: Run, runs: Sequence[Run]) -> int:
    """Return the number that the first trial of a run has when it is pooled with the others."""
    seeds = list(dict.fromkeys(each.record.seed for each in runs))
    earlier = seeds[: seeds.index(run.record.seed)]
    return sum(max(each.record.trials for each in runs if each.record.seed == seed) for seed in earlier)


def participant_rows(studies: Sequence[Study], runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    """Yield a row for each participant. Those of a second study with the same label are numbered on."""
    used: Counter[tuple[str, str]] = Counter()
    earlier: list[Run | Study] = [*runs]
    for study in studies:
        for other in earlier:
            _refuse_beside(study, other)
        earlier.append(study)
        firsts, label = used.copy(), study.record.label
        for row in map(study.row, study.folder.participants()):
            series = label, row["env"]
            row["trial"] += firsts[series]
            used[series] = max(used[series], row["trial"] + 1)
            yield row


def _refuse_beside(study: Study, other: Run | Study) -> None:
    """Refuse a study that clashes. People may play fewer games than agents, and other games besides."""
    if isinstance(other, Study) and other.record.id == study.record.id:
        raise SetupError(f"{other.folder.path} and {study.folder.path} are one study. Leave one of them out.")
    if isinstance(other, Run) and study.record.label in other.record.agents:
        raise SetupError(
            f"{study.record.label!r} is an agent in {other.folder.path}, and also the label of "
            f"{study.folder.path}. Give `pokegym study` another --label."
        )
    for env in set(study.record.envs) & set(other.record.envs):
        own = stored_family(env, study.envs[env]).rules()
        for rules in _rules_played(other, env):
            if changed := differences(rules, own):
                raise _refusal(other, study, f"different rules for {env}", changed)


def _rules_played(source: Run | Study, env: str) -> list[dict[str, Any]]:
    """Return the rules that each agent met. It may have options of its own, which only its trials record."""
    given = source.envs[env] if isinstance(source, Study) else source.record.envs[env]
    trials = _trials_of(source) if isinstance(source, Run) else ()
    by_agent = {each.agent: each.env_options for _, each in trials if each and each.env == env}
    return [stored_family(env, given, options).rules() for options in by_agent.values() or [given.options]]


def _refuse_other_games(first: Run, run: Run) -> None:
    if run.record.envs.keys() != first.record.envs.keys():
        games = (", ".join(each.record.envs) for each in (first, run))
        raise _refusal(first, run, "different games or versions", {"env": " -> ".join(games)})
    if changed := differences(_rules(first.record), _rules(run.record)):
        raise _refusal(first, run, "different rules", changed)


def _rules(record: RunRecord) -> dict[str, Any]:
    rules = {
        f"{name} {key}": value
        for name, env in record.envs.items()
        for key, value in stored_family(name, env).rules().items()
    }
    for name, env in record.envs.items():
        stream = env.stream.settings if env.stream else {}
        rules |= {f"{name} eval_episodes": env.eval_episodes, **stream}
    return rules | {"episodes": record.episodes}


def agent_part(record: TrialRecord) -> TrialRecord:
    """Return a record with only the settings and the code that all of its agent's trials must share."""
    settings = {key: value for key, value in record.settings.items() if key not in _MAY_DIFFER}
    code = record.code and {name: each for name, each in record.code.items() if name != SAVE}
    return record.model_copy(update={"settings": settings, "code": code})


class _Pool:
    """Sees that no trial counts twice, and that a name means one thing throughout."""

    def __init__(self) -> None:
        self._trials: dict[tuple[Any, ...], Run] = {}
        self._meanings: dict[str, tuple[Run, TrialRecord]] = {}

    def admit(self, row: Mapping[str, Any], record: TrialRecord | None, run: Run) -> None:
        key = row["env"], row["agent"], row["task"], row["trial"]
        if key in self._trials:
            raise SetupError(
                f"{self._trials[key].folder.path} and {run.folder.path} both have {row['agent']} on "
                f"{row['task'] or row['env']} with seed {run.record.seed}. These are copies of one trial, "
                "and not two samples. Leave one run out, or give each its own --seed."
            )
        self._trials[key] = run
        if record and record.has_ended:
            agent = agent_part(record)
            family = stored_family(record.env, run.record.envs[record.env], record.env_options)
            agent.settings.update(in_scope(Scope.ENV, family.game_settings()))
            task = record.model_copy(update={"settings": {TASK: record.settings.get(TASK)}, "code": {}})
            used_backbone = bool(row["model"] or row["pilot"])
            self._agree(f"agent {record.agent} on {record.env}", agent, run, used_backbone)
            self._agree(f"task {record.task}", task, run, used_backbone=False)

    def _agree(self, name: str, record: TrialRecord, run: Run, used_backbone: bool) -> None:
        first, known = self._meanings.setdefault(name, (run, record))
        if first is run:
            return
        changed = {
            key: change
            for key, change in changes(known, record).items()
            if used_backbone or not key.is_about_backbone
        }
        if changed:
            raise _refusal(first, run, f"different settings for {name}", changed)


def _refusal(first: Run | Study, second: Run | Study, what: str, changed: Mapping[Any, str]) -> SetupError:
    diff = "".join(f"  {key}: {change}\n" for key, change in changed.items())
    return SetupError(
        f"{first.folder.path} and {second.folder.path} cannot be pooled. They have {what}:\n{diff}"
        "Report each on its own."
    )
