"""Results belong to the code that made them."""

import hashlib
import importlib
import json
import os
import py_compile
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from types import ModuleType

import pytest

import pokegym_lab
from pokegym_agents import SetupError
from pokegym_lab.experiment.fingerprint import built_in
from pokegym_lab.experiment.fingerprint.agents import fingerprint_of

from ..coins import COIN

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]
AGENT = """
from pokegym_agents import Agent
{imports}
class Mine(Agent):
    def act(self, observation, info):
        {body}
"""


@pytest.fixture(autouse=True)
def own_modules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if str(tmp_path) in str(vars(sys.modules[name]).get("__spec__")):
            del sys.modules[name]


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(textwrap.dedent(text))
    importlib.invalidate_caches()


def wins(agent="mine.py:Mine", **keys):
    keys = {"env": COIN, "episodes": 0, "trials": 2, "out": "out"} | keys
    return pokegym_lab.run(agents=agent, **keys).success.tolist()


@pytest.mark.parametrize(
    ("imports", "body", "file"),
    [
        ("import policy", "return policy.MOVE", "policy.py"),
        ("", "from policy import MOVE; return MOVE", "policy.py"),
        ("from kit.middle import MOVE", "return MOVE", "kit/deep/policy.py"),
        ("import importlib; NAME = 'policy'", "return importlib.import_module(NAME).MOVE", "policy.py"),
        ("import importlib", "return importlib.import_module('policy').MOVE", "policy.py"),
        (
            "import sys, os; sys.path.append(os.path.abspath('lib')); import policy",
            "return policy.MOVE",
            "lib/policy.py",
        ),
    ],
)
def test_an_edit_of_a_module_at_any_depth_is_refused_by_name_or_played_again(imports, body, file):
    write("mine.py", AGENT.format(imports=imports, body=body))
    write("kit/__init__.py", "")
    write("kit/middle.py", "from .deep.policy import MOVE")
    write(file, "MOVE = 1")
    assert wins() == [1, 1]

    write(file, "# A comment.\nMOVE = (\n    1\n)")
    write("mine.py", f"# Another.\n{Path('mine.py').read_text()}")
    write("unused.py", "MOVE = 2")
    assert wins(trials=3) == [1, 1, 1]

    write(file, "MOVE = 0")
    with pytest.raises(SetupError, match=rf"(?s)code, {file.removeprefix('lib/')}: sha256.*--overwrite"):
        wins(trials=4)
    assert wins(trials=4, overwrite=True) == [0, 0, 0, 0]
    assert len(list(Path("out").glob("trials/*/*/*/replaced/1/episodes.jsonl"))) == 3


def test_a_module_that_is_first_imported_during_a_run_is_not_left_stale():
    write("mine.py", AGENT.format(imports="", body="import policy; return policy.MOVE"))
    for move in (1, 0):
        write("policy.py", f"MOVE = {move}")
        assert wins(overwrite=True) == [move, move]


def test_overwrite_plays_all_of_a_changed_agent_and_nothing_else(pokegym, episodes):
    def played():
        return {path: path.stat().st_mtime_ns for path in Path("out").glob("trials/*/*/*/episodes.jsonl")}

    line = f"run --agent random --agent mine.py:Mine --env {COIN} --episodes 0 --trials 4 --out out"
    write("mine.py", AGENT.format(imports="", body="return 1 // (observation % 2)"))
    pokegym(line, status=1)
    before = played()
    pokegym(f"{line} --overwrite", status=1)
    assert played() == before

    write("mine.py", AGENT.format(imports="", body="return 1 - observation % 2"))
    assert "--overwrite" in pokegym(line, status=1).stderr
    pokegym(f"{line} --overwrite")
    assert {path.parent.parent.name[:4] for path, time in played().items() if time != before[path]} == {
        "mine"
    }
    assert all(
        time != before[path] for path, time in played().items() if "mine" in str(path.parent.parent.name)
    )


def test_an_agent_cannot_drop_the_trials_that_it_failed(pokegym):
    write("mine.py", AGENT.format(imports="", body="return 1 // (not __import__('os').path.exists('bad'))"))
    line = f"run --agent mine.py:Mine --env {COIN} --episodes 0 --out out --overwrite --trials"
    pokegym(f"{line} 1")
    Path("bad").touch()
    pokegym(f"{line} 2", status=1)
    assert "trials: 2 -> 1" in pokegym(f"{line} 1", status=1).stderr


def test_each_agent_runs_its_own_neighbour_of_a_name_that_both_have():
    for folder, move in (("old", 0), ("new", 1)):
        write(f"{folder}/mine.py", AGENT.format(imports="import policy", body="return policy.MOVE"))
        write(f"{folder}/policy.py", f"MOVE = {move}")
    assert [wins(f"{folder}/mine.py:Mine", out=folder + "/out")[0] for folder in ("old", "new", "old")] == [
        0,
        1,
        0,
    ]
    with pytest.raises(SetupError, match="different modules called policy"):
        wins(["old/mine.py:Mine", "new/mine.py:Mine"])


@pytest.mark.parametrize(
    ("setting", "file", "load"),
    [
        ("policy", "policy.py", "importlib.import_module(source).MOVE"),
        ('["w.txt"]', "w.txt", "int(open(source[0]).read()[-1])"),
    ],
)
def test_what_a_setting_names_counts_too(setting, file, load):
    source = AGENT.format(imports="import importlib", body="return self.move")
    write("mine.py", f"{source}    def __init__(self, context, source): self.move = {load}")
    write(file, "MOVE = 1")
    assert wins(f"mine.py:Mine,source={setting}") == [1, 1]
    write(file, "MOVE = 0")
    with pytest.raises(SetupError, match=f"code, {file}"):
        wins(f"mine.py:Mine,source={setting}")


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
def test_an_environment_of_the_users_counts_too():
    sys.path.append(str(Path.cwd()))
    source = (Path(__file__).parents[1] / "coins.py").read_text().replace("Coin-v0", "OwnCoin-v0")
    write("own_game.py", source)
    wins("random", env="own_game:OwnCoin-v0")
    write("own_game.py", source.replace("float(action)", "55.0"))
    importlib.reload(sys.modules["own_game"])
    with pytest.raises(SetupError, match=r"the environment's own_game\.py"):
        wins("random", env="own_game:OwnCoin-v0")


def test_a_wrapper_of_the_users_counts_too():
    sys.path.append(str(Path.cwd()))
    wrapper = "import gymnasium\nclass Always(gymnasium.ActionWrapper):\n    def action(self, _): return {}"
    agent = [{"name": "random", "wrappers": "always:Always"}]
    write("always.py", wrapper.format(1))
    assert wins(agent) == [1, 1]
    write("always.py", wrapper.format(0))
    with pytest.raises(SetupError, match=r"always\.py"):
        wins(agent)
    assert wins(agent, overwrite=True) == [0, 0]


@pytest.fixture
def cell(monkeypatch):
    """Return a function that runs code as a notebook does, with no file behind it, and returns its agent."""
    monkeypatch.setitem(sys.modules, "__main__", main := ModuleType("__main__"))

    def run(code):
        exec(textwrap.dedent(code), vars(main))
        return vars(main).get("Mine")

    return run


@pytest.mark.parametrize(
    ("first", "body", "edit", "name"),
    [
        ("", "return 1", AGENT.format(imports="", body="return 0"), "Mine"),
        ("MOVE = 1", "return MOVE", "MOVE = 0", "MOVE"),
        ("MOVES = {'best': [1]}", "return MOVES['best'][0]", "MOVES['best'][0] = 0", "MOVES"),
        ("def choose(move=1): return move", "return choose()", "def choose(move=0): return move", "choose"),
        ("import numpy; W = numpy.ones(3, int)", "return (lambda: W[2])()", "W[2] = 0", "W"),
        ("class Box: move = 1\nBOX = Box()", "return BOX.move", "BOX.move = 0", "BOX"),
        ("pick = max", "return pick(0, 1)", "pick = min", "pick"),
        ("import pandas; W = pandas.Series([1])", "return W[0]", "W = W * 0", "W"),
        (
            "import pydantic\nclass Out(pydantic.BaseModel): move: int = 1",
            "return Out().move",
            "class Out(pydantic.BaseModel): move: int = 0",
            "Out",
        ),
        ("", "return getattr(self, 'move', 1)", "Mine.move = 0", "Mine"),
    ],
)
def test_a_class_from_a_notebook_is_known_by_all_that_it_uses(cell, first, body, edit, name):
    assert wins(cell(AGENT.format(imports=first, body=body))) == [1, 1]
    assert wins(cell(AGENT.format(imports=f"\n{first}\nOTHER = 2", body=f"# Why.\n        {body}"))) == [1, 1]
    with pytest.raises(SetupError, match=f"code, {name}: sha256"):
        wins(cell(edit))
    assert wins(cell(""), overwrite=True) == [0, 0]


def test_what_a_class_does_to_its_own_variables_is_no_edit(cell):
    agent = cell(AGENT.format(imports="seen = []", body="seen.append(observation); return 1"))
    assert [wins(agent, trials=trials) for trials in (1, 2, 2)] == [[1], [1, 1], [1, 1]]
    assert len(sys.modules["__main__"].seen) == 2


@pytest.mark.parametrize(
    ("imports", "body"),
    [("import kit.policy", "return kit.policy.MOVE"), ("", "from kit import policy; return policy.MOVE")],
)
def test_a_class_whose_module_was_edited_must_be_reloaded(cell, imports, body):
    sys.path.append(str(Path.cwd()))
    write("kit/__init__.py", "")
    write("kit/policy.py", "MOVE = 1")
    agent = cell(AGENT.format(imports=imports, body=body))
    assert wins(agent) == [1, 1]
    write("kit/policy.py", "MOVE = 0  # Longer.")
    with pytest.raises(SetupError, match=r"policy\.py was edited after"):
        wins(agent, overwrite=True)
    importlib.reload(sys.modules["kit.policy"])
    assert wins(agent, overwrite=True) == [0, 0]


def test_an_edit_between_an_import_and_the_first_run_is_noticed(monkeypatch):
    sys.path.append(str(Path.cwd()))
    write("mine.py", AGENT.format(imports="import policy", body="return policy.MOVE"))
    write("policy.py", "MOVE = 1")
    os.utime("policy.py", (10**9, 10**9))
    py_compile.compile("policy.py")
    importlib.import_module("policy")
    write("policy.py", "MOVE = 0")
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    assert wins() == [0, 0]


def test_a_trial_of_the_first_release_is_known_by_its_file_until_it_is_carried_on():
    def as_first_released():
        for path in Path("out").glob("trials/*/*/*/trial.json"):
            record = json.loads(path.read_bytes())
            assert record["settings"]["agent code"].endswith(hashlib.sha256(source.encode()).hexdigest()[:16])
            path.write_text(
                json.dumps({key: record[key] for key in record.keys() - {"code", "log_checksum"}})
            )

    write("policy.py", "MOVE = 1")
    write("mine.py", source := AGENT.format(imports="import policy", body="return policy.MOVE"))
    wins()
    as_first_released()
    write("mine.py", source.replace("return", "return 1 -"))
    with pytest.raises(SetupError, match="code: sha256"):
        wins()
    write("mine.py", source)
    assert wins() == [1, 1]
    write("policy.py", "MOVE = 0")
    with pytest.raises(SetupError, match=r"policy\.py"):
        wins()


def test_an_agent_that_builds_on_a_built_in_one_has_its_revision_and_prompts():
    write("mine.py", "from pokegym_agents import find_agent\nclass Mine(find_agent('reflexion')): pass")
    assert {"revision of reflexion", "prompts in baselines/prompts/reflexion"} < set(
        fingerprint_of("mine.py:Mine").digests
    )


def test_an_edit_in_a_clone_is_noticed_and_its_commit_recorded(tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(ROOT / "agents", clone / "agents", ignore=shutil.ignore_patterns("__pycache__"))
    git = ["git", "-C", clone, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for command in ("init -q", "add -A", "commit -qm First"):
        subprocess.run([*git, *command.split()], check=True)
    (baselines := clone / "agents/pokegym_agents/baselines").joinpath("cel.py").write_text("BROKEN = True")

    def run():
        line = "-m pokegym_lab run --agent random --env CartPole-v1 --episodes 0 --out out"
        environment = os.environ | {"PYTHONPATH": str(clone / "agents")}
        return subprocess.run(
            [sys.executable, *line.split()], env=environment, capture_output=True, text=True
        )

    source = (baselines / "random.py").read_text()
    (baselines / "random.py").write_text(f"{source}# A comment.\n")
    assert run().returncode == 0
    (record,) = (json.loads(path.read_bytes()) for path in Path("out").rglob("trial.json"))
    assert record["commit"] == subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert not any("edit" in name for name in record["code"])

    (baselines / "random.py").write_text(f"{source}LUCK = 1\n")
    assert "uncommitted edit of agents/pokegym_agents/baselines/random.py" in run().stderr


def test_an_edited_prompt_matters_only_to_a_trial_that_asked_a_model(pokegym, server, monkeypatch):
    server.script = ["Hm."]
    line = (
        "run --agent random --agent reflexion --env Othello6-v0 --set max_episode_steps=1 --episodes 0 "
        f"--model openai:mine --base-url {server.url} --out out"
    )
    pokegym(line)
    real = built_in.file_digest
    monkeypatch.setattr(
        built_in, "file_digest", lambda path: "new" if path.name == "request.txt" else real(path)
    )
    message = pokegym(line, status=1).stderr
    assert ("agent reflexion code, prompts in baselines/prompts:" in message, "random" in message) == (
        True,
        False,
    )
