"""The product as a user gets it: installed without extras, and run far from this checkout."""

import csv
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.xdist_group("compiling")
def test_a_wheel_runs_the_main_job_with_no_display(tmp_path):
    def run(*command, **options):
        env = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "PYTHONPATH")}
        return subprocess.run(command, cwd=tmp_path, env=env, text=True, capture_output=True, **options)

    run(sys.executable, "-m", "build", "--outdir", "dist", ROOT, check=True)  # by way of the sdist
    venv.create(tmp_path / "venv")
    programs = tmp_path / "venv" / "bin"
    pip = sys.executable, "-m", "pip", "--python", programs / "python"
    run(*pip, "install", "--constraint", ROOT / "constraints.txt", *tmp_path.glob("dist/*.whl"), check=True)

    run(programs / "pokegym", "run", "--agent", "oracle", "--suite", "smoke", "--out", "run", check=True)
    with (tmp_path / "run" / "episodes.csv").open(encoding="utf-8-sig") as file:
        assert [row["success"] for row in csv.DictReader(file)] == ["1"] * 3

    board_game = "--agent", "oracle", "--env", "FourInARow-v0", "--episodes", "1"
    run(programs / "pokegym", "run", *board_game, "--out", "board", check=True)
    assert (tmp_path / "board" / "curves.png").exists()
    assert "class Viewer" in (tmp_path / "board" / "report.html").read_text(encoding="utf-8")
    assert list(programs.parent.glob("**/pokegym_lab/study/web/index.html"))
    assert "pokegym-env[study]" in run(programs / "pokegym", "study", "--out", "study").stderr

    for model, extra in (("pilot", "learn"), ("local:any", "learn"), ("openai:any", "llm")):
        refused = run(programs / "pokegym", "run", "--agent", "zero-shot", "--model", model, "--out", extra)
        assert refused.returncode != 0
        assert f"pokegym-env[{extra}]" in refused.stderr
    ppo = "--agent", "ppo", "--env", "CartPole-v1", "--out", "ppo"
    assert "pokegym-env[rl]" in run(programs / "pokegym", "run", *ppo).stderr
    assert list(programs.parent.glob("**/pokegym_agents/pilot/weights.safetensors"))
    run(programs / "pokegym", "prompts", "voyager", "prompts", check=True)
    assert (tmp_path / "prompts" / "criticise.txt").exists()
    assert "failed to load" not in run(programs / "pokegym", "agents", check=True).stdout
    assert "pokegym-env[desktop]" in run(programs / "pokegym", "signature", "look", "doom").stderr
    assert "pokegym-env[play]" in run(programs / "pokegym", "play").stderr
