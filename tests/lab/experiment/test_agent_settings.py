"""Settings after an agent's name, and a second model."""

import pytest

from pokegym_agents import Configuration
from pokegym_lab.experiment.schema import read_name

from ...agents.g_evomac.test_agent import SUMMARY

TAKES_SETTINGS = """
    def __init__(self, context, turn=0):
        self.turn = turn
    def act(self, observation, info):
        return [self.turn, 0, 0]
"""


def test_values_are_json_or_text_and_may_hold_commas():
    found = read_name("random,a=1, b=[1,2],c=x,y.json,d=false")
    assert found == ("random", {"a": 1, "b": [1, 2], "c": "x,y.json", "d": False})


def test_settings_reach_the_constructor_and_tell_agents_apart(run, write_agent, episodes):
    agent = write_agent(TAKES_SETTINGS)
    run(f"--agent {agent} --agent {agent},turn=1 --task nav-001")
    assert (episodes().set_index("agent")["moves"] > 0).to_dict() == {agent: False, f"{agent},turn=1": True}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("trun=1", "Did you mean 'turn'"),
        ("turn=1,turn=2", "each key once"),
        ("configuration=no", "Cannot read no"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_written(run, write_agent, tmp_path, settings, reason):
    result = run(f"--agent {write_agent(TAKES_SETTINGS)},{settings} --task nav-001", status=1)
    assert reason in " ".join(result.output.split())
    assert not (tmp_path / "out").exists()


def test_a_configuration_applies_to_any_agent_and_its_content_is_a_setting(run, write_agent, episodes):
    line = f"--agent {write_agent(TAKES_SETTINGS)},turn=8,configuration=c.json --task nav-001"
    Configuration(macros=[{"name": "Two", "description": "Walk.", "code": "MoveForward()\n" * 2}]).save(
        "c.json"
    )
    run(line)
    assert episodes()["moves"][0] == 2 * episodes()["steps"][0]
    Configuration().save("c.json")
    assert "other settings" in run(line, status=1).output


def test_g_evomac_refuses_a_configuration(run):
    Configuration().save("c.json")
    assert "evolves its own" in run("--agent g-evomac,configuration=c.json", status=1).output


def test_the_evolver_can_be_another_model_and_is_paid_for_apart(pokegym, server, episodes):
    server.script = [SUMMARY[:-1] + ', "actions": ["nonsense"]}']
    models = " ".join(
        f"--{model} openai:{name} --{url} {server.url}/v1"
        for model, url, name in (("model", "base-url", "small"), ("evolver-model", "evolver-url", "large"))
    )
    pokegym(f"run --agent g-evomac,predictor=none --env FourInARow-v0 --episodes 1 {models} --out out")
    first = episodes().iloc[0]
    assert (first.evolver_calls, first.evolver_tokens, first.actor_calls) == (1, 1100, first.calls - 1)
    assert [request["model"] for request in server.requests if "You review" in str(request)] == ["large"]
    assert sum(request["model"] == "large" for request in server.requests) == 2  # One is the preflight.


def test_an_outage_of_the_evolver_stops_the_run(run, server):
    server.script = [server.error(401, "invalid_api_key", "No.")]
    evolver = f"--evolver-model openai:large --evolver-url {server.url}/v1"
    result = run(f"--agent g-evomac,predictor=none --task nav-001 --episodes 1 {evolver}", status=3)
    assert "unfinished trials are not scored" in " ".join(result.output.split())
