import re
from pathlib import Path

import pytest

from pokegym_agents.models import loading

from ..baselines.babbler import Babbler

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def snippets(page, language):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [text for kind, text in blocks if kind == language]


@pytest.fixture(autouse=True)
def in_a_clone(tmp_path, monkeypatch):
    """Work beside the examples and experiments, with every language model scripted."""
    monkeypatch.chdir(tmp_path)
    for name in ("examples", "experiments"):
        Path(name).symlink_to(ROOT / name)
    for loader in ("_load_hosted", "_load_local"):
        monkeypatch.setattr(loading, loader, lambda *_: Babbler())
