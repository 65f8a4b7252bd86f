"""Finding the family of an environment, among the built-in ones and those of installed packages."""

import functools
import importlib.metadata
import inspect
import pkgutil
import re
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

import game_envs  # noqa: F401 (It registers the board games.)
from _pokegym.validation import suggest
from pokegym_agents import SetupError
from pokegym_agents.agent import Env
from pokegym_env.alfred.env import AlfredEnv
from pokegym_env.env import PokeGymEnv
from pokegym_env.latent_env import LatentEnv
from pokegym_lab.families.base import Family
from pokegym_lab.storage.migrations import family_name
from pokegym_lab.storage.records import EnvRecord

ENTRY_POINT_GROUP = "pokegym.families"
BUILT_IN = {
    **{
        f"PokeGym{each}-v0": "pokegym_lab.families.city.family:City"
        for each in ("", "-Nav", "-Interact", "-Locate")
    },
    "PokeGym-Latent-v0": "pokegym_lab.families.city.latent:Latent",
    "Alfred-v0": "pokegym_lab.families.alfred:Alfred",
    "FourInARow-v0": "pokegym_lab.families.boards.built_in:FourInARow",
    "Othello6-v0": "pokegym_lab.families.boards.built_in:Othello",
    "CircleCat-v0": "pokegym_lab.families.boards.built_in:CircleCat",
}
_BY_CLASS = {LatentEnv: "PokeGym-Latent-v0", PokeGymEnv: "PokeGym-v0", AlfredEnv: "Alfred-v0"}
"""A user may register one of these under another id, and it keeps its family."""


@functools.cache
def registered_families() -> dict[str, str]:
    """Map each environment's id to its family's `module:Class`. A plugin cannot replace a built-in one."""
    plugins = importlib.metadata.entry_points(group=ENTRY_POINT_GROUP)
    return {plugin.name: plugin.value for plugin in plugins} | BUILT_IN


def family_class(name: str) -> type[Family]:
    """Import the family that is registered under an id. The empty name stands for any other environment."""
    if not name:
        return Family
    if not (path := registered_families().get(name)):
        raise SetupError(f"The family of {name} is not installed. Install the package that adds it.")
    try:
        found = pkgutil.resolve_name(path)
    except Exception as error:
        raise SetupError(
            f"The family of {name} ({path}) failed to load: {type(error).__name__}: {error}. Repair it."
        ) from error
    if not (isinstance(found, type) and issubclass(found, Family)):
        raise SetupError(f"{path} is not a family. Make it a subclass of pokegym_lab.families.Family.")
    if name not in gym.registry:
        raise SetupError(f"Importing {path} must register {name}. Call its entry point by the Gymnasium id.")
    return found


def name_of_family(env: Env) -> str:
    """Return the name that `family_class` takes for an environment that has been made."""
    if env.spec and env.spec.id in registered_families():
        return env.spec.id
    return next((name for kind, name in _BY_CLASS.items() if isinstance(env.unwrapped, kind)), "")


def stored_family(env_id: str, env: EnvRecord, options: Mapping[str, Any] | None = None) -> Family:
    """Return the family of a stored environment. `options` replaces its keywords."""
    name = env_id if env_id in registered_families() else family_name(env)
    return family_class(name)(env_id, env.options if options is None else options, env.metrics)


def import_plugins(env_id: str) -> None:
    """Import any family that is installed for an id, whose module registers that id with Gymnasium."""
    for name in registered_families().keys() - BUILT_IN.keys():
        if env_id in (name, name.rpartition("-v")[0]):
            family_class(name)


def make_env(env_id: str, **options: Any) -> Env:
    """Call `gym.make`, and turn an unknown id or a bad keyword into a `SetupError`."""
    import_plugins(env_id)
    try:
        return gym.make(env_id, **options)
    except (gym.error.Error, ImportError, TypeError, ValueError) as error:
        # Gymnasium appends every keyword to a TypeError, and a task is pages long.
        cause = str(error).partition(" was raised from the environment creator")[0]
        raise SetupError(f"Cannot make {env_id}: {_name_nearest_keyword(cause, env_id)}") from error


def _name_nearest_keyword(cause: str, env_id: str) -> str:
    unknown = re.search(r"unexpected keyword argument '(.*?)'", cause)
    spec = gym.registry.get(env_id.rpartition(":")[2])
    if not (unknown and spec and spec.entry_point):
        return cause
    if unknown[1] == "task":
        return "it has no keyword 'task', by which an environment with tasks must take each one's id."
    creator = spec.entry_point if callable(spec.entry_point) else load_env_creator(spec.entry_point)
    # A subclass may pass keywords on to its parent.
    makers = [each for each in getattr(creator, "__mro__", [creator]) if each is not object]
    parameters = (each for maker in makers for each in inspect.signature(maker).parameters.values())
    named = (each.name for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
    known = [*dict.fromkeys(named), "max_episode_steps"]
    return f"it has no keyword {unknown[1]!r}. {suggest(unknown[1], known)}"
