from pathlib import Path

import pytest

from pokegym_env.errors import TaskError
from pokegym_env.tasks import load_task

EXAMPLE = Path(__file__).parents[3] / "examples" / "lost_drum.toml"
TEXT = EXAMPLE.read_text(encoding="utf-8")


@pytest.fixture
def edited(tmp_path):
    def write(old, new):
        assert old in TEXT
        path = tmp_path / "mine.toml"
        path.write_text(TEXT.replace(old, new, 1), encoding="utf-8")
        return path

    return write


def test_the_example_can_be_played(blind_env, follow_oracle):
    env = blind_env(str(EXAMPLE))
    assert env.reset(seed=0)[1]["task"] == "lost-drum"
    assert follow_oracle(env)[2]


@pytest.mark.parametrize("source", [EXAMPLE, "interact-020"])
def test_a_task_survives_being_written_and_read(source, tmp_path):
    path = tmp_path / "copy.json"
    path.write_text(load_task(source).to_json(), encoding="utf-8")
    assert load_task(path) == load_task(source)


def test_a_file_may_name_the_default_backend(tmp_path):
    (path := tmp_path / "task.toml").write_text(f'backend = "city"\n{TEXT}', encoding="utf-8")
    assert load_task(path) == load_task(EXAMPLE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(edited, tmp_path, encoding):
    clean, path = edited("My drum!", "José\u2019s drum!"), tmp_path / "MY TASK.TOML"
    path.write_text(clean.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert load_task(str(path)) == load_task(clean)


def test_a_task_that_is_shown_survives_powershell_and_is_plain_text(edited, pokegym):
    mine = edited('goal = "', 'goal = "José \U0001f941\\u009b2J\\u001b]0; ')
    shown = pokegym(f"tasks --show {mine.name}").stdout
    assert shown.replace("\n", "").isprintable()
    # PowerShell reads a program's output in the console's code page, and `>` writes UTF-16.
    Path("copy.json").write_text(shown.encode().decode("cp437"), encoding="utf-16", newline="\r\n")
    assert load_task("copy.json") == load_task(mine)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("budget = 160", "budget = ", r"not valid TOML.*line 5"),
        ('lost-drum"', '../drum"', "id: use only A to Z"),
        ("budget = 160", "budget = 361", "budget: .*less than or equal to 360"),
        ("budget = 160", "bugdet = 160", "budget: this key is missing\n  bugdet: unknown key"),
        ("budget = 160", "budget = 160\nformat = 2", "reads format 1, not 2. Upgrade"),
        ('"stage_3"', '"stage_4"', "reads 'stage_4', but this save's values are .*stage_3"),
        ('{ flag = "stage_1" }', "{}", r"success.order\[0\]: give exactly one of"),
        ('"#...f#"', '"#...f"', "save.town: give all rows the same length"),
        ('"#...f#"', '"#..?f#"', r"'\?' is not a tile"),
        ('"#C#g##"', '"#B#g##"', "shop B appears twice"),
        ('open_shops = "B"', 'open_shops = "T"', "'T', which is not a shop on this map"),
        ('"##B#t#"', '"r#B#t#"', "'r' has no way in"),
        ('actor = "drum"', 'actor = "drums"', "names 'drums', but the cast is: drummer, drum"),
        ('name = "drum"', r'name = "\u001b]0;drum\u0007"', "the cast is: drummer,  ]0;drum \n"),
        ("budget = 160", 'budget = 160\n"\\u001b[2J" = 1', r"\n   \[2J: unknown key"),
        ('name = "drum"', 'name = "drummer"', "two of the cast are called 'drummer'"),
        ('"red"', '"mauve"', r"cast\[0\].look.person.colour: .*'red'"),
        ("My drum!", "太鼓", r"quest\[2\].says: the game's font has no"),
        ("[33, 9.5]", "[33, nan]", "finite number"),
    ],
)
def test_a_broken_file_names_the_file_and_the_fault(edited, old, new, message):
    with pytest.raises(TaskError, match=f"(?s)mine.toml.*{message}"):
        load_task(edited(old, new))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "[12, 12]",
            "[4, 4]",
            r"the start is in a wall.*\[4.0, 4.0\].*nearest open ground is at \[8.4, 8.4\]",
        ),
        ("[33, 9.5]", "[900, -900]", "'drum' is in a wall"),
        ("heading = 240", "walks_to = [22.5, 30]", "'drummer' is in a wall"),
        ("heading = 240", "place = 2", "in place 2, but the last place is 1"),
        ("order = [", "any = [{ equals = { place = 0 } }, ", "already solved at its start"),
    ],
)
def test_a_task_that_cannot_start_says_why(edited, blind_env, old, new, message):
    with pytest.raises(TaskError, match=f"lost-drum.*{message}"):
        blind_env(edited(old, new)).reset()


def test_the_oracle_says_when_there_is_no_way(task_on, blind_env):
    env = blind_env(task_on([".", "~", "f"], (1, 1), success={"within": {"z": (17, 23)}}))
    env.reset()
    with pytest.raises(TaskError, match="no way through test: no open ground"):
        env.oracle_action()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("absent.json", None, "No such file"),
        ("task.yaml", b"id: x", "End a task file's name with .json or .toml"),
        ("task.json", b"", "not valid JSON"),
        ("task.json", b"[" * 100_000, "not valid JSON"),
        ("task.json", b"[]", "not a valid task"),
        ("task.json", b" " * 2_000_000, "over 1 MB"),
        ("task.json", b"{\\rtf1 {}}", "an RTF document"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_is_no_task(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(TaskError, match=message):
        load_task(tmp_path / name)


def x_within(low, high):
    return {"within": {"x": (low, high)}}


@pytest.mark.parametrize(
    ("rows", "success"),
    [
        (["..~.."], {"any": [x_within(30, 38), x_within(10, 14)]}),
        (["...."], {"all": [{"any": [x_within(28, 30), x_within(10, 14)]}, x_within(8, 20)]}),
        ([".^"], {"within": {"y": (3, 3.4)}}),
        ([".^"], {"equals": {"y": 3.4}}),
        ([".."], {"all": [x_within(10, 14), {"within": {"heading": (255, 285)}}]}),
    ],
)
def test_the_oracle_meets_conditions_that_the_benchmark_does_not_use(
    task_on, blind_env, follow_oracle, rows, success
):
    env = blind_env(task_on(rows, (4, 4), 90, success=success))
    for seed in range(3):
        env.reset(seed=seed)
        assert follow_oracle(env)[2]


def test_a_changed_task_cannot_pass_for_a_built_in_one(tmp_path):
    path = tmp_path / "mine.json"
    path.write_text(load_task("nav-001").model_copy(update={"budget": 7}).to_json(), encoding="utf-8")
    with pytest.raises(TaskError, match=r"id of the built-in task nav-001.*an id of its own"):
        load_task(path)
