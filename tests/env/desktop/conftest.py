"""A private X display with a window manager, and a small game to play on it."""

import shutil
import subprocess

import pytest

from ...waiting import wait_for
from .harness import Toy


@pytest.fixture(scope="session")
def x_server():
    """One for all tests, since the libraries connect when they are imported."""
    if missing := [name for name in ("Xvfb", "openbox", "xrandr", "xdotool") if not shutil.which(name)]:
        pytest.skip(f"needs {', '.join(missing)}")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        name = f":{server.stdout.readline().strip()}"
        env = {"DISPLAY": name, "HOME": "/nonexistent"}
        with subprocess.Popen(
            [shutil.which("openbox"), "--sm-disable"], env=env, stderr=subprocess.DEVNULL
        ) as manager:
            ask = [shutil.which("xdotool"), "get_num_desktops"]
            wait_for(lambda: subprocess.run(ask, env=env, capture_output=True).returncode == 0)
            yield name
            manager.kill()
        server.terminate()


@pytest.fixture(autouse=True)
def state(tmp_path_factory, monkeypatch):
    """Where backups go."""
    monkeypatch.setenv("XDG_STATE_HOME", str(folder := tmp_path_factory.mktemp("state")))
    return folder


@pytest.fixture
def display(x_server, monkeypatch):
    for name, value in {"DISPLAY": x_server, "SDL_VIDEODRIVER": "x11", "XDG_SESSION_TYPE": "x11"}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path)
