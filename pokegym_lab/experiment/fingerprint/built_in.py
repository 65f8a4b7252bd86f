"""The fingerprint of the built-in agents, which outlasts a release that does not change how they play."""

import functools
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pokegym_agents
from pokegym_agents.registry import BUILT_IN
from pokegym_lab.experiment.fingerprint.imports import Sources, file_digest, source_digest
from pokegym_lab.families.reference_agents import LAB_AGENTS
from pokegym_lab.storage.files import digest
from pokegym_lab.storage.settings import EDIT, PROMPTS, REVISION

REVISIONS = dict.fromkeys([*BUILT_IN, *LAB_AGENTS], 1) | {
    "agentsquare": 3,
    "best-of-n": 3,
    "cel": 3,
    "cradle": 3,
    "evolver": 3,
    "evoprompt": 3,
    "evotest": 3,
    "g-evomac": 3,
    "in-context": 2,
    "promptbreeder": 3,
    "reasoningbank": 3,
    "reflexion": 3,
    "v-gps": 3,
    "voyager": 3,
    "zero-shot": 3,
}
"""Raise an agent's number when a change makes it play or learn differently. Recorded episodes guard each."""
REVISIONS_IN = {("oracle", "CircleCat-v0"): 2}
"""The same for a change in one environment alone, so that the agent's runs in the others carry on."""

_PACKAGE = Path(pokegym_agents.__file__).parent
_CLONE = _PACKAGE.parents[1]


def describe(sources: Sources) -> dict[str, str]:
    """Return the revisions, prompts and uncommitted edits of these modules of ours."""
    revisions = {REVISION + name: str(REVISIONS[name]) for name in _agents_in(sources)}
    prompts = {
        PROMPTS + folder.relative_to(_PACKAGE).as_posix(): digest(
            str([(file.name, file_digest(file)) for file in files]).encode()
        )
        for folder, files in prompt_files(sources).items()
    }
    edits = {
        EDIT + path.relative_to(_CLONE).as_posix(): edited
        for path, edited in uncommitted_edits().items()
        if path in sources.values()
    }
    return revisions | prompts | edits


def revision_in(agent: str | type, env_id: str) -> dict[str, str]:
    """Return what a trial's fingerprint gains from `REVISIONS_IN`, if anything."""
    number = REVISIONS_IN.get((str(agent), env_id))
    return {f"{REVISION}{agent} in {env_id}": str(number)} if number else {}


def prompt_files(sources: Sources) -> dict[Path, list[Path]]:
    """Return the prompts by folder. They lie beside the modules that use them, or a folder further in."""
    shared = {path.parent / "prompts" for path in sources.values() if path.is_relative_to(_PACKAGE)}
    folders = [*shared, *(folder / name for folder in shared for name in _agents_in(sources))]
    return {folder: sorted(folder.glob("[!.]*.txt")) for folder in sorted(folders) if folder.is_dir()}


def _agents_in(sources: Sources) -> Iterator[str]:
    return (name for name, place in (BUILT_IN | LAB_AGENTS).items() if place.partition(":")[0] in sources)


@functools.cache
def commit() -> str:
    """Return the commit of the clone that PokeGym runs from, or nothing if it is not a clone."""
    return _git("rev-parse", "HEAD").decode().strip()


@functools.cache
def uncommitted_edits() -> dict[Path, str]:
    """Digest each Python file that differs from its commit in more than comments.

    It is taken once, since an edit after that does not reach the code that this process has loaded.
    """
    listed = _git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", "*.py")
    names = [entry[3:].decode() for entry in listed.split(b"\0") if entry]
    now = {name: file_digest(_CLONE / name) for name in names}
    return {
        _CLONE / name: now[name] for name in names if now[name] != source_digest(_git("show", f"HEAD:{name}"))
    }


def _git(*arguments: str) -> bytes:
    """Run git, but only in our own clone. An installed copy may lie within the user's repository."""
    if _PACKAGE.parent.name != "agents" or not (_CLONE / ".git").exists():
        return b""
    try:
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(command, cwd=_CLONE, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return b""
