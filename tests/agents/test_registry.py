import pytest

from pokegym_agents import SetupError, find_agent

AGENT = """
from pokegym_agents import Agent

class Mine(Agent):
    def act(self, observation, info):
        return {action}
"""


def test_files_of_the_same_name_stay_apart(tmp_path):
    for action in (1, 2):
        (tmp_path / str(action)).mkdir()
        (tmp_path / f"{action}/random.py").write_text(AGENT.format(action=action))
    agents = [find_agent(f"{tmp_path}/{action}/random.py:Mine")(None) for action in (1, 2)]
    assert [agent.act(None, {}) for agent in agents] == [1, 2]


def test_a_file_can_import_its_neighbours(tmp_path):
    (tmp_path / "my_constants.py").write_text("ACTION = 7")
    (tmp_path / "mine.py").write_text("from my_constants import ACTION" + AGENT.format(action="ACTION"))
    assert find_agent(f"{tmp_path}/mine.py:Mine")(None).act(None, {}) == 7


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "my_plugin.py").write_text(AGENT.format(action=3))
    metadata = tmp_path / "my_plugin-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: my-plugin\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(
        "[pokegym.agents]\nmine = my_plugin:Mine\nrandom = my_plugin:Mine\nbroken = my_plugin:Gone\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.usefixtures("plugin")
def test_a_plugin_adds_agents_and_replaces_none():
    assert find_agent("mine").__name__ == "Mine"
    assert find_agent("random").__name__ == "RandomAgent"
    with pytest.raises(SetupError, match=r"'broken'.*failed to load.*Gone"):
        find_agent("broken")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("zeroshot", "Did you mean 'zero-shot'"),
        ("qqq", "Choose from: afterstate, agentsquare, .*, v-gps, voyager, zero-shot"),
        ("mine.py", "mine.py:MyAgent"),
        ("absent.py:Mine", "no agent file at absent.py"),
    ],
)
def test_a_bad_name_gets_a_remedy(name, message):
    with pytest.raises(SetupError, match=message):
        find_agent(name)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (AGENT.format(action=0).replace("Mine", "Mines"), "Did you mean 'Mines'"),
        (AGENT.format(action=0).replace("def act", "def play"), "Give it an `act"),
        ("class Mine: pass", "subclass of pokegym_agents.Agent"),
        ("x = 1\nimport not_installed", "at line 2. ModuleNotFoundError"),
        ("def (", r"SyntaxError.*line 1"),
    ],
)
def test_a_bad_file_gets_a_cause(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(SetupError, match=message):
        find_agent(f"{tmp_path}/mine.py:Mine")
