"""Both stages of the pilot's training, within a given time."""

from pathlib import Path

import torch

from pokegym_agents.pilot.network import Pilot
from pokegym_lab.storage.files import write_whole
from pokegym_lab.training.flying import teach_mind
from pokegym_lab.training.hogwild import hogwild
from pokegym_lab.training.seeing import teach_eyes

_EYES_SHARE = 0.62


def train(out: Path, *, minutes: float, workers: int, seed: int, every_lighting: bool) -> None:
    """Write a pilot to `out`. If the second stage is cut short, the same call starts again from there."""
    torch.manual_seed(seed)
    pilot = Pilot()
    lighting = "all" if every_lighting else "day"
    halfway = out.with_name(f"{out.stem}.eyes-{lighting}-{minutes:g}-{seed}.safetensors")
    out.parent.mkdir(parents=True, exist_ok=True)
    if halfway.exists():
        print(f"The eyes are already trained, in {halfway}.")
        pilot.eyes = Pilot.load(halfway).eyes
    else:
        hogwild(
            teach_eyes, pilot.eyes, every_lighting, minutes=minutes * _EYES_SHARE, workers=workers, seed=seed
        )
        write_whole(halfway, pilot.to_bytes())
    hogwild(
        teach_mind, pilot, every_lighting, minutes=minutes * (1 - _EYES_SHARE), workers=workers, seed=seed + 1
    )
    write_whole(out, pilot.to_bytes())
    halfway.unlink()
