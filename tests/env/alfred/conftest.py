import tarfile

import gymnasium as gym
import pytest

from .homes import HEAT, install_toy, write_task


@pytest.fixture
def toy(monkeypatch):
    return install_toy(monkeypatch)


@pytest.fixture
def home(tmp_path, toy):
    """Return a function that starts an episode of a task of ours, in the toy."""

    def start(kind=HEAT, keywords=None, **task):
        write_task(tmp_path, "trial_1", kind, **task)
        env = gym.make("pokegym_env:Alfred-v0", data=tmp_path, task="trial_1", **keywords or {})
        env.reset()
        return env

    return start


@pytest.fixture(scope="session")
def valid_unseen(reference_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alfred")
    with tarfile.open(reference_data / "alfred/valid_unseen.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "valid_unseen"
