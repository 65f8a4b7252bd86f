"""The steps of a visual pipeline. Each returns a new RGB image of the size that it was given.

An operation's docstring is also how G-EvoMAC's prompt describes it to a model.
"""

from typing import Annotated, Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field

from pokegym_agents.settings import UserSettings

Pixels = NDArray[Any]
_Margin = Annotated[float, Field(ge=0, le=0.4)]
_Gain = Annotated[float, Field(ge=0.4, le=2.5)]


class _Operation(UserSettings):
    # Python callers may leave `op` to its default, but JSON is read by it.
    model_config = ConfigDict(json_schema_extra=lambda schema: schema.setdefault("required", []).append("op"))

    op: str

    def __str__(self) -> str:
        return f"{self.op}({', '.join(f'{value:g}' for _, value in list(self)[1:])})"


class Crop(_Operation):
    """Cuts these shares off the sides, and enlarges the rest."""

    op: Literal["crop"] = "crop"
    left: _Margin = 0
    top: _Margin = 0
    right: _Margin = 0
    bottom: _Margin = 0

    def __call__(self, image: Pixels) -> Pixels:
        height, width = image.shape[:2]
        rows = slice(int(self.top * height), height - int(self.bottom * height))
        columns = slice(int(self.left * width), width - int(self.right * width))
        return cv2.resize(image[rows, columns], (width, height))


class Brightness(_Operation):
    """Multiplies every level."""

    op: Literal["brightness"] = "brightness"
    factor: float = Field(ge=0.2, le=5)

    def __call__(self, image: Pixels) -> Pixels:
        return cv2.convertScaleAbs(image, alpha=self.factor)


class Contrast(_Operation):
    """Multiplies every level's distance from the picture's mean grey."""

    op: Literal["contrast"] = "contrast"
    factor: float = Field(ge=0.3, le=3)

    def __call__(self, image: Pixels) -> Pixels:
        grey = cv2.mean(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))[0]
        return cv2.addWeighted(image, self.factor, image, 0, (1 - self.factor) * grey)


class Saturation(_Operation):
    """Multiplies each pixel's distance from its own grey."""

    op: Literal["saturation"] = "saturation"
    factor: float = Field(ge=0, le=3)

    def __call__(self, image: Pixels) -> Pixels:
        grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        return cv2.addWeighted(image, self.factor, grey, 1 - self.factor, 0)


class Gamma(_Operation):
    """Above 1 it lifts the shadows, and below 1 it deepens them."""

    op: Literal["gamma"] = "gamma"
    value: float = Field(ge=0.3, le=3)

    def __call__(self, image: Pixels) -> Pixels:
        return cv2.LUT(image, np.rint(255 * np.linspace(0, 1, 256) ** (1 / self.value)).astype(np.uint8))


class MedianBlur(_Operation):
    """Removes specks smaller than this many pixels."""

    op: Literal["median_blur"] = "median_blur"
    size: Literal[3, 5, 7] = 3

    def __call__(self, image: Pixels) -> Pixels:
        return cv2.medianBlur(image, self.size)


class Sharpen(_Operation):
    """An unsharp mask."""

    op: Literal["sharpen"] = "sharpen"
    amount: float = Field(ge=0, le=3)

    def __call__(self, image: Pixels) -> Pixels:
        return cv2.addWeighted(image, 1 + self.amount, cv2.GaussianBlur(image, (0, 0), 1), -self.amount, 0)


class WhiteBalance(_Operation):
    """Multiplies the red and the blue channel."""

    # Not among the paper's operations. None of those can take the blue out of a night scene.
    op: Literal["white_balance"] = "white_balance"
    red: _Gain = 1
    blue: _Gain = 1

    def __call__(self, image: Pixels) -> Pixels:
        return cv2.transform(image, np.diag([self.red, 1.0, self.blue]))


Operation = Crop | Brightness | Contrast | Saturation | Gamma | MedianBlur | Sharpen | WhiteBalance
Pipeline = Annotated[tuple[Annotated[Operation, Field(discriminator="op")], ...], Field(max_length=8)]


def run_pipeline(pipeline: Pipeline, image: Pixels) -> Pixels:
    for operation in pipeline:
        image = operation(image)
    return image
