"""Plays `LANES` runs of any setting side by side, in float32.

A kernel is compiled for each model, number of actions and matching. Payoffs, parameters and sizes are its
arguments, so one kernel serves a whole sweep. An *option* is an action or, for a model of levels, a level.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.models.lane_meetings import Mode, Round, random_partners
from rpslab.models.lane_picks import Picked, Picks, chosen_of
from rpslab.models.lane_players import Players
from rpslab.models.matching import Matching
from rpslab.models.record import Record
from rpslab.models.setting import Setting
from rpslab.runtime.lane_maths import Generator
from rpslab.runtime.lanes import Kernel, Value, aligned_rows, compiled_once, minimum, where

#: One uint32 holds a mask's bits.
LANES = 32
#: Players in one word of a roster.
WORD = 32
# Ties of the mode have a generator of their own, so that following the mode does not change a run.
SEED_ROWS = 8
ARGUMENTS = {
    **dict.fromkeys(("batches", "variants", "stride", "lengths", "runs", "rounds", "players"), int),
    **dict.fromkeys(("numbers", "memory"), np.float32),
    **dict.fromkeys(("seeds", "picks", "sound", "rosters"), np.uint32),
    **dict.fromkeys(("choices", "opponents", "script"), np.int8),
    "stages": np.int64,
    **dict.fromkeys(("totals", "so_far"), np.float64),
}


class Totals(NamedTuple):
    """Sums over each run's rounds."""

    #: (run,): twice the L1 distance times the number of actions, which is whole in the usual game.
    distance: NDArray
    #: (run, action), and (run,) over all players. None unless asked for.
    counts: NDArray | None
    payoff: NDArray | None
    #: (length, run): `distance` over the first rounds.
    so_far: NDArray


class _Shape(NamedTuple):
    """What a kernel is compiled for."""

    record: Record
    bot: Record | None
    matching: Matching
    #: Turn levels into actions. If all actions are alike, distances and payoffs do not need that.
    follows_mode: bool
    tallies: bool
    records: bool
    lists: bool
    #: The distance is also wanted of shorter runs.
    pauses: bool
    #: An integer dtype that can count the players.
    whole: type
    #: The computer's actions are given.
    scripted: bool


def play(
    setting: Setting,
    seed: np.random.SeedSequence,
    runs: range,
    *,
    centre: NDArray | None = None,
    tallies: bool = False,
    choices: NDArray[np.int8] | None = None,
    opponents: NDArray[np.int8] | None = None,
    script: NDArray[np.int8] | None = None,
    rosters: NDArray[np.uint32] | None = None,
    variants: Sequence[Mapping[str, Any]] = ({},),
    lengths: Sequence[int] = (),
) -> Totals:
    """Play `runs`, which starts at a multiple of `LANES`. A run depends on the seed and its own number alone.

    Distances are from the shares `centre`. `choices`, a contiguous (run, round, player) array, is filled if
    given, and so is `opponents` unless they play the field. A `script` (round, player) takes the place of the bot.

    `rosters` (variant, batch, round, word, action, lane) is filled with a bit for each player who chose the action,
    which is far quicker to write and to count. Each of the `variants` changes some parameters of the
    model, unchecked, and all get the same random numbers. The totals are those of the first.

    `lengths` are numbers of rounds, which increase to the setting's, after each of which the distance is noted.
    """
    game, size, batches = setting.game, setting.game.size, -(-len(runs) // LANES)
    rules = [rule for rule in (setting.rule, setting.bot) if rule]
    levels, records, lists = setting.rule.record.levels, choices is not None, rosters is not None
    order = list(game.cycle or () if levels else range(size))
    centre = np.zeros(size) if centre is None else centre
    alike = game.rotates and np.ptp(centre) < 1e-12
    shape = _Shape(
        setting.rule.record,
        setting.bot.record if setting.bot and script is None else None,
        setting.matching,
        levels and (tallies or records or lists or not alike),
        tallies,
        records,
        lists,
        bool(lengths),
        np.int16 if setting.players <= np.iinfo(np.int16).max else np.int32,
        script is not None,
    )
    equilibrium = game.equilibrium if any("equilibrium" in rule.record.reads for rule in rules) else centre
    numbers = [
        game.payoffs[np.ix_(order, order)].ravel(),
        equilibrium[order],
        size * setting.players * centre[order],
    ]
    kernel, rows = _compiled(shape)
    stream = np.random.PCG64(seed).advance(runs.start * SEED_ROWS // 2)
    totals = np.empty((len(variants) * batches, size + 2 if tallies else 1, LANES))
    sound = np.empty((len(variants), batches), np.uint32)
    own = {name: [each.get(name, value) for each in variants] for name, value in setting.values.items()}
    values = [setting.rule.record.flat(own).reshape(len(variants), -1)]
    values += [np.tile(bot.record.flat(bot.values), (len(variants), 1)) for bot in rules[1:]]
    so_far, nowhere = np.empty((len(totals), len(lengths), LANES)), np.empty(0, np.int8)
    kernel(
        batches=batches,
        variants=len(variants),
        stride=sum(each.shape[1] for each in values),
        runs=len(runs),
        rounds=setting.rounds,
        players=setting.players,
        numbers=np.concatenate([*numbers, np.hstack(values).ravel()], dtype=np.float32),
        memory=aligned_rows(setting.players * rows + 1, LANES, np.float32),
        seeds=stream.random_raw(batches * LANES * SEED_ROWS // 2).view(np.uint32),
        picks=np.empty(2 * setting.players * size, np.uint32),
        sound=sound,
        choices=nowhere if choices is None else choices,
        opponents=nowhere if opponents is None else opponents,
        script=nowhere if script is None else script,
        rosters=np.empty(0, np.uint32) if rosters is None else rosters,
        totals=totals,
        lengths=len(lengths),
        stages=np.searchsorted(lengths, np.arange(setting.rounds if lengths else 0), "right"),
        so_far=so_far,
    )
    for variant in (sound != 2**LANES - 1).nonzero()[0]:
        raise setting.rule.record.unsound({**setting.values, **variants[variant]}, shape.bot)
    if order != sorted(order):
        for written in (choices, opponents):
            if written is not None:
                written[:] = np.array(order, np.int8)[written]
        if rosters is not None:
            rosters[..., order, :] = rosters.copy()
    distance = totals[:, 0].ravel()[: len(runs)]
    noted = so_far.transpose(1, 0, 2).reshape(len(lengths), len(totals) * LANES)[:, : len(runs)]
    if not tallies:
        return Totals(distance, None, None, noted)
    counts = totals[:, 2:].transpose(0, 2, 1).reshape(-1, size)[: len(runs), np.argsort(order)]
    return Totals(distance, counts, totals[:, 1].ravel()[: len(runs)], noted)


@compiled_once
def _compiled(shape: _Shape) -> tuple[Callable[..., None], int]:
    """The kernel, and the rows of working memory that it needs for each player."""
    # A fit lists the players of many models, and plays each for little longer than it takes to compile.
    kernel, size = Kernel(LANES, np.float32, ARGUMENTS, light=shape.lists), len(shape.record.weights)
    numbers, seeds, players = kernel.scalars("numbers"), kernel.rows("seeds"), kernel.integer("players")
    matrix = [[numbers[row * size + column] for column in range(size)] for row in range(size)]
    centre = [numbers[size * size + size + k] for k in range(size)]
    sound = kernel.variable(kernel.vector(1, bool))
    batches = kernel.integer("batches")

    with kernel.loop(kernel.integer("variants") * batches) as batch:
        variant = batch / batches
        skipped, seeded = variant * kernel.integer("stride"), (batch - variant * batches) * SEED_ROWS
        people = Players(kernel, shape.record, sound, skipped)
        bots = Players(kernel, shape.bot, sound, skipped, after=people) if shape.bot else None
        random, ties = (Generator(kernel, seeds, seeded + first) for first in (0, 4))
        sound.value = kernel.vector(1, bool)
        for side in filter(None, (people, bots)):
            side.start(random)
        totals = [kernel.variable(kernel.vector(0, np.float64)) for _ in range(2)]
        played = [kernel.variable(kernel.vector(0, np.int32)) for _ in range(size)]
        mode = Mode(kernel) if shape.follows_mode else None

        with kernel.loop(kernel.integer("rounds")) as period:
            if mode:
                mode.advance(ties)
            counts = people.choose(random)
            met = _matched(kernel, shape, people, bots, counts, random, period)
            round_ = Round(kernel, mode.by_level(matrix) if mode else matrix, counts, people.picks, met)
            people.learn(round_)
            if bots:
                bots.learn(Round(kernel, matrix, [], bots.picks, people.picks))

            by_action = mode.by_action(counts) if mode else counts
            offsets = [abs(count * -size + own) for count, own in zip(by_action, centre, strict=True)]
            totals[0].value += reduce(operator.add, offsets).cast(np.float64)
            if shape.pauses:
                stage = batch * kernel.integer("lengths") + kernel.scalars("stages")[period]
                kernel.rows("so_far")[stage] = totals[0].value
            if shape.tallies:
                totals[1].value += round_.group("earned", 0).cast(np.float64)
                for total, count in zip(played, by_action, strict=True):
                    total.value += count.cast(np.int32)
            if shape.records:
                spare = players * (bots or people).rows_taken
                for name, picked in {"choices": people.picks, "opponents": met}.items():
                    if picked:
                        _write_down(kernel, name, picked, mode, spare, batch, period)
            if shape.lists:
                _list_players(kernel, people.picks, size, mode, batch * kernel.integer("rounds") + period)

        for side in filter(None, (people, bots)):
            side.finish()
        results = [*(total.value for total in totals), *(total.value.cast(np.float64) for total in played)]
        results = results if shape.tallies else results[:1]
        for row, result in enumerate(results):
            kernel.rows("totals")[batch * len(results) + row] = result
        kernel.scalars("sound")[batch] = sound.value.packed()
    return kernel.compile(), (bots or people).rows_taken


def _matched(
    kernel: Kernel,
    shape: _Shape,
    people: Players,
    bots: Players | None,
    counts: list[Value],
    random: Generator,
    period: Value,
) -> Picked | None:
    if shape.scripted:
        met, players = Picks(kernel, len(counts), True), kernel.integer("players")
        with kernel.loop(players) as player:
            action = kernel.scalars("script")[period * players + player]
            met.keep(player, [action < k for k in range(1, len(counts))])
        return met
    if bots:
        bots.choose(random)
        return bots.picks
    if shape.matching == "random-pairs":
        return random_partners(kernel, people.picks, counts, random, shape.whole)
    return (lambda player: people.picks(player ^ 1)) if shape.matching == "fixed-pairs" else None


def _list_players(kernel: Kernel, picked: Picked, size: int, mode: Mode | None, period: Value) -> None:
    """Write the rosters of this `period`, which is counted through all the batches."""
    players = kernel.integer("players")
    words = (players + (WORD - 1)) / WORD
    with kernel.loop(words) as word:
        rosters = [kernel.variable(kernel.vector(0, np.int32)) for _ in range(size)]
        with kernel.loop(minimum(players - word * WORD, WORD)) as place:
            bit = kernel.constant(1, np.int32) << place.cast(np.int32)
            for roster, chosen in zip(rosters, picked(word * WORD + place), strict=True):
                roster.value = where(chosen, roster.value | bit, roster.value)
        by_option = [roster.value for roster in rosters]
        for action, bits in enumerate(mode.of_actions(by_option) if mode else by_option):
            kernel.rows("rosters")[(period * words + word) * size + action] = bits


def _write_down(
    kernel: Kernel, name: str, picked: Picked, mode: Mode | None, spare: Value, batch: Value, period: Value
) -> None:
    players, rounds, left = (
        kernel.integer("players"),
        kernel.integer("rounds"),
        kernel.integer("runs") - batch * LANES,
    )
    with kernel.loop(players) as player:
        options = picked(player)
        kernel.rows("memory")[spare] = (
            mode.action_of(options) if mode else chosen_of(options, range(len(options)))
        )
        with kernel.loop(where(left < LANES, left, LANES)) as lane:
            action = kernel.scalars("memory")[spare * LANES + lane].cast(np.int8)
            kernel.scalars(name)[((batch * LANES + lane) * rounds + period) * players + player] = action
