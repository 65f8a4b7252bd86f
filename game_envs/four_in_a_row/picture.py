"""The picture of a Four in a Row board."""

import numpy as np

from game_envs.board import OPPONENT, PLAYER, Board, Image
from game_envs.canvas import Canvas, Point
from game_envs.four_in_a_row.rules import COLUMNS, ROWS, line_through

_COLOURS = {PLAYER: "#e5483f", OPPONENT: "#f8c630"}
_PITCH, _LEFT, _TOP, _FRAME = 64, 32, 52, 12


def draw(board: Board, reply: int) -> Image:
    canvas = Canvas()
    _draw_frame(canvas)
    for row, column in np.argwhere(board).tolist():
        side, centre = int(board[row, column]), _centre(row, column)
        if line_through(board, row, column, side) >= 4:
            canvas.circle(centre, 30.5, "white")
        canvas.disc(centre, 26, _COLOURS[side])
    if reply >= 0:
        canvas.circle(_centre(int(np.argmax(board[:, reply] != 0)), reply), 5, "#7a5a00")
    canvas.legend((_COLOURS[PLAYER], "You"), (_COLOURS[OPPONENT], "Opponent"))
    return canvas.pixels()


def _draw_frame(canvas: Canvas) -> None:
    width, height = COLUMNS * _PITCH + 2 * _FRAME, ROWS * _PITCH + 2 * _FRAME
    canvas.box((_LEFT - _FRAME - 8, _TOP + height - 24), (width + 16, 26), 10, "#173a86")
    canvas.box((_LEFT - _FRAME, _TOP - _FRAME), (width, height), 20, "#2559c7")
    for column in range(COLUMNS):
        canvas.text((_centre(0, column)[0], 22), f"c{column}", 18)
        for row in range(ROWS):
            x, y = _centre(row, column)
            canvas.circle((x, y + 1), 28, "#4a7be0")
            canvas.circle((x, y - 1), 27.5, "#173a86")
            canvas.circle((x, y + 1), 25, "#e4e3e0")


def _centre(row: int, column: int) -> Point:
    return _LEFT + (column + 0.5) * _PITCH, _TOP + (row + 0.5) * _PITCH
