"""The pilot, G-EvoMAC's warm-up and the pilot's training, from the command line."""

import re
import shutil

import numpy as np
import pytest
import torch

from pokegym_agents.g_evomac.predictor.learned import Checkpoint
from pokegym_agents.pilot.network import Pilot
from pokegym_agents.pilot.weights import PilotWeights
from pokegym_env.tasks.catalog import TASKS_PER_TOWN
from pokegym_lab.training import dagger, perception
from pokegym_lab.training.hogwild import Worker
from pokegym_lab.training.pilot import train
from pokegym_lab.training.tasks import HELD_OUT
from pokegym_lab.training.warm_up import warm_up_tasks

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
def test_a_warm_up_makes_a_checkpoint_that_trials_start_from(pokegym, run, tiny_encoder, tmp_path):
    options = f"--tasks 4 --rounds 1 --resolution 64x36 --set encoder={tiny_encoder} --set patience=2"
    printed = words(pokegym(f"warm-up --out warm {options}"))
    assert re.search(r"16 warm-up episodes on 4 tasks.* ECE 0\.\d+.* Attention", printed)
    assert len(Checkpoint.load(tmp_path / "warm/checkpoint.safetensors").graphs) == 16

    agent = f"g-evomac,checkpoint=warm/checkpoint.safetensors,encoder={tiny_encoder},patience=2"
    run(f"--agent {agent} --episodes 2 {BRIEF}")
    (history,) = tmp_path.glob("out/trials/*/*/*/checkpoint/agent/history.json")
    assert history.read_text().count('"chosen": false') == 2, "no episode went on a warm-up of its own"


class CountedWorker(Worker):
    """Ends after two gradient steps, however long they take."""

    steps = 0

    @property
    def progress(self):
        return self.steps / 2

    def optimise(self, *arguments, **keywords):
        super().optimise(*arguments, **keywords)
        self.steps += 1


@pytest.mark.slow
def test_each_stage_trains_its_own_network_only(monkeypatch):
    monkeypatch.setattr(perception, "_BATCH", 2)
    monkeypatch.setattr(dagger, "TASKS_PER_TOWN", 1)
    pilot = Pilot()

    def changed_by(stage, network):
        before = {name: value.clone() for name, value in pilot.named_parameters()}
        stage(CountedWorker(np.random.default_rng(0), 0, 0, is_reporter=False), network, every_lighting=False)
        changed = (name for name, value in pilot.named_parameters() if not torch.equal(value, before[name]))
        return {name.partition(".")[0] for name in changed}

    assert changed_by(perception.train_perception, pilot.perception) == {"perception"}
    assert changed_by(dagger.train_policy, pilot) == {"policy"}


@pytest.mark.slow
def test_training_carries_on_from_the_perception_that_it_finds(tmp_path):
    shutil.copy(PilotWeights().path, tmp_path / "own.eyes-day-0.001-0.safetensors")
    train(tmp_path / "own.safetensors", minutes=0.001, workers=1, seed=0, every_lighting=False)
    (made,) = tmp_path.iterdir()
    assert torch.equal(Pilot.load(made).perception.position, PilotWeights().network().perception.position)
