"""Reading the trials of one run or several, and refusing those that do not belong in one table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pokegym_agents import SetupError
from pokegym_lab.stored.records import RunRecord, TrialRecord
from pokegym_lab.stored.run_folder import RunFolder, differences, is_about_backbone

_PIXELS_ONLY = ("resolution", "views", "quality")
"""These leave the game as it is, so they may differ between agents."""


class Run(NamedTuple):
    folder: RunFolder
    record: RunRecord


def trial_rows(runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    """Yield a row for each trial that was asked for.

    Runs with one seed share their trial numbers, and so pair up. Those of another seed are numbered on.
    """
    _refuse_other_games(runs)
    pool = _Pool()
    for run in runs:
        first = _first_number(run, runs)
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
                record = folder.read_record()
                row = {"env": env, "agent": agent, "task": task, "category": category, "trial": number}
                row |= {
                    "status": record.status if record else "unfinished",
                    "privileged": bool(record and record.privileged),
                    "model": record.settings.get("model", "")
                    if record and folder.calls_path.exists()
                    else "",
                    "pilot": record.pilot if record else "",
                    "version": record.version if record else "",
                    "folder": str(folder.path),
                }
                yield row, record


def _first_number(run: Run, runs: Sequence[Run]) -> int:
    seeds = list(dict.fromkeys(each.record.seed for each in runs))
    earlier = seeds[: seeds.index(run.record.seed)]
    return sum(max(each.record.trials for each in runs if each.record.seed == seed) for seed in earlier)


def _refuse_other_games(runs: Sequence[Run]) -> None:
    first, *others = runs
    for run in others:
        if run.record.envs.keys() != first.record.envs.keys():
            games = (", ".join(each.record.envs) for each in (first, run))
            raise _refusal(first, run, "different games or versions", {"env": " -> ".join(games)})
        if changed := differences(_rules(first.record), _rules(run.record)):
            raise _refusal(first, run, "different rules", changed)


def _rules(record: RunRecord) -> dict[str, Any]:
    rules = {
        f"{name} {key}": value
        for name, env in record.envs.items()
        for key, value in (env.options | env.metrics).items()
        if key not in _PIXELS_ONLY
    }
    return rules | {"episodes": record.episodes}


class _Pool:
    """Sees that no trial counts twice, and that a name means one thing throughout."""

    def __init__(self) -> None:
        self._trials: dict[tuple[Any, ...], Run] = {}
        self._meanings: dict[str, tuple[Run, Mapping[str, Any]]] = {}

    def admit(self, row: Mapping[str, Any], record: TrialRecord | None, run: Run) -> None:
        key = row["env"], row["agent"], row["task"], row["trial"]
        if key in self._trials:
            raise SetupError(
                f"{self._trials[key].folder.path} and {run.folder.path} both have {row['agent']} on "
                f"{row['task'] or row['env']} with seed {run.record.seed}. These are copies of one trial, "
                "and not two samples. Leave one run out, or give each its own --seed."
            )
        self._trials[key] = run
        if record and record.status == "finished":
            used_backbone = row["model"] or row["pilot"]
            own = {
                key: value
                for key, value in record.settings.items()
                if key not in ("seed", "task") and (used_backbone or not is_about_backbone(key))
            }
            self._agree(f"agent {record.agent} on {record.env}", own, run)
            self._agree(f"task {record.task}", {"task": record.settings.get("task")}, run)

    def _agree(self, name: str, settings: Mapping[str, Any], run: Run) -> None:
        first, known = self._meanings.setdefault(name, (run, settings))
        if first is not run and (changed := differences(known, settings)):
            raise _refusal(first, run, f"different settings for {name}", changed)


def _refusal(first: Run, second: Run, what: str, changed: Mapping[str, str]) -> SetupError:
    diff = "".join(f"  {key}: {change}\n" for key, change in changed.items())
    return SetupError(
        f"{first.folder.path} and {second.folder.path} cannot be pooled. They have {what}:\n{diff}"
        "Report each on its own."
    )
