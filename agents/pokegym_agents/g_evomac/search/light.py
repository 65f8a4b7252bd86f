"""What is wrong with the light in some frames, and pipelines that go some way to putting it right.

The thresholds and the pipelines were fitted on training towns.
"""

from collections.abc import Sequence

import numpy as np

from pokegym_agents.configuration.operations import (
    Brightness,
    Contrast,
    Gamma,
    Pipeline,
    Saturation,
    WhiteBalance,
)
from pokegym_agents.frames import Views

DARK, DARK_AT_TIMES, WARM, HAZY = "dark", "dark at times", "warm cast", "hazy"

REMEDIES: dict[str, Pipeline] = {
    DARK: (
        *(WhiteBalance(red=0.92, blue=1.04), Gamma(value=2.1), Contrast(factor=1.35)),
        *(Saturation(factor=1.2), Brightness(factor=1.2)),
    ),
    DARK_AT_TIMES: (WhiteBalance(blue=0.92), Gamma(value=1.5), Contrast(factor=1.2), Brightness(factor=1.1)),
    WARM: (WhiteBalance(red=0.8, blue=1.1), Gamma(value=1.3), Contrast(factor=1.1), Brightness(factor=1.4)),
    HAZY: (WhiteBalance(red=1.04, blue=1.08), Gamma(value=0.8), Contrast(factor=1.1), Saturation(factor=1.2)),
}


def faults_of_light(frames: Sequence[Views]) -> list[str]:
    """The gravest first."""
    if not frames:
        return []
    measures = np.array([_measure(frame) for frame in frames])
    level, redness, haze = np.median(measures, axis=0)
    found = {
        WARM: redness > 1.25 and level < 125,
        DARK: level < 90,
        HAZY: haze > 1.9,
        DARK_AT_TIMES: measures[:, 0].min() < 65 and level >= 90,
    }
    return [fault for fault, is_found in found.items() if is_found]


def _measure(frame: Views) -> tuple[float, float, float]:
    """Haze lifts the shadows and drains the colours, so it is measured by their ratio."""
    pixels = np.concatenate([image[::2, ::2].reshape(-1, 3) for image in frame.values()]).astype(np.float32)
    shadows, level = np.percentile(pixels.mean(1), (5, 50))
    red, green, _ = pixels.mean(0)
    return level, red / (green + 1), shadows / (np.ptp(pixels, axis=1).mean() + 1)
