"""The toy game's profile, saves and task, and the keyboard as a person uses it."""

import json
import subprocess
import time
from pathlib import Path

import gymnasium as gym

TOY = Path(__file__).with_name("toy.py")
PLAYER = b".PLAYER!".hex(" ")


def by_hand(*keys, hold=0.05, wait=0.3):
    """Press keys as a person would, past the code under test."""
    for key in keys:
        subprocess.run(["xdotool", "keydown", key, "sleep", str(hold), "keyup", key], check=True)
        time.sleep(wait)


def keys_down():
    import Xlib.display

    connection = Xlib.display.Display()
    try:
        return sum(byte.bit_count() for byte in connection.query_keymap())
    finally:
        connection.close()


class Toy:
    """Its user's own save is at 7, and the task is to go from 100 to 102."""

    def __init__(self, folder):
        self.saves, self.log = folder / "my saves", folder / "keys.log"
        self.profile, self.task = folder / "toy.toml", folder / "walk.json"
        for saves, at in ((self.saves, "7"), (folder / "walk-save", "100")):
            saves.mkdir()
            (saves / "slot").write_text(at)
        (self.saves / "photos").mkdir()
        (self.saves / "photos" / "première.bin").write_bytes(b"\x00\xff")
        self.log.touch()
        self.write_profile()
        brief = {"id": "walk", "category": "nav", "budget": 6, "success": {"within": {"x": [101.5, 103]}}}
        brief["instructions"] = dict.fromkeys(["visual", "steps", "goal"], "Walk on.")
        self.task.write_text(json.dumps({"backend": "desktop", "save": "walk-save", **brief}))

    def write_profile(self, pattern=PLAYER, timeout=30, hold=0.03):
        keys = {"MoveForward": "w", "MoveBackward": "s", "MoveLeft": "a", "MoveRight": "d"}
        keys |= {"RotateLeft": "left", "RotateRight": "right", "PressA": "space"}
        presses = "\n".join(
            f'{name} = {{ key = "{key}", hold = {hold}, wait = 0.2 }}' for name, key in keys.items()
        )
        self.profile.write_text(f"""# My own notes.
command = ["{{python}}", "{TOY}", "{{here}}/my saves", "{self.log}"]
saves = "my saves"
startup = [{{ wait = 0.2 }}]
pause = {{ key = "p", hold = 0.03 }}
window = {{ timeout = {timeout}, patience = 1 }}
camera = {{ left = {{ key = "j", hold = 0.03 }}, right = {{ key = "l", hold = 0.03 }} }}

[keys]
None = {{ wait = 0.1 }}
{presses}

[[signatures]]
pattern = "{pattern}"
values = {{ x = {{ offset = 8, type = "f32" }}, z = {{ offset = 16, type = "f32" }} }}
""")

    def make(self, **options):
        usual = {"task": self.task, "views": ["front"], "resolution": (32, 18)}
        return gym.make("pokegym_env:PokeGym-v0", backend="desktop", profile=self.profile, **usual | options)

    @property
    def keys(self):
        return self.log.read_text().split()

    @property
    def are_saves_untouched(self):
        files = {path.name: path.read_bytes() for path in self.saves.rglob("*") if path.is_file()}
        return files == {"slot": b"7", "première.bin": b"\x00\xff"}

    @property
    def is_running(self):
        import psutil

        return any(str(self.log) in (each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"]))
