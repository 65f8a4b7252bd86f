"""The picture of a CircleCat board."""

from game_envs.board import Board, Image
from game_envs.canvas import SIDE, Canvas, Point
from game_envs.circle_cat.rules import WALL, find_cat, steps_to_edge

_FIELD, _EXIT, _WALL, _FUR = "#a9d3a0", "#dce8c8", "#e2793a", "#2a2c33"
_LEFT, _TOP, _WIDTH = 40, 50, SIDE - 58
_ROW_HEIGHT = 0.9


def draw(board: Board, shift: int) -> Image:
    canvas, size = Canvas(), len(board)
    pitch = _WIDTH / (size + 0.5)

    def centre(cell: int) -> Point:
        row, column = divmod(cell, size)
        return _LEFT + (column + 0.5 + 0.5 * (row % 2 == shift)) * pitch, _TOP + (
            row * _ROW_HEIGHT + 0.5
        ) * pitch

    for cell, piece in enumerate(board.ravel().tolist()):
        if piece == WALL:
            canvas.disc(centre(cell), 0.46 * pitch, _WALL)
        else:
            canvas.circle(centre(cell), 0.45 * pitch, _FIELD if steps_to_edge(cell, size) else _EXIT)
    for number in range(size):
        canvas.text((centre(number)[0], _TOP - 16), f"c{number}", min(15, 0.5 * pitch))
        canvas.text((_LEFT - 18, centre(number * size)[1]), f"r{number}", min(15, 0.5 * pitch))
    _draw_cat(canvas, centre(find_cat(board)), 0.46 * pitch)
    canvas.legend((_WALL, "Wall"), (_EXIT, "Way out"))
    return canvas.pixels()


def _draw_cat(canvas: Canvas, centre: Point, radius: float) -> None:
    def at(x: float, y: float) -> Point:
        return centre[0] + x * radius, centre[1] + y * radius

    canvas.circle(at(0, 0.05), radius, _FUR)
    for way in (-1, 1):
        canvas.polygon([at(0.95 * way, -0.1), at(0.98 * way, -1.35), at(0.1 * way, -0.8)], _FUR)
        canvas.polygon([at(0.8 * way, -0.55), at(0.84 * way, -1.08), at(0.42 * way, -0.78)], "#f0a0a8")
        canvas.circle(at(0.4 * way, -0.05), 0.25 * radius, "#f8dc50")
        canvas.line(at(0.4 * way, -0.15), at(0.4 * way, 0.05), 0.14 * radius, _FUR)
        canvas.line(at(0, 0.45), at(0.2 * way, 0.64), 0.05 * radius, "white")
        for tip in (0.25, 0.62):
            canvas.line(at(0.42 * way, 0.42), at(1.2 * way, tip), 0.045 * radius, "white")
    canvas.polygon([at(-0.16, 0.28), at(0.16, 0.28), at(0, 0.48)], "#f0a0a8")
