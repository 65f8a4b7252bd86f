"""The agent `in-context`, which learns only by reading its earlier episodes."""

from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from pydantic import Field

from pokegym_agents.agent import Context, Info
from pokegym_agents.baselines.in_context.memory import Remembered, recall
from pokegym_agents.baselines.method import Method, MethodSettings, MethodState
from pokegym_agents.episode import Episode
from pokegym_agents.errors import SetupError
from pokegym_agents.frames import find_views, view_of
from pokegym_agents.language.adapter import is_grid_of_codes
from pokegym_agents.language.trajectory import abridge, describe, format_turns, last_notes, main_view, outcome
from pokegym_agents.language.wording import explain_score
from pokegym_agents.models import Image
from pokegym_agents.models.errors import PromptError
from pokegym_agents.models.pricing import BYTES_PER_TOKEN, estimate_tokens

_FEWEST_TOKENS = 500
_WHOLE_EPISODES = 3
"""An episode's turns are shortened until so many episodes would fit in the budget."""
_NOW = "\nThe game now:\n"


class Settings(MethodSettings):
    tokens: int = Field(default=8000, ge=_FEWEST_TOKENS, le=1_000_000)
    """The most tokens that earlier episodes may add to a request."""
    frames: int = Field(default=2, ge=0, le=50)
    """How many of the latest episodes keep their last frame."""


class State(MethodState):
    episodes: list[Remembered] = []
    pictured: list[int] = []
    """The indices of the episodes whose last frames are saved beside this."""
    score_meaning: str = ""


class InContext(Method):
    """Plays with its earlier episodes in the prompt, as many as fit in a budget of tokens."""

    name = "in-context"
    settings: Settings
    state: State

    def prepare(self) -> None:
        self._frames: dict[int, Image] = {}

    def begin(self, context: Context) -> None:
        self.start()
        self._recall(self.settings.tokens)

    def act(self, observation: Any, info: Info) -> Any:
        while True:
            try:
                return self.actor.act(observation, info)
            except PromptError as error:
                if not (error.too_long and self._tokens_shown):
                    raise
                self.warn("Its earlier episodes overflowed the model's context, and were cut. Lower tokens.")
                self._recall(self._tokens_shown // 2)

    def learn(self, episode: Episode) -> None:
        state, limit = self.state, self.settings.tokens * BYTES_PER_TOKEN // _WHOLE_EPISODES
        turns = abridge(format_turns(episode, self.context, limit), limit)
        ending = self._ending(episode, limit)
        self._keep_last_frame(episode)
        state.episodes.append(Remembered(task=self.task, won=self.won(episode), turns=turns, ending=ending))
        state.score_meaning = explain_score(episode)
        self.context.note(f"Kept as episode {len(state.episodes)}. {ending}")

    def save(self, folder: Path) -> None:
        super().save(folder)
        for index, frame in self._frames.items():
            PIL.Image.fromarray(frame).save(_frame_path(folder, index))

    def load(self, folder: Path) -> None:
        super().load(folder)
        self._frames = {index: _read_frame(_frame_path(folder, index)) for index in self.state.pictured}

    def _recall(self, tokens: int) -> None:
        """Give the actor what fits in `tokens`. It stays the same from turn to turn, so that it is cached."""
        meaning = f"\n\n{self.state.score_meaning}".rstrip()
        room = tokens - estimate_tokens(self.templates.text("episodes", episodes=meaning), _NOW) - 1
        episodes, pictures = recall(self.state.episodes, self._frames, self.task, room)
        text = self.templates.text("episodes", episodes=episodes + meaning) if episodes else ""
        self.actor.set_background(text, [*pictures, _NOW] if pictures else [])
        self._tokens_shown = estimate_tokens(text, *pictures)

    def _ending(self, episode: Episode, limit: int) -> str:
        words = episode.ending or describe(episode.final_observation, self.context).rstrip("\n")
        notes = last_notes(episode)
        lines = [
            words and f"At the end:\n{abridge(words, limit)}",
            f"Outcome: {outcome(episode.success, episode.score)}",
            notes and f"Your notes at the end: {notes}",
        ]
        return "\n".join(filter(None, lines))

    def _keep_last_frame(self, episode: Episode) -> None:
        index, views = len(self.state.episodes), find_views(self.context.observation_space)
        if views and episode.final_observation is not None:
            frame = view_of(episode.final_observation, main_view(views))
            if not is_grid_of_codes(main_view(views), frame):
                self._frames[index] = frame.copy()
        self.state.pictured = [each for each in self._frames if index - each < self.settings.frames]
        self._frames = {each: self._frames[each] for each in self.state.pictured}


def _frame_path(folder: Path, index: int) -> Path:
    return folder / f"episode-{index + 1}.png"


def _read_frame(path: Path) -> Image:
    try:
        with PIL.Image.open(path) as image:
            return np.array(image.convert("RGB"))
    except OSError as error:
        raise SetupError(f"{path} is not the picture that in-context saved. {error}") from error
