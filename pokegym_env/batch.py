"""Play and draw the episodes of many city envs in compiled code.

The kernels here only loop. They change each env's own arrays, through the kernels that a single env calls.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import intrinsic

from pokegym_env.city import posing, rules
from pokegym_env.city.render.records import INSTANCE, SCENE
from pokegym_env.city.render.renderer import Renderer, render
from pokegym_env.city.state import NOBODY
from pokegym_env.city.view import draw_words
from pokegym_env.city_game import City
from pokegym_env.commands import Command
from pokegym_env.episode import ENTRY, Episode, log_command
from pokegym_env.helper_thread import HelperThread
from pokegym_env.kernel import Array, Record, f64, index, inlined, kernel
from pokegym_env.memory.evaluator import FAILURE, NODE, SUCCESS, evaluate
from pokegym_env.move_stats import INEFFECTIVE_BELOW, STATS, count_step
from pokegym_env.pointers import POINTER, Struct, items_at

_TYPES = "u8", "i32", "f32"
_BYTE, _INTEGER, _FLOAT = range(len(_TYPES))
_PROBE = np.dtype([("address", "i8"), ("type", "i8")])
"""Where in the game's memory a value's signature led, and which of `_TYPES` is there."""
_PARTS = "world", "memory", "probes", "values", "nodes", "stats", "entries", "figures", "scene"
_SLOT = np.dtype([*((name, POINTER) for name in _PARTS), ("scene_place", "i8"), ("carries", "i8")])
"""One env. `scene` shows the place `scene_place`. `carries` has a bit for each stage with a load in hand."""
_OUTCOME = np.dtype(
    [("stats", STATS), *((name, "?") for name in ("success", "lost", "over", "changed_place"))], align=True
)


class _Slot(Struct):
    """A `_SLOT`, with all that it points into."""

    def __init__(self, city: City, episode: Episode) -> None:
        self.world, self._view, evaluator = city.world, city.view(), episode.evaluator
        found, save = map(city.reader.locate, evaluator.names), city.world.save
        in_hand = save.carrying, *(stage.carrying for stage in save.quest)
        super().__init__(
            _SLOT,
            world=self.world.struct,
            memory=np.frombuffer(self.world.state.heap, np.uint8),
            probes=np.array([(address, _TYPES.index(kind)) for address, kind in found], _PROBE),
            values=evaluator.values,
            nodes=evaluator.nodes,
            stats=episode.stats,
            entries=episode.entries,
            figures=self._view.figures,
            carries=sum(1 << done for done, load in enumerate(in_hand) if load),
        )
        self.follow_player()

    def follow_player(self) -> None:
        self.update(scene=self._view.scene(self.world), scene_place=self.world.player.place)


class Batch:
    """The episodes of `count` envs, of which `threads` threads draw the views `turns` degrees round.

    `settings` are those of a `Renderer`.
    """

    def __init__(
        self, count: int, turns: Sequence[int], threads: int, settings: tuple[int, int, bool]
    ) -> None:
        self._slots: dict[int, _Slot] = {}
        self._records, self._turns = np.zeros(count, _SLOT), np.array(turns, np.int64)
        self._renderers = [Renderer(*settings) for _ in range(threads)]
        self._helpers: list[HelperThread] = []
        self.shown = np.zeros((len(turns), count, settings[1], settings[0], 3), np.uint8)
        """The batch's own copy of each env's latest pictures, as (turn, env, row, column, channel)."""

    def take(self, number: int, city: City, episode: Episode) -> None:
        """Play this episode from now on, as env `number`."""
        self._recall_helpers()
        self._slots[number] = slot = _Slot(city, episode)
        self._records[number] = slot.record

    def play(self, numbers: Array, actions: Array) -> Array:
        """Step these envs, and return an `_OUTCOME` for every env. Those of the others are zeros."""
        self._recall_helpers()
        outcomes = np.zeros(len(self._records), _OUTCOME)
        _play(self._records, numbers, actions, outcomes)
        for number in np.flatnonzero(outcomes["changed_place"]).tolist():
            self._slots[number].follow_player()
            self._records[number] = self._slots[number].record
        return outcomes

    def draw(self, numbers: Array) -> Array:
        """Bring `shown` up to date for these envs, and return their part of it in a new array."""
        images = np.empty((len(self._turns), len(numbers), *self.shown.shape[2:]), np.uint8)
        tickets, has_words = np.zeros(1, np.int64), np.zeros(len(numbers), np.bool_)
        job = self._records, numbers, self._turns, tickets, images, self.shown, has_words
        own, *others = (renderer.record for renderer in self._renderers)
        self._recall_helpers()
        self._helpers += [HelperThread() for _ in others[len(self._helpers) :]]
        for helper, renderer, _ in zip(self._helpers, others, numbers[1:], strict=False):
            helper.offer(partial(self._help, *job, renderer))
        _draw(*job, own)
        self._recall_helpers()
        for ahead in np.flatnonzero(self._turns == 0):
            for row in np.flatnonzero(has_words):
                draw_words(images[ahead, row], self._slots[numbers[row]].world)
                self.shown[ahead, numbers[row]] = images[ahead, row]
        return images

    def close(self) -> None:
        self._recall_helpers()
        self._helpers = []

    def _help(self, *arguments: Any) -> None:
        """As a method, this keeps all that the kernel points at alive while it runs."""
        _draw(*arguments)

    def _recall_helpers(self) -> None:
        """Return once no helper is drawing. After Ctrl-C, one may still be at the end of a picture."""
        self._helpers = [helper for helper in self._helpers if helper.is_alive]
        for helper in self._helpers:
            helper.withdraw()


@kernel
def _play(slots: Array, numbers: Array, actions: Array, outcomes: Array) -> None:
    for number in numbers:
        slot, action, outcome = slots[number], actions[number], outcomes[number]
        _judge(slot, outcome)
        for command in action:
            if command != Command.NONE and not outcome.over:
                _play_command(slot, command, outcome)
        if action[0] == action[1] == action[2] == Command.NONE and not outcome.over:
            _play_command(slot, action[0], outcome)
        stats = items_at(slot.stats, STATS)[0]
        count_step(stats, outcome.success)
        outcome.stats = stats
        outcome.changed_place = rules.player_of(_world(slot)).place != slot.scene_place


@inlined
def _play_command(slot: Record, command: int, outcome: Record) -> None:
    world, values, nodes = _world(slot), items_at(slot.values, f64), items_at(slot.nodes, NODE)
    rules.press(world, command)
    for number, probe in enumerate(items_at(slot.probes, _PROBE)):
        values[number] = _read(items_at(slot.memory, np.uint8), probe)
    evaluate(nodes, values)
    stats, entries = items_at(slot.stats, STATS)[0], items_at(slot.entries, ENTRY)
    player = rules.player_of(world)
    place, heading, distraction = int(player.place), f64(player.heading), rules.distraction(world)
    log_command(stats, entries, command, values, place, heading, distraction, INEFFECTIVE_BELOW)
    _judge(slot, outcome)


@inlined
def _judge(slot: Record, outcome: Record) -> None:
    nodes, stats = items_at(slot.nodes, NODE), items_at(slot.stats, STATS)[0]
    outcome.success, outcome.lost = nodes[SUCCESS].met, nodes[FAILURE].met
    outcome.over = outcome.success or outcome.lost or stats.commands_used == slot.entries.rows - 1


@inlined
def _read(memory: Array, probe: Record) -> float:
    if probe.type == _BYTE:
        return f64(memory[probe.address])
    word = 0
    for byte in range(4):
        word |= memory[probe.address + byte] << 8 * byte
    return f64(np.int32(word)) if probe.type == _INTEGER else f64(np.int32(word).view(np.float32))


@kernel
def _draw(
    slots: Array,
    numbers: Array,
    turns: Array,
    tickets: Array,
    images: Array,
    shown: Array,
    has_words: Array,
    renderer: Record,
) -> None:
    """Draw whichever env is next, until none is left. Every thread does so, so none waits for another."""
    row = _take_ticket(tickets)
    while row < len(numbers):
        slot = slots[numbers[row]]
        world, scene = _world(slot), items_at(slot.scene, SCENE)[0]
        moving = posing.pose_figures(world, items_at(slot.figures, INSTANCE), renderer)
        for view, turn in enumerate(turns):
            render(scene, moving, posing.eye_of(world, turn), renderer, images[view, row])
            _copy(images[view, row], shown[view, numbers[row]])
        has_words[row] = _has_words(slot)
        row = _take_ticket(tickets)


@inlined
def _copy(source: Array, target: Array) -> None:
    for at in range(source.size):
        target.flat[index(at)] = source.flat[index(at)]


@inlined
def _has_words(slot: Record) -> bool:
    """Whether `draw_words` has anything to draw."""
    world = _world(slot)
    quest = rules.quest_of(world)
    is_told = quest.speaker != NOBODY or rules.is_decided(world)
    return bool(is_told or slot.carries >> quest.stage & 1 or posing.marked_target(world) != NOBODY)


@inlined
def _world(slot: Record) -> Record:
    return items_at(slot.world, rules.WORLD)[0]


def _fetch_and_increment(typer: Any, counter: Any) -> Any:
    """Return the first item of an array, and add one to it, as one step that no other thread can split."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", address, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), emit


_take_ticket = cast(Any, intrinsic(_fetch_and_increment))
