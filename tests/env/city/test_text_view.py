"""The text view says what the pictures show, and nothing more."""

import re

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.text_view import TextView
from pokegym_env.city.view import TURNS, View
from pokegym_env.city.world import World
from pokegym_env.tasks import load_task

RED = "the person in a red coat with no hat"
STREET = ["."] * 8


def person(at, **more):
    return [{"name": "secret name", "at": at, "look": {"kind": "person", "colour": "red"}, **more}]


def text_of(task, actions=(), **keywords):
    env = gym.make("PokeGym-v0", task=task, views=["text"], **keywords)
    observation, _ = env.reset(seed=0)
    for action in actions:
        observation, *_ = env.step(action)
    assert observation in env.observation_space
    return observation["text"]


def test_it_gives_a_rough_bearing_and_distance_and_no_name(task_on):
    task = task_on(["ff"] * 2, (8, 8), cast=person((8, 14)))
    assert re.search(rf"- {RED}: (ahead|15 \w+), [789] steps", text_of(task))
    assert re.search(rf"- {RED}: (75|90|105) left, [789] steps", text_of(task, [[6, 6, 6]]))
    assert "secret name" not in text_of(task)


def test_it_leaves_out_what_is_behind_the_player_or_a_wall_or_lost_in_fog(task_on):
    assert RED in text_of(task_on(STREET, (4, 20), cast=person((4, 47))))
    assert RED not in text_of(task_on(STREET, (4, 20), cast=person((4, 47)), lighting="fog"))
    assert RED not in text_of(task_on(STREET, (4, 20), cast=person((4, 8))))
    assert RED not in text_of(task_on(["f", "#", "f"], (4, 7), cast=person((4, 17))))
    assert RED in text_of(task_on(["f", "~", "."], (4, 4), cast=person((7, 17))))


def test_it_has_the_prompt_the_dialogue_and_what_is_carried(task_on):
    quest = [{"actor": "secret name", "says": "Take this.", "carrying": "pie"}]
    task = task_on(["ff"] * 2, (8, 8), cast=person((8, 9.4)), quest=quest)
    assert f"PressA now: Talk ({RED})." in text_of(task)
    assert "Take this" not in text_of(task)
    assert 'On screen: "Take this."' in text_of(task, [[7, 0, 0]])
    later = text_of(task, [[7, 5, 6], [5, 6, 5], [6, 5, 6]])
    assert "You are carrying: pie." in later
    assert "Take this" not in later


def test_it_names_a_shop_once_and_the_room_once_inside(task_on):
    task = task_on(["B", "f"], (4, 6.6), open_shops="B")
    assert re.findall("- (.*BAKERY):", text_of(task)) == ["the door of the BAKERY"]
    assert text_of(task, [[7, 0, 0]]).startswith("You are inside the BAKERY.")


def test_the_free_steps_can_be_taken_and_no_more():
    env, rng = gym.make("PokeGym-v0", task="nav-001", views=["text"]), np.random.default_rng(0)
    stops = 0
    for seed in range(30):
        env.reset(seed=seed)
        text = env.step(rng.integers(5, 7, size=3))[0]["text"]
        free, is_open = re.search(r"; ahead (\d+)(\+?)", text).groups()
        for _ in range(int(free) + 1):
            env.step([1, 0, 0])
        trail = np.array([(each.x, each.z) for each in env.unwrapped.trail()[3:]])
        strides = np.linalg.norm(np.diff(trail, axis=0), axis=1)
        stops += not is_open and strides[-1] < 0.745 and min(strides[:-1], default=1) > 0.74
    assert stops >= 20  # The rest end in the open, or meet someone who is walking.


@pytest.mark.parametrize("task_id", ["locate-020", "interact-030"])
def test_it_names_an_actor_if_and_only_if_taking_them_away_changes_the_pictures(task_id):
    save, rng = load_task(task_id).save.model_copy(update={"lighting": "day"}), np.random.default_rng(0)
    world, view, renderer, text_view = World.load(save, 0), View(save), Renderer(256, 144, False), TextView()

    def pictures():
        return np.array([renderer.draw(*view.shot(world, renderer, turn)) for turn in TURNS.values()])

    plain, unseen = [], []
    looks = [str(actor.look) for actor in save.cast]
    outdoors = [n for n, actor in enumerate(save.cast) if actor.place == 0 and looks.count(looks[n]) == 1]
    for number in rng.choice(outdoors, 150):
        record = world.state.actors[number]
        x, z = world.place.nearest_free(rng.uniform(-12, 12, 2) + np.array([record["x"], record["z"]]))
        world.put_player(0, world.pose._replace(x=x, z=z, heading=float(rng.integers(360))))
        with_them, is_named = pictures(), f"- {looks[number]}" in text_view.describe(world, view)
        record["place"] = -1
        pixels = (with_them != pictures()).any(axis=3).sum()
        record["place"] = 0
        (unseen if pixels == 0 else plain if pixels > 60 else []).append(is_named)
    assert min(len(plain), len(unseen)) > 20
    assert not any(unseen)
    assert np.mean(plain) > 0.93


def test_it_is_the_same_at_any_size_and_changes_no_picture():
    alone = text_of("interact-003", [[1, 1, 6]], resolution=(16, 16))
    envs = [gym.make("PokeGym-v0", task="interact-003", resolution=(64, 36), views=views)
            for views in (["text", "left"], ["left"])]  # fmt: skip
    both, without = ((env.reset(seed=0), env.step([1, 1, 6]))[1][0] for env in envs)
    assert data_equivalence(both, without | {"text": alone}, exact=True)


@pytest.mark.parametrize("env_id", ["PokeGym-v0", "PokeGym-Latent-v0"])
def test_vector_envs_return_each_steps_own_text(env_id):
    def play(mode):
        envs = gym.make_vec(f"pokegym_env:{env_id}", 2, mode, views=["text"])
        texts = [
            envs.reset(seed=[1, 2])[0]["text"],
            *(envs.step([[1, 1, 6]] * 2)[0]["text"] for _ in range(3)),
        ]
        envs.close()
        return texts

    texts = play("async")
    assert texts == play("sync")
    assert len({text for step in texts for text in step}) == 8
