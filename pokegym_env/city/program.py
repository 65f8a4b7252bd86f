"""The city as a program of its own, on which the desktop back end can be tried and tested.

python -m pokegym_env.city.program TASK.json SEED
"""

import os
import sys
from pathlib import Path

import numpy as np

from _pokegym.documents import read_json
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.save import Save
from pokegym_env.city.view import View
from pokegym_env.city.world import World
from pokegym_env.commands import Command
from pokegym_env.play_window import KEYS, import_pygame

SIZE = 512, 288
_KEYS = KEYS | {".": Command.NONE}
_SWINGS = {"j": -90, "l": 90}
"""These turn the camera alone, and take no time in the town."""


def main(save: Save, seed: int) -> None:
    save.check_positions()
    pygame, world = import_pygame(), World.load(save, seed)
    view, renderer = View(save), Renderer(*SIZE, smooth=True)
    swing, is_paused, frame = 0, False, view.draw(world, renderer, 0)
    # With OpenGL, SDL opens a window and then replaces it, and a key that is pressed in between is lost.
    os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"
    pygame.display.init()  # Only now, so that a window means that the game is ready.
    pygame.display.set_caption("PokeGym city")
    screen = pygame.display.set_mode(SIZE)
    while True:
        pygame.surfarray.blit_array(screen, np.swapaxes(frame // 2 if is_paused else frame, 0, 1))
        pygame.display.flip()
        event = pygame.event.wait()
        key = pygame.key.name(event.key) if event.type == pygame.KEYDOWN else ""
        if event.type == pygame.QUIT or key == "escape":
            return
        is_paused ^= key == "p"
        if key and not is_paused:
            if key in _KEYS:
                world.press(_KEYS[key])
            swing = max(-90, min(swing + _SWINGS.get(key, 0), 90))
            frame = view.draw(world, renderer, swing)


if __name__ == "__main__":
    main(Save.model_validate(read_json(Path(sys.argv[1]))["save"]), int(sys.argv[2]))
