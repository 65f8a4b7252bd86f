"""V-GPS's value function: a small Cal-QL head on frozen features."""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pokegym_agents.seeding import seeded_torch
from pokegym_agents.tensor_files import open_tensors, pack_tensors

DISCOUNT = 0.98
HORIZON = 1 / (1 - DISCOUNT)
"""Each step costs 1, so never arriving costs this."""
_PENALTY, _LEARNING_RATE, _TARGET_RATE = 5.0, 3e-4, 0.005
_WIDTH, _BATCH = 128, 64
_COLUMNS = "states", "actions", "choices", "returns", "last"
"""The tensors of the replay buffer, by their names in the saved file."""

Floats = NDArray[np.float32]


class _QNetwork(nn.Module):
    def __init__(self, state_size: int, action_size: int) -> None:
        super().__init__()
        self.state, self.action = nn.Linear(state_size, _WIDTH), nn.Linear(action_size, _WIDTH)
        self.hidden, self.out = nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, 1, bias=False)
        nn.init.zeros_(self.out.weight)  # Until it has learned something, it leaves the policy alone.

    def forward(self, states: Tensor, actions: Tensor) -> Tensor:
        hidden = self.hidden((self.state(states)[:, None] + self.action(actions)).relu()).relu()
        value: Tensor = HORIZON * (self.out(hidden)[..., 0] - 1)
        return value


class Critic:
    """Two Q networks, their Polyak-averaged targets, and a replay buffer of every decision so far."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._replay: dict[str, Tensor] = {}

    @torch.no_grad()
    def values(self, state: Floats, actions: Floats) -> Floats:
        if not self._replay:
            return np.full(len(actions), -HORIZON, np.float32)
        return self._target_values(torch.tensor(state[None]), torch.tensor(actions[None]))[0].numpy()

    def add_episode(self, decisions: Sequence[tuple[Floats, Floats, int]], outcome: float) -> None:
        """Add an episode: each state, the actions proposed in it and the one chosen. 1 is a success.

        A failure is worth as much as never arriving, so losing is no cheap way to stop paying for steps.
        """
        states, actions, choices = (torch.tensor(np.array(column)) for column in zip(*decisions, strict=True))
        steps_left = torch.arange(len(states) - 1, -1, -1)
        returns = HORIZON * (outcome * DISCOUNT**steps_left - 1)
        new = dict(zip(_COLUMNS, (states, actions, choices, returns, steps_left == 0), strict=True))
        is_first = not self._replay
        self._replay = new if is_first else {name: torch.cat([self._replay[name], new[name]]) for name in new}
        if is_first:
            self._build()

    def train(self, updates: int) -> None:
        optimiser = torch.optim.Adam(self._networks["online"].parameters(), _LEARNING_RATE, fused=True)
        online, target = (list(self._networks[name].parameters()) for name in ("online", "target"))
        for rows in self._rng.integers(len(self._replay["states"]), size=(updates, _BATCH)):
            optimiser.zero_grad()
            torch.autograd.backward(self._loss(torch.from_numpy(rows)))
            optimiser.step()
            for follower, leader in zip(target, online, strict=True):
                follower.lerp_(leader.detach(), _TARGET_RATE)

    def save(self, path: Path) -> None:
        weights = self._networks.state_dict() if self._replay else {}
        path.write_bytes(pack_tensors({**self._replay, **weights}))

    def load(self, path: Path) -> None:
        with open_tensors(path, f"{path} is not a value function that V-GPS saved.") as (tensors, _):
            self._replay = {name: tensors.pop(name) for name in _COLUMNS} if tensors else {}
            if self._replay:
                self._build()
                self._networks.load_state_dict(tensors)

    def _build(self) -> None:
        sizes = self._replay["states"].shape[-1], self._replay["actions"].shape[-1]
        with seeded_torch(int(self._rng.integers(2**32))):
            online = nn.ModuleList([_QNetwork(*sizes), _QNetwork(*sizes)])
        target = copy.deepcopy(online).requires_grad_(False)
        self._networks = nn.ModuleDict({"online": online, "target": target})

    def _target_values(self, states: Tensor, actions: Tensor) -> Tensor:
        return torch.minimum(*(network(states, actions) for network in self._networks["target"].children()))

    def _loss(self, rows: Tensor) -> Tensor:
        states, actions, choices, returns, is_last = (self._replay[name][rows] for name in _COLUMNS)
        following = (rows + 1).clamp(max=len(self._replay["states"]) - 1)
        onward = self._target_values(self._replay["states"][following], self._replay["actions"][following])
        # The original takes a million updates to carry a success back along an episode. There is time for
        # hundreds here, so the return that was seen is a floor for the target too.
        targets = torch.where(is_last, returns, torch.maximum(DISCOUNT * onward.amax(1) - 1, returns))
        losses = []
        for network in self._networks["online"].children():
            proposed = network(states, actions)
            chosen = proposed.gather(1, choices[:, None])[:, 0]
            calibrated = torch.maximum(proposed, returns[:, None])
            losses.append((chosen - targets) ** 2 + _PENALTY * (calibrated.logsumexp(1) - chosen))
        return torch.stack(losses).mean()
