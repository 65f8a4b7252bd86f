import re
from pathlib import Path

import pytest

import pokegym_lab
from pokegym_lab.experiment import Experiment
from pokegym_lab.plan import Plan

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/environment.md",
        "docs/tasks.md",
        "docs/board-games.md",
        "docs/move-quality.md",
        "docs/configurations.md",
        "docs/baselines.md",
        "docs/v-gps.md",
        "docs/running.md",
        "docs/results.md",
        "docs/rl.md",
    ],
)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


def test_the_manuals_experiment_file_passes_a_dry_run(tmp_path):
    study = ROOT / "examples/study.toml"
    assert study.read_text() in (ROOT / "docs/running.md").read_text(encoding="utf-8")
    short = {"max_episode_steps": 2}
    table = pokegym_lab.dry_run(study, env_options=short, out=tmp_path / "out")
    assert (table.trials.tolist(), table.cost_usd.gt(0).all()) == ([48] * 3, True)


@pytest.mark.parametrize("file", sorted(ROOT.glob("experiments/*.toml")), ids=lambda file: file.name)
def test_the_published_experiments_can_be_planned(file):
    assert len(Plan.of(Experiment.read(file))) > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
