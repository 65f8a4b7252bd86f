"""The three kinds of task: who is where, what they say, and what the player is told to do at each stop."""

from collections.abc import Sequence
from typing import NamedTuple

from pokegym_env.city.looks import Look, Thing
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Stage
from pokegym_env.memory.conditions import Condition
from pokegym_env.tasks.generation.casting import CastBuilder
from pokegym_env.tasks.generation.sites import Site


class Story(NamedTuple):
    """The part of a task that depends on its category: its goal, success condition and quest."""

    goal: str
    at_each_site: list[str]
    """What to do on arrival, if getting there is not all."""
    success: Condition
    quest: tuple[Stage, ...] = ()


def navigation(sites: Sequence[Site]) -> Story:
    """Return a `nav` story, in which the player reaches each site in turn."""
    errands = [site.errand for site in sites]
    goal = _sentence(errands[0] if len(sites) == 1 else "first " + ", then ".join(errands))
    success = sites[0].reached if len(sites) == 1 else Condition(order=tuple(site.reached for site in sites))
    return Story(goal, ["" if site.way else _sentence(site.errand) for site in sites], success)


def localisation(site: Site, casting: CastBuilder, crowd: int, rng: StableRng) -> Story:
    """Return a `locate` story: find one target among look-alikes, two of which stand close to it."""
    look = casting.new_look(rng.choice(("person", "creature", "thing")))
    casting.stand("target", look, site)
    for same_colour in (True, False):
        casting.stand_near(casting.look_alike(look, same_colour), site)
    for number in range(crowd):
        casting.stand_anywhere(casting.look_alike(look, number % 2 == 0))
    act, says = {
        "person": ("talk to them", "Oh, you were looking for me? Here I am!"),
        "creature": ("greet it", "It perks up at once. You have found it!"),
        "thing": ("pick it up", "This is the one. You pick it up."),
    }[look.kind]
    goal = f"Find {look} {site.where}, and press A to {act}. There are look-alikes in town."
    step = f"Look for {look}, step up close, and press A."
    return Story(goal, [step], Condition(flag="stage_1"), (Stage(actor="target", says=says),))


PLOTS = (
    ("person", "person"),
    ("person", "creature"),
    ("person", "thing", "return"),
    ("person", "thing", "person"),
    ("person", "creature", "return"),
    ("person", "person", "person"),
    ("person", "person", "thing", "return"),
    ("person", "thing", "return", "person"),
    ("person", "person", "thing", "person"),
    ("person", "thing", "person", "creature"),
)
"""Whom each stage is with. `return` goes back to whoever sent the player on the stage before."""

_PARCELS = ("letter", "key", "ticket", "recipe", "scarf", "photograph")
_TREATS = ("biscuit", "apple", "bun")


def interaction(plot: Sequence[str], sites: Sequence[Site], casting: CastBuilder, rng: StableRng) -> Story:
    """Return an `interact` story: a chain of requests, in which each reply describes the next actor."""
    names: list[str] = []
    looks: list[Look] = []
    for number, (role, site) in enumerate(zip(plot, sites, strict=True)):
        returning = role == "return"
        names.append(names[-2] if returning else f"{role} {number + 1}")
        looks.append(looks[-2] if returning else casting.new_look(role))
        if not returning:
            waiting = "I'm waiting for news. Come back when you have some." if role == "person" else None
            casting.stand(names[-1], looks[-1], site, waiting)
    for look, site in dict(zip(looks, sites, strict=True)).items():
        casting.stand_near(casting.look_alike(look, rng.chance(0.5)), site)

    quest, steps = [], [f"Talk to {looks[0]} {sites[0].where}, and read the reply."]
    for number, look in enumerate(looks[:-1]):
        says, carrying, step = _request(plot[number + 1 :], look, looks[number + 1], sites[number + 1], rng)
        thanks = "Thank you! One more thing. " if number and look.kind == "person" else ""
        quest.append(Stage(actor=names[number], says=thanks + says, carrying=carrying))
        steps.append(
            step + (" Read the reply." if number + 2 < len(plot) and plot[number + 1] != "thing" else "")
        )
    is_pet = looks[-1].kind == "creature"
    thanks = "It gobbles the treat and looks delighted." if is_pet else "At last! Thank you so much."
    quest.append(Stage(actor=names[-1], says=thanks))
    goal = f"Talk to {looks[0]} {sites[0].where}, and do what each reply asks until the errand is done."
    success = Condition(order=tuple(Condition(flag=f"stage_{number + 1}") for number in range(len(plot))))
    return Story(goal, steps, success, tuple(quest))


class _Request(NamedTuple):
    says: str
    carrying: str | None
    step: str
    """What the instruction says about the stage that it asks for."""


def _request(roles: Sequence[str], speaker: Look, target: Look, site: Site, rng: StableRng) -> _Request:
    """How `speaker` sends the player on to `target`. `roles` is the rest of the plot, from the target's."""
    whom, returning = f"{target} {site.where}", roles[0] == "return"
    if isinstance(speaker, Thing):
        held = f"{speaker.colour} {speaker.item}"
        if returning:
            says = f"You pick up the {held}. Take it back to {whom}."
            return _Request(says, held, "Give it to the person who asked for it.")
        says = f"You pick up the {held}. Its label says that it is for {whom}."
        return _Request(says, held, "Give it to the person that the label described.")
    if returning:
        says = f"It gobbles the treat. Go back and tell {whom} that it is well."
        return _Request(says, None, "Talk again to the person who sent you.")
    if isinstance(target, Thing):
        opening = rng.choice(("I left", "I put down", "I forgot"))
        lost = f"{opening} a {target.colour} {target.item} {site.where}."
        if roles[1] == "return":
            return _Request(
                f"{lost} Please bring it to me.", None, "Pick up the thing that the reply described."
            )
        step = "Pick up the thing that the reply described, and read its label."
        return _Request(f"{lost} Please deliver it for me. It has a label.", None, step)
    if roles[0] == "creature":
        treat = rng.choice(_TREATS)
        says = f"Please take this {treat} to my pet. It is {whom}."
        return _Request(says, treat, "Greet the creature that the reply described, to give it the treat.")
    parcel = rng.choice(_PARCELS)
    says = f"{rng.choice(('Would you take', 'Could you bring', 'Will you carry'))} this {parcel} to {whom}?"
    return _Request(says, parcel, "Talk to the person that the reply described.")


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
