"""The city as a program of its own, on which the desktop back end can be tried and tested.

python -m pokegym_env.city.program TASK SEED
"""

import os
import sys

import numpy as np

from pokegym_env.city.game import City
from pokegym_env.commands import Command
from pokegym_env.game import Direction
from pokegym_env.keyboard import KEYS
from pokegym_env.tasks import load_task
from pokegym_env.window import import_pygame

SIZE = 512, 288
_KEYS = KEYS | {".": Command.NONE}
_SWINGS = {"j": -1, "l": 1}
"""These turn the camera alone, and take no time in the town."""
_DIRECTIONS: dict[int, Direction] = {-1: "left", 0: "front", 1: "right"}


def main(task_name: str, seed: int) -> None:
    pygame, city, task = import_pygame(), City(*SIZE, smooth=True), load_task(task_name)
    city.check(task)
    city.load(task, seed)
    swing, is_paused, frame = 0, False, city.look("front")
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
                city.press(_KEYS[key])
            swing = max(-1, min(swing + _SWINGS.get(key, 0), 1))
            frame = city.look(_DIRECTIONS[swing])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
