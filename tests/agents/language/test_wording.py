"""What a model is told of a game, of its own notes and of a finished episode."""

import itertools
import re
from pathlib import Path

import gymnasium as gym
import pytest

import pokegym_agents
from pokegym_agents import Actor, Context, Episode, Model, play_episode, transcript
from pokegym_agents.language.wording import explain_rules, explain_score, list_commands, list_legal
from pokegym_env.rules import city_rules
from pokegym_env.tasks import load_task

from ..baselines.scripted import Script, Track, Trial, act, then

CLUE = "The baker has the key."


class Talking(Track):
    def describe(self, square):
        speech = f'\nOn screen: "{CLUE}"' if square in (1, 2) else ""
        return f"You are on square {square}. {'There is much to see. ' * 20}{speech}"


def told(commands, env=None, **keywords):
    trial = Trial("zero-shot", env, Act=(act(command, reasoning="Why not? " * 20) for command in commands))
    return transcript(trial.play(steps=len(commands)), trial.agent.context, **keywords)


@pytest.mark.parametrize("name", ["zero-shot", "reflexion", "in-context"])
def test_notes_last_the_episode_until_they_are_replaced(name):
    replies = [act("Wait", notes=CLUE), *[act("Wait")] * 20, act("Wait", notes=["Got it."]), act("Wait")]
    trial = Trial(name, Act=then(*replies))
    episode = trial.play(1, steps=24)
    notes = [re.findall("^Your notes: (.*)", each.text, re.MULTILINE) for each in trial.asked()]
    assert notes == [[], *[[CLUE]] * 21, *[['["Got it."]']] * 2]
    assert 'notes at the end: ["Got it."]' in transcript(episode, trial.agent.context)
    trial.play(1)
    assert "Your notes:" not in trial.prompt()


def test_a_prompt_that_offers_no_notes_keeps_none():
    env, script = Track(), Script({"Act": act("Wait", notes=CLUE)})
    actor = Actor(Context.for_env(env, model=Model(script)), prompt="$rules $commands")
    for _ in range(2):
        actor.act(*env.reset())
    assert CLUE not in script.asked[1].text
    assert "notes" not in script.asked[1].request.schema["properties"]


def test_only_the_citys_speakers_are_said_to_repeat_themselves():
    for pictures, latent in itertools.product([True, False], repeat=2):
        rules = city_rules(pictures=pictures, text=not pictures, latent=latent)
        assert "says it again" in explain_rules(rules)
    assert explain_rules("PressA talks and interacts.") == "PressA talks and interacts."


def test_a_loop_takes_a_few_lines():
    story = told(["Wait"] * 3 + ["Forward", "Back"] * 40 + ["Wait"])
    assert "Turns 6 to 24 repeat the 2 actions before them." in story
    assert story.count("Why not? " * 19) < 12


def test_a_long_walk_keeps_what_was_seen_on_the_way():
    squares = [int(square) for square in re.findall(r"on square (\d+)", told(["Forward"] * 16))]
    assert squares == [0, 4, 8, 12, 15, 16]


def test_speech_is_kept_once_when_its_state_is_left_out():
    story = told(["Forward"] * 30, Talking(), limit=3000)
    assert (story.count(CLUE), "square 1." in story) == (1, False)


def test_the_citys_score_is_explained_and_no_other():
    env = gym.make("pokegym_env:PokeGym-v0", task="nav-001", views=["text"], max_episode_steps=2)
    trial = Trial("zero-shot", env, Act=act("MoveForward"))
    story = transcript(play_episode(trial.agent, env, seed=0), trial.agent.context)
    assert f"score 0.50, after 2 of its {load_task('nav-001').budget} commands. Half of the score is" in story
    assert explain_score(Episode((), (), False, 0.3, {"moves": 5, "imr": 0, "recovery_rate": 1})) == ""


def test_a_reflection_is_asked_for_facts_and_told_what_changes():
    trial = Trial("reflexion", Reflection={"reflection": "Go."})
    trial.play()
    for words in ("the start, and what others do, may differ", "facts", "not as a list of commands"):
        assert words in trial.prompt("Reflection")


def test_a_step_is_never_a_turn_or_a_part_of_the_task():
    prompts = Path(pokegym_agents.__file__).parent.glob("**/prompts/**/*.txt")
    texts = {path.name + str(n): path.read_text(encoding="utf-8") for n, path in enumerate(prompts)}
    assert len(texts) > 50
    assert [
        name for name, text in texts.items() if re.search(r"\bsteps?\b", text.replace("step by step", ""))
    ] == []


def test_long_lists_of_commands_are_shortened_and_lose_nothing():
    cells = [f"r{row}c{column}" for row in range(2) for column in range(12)]
    assert list_commands([*cells, "pass"]) == "r0c0 to r0c11, r1c0 to r1c11, pass"
    assert list_commands(cells[:3]) == "r0c0, r0c1, r0c2"
    assert list_legal([cell for cell in cells if cell != "r0c5"], cells) == "every command except r0c5"
    assert list_legal(cells[:2], cells) == "r0c0, r0c1"


def test_lists_of_cells_are_a_small_part_of_circle_cats_request():
    trial = Trial("zero-shot", gym.make("game_envs:CircleCat-v0"), Act=act("r0c0"))
    trial.agent.act(*trial.env.reset(seed=0))
    lists = re.findall(r"(?:Commands|Legal now): .*", request := trial.prompt())
    assert len(lists) == 2
    assert len("".join(lists)) < 0.15 * len(request)
