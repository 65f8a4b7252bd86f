"""The client against a real OpenAI-compatible server with a real, small vision-language model."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from pokegym_agents import load_model

from ...waiting import wait_for

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("models")]


@pytest.fixture(scope="module")
def url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()

    def is_up():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    program = Path(sys.executable).with_name("transformers")
    options = f"serve {MODEL} --dtype float32 --host {address[0]} --port {address[1]}"
    with subprocess.Popen([program, *options.split()]) as process:
        try:
            wait_for(is_up, seconds=600)
            yield "http://{}:{}/v1".format(*address)
        finally:
            process.kill()


def test_a_question_is_answered_within_its_token_limit(url):
    model = load_model(f"openai:{MODEL}", base_url=url, temperature=0)
    reply = model.ask("What is the capital of France?", max_tokens=12)
    assert "Paris" in reply.answer
    assert reply.usage.estimated_calls == 0
    cut = model.ask("Tell me a long story.", max_tokens=3)
    assert (cut.truncated, cut.usage.output_tokens) == (True, 3)


def test_a_turn_of_the_city_is_paid_for_once(url, run, episodes, stored, write_agent):
    served = f"--model openai:{MODEL},max_tokens=30,tile=true,input_price=1,output_price=2 --base-url {url}"
    agent = write_agent("""
    def act(self, observation, info):
        self.context.model.ask(["Is it day? Say yes or no.", observation["left"], observation["right"]])
        return [0, 0, 0]
    """)
    line = f"--agent {agent} --task nav-001 --set max_episode_steps=1 {served} --max-cost 1"
    line += " --resolution 256x16 --views left,right"  # The model cuts a taller picture into 17, for minutes.
    run(line)
    (row,) = episodes().itertuples()
    assert row.input_tokens > 200 * row.calls  # The words alone come to a few dozen.
    assert row.cost_usd == pytest.approx((row.input_tokens + 2 * row.output_tokens) / 1e6)

    (stored()[0]["folder"] / "trial.json").unlink()
    run(line)
    (account,) = json.loads(Path("out/spending.json").read_bytes())["accounts"].values()
    assert account["answered"]["calls"] == row.calls == episodes().calls[0]
