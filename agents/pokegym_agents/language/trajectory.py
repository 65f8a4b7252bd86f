"""Formatting an episode as text, for a model that reviews it."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from pokegym_agents.agent import Context
from pokegym_agents.episode import Episode
from pokegym_agents.frames import find_views, view_of
from pokegym_agents.language.adapter import has_command_slots
from pokegym_agents.language.wording import explain_score
from pokegym_agents.models import Part

NOTES_LABEL = "Notes: "
"""Begins the line of a step's `note` on which the actor's new notes are recorded."""
_LIMIT = 24_000
"""The default for the most characters that an episode's turns may take."""
_SHORTEST_LINE = 40
_LONGEST_CYCLE, _SHORTEST_LOOP = 6, 6
"""A loop has a cycle of at most so many turns, and is cut short if that spares at least so many."""
_LOOP_SAMPLES, _SHORTEST_STRIDE = 4, 4
"""Of a loop, at most so many turns are kept, at least so far apart."""
_SPEECH = re.compile(r'^.*"[^"\n]+ [^"\n]+"$', re.MULTILINE)
"""Matches a line that ends in a quotation of several words."""


def transcript(episode: Episode, context: Context, limit: int = _LIMIT) -> str:
    """Return the episode as text: its turns, in at most `limit` characters, and then its outcome."""
    result = f"Outcome: {outcome(episode.success, episode.score)}{budget_spent(episode)}"
    meaning = explain_score(episode)
    return f"{format_steps(episode, context, limit)}\n{result}" + (f". {meaning}" if meaning else "")


def budget_spent(episode: Episode) -> str:
    """Return a clause on how much of its budget the episode used, if the game has one."""
    used, budget = (episode.metrics.get(name) for name in ("commands_used", "budget"))
    return f", after {used:.0f} of its {budget:.0f} commands" if used and budget else ""


def format_steps(episode: Episode, context: Context, limit: int = _LIMIT) -> str:
    """Return the episode's turns, then the actor's last notes and the ending, in `limit` characters."""
    notes = f"\nThe player's notes at the end: {kept}" if (kept := last_notes(episode)) else ""
    final = describe(episode.final_observation, context)
    turns = format_turns(episode, context, limit - len(notes), final)
    is_told = episode.ending in turns[-len(final) - 1 :]
    ending = "" if is_told else f"\nThe last frame showed:\n{episode.ending}"
    return abridge(turns + notes + ending, limit)


def format_turns(episode: Episode, context: Context, limit: int, final: str = "") -> str:
    """Return each turn's state, action and reasoning, then the `final` state, in about `limit` characters.

    States get up to half of that, the latest first, since the end is where an episode is decided. Of the
    others only speech is kept. The more turns there are, the less of each one's reasoning is kept.
    """
    actions = [format_action(step.action, context) for step in episode.steps]
    gaps = [(gap, cycle) for loop, cycle in _loops(actions) for gap in _gaps(loop)]
    skipped = {turn for gap, _ in gaps for turn in gap}
    texts = [*(describe(step.observation, context) for step in episode.steps), final]
    whole = _latest(["" if turn in skipped else text for turn, text in enumerate(texts)], limit // 2)
    states = [state or speech for state, speech in zip(whole, _new_speech(texts), strict=True)]
    width = max((limit - sum(map(len, states))) // max(len(actions) - len(skipped), 1), _SHORTEST_LINE)
    lines = {
        turn: f"Turn {turn + 1}: {action}. {' '.join(step.note.split())}"[: width - 1] + "\n"
        for turn, (action, step) in enumerate(zip(actions, episode.steps, strict=True))
        if turn not in skipped
    }
    for gap, cycle in gaps:
        repeated = "the action" if cycle == 1 else f"the {cycle} actions"
        lines[gap.start] = f"Turns {gap.start + 1} to {gap.stop} repeat {repeated} before them.\n"
    return "".join(state + lines.get(turn, "") for turn, state in enumerate(states)).removesuffix("\n")


def describe(observation: Any, context: Context) -> str:
    """Return the text form of an observation as whole lines, or nothing if there is none."""
    return context.describe(observation) + "\n" if context.describe and observation is not None else ""


def last_notes(episode: Episode) -> str:
    """Return the notes that the actor had at the end, if any."""
    lines = (line for step in reversed(episode.steps) for line in reversed(step.note.splitlines()))
    return next((line.removeprefix(NOTES_LABEL) for line in lines if line.startswith(NOTES_LABEL)), "")


def _loops(actions: Sequence[str]) -> Iterator[tuple[range, int]]:
    """Yield each stretch of turns that only repeats a cycle of actions, with the length of that cycle.

    The first cycle and the last turn are no part of it, since they show how the loop began and ended.
    """

    def repeats(start: int, cycle: int) -> range:
        first = start + cycle
        changes = (turn for turn in range(first, len(actions)) if actions[turn] != actions[turn - cycle])
        return range(first, next(changes, len(actions)) - 1)

    start = 0
    while start < len(actions):
        found = ((repeats(start, cycle), cycle) for cycle in range(1, _LONGEST_CYCLE + 1))
        loop, cycle = max(found, key=lambda each: len(each[0]))
        if is_long := len(loop) >= _SHORTEST_LOOP:
            yield loop, cycle
        start = loop.stop if is_long else start + 1


def _gaps(loop: range) -> list[range]:
    """Return the stretches of a loop to leave out. Turns between them stay, since it may be a long walk."""
    stride = max(math.ceil(len(loop) / _LOOP_SAMPLES), _SHORTEST_STRIDE)
    gaps = (loop[start : start + stride - 1] for start in range(0, len(loop), stride))
    return [gap for gap in gaps if len(gap) > 1]


def _new_speech(texts: Sequence[str]) -> Iterator[str]:
    """Yield each text's lines of speech, but for those that the text before it had too."""
    before: list[str] = []
    for text in texts:
        lines = _SPEECH.findall(text)
        yield "".join(f"{line}\n" for line in lines if line not in before)
        before = lines


def last_frame(episode: Episode, context: Context) -> list[Part]:
    """Return a label and the picture that says why the episode ended, if it has an `ending`."""
    views = find_views(context.observation_space)
    if not (episode.ending and views) or episode.final_observation is None:
        return []
    view = main_view(views)
    return [f"\nThe last frame, view {view!r}:", view_of(episode.final_observation, view)]


def main_view(views: Sequence[str]) -> str:
    """Return the view on which speech and verdicts are shown."""
    return "front" if "front" in views else views[-1]


def outcome(success: bool | None, score: float) -> str:
    """Format an episode's result, as in "no success, score 0.25"."""
    verdict = {True: "success, ", False: "no success, ", None: ""}[success]
    return f"{verdict}score {score:.2f}"


def abridge(text: str, limit: int) -> str:
    """Leave out the middle of a text that has more than `limit` characters."""
    gap = "\n(left out)\n"
    kept = (limit - len(gap)) // 2
    return text if len(text) <= limit else text[:kept] + gap + text[-kept:]


def format_action(action: Any, context: Context) -> str:
    """Return the names of an action's commands, or the action itself as text if they have none."""
    space, names = context.action_space, context.action_names
    if has_command_slots(space, names):
        return ", ".join(names[index] for index in np.ravel(action) if index) or names[0]
    return names[action - space.start] if names and isinstance(space, gym.spaces.Discrete) else str(action)


def _latest(texts: Sequence[str], room: int) -> list[str]:
    """Blank all but as many of the last texts as fit."""
    to_the_end = np.cumsum([len(text) for text in reversed(texts)])[::-1]
    return [text if length <= room else "" for text, length in zip(texts, to_the_end, strict=True)]
