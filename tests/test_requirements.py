"""The tools behind `make test-lowest` and `make check-wheels`, on a small project and a folder of wheels."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[1] / "tools"
PROJECT = """
[project]
name = "game"
dependencies = ["engine>=1.0,<3"]

[project.optional-dependencies]
learn = ["tensors==1.0"]
all = ["game[learn]"]
dev = ["game[all]", "engine[docs]"]
"""


@pytest.fixture
def tool(tmp_path):
    """Return a function that runs a tool on the small project, where pip finds only the wheels beside it."""
    (tmp_path / "pyproject.toml").write_text(PROJECT)
    env = os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}
    return lambda name: subprocess.run(
        [sys.executable, TOOLS / name], cwd=tmp_path, env=env, text=True, capture_output=True
    )


def write_wheel(folder, name, platform="any", requires=()):
    fields = ["Metadata-Version: 2.1", f"Name: {name}", "Version: 1.0"]
    fields += [f"Requires-Dist: {each}" for each in requires]
    with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-{platform}.whl", "w") as wheel:
        wheel.writestr(f"{name}-1.0.dist-info/METADATA", "\n".join(fields))
        wheel.writestr(f"{name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0")


def test_the_lowest_versions_are_the_bounds_of_the_core_and_the_extras(tool):
    assert tool("lowest_versions.py").stdout.split() == ["engine==1.0", "tensors==1.0"]


def test_a_dependency_with_no_lower_bound_is_refused(tool, tmp_path):
    (tmp_path / "pyproject.toml").write_text(PROJECT.replace(">=1.0,", ""))
    refused = tool("lowest_versions.py")
    assert refused.returncode == 1
    assert "engine<3 has no lower bound" in refused.stderr


@pytest.mark.slow
def test_wheels_are_checked_with_each_systems_own_tags_and_markers(tool, tmp_path):
    requires = ["xlib; sys_platform == 'linux'", "console; os_name == 'nt'", "theme; extra == 'docs'"]
    write_wheel(tmp_path, "engine", requires=requires)
    write_wheel(tmp_path, "tensors", "macosx_14_0_arm64.win_amd64")
    write_wheel(tmp_path, "console", "linux_x86_64")
    write_wheel(tmp_path, "theme")
    (tmp_path / "constraints.txt").write_text("console==1.0\nengine==1.0\ntensors==1.0\n")

    checked = tool("check_wheels.py")
    macos_13, macos_14, windows = checked.stdout.splitlines()
    assert checked.returncode == 1
    assert macos_13 == "macOS 13: all 1 packages have wheels."
    assert macos_14 == "macOS 14: constraints.txt has no pin for theme."
    assert windows.startswith("Windows: ERROR")
    assert "console" in windows
