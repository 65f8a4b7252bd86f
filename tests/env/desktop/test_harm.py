"""Whatever goes wrong, the saves come back, no key strays, and no episode is scored."""

import json
import shutil
import signal
import subprocess
import sys
import threading
import time

import gymnasium as gym
import pytest

from pokegym_env.desktop.process import GameProcess, running_copy
from pokegym_env.desktop.saves import Saves
from pokegym_env.errors import GameError

from ...waiting import wait_for
from .harness import TOY, by_hand, keys_down

WALKER = """from pokegym_agents import Agent
class Walker(Agent):
    def act(self, observation, info):
        return [1, 0, 0]
"""


@pytest.fixture
def walker(tmp_path):
    """The command line of a run that wins the toy's task."""
    (tmp_path / "walker.py").write_text(WALKER)
    game = "--set backend=desktop --set profile=toy.toml --task walk.json --views front"
    return f"run --agent walker.py:Walker {game} --out out"


@pytest.fixture
def bystander(display, tmp_path):
    """Return a function that opens another window, which takes the focus, and returns its log of keys."""
    started = []

    def start():
        (folder := tmp_path / "other").mkdir()
        (folder / "slot").write_text("0")
        (log := folder / "log").touch()
        started.append(other := subprocess.Popen([sys.executable, TOY, folder, log]))
        ask = ["xdotool", "getactivewindow", "getwindowpid"]
        wait_for(lambda: subprocess.run(ask, capture_output=True).stdout.strip() == b"%d" % other.pid)
        return log

    yield start
    for process in started:
        with process:
            process.kill()


def test_the_saves_are_swapped_while_it_plays_and_restored_on_close(display, toy, state):
    with toy.make() as env:
        assert toy.are_saves_untouched
        env.reset()
        env.step([1, 0, 0])
        assert [path.read_text() for path in toy.saves.iterdir()] == ["(101+0j)"]
    assert (toy.are_saves_untouched, toy.is_running) == (True, False)
    assert [path.parent.name for path in state.rglob("slot")] == ["previous"]


def test_a_script_that_never_closes_its_env_gives_the_saves_back(display, toy):
    keywords = f"backend='desktop', profile='{toy.profile}', task='{toy.task}'"
    script = f"import gymnasium; env = gymnasium.make('pokegym_env:PokeGym-v0', {keywords}); env.reset()"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert (toy.are_saves_untouched, toy.is_running) == (True, False)


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda end: end.name)
def test_a_run_that_is_stopped_with_a_key_down_leaves_nothing_behind(display, toy, walker, launch, end):
    toy.write_profile(hold=10)
    run = launch(walker)
    wait_for(lambda: "w" in toy.keys)
    assert keys_down() == 1
    run.send_signal(end)
    run.wait()
    wait_for(lambda: not toy.is_running and keys_down() == 0, 8)
    wait_for(lambda: (toy.saves / "photos" / "première.bin").exists() and toy.are_saves_untouched, 20)


def test_after_a_power_cut_the_next_start_restores_the_saves_and_keeps_what_was_played_since(toy, state):
    crash = "import os, pathlib; from pokegym_env.desktop.saves import Saves\n"
    crash += f"with (saves := Saves(pathlib.Path('{toy.saves}'))).borrowed():\n"
    crash += f"  saves.replace_with(pathlib.Path('{toy.task.with_name('walk-save')}')); os._exit(0)"
    subprocess.run([sys.executable, "-c", crash], check=True)
    assert not toy.are_saves_untouched
    (toy.saves / "slot").write_text("55")
    with pytest.warns(UserWarning, match="was restored"), Saves(toy.saves).borrowed():
        assert toy.are_saves_untouched
    assert toy.are_saves_untouched
    assert [path.read_text() for path in state.rglob("displaced-*/slot")] == ["55"]


def test_a_folder_that_is_more_than_saves_is_never_emptied(toy, tmp_path, monkeypatch):
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked" / "slot").symlink_to(toy.saves / "slot")
    (tmp_path / "huge").mkdir()
    with (tmp_path / "huge" / "film").open("wb") as file:
        file.truncate(2 << 30)
    monkeypatch.chdir(toy.saves / "photos")
    for name, message in {
        "nowhere": "not a folder",
        "my saves": "far more",
        "linked": "link",
        "huge": "1 GB",
    }.items():
        with pytest.raises(GameError, match=message), Saves(tmp_path / name).borrowed():
            pass
    assert toy.are_saves_untouched


def test_a_task_whose_save_is_the_games_own_is_refused(display, toy):
    toy.task.write_text(json.dumps(json.loads(toy.task.read_text()) | {"save": "my saves"}))
    with toy.make() as env, pytest.raises(GameError, match="overlaps"):
        env.reset()
    assert toy.are_saves_untouched


def test_the_saves_of_a_game_that_is_running_already_are_left_alone(display, toy):
    with subprocess.Popen([sys.executable, TOY, toy.saves, toy.log]) as own, toy.make() as env:
        try:
            with pytest.raises(GameError, match=f"running already, as process {own.pid}"):
                env.reset()
            assert toy.are_saves_untouched
        finally:
            own.kill()


def test_a_running_game_is_noticed_when_it_is_another_installation(tmp_path):
    for folder in ("stable", "nightly"):
        (tmp_path / folder).mkdir()
        shutil.copy(shutil.which("sleep"), tmp_path / folder / "an-emulator")
    with subprocess.Popen([tmp_path / "stable" / "an-emulator", "60"]) as own_copy:
        found = running_copy([str(tmp_path / "nightly" / "an-emulator")])
        own_copy.kill()
    assert found == own_copy.pid


def test_two_envs_cannot_share_a_keyboard(display, toy):
    with toy.make() as first, toy.make() as second:
        first.reset()
        with pytest.raises(GameError, match="use one worker"):
            second.reset()
        assert first.step([1, 1, 0])[2]


def test_no_key_is_sent_and_no_frame_taken_while_another_window_has_the_focus(toy, bystander):
    with toy.make() as env:
        env.reset()
        others_keys = bystander()
        with pytest.raises(GameError, match="no key was sent"):
            env.step([1, 0, 0])
        with pytest.raises(GameError, match="not had the focus"):
            env.unwrapped.game.grab()
        with pytest.raises(gym.error.ResetNeeded):
            env.step([1, 0, 0])
    assert (others_keys.read_text(), toy.keys) == ("", ["p"])


def test_a_key_is_let_go_as_soon_as_the_focus_is_lost(toy, bystander):
    toy.write_profile(hold=10)
    with toy.make() as env:
        env.reset()
        thief = threading.Thread(target=lambda: (wait_for(lambda: "w" in toy.keys), bystander()))
        thief.start()
        with pytest.raises(GameError, match="focus"):
            env.step([1, 0, 0])
        thief.join()
        assert keys_down() == 0


@pytest.mark.parametrize(
    ("key", "message"),
    [("q", r"(?s)exited, with status 1.*Goodbye"), ("c", "window has closed"), ("b", "black")],
)
def test_a_game_that_goes_wrong_is_an_error_and_a_reset_brings_it_back(display, toy, key, message):
    with toy.make() as env:
        env.reset()
        by_hand(key, wait=1)
        with pytest.raises(GameError, match=message):
            env.step([1, 0, 0])
        env.reset()
        assert env.step([1, 1, 0])[2]


@pytest.mark.parametrize(
    ("variables", "message"),
    [({"DISPLAY": ""}, "no X display"), ({"XDG_SESSION_TYPE": "wayland"}, "X11 session")],
)
def test_a_session_that_cannot_be_played_on_is_named(toy, monkeypatch, variables, message):
    monkeypatch.delenv("XDG_SESSION_TYPE", raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with toy.make() as env, pytest.raises(GameError, match=message):
        env.reset()


def test_a_missing_program_or_xrandr_is_named(display, toy, monkeypatch):
    toy.profile.write_text(toy.profile.read_text().replace("{python}", "no-such-emulator"))
    with toy.make() as env, pytest.raises(GameError, match="Cannot start no-such-emulator"):
        env.reset()
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with toy.make() as env, pytest.raises(GameError, match="x11-xserver-utils"):
        env.reset()


@pytest.mark.parametrize(
    ("pattern", "message"), [("DE AD 00 BE EF 17 2A", "is not in the"), ("01 00", "too many")]
)
def test_a_bad_signature_stops_a_run_unscored_and_the_same_command_carries_on(
    display, toy, walker, pokegym, stored, episodes, pattern, message
):
    toy.write_profile(pattern, timeout=5)
    printed = " ".join(pokegym(walker, 3).output.split())
    assert message in printed
    assert "pokegym signature position" in printed
    assert [(trial["status"], trial["episodes"]) for trial in stored()] == [("unfinished", [])]
    assert toy.are_saves_untouched

    toy.write_profile()
    assert "in a window, with the profile toy.toml" in pokegym(walker).output
    assert episodes()[["success", "commands_used"]].to_numpy().tolist() == [[1, 2]]


def test_the_saves_can_be_restored_with_no_game_and_no_display(toy, pokegym, monkeypatch):
    def full_disk(*arguments, **keywords):
        raise shutil.Error("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(GameError, match=r"safe in .*backup"):  # noqa: SIM117
        with Saves(toy.saves).borrowed():
            patch.setattr(shutil, "copytree", full_disk)
    assert not toy.are_saves_untouched
    with pytest.warns(UserWarning, match="was restored"):
        assert "are back" in pokegym("signature restore toy.toml").output
    assert toy.are_saves_untouched
    assert "were not away" in pokegym("signature restore toy.toml").output


def test_read_only_saves_are_writable_in_play_and_come_back_as_they_were(toy):
    protected = [toy.saves / "photos", toy.saves / "slot", toy.task.with_name("walk-save")]
    for path in protected:
        path.chmod(0o555)
    for _ in range(2):
        with (saves := Saves(toy.saves)).borrowed():
            saves.replace_with(protected[2])
            assert toy.saves.stat().st_mode & 0o200
    assert [path.stat().st_mode & 0o777 for path in protected] == [0o555] * 3
    assert toy.are_saves_untouched


def test_a_game_whose_launcher_has_exited_is_stopped_before_the_saves_go_back(display, toy):
    launcher = """command = ["sh", "-c", '"$0" "$@" & sleep 0.2', "{python}\""""
    toy.profile.write_text(toy.profile.read_text().replace('command = ["{python}"', launcher))
    with toy.make() as env, pytest.raises(GameError, match="stays in the foreground"):
        env.reset()
    assert (toy.are_saves_untouched, toy.is_running) == (True, False)


def test_a_game_is_killed_even_if_the_wait_for_it_is_interrupted(tmp_path, monkeypatch):
    child = GameProcess(["sh", "-c", "trap '' TERM; touch ready; while true; do sleep 1; done"], {}, tmp_path)
    wait_for((tmp_path / "ready").exists)

    def interrupt(seconds):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(time, "sleep", interrupt)
    with pytest.raises(KeyboardInterrupt):
        child.stop()
    with pytest.raises(GameError, match="status -9"):
        child.check()
