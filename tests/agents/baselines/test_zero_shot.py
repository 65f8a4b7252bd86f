import json

import gymnasium as gym
import pytest
from minigrid.wrappers import FullyObsWrapper, RGBImgPartialObsWrapper

from pokegym_agents import Context, Described, SetupError, find_agent, play_episode
from pokegym_agents.models import Reply, Usage

ZeroShot = find_agent("zero-shot")


def says(*actions, reasoning="Onward."):
    return json.dumps({"reasoning": reasoning, "actions": actions})


def play(env, model, seed=0):
    return play_episode(ZeroShot(Context.for_env(env, seed=0, model=model)), env, seed=seed)


def text_of(request):
    return "".join(part for part in request.parts if isinstance(part, str))


def test_the_models_commands_are_played_and_its_reasoning_kept(corridor, scripted):
    model, _ = scripted(says("MoveForward"), says(*["MoveForward"] * 3, reasoning="Nearly there."))
    episode = play(corridor, model)

    assert [step.action.tolist() for step in episode.steps] == [[1, 0, 0], [1, 1, 1]]
    assert [step.note for step in episode.steps] == ["Onward.", "Nearly there."]
    assert episode.success
    assert model.usage == {"actor": Usage(2, 200, 20, 0.02)}


def test_the_prompt_has_a_stable_part_and_then_four_labelled_views(corridor, scripted):
    model, requests = scripted(says("MoveForward"))
    play(corridor, model)

    (system,) = {request.system for request in requests}
    assert all(text in system for text in (corridor.rules, "Reach the far end.", "MoveBackward", "1 to 3"))
    parts = requests[2].parts
    assert parts[0:8:2] == tuple(f"View '{view}':" for view in ("previous", "front", "left", "right"))
    assert [image[0, 0, 0] for image in parts[3:6:2]] == [220, 0]
    assert parts[1] == parts[7] == " identical to View 'left'.\n"
    assert "2 of your 8 commands" in parts[8]


def test_the_history_is_short_and_starts_afresh_each_episode(corridor, scripted):
    model, requests = scripted(*[says("None", reasoning=f"thought-{n} " + "x" * 5000) for n in range(8)])
    agent = ZeroShot(Context.for_env(corridor, model=model))
    play_episode(agent, corridor)
    play_episode(agent, corridor)

    assert [n for n in range(8) if f"thought-{n}" in text_of(requests[7])] == [2, 3, 4, 5, 6]
    assert len(text_of(requests[7])) < 2500
    assert "thought" not in text_of(requests[8])


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{says('MoveForward')}\n```",
        f"Here is my move: {says('MoveForward')} Good luck!",
        f"<think>Perhaps {says('MoveBackward')}?</think>{says('MoveForward')}",
        f"Perhaps {says('MoveBackward')}?</think>\n{says('MoveForward')}",
        '{"actions": ["MoveForward"]}',
    ],
    ids=["fenced", "prose", "think tags", "opening tag in the template", "no reasoning"],
)
def test_an_answer_is_found_inside_its_wrapping(corridor, scripted, reply):
    step = play(corridor, scripted(reply)[0]).steps[0]
    assert (step.action.tolist(), step.invalid_replies) == ([1, 0, 0], ())


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (says("MoveForward")[:-5], "Invalid JSON"),
        ('{"a":' * 10_000 + "}", "Invalid JSON"),
        ("go " * 17_000, "no JSON object"),
        ("-1", "no JSON object"),
        ("", "empty"),
        (says(-1), "actions.0: Input should be a valid string"),
        (says(), "gave 0 commands"),
        (says(*["MoveForward"] * 4), "gave 4 commands"),
        (says("MoveFoward"), "Did you mean 'MoveForward'"),
        (f"<think>I could play {says('MoveBackward')}", "thinking but no answer"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_reply_is_kept_and_asked_for_again(corridor, scripted, reply, reason):
    model, requests = scripted(reply, says("MoveForward"))
    step = play(corridor, model).steps[0]

    (invalid,) = step.invalid_replies
    assert invalid.text == reply
    assert reason in invalid.reason
    assert reason in text_of(requests[1])
    assert len(text_of(requests[1])) < 1000
    assert (step.action.tolist(), step.fallback) == ([1, 0, 0], False)


def test_no_move_is_taken_from_a_reply_that_was_cut_off(corridor, scripted):
    model, _ = scripted(Reply(says("MoveBackward"), Usage(1), truncated=True), says("MoveForward"))
    step = play(corridor, model).steps[0]
    assert "cut off" in step.invalid_replies[0].reason
    assert step.action.tolist() == [1, 0, 0]


def test_after_two_bad_replies_the_fallback_waits_and_earns_nothing(corridor, scripted):
    model, requests = scripted("no idea")
    episode = play(corridor, model)

    assert [(step.fallback, len(step.invalid_replies)) for step in episode.steps] == [(True, 2)] * 8
    assert len(requests) == 16
    assert (episode.metrics["moves"], episode.score) == (0, 0)


def test_a_described_environment_of_someone_elses_can_be_won(scripted):
    env = Described(
        gym.make("FrozenLake-v1", is_slippery=False),
        action_names=["Left", "Down", "Right", "Up"],
        rules="Cross the ice.",
        describe=lambda square: f"You are on square {square}.",
    )
    model, requests = scripted(*map(says, ["Down", "Down", "Right", "Right", "Down", "Right"]))

    assert play(env, model).score == 1
    assert "You are on square 4." in text_of(requests[1])
    assert "exactly one command" in requests[0].system


def minigrid(name, wrapper=lambda env: env, **words):
    env = wrapper(gym.make(f"minigrid:MiniGrid-{name}-v0", max_episode_steps=1))
    return Described(env, action_names=[action.name for action in env.unwrapped.actions], **words)


@pytest.mark.parametrize(
    ("name", "wrapper"), [("Fetch-5x5-N2", lambda env: env), ("FourRooms", FullyObsWrapper)], ids=["7", "19"]
)
def test_a_mission_is_shown_and_cell_codes_go_as_numbers(scripted, name, wrapper):
    model, requests = scripted(says("left"))
    (step,) = play(minigrid(name, wrapper), model).steps

    assert all(isinstance(part, str) for part in requests[0].parts)
    assert f"Your task: {step.observation['mission']}" in requests[0].system
    assert f"image: {step.observation['image'].tolist()}" in text_of(requests[0])


def test_an_evolver_is_sent_no_cell_codes_as_a_picture(scripted):
    model, requests = scripted(says("left"))
    env = minigrid("Fetch-5x5-N2")
    play_episode(find_agent("g-evomac")(Context.for_env(env, model=model), predictor="none"), env, seed=0)

    assert "evolver" in {request.role for request in requests}
    assert all(isinstance(part, str) for request in requests for part in request.parts)


def test_cell_codes_give_way_to_a_description_and_real_pictures_are_sent(scripted):
    model, requests = scripted(says("left"))
    play(minigrid("Fetch-5x5-N2", describe=lambda observation: "A small room."), model)
    play(minigrid("Fetch-5x5-N2", RGBImgPartialObsWrapper), model)

    described, drawn = requests
    assert described.parts[:-1] == ("A small room.\nmission: go get a blue key\n",)
    assert [part.shape for part in drawn.parts if not isinstance(part, str)] == [(56, 56, 3)]


@pytest.mark.parametrize("game", ["FourInARow-v0", "CircleCat-v0"])
def test_a_flattened_board_is_refused_with_the_cause(scripted, game):
    env = gym.wrappers.FlattenObservation(gym.make(f"game_envs:{game}"))
    with pytest.raises(SetupError, match="FlattenObservation changes the observations"):
        ZeroShot(Context.for_env(env, model=scripted("")[0]))


def test_a_masked_command_is_refused_and_the_fallback_is_legal(scripted):
    names = ["South", "North", "East", "West", "Pickup", "Dropoff"]
    env = Described(gym.make("Taxi-v4", max_episode_steps=1), action_names=names, describe=str)
    model, requests = scripted(says("Dropoff"))
    (step,) = play(env, model).steps

    assert "'Dropoff' is not a legal command" in step.invalid_replies[0].reason
    assert "Dropoff" not in requests[0].schema["properties"]["actions"]["items"]["enum"]
    assert step.fallback
    assert env.unwrapped.action_mask(step.observation)[step.action]


@pytest.mark.parametrize(
    ("env_id", "names", "message"),
    [
        ("Pendulum-v1", None, "needs Discrete actions"),
        ("CartPole-v1", None, r"Described\(env, action_names"),
        ("CartPole-v1", ["Left", "Right"], r"Described\(env, describe"),
    ],
)
def test_an_unreadable_environment_is_refused_at_once(scripted, env_id, names, message):
    env = Described(gym.make(env_id), action_names=names)
    with pytest.raises(SetupError, match=message):
        ZeroShot(Context.for_env(env, model=scripted("")[0]))


def test_a_missing_model_is_refused_at_once(corridor):
    with pytest.raises(SetupError, match="--model"):
        ZeroShot(Context.for_env(corridor))
