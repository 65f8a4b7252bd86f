"""The families of the three built-in board games."""

from dataclasses import replace
from typing import Any, cast

from game_envs.circle_cat import game as circle_cat
from game_envs.circle_cat.rules import CAT, SHIFTS, WALL
from pokegym_lab.families.boards.base import GTA, GVD, BoardGame, Look
from pokegym_lab.families.boards.records import CatRecordReader, OthelloRecordReader
from pokegym_lab.families.metric import Metric

_LATEST = "The disc with a spot on it is the computer's latest."
_SHORT_SIGHTED = "Here it looks only one wall ahead, and can rank a winner below a loser: read Regret."


def _diagnostic(name: str, title: str, meaning: str, **more: Any) -> Metric:
    """Declare one of the paper's metrics for a single game, which it reads only as a curve."""
    label = name.upper()
    return Metric(name, label, meaning, title=f"{label}: {title}", hidden_from=["summary"], **more)


EAR = _diagnostic("ear", "agreement with the solver", "The share of moves that are best.", bounds=(0, 1))
CPQ = _diagnostic(
    "cpq",
    "best move when it is critical",
    "The share of critical positions in which the best move was played.",
    bounds=(0, 1),
)
OCI = _diagnostic(
    "oci", "central opening moves", "How near the opening moves are to the centre column.", bounds=(0, 1)
)
MCI = _diagnostic("mci", "lead in mobility", "The player's legal moves less the opponent's, after a move.")
EPD = _diagnostic("epd", "steps added to the way out", "The steps that a wall adds to the cat's way out.")
EPC = _diagnostic("epc", "exits closed", "The cells at the edge that a wall puts out of the cat's reach.")
CAR = _diagnostic("car", "cells taken from the cat", "All the cells that a wall puts out of the cat's reach.")


def _with_caution(metric: Metric) -> Metric:
    """Say of GVD and GTA how they mislead in CircleCat."""
    return replace(metric, meaning=f"{metric.meaning} {_SHORT_SIGHTED}") if metric in (GVD, GTA) else metric


def _who_starts(family: BoardGame) -> str:
    return "You move first." if family.game.first else "The computer moves first."


class FourInARow(BoardGame):
    title = "Four in a Row"
    metrics = *BoardGame.metrics, EAR, CPQ, OCI

    def instructions(self) -> list[str]:
        return [
            "You play the yellow discs, and the computer plays the red ones.",
            "On your turn, choose a column that is not full. Your disc falls to its lowest empty place.",
            "The first to have four discs in an unbroken line wins. It may run across, up or diagonally.",
            "A full board with no such line is a draw.",
            _LATEST,
            _who_starts(self),
        ]

    def look(self) -> Look:
        return Look("four", "yellow", "You are yellow. The computer is red.")


class Othello(BoardGame):
    title = "Othello"
    metrics = *BoardGame.metrics, MCI, CPQ
    fewest_moves = 5
    record_reader = OthelloRecordReader

    @property
    def _colours(self) -> tuple[str, str]:
        return ("black", "white") if self.game.first else ("white", "black")

    def instructions(self) -> list[str]:
        own, other = self._colours
        return [
            f"You play the {own} discs, and the computer plays the {other} ones.",
            f"On your turn, place a disc so that it encloses a straight, unbroken line of {other} discs "
            "between itself and another of yours. Dots mark the places where you can do that.",
            "Every line that you enclose turns to your colour. The computer does the same to you.",
            "A side with no move passes. When neither can move, the side with more discs wins.",
            _LATEST,
            _who_starts(self),
        ]

    def look(self) -> Look:
        own, other = self._colours
        return Look("othello", own, f"You ({own}): {{yours}} · Computer ({other}): {{theirs}}")


class CircleCat(BoardGame):
    metrics = *map(_with_caution, BoardGame.metrics), EPD, EPC, CAR
    record_reader = CatRecordReader

    def instructions(self) -> list[str]:
        return [
            "Keep the cat from getting away.",
            "On your turn, choose any empty circle. It becomes an orange wall.",
            "The cat then steps to an empty circle that touches its own.",
            "You lose if the cat reaches one of the pale circles at the edge. "
            "You win as soon as it has no path left to any of them.",
            _who_starts(self),
        ]

    def look(self) -> Look:
        shift = SHIFTS[cast(circle_cat.CircleCat, self.game).shifted]
        return Look("cat", "", "Keep the cat from the pale circles.", {WALL: "wall", CAT: "cat"}, shift)
