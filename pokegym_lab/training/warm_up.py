"""G-EvoMAC's warm-up: play every candidate on training tasks, and fit the predictor to the scores."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np
import torch
from torch_geometric.data import Batch, Data

from pokegym_agents.frames import find_views
from pokegym_agents.g_evomac.forecasts import Diagnostics, Forecast, diagnose
from pokegym_agents.g_evomac.history import History, RolloutRecord, ScoreName
from pokegym_agents.g_evomac.key_frame import KEY_FRAME, load_frame
from pokegym_agents.g_evomac.predictor.encoder import load_encoder
from pokegym_agents.g_evomac.predictor.learned import Checkpoint
from pokegym_agents.g_evomac.predictor.surrogate import MODALITIES, GATSurrogate, embed, mc_dropout
from pokegym_agents.g_evomac.settings import Settings
from pokegym_env.tasks.catalog import DIFFICULTIES, TASKS_PER_TOWN
from pokegym_env.tasks.task import CATEGORIES
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.storage.run_folder import RunFolder

_FIRST_TASK = 5000
"""From here to `training.tasks.HELD_OUT`, tasks are as new to the pilot as the benchmark's are."""
_FOLDS = 4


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


def embed_trial(folder: RunFolder, trial: Trial, settings: Settings) -> EmbeddedTrial:
    state, encoder = folder.trial_folder(*trial.key).state_path, load_encoder(settings.encoder)
    with trial.make_env() as env:
        key_frame = load_frame(state / KEY_FRAME, find_views(env.observation_space))
    rollouts = History.load(state).rollouts
    return EmbeddedTrial(rollouts, [embed(each.configuration, key_frame, encoder) for each in rollouts])


def make_checkpoint(played: Sequence[EmbeddedTrial], settings: Settings) -> Checkpoint:
    rollouts = [rollout for trial in played for rollout in trial.rollouts]
    scores = {name: [rollout.scores[name] for rollout in rollouts] for name in get_args(ScoreName)}
    checkpoint = Checkpoint(settings.encoder, [graph for trial in played for graph in trial.graphs], scores)
    checkpoint.surrogate(settings)
    return checkpoint


def cross_validate(played: Sequence[EmbeddedTrial], settings: Settings) -> Diagnostics:
    """Forecast each trial's episodes with a network that was fitted to other tasks."""
    folds = [range(fold, len(played), _FOLDS) for fold in range(_FOLDS)]
    forecasts = []
    for fold in folds:
        others = [trial for number, trial in enumerate(played) if number not in fold]
        graphs = [graph for number in fold for graph in played[number].graphs]
        surrogate = make_checkpoint(others, settings).surrogate(settings)
        forecasts.append(mc_dropout(surrogate, graphs, settings.passes))
    rollouts = [(number, each) for fold in folds for number in fold for each in played[number].rollouts]
    rounds: dict[tuple[int, int], list[int]] = {}
    for index, (number, rollout) in enumerate(rollouts):
        rounds.setdefault((number, rollout.round), []).append(index)
    scores = np.array([rollout.scores[settings.score] for _, rollout in rollouts])
    return diagnose(Forecast(*np.hstack(forecasts)), scores, list(rounds.values()), settings.exploration)


def format_report(checkpoint: Checkpoint, played: Sequence[EmbeddedTrial], settings: Settings) -> str:
    torch.manual_seed(0)
    found = cross_validate(played, settings)
    within = (
        f"within a round, top-1 {found.top_1:.0%} (chance {found.top_1_by_chance:.0%}), "
        f"pairwise {found.pairwise:.0%} (50%)"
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
