"""Latent tasks that users write."""

import json
import tomllib
from pathlib import Path

import pytest

from pokegym_env.errors import TaskError
from pokegym_env.tasks import load_task
from pokegym_env.tasks.latent.ceiling import ceiling_of

from .play import follow, make

EXAMPLE = Path(__file__).parents[3] / "examples" / "whose_cake.toml"
SAVE = tomllib.loads(EXAMPLE.read_text())["save"]
SAILOR = SAVE["cast"][2]
PEOPLE = ["baker", "gardener", "sailor", "clown"]
REPLIES = {"says": "Yes.", "refusal": "No."}
SPOTS = [{"at": [x, 12]} for x in (16, 22.5, 27.5, 32.5)]
RULE = {"kind": "creature", "marks": ["red", "curl", "hopper"], "spots": SPOTS, **REPLIES}
HIDING = {"options": PEOPLE, "says": "Found.", "starts": [{"at": [38, 12], "heading": 270}]}


@pytest.fixture
def written(tmp_path):
    """Return a function that writes the example with some keys replaced, or with None, removed."""

    def write(**keys):
        content = tomllib.loads(EXAMPLE.read_text()) | keys
        path = tmp_path / "mine.json"
        path.write_text(json.dumps({key: value for key, value in content.items() if value is not None}))
        return path

    return write


@pytest.mark.parametrize(
    ("keys", "variants", "floor"),
    [
        ({}, 4, 1 / 4),
        ({"category": "chain", "choices": [{"options": PEOPLE[:n], **REPLIES} for n in (2, 3)]}, 6, 1 / 6),
        ({"category": "rule", "choices": None, "rule": RULE}, 3, 1 / 3),
        ({"category": "map", "choices": None, "hiding": HIDING}, 4, 1),
    ],
)
def test_each_kind_can_be_written_and_won_and_has_its_floor(written, tmp_path, keys, variants, floor):
    env = make(written(**keys))
    assert env.unwrapped.variant_count == variants
    for variant in range(variants):
        assert follow(env, env.unwrapped.oracle_action, variant, variant)[1][-1][4]["success"]
    task = load_task(written(**keys))
    assert ceiling_of(task).floor == pytest.approx(floor)
    (tmp_path / "again.json").write_text(task.to_json())
    assert load_task(tmp_path / "again.json") == task


def choice(**keys):
    return {"choices": [{"options": PEOPLE, **REPLIES, **keys}]}


def rule(**keys):
    return {"category": "rule", "choices": None, "rule": RULE | keys}


def with_clown(**keys):
    *others, clown = SAVE["cast"]
    return {"save": SAVE | {"cast": [*others, clown | keys]}}


def test_a_found_goal_can_be_named_in_its_reply(written):
    task = load_task(written(category="map", choices=None, hiding=HIDING | {"says": "It is {right}."}))
    assert task.variant(2, seed=0).save.quest[0].says == "It is the person in a blue coat and a cap."


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"category": "facts"}, "category: Input should be 'fact'"),
        ({"category": "rule"}, "a rule task must have `rule`, and no `choices` or `hiding`"),
        ({"choices": None}, "a fact task must have `choices`"),
        ({"category": "chain"}, "a chain has more, but this chain has 1"),
        ({"success": {"flag": "stage_1"}}, "success: unknown key"),
        ({"id": "fact-001"}, "id of the built-in task"),
        ({"category": "chain", "choices": choice()["choices"] * 5}, "1,024 variants, and the limit is 256"),
        (choice(options=["baker", "bakr"]), "an option is 'bakr', but the cast is: baker"),
        (choice(options=["baker", "baker"]), "given twice"),
        (choice(options=["baker"]), "at least 2[^\n]*\n`pokegym tasks"),
        ({"choices": choice()["choices"][0]}, r"double brackets: \[\[name"),
        (choice(hint="Try {Right}."), "{Right} stands for nothing. Did you mean {right}"),
        (choice(hint="Try {right}.") | with_clown(look=SAILOR["look"]), "the hint could not say which"),
        (with_clown(at=SAILOR["at"]), "'sailor' and 'clown' overlap"),
        (rule(spots=[*SPOTS, SPOTS[0]]), r"rule.spots\[0\] and rule.spots\[4\] overlap"),
        (choice(refusal="Try {right}."), "only `says`, `carrying` and a choice's `hint`"),
        (choice(hint="Привет"), "the game's font has no"),
        (rule(marks=["red", "hoper"]), "cannot have the mark 'hoper'. Did you mean 'hopper'"),
        (rule(marks=["red", "red"]), "given twice"),
        (rule(kind="device", marks=["red", "gate", "chest", "bell", "lever"]), "would have two marks"),
        (rule(spots=SPOTS[:2]), "3 members. Give at least as many spots"),
        (rule(spots=[*SPOTS, {"at": [2, 2]}]), r"rule.spots\[4\] is in a wall.*nearest open ground"),
    ],
)
def test_a_bad_file_names_the_cause(written, keys, message):
    with pytest.raises(TaskError, match=message):
        make(written(**keys))
