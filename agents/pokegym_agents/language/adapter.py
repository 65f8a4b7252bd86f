"""The adapter between a Gymnasium environment's spaces and a model's words and pictures."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, SupportsFloat, TypeGuard

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from _pokegym.validation import suggest
from pokegym_agents.agent import Context, Env, Info
from pokegym_agents.errors import SetupError
from pokegym_agents.frames import SCREEN, find_views, view_of
from pokegym_agents.language.wording import list_legal
from pokegym_agents.models import Image, Part

_PADDING = "None"
_SMALLEST_PICTURE = 16
"""An array with fewer pixels than this along its longer side is not shown as a picture."""
_LARGEST_GRID, _HIGHEST_CODE = 64, 15


class Described(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Supplies what language agents need to read an environment that was not written for them.

    Args:
        action_names: A name for each action, by index.
        rules: How the game works and what counts as winning.
        describe: Puts an observation into words. Not needed if observations are RGB images.

    Whatever is left out is taken from `env`, if it has it. An observation's `mission`, as MiniGrid has,
    becomes the episode's instruction.
    """

    def __init__(
        self,
        env: Env,
        *,
        action_names: Sequence[str] | None = None,
        rules: str | None = None,
        describe: Callable[[Any], str] | None = None,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, action_names=action_names, rules=rules, describe=describe, _disable_deepcopy=True
        )
        gym.Wrapper.__init__(self, env)
        if action_names is not None:
            self.action_names = tuple(action_names)
        if rules is not None:
            self.rules = rules
        if describe is not None:
            self.describe = describe

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, _with_mission(observation, info)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, _with_mission(observation, info)


def _with_mission(observation: Any, info: dict[str, Any]) -> dict[str, Any]:
    mission = observation.get("mission") if isinstance(observation, Mapping) else None
    return {"instruction": mission} | info if isinstance(mission, str) else info


class Adapter:
    """Turns observations into prompt parts, and command names into actions.

    Two kinds of action space are supported. `Discrete` is one named command. `MultiDiscrete` with
    equal slots is a sequence of named commands, padded with a command 0 that is called "None".
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self.names = context.action_names
        self.max_commands = _count_slots(context.action_space, self.names)

    def show(self, observation: Any) -> list[Part]:
        return show(observation, self._context)

    def canonical_name(self, command: str) -> str:
        """Return the one name that `command` is but for its case and spacing, or else `command`."""
        matches = [name for name in self.names if _plain(name) == _plain(command)]
        return matches[0] if len(matches) == 1 else command

    def legal_names(self, info: Info) -> tuple[str, ...]:
        """Return the commands that may be played now."""
        if "action_mask" not in info or not isinstance(self._context.action_space, spaces.Discrete):
            return self.names
        return tuple(name for name, legal in zip(self.names, info["action_mask"], strict=True) if legal)

    def status(self, turn: int, info: Info) -> str:
        """Say which turn it is, how much of any budget is used, and what is legal if not everything is."""
        status = [f"This is turn {turn}."]
        if "budget" in info and "commands_used" in info:
            status.append(f"You have used {info['commands_used']} of your {info['budget']} commands.")
        if (legal := self.legal_names(info)) != self.names:
            status.append(f"Legal now: {list_legal(legal, self.names)}.")
        return " ".join(status)

    def to_action(self, commands: Sequence[str], info: Info) -> Any:
        """Return the action that plays `commands`, or raise a ValueError worded for the model."""
        if not 1 <= len(commands) <= self.max_commands:
            raise ValueError(f"It gave {len(commands)} commands. Give {self.allowance}.")
        legal = self.legal_names(info)
        for command in commands:
            if command not in legal:
                raise ValueError(f"{command[:40]!r} is not a legal command. {suggest(command, legal)}")
        indices = [self.names.index(command) for command in commands]
        space = self._context.action_space
        if isinstance(space, spaces.Discrete):
            return int(space.start) + indices[0]
        return np.array(indices + [0] * (self.max_commands - len(indices)), dtype=space.dtype)

    def can_play(self, commands: Sequence[str], info: Info) -> bool:
        try:
            self.to_action(commands, info)
        except ValueError:
            return False
        return True

    def fallback(self, info: Info) -> str:
        """Return the command for when a model gives none: a wait if there is one, or a random legal one."""
        legal = self.legal_names(info)
        return _PADDING if _PADDING in legal else legal[self._context.rng.integers(len(legal))]

    @property
    def allowance(self) -> str:
        """How many commands one reply may hold, in words."""
        return "exactly one command" if self.max_commands == 1 else f"1 to {self.max_commands} commands"


def has_command_slots(space: gym.Space[Any], names: tuple[str, ...]) -> TypeGuard[spaces.MultiDiscrete]:
    """Whether an action is a sequence of named commands, padded with "None"."""
    return isinstance(space, spaces.MultiDiscrete) and space.nvec.ndim == 1 and names[:1] == (_PADDING,)


def _plain(name: str) -> str:
    return re.sub(r"[\s_]", "", name).casefold()


def _count_slots(space: gym.Space[Any], names: tuple[str, ...]) -> int:
    if isinstance(space, spaces.Discrete):
        sizes = [int(space.n)]
    elif has_command_slots(space, names):
        sizes = space.nvec.tolist()
    else:
        raise SetupError(
            f"A language agent cannot act in {space}. It needs Discrete actions, "
            f"or MultiDiscrete command slots whose first command is named {_PADDING!r}."
        )
    if set(sizes) != {len(names)} or len(set(names)) != len(names):
        raise SetupError(
            f"A language agent needs a distinct name for each command in {space}, but got {list(names)}. "
            "Name them with pokegym_agents.Described(env, action_names=...)."
        )
    return len(sizes)


def show(observation: Any, context: Context) -> list[Part]:
    """Return the observation's text form, any words in it, and each of its pictures after a label.

    If it has neither a text form nor a picture, its numbers are written out.
    """
    views = {view: view_of(observation, view) for view in find_views(context.observation_space)}
    pictures = {view: image for view, image in views.items() if not is_grid_of_codes(view, image)}
    text = _describe(observation, context) + "\n" if context.describe else ""
    entries = observation if isinstance(observation, Mapping) else {"observation": observation}
    lines = [
        f"{name}: {np.asarray(value).tolist()}\n"
        for name, value in entries.items()
        if (value not in text if isinstance(value, str) else not (text or pictures))
    ]
    parts: list[Part] = [words] if (words := text + "".join(lines)) else []
    for view, image in pictures.items():
        parts += [view_label(view), image]
    return parts


def view_label(view: str) -> str:
    return "Screen:" if view == SCREEN else f"View {view!r}:"


def check_readable(context: Context) -> None:
    """Raise `SetupError` unless observations have pictures, or a text form that fits their shape."""
    space = context.observation_space
    if context.describe is None and not find_views(space):
        raise SetupError(
            f"A language agent cannot read observations from {space}. "
            "Put them into words with pokegym_agents.Described(env, describe=...)."
        )
    if context.describe is None or not isinstance(space, spaces.Box):
        return
    blank = np.clip(0, space.low, space.high).astype(space.dtype)
    try:
        with suppress(ArithmeticError, AssertionError, LookupError, StopIteration, ValueError):
            context.describe(blank)  # It need not be a state of the game, so only a TypeError tells.
    except TypeError as error:
        raise _describe_error(context, error) from error


def _describe(observation: Any, context: Context) -> str:
    assert context.describe is not None
    try:
        return context.describe(observation)
    except (TypeError, LookupError, ValueError) as error:
        raise _describe_error(context, error) from error


def _describe_error(context: Context, error: Exception) -> SetupError:
    return SetupError(
        f"The environment's describe cannot put an observation from {context.observation_space} into words "
        f"({error}). If a wrapper such as FlattenObservation changes the observations, leave it out for a "
        "language agent, or put pokegym_agents.Described(env, describe=...) outside it."
    )


def is_grid_of_codes(view: str, image: Image) -> bool:
    """Whether an array has only the shape of a picture, as MiniGrid's three numbers for each cell do."""
    side = max(image.shape[:2])
    is_faint = view in ("image", SCREEN) and side <= _LARGEST_GRID and 0 < image.max() <= _HIGHEST_CODE
    return side < _SMALLEST_PICTURE or bool(is_faint)
