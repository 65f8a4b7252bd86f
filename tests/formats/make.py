"""Write what this version stores into a new folder of fixtures: python -m tests.formats.make NAME

Do so whenever a format changes. Never edit or delete an old folder: it is what users have on their disks.
Every model and participant in them is scripted.
"""

import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

from fastapi.testclient import TestClient

from pokegym_agents.models import loading
from pokegym_env.desktop.profile import BUILT_IN
from pokegym_env.tasks import DesktopTask, load_task
from pokegym_lab import Results
from pokegym_lab.cli import app
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.reporting.exports import write_tables
from pokegym_lab.running.runner import run_experiment
from pokegym_lab.storage.study_folder import StudyFolder
from pokegym_lab.study.server import make_app
from pokegym_lab.study.service import StudyService
from pokegym_lab.study.setup import resolve_study

from ..agents.baselines.babbler import METHODS, Babbler
from ..agents.tiny_encoder import save_tiny_encoder
from ..lab.studies import CONSENT, Simulated

EXAMPLES = Path(__file__).parents[2] / "examples"
MODEL = "openai:scripted,base_url=http://127.0.0.1:1"
EXPERIMENT = f"""agents = ["oracle", "reflexion"]
env = ["PokeGym-v0", "Othello6-v0"]
tasks = ["tasks/city.toml"]
env_options = {{ max_episode_steps = 3, PokeGym-v0.resolution = [32, 18] }}
model = "{MODEL}"
episodes = 1
out = "run"
"""
LEARNERS = [f"{name},preset=short" for name in (*METHODS, "best-of-n")]
LEARNERS += ["v-gps,updates=1", "ppo", "g-evomac,encoder=encoder,patience=2"]


def write_files():
    Path("tasks").mkdir()
    city = load_task(shutil.copy(EXAMPLES / "lost_drum.toml", "tasks/city.toml"))
    Path("tasks/city.json").write_text(city.to_json())
    desktop = DesktopTask(**city.model_dump(exclude={"save"}), backend="desktop", save="saves")
    Path("tasks/desktop.json").write_text(desktop.to_json())
    shutil.copy(BUILT_IN["doom"], "profile.toml")
    Path("experiment.toml").write_text(EXPERIMENT)


def write_study():
    folder = StudyFolder(Path("study"))
    given = {"consent": CONSENT, "label": "simulated", "envs": ["CircleCat-v0"], "games": 2}
    folder.write(study := resolve_study(folder, given))
    server = make_app(StudyService(folder, study))
    Simulated(TestClient(server)).join().play(2)
    Simulated(TestClient(server), seed=1).join().play(1).begin().move(2)
    Results.load("study").episodes.to_csv("study.csv", index=False)


def write_agents(scratch):
    """Each learner after six short games of Four in a Row, and a warm-up's checkpoint."""
    with chdir(scratch):
        save_tiny_encoder("encoder")
        keys = {"env": "FourInARow-v0", "env_options": {"max_episode_steps": 2}, "episodes": 6}
        outcome = run_experiment(Experiment.read(agents=LEARNERS, model=MODEL, out="run", **keys))
        line = "warm-up --tasks 4 --rounds 1 --resolution 128x72 --set encoder=encoder --set patience=2"
        app([*line.split(), "--out", "warm"], standalone_mode=False)
    for trial in outcome.results.trials.itertuples():
        shutil.copytree(scratch / trial.folder / "checkpoint/agent", Path("agents", trial.agent))
    shutil.copy(scratch / "warm/checkpoint.safetensors", ".")


def main(name):
    (folder := Path(__file__).with_name(name)).mkdir()
    scripted = mock.patch.object(loading, "_load_hosted", return_value=Babbler())
    with chdir(folder), scripted, tempfile.TemporaryDirectory() as scratch:
        write_files()
        run_experiment(Experiment.read("experiment.toml"), export=write_tables)
        write_study()
        write_agents(Path(scratch))
    for lock in folder.rglob(".*.lock"):
        lock.unlink()


if __name__ == "__main__":
    main(sys.argv[1])
