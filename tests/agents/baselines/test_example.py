import json
from pathlib import Path

import pytest

import pokegym_lab

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "note_taker.py"


@pytest.mark.slow
def test_the_example_plays_with_its_notes_and_loses_none_when_it_is_saved(server, tmp_path):
    def reply(request):
        is_learning = "Rewrite the notes" in str(request)
        return "Take the centre.\r\nAlways." if is_learning else json.dumps({"actions": ["c3"]})

    server.script, agent = [reply], f"{EXAMPLE}:NoteTaker"
    keys = {"env": "FourInARow-v0", "env_options": {"max_episode_steps": 1}, "episodes": 2}
    keys |= {"model": "openai:gpt-4o", "base_url": server.url}
    pokegym_lab.run(agents=[agent], out=tmp_path, **keys)
    assert ["Take the centre." in str(each) for each in server.requests] == [False, False, True, True, True]
    assert "Turn 1: c3." in str(server.requests[1])
    pokegym_lab.check_agent(agent, **keys)
