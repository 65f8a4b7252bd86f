from pathlib import Path

import pytest

from pokegym_agents.models import loading

from ..agents.baselines.babbler import Babbler
from .pages import ROOT


@pytest.fixture(autouse=True)
def in_a_clone(tmp_path, monkeypatch):
    """Work beside the examples and experiments, with every language model scripted."""
    monkeypatch.chdir(tmp_path)
    for name in ("examples", "experiments"):
        Path(name).symlink_to(ROOT / name)
    for loader in ("_load_hosted", "_load_local"):
        monkeypatch.setattr(loading, loader, lambda *_: Babbler())
