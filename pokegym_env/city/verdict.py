"""What a latent task tells the player about their commitments, and about how the episode ended."""

from typing import Literal, NamedTuple

from pokegym_env.city.looks import Look
from pokegym_env.city.save import Commitment, LatentSave
from pokegym_env.city.state import NOBODY
from pokegym_env.city.world import World

Mark = Literal["Right", "Wrong", "Wanted"]
"""`Wanted` is on the option that should have been chosen."""
Outcome = Literal["Keep going", "You won", "You lost", "Out of time"]


class Verdict(NamedTuple):
    """An outcome, with a mark on each commitment so far. The card and the text view both show all of it."""

    outcome: Outcome
    marks: tuple[tuple[Mark, Look], ...]

    @property
    def is_final(self) -> bool:
        return self.outcome != "Keep going"

    def __str__(self) -> str:
        return " ".join([f"{self.outcome}.", *(f"{mark}: {look}." for mark, look in self.marks)])


def verdict_of(world: World) -> Verdict | None:
    """Return the verdict on the screen. One comes at the end, and with the reply to a right commitment."""
    save, quest = world.save, world.quest
    if not isinstance(save, LatentSave):
        return None
    if quest.speaker == NOBODY and quest.commands < save.time_limit:
        return None  # Every other verdict comes with a reply.
    chosen = [stage.actor for stage in save.quest[: quest.stage] if isinstance(stage, Commitment)]
    right: tuple[tuple[Mark, Look], ...] = tuple(("Right", world.look_of(name)) for name in chosen)
    speaker = save.cast[quest.speaker] if NOBODY < quest.speaker < len(save.cast) else None
    if quest.stage == len(save.quest):
        return Verdict("You won", right or (("Right", world.look_of(save.quest[-1].actor)),))
    if quest.lost and speaker and (failed := world.commitment()):
        marks: tuple[tuple[Mark, Look], ...] = *right, ("Wrong", speaker.look)
        return Verdict(
            "You lost", (*marks, ("Wanted", world.look_of(failed.actor))) if failed.reveals else marks
        )
    if quest.commands >= save.time_limit:
        return Verdict("Out of time", right)
    return Verdict("Keep going", right) if speaker and chosen[-1:] == [speaker.name] else None
