"""What each release stored must open whole in every later one. `make.py` wrote the folders here."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import pandas as pd
import pytest
import safetensors.torch
import torch
from fastapi.testclient import TestClient

import pokegym_lab
from pokegym_agents import Configuration, Context, Model, SetupError, find_agent, play_episode
from pokegym_agents.baselines import templates
from pokegym_agents.g_evomac.predictor.learned import Checkpoint
from pokegym_agents.language import prompter
from pokegym_agents.models import loading
from pokegym_env.desktop.profile import load_profile
from pokegym_env.tasks import load_task
from pokegym_lab import Results
from pokegym_lab.analysis.replay import open_episode
from pokegym_lab.analysis.result_set import ResultSet
from pokegym_lab.experiment.fingerprint import built_in
from pokegym_lab.experiment.schema import read_name
from pokegym_lab.reporting.exports import to_csv
from pokegym_lab.reporting.page.build import write_report
from pokegym_lab.reporting.terminal import format_report
from pokegym_lab.storage.study_folder import StudyFolder
from pokegym_lab.study.server import make_app
from pokegym_lab.study.service import StudyService

from ..agents.baselines.babbler import Babbler
from ..lab.studies import Simulated

HERE = Path(__file__).parent
VERSIONS = sorted(path.parent.name for path in HERE.glob("*/experiment.toml"))
AGENTS = sorted(HERE.glob("*/agents/*"))


@pytest.fixture(params=VERSIONS)
def copy(request, tmp_path, monkeypatch):
    """Work in a copy of one version's files."""
    monkeypatch.chdir(shutil.copytree(HERE / request.param, tmp_path / "copy"))


def assert_has_all_of(old_file, table):
    """Later versions may add columns."""
    old = pd.read_csv(old_file)
    Path("new.csv").write_text(to_csv(table), encoding="utf-8")
    pd.testing.assert_frame_equal(pd.read_csv("new.csv")[old.columns], old)


def content_of(file):
    if file.suffix == ".safetensors":
        return {name: each.tolist() for name, each in safetensors.torch.load_file(file).items()}
    return json.loads(file.read_bytes()) if file.suffix == ".json" else file.read_bytes()


def load_agent(folder, encoder):
    name, settings = read_name(folder.name)
    settings |= {"encoder": encoder} if "encoder" in settings else {}
    env = gym.make("game_envs:FourInARow-v0", max_episode_steps=2)
    agent = find_agent(name)(Context.for_env(env, seed=0, model=Model(Babbler())), **settings)
    agent.load(folder)
    return agent, env


def test_a_run_gives_the_same_tables_and_its_replays(copy):
    results = Results.load("run")
    assert_has_all_of("run/episodes.csv", results.episodes)
    assert_has_all_of("run/summary.csv", results.summary())
    assert {len(list(results.replay(row))) for row in results.episodes.index} == {4}
    assert "no episode reported" not in format_report(ResultSet.load("run"))


@pytest.fixture
def backend(copy, no_page, monkeypatch):
    """The model of a run that is carried on, by a PokeGym whose Reflexion has not changed since."""
    monkeypatch.setattr(built_in, "uncommitted_edits", dict)
    monkeypatch.setattr(built_in, "prompt_files", lambda sources: {})
    monkeypatch.setitem(built_in.REVISIONS, "reflexion", 1)
    monkeypatch.setattr(loading, "_load_hosted", lambda *_: backend)
    return (backend := Babbler())


def edit_trials(agent, **fields):
    for file in Path("run").glob(f"trials/*/{agent}/*/trial.json"):
        file.write_text(json.dumps(json.loads(file.read_bytes()) | fields))


def test_the_crashes_of_a_first_release_count_and_are_not_played_again(backend):
    for log in Path("run").glob("trials/*/reflexion/*/episodes.jsonl"):
        log.write_bytes(b"")
    edit_trials("reflexion", status="failed", error="KeyError: 'old'", log_bytes=0)
    old = pd.read_csv("run/episodes.csv").query("agent == 'reflexion' and phase == 'eval'")
    with pytest.warns(UserWarning, match="KeyError: 'old'"):
        lost = pokegym_lab.run("experiment.toml").query("agent == 'reflexion' and phase == 'eval'")
    assert lost[["seed", "success", "failure"]].to_numpy().tolist() == [
        [seed, 0, "error"] for seed in old.seed
    ]
    summary = Results.load("run").summary().query("agent == 'reflexion' and measure == 'success'")
    assert (set(summary.n), set(summary.failed), backend.requests) == ({1}, {1}, [])


def test_a_first_release_run_in_which_nobody_moved_gets_a_report(copy):
    for log in Path("run").glob("trials/*/*/*/episodes.jsonl"):
        log.unlink()
    edit_trials("*", status="failed", error="KeyError", log_bytes=0)
    write_report(ResultSet.load("run"), Path("page"))
    assert "n=1, 1 failed" in (tables := Path("page/tables.md").read_text(encoding="utf-8"))
    assert "the metric 'regret'" not in tables


def test_a_built_in_agent_that_has_changed_since_is_refused(copy):
    with pytest.raises(SetupError, match=r"(?s)prompts in language/prompts.*revision of reflexion: 1 -> "):
        pokegym_lab.run("experiment.toml")


def test_a_run_is_pooled_with_one_of_today(backend):
    pokegym_lab.run("experiment.toml", seed=1, out="today")
    assert set(Results.load("run", "today").summary().query("measure == 'success'").n) == {2}
    # Long tables are written in pieces, under the first one's header.
    records = ResultSet.load("run", "today").records("Othello6-v0")
    assert len({tuple(move) for *_, episode in records for move in episode.move_quality}) == 1


def test_a_run_is_carried_on_from_its_recorded_replies(backend, monkeypatch):
    # A reply is found by its request, which must therefore be worded as it was in that release.
    monkeypatch.setattr(templates, "_ACTOR_SYSTEM", HERE / "actor_system.txt")
    monkeypatch.setattr(prompter, "explain_rules", str)
    monkeypatch.setattr(prompter, "list_commands", ", ".join)
    monkeypatch.setattr(prompter, "without_repeats", list)
    old = shutil.copy("run/episodes.csv", "old.csv")
    edit_trials("reflexion", status="unfinished")
    assert_has_all_of(old, pokegym_lab.run("experiment.toml"))
    assert backend.requests == []


def test_a_study_gives_the_same_table_and_a_page_and_takes_more_people(copy):
    assert_has_all_of("study.csv", Results.load("study").episodes)
    write_report(ResultSet.load("study"), Path("page"))
    assert "simulated" in (page := Path("page/report.html").read_text(encoding="utf-8"))
    assert "no episode reported" not in page

    folder = StudyFolder(Path("study"))
    Simulated(TestClient(make_app(StudyService(folder, folder.read())))).join().play(2)
    assert Results.load("study").participants.scored.tolist() == [True, False, True]


def test_tasks_and_profiles_are_read(copy, blind_env, follow_oracle):
    task, desktop = load_task("tasks/city.toml"), load_task("tasks/desktop.json")
    assert task == load_task("tasks/city.json")
    assert (desktop.success, desktop.save) == (task.success, Path("tasks/saves").resolve())
    assert "doom" in load_profile("profile.toml").command[0]
    env = blind_env(task)
    env.reset(seed=0)
    assert follow_oracle(env)[2]


def test_a_checkpoint_is_read(copy):
    path = Path("checkpoint.safetensors")
    old, new = safetensors.torch.load_file(path), safetensors.torch.load(Checkpoint.load(path).to_bytes())
    torch.testing.assert_close(new, old)


@pytest.mark.parametrize("folder", AGENTS, ids=lambda folder: f"{folder.parents[1].name}-{folder.name}")
def test_a_saved_agent_loses_nothing_and_plays_on(folder, tiny_encoder, tmp_path):
    agent, env = load_agent(folder, tiny_encoder)
    agent.save(tmp_path)
    for file in filter(Path.is_file, folder.rglob("*")):
        assert content_of(tmp_path / file.relative_to(folder)) == content_of(file), file.name
    assert play_episode(agent, env, seed=0).steps


@pytest.mark.parametrize("folder", AGENTS[-4:], ids=lambda folder: folder.name)
def test_an_agent_of_a_later_format_asks_for_an_upgrade(folder, tiny_encoder, tmp_path):
    folder = shutil.copytree(folder, tmp_path / folder.name)
    for file in folder.glob("*.json"):
        file.write_text(json.dumps({"format_version": 99}))
    for file in folder.glob("*.safetensors"):
        safetensors.torch.save_file({"new": torch.zeros(1)}, file, {"format_version": "99"})
    with pytest.raises(SetupError, match=r"in format 99.*Upgrade"):
        load_agent(folder, tiny_encoder)


def test_files_of_a_later_format_are_not_called_damaged(copy):
    for file in Path().rglob("*.json"):
        file.write_text(json.dumps({"format_version": 99}))
    readers = [
        lambda: Results.load("run"),
        lambda: Results.load("study"),
        lambda: open_episode(next(Path("run").glob("trials/*/*/*")), None),
        lambda: open_episode(next(Path("study").glob("participants/*")), None),
        lambda: Configuration.load(next(Path().rglob("configuration.json"))),
    ]
    for read in readers:
        with pytest.raises(SetupError, match=r"in format 99.*Upgrade"):
            read()
