"""The scripts that write committed files and published figures take too long to run, but must not rot."""

import ast
import pkgutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted([*ROOT.glob("tools/*.py"), *ROOT.glob("benchmarks/*.py")])


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_all_that_a_script_imports_from_the_project_exists(script):
    imports = [node for node in ast.walk(ast.parse(script.read_bytes())) if isinstance(node, ast.ImportFrom)]
    for node in imports:
        if node.module.startswith(("pokegym", "game_envs", "_pokegym")):
            for each in node.names:
                assert pkgutil.resolve_name(f"{node.module}.{each.name}") is not None
