"""Failure labels, on play that is scripted to earn them or to fall just short."""

import gymnasium as gym
import numpy as np
import pytest

import game_envs
from pokegym_agents import Agent, Configuration, Context, play_episode
from pokegym_lab.families.boards.base import board_game
from pokegym_lab.families.boards.scoring import score_moves
from pokegym_lab.families.city.family import City, TrailTracer
from pokegym_lab.storage.records import EpisodeRecord, StepRecord

from ...boards.games import drawn, random_steps

PLAZA = ["fff"] * 3
NONE, FORWARD, BACK, LEFT, RIGHT, TURN, A = 0, 1, 2, 3, 4, 6, 7


@pytest.fixture
def walk(task_on, blind_env):
    """Return a function that plays actions, or single commands, and gives the labels that they earned."""

    def play(actions, rows=PLAZA, at=(8, 8), configuration=None, **save):
        script = [each if isinstance(each, list) else [each, 0, 0] for each in actions]
        env = blind_env(task_on(rows, at, **save))

        class Scripted(Agent):
            def wrap(self, env):
                return gym.wrappers.TimeLimit((configuration or Configuration()).wrap(env), len(actions))

            def act(self, observation, info):
                return script.pop(0)

        episode = play_episode(Scripted(Context.for_env(env, seed=0)), env, seed=0)
        record = EpisodeRecord.of(episode, "eval", 0)
        record = record.model_copy(update=TrailTracer(env).traces(record))
        assert len(record.trail.blocked) == round(record.metrics["imr"] * record.metrics["moves"])
        return {
            label: steps
            for label, steps in City("PokeGym-v0", {}, {}).labelled_steps(record).items()
            if steps
        }

    return play


@pytest.fixture
def against_a_wall(walk):
    """A step ahead is a wall, and the player has walked up to it."""
    return lambda actions, **more: walk(actions, rows=["##", "ff"], at=(8, 7.6), **more)


def test_a_deadlock_is_five_ineffective_moves_with_no_effective_one_between(against_a_wall):
    assert against_a_wall([FORWARD] * 4) == {}
    assert against_a_wall([FORWARD] * 6) == {"deadlock": [4, 5]}
    assert against_a_wall([*[FORWARD] * 4, NONE, FORWARD]) == {"deadlock": [5]}
    assert against_a_wall([*[FORWARD] * 4, LEFT, FORWARD]) == {}


def test_a_label_points_at_the_step_however_many_commands_that_held(against_a_wall):
    assert against_a_wall([[0, 0, 0], [1, 0, 1], [1, 1, 1], [0, 0, 0]]) == {"deadlock": [2]}
    push = Configuration(macros=[{"name": "Push", "description": "On.", "code": "MoveForward()\n" * 4}])
    assert against_a_wall([8, NONE, 8, NONE], configuration=push) == {"deadlock": [2]}


def test_circling_is_coming_back_three_times_or_spinning(walk):
    lap = [FORWARD] * 6 + [BACK] * 6
    assert walk(lap * 2) == {}
    assert list(walk(lap * 3)) == ["circling"]
    assert walk([FORWARD, BACK] * 20) == {}
    assert walk([TURN] * 23) == walk([*[TURN] * 20, FORWARD, *[TURN] * 20]) == {}
    assert walk([TURN] * 24) == {"circling": [23]}


def test_fixation_is_on_someone_with_no_part_in_the_task(walk):
    cast = [{"name": "one", "at": (8, 9.7), "look": {"kind": "person", "colour": "red"}, "says": "Busy."}]
    assert walk([A, NONE, A, NONE, NONE], cast=cast) == {}
    assert walk([A, NONE, A, A], cast=cast) == {"fixation": [3]}
    assert walk([A] * 4, cast=cast, quest=[{"actor": "one", "says": "A clue."}]) == {}
    assert walk([A] * 4) == {}


@pytest.mark.slow
def test_the_oracle_earns_no_label(run, episodes):
    run("--agent oracle --suite lite")
    assert episodes()[["deadlock", "circling", "fixation", "invalid_reply"]].sum(skipna=False).eq(0).all()


def labels_of(env_id, board, action):
    fields = {
        "phase": "eval",
        "seed": 0,
        "success": None,
        "score": 0,
        "metrics": {},
        "usage": {},
        "lesson": "",
    }
    record = EpisodeRecord(primitive_actions=[action], steps=[StepRecord(action=action)], **fields)
    family = board_game(env_id, {})
    scored = record.with_traces(**score_moves(record, env_id, family.game, [(board, action)], board, {}))
    return {label for label, steps in family.labelled_steps(scored).items() if steps}


def test_missed_wins_and_blocks_agree_with_the_exact_solver():
    env, found = gym.make("FourInARow-v0", opponent="random"), []
    for board, action, _ in (step for seed in range(60) for step in random_steps(env, seed)):
        if (discs := np.count_nonzero(board)) < 14:  # The solver is slower earlier on.
            continue
        values, labels = (
            game_envs.action_values("FourInARow-v0", board),
            labels_of(env.spec.id, board, action),
        )
        win, loss = (43 - discs) // 2, -((42 - discs) // 2)
        assert ("missed_win" in labels) == (values[action] < max(values.values()) == win)
        if "missed_block" in labels:
            assert values[action] == loss < max(values.values()) < win
        found += labels
    assert min(map(found.count, ("missed_win", "missed_block", "greedy_trap"))) >= 3


THREAT = drawn("""
    . . . . . . .
    . . . . . . .
    . . . . . . .
    O . . . . . .
    O . . . . . X
    O . . . X . X
""")
FORK = drawn("""
    . . . . . . .
    . . . . . . .
    . . . . . . .
    . . . . . . .
    . . X X . . .
    . . O O O . X
""")


def test_a_block_is_missed_only_if_there_was_one():
    assert "missed_block" in labels_of("FourInARow-v0", THREAT, 3)
    assert "missed_block" not in labels_of("FourInARow-v0", THREAT, 0)
    assert "missed_block" not in labels_of("FourInARow-v0", FORK, 0)


def test_the_cat_can_be_blocked_and_a_trap_can_be_missed():
    board = np.zeros_like(gym.make("CircleCat-v0").reset(seed=0)[0])
    size = len(board)
    board[1, 3], board[0, 3] = 2, 1
    assert "missed_block" in labels_of("CircleCat-v0", board, 5 * size + 5)
    assert "missed_block" not in labels_of("CircleCat-v0", board, 4)
    board[[1, 1, 2, 2], [2, 4, 3, 4]] = 1
    assert "missed_win" in labels_of("CircleCat-v0", board, 5 * size + 5)
    assert labels_of("CircleCat-v0", board, 4) == set()


def test_a_greedy_trap_is_the_greedy_move_where_gta_counts_against_it():
    env, trapped = gym.make("Othello6-v0"), 0
    for board, _, _ in random_steps(env, 0):
        values = game_envs.action_values("Othello6-v0", board)
        greedy = game_envs.review("Othello6-v0", [(board, next(iter(values)))]).moves[0].greedy
        is_trap = max(values.values()) - values[greedy] >= 5
        assert ("greedy_trap" in labels_of("Othello6-v0", board, greedy)) == is_trap
        assert "greedy_trap" not in labels_of("Othello6-v0", board, max(values, key=values.get))
        trapped += is_trap
    assert trapped


def test_a_refused_reply_and_an_illegal_move_are_both_invalid(pokegym, write_agent, episodes):
    refused = write_agent(
        "    def act(self, observation, info):\n"
        "        self.context.note_invalid_reply('Hm.', 'no move')\n"
        "        return int(info['action_mask'].argmax())\n"
    )
    illegal = write_agent("    def act(self, observation, info):\n        return 0\n", "illegal.py")
    pokegym(
        f"run --agent {refused} --agent {illegal} --agent random --env Othello6-v0 --episodes 0 --out out"
    )
    assert episodes().invalid_reply.tolist() == [1, 1, 0]
    assert "deadlock" not in episodes()
