"""The one frame on which the predictor compares every pipeline. A file holds its views side by side."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import PIL.Image

from pokegym_agents.errors import SetupError
from pokegym_agents.frames import Views


def most_typical(bank: Sequence[Views]) -> Views:
    """The frame whose light is nearest to that of all the others."""
    if not bank:
        return {}
    pixels = [_side_by_side(frame).reshape(-1, 3) for frame in bank]
    light = np.array([np.percentile(each, (10, 50, 90), axis=0).ravel() for each in pixels])
    return bank[int(np.abs(light[:, None] - light).sum((1, 2)).argmin())]


def encode_frame(frame: Views, kind: Literal["png", "jpeg"]) -> bytes:
    file = io.BytesIO()
    PIL.Image.fromarray(_side_by_side(frame)).save(file, kind)
    return file.getvalue()


def load_frame(path: Path, views: Sequence[str]) -> Views:
    if not views:
        raise SetupError("A key frame needs an environment with frames. Leave it out.")
    try:
        with PIL.Image.open(path) as image:
            pixels = np.array(image.convert("RGB"))
        return dict(zip(views, map(np.ascontiguousarray, np.hsplit(pixels, len(views))), strict=True))
    except (OSError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise SetupError(
            f"{path} is not an image of {len(views)} equal views side by side. "
            "Pick one from the bank folder that G-EvoMAC saves."
        ) from error


def _side_by_side(frame: Views) -> np.ndarray:
    """Views of different sizes are all given the size of the first."""
    images = [PIL.Image.fromarray(view) for view in frame.values()]
    return np.hstack([np.asarray(image.resize(images[0].size)) for image in images])
