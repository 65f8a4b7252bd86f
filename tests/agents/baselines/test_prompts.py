import codecs
from pathlib import Path

import pytest

from pokegym_agents import SetupError
from pokegym_agents.baselines.templates import built_in_files

from .babbler import METHODS
from .scripted import Trial, act

REFLECTION = {"reflection": "It cost $trajectory."}


def reflexion(folder):
    return Trial(
        "reflexion", prompts=folder, Reflection=REFLECTION, Act=act("Back", reasoning="${reflections}")
    )


@pytest.mark.parametrize(
    "content",
    [
        "Réfléchis, for $$5 or $6:\n$trajectory\n",
        "Réfléchis, for $$5 or $6:\r\n${trajectory}\r\n\r\n",
        codecs.BOM_UTF8 + "Réfléchis, for $$5 or $6:\n$trajectory".encode(),
        "Réfléchis, for $$5 or $6:\r\n$trajectory".encode("utf-16"),
        "Réfléchis, for $$5 or $6:\r\n$trajectory".encode("cp1252"),
    ],
)
def test_a_file_replaces_one_prompt_and_the_models_text_stays_text(write, content):
    trial = reflexion(write(reflect=content, **{".#reflect": "An editor's lock.", "~$eflect": "Word's."}))
    trial.play_all([0, 0])
    assert "Réfléchis, for $5 or $6:\nYou are on square 0.\nTurn 1: Back. ${reflections}" in trial.prompt(
        "Reflection"
    )
    assert "The newest is last.\n- It cost $trajectory." in trial.prompt()


def test_the_actors_prompt_can_be_replaced(write):
    trial = reflexion(write(actor_system="Pick from $commands."))
    trial.play()
    assert trial.asked("Act")[0].request.system == "Pick from Wait, Forward, Back.\n"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "pokegym prompts reflexion FOLDER"),
        ({"reflct": "Think."}, "Did you mean 'reflect.txt'"),
        ({"reflect": "$trajectry"}, "Did you mean 'trajectory'"),
        ({"reflect": " \n"}, "Delete it"),
        ({"reflect": r"{\rtf1 Think.}"}, "an RTF document"),
        ({"reflect": "x" * 100_001}, "over 100 KB"),
    ],
)
def test_a_folder_that_cannot_be_used_is_refused_with_a_remedy(write, files, message):
    with pytest.raises(SetupError, match=message):
        reflexion(write(**files))


@pytest.mark.parametrize("name", ["reflect.docx", "reflect.txt.rtf"])
def test_edits_that_a_word_processor_saved_beside_a_prompt_are_not_passed_over(write, name):
    folder = Path(write(reflect="$reflections $trajectory"))
    (folder / name).write_text("The edited prompt.")
    with pytest.raises(SetupError, match=rf"{name} is a word processor's.*plain text in reflect\.txt"):
        reflexion(folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "files", "message"),
    [
        ("evotest", {"extractor": "def extract():\n    return ''"}, r"extractor\.txt"),
        ("agentsquare", {"tool_modules": "def tool(moves):\n    return ''"}, r"tool_modules\.txt.*docstring"),
        ("agentsquare", {"reasoning_modules": "# None yet."}, r"reasoning_modules\.txt.*no function"),
    ],
)
def test_a_users_broken_code_is_refused_at_once(write, method, files, message):
    with pytest.raises(SetupError, match=message):
        Trial(method, prompts=write(**files))


@pytest.mark.slow
@pytest.mark.parametrize("method", [name for name in [*METHODS, "best-of-n"] if "," not in name])
def test_the_command_copies_every_prompt_and_the_agent_takes_back_the_edits(pokegym, method):
    pokegym(f"prompts {method} mine")
    for copy in Path("mine").iterdir():
        copy.write_bytes(b"# Mine.\n" + copy.read_bytes().lstrip())
    ours, theirs = Trial(method).agent.templates, Trial(method, prompts="mine").agent.templates
    for name in (file.stem for file in built_in_files(method)):
        assert theirs.source(name) == f"# Mine.\n{ours.source(name)}"
    assert "may hold your edits" in pokegym(f"prompts {method} mine", 1).output


@pytest.mark.slow
def test_an_edited_prompt_is_a_changed_setting(pokegym, server, tmp_path):
    server.script = ['{"actions": ["0"], "reflection": "Hmm."}']
    pokegym("prompts reflexion mine")
    line = "run --agent reflexion,prompts=mine --env Othello6-v0 --episodes 1 --set max_episode_steps=1"
    line += f" --model openai:gpt-4o --base-url {server.url} --out out"
    pokegym(line)
    (tmp_path / "mine" / "reflect.txt").write_text("Think again.")
    assert "prompts/reflect.txt" in pokegym(line, 1).output


def test_a_placeholder_that_is_left_out_or_a_file_that_is_not_used_earns_a_warning(write, tmp_path):
    (tmp_path / "advice.md").write_text("$reflections")
    (tmp_path / "reflect.bak").write_text("An older one.")
    assert reflexion(write(reflect="Think about $reflections.")).agent.context.log.warnings == {
        "reflexion: reflect.txt leaves out $trajectory.",
        "reflexion: advice.md was not used, since it does not end in .txt.",
    }
