"""The picture of an Othello6 board."""

import numpy as np

from game_envs.board import OPPONENT, PLAYER, Board, Image
from game_envs.canvas import Canvas, Point
from game_envs.othello.rules import SIZE, bit_of, moves_of, position_of

_BLACK, _WHITE = "#2a2c33", "#f4f2ec"
_PITCH, _LEFT, _TOP, _FRAME = 68, 52, 46, 11


def draw(board: Board, reply: int, first: bool) -> Image:
    """Whoever moved first is Black. Faint dots mark the player's legal moves."""
    colours = {PLAYER: _BLACK if first else _WHITE, OPPONENT: _WHITE if first else _BLACK}
    canvas, moves = Canvas(), moves_of(*position_of(board, PLAYER))
    _draw_table(canvas)
    for cell, side in enumerate(board.ravel().tolist()):
        if side:
            canvas.disc(_centre(cell), 27, colours[side])
        elif moves & bit_of(cell):
            canvas.circle(_centre(cell), 6, "#00000038")
    if reply >= 0:
        canvas.circle(_centre(reply), 5, "#e5483f")
    labels = {PLAYER: "You", OPPONENT: "Opponent"}
    canvas.legend(*((colours[side], f"{labels[side]}: {np.sum(board == side)}") for side in labels))
    return canvas.pixels()


def _draw_table(canvas: Canvas) -> None:
    inner, outer = SIZE * _PITCH, SIZE * _PITCH + 2 * _FRAME
    canvas.box((_LEFT - _FRAME, _TOP - _FRAME + 4), (outer, outer), 14, "#4a2f1b")
    canvas.box((_LEFT - _FRAME, _TOP - _FRAME), (outer, outer), 14, "#7a5030")
    canvas.box((_LEFT - 1, _TOP - 1), (inner + 2, inner + 2), 5, "#14573a")
    for row, column in np.ndindex(SIZE, SIZE):
        corner = _LEFT + column * _PITCH + 1, _TOP + row * _PITCH + 1
        canvas.box(corner, (_PITCH - 2, _PITCH - 2), 3, "#2b8f5f" if (row + column) % 2 else "#27875a")
    for number in range(SIZE):
        canvas.text((_centre(number)[0], 19), f"c{number}", 18)
        canvas.text((22, _centre(number * SIZE)[1]), f"r{number}", 18)


def _centre(cell: int) -> Point:
    return _LEFT + (cell % SIZE + 0.5) * _PITCH, _TOP + (cell // SIZE + 0.5) * _PITCH
