"""A window for a person: it shows a frame with a caption, and lets them play with the keyboard."""

import os
from types import ModuleType
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from pokegym_env.commands import Command

WIDTH = 1024
_MARGIN = 14
KEYS = {
    "w": Command.MOVE_FORWARD,
    "up": Command.MOVE_FORWARD,
    "s": Command.MOVE_BACKWARD,
    "down": Command.MOVE_BACKWARD,
    "a": Command.MOVE_LEFT,
    "d": Command.MOVE_RIGHT,
    "left": Command.ROTATE_LEFT,
    "right": Command.ROTATE_RIGHT,
    "space": Command.PRESS_A,
    "return": Command.PRESS_A,
}
_HELP = "W A S D: move    Left, Right: turn    Space: the A button    R: restart    Esc: quit"
_NO_SCREEN = ("offscreen", "dummy")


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


def play(env: gym.Env[Any, Any], seed: int | None = None) -> dict[str, Any]:
    """Open a window, send one command for each key press, and return the last `info`.

    The town moves only when the player does, as it does for an agent.
    """
    pygame, window = import_pygame(), Window()
    observation, info = env.reset(seed=seed)
    ended = False
    try:
        window.show(observation["front"], _caption(info), fps=60)
        if pygame.display.get_driver() in _NO_SCREEN:
            raise ValueError("There is no display to play on. Run this on a desktop, or over ssh -X.")
        pygame.key.set_repeat(220, 130)
        while (key := _next_key(pygame)) != "escape":
            if key == "r":
                kept = {"task": info["task"]} if _draws_tasks(env) else {}
                kept |= {"variant": info["variant"]} if "variant" in info else {}
                observation, info = env.reset(options=kept)
                ended = False
            elif key in KEYS and not ended:
                observation, _, terminated, truncated, info = env.step([KEYS[key], 0, 0])
                ended = terminated or truncated
            window.show(observation["front"], _caption(info), fps=60)
    finally:
        window.close()
    return info


def _draws_tasks(env: gym.Env[Any, Any]) -> bool:
    return env.spec is None or env.spec.kwargs.get("task") is None


def _next_key(pygame: Any) -> str | None:
    """The name of the next key pressed, or None if the window only needs to be drawn again."""
    while True:
        event = pygame.event.wait(200)
        if event.type == pygame.QUIT:
            return "escape"
        if event.type == pygame.KEYDOWN:
            return str(pygame.key.name(event.key))
        if event.type == pygame.WINDOWEXPOSED:
            return None


def _caption(info: dict[str, Any]) -> str:
    status = f"{info['task']}: {info['commands_used']} of {info['budget']} commands"
    if info["success"]:
        status += ". Solved!"
    elif info.get("lost"):
        status += ". Wrong choice. What is hidden stays the same when you restart."
    elif info["commands_used"] == info["budget"]:
        status += ". Out of commands."
    return f"{status}\n\n{info['instruction']}\n\n{_HELP}"
