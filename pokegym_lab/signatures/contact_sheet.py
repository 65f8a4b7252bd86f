"""One picture that shows whether a profile's keys and views are right."""

import math
from pathlib import Path

import PIL.Image
import PIL.ImageDraw

from pokegym_env.commands import ACTION_NAMES, Command
from pokegym_lab.signatures.game import PICTURE, open_game, start_of


def contact_sheet(profile: str, save: Path | None) -> PIL.Image.Image:
    with open_game(profile) as game:
        game.session.launch(start_of(game, save))
        front = game.look("front")
        frames = {"left": game.look("left"), "front": front, "right": game.look("right")}
        game.pause()
        frames["paused"] = game.grab()
        for command in list(Command)[1:]:
            game.press(command)
            frames[f"after {ACTION_NAMES[command]}"] = game.look("front")
    (width, height), columns = PICTURE, 3
    sheet = PIL.Image.new("RGB", (columns * width, math.ceil(len(frames) / columns) * height))
    for number, (label, frame) in enumerate(frames.items()):
        picture = PIL.Image.fromarray(frame)
        PIL.ImageDraw.Draw(picture).text((8, 6), label, font_size=20, stroke_width=2, stroke_fill="black")
        sheet.paste(picture, (number % columns * width, number // columns * height))
    return sheet
