"""The pilot and G-EvoMAC's warm-up, from the command line."""

import re
import shutil

import pytest

from pokegym_agents.g_evomac.predictor.learned import Checkpoint
from pokegym_agents.pilot.model import Pilot
from pokegym_agents.pilot.weights import PilotWeights
from pokegym_env.tasks.catalog import TASKS_PER_TOWN
from pokegym_lab import Results
from pokegym_lab.training.tasks import HELD_OUT
from pokegym_lab.training.warm_up import warm_up_tasks

from ..runs import curves_in

BRIEF = "--task train-nav-1-0 --set max_episode_steps=3"


def words(result):
    return " ".join(result.output.split())


def test_with_no_model_the_pilot_plays_and_the_results_say_so(run, episodes):
    printed = words(
        run(f"--agent random --agent zero-shot --agent g-evomac,selector=random --episodes 2 {BRIEF}")
    )
    digest = PilotWeights().digest()
    assert f"Backbone of zero-shot; g-evomac,selector=random: the pilot ({digest})" in printed
    assert re.search(r"What was evolved .* train-nav-1-0 #0: \.\. ", printed)
    assert set(episodes().query("pilot.isna()")["agent"]) == {"random"}


def test_results_of_two_pilots_are_never_mixed(run, tmp_path):
    shutil.copy(PilotWeights().path, "own.safetensors")
    run(f"--agent zero-shot {BRIEF}")
    line = f"--agent zero-shot {BRIEF} --model pilot:own.safetensors"
    assert "already finished" in words(run(line))
    (tmp_path / "own.safetensors").write_bytes(Pilot().to_bytes())
    assert "other settings" in words(run(line, status=1))
    assert "There is no pilot at" in words(run(f"{line}x", status=1))


def test_warm_up_tasks_are_in_towns_of_their_own_that_the_pilot_never_saw():
    numbers = [int(task.rpartition("-")[2]) for task in warm_up_tasks(600)]
    assert len({number // TASKS_PER_TOWN for number in numbers}) == 600
    assert max(numbers) < HELD_OUT


@pytest.mark.slow
@pytest.mark.nightly
def test_a_warm_up_makes_a_checkpoint_that_trials_start_from(pokegym, run, tiny_encoder, tmp_path):
    options = f"--tasks 4 --rounds 1 --resolution 64x36 --set encoder={tiny_encoder} --set patience=2"
    printed = words(pokegym(f"warm-up --out warm {options} --tensorboard"))
    assert re.search(r"16 warm-up episodes on 4 tasks.* ECE 0\.\d+.* Attention", printed)
    assert Checkpoint.load(tmp_path / "warm/checkpoint.safetensors").tasks == sorted([1, 2, 3, 4] * 4)
    assert len(curves_in("warm/tensorboard/predictor")["predictor/validation_loss"]) > 2
    played, screened = (Results.load(tmp_path / name).episodes for name in ("warm", "warm-screening"))
    references, scores = played.groupby("task").first(), screened.set_index("task")["score"]
    assert (played.groupby("task")["seed"].nunique() == 1).all()
    assert sorted(references["score"]) == sorted(scores)[:4]

    agent = f"g-evomac,checkpoint=warm/checkpoint.safetensors,encoder={tiny_encoder},patience=2"
    run(f"--agent {agent} --episodes 2 {BRIEF}")
    (history,) = tmp_path.glob("out/trials/*/*/*/checkpoint/agent/history.json")
    assert history.read_text().count('"chosen": false') == 2, "no episode went on a warm-up of its own"
