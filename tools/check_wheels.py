"""Check that the pins in constraints.txt resolve to wheels on systems that the tests do not run on.

    python tools/check_wheels.py [--python 3.14]

Run it in the project's folder. pip's `--platform` chooses wheels for another system, but pip still reads
environment markers as this system's. So it is asked for one layer of requirements at a time, and the markers
that lead to the next layer are read here.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PYPROJECT, CONSTRAINTS = Path("pyproject.toml"), Path("constraints.txt")


class System(NamedTuple):
    platform: str
    """The newest platform tag that it accepts."""
    markers: dict[str, str]
    unsupported_extras: tuple[str, ...] = ()


_MACOS = {
    "sys_platform": "darwin",
    "os_name": "posix",
    "platform_system": "Darwin",
    "platform_machine": "arm64",
}
_WINDOWS = {
    "sys_platform": "win32",
    "os_name": "nt",
    "platform_system": "Windows",
    "platform_machine": "AMD64",
}
SYSTEMS = {
    # These extras need PyTorch, whose pinned release starts at macOS 14.
    "macOS 13": System("macosx_13_0_arm64", _MACOS, ("learn", "rl", "all", "test", "dev")),
    "macOS 14": System("macosx_14_0_arm64", _MACOS),
    "Windows": System("win_amd64", _WINDOWS),
}


class PinError(Exception):
    """A package that the system needs has no pin, or its pin has no wheel that fits."""


def resolve(project: dict[str, Any], system: System, python: str) -> set[str]:
    """Return the packages that `project`, the table in pyproject.toml, needs with its supported extras."""
    markers = system.markers | {"python_version": python, "python_full_version": f"{python}.0"}
    extras = project["optional-dependencies"]
    lines = [line for extra in extras if extra not in system.unsupported_extras for line in extras[extra]]
    # An extra that names the project only bundles other extras, which are here already.
    layer = {
        each for each in _applicable(project["dependencies"] + lines, markers) if each.name != project["name"]
    }
    seen: set[Requirement] = set()
    while layer:
        seen |= layer
        requires = _find_wheels(layer, system.platform, python)
        layer = {
            needed
            for each in layer
            for extra in ("", *each.extras)
            for needed in _applicable(requires[canonicalize_name(each.name)], markers | {"extra": extra})
        } - seen
    return {canonicalize_name(each.name) for each in seen}


def _applicable(lines: Iterable[str], markers: dict[str, str]) -> Iterator[Requirement]:
    """Yield the requirements whose markers hold, without them, so that pip does not read them again."""
    for requirement in map(Requirement, lines):
        if requirement.marker is None or requirement.marker.evaluate(markers):
            requirement.marker = None
            yield requirement


def _find_wheels(requirements: Iterable[Requirement], platform: str, python: str) -> dict[str, list[str]]:
    """Return what the pinned wheel of each package requires in turn, by the package's name."""
    with tempfile.TemporaryDirectory() as nowhere:
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--dry-run", "--report", "-"]
        command += ["--no-deps", "--only-binary", ":all:", "--constraint", str(CONSTRAINTS)]
        command += ["--target", nowhere, "--platform", platform, "--python-version", python]
        command += [f"{each.name}{each.specifier}" for each in requirements]
        pip = subprocess.run(command, capture_output=True, encoding="utf-8")
    if pip.returncode:
        errors = (line for line in pip.stderr.splitlines() if line.startswith("ERROR"))
        raise PinError(next(errors, pip.stderr))
    wheels = (each["metadata"] for each in json.loads(pip.stdout)["install"])
    return {canonicalize_name(each["name"]): each.get("requires_dist", []) for each in wheels}


def require_pins(packages: set[str]) -> None:
    lines = CONSTRAINTS.read_text(encoding="utf-8").splitlines()
    if unpinned := packages - {canonicalize_name(line.partition("==")[0]) for line in lines}:
        raise PinError(f"{CONSTRAINTS} has no pin for {', '.join(sorted(unpinned))}.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--python", default="3.11", help="the version of Python to resolve for")
    python = parser.parse_args().python
    project = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]
    status = 0
    for name, system in SYSTEMS.items():
        try:
            packages = resolve(project, system, python)
            require_pins(packages)
        except PinError as error:
            print(f"{name}: {error}", flush=True)
            status = 1
        else:
            print(f"{name}: all {len(packages)} packages have wheels.", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
