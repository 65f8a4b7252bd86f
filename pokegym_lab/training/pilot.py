"""Both stages of the pilot's training, within a given time."""

from functools import partial
from pathlib import Path

import torch

from pokegym_agents.pilot.network import Pilot
from pokegym_lab.storage.files import write_whole
from pokegym_lab.training.dagger import train_policy
from pokegym_lab.training.hogwild import hogwild
from pokegym_lab.training.perception import train_perception

_STAGE_ONE = 0.62
"""The share of the time that goes to perception."""


def train(out: Path, *, minutes: float, workers: int, seed: int, every_lighting: bool) -> None:
    """Write a pilot to `out`. If the second stage is cut short, the same call starts again from there."""
    torch.manual_seed(seed)
    pilot = Pilot()
    lighting = "all" if every_lighting else "day"
    halfway = out.with_name(f"{out.stem}.eyes-{lighting}-{minutes:g}-{seed}.safetensors")
    out.parent.mkdir(parents=True, exist_ok=True)
    run_stage = partial(hogwild, workers=workers)
    if halfway.exists():
        print(f"Perception is already trained, in {halfway}.")
        pilot.perception = Pilot.load(halfway).perception
    else:
        run_stage(train_perception, pilot.perception, every_lighting, minutes=minutes * _STAGE_ONE, seed=seed)
        write_whole(halfway, pilot.to_bytes())
    run_stage(train_policy, pilot, every_lighting, minutes=minutes * (1 - _STAGE_ONE), seed=seed + 1)
    write_whole(out, pilot.to_bytes())
    halfway.unlink()
