"""The training of the verdict network, on random verdicts that are drawn over views of training towns."""

import cv2
import numpy as np
from torch import Tensor, nn

from pokegym_agents.pilot.percepts import COLOURS, KINDS, OUTCOMES, PORTRAITS, SHAPES, SIGNS, shrink
from pokegym_env.city import looks
from pokegym_env.city.card import draw_card
from pokegym_env.city.hud import draw_hud
from pokegym_env.city.rng import StableRng
from pokegym_env.city.verdict import Mark, Outcome, Verdict
from pokegym_env.kernel import Array
from pokegym_env.tasks.task import CATEGORIES
from pokegym_lab.training.labels import shape_of
from pokegym_lab.training.spots import labelled_views
from pokegym_lab.training.stages import Examples, Stage, joined
from pokegym_lab.training.supervised import errors, mean_where
from pokegym_lab.training.tasks import draw_renderer, draw_save, draw_town, lit

_SIZES = (128, 72), (128, 72), (160, 90), (192, 108), (256, 144), (320, 180), (480, 270), (640, 360)
_SIZES_PER_ROUND, _CARDS_PER_SIZE, _LOOKS_PER_SIZE = 3, 200, 30
_LAST_MARKS: tuple[tuple[Outcome, tuple[Mark, ...]], ...] = (
    ("Keep going", ("Right",)),
    ("You won", ("Right",)),
    ("You lost", ("Wrong",)),
    ("You lost", ("Wrong", "Wanted")),
    ("Out of time", ()),
)
"""The ways in which a verdict can end, after any marks for earlier choices."""


def collect(every_lighting: bool, rng: np.random.Generator, progress: float) -> Examples:
    (key,) = draw_town(rng, CATEGORIES, 1)
    save = lit(draw_save(key, rng), every_lighting)
    backdrops = joined(labelled_views([save], draw_renderer(rng), (5, 40), 40, rng))["views"]
    lines, stable = [actor.says for actor in save.cast], StableRng(rng.random())
    cards = []
    for size in stable.shuffled(_SIZES)[:_SIZES_PER_ROUND]:
        # A portrait is slow to draw and is then cached, so the cards of one size share a few.
        cast = [_draw_look(stable) for _ in range(_LOOKS_PER_SIZE)]
        for backdrop in rng.choice(backdrops, _CARDS_PER_SIZE):
            verdict = _draw_verdict(cast, stable) if stable.chance(0.88) else None
            view = _drawn_over(cv2.resize(backdrop, size), verdict, lines, stable)
            cards.append({"views": shrink(view)[None], **_labels(verdict)})
    return joined(cards)


def _draw_look(rng: StableRng) -> looks.Look:
    kind = rng.choice(("person", *KINDS))
    return looks.draw_look(kind, COLOURS, looks.SHAPES[kind][1], rng)


def _draw_verdict(cast: list[looks.Look], rng: StableRng) -> Verdict:
    outcome, last = rng.choice(_LAST_MARKS)
    earlier: list[Mark] = ["Right"] * rng.randint(0, 2)
    return Verdict(outcome, tuple((mark, rng.choice(cast)) for mark in (*earlier, *last)[-PORTRAITS:]))


def _drawn_over(view: Array, verdict: Verdict | None, lines: list[str], rng: StableRng) -> Array:
    if verdict:
        draw_card(view, verdict)
    dialogue = " ".join(rng.choice(lines) for _ in range(rng.randint(0, 2)))
    draw_hud(view, dialogue, rng.choice(("", "Talk", "Choose")), rng.choice(("", "", "key", "claim slip")))
    return view


def _labels(verdict: Verdict | None) -> Examples:
    portraits = np.zeros((3, 1, PORTRAITS), np.int64)
    for number, (mark, look) in enumerate(verdict.marks if verdict else ()):
        portraits[:, 0, number] = (
            SIGNS.index(mark.lower()),
            SHAPES.index(shape_of(look)),
            COLOURS.index(look.colour),
        )
    outcome = OUTCOMES.index(verdict.outcome.lower().removeprefix("you ")) if verdict else 0
    return {"outcome": np.array([outcome]), **dict(zip(("mark", "shape", "colour"), portraits, strict=True))}


def _losses(network: nn.Module, batch: Examples, rng: np.random.Generator) -> dict[str, Tensor]:
    error = errors(network, batch, rng)
    in_portraits = {name: mean_where(error[name], batch["mark"]) for name in ("shape", "colour")}
    return {"outcome": error["outcome"].mean(), "mark": error["mark"].mean(), **in_portraits}


STAGE = Stage(
    "verdicts",
    _losses,
    share=0.15,
    batch=64,
    steps_per_round=60,
    rounds_kept=40,
    peak_rate=3e-3,
)
