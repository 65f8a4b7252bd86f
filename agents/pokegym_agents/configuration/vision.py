"""Visual pipelines, and the wrappers that apply them or draw frames for a game that has none.

Each operation returns a new RGB image of the size that it was given. Its docstring is also how G-EvoMAC's
prompt describes it to a model.
"""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

import cv2
import gymnasium as gym
import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field

from _pokegym.validation import suggest
from pokegym_agents.agent import Description, Env
from pokegym_agents.errors import SetupError, UserSettings
from pokegym_agents.frames import SCREEN, find_views, view_of
from pokegym_agents.models import Image

Pixels = NDArray[Any]
_Margin = Annotated[float, Field(ge=0, le=0.4)]
_Gain = Annotated[float, Field(ge=0.4, le=2.5)]
EVERY_VIEW = "all"
"""Names the pipeline of the views that have none of their own."""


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


def enhance(vision: Mapping[str, Pipeline], views: Mapping[str, Image]) -> dict[str, Image]:
    """Return the views, each after its pipeline."""
    default = vision.get(EVERY_VIEW, ())
    return {view: run_pipeline(vision.get(view, default), image) for view, image in views.items()}


def _check_views(vision: Mapping[str, Pipeline], views: list[str]) -> None:
    if vision and not views:
        raise SetupError("A visual pipeline needs RGB frames, and this environment has none. Leave it out.")
    for view in vision.keys() - {EVERY_VIEW, *views}:
        raise SetupError(f"There is no view called {view!r:.40}. {suggest(view, [EVERY_VIEW, *views])}")


class WithPipelines(gym.ObservationWrapper[Any, Any, Any]):
    """Passes each view of an observation through its visual pipeline."""

    def __init__(self, env: Env, vision: Mapping[str, Pipeline]) -> None:
        super().__init__(env)
        self.vision, self._views = vision, find_views(env.observation_space)
        _check_views(vision, self._views)

    def observation(self, observation: Any) -> Any:
        views = enhance(self.vision, {view: view_of(observation, view) for view in self._views})
        return {**observation, **views} if isinstance(observation, Mapping) else views[SCREEN]


def pipelines_in(env: Env) -> tuple[Mapping[str, Pipeline], ...]:
    """Return the pipelines that the wrappers of `env` apply, innermost first."""
    inner = pipelines_in(env.env) if isinstance(env, gym.Wrapper) else ()
    return (*inner, env.vision) if isinstance(env, WithPipelines) else inner


def with_frames(env: Env) -> Env:
    """Add a picture to observations that have none, if the environment can draw them."""
    draw = Description.of(env).draw
    return _WithFrames(env, draw) if draw and not find_views(env.observation_space) else env


class _WithFrames(gym.ObservationWrapper[Any, Any, Any]):
    def __init__(self, env: Env, draw: Callable[[Any], Image]) -> None:
        super().__init__(env)
        self._draw, self.draw = draw, None
        blank = draw(gym.vector.utils.create_empty_array(env.observation_space, 1)[0])  # type: ignore[index]
        screen = gym.spaces.Box(0, 255, blank.shape, blank.dtype.type)
        self.observation_space = gym.spaces.Dict({"state": env.observation_space, SCREEN: screen})
        if describe := Description.of(env).describe:
            self.describe = lambda observation: describe(observation["state"])

    def observation(self, observation: Any) -> Any:
        return {"state": observation, SCREEN: self._draw(observation)}
