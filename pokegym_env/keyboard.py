"""Play an episode with the keyboard."""

from typing import Any

import gymnasium as gym

from pokegym_env.commands import Command
from pokegym_env.window import Window, import_pygame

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
                observation, info = env.reset(options={"task": info["task"]} if _draws_tasks(env) else None)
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
    elif info["commands_used"] == info["budget"]:
        status += ". Out of commands."
    return f"{status}\n\n{info['instruction']}\n\n{_HELP}"
