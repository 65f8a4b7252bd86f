import json

import gymnasium as gym
import numpy as np
import PIL.Image
import PIL.ImageEnhance
import PIL.ImageFilter
import pytest

from pokegym_agents import Agent, Configuration, Context, SetupError, find_agent, play_episode

IMAGE = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
DASH = {"name": "Dash", "description": "Run.", "code": "for _ in range(4): MoveForward()"}
WHOLE = Configuration(
    vision={"all": [{"op": "gamma", "value": 2}], "front": [{"op": "brightness", "factor": 0.5}]},
    strategy="Keep going.\nNever turn back.",
    macros=[DASH],
)


def processed(image=IMAGE, **operation):
    (step,) = Configuration(vision={"all": [operation]}).vision["all"]
    return step(image).astype(int)


def with_code(code):
    return Configuration(macros=[{**DASH, "code": code}])


class Repeater(Agent):
    action = (3, 0, 0)

    def act(self, observation, info):
        return self.action


@pytest.mark.parametrize("factor", [0.5, 1.7])
@pytest.mark.parametrize(
    ("op", "peer"),
    [
        ("brightness", PIL.ImageEnhance.Brightness),
        ("contrast", PIL.ImageEnhance.Contrast),
        ("saturation", PIL.ImageEnhance.Color),
    ],
)
def test_enhancements_agree_with_pillow(op, peer, factor):
    expected = np.array(peer(PIL.Image.fromarray(IMAGE)).enhance(factor))
    assert np.abs(processed(op=op, factor=factor) - expected).max() <= 2


def test_median_blur_agrees_with_pillow():
    expected = PIL.Image.fromarray(IMAGE).filter(PIL.ImageFilter.MedianFilter(5))
    assert np.array_equal(processed(op="median_blur", size=5), expected)


def test_gamma_and_white_balance_give_worked_values():
    grey = np.full((2, 2, 3), 64, np.uint8)
    assert processed(grey, op="gamma", value=2)[0, 0].tolist() == [128] * 3
    assert processed(grey, op="white_balance", red=1.5, blue=0.5)[0, 0].tolist() == [96, 64, 32]


def test_a_crop_is_enlarged_to_the_same_size():
    image = np.zeros((20, 20, 3), np.uint8)
    image[:, :5] = image[-2:] = 255
    assert np.array_equal(processed(image, op="crop", left=0.25, bottom=0.1), np.zeros_like(image))


def test_sharpening_overshoots_an_edge_and_leaves_flat_areas():
    image = np.repeat(np.uint8([100, 150]), 10)[None, :, None].repeat(4, 0).repeat(3, 2)
    row = processed(image, op="sharpen", amount=1)[0, :, 0]
    assert (row[0], row[-1]) == (100, 150)
    assert row[9] < 100 < 150 < row[10]


def test_each_view_gets_its_own_pipeline_or_the_common_one(corridor):
    corridor._observe = lambda: dict.fromkeys(corridor.observation_space, np.full((16, 24, 3), 64, np.uint8))
    observation, _ = WHOLE.wrap(corridor).reset()
    levels = {view: int(image[0, 0, 0]) for view, image in observation.items()}
    assert levels == {"front": 32, "left": 128, "right": 128, "previous": 128}


def test_a_macro_is_packed_three_to_a_step_and_charged_in_full(corridor):
    agent = WHOLE.apply(Repeater(Context.for_env(corridor)))
    episode = play_episode(agent, corridor)
    assert np.array_equal(episode.primitive_actions, [[1, 1, 1], [1, 0, 0]])
    assert (len(episode.steps), episode.success, episode.metrics["commands_used"]) == (1, True, 4)
    assert agent.context.action_names[3] == "Dash"
    assert "Dash (costs 4): Run." in agent.context.rules


def test_a_macro_buys_no_time(corridor):
    configuration = with_code("for _ in range(30): MoveBackward()")
    episode = play_episode(configuration.apply(Repeater(Context.for_env(corridor))), corridor)
    assert (episode.metrics["commands_used"], len(episode.primitive_actions)) == (8, 3)


def test_the_strategy_reaches_a_language_agent(corridor, scripted):
    model, requests = scripted('{"actions": ["Dash"]}')
    agent = WHOLE.apply(find_agent("zero-shot")(Context.for_env(corridor, model=model)))
    assert play_episode(agent, corridor).success
    assert WHOLE.strategy in requests[0].system


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import os", "imports a module"),
        ("def f():\n    from time import sleep", "imports a module"),
        ("__import__('os')", "no command"),
        ("open('notes.txt', 'w')", "no command"),
        ("while True: pass", "Limits: 0.5 s"),
        ("x = [0] * 10**9", "32 MB"),
        ("def f(): f()\nf()", "RecursionError"),
        ("while True: MoveForward()", "more than 30 commands"),
        ("MoveForwards()", "Did you mean 'MoveForward'"),
        ("MoveForward(3)", "no arguments"),
        ("def dash(): MoveForward()", "plays no command"),
        ("MoveForward(", "not Python"),
    ],
)
def test_bad_code_is_refused_with_the_reason(corridor, code, reason, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SetupError, match=reason):
        with_code(code).wrap(corridor)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("configuration", "env", "reason"),
    [
        (Configuration(vision={"frnt": []}), None, "Did you mean 'front'"),
        (Configuration(macros=[{**DASH, "name": "moveforward"}]), None, "already an action"),
        (Configuration(macros=[DASH, DASH]), None, "already an action"),
        (Configuration(macros=[DASH]), "game_envs:Othello6-v0", "lists of named commands"),
        (Configuration(vision={"all": []}), "FrozenLake-v1", "needs RGB frames"),
    ],
)
def test_a_configuration_that_does_not_fit_is_refused(corridor, configuration, env, reason):
    with pytest.raises(SetupError, match=reason):
        configuration.wrap(gym.make(env) if env else corridor)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_saved_configuration_reads_back_however_an_editor_stores_it(tmp_path, encoding):
    path = tmp_path / "saved.json"
    saved = WHOLE.model_copy(update={"strategy": "Don\u2019t pass the café."})
    saved.save(path)
    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert Configuration.load(path) == saved


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ({"stratgy": ""}, "Did you mean 'strategy'"),
        ({"vision": {"all": [{"op": "gamma", "value": 9}]}}, "less than or equal to 3"),
        ({"vision": {"all": [{"op": "gamma", "value": float("nan")}]}}, "finite"),
        ({"vision": {"all": [{"op": "invert"}]}}, "'sharpen'"),
        ({"macros": [DASH] * 6}, "at most 5"),
        ({"macros": [{**DASH, "code": "#" * 2001}]}, "at most 2000"),
        ({"strategy": "x" * 2**20}, "over 1 MB"),
        ({"format_version": 2}, "in format 2.*Upgrade"),
        ([], "valid dictionary"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, reason):
    (path := tmp_path / "bad.json").write_text(json.dumps(content))
    with pytest.raises(SetupError, match=f"bad.json.*{reason}"):
        Configuration.load(path)


def test_a_diff_has_only_what_changed():
    newer = WHOLE.model_copy(update={"strategy": "Keep going.\nStop.", "macros": ()})
    assert sorted(WHOLE.diff(newer).splitlines()) == [
        "+ L Stop.",
        "- A Dash: Run.",
        "- A Dash: for _ in range(4): MoveForward()",
        "- L Never turn back.",
    ]
    assert WHOLE.diff(WHOLE) == ""
