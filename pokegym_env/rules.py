"""The rules of the built-in city, in words for a language agent."""

from pokegym_env.city.motion import STRIDE
from pokegym_env.city.rules import TIME_TO_READ, TURN

_PICTURES = (
    "You are the figure with the teal coat and the orange backpack in a 3D town, seen from behind. "
    "The front view looks ahead, and the previous view is the front view before your last action. "
    "For the left and right views the camera swings round you by 90 degrees, so they look across you. "
    "Where a wall is behind it, the camera moves in, and you may drop out of the picture."
)
_TEXT = (
    "You are on foot in a town. The text lists what you can see ahead and to both sides, nearest first. "
    "It has little of what is behind you, and nothing that is behind something else. "
    "Each thing has a rough bearing, in degrees from the way you face, and a rough distance: "
    '"60 left, 8 steps" is ahead of you after two RotateLeft. '
    '"Free steps" says how far you could walk in each direction, and what would stop you. '
    "People and street furniture are small enough to walk round. "
    "A street runs where there are many free steps."
)
_MOVES = (
    f"MoveForward, MoveBackward, MoveLeft and MoveRight each take a step of {STRIDE} m without turning. "
    "A street is about ten steps wide, and so is a house. "
    "In directions, a short way is one house, a fair way two or three, and a long way more. "
    f"RotateLeft and RotateRight turn {TURN} degrees, so three make a quarter turn. "
    "You may not be lined up with the street: side-step to keep off the walls."
)
_SECRET = (
    "Something about this task is hidden. Nobody in town will tell you it, and you can find it out only by "
    "trying. It stays the same from episode to episode, and so do the town and the instruction, so remember "
    "what you learn. Your exact start and the passers-by change. Nothing else does, unless the instruction "
    "says so.\n"
    "Where the instruction asks you to choose, PressA at one of the options commits you to it, and a wrong "
    "choice ends the episode at once. Trying anyone or anything else costs only the command. "
    "A verdict is shown after each choice and at the end. It marks each choice as Right or Wrong, and in "
    "some tasks it also shows which option was Wanted."
)
_MARKS = " Right is green with a tick, Wrong is red with a cross, and Wanted is yellow with an arrow."


def city_rules(*, pictures: bool = True, text: bool = False, latent: bool = False) -> str:
    """Return the rules for a player who is shown pictures, text or both, in a latent task or another."""
    marker = (
        "a yellow arrow and ring then mark it, and a prompt appears"
        if pictures
        else 'a line "PressA now" then appears'
    )
    pressing = [
        "PressA talks, greets, gives, picks up, opens a door or climbs a ladder.",
        f"It works within three steps of something that you face: {marker}.",
        "" if latent else "Trying the wrong person or thing costs only the command.",
        f"What is said stays {'at the bottom of the front view' if pictures else 'on screen'} for",
        f"{TIME_TO_READ} commands; you need not dismiss it. Stairs are climbed by walking up them.",
        "A corner shop has its sign on every side, but a door on only one.",
    ]
    ending = (
        "Walls, glass, fences, water, people and small objects block you, and nothing but "
        f"{'what you see' if text else 'the picture'} tells you so. "
        "Every command counts against the budget. The episode ends by itself once the task is done."
    )
    paragraphs = (
        _PICTURES * pictures,
        _TEXT * text,
        _MOVES,
        " ".join(filter(None, pressing)),
        ending,
        (_SECRET + _MARKS * pictures) * latent,
    )
    return "\n".join(filter(None, paragraphs))
