"""Running the same command again, after a finish, a change or an outage."""

import json
import shutil
from pathlib import Path

import pytest

ORACLE = "--agent oracle --task nav-001"
FORWARD = json.dumps({"reasoning": "Onward.", "actions": ["MoveForward"] * 3})


def written():
    return {path: path.stat().st_mtime_ns for path in Path("out").glob("trials/*/*/*/*.json*")}


def test_only_missing_trials_are_played(run, episodes):
    run(f"{ORACLE} --trials 3")
    whole = episodes()
    shutil.rmtree("out/trials/PokeGym-v0/oracle/nav-001-1")
    kept = written()

    assert "2 of 3 trials are already finished" in run(f"{ORACLE} --trials 3").stderr
    assert kept.items() < written().items()
    assert episodes().equals(whole)


def test_agents_tasks_and_trials_can_be_added(run, episodes):
    run(ORACLE)
    kept = written()
    run(f"{ORACLE} --agent random --task nav-002 --trials 2")
    assert kept.items() < written().items()
    assert len(episodes()) == 8


@pytest.mark.parametrize(
    ("line", "diff"),
    [
        (f"{ORACLE} --trials 2 --seed 1", "seed: 0 -> 1"),
        (f"{ORACLE} --trials 2 --resolution 96x54", "env resolution: [64, 36] -> [96, 54]"),
        (ORACLE, "trials: 2 -> 1"),
        ("--agent random --task nav-001 --trials 2", "agent oracle: played -> (not given)"),
    ],
)
def test_a_changed_setting_is_refused_with_a_diff(run, line, diff):
    run(f"{ORACLE} --trials 2")
    settings = Path("out/run.json").read_text()

    assert f"\n  {diff}\n" in run(line, status=1).stderr
    assert Path("out/run.json").read_text() == settings


def test_an_edited_task_or_agent_is_a_changed_setting(pokegym, run, write_agent):
    task = json.loads(pokegym("tasks --show nav-001").stdout) | {"id": "mine"}
    Path("task.json").write_text(json.dumps(task))
    line = f"--agent {write_agent()} --task task.json"
    run(line)

    Path("task.json").write_text(json.dumps(task | {"budget": task["budget"] - 1}))
    write_agent("    caution = 2")
    message = run(line, status=1).stderr
    assert "task mine: sha256" in message
    assert "agent mine.py:Mine code, mine.py: sha256" in message


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("run.json", '{"format_version": 99}', "in format 99"),
        ("run.json", "{", "damaged"),
        ("trials/PokeGym-v0/oracle/nav-001-0/trial.json", "{", "Delete it"),
    ],
)
def test_an_unreadable_folder_gets_a_remedy(run, file, content, message):
    run(ORACLE)
    Path("out", file).write_text(content)
    assert message in run(ORACLE, status=1).stderr


def test_a_folder_of_other_files_is_left_alone(run):
    Path("out").mkdir()
    Path("out/episodes.csv").write_text("mine")
    assert "not a run folder" in run(ORACLE, status=1).stderr
    assert Path("out/episodes.csv").read_text() == "mine"


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("refusal", [(401, "invalid_api_key"), (429, "insufficient_quota")])
@pytest.mark.slow
def test_an_outage_stops_the_run_and_no_reply_is_paid_for_twice(
    run, episodes, stored, server, workers, refusal
):
    line = f"--agent zero-shot --task nav-001 --model openai:gpt-4o --base-url {server.url}"
    server.script = ["Hmm.", FORWARD, FORWARD, server.error(*refusal, "No more for test-key")]
    message = run(f"{line} --workers {workers}", status=3).stderr

    assert all(words in message for words in ("No more for $", "The same command carries on"))
    assert (len(episodes()), len(server.requests)) == (0, 4)

    server.script = [FORWARD]
    run(line)
    (row,) = episodes().itertuples()
    assert (row.calls, row.invalid_replies, row.fallbacks) == (row.steps + 1, 1, 0)
    assert row.calls == len(server.requests) - 1
    assert row.cost_usd == pytest.approx(0.0035 * row.calls)
    step = stored()[0]["episodes"][0]["steps"][0]
    assert (step["action"], step["note"], step["invalid_replies"][0]["text"]) == (
        [1, 1, 1],
        "Onward.",
        "Hmm.",
    )
    assert not any(b"test-key" in path.read_bytes() for path in Path("out").rglob("*") if path.is_file())


@pytest.mark.parametrize("caught", ["Exception", "BaseException"])
def test_an_agent_that_swallows_an_outage_is_still_not_scored(run, episodes, server, write_agent, caught):
    agent = write_agent(f"""
    def act(self, observation, info):
        try:
            self.context.model.ask("Which way?")
        except {caught}:
            pass
        return [1, 1, 1]
    """)
    server.script = ["Left.", "Left.", server.error(401, "invalid_api_key", "Key revoked")]
    result = run(f"--agent {agent} --task nav-001 --model openai:gpt-4o --base-url {server.url}", status=3)

    assert "Key revoked" in result.stderr
    assert (len(episodes()), len(server.requests)) == (0, 3)


@pytest.mark.slow
def test_an_unfinished_trial_that_was_paid_for_fixes_its_settings(run, server):
    line = f"--agent zero-shot --task nav-001 --base-url {server.url} --model openai:gpt-4o"
    server.script = [FORWARD, server.error(401, "invalid_api_key", "No.")]
    run(line, status=3)
    assert "model temperature: (not given) -> 1.0" in run(f"{line},temperature=1", status=1).stderr
    server.script = [FORWARD]
    run(f"{line},timeout=60,retries=1,input_price=1,output_price=1 --max-cost 5 --workers 2")


def test_an_agent_that_crashed_can_be_mended_and_starts_afresh(run, stored, write_agent):
    methods = """
    lessons = 0
    def learn(self, episode):
        self.lessons += {step}
        assert self.lessons != 2
    def save(self, folder): (folder / "n").write_text(str(self.lessons))
    def load(self, folder): self.lessons = int((folder / "n").read_text())
    """
    line = "--task nav-001 --episodes 3 --set max_episode_steps=1 --agent"
    run(f"{line} {write_agent(methods.format(step=1))}", status=1)
    run(f"{line} {write_agent(methods.format(step=10))}")
    assert (stored()[0]["folder"] / "checkpoint/agent/n").read_text() == "30"


def test_a_mistyped_model_can_be_corrected_in_the_same_folder(run, episodes, server):
    line = f"{ORACLE} --agent zero-shot --base-url {server.url} --model"
    server.script = [server.error(404, "model_not_found", "No such model"), FORWARD]
    run(ORACLE)
    run(f"{line} openai:gtp-4o", status=3)
    run(f"{line} openai:gpt-4o")

    assert list(episodes().agent) == ["oracle", "zero-shot"]
    assert "model: openai:gpt-4o -> openai:other" in run(f"{line} openai:other", status=1).stderr


def test_an_agent_that_is_edited_during_a_run_stops_it(run, write_agent, episodes):
    agent = write_agent(
        "    def begin(self, context): print('thought = 1', file=open('mine.py', 'a'), flush=True)"
    )
    assert "was changed during the run" in run(f"--agent {agent} --task nav-001 --trials 2", status=3).stderr
    assert len(episodes()) == 1
