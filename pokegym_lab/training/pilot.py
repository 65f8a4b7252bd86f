"""The whole of the pilot's training: each of its networks in turn, from one seed."""

import multiprocessing
import shutil
from collections.abc import Callable
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import torch
from torch import nn

from _pokegym.processes import follow_parent
from pokegym_agents.pilot.model import Pilot
from pokegym_agents.pilot.networks import FigureNet, PerceptionNet, PolicyNet, VerdictNet
from pokegym_lab.storage.files import write_whole
from pokegym_lab.storage.tensorboard import ScalarWriter
from pokegym_lab.training import dagger, figures, perception, verdicts
from pokegym_lab.training.stages import Collect, Stage, fit

Networks = dict[str, nn.Module]
TrainStage = Callable[[Stage, nn.Module, Collect], None]
Network = TypeVar("Network", bound=nn.Module)


class Schedule(NamedTuple):
    """All that the weights depend on. `steps` are the gradient steps of perception."""

    steps: int
    seed: int
    every_lighting: bool


def train(out: Path, schedule: Schedule, workers: int, curves: Path | None = None) -> None:
    """Write a pilot to `out`. A call that is cut short leaves a folder, from which it can carry on.

    `curves` is a folder for TensorBoard, which gets the losses.
    """
    lighting = "all" if schedule.every_lighting else "day"
    folder = out.with_name(f"{out.stem}.training-{lighting}-{schedule.steps}-{schedule.seed}")
    folder.mkdir(parents=True, exist_ok=True)
    pilot = Pilot()
    train_stage = partial(_fit, schedule, folder, curves)
    with multiprocessing.get_context("spawn").Pool(min(workers, 2), follow_parent) as pool:
        for job in [
            pool.apply_async(part, (schedule, train_stage)) for part in (_train_to_walk, _train_to_choose)
        ]:
            for name, network in job.get().items():
                setattr(pilot, name, network)
    write_whole(out, pilot.to_bytes())
    shutil.rmtree(folder)


def _train_to_walk(schedule: Schedule, train_stage: TrainStage) -> Networks:
    pilot, every_lighting = Pilot(), schedule.every_lighting
    pilot.perception = _new(PerceptionNet, perception.STAGE, schedule)
    train_stage(perception.STAGE, pilot.perception, partial(perception.collect, every_lighting))
    pilot.load_state_dict(pilot.stored_weights())  # The policy learns from perception as it will be stored.
    pilot.policy = _new(PolicyNet, dagger.STAGE, schedule)
    train_stage(dagger.STAGE, pilot.policy, partial(dagger.collect, pilot, every_lighting))
    return {"perception": pilot.perception, "policy": pilot.policy}


def _train_to_choose(schedule: Schedule, train_stage: TrainStage) -> Networks:
    networks: Networks = {}
    for part, kind in ((verdicts, VerdictNet), (figures, FigureNet)):
        networks[part.STAGE.name] = network = _new(kind, part.STAGE, schedule)
        train_stage(part.STAGE, network, partial(part.collect, schedule.every_lighting))
    return networks


def _new(kind: type[Network], stage: Stage, schedule: Schedule) -> Network:
    torch.manual_seed(int(stage.generator(schedule.seed).integers(2**63)))
    network: Network = kind().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


def _fit(
    schedule: Schedule, folder: Path, curves: Path | None, stage: Stage, network: nn.Module, collect: Collect
) -> None:
    # Sums that are split among threads are rounded differently for each number of them.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    with closing(ScalarWriter(curves / stage.name)) if curves else nullcontext() as writer:
        fit(stage, network, collect, steps=schedule.steps, seed=schedule.seed, folder=folder, curves=writer)
