from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import safetensors.torch

from pokegym_agents import Configuration, Context, SetupError, find_agent, play_episode
from pokegym_agents.backbone import make_policy
from pokegym_agents.pilot.instructions import read_steps
from pokegym_agents.pilot.memory import EpisodeMemory
from pokegym_agents.pilot.model import Pilot
from pokegym_agents.pilot.rules import Rule, read_rules
from pokegym_agents.pilot.weights import PilotWeights
from pokegym_env.tasks import load_task

ZeroShot = find_agent("zero-shot")
BY_DAY = Path(__file__).parents[3] / "experiments/pilot/by-day.safetensors"
BACK_OFF = {"name": "BackOff", "description": "Step back.", "code": "MoveBackward()"}


def city(task="train-nav-1-0", **options):
    return gym.make("pokegym_env:PokeGym-v0", task=task, resolution=(128, 72), **options)


def play(env, seed=0, settings=None, **configuration):
    agent = ZeroShot(Context.for_env(env, seed=seed), **settings or {})
    return play_episode(Configuration(**configuration).apply(agent), env, seed=0, keep_observations=False)


def by_day(name):
    task = load_task(name)
    return task.model_copy(update={"save": task.save.model_copy(update={"lighting": "day"})})


def test_the_weights_are_small_enough_to_ship():
    assert PilotWeights().path.stat().st_size < 5e6


def test_weights_are_written_under_the_keys_of_the_built_in_file():
    written = safetensors.torch.load(PilotWeights().network().to_bytes())
    assert written.keys() == safetensors.torch.load_file(PilotWeights().path).keys()


def test_weights_of_the_first_format_play_as_they_did_in_their_release():
    env = city("train-locate-2-3")
    episode = play_episode(ZeroShot(Context.for_env(env, seed=0, weights=PilotWeights(BY_DAY))), env, seed=0)
    played = "".join(str(command) for command in np.ravel(episode.primitive_actions) if command)
    assert played == "1111111115111111161661111111116111111111551111111115111111155115111111166661111111157"


@pytest.mark.parametrize("category", ["nav", "interact", "locate"])
@pytest.mark.slow
def test_it_solves_easy_tasks_that_it_never_trained_on(category):
    assert sum(play(city(by_day(f"train-{category}-1-{number}"))).success for number in range(5)) >= 2


@pytest.mark.slow
def test_it_needs_its_eyes_and_its_instruction():
    tasks = [by_day(f"train-nav-1-{number}") for number in range(4)]

    def blind(task):
        env = city(task)
        return gym.wrappers.TransformObservation(
            env, lambda views: {key: 0 * views[key] for key in views}, None
        )

    def misled(task):
        return city(task.model_copy(update={"instructions": load_task("train-locate-3-8").instructions}))

    wins = {make.__name__: sum(play(make(task)).success for task in tasks) for make in (city, blind, misled)}
    assert wins["city"] > max(wins["blind"], wins["misled"]) + 1


def test_it_repeats_itself_unless_it_samples():
    def played(seed, **settings):
        return np.ravel(play(city(max_episode_steps=40), seed, settings).primitive_actions).tolist()

    assert played(0) == played(1)
    assert played(0, temperature=2) == played(0, temperature=2) != played(1, temperature=2)


def test_it_tells_from_pixels_when_it_is_blocked_and_obeys_a_rule():
    env = Configuration(strategy="When blocked, use BackOff.", macros=[BACK_OFF]).wrap(city("train-nav-3-16"))
    context, rng = Context.for_env(env, seed=0), np.random.default_rng(0)
    policy, (observation, info) = make_policy(context), env.reset(seed=0)
    bumps, felt, backed_off = [0], [], []
    for command in rng.choice([1, 5], 100, p=[0.85, 0.15]):
        (proposal,) = policy.propose(observation, info, 1)
        felt.append("blocked" in context.log.collect().note.partition(":")[0])
        backed_off.append(context.action_names[proposal[0]] == "BackOff")
        policy.commit([command, 0, 0])
        observation, *_, info = env.step([command, 0, 0])
        bumps.append(round(info["imr"] * info["moves"]))
    truth = np.diff(bumps, prepend=0)[:-1] > 0
    assert felt == ["blocked" in status.conditions for status in policy.statuses]
    assert truth.sum() > 10
    assert np.mean(truth == felt) > 0.95
    assert backed_off.index(True) == felt.index(True)


def test_rules_change_the_step_in_hand_and_the_length_of_a_stride():
    env = city(by_day("train-nav-3-0"), max_episode_steps=12)
    assert play(env).steps[0].note.startswith("on step 1")
    assert play(env, strategy="When on step 1, skip the step.").steps[0].note.startswith("on step 2")
    strides = [
        np.count_nonzero(play(env, strategy=strategy).primitive_actions, axis=1).max()
        for strategy in ("", "When walking, take single steps.")
    ]
    assert strides == [3, 1]


def test_going_back_a_step_restores_its_course():
    memory = EpisodeMemory(
        read_steps("1. Turn right, and walk a short way.\n2. Turn right, and walk a long way.")
    )
    first = memory.course
    memory.go_to_step(1)
    assert memory.course == pytest.approx(1j * first)
    memory.go_to_step(0)
    assert memory.course == pytest.approx(first)


def test_a_step_is_read_for_its_turn_landmarks_and_figure():
    walk, look = read_steps(
        "Find him.\n1. Turn left, and walk a fair way, past the BAKERY, to the fountain.\n"
        "2. Look for the person in a blue coat and a top hat."
    )
    assert (walk.is_walk, walk.turn, walk.landmarks) == (True, 270, ("BAKERY", "fountain"))
    assert (look.is_walk, look.colour, look.shapes) == (False, "blue", ("top hat",))


def test_rules_are_read_in_any_case_and_as_a_list():
    assert read_rules("- when BLOCKED,use backoff\r\n* When on step 2, move on later.", ["BackOff"]) == [
        Rule("blocked", "use BackOff"),
        Rule("on step 2", "move on later"),
    ]


def test_a_rule_with_several_conditions_needs_them_all():
    (rule,) = read_rules("When blocked and on step 2, use PressA.", ["PressA"])
    met = [("on step 2", "blocked", "walking"), ("on step 2", "walking"), ("on step 1", "blocked")]
    assert list(map(rule.holds_when, met)) == [True, False, False]


@pytest.mark.parametrize(
    ("strategy", "hint"),
    [
        ("Be careful.", "When CONDITION, RESPONSE"),
        ("When bloked, use PressA.", "Did you mean 'blocked'"),
        ("When blocked, use BackOf.", "Did you mean 'use BackOff'"),
        ("When blocked and lots, use PressA.", "Did you mean 'lost'"),
        ("When on choice 1, choose red levr.", "Did you mean 'choose red lever'"),
        ("When blocked, avoid red.", "When on choice N"),
    ],
)
def test_a_sentence_outside_the_vocabulary_is_refused(strategy, hint):
    with pytest.raises(SetupError, match=hint):
        read_rules(strategy, ["PressA", "BackOff"])


def test_it_refuses_what_it_cannot_play():
    with pytest.raises(SetupError, match="left, front and right"):
        ZeroShot(Context.for_env(city(views=["front"])))
    with pytest.raises(SetupError, match="only the city"):
        ZeroShot(Context.for_env(gym.make("game_envs:Othello6-v0")))


def test_a_file_that_is_no_pilot_is_named(tmp_path):
    (path := tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(SetupError, match="holds no pilot"):
        Pilot.load(path)
