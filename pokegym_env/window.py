"""A window that shows a frame with a caption under it."""

import os
from types import ModuleType
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

WIDTH = 1024
_MARGIN = 14


def import_pygame() -> ModuleType:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        import pygame
    except ModuleNotFoundError as error:
        raise gym.error.DependencyNotInstalled(
            'A window needs the play extra. Install it with: pip install "pokegym-env[play]"'
        ) from error
    return pygame


class Window:
    """A pygame window for a frame and its caption, which opens on the first call of `show`."""

    def __init__(self) -> None:
        import_pygame()
        self._clock: Any = None

    def show(self, frame: NDArray[np.uint8], caption: str, fps: int) -> None:
        """Draw, then wait so as not to exceed `fps`."""
        pygame = import_pygame()
        if self._clock is None or not pygame.display.get_init():
            pygame.display.init()
            pygame.font.init()
            pygame.display.set_caption("PokeGym")
            self._clock = pygame.time.Clock()
        height = min(WIDTH * frame.shape[0] // frame.shape[1], 640)
        size = height * frame.shape[1] // frame.shape[0], height
        picture = pygame.transform.smoothscale(
            pygame.image.frombytes(frame.tobytes(), frame.shape[1::-1], "RGB"), size
        )
        text = pygame.font.Font(None, 22).render(caption, True, "white", wraplength=WIDTH - 2 * _MARGIN)
        screen, needed = pygame.display.get_surface(), (WIDTH, height + text.get_height() + 2 * _MARGIN)
        if screen is None or screen.get_size() != needed:
            screen = pygame.display.set_mode(needed)
        screen.fill((24, 26, 38))
        screen.blit(picture, ((WIDTH - size[0]) // 2, 0))
        screen.blit(text, (_MARGIN, height + _MARGIN))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(fps)

    def close(self) -> None:
        if self._clock is not None:
            import_pygame().display.quit()
            self._clock = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Window, ()
