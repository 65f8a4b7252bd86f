"""The seat of a player in another program: an ordinary agent to the runner, and three calls to the player."""

import json
import threading
from collections import deque
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import pydantic

from pokegym_agents import Agent, Context, Episode
from pokegym_agents.agent import Info, Phase
from pokegym_agents.language.adapter import Adapter, check_readable, show
from pokegym_agents.language.trajectory import budget_spent, outcome
from pokegym_agents.language.wording import explain_rules, explain_score, list_commands
from pokegym_agents.models import Part
from pokegym_lab.running.stops import RunStopped
from pokegym_lab.storage.files import DamageError, append_line, drop_unfinished_line, read_lines
from pokegym_lab.storage.trial_folder import TrialFolder

_PROTOCOL = (
    "You play this game several times, and like any agent you are not told how many. Learning episodes come "
    "first, and after each you are told how it went. Evaluation episodes follow, and they are your score. "
    "Nobody remembers for you, so keep track of what you find out. An episode cannot be restarted, and a "
    "move cannot be taken back."
)
_UNTOLD = {
    "learn": "It broke off, and counts as lost.",
    "eval": "You hear of evaluations when the trial ends.",
}
_MISSED = "You have reconnected. In case you missed it:\n"
_NEXT = "Call `look` to begin the next episode."


class Refused(ValueError):  # noqa: N818
    """Nothing was played. The message tells the player why."""


class Move(pydantic.BaseModel):
    """What the player sent to `act`, whether or not it could be played. It is a line of turns.jsonl."""

    episode: int
    """Its place in the trial, from 0."""
    commands: list[str]
    reasoning: str = ""


class Turn(NamedTuple):
    """A decision that is waiting for the player."""

    context: Context
    observation: Any
    info: Info
    episode: int
    number: int
    """It is counted from 1, as the episode is."""


class Seat:
    """Hands turns from the runner's thread to the player's, and moves back.

    Each move is stored before it is played. A later connection starts by playing the stored moves again,
    so it is where the last one left off and nowhere else.
    """

    def __init__(self) -> None:
        self._changed, self._one_call = threading.Condition(), threading.Lock()
        self._phase: Phase = "learn"
        self._turn: Turn | None = None
        self._moves: deque[Move] = deque()
        self._episode = self._number = self._seen_episode = 0
        self._refusal, self._news = "", list[Part]()
        self._ending: str | None = None
        self.has_left = False

    def agent_class(self) -> type[Agent]:
        return type("mcp", (_Seated,), {"__module__": __name__, "seat": self})

    def open(self, folder: TrialFolder) -> None:
        """Take up the moves in a trial's folder. The caller holds the run folder."""
        self._folder, path = folder, folder.turns_path
        drop_unfinished_line(path)
        try:
            self._moves = deque(map(Move.model_validate_json, read_lines(path)))
        except pydantic.ValidationError as error:
            raise DamageError(path, "Put it back from a copy, or start a new run folder.") from error

    # The runner's side.

    def begin_episode(self, phase: Phase) -> None:
        # The runner does not play an evaluation episode again once it has counted it as lost.
        finished = self._folder.count_episodes()
        self._moves = deque(move for move in self._moves if move.episode >= finished)
        if finished and not (self._news and finished == self._episode):
            untold = _UNTOLD[self._phase if finished == self._episode else "eval"]
            self._news = [f"Episode {finished} is over. {untold}\n"]
        self._phase, self._episode, self._number = phase, finished + 1, 0

    def decide(self, context: Context, observation: Any, info: Info) -> Any:
        """Wait for a move that can be played, and return its action."""
        adapter = Adapter(context)
        self._number += 1
        while True:
            move = self._next_move(Turn(context, observation, info, self._episode, self._number))
            try:
                action = adapter.to_action(list(map(adapter.canonical_name, move.commands)), info)
            except ValueError as error:
                context.note_invalid_reply(json.dumps(move.commands), str(error))
                self._refusal = str(error)
                continue
            context.note(move.reasoning)
            self._refusal, self._news = "", []
            return action

    def hear(self, context: Context, episode: Episode) -> None:
        result = f"Outcome: {outcome(episode.success, episode.score)}{budget_spent(episode)}."
        heading = " ".join(
            filter(None, [f"Episode {self._episode} is over.", result, explain_score(episode)])
        )
        self._news = [f"{heading}\nIt ended like this:\n", *show(episode.final_observation, context)]

    def end(self, text: str) -> None:
        """No more turns will come, and this is what the player is told."""
        with self._changed:
            self._ending = text
            self._changed.notify_all()

    def _next_move(self, turn: Turn) -> Move:
        with self._changed:
            if not self._moves:
                self._turn = turn
                self._changed.notify_all()
            self._changed.wait_for(lambda: self._moves or self.has_left)
            if not self._moves:
                raise RunStopped("The player has disconnected.")
            return self._moves.popleft()

    # The player's side.

    def rules(self) -> list[Part]:
        with self._one_call:
            if not (turn := self.wait()):
                return [str(self._ending)]
            adapter = Adapter(turn.context)
            commands = f"Commands: {list_commands(adapter.names)}\nGive `act` {adapter.allowance} a turn."
            return ["\n\n".join([_PROTOCOL, explain_rules(turn.context.rules), commands])]

    def look(self) -> list[Part]:
        with self._one_call:
            if not (turn := self.wait()):
                return [str(self._ending)]
            news, self._news, self._seen_episode = self._news, [], turn.episode
            kind = "a learning" if turn.context.phase == "learn" else "an evaluation"
            task = f" Your task: {turn.info['instruction']}" if "instruction" in turn.info else ""
            missed = [_MISSED, *news] if news else []
            return [*missed, f"Episode {turn.episode}, {kind} episode.{task}\n", *_view(turn)]

    def act(self, commands: Sequence[str], reasoning: str) -> list[Part]:
        with self._one_call:
            if not (turn := self.wait()):
                raise Refused(self._ending)
            # Calls that were sent in a batch must not run on into an episode that the player has not seen.
            if turn.episode != self._seen_episode:
                raise Refused("Nothing was played, because you have not seen this turn. Call `look` first.")
            self._send(Move(episode=turn.episode - 1, commands=list(commands), reasoning=reasoning))
            if not (following := self.wait()):
                return [str(self._ending)]
            if self._refusal:
                raise Refused(f"Nothing was played. {self._refusal}")
            news, self._news = self._news, []
            return _view(following) if following.episode == turn.episode else [*news, _NEXT]

    def leave(self) -> None:
        with self._changed:
            self.has_left = True
            self._changed.notify_all()

    def wait(self) -> Turn | None:
        """Wait for the player's turn, or return None if there will be no more."""
        with self._changed:
            self._changed.wait_for(lambda: self._turn or self._ending is not None)
            return self._turn if self._ending is None else None

    def _send(self, move: Move) -> None:
        append_line(self._folder.turns_path, move.model_dump_json())
        with self._changed:
            self._turn = None
            self._moves.append(move)
            self._changed.notify_all()


def _view(turn: Turn) -> list[Part]:
    return [*show(turn.observation, turn.context), Adapter(turn.context).status(turn.number, turn.info)]


class _Seated(Agent):
    """Plays whatever comes from its seat. It holds nothing itself, so its copies are the same player."""

    is_external = True
    seat: ClassVar[Seat]

    def __init__(self, context: Context) -> None:
        Adapter(context)
        check_readable(context)

    def begin(self, context: Context) -> None:
        self.seat.begin_episode(context.phase)

    def act(self, observation: Any, info: Info) -> Any:
        return self.seat.decide(self.context, observation, info)

    def learn(self, episode: Episode) -> None:
        self.seat.hear(self.context, episode)
