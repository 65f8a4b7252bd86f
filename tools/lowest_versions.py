"""Print pip constraints that hold each dependency in pyproject.toml at its lower bound.

    python tools/lowest_versions.py > lowest.txt
    pip install --constraint lowest.txt ".[llm]"

Run it in the project's folder. What the dependencies need in turn is left to pip, as it is for a user.
"""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

PYPROJECT = Path("pyproject.toml")
_CONTRIBUTORS_EXTRAS = ("test", "dev")


def user_requirements(project: dict[str, Any]) -> Iterator[Requirement]:
    """Those of the core and of every extra that is meant for users."""
    extras = project["optional-dependencies"]
    for lines in (project["dependencies"], *(extras[each] for each in extras.keys() - _CONTRIBUTORS_EXTRAS)):
        yield from (each for each in map(Requirement, lines) if each.name != project["name"])


def lowest(requirement: Requirement) -> str:
    bounds = [each.version for each in requirement.specifier if each.operator in (">=", "==")]
    if not bounds:
        raise SystemExit(f"{requirement} has no lower bound. Give it one in {PYPROJECT}.")
    return f"{requirement.name}=={bounds[0]}"


def main() -> None:
    project = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]
    print(*sorted(set(map(lowest, user_requirements(project)))), sep="\n")


if __name__ == "__main__":
    main()
