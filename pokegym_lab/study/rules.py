"""The rules in words for people. Like those that agents get, they have no hint of strategy."""

from game_envs.circle_cat.game import CircleCat
from game_envs.four_in_a_row.game import FourInARow
from game_envs.game import Game
from game_envs.othello.game import Othello

NAMES: dict[type[Game], str] = {FourInARow: "Four in a Row", Othello: "Othello", CircleCat: "CircleCat"}

_LATEST = "The disc with a spot on it is the computer's latest."
_RULES: dict[type[Game], tuple[str, ...]] = {
    FourInARow: (
        "You play the yellow discs, and the computer plays the red ones.",
        "On your turn, choose a column that is not full. Your disc falls to its lowest empty place.",
        "The first to have four discs in an unbroken line wins. It may run across, up or diagonally.",
        "A full board with no such line is a draw.",
        _LATEST,
    ),
    Othello: (
        "You play the {own} discs, and the computer plays the {other} ones.",
        "On your turn, place a disc so that it encloses a straight, unbroken line of {other} discs between "
        "itself and another of yours. Dots mark the places where you can do that.",
        "Every line that you enclose turns to your colour. The computer does the same to you.",
        "A side with no move passes. When neither can move, the side with more discs wins.",
        _LATEST,
    ),
    CircleCat: (
        "Keep the cat from getting away.",
        "On your turn, choose any empty circle. It becomes an orange wall.",
        "The cat then steps to an empty circle that touches its own.",
        "You lose if the cat reaches one of the pale circles at the edge. "
        "You win as soon as it has no path left to any of them.",
    ),
}


def rules_of(game: Game) -> list[str]:
    own, other = ("black", "white") if game.first else ("white", "black")
    rules = [rule.format(own=own, other=other) for rule in _RULES[type(game)]]
    return [*rules, "You move first." if game.first else "The computer moves first."]
