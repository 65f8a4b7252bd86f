import pytest

from pokegym_agents import Agent, Context, play_episode
from pokegym_agents.baselines.programs import Function, Program, with_skill

from .scripted import Track, played


class Programmed(Agent):
    """Waits once its program has ended."""

    def __init__(self, context, code):
        self.program = Program(code, [], context)

    def act(self, observation, info):
        commands = self.program.next_commands(observation, info) or self.context.action_names[:1]
        indices = [self.context.action_names.index(command) for command in commands]
        return indices[0] if self.context.describe else [*indices, 0, 0][:3]


def run(code, env=None, **options):
    env = env or Track()
    agent = Programmed(Context.for_env(env), code)
    return play_episode(agent, env, options={"steps": 4, **options}), agent.program


def test_a_program_sees_the_game_as_it_is_after_each_command():
    episode, program = run("while '3' not in look():\n    print(look()[-2])\n    Forward()\nBack()", steps=5)
    assert played(episode) == ["Forward"] * 3 + ["Back", "Wait"]
    assert (program.printed, program.error) == ("0\n1\n2\n", "")


def test_commands_share_an_action_and_each_is_charged_to_the_budget(corridor):
    episode, _ = run("while True:\n    MoveBackward()", corridor)
    assert [list(step.action) for step in episode.steps] == [[2, 2, 2]] * 3
    assert episode.metrics["commands_used"] == episode.metrics["budget"]


def test_an_endless_program_is_stopped_after_thirty_commands():
    episode, program = run("while True:\n    Forward()", steps=32)
    assert played(episode) == ["Forward"] * 30 + ["Wait"] * 2
    assert "stopped after 30" in program.printed


def test_an_illegal_command_ends_the_program_and_is_never_played():
    episode, program = run("Forward()\nprint(legal())\nBack()\nForward()", banned="Back")
    assert played(episode) == ["Forward", "Wait", "Wait", "Wait"]
    assert (program.printed, program.error) == (
        "['Wait', 'Forward']\n",
        "It stopped at Back, which was not legal.",
    )


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("open('left.txt', 'w').write('x')", "no command or function"),
        ("__import__('os')", "no command or function"),
        ("print(look.__globals__)", "without calling it"),
        ("while True:\n    pass", "Limits"),
        ("'x' * 10**9", "Limits"),
        ("while True:\n    legal()", "limit 1000"),
        ("play('forward')", "Did you mean 'Forward'"),
        ("play(1)", "calls play wrongly"),
        ("pass", "no command"),
    ],
)
def test_code_that_goes_wrong_plays_nothing_and_is_told_why(code, error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    episode, program = run(code, steps=1)
    assert played(episode) == ["Wait"]
    assert error in program.error
    assert not list(tmp_path.iterdir())


def test_a_full_library_loses_its_oldest_skill():
    skills = [Function(name=f"skill_{number}", description="", code="") for number in range(1001)]
    assert with_skill(skills[:1000], skills[1000]) == skills[1:]


def test_a_description_can_always_be_saved():
    function = Function.parse('def go():\n    """Smiles \\N{SNOWMAN} \\udc00"""')
    assert Function.model_validate_json(function.model_dump_json()).description == "Smiles ☃ ?"
