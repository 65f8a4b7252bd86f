"""Finding an agent class by registry name, as `file.py:Class` or `file.py:function`, or by an entry point."""

import hashlib
import importlib.metadata
import importlib.util
import inspect
import pkgutil
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from _pokegym.validation import suggest
from pokegym_agents.agent import Agent
from pokegym_agents.errors import SetupError
from pokegym_agents.function_agent import agent_class_of, is_function

ENTRY_POINT_GROUP = "pokegym.agents"

BUILT_IN = {
    "afterstate": "pokegym_agents.afterstate.agent:Afterstate",
    "agentsquare": "pokegym_agents.baselines.agentsquare.agent:AgentSquare",
    "best-of-n": "pokegym_agents.baselines.best_of_n:BestOfN",
    "cel": "pokegym_agents.baselines.cel:CEL",
    "cradle": "pokegym_agents.baselines.cradle:Cradle",
    "episodic": "pokegym_agents.episodic.agent:Episodic",
    "evolver": "pokegym_agents.baselines.evolver:EvolveR",
    "evoprompt": "pokegym_agents.baselines.evoprompt:EvoPrompt",
    "evotest": "pokegym_agents.baselines.evotest:EvoTest",
    "g-evomac": "pokegym_agents.g_evomac.agent:GEvoMAC",
    "in-context": "pokegym_agents.baselines.in_context.agent:InContext",
    "ppo": "pokegym_agents.rl.agents:PPO",
    "promptbreeder": "pokegym_agents.baselines.promptbreeder:PromptBreeder",
    "random": "pokegym_agents.baselines.random:RandomAgent",
    "reasoningbank": "pokegym_agents.baselines.reasoningbank:ReasoningBank",
    "reflexion": "pokegym_agents.baselines.reflexion:Reflexion",
    "sb3": "pokegym_agents.rl.agents:SB3",
    "v-gps": "pokegym_agents.baselines.v_gps:VGPS",
    "voyager": "pokegym_agents.baselines.voyager:Voyager",
    "zero-shot": "pokegym_agents.baselines.zero_shot:ZeroShot",
}
BUILT_IN_REPORTS = ("pokegym_agents.g_evomac.report:report",)
"""Functions like `Agent.report`, which know their own trials by the saved files.

A report calls them each time that it is built, so they also serve older runs and users' subclasses.
"""

_KINDS = "a function(observation, info), or a subclass of pokegym_agents.Agent"
_added_folders: set[str] = set()


def registered_agents(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Map each name to its `module:Class`, importing nothing. A plugin cannot replace a built-in agent."""
    plugins = importlib.metadata.entry_points(group=ENTRY_POINT_GROUP)
    return {plugin.name: plugin.value for plugin in plugins} | BUILT_IN | dict(extra or {})


def agent_file(name: str) -> Path | None:
    """Return the file in a `file.py:Class` name, or None for any other kind of name."""
    path = name.rpartition(":")[0]
    return Path(path).expanduser() if path.endswith(".py") else None


def find_agent(name: str, *, extra: Mapping[str, str] | None = None) -> type[Agent]:
    """Return the class that `name` stands for. `extra` adds names, each with its `module:Class`."""
    path = agent_file(name)
    found = _from_file(path, name.rpartition(":")[2]) if path else _from_registry(name, extra)
    if is_function(found):
        return agent_class_of(found)
    if not _is_agent(found):
        raise SetupError(f"{name} is not an agent. Make it {_KINDS}.")
    assert isinstance(found, type)
    if inspect.isabstract(found):
        raise SetupError(f"{name} cannot play. Give it an `act(self, observation, info)` method.")
    return found


def _is_agent(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Agent) and value is not Agent


def _from_registry(name: str, extra: Mapping[str, str] | None) -> object:
    known = registered_agents(extra)
    if name.endswith(".py"):
        raise SetupError(f"Name the agent's class or function as well as its file, as in {name}:MyAgent.")
    if name not in known:
        raise SetupError(
            f"There is no agent called {name!r}. {suggest(name, sorted(known))} "
            "An agent of your own is named as file.py:Class or file.py:function."
        )
    try:
        return pkgutil.resolve_name(known[name])
    except Exception as error:
        raise SetupError(
            f"The agent {name!r} ({known[name]}) failed to load: {error!r}. Repair or reinstall its package."
        ) from error


def _from_file(path: Path, class_name: str) -> object:
    if not path.is_file():
        raise SetupError(f"There is no agent file at {path}. Paths start from the current folder.")
    module = _import_file(path.resolve())
    if not hasattr(module, class_name):
        agents = [
            name
            for name, value in vars(module).items()
            if _is_agent(value) or (inspect.isfunction(value) and value.__module__ == module.__name__)
        ]
        remedy = suggest(class_name, agents) if agents else f"Define in it {_KINDS}."
        raise SetupError(f"{path} has no class or function {class_name!r}. {remedy}")
    return getattr(module, class_name)


def _search_beside(path: Path) -> None:
    """Let the file import its neighbours, as a script can, rather than those of an earlier agent's file."""
    folder = str(path.parent)
    if folder in sys.path and folder not in _added_folders:
        return
    _added_folders.add(folder)
    others = [each for each in sys.path if each in _added_folders and each != folder]
    sys.path[:] = [*(each for each in sys.path if each not in _added_folders), folder, *others]


def _import_file(path: Path) -> ModuleType:
    # Named after its path, so that two files called agent.py, or one called random.py, clash with nothing.
    # And after its content, so that a notebook which edits the file gets the new class.
    name = f"pokegym_agent_{hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:12]}"
    if name in sys.modules:
        return sys.modules[name]
    _search_beside(path)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        del sys.modules[name]
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f" at line {lines[-1]}" if lines else ""
        raise SetupError(f"{path} failed to import{where}. {type(error).__name__}: {error}") from error
    return module
