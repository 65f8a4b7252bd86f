"""Loading an agent's class as its files are now, and taking its fingerprint."""

import pkgutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pokegym_agents import Agent, SetupError, find_agent
from pokegym_agents.registry import agent_file, registered_agents
from pokegym_lab.experiment.fingerprint import built_in, loaded
from pokegym_lab.experiment.fingerprint.imports import (
    Sources,
    file_digest,
    imported_by,
    is_installed,
    is_ours,
)
from pokegym_lab.experiment.fingerprint.objects import ClassWalk
from pokegym_lab.families.reference_agents import LAB_AGENTS

_FILE_MODULE = "<agent file>"

_before_playing: dict[frozenset[tuple[str, str]], dict[str, str]] = {}
"""A class's digests before a run, by what they were after it. An agent may count or log in a global."""


@dataclass(frozen=True)
class Fingerprint:
    """The digests of all the code that an agent runs."""

    digests: dict[str, str]
    """Each is under a name that a user knows: that of a file, a notebook's function or a built-in agent."""
    modules: Sources
    """The user's own modules among that code."""
    files: dict[Path, str]
    """The digest of each file that might be read only once the run is under way."""
    in_memory: dict[str, str]
    """The digests that were taken from a class, and not from files."""

    def edited_files(self) -> list[Path]:
        return [path for path, before in self.files.items() if file_digest(path) != before]


def fingerprint_of(
    agent: str | type[Agent], wrappers: Sequence[str] = (), texts: Sequence[str] = ()
) -> Fingerprint:
    """Take an agent's fingerprint, or raise `SetupError` if it cannot be loaded.

    `wrappers` are each `module:Class`. `texts` are those in its settings, which may name a module.
    """
    wrapper_modules = list(_modules_of(wrappers))
    if isinstance(agent, str):
        return _describe(_load_by_name(agent, wrapper_modules, texts), {})
    if is_ours(agent.__module__):
        return _describe(imported_by(_file_of(agent.__module__), wrapper_modules), {})
    walk = ClassWalk(agent)
    is_importable = "<locals>" not in agent.__qualname__ and agent.__module__ != "__main__"
    sources = imported_by(
        _file_of(agent.__module__) if is_importable else {}, [*walk.modules, *wrapper_modules], texts
    )
    _refuse_outdated(sources)
    return _describe(sources, _before_playing.get(frozenset(walk.digests.items()), walk.digests))


def environment_digests(modules: Iterable[str]) -> dict[str, str]:
    """Digest the user's own modules that make an environment. An installed one has a version instead."""
    sources = _of_the_user(imported_by({}, modules))
    _refuse_outdated(sources)
    return {
        f"the environment's {_relative_name(name, path)}": file_digest(path) for name, path in sources.items()
    }


def _refuse_outdated(sources: Sources) -> None:
    for path in loaded.outdated(_of_the_user(sources)):
        raise SetupError(
            f"{path} was edited after this process imported it, so the old code would run. "
            "Reload that module with importlib.reload, or restart Python."
        )


def note_played(agent: type[Agent], before: Fingerprint) -> None:
    """Note what the agent has imported in a run, and that what it did to its own variables is no edit."""
    loaded.remember(before.modules, before.files)
    if before.in_memory:
        _before_playing[frozenset(ClassWalk(agent).digests.items())] = before.in_memory


def _load_by_name(name: str, wrappers: Sequence[str], texts: Sequence[str]) -> Sources:
    """Import the agent, afresh if any of the user's modules has been edited since it was last imported."""
    file = agent_file(name)
    if file:
        roots = {_FILE_MODULE: file.resolve()}
    else:
        roots = _file_of(registered_agents(LAB_AGENTS).get(name, "").partition(":")[0])
    before = _of_the_user(imported_by(roots, wrappers, texts, beside=file and file.resolve().parent))
    if loaded.outdated(before):
        loaded.unload(before)
    module = sys.modules[find_agent(name, extra=LAB_AGENTS).__module__]
    # Only now is it known what the file imported by a computed name, or from a folder that it added.
    held = [each.__name__ for each in vars(module).values() if isinstance(each, type(module))] if file else []
    sources = imported_by(roots or _file_of(module.__name__), [*held, *wrappers], texts)
    if loaded.outdated(_of_the_user(sources)):
        loaded.unload(_of_the_user(sources))
        find_agent(name, extra=LAB_AGENTS)
        loaded.outdated(_of_the_user(sources))
    return sources


def _describe(sources: Sources, in_memory: dict[str, str]) -> Fingerprint:
    own = _of_the_user(sources)
    ours = {name: path for name, path in sources.items() if name not in own}
    prompts = [file for files in built_in.prompt_files(ours).values() for file in files]
    files = {path: file_digest(path) for path in (*own.values(), *prompts)}
    digests = in_memory | {_relative_name(name, path): files[path] for name, path in own.items()}
    modules = {name: path for name, path in own.items() if name != _FILE_MODULE}
    return Fingerprint(dict(sorted((digests | built_in.describe(ours)).items())), modules, files, in_memory)


def _of_the_user(sources: Sources) -> Sources:
    return {name: path for name, path in sources.items() if not is_ours(name)}


def _file_of(module: str) -> Sources:
    """Return a module's file, or nothing if it is not loaded or has none."""
    file = getattr(sys.modules.get(module), "__file__", None)
    return {module: Path(file)} if file else {}


def _modules_of(wrappers: Sequence[str]) -> Iterable[str]:
    for wrapper in wrappers:
        with suppress(ImportError, AttributeError, ValueError):  # It is refused when it is applied.
            module = pkgutil.resolve_name(wrapper).__module__
            if not any(map(is_installed, _file_of(module).values())):
                yield module


def _relative_name(module: str, path: Path) -> str:
    """Return a file's path from the folder that it is imported from, so that the project can be moved."""
    depth = module.count(".") + 1 + (path.name == "__init__.py" and module != _FILE_MODULE)
    return "/".join(path.parts[-depth:])
