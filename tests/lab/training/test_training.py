"""The pilot's training: its schedule, and what its stages learn from."""

import re
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from pokegym_agents.pilot.model import Pilot
from pokegym_lab.storage.tensorboard import ScalarWriter
from pokegym_lab.training.stages import Stage, fit

from ..runs import curves_in

TRUTH = np.array([[1, -2, 3, 0.5]], np.float32).T


def squared_error(network, batch, rng):
    inputs, targets = (torch.from_numpy(batch[name]) for name in ("inputs", "targets"))
    return {"error": nn.functional.mse_loss(network(inputs), targets)}


STAGE = Stage("toy", squared_error, share=1, batch=16, steps_per_round=10, rounds_kept=2, peak_rate=0.05)


def collect(rng, progress):
    inputs = rng.normal(size=(32, 4)).astype(np.float32)
    return {"inputs": inputs, "targets": inputs @ TRUTH}


def trained(folder, seed=0, collect=collect, stage=STAGE, curves=None):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(4, 16), nn.Dropout(0.05), nn.Linear(16, 1))
    fit(stage, network, collect, steps=60, seed=seed, folder=folder, curves=curves)
    return network(torch.eye(4)).detach().numpy()


def test_a_stage_learns_and_its_weights_follow_from_the_seed(tmp_path):
    first = trained(tmp_path / "first")
    assert first == pytest.approx(TRUTH, abs=0.3)
    assert np.array_equal(first, trained(tmp_path / "again"))
    assert not np.array_equal(first, trained(tmp_path / "other", seed=1))
    assert not np.array_equal(first, trained(tmp_path / "shorter", stage=replace(STAGE, share=0.5)))


def test_a_stages_losses_go_to_tensorboard_as_they_are_printed(tmp_path, capsys):
    with closing(ScalarWriter(tmp_path / "curves")) as writer:
        trained(tmp_path, curves=writer)
    printed = re.findall(r"step (\d+) of 60; loss on error (.*)", capsys.readouterr().out)
    written = curves_in(tmp_path / "curves")["toy/error"]
    assert len(written) == 6
    assert [(str(step), f"{loss:.2f}") for step, loss in written.items()] == printed


def test_a_stage_that_is_cut_short_ends_as_an_unbroken_one_would(tmp_path):
    collected = []

    def interrupted(rng, progress):
        collected.append(progress)
        if collected.count(0.5) == 1 and progress == 0.5:
            raise KeyboardInterrupt
        return collect(rng, progress)

    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "cut", collect=interrupted)
    assert np.array_equal(trained(tmp_path / "cut", collect=interrupted), trained(tmp_path / "whole"))
    assert len(collected) == 6 + 1, "no finished round is collected again"


@pytest.mark.nightly
def test_the_command_gives_the_same_pilot_with_any_number_of_workers(pokegym, tmp_path):
    for workers in (1, 2):
        pokegym(f"train-pilot --out {workers}.safetensors --steps 5 --workers {workers} --tensorboard")
    assert curves_in("2.tensorboard/perception")
    one, two = (Pilot.load(file).state_dict() for file in sorted(tmp_path.glob("*.safetensors")))
    torch.testing.assert_close(one, two, rtol=0, atol=0)
    assert all(each.any() for name, each in one.items() if name.endswith("running_mean"))
