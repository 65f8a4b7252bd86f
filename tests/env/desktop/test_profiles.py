import json
import shutil

import gymnasium as gym
import pytest
import tomlkit

from pokegym_env.desktop.editing import write_values
from pokegym_env.desktop.profile import BUILT_IN, load_profile
from pokegym_env.errors import ProfileError, TaskError
from pokegym_env.memory.signature import Signature
from pokegym_env.memory.values import Value
from pokegym_env.tasks import load_task
from pokegym_lab.experiment.plan import Plan
from pokegym_lab.experiment.schema import Experiment


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_copy_of_a_built_in_profile_takes_new_values_and_keeps_its_comments(name, pokegym, tmp_path):
    pokegym(f"signature new mine.toml --like {name}")
    assert "new file" in pokegym("signature new mine.toml", 1).output
    path, signature = tmp_path / "mine.toml", Signature.parse("AB ?? 00 01")
    before = load_profile(path)
    position = {"x": Value(signature, -4, "fixed32"), "z": Value(signature, 0, "fixed32")}
    flag = {"door": Value(Signature.parse("CD"), 9, "u8", 3)}
    write_values(path, position, 16.04)
    write_values(path, flag)
    after = load_profile(path)
    assert (after.values, after.ineffective_below) == (before.values | position | flag, 16)
    assert (after.keys, after.camera, after.window) == (before.keys, before.camera, before.window)
    assert path.read_text().count("#") == BUILT_IN[name].read_text().count("#")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_profile_as_notepad_saves_it_is_read_and_edited(toy, encoding):
    clean = load_profile(toy.profile)
    text = "# José's game\n" + toy.profile.read_text().replace('"w"', '"W"')
    toy.profile.write_text(text, encoding=encoding, newline="\r\n")
    assert load_profile(toy.profile).keys == clean.keys
    write_values(toy.profile, {"z": clean.values["z"]})
    assert (load_profile(toy.profile).keys, load_profile(toy.profile).values) == (clean.keys, clean.values)
    assert toy.profile.read_text(encoding="utf-8").startswith("# José's game\n")


def test_a_private_profile_stays_private_when_it_is_edited(toy):
    toy.profile.chmod(0o600)
    before = toy.profile.stat().st_mode
    write_values(toy.profile, {"z": load_profile(toy.profile).values["z"]})
    assert toy.profile.stat().st_mode == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"space"', '"spacebar"', r"keys\.PressA\.key\[0\]: 'spacebar' is no key"),
        ("PressA", "PressB", "keys must have exactly"),
        ("patience", "patients", r"window\.patients: unknown key"),
        ("timeout = 30", "title = '('", "no regular expression"),
        ('pattern = "', 'pattern = "GG ', "'GG' is not a byte"),
        ('type = "f32" }, z', 'type = "f32", bit = 1 }, z', "only an integer has bits"),
        ('type = "f32" }, z', 'type = "u8", bit = 8 }, z', "the bits of u8 are 0 to 7"),
        ('"my saves"\n', '"C:\\Users\\me"\n', "single quotes"),
    ],
)
def test_a_mistake_in_a_profile_is_named(toy, old, new, message):
    toy.profile.write_text(toy.profile.read_text().replace(old, new))
    with pytest.raises(ProfileError, match=message):
        load_profile(toy.profile)


def test_a_task_and_a_game_that_do_not_belong_together_are_refused_before_any_launch(toy):
    with pytest.raises(TaskError, match="for another game"):
        toy.make(task="nav-001")
    with pytest.raises(TaskError, match="backend=desktop"):
        gym.make("pokegym_env:PokeGym-v0", task=toy.task)
    with pytest.raises(TaskError, match="signature position"):
        gym.make("pokegym_env:PokeGym-v0", task=toy.task, backend="desktop", profile="doom")
    shutil.rmtree(toy.task.with_name("walk-save"))
    with pytest.raises(TaskError, match="which is missing"):
        toy.make()


def test_a_tasks_save_is_found_from_its_file(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(toy.saves)
    task = load_task("../walk.json")
    assert task.save == tmp_path.resolve() / "walk-save"
    assert json.loads(task.to_json())["backend"] == "desktop"


def test_a_task_is_the_same_setting_in_another_folder(toy, tmp_path):
    def settings(task):
        options = {"backend": "desktop", "profile": toy.profile}
        (trial,) = Plan.of(Experiment.read(agents="random", tasks=task, env_options=options)).trials()
        return trial.record().settings

    shutil.copytree(toy.task.with_name("walk-save"), tmp_path / "moved" / "walk-save")
    assert settings(shutil.copy(toy.task, tmp_path / "moved")) == settings(toy.task)


def test_a_profile_and_a_save_are_part_of_a_run_and_its_timeouts_are_not(toy):
    def code():
        options = {"backend": "desktop", "profile": toy.profile}
        (trial,) = Plan.of(Experiment.read(agents="random", tasks=toy.task, env_options=options)).trials()
        return trial.record().code

    def edit(change):
        document = tomlkit.parse(toy.profile.read_text())
        change(document)
        toy.profile.write_text(tomlkit.dumps(document))

    before = code()
    edit(lambda profile: profile.setdefault("window", {}).update(timeout=77))
    assert code() == before
    edit(lambda profile: profile.update(rules="Other rules."))
    (toy.task.with_name("walk-save") / "more").write_text("progress")
    assert {name for name, now in code().items() if now != before[name]} == {
        "the game's profile",
        "the task's save",
    }
