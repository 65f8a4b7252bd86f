"""G-EvoMAC's warm-up: play every candidate on training tasks, and fit the predictor to the scores."""

import itertools
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd
import torch
from torch_geometric.data import Batch, Data

from pokegym_agents.frames import find_views
from pokegym_agents.g_evomac.forecasts import Diagnostics, Forecast, diagnose
from pokegym_agents.g_evomac.history import History, RolloutRecord, ScoreName
from pokegym_agents.g_evomac.key_frame import KEY_FRAME, load_frame
from pokegym_agents.g_evomac.predictor.learned import Checkpoint, graph_of
from pokegym_agents.g_evomac.predictor.surrogate import MODALITIES, GATSurrogate, mc_dropout
from pokegym_agents.g_evomac.settings import Settings
from pokegym_env.tasks.catalog import DIFFICULTIES, TASKS_PER_TOWN
from pokegym_env.tasks.task import CATEGORIES
from pokegym_lab.analysis.statistics import estimate
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.storage.run_folder import RunFolder
from pokegym_lab.storage.tensorboard import ScalarWriter

_FIRST_TASK = 5000
"""From here to `training.tasks.HELD_OUT`, tasks are as new to the pilot as the benchmark's are."""
_MOST_TASKS = 600
_SCREENED = 6
"""The tasks that the pilot tries for each one that is kept, since it fails about one in this many."""
_FOLDS = 4


class SameSeedExperiment(Experiment):
    """Rivals start from the same place among the same people, so that luck tells them apart less."""

    same_seed = True


class EmbeddedTrial(NamedTuple):
    """One trial's episodes, and the graph of each one's configuration."""

    rollouts: list[RolloutRecord]
    graphs: list[Data]


def warm_up_tasks(count: int) -> tuple[str, ...]:
    """Name `count` tasks, each from a town of its own, with the categories and difficulties in turn."""
    kinds = zip(itertools.cycle(CATEGORIES), itertools.cycle(DIFFICULTIES), range(count))
    return tuple(
        f"train-{kind}-{level}-{_FIRST_TASK + number * TASKS_PER_TOWN}" for kind, level, number in kinds
    )


def tasks_to_screen(count: int) -> tuple[str, ...]:
    """Name the tasks among which the `count` hardest are sought."""
    return warm_up_tasks(min(_SCREENED * count, _MOST_TASKS))


def hardest(episodes: pd.DataFrame, count: int) -> tuple[str, ...]:
    """Name the tasks with the lowest scores. The search proposes rivals only where the pilot fails."""
    return tuple(episodes.sort_values(["score", "task"])["task"][:count])


def embed_trial(folder: RunFolder, trial: Trial, settings: Settings) -> EmbeddedTrial:
    state = folder.trial_folder(*trial.key).state_path
    with trial.make_env() as env:
        key_frame = load_frame(state / KEY_FRAME, find_views(env.observation_space))
    rollouts = History.load(state).rollouts
    graphs = [graph_of(each.configuration, each.instruction, key_frame, settings) for each in rollouts]
    return EmbeddedTrial(rollouts, graphs)


def make_checkpoint(played: Sequence[EmbeddedTrial], settings: Settings) -> Checkpoint:
    rollouts = [rollout for trial in played for rollout in trial.rollouts]
    scores = {name: [rollout.scores[name] for rollout in rollouts] for name in get_args(ScoreName)}
    graphs = [graph for trial in played for graph in trial.graphs]
    tasks = [number for number, trial in enumerate(played, 1) for _ in trial.rollouts]
    checkpoint = Checkpoint(settings.encoder, graphs, scores, tasks if settings.ranking else ())
    checkpoint.surrogate(settings)
    return checkpoint


def write_losses(checkpoint: Checkpoint, folder: RunFolder) -> None:
    """Give TensorBoard the predictor's loss in each epoch."""
    with closing(ScalarWriter(folder.tensorboard_path / "predictor", replace=True)) as writer:
        for epoch, loss in enumerate(checkpoint.losses, 1):
            writer.write(epoch, {"predictor/validation_loss": loss})


def cross_validate(played: Sequence[EmbeddedTrial], settings: Settings) -> list[Forecast]:
    """Forecast each trial's episodes with a network that was fitted to other tasks."""
    forecasts = {}
    for fold in range(_FOLDS):
        others = [trial for number, trial in enumerate(played) if number % _FOLDS != fold]
        surrogate = make_checkpoint(others, settings).surrogate(settings)
        for number in range(fold, len(played), _FOLDS):
            forecasts[number] = mc_dropout(surrogate, played[number].graphs, settings.passes)
    return [forecasts[number] for number in range(len(played))]


def _diagnose(
    played: Sequence[EmbeddedTrial], forecasts: Sequence[Forecast], settings: Settings
) -> Diagnostics:
    rollouts = [(number, each) for number, trial in enumerate(played) for each in trial.rollouts]
    rounds: dict[tuple[int, int], list[int]] = {}
    for index, (number, rollout) in enumerate(rollouts):
        rounds.setdefault((number, rollout.round), []).append(index)
    scores = np.array([rollout.scores[settings.score] for _, rollout in rollouts])
    return diagnose(Forecast(*np.hstack(forecasts)), scores, list(rounds.values()), settings.exploration)


def _format_pairs(played: Sequence[EmbeddedTrial], forecasts: Sequence[Forecast], settings: Settings) -> str:
    """The pairs of a task are not independent, so each task is one sample of the share in the right order."""
    shares = [
        _diagnose([trial], [each], settings).pairwise for trial, each in zip(played, forecasts, strict=True)
    ]
    found = estimate(pd.Series(shares).rename_axis("task"), (0, 1))
    assert found
    interval = " [{:.0%}, {:.0%}]".format(*found.interval) if found.interval else ""
    return f"pairwise {found.mean:.0%}{interval} (chance 50%)"


def format_report(checkpoint: Checkpoint, played: Sequence[EmbeddedTrial], settings: Settings) -> str:
    torch.manual_seed(0)
    forecasts = cross_validate(played, settings)
    found = _diagnose(played, forecasts, settings)
    within = (
        f"within a round, top-1 {found.top_1:.0%} (chance {found.top_1_by_chance:.0%}), "
        f"{_format_pairs(played, forecasts, settings)}"
        if np.isfinite(found.top_1)
        else "no round had candidates to tell apart"
    )
    lines = [
        f"{len(checkpoint.graphs):,} warm-up episodes on {len(played):,} tasks. On tasks held out in turn:",
        f"  Calibration  ECE {found.ece:.3f}; error against sigma, r = {found.error_against_std:.2f}",
        f"  Ranking      Spearman {found.spearman:.2f}; {within}",
    ]
    if isinstance(surrogate := checkpoint.surrogate(settings), GATSurrogate):
        shares = surrogate.eval().attention(Batch.from_data_list(checkpoint.graphs)).tolist()
        lines.append("Attention of each kind of node (rows) to each kind:")
        lines.append("   " + "".join(f"{kind:>6}" for kind in MODALITIES))
        for kind, row in zip(MODALITIES, shares, strict=True):
            if np.isfinite(row).all():  # Otherwise no graph has such a node.
                lines.append(f"  {kind}" + "".join(f"{share:6.2f}" for share in row))
    return "\n".join(lines)
