"""Observation wrappers: frames for a game that has none, and a visual pipeline for each view."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym

from _pokegym.validation import suggest
from pokegym_agents.agent import Description, Env
from pokegym_agents.configuration.operations import Pipeline, run_pipeline
from pokegym_agents.errors import SetupError
from pokegym_agents.frames import SCREEN, find_views, view_of
from pokegym_agents.models import Image

EVERY_VIEW = "all"
"""Names the pipeline of the views that have none of their own."""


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
