"""Plies of random play a second in the board games, as a ratio to other libraries, on one core.

    make benchmark

Each contender is made as its users make it, and every ply pays for an observation, the legal moves, a random
choice among them, and its share of the resets. One of our steps is usually two plies: the player's and the
random opponent's. They are counted from the pieces on the final boards.
"""

import os
import random
import time
from collections.abc import Callable

import gymnasium as gym
import numpy as np
import pettingzoo
import pyspiel
import textarena

ROUNDS = 7
SECONDS = 0.7
BATCH = 1024

Contender = Callable[[], int]
"""Plays for a moment, and returns how many plies that came to."""


def plies_in(env_id: str, boards: np.ndarray, steps: int, wins: int) -> int:
    """Count the plies of finished games, given their boards stacked on a first axis."""
    if env_id == "CircleCat-v0":  # The cat answers every wall but a winning one.
        return 2 * steps - wins
    return np.count_nonzero(boards) - (4 * len(boards) if env_id == "Othello6-v0" else 0)


def ours(env_id: str) -> Contender:
    env = gym.make(f"game_envs:{env_id}", opponent="random")
    env.reset(seed=0)

    def play() -> int:
        (board, info), over, steps = env.reset(), False, 0
        while not over:
            board, _, over, _, info = env.step(random.choice(info["action_mask"].nonzero()[0]))
            steps += 1
        return plies_in(env_id, board[None], steps, info["success"])

    return play


def ours_batched(env_id: str) -> Contender:
    envs = gym.make_vec(f"game_envs:{env_id}", BATCH, opponent="random")
    rng = np.random.default_rng(0)
    masks, over = envs.reset(seed=0)[1]["action_mask"], np.zeros(BATCH, bool)

    def play() -> int:
        nonlocal masks, over
        steps = BATCH - np.count_nonzero(over)  # The rest only reset.
        actions = (rng.integers(1, 2**15, masks.shape, np.int16) * masks).argmax(axis=1)
        boards, _, over, _, info = envs.step(actions)
        masks = info["action_mask"]
        return plies_in(env_id, boards[over], steps, np.count_nonzero(info["success"]))

    return play


def petting_zoo(raw: bool) -> Contender:
    env = pettingzoo.make("aec", "classic/connect_four-v3")
    env = env.unwrapped if raw else env

    def play() -> int:
        env.reset()
        plies = 0
        while not (seen := env.last())[2]:
            env.step(random.choice(seen[0]["action_mask"].nonzero()[0]))
            plies += 1
        return plies

    return play


def text_arena(raw: bool) -> Contender:
    def play() -> int:
        # A new env for each game: a reused one keeps every earlier game's text, and slows to a crawl.
        env = textarena.make("Othello-v0-small-raw" if raw else "Othello-v0-small")
        env.reset(num_players=2)
        plies, over = 0, False
        while not over:
            env.get_observation()
            over, _ = env.step(str(random.choice(env.state.game_state["valid_moves"] or ["pass"])))
            plies += 1
        return plies

    return play


def open_spiel() -> Contender:
    game = pyspiel.load_game("connect_four")

    def play() -> int:
        state = game.new_initial_state()
        while not state.is_terminal():
            state.observation_tensor()
            state.apply_action(random.choice(state.legal_actions()))
        return state.move_number()

    return play


def plies_a_second(play: Contender) -> float:
    plies, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS:
        plies += play()
    return plies / elapsed


def compare(title: str, contenders: dict[str, Contender]) -> None:
    """The contenders take turns, so that a busy spell slows them all. The first round is a warm-up."""
    rates = np.array([[plies_a_second(play) for play in contenders.values()] for _ in range(1 + ROUNDS)])[1:]
    print(f"{title}: plies a second, median of {ROUNDS} rounds")
    for name, rate in zip(contenders, rates.T, strict=True):
        ratios = rates[:, 0] / rate
        ratio = f"ours is {np.median(ratios):.1f}x ({ratios.min():.1f} to {ratios.max():.1f})"
        print(f"  {name:28} {np.median(rate):12,.0f}   {'' if name.startswith('ours') else ratio}")


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    random.seed(0)
    four, othello, cat = "FourInARow-v0", "Othello6-v0", "CircleCat-v0"
    peers = {"PettingZoo": petting_zoo(False), "PettingZoo, unwrapped": petting_zoo(True)}
    compare(four, {"ours": ours(four), **peers, "pyspiel": open_spiel()})
    compare(f"{four}, batched", {"ours": ours_batched(four), "pyspiel": open_spiel()})
    peers = {"TextArena": text_arena(False), "TextArena, unwrapped": text_arena(True)}
    compare(othello, {"ours": ours(othello), **peers, "ours, batched": ours_batched(othello)})
    compare(cat, {"ours": ours(cat), "ours, batched": ours_batched(cat)})


if __name__ == "__main__":
    main()
