"""Reading the runs of the first release, which stored no family, fingerprint, failed episode or regret."""

from collections.abc import Iterable, Iterator, Mapping

from pokegym_agents.agent import Phase
from pokegym_lab.storage import settings
from pokegym_lab.storage.records import Cells, EnvRecord, EpisodeRecord, Failure, TrialRecord, derive_seed

_MOVE_METRICS = {
    "FourInARow-v0": ("gvd", "gta", "regret", "ear", "cpq", "oci"),
    "Othello6-v0": ("gvd", "gta", "regret", "mci", "cpq"),
    "CircleCat-v0": ("gvd", "gta", "regret", "epd", "epc", "car"),
}
_FIRST_PROMPTS = {
    "baselines/prompts": "sha256:70b52ef897a19348",
    "baselines/prompts/agentsquare": "sha256:d972cb165454275c",
    "baselines/prompts/best-of-n": "sha256:b8cd6390bc47d280",
    "baselines/prompts/cel": "sha256:cedfbef52006776d",
    "baselines/prompts/cradle": "sha256:10faf70bc942580c",
    "baselines/prompts/evolver": "sha256:0d691dc588e2edb1",
    "baselines/prompts/evoprompt": "sha256:b3ca94c64ddabc33",
    "baselines/prompts/evotest": "sha256:22df0b75fa888736",
    "baselines/prompts/promptbreeder": "sha256:b6bbcddc1b35d40f",
    "baselines/prompts/reasoningbank": "sha256:81ec409382def484",
    "baselines/prompts/reflexion": "sha256:999da8d144338866",
    "baselines/prompts/voyager": "sha256:bf8a39ce08144430",
    "g_evomac/prompts": "sha256:ac90f280ad2deb67",
    "language/prompts": "sha256:f5b1f7ff10a83f1e",
}
"""The digest of each folder of prompts in that release."""


def family_name(env: EnvRecord) -> str:
    """Return the stored name of the family. In that release, only two families had tasks."""
    if env.family is not None or not any(env.tasks):
        return env.family or ""
    return "PokeGym-v0" if {"nav", "interact", "locate"} >= set(env.tasks.values()) else "Alfred-v0"


def changes(old: TrialRecord, new: TrialRecord) -> dict[settings.Setting, str]:
    """Describe each difference in the settings and the code of two trials, of this release or that one."""
    found = settings.differences(old.settings, new.settings)
    if old.code is not None and new.code is not None:
        found.pop(settings.SOURCE, None)  # Even a comment changes it.
    before = _assumed_code(new.code or {}) if old.code is None else old.code
    after = _assumed_code(old.code or {}) if new.code is None else new.code
    return found | settings.in_scope(settings.Scope.CODE, settings.differences(before, after))


def _assumed_code(now: Mapping[str, str]) -> dict[str, str]:
    """Return what a trial of that release would have stored, for an agent whose fingerprint is `now`.

    The built-in agents of that release are known. The user's own file counts among the trial's settings, and
    nothing is known of the modules that it imported.
    """
    revisions = {name: "1" for name in now if name.startswith(settings.REVISION)}
    prompts = {
        name: _FIRST_PROMPTS.get(name.removeprefix(settings.PROMPTS), "")
        for name in now
        if name.startswith(settings.PROMPTS)
    }
    return {name: now[name] for name in now if not name.startswith(settings.EDIT)} | revisions | prompts


def with_regret(episode: EpisodeRecord) -> EpisodeRecord:
    """Give a board game of that release an unknown regret, so that its rows line up with later ones."""
    if "regret" in episode.metrics or not (episode.positions and "gta" in episode.metrics):
        return episode
    moves = list(map(_with_regret, episode.move_quality))
    return episode.model_copy(update={"metrics": _with_regret(episode.metrics), "move_quality": moves})


def _with_regret(cells: Cells) -> Cells:
    names = list(cells)
    names.insert(names.index("gta") + 1, "regret")
    return {name: cells.get(name) for name in names}


def with_lost_episodes(trial: TrialRecord, played: Iterable[EpisodeRecord]) -> Iterator[EpisodeRecord]:
    """Yield the episodes of a trial that ended at its agent's crash, and then the rest as lost."""
    episodes = list(played)
    yield from episodes
    if episodes and episodes[-1].phase == "eval":
        return
    learning = trial.settings[settings.EPISODES] if episodes or not trial.task else 0
    for number in range(len(episodes), learning):
        yield _lost(trial, "learn", number)
    yield _lost(trial, "eval", 0)


def _lost(trial: TrialRecord, phase: Phase, number: int) -> EpisodeRecord:
    has_outcome = bool(trial.task) or trial.env in _MOVE_METRICS
    return EpisodeRecord(
        phase=phase,
        seed=derive_seed(trial.settings[settings.SEED], trial.task, trial.trial, phase, number),
        success=False if has_outcome else None,
        score=0 if has_outcome else float("nan"),
        metrics=dict.fromkeys(_MOVE_METRICS.get(trial.env, ())),
        usage={},
        lesson="",
        primitive_actions=[],
        steps=[],
        failure=Failure(cause="error", message=trial.error or ""),
    )
