"""A damaged run folder is named as damaged, never read as data, and rebuilt from its recorded replies."""

import json
import shutil
from pathlib import Path

import pytest

from _pokegym import busy_files
from pokegym_lab.storage.spending import read_ledger

from ..runs import LEARNERS, reply_by_digest

pytestmark = pytest.mark.slow


@pytest.fixture
def play(run, server):
    server.script = [reply_by_digest]
    line = (
        f"--agent {LEARNERS}:Careful --task nav-001 --set max_episode_steps=1 --episodes 2 "
        f"--model openai:gpt-4o,max_tokens=100 --base-url {server.url}"
    )
    return lambda options="--max-cost 1", status=0: run(f"{line} {options}", status)


def only(pattern):
    (path,) = Path("out").glob(f"trials/*/*/*/{pattern}")
    return path


DAMAGE = {
    "doubled": lambda content: content * 2,
    "each doubled": lambda content: b"".join(line * 2 for line in content.splitlines(True)),
    "cut": lambda content: content[:-20],
    "altered": lambda content: content.replace(b'"score":0.', b'"score":1.'),
    "empty": lambda content: b"",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_finished_trials_episodes(play, pokegym, server, damage):
    play()
    table, calls, log = Path("out/episodes.csv").read_bytes(), len(server.requests), only("episodes.jsonl")
    log.write_bytes(DAMAGE[damage](log.read_bytes()))

    for command in ("report out", f"replay {log.parent}"):
        assert f"{log} is damaged" in pokegym(command, status=1).stderr
    assert f"{log} is damaged" in play().stderr
    assert (Path("out/episodes.csv").read_bytes(), len(server.requests)) == (table, calls)


@pytest.mark.parametrize(
    ("file", "damage", "has_checksum"),
    [
        ("checkpoint/agent/latest.json", "empty", True),
        ("checkpoint/agent/latest.json", "empty", False),
        ("checkpoint/progress.json", "empty", True),
        ("episodes.jsonl", "each doubled", True),
    ],
)
def test_an_unfinished_trials_state(play, server, file, damage, has_checksum):
    play("--max-cost 1 --out unbroken")
    server.script = [*[reply_by_digest] * 4, server.error(401, "invalid_api_key", "No."), reply_by_digest]
    play(status=3)
    if not has_checksum:
        progress = only("checkpoint/progress.json")
        progress.write_text(json.dumps(json.loads(progress.read_bytes()) | {"state_checksum": ""}))
    only(file).write_bytes(DAMAGE[damage](only(file).read_bytes()))
    server.requests.clear()

    assert "is damaged" in play().stderr
    assert len(server.requests) == 1
    assert Path("out/episodes.csv").read_bytes() == Path("unbroken/episodes.csv").read_bytes()


@pytest.mark.parametrize("content", [None, "", "{}", '{"accounts": 1}'])
def test_the_spending_and_its_cap_outlive_their_file(play, pokegym, server, content):
    play("--max-cost 0.012", status=3)
    before, calls, path = (
        read_ledger(Path("out/spending.json")),
        len(server.requests),
        Path("out/spending.json"),
    )
    path.unlink() if content is None else path.write_text(content)

    assert "is missing or damaged" in " ".join(pokegym("report out").stdout.split())
    assert "is missing or damaged" in play("", status=3).stderr
    assert read_ledger(path).cap == before.cap
    assert 0 < calls <= read_ledger(path).spent.calls == len(server.requests) <= 0.012 / 0.0035


def test_an_older_copy_of_the_spending_is_not_believed(play, server):
    play()
    older = Path("out/spending.json").read_bytes()
    play("--trials 2")
    Path("out/spending.json").write_bytes(older)
    assert "is missing or damaged" in play("--trials 2").stderr
    assert read_ledger(Path("out/spending.json")).spent.calls == len(server.requests)


def test_a_copy_of_a_trial_does_not_pass_for_another(play, pokegym):
    play("--max-cost 1 --trials 2")
    first, second = sorted(Path("out").glob("trials/*/*/*"))
    shutil.copytree(first, second, dirs_exist_ok=True)
    assert "a copy of another trial" in pokegym("report out", status=1).stderr


def test_a_table_that_a_spreadsheet_holds_open_is_a_stop_that_loses_nothing(play, server, monkeypatch):
    def replace(source, target, real=Path.replace):
        if target.name == "episodes.csv":
            raise PermissionError(13, "Access is denied")
        return real(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(busy_files, "PATIENCE_SECONDS", 0.05)
        patch.setattr(Path, "replace", replace)
        assert "another program has it open" in play(status=3).stderr
    server.requests.clear()
    play()
    assert (Path("out/episodes.csv").exists(), server.requests) == (True, [])
