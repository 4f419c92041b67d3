"""The likelihood of players' choices under any model.

The lanes hold several values of the parameters. For a model with a random start they hold draws of that start
instead: given a draw, a player's history fixes all her later states, so her likelihood is the mean over draws.
Whatever is the same in all lanes is worked out once for each round, in a first pass. Its exponentials,
which no later round depends on, are taken in a second, with rounds in the lanes.

With draws, one history is played so many times over that the processor learns its choices. So each round branches to
code for the option that was chosen, which need not touch the others.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial, reduce
from itertools import chain
from math import log, prod
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rpslab.models.record import Record, reached
from rpslab.models.scoring import Histories, Ways, columns, scoring, ways_by_choice
from rpslab.runtime.lane_maths import exp_in_range, layout, operations
from rpslab.runtime.lanes import (
    Kernel,
    Value,
    Variable,
    compiled_once,
    maximum,
    minimum,
    where,
    without_subnormals,
)
from rpslab.runtime.tape import evaluate, evaluate_abreast, inputs_read, needed

POINT_LANES, DRAW_LANES = 8, 32
#: Several rounds' choices side by side hide the waits in a long rule. That is worth compiling from so many operations.
ROUNDS_ABREAST, LONG_RULE = 4, 100
#: Under a random start, so many rounds share one division. A power of two.
ROUNDS_A_DIVISION = 4
#: What each type of number can safely hold: no chance counts as less.
LEAST_CHANCE: dict[type, float] = {np.float64: 1e-290, np.float32: 1e-30}
#: The exponent of a product with a chance of 0 in it.
IMPOSSIBLE: dict[type, int] = {np.float64: -(2**60), np.float32: -(2**30)}
#: How a random start is integrated. "exact" is in float64. "quick" is in float32, whose rounding is far smaller than
#: the integral's own error, and turns to float64 for whatever leaves its range. "sketchy" does not for a chance that
#: is only tiny, and so may flatter parameters that fit very badly.
Care = Literal["exact", "quick", "sketchy"]


class Scorer:
    """Gives the log-likelihoods (..., history) at parameter inputs (..., input). NaN marks unsound chances.

    A model with a random start needs `draws`: points (dimension, draw) in the unit cube, and their masses.
    """

    def __init__(
        self,
        record: Record,
        histories: Histories,
        draws: tuple[NDArray, NDArray] | None = None,
        care: Care = "exact",
    ) -> None:
        self._record, self._histories, self._draws, self._care = record, histories, draws, care
        self._always_teaches, self._longest = (
            bool(histories.table[:, 0].all()),
            np.diff(histories.starts).max(),
        )
        self._by_choice = bool(draws) and _choices_are_sure(record, histories)
        self._everyone = np.arange(len(histories.starts) - 1)
        self._tables: dict[type, NDArray] = {np.float64: histories.table}
        if draws and care != "exact":
            self._tables[np.float32] = histories.table.astype(np.float32)

    def __call__(self, inputs: NDArray) -> NDArray:
        points = inputs.reshape(prod(inputs.shape[:-1]), inputs.shape[-1])
        if not self._draws:
            logs = self._side_by_side(points)
        elif self._care == "exact":
            logs = self._integrated(points, self._everyone, np.float64)
        elif (lost := np.isnan(logs := self._integrated(points, self._everyone, np.float32))).any():
            for k in np.flatnonzero(lost.any(axis=1)):
                logs[k, lost[k]] = self._integrated(points[[k]], self._everyone[lost[k]], np.float64)[0]
        return logs.reshape(*inputs.shape[:-1], -1)

    def _side_by_side(self, points: NDArray) -> NDArray:
        cases = _in_blocks(points.T, POINT_LANES, np.float64)
        blocks, nothing = np.array([[0, len(cases)]], np.int64), np.empty(0)
        logs = self._run(self._everyone, cases, nothing, nothing, blocks)
        return logs.reshape(len(self._everyone), -1)[:, : len(points)].T

    def _integrated(self, points: NDArray, wanted: NDArray, real: type) -> NDArray:
        assert self._draws
        uniforms, masses, blocks = _merged(self._record, points, *self._draws)
        cases = _in_blocks(uniforms, DRAW_LANES, real)
        logs = self._run(wanted, cases, points.astype(real, order="C"), masses.astype(real), blocks)
        return logs.reshape(len(points), -1)

    def _run(
        self, wanted: NDArray, cases: NDArray, points: NDArray, masses: NDArray, blocks: NDArray
    ) -> NDArray:
        """Each row of `blocks` is a range of `cases`. With draws in the lanes, it belongs to that row of `points`."""
        lanes, real = cases.shape[2], cases.dtype.type
        kernel, staged = _compiled(self._record, self._always_teaches, self._by_choice, lanes, real)
        size = len(wanted) * (len(blocks) if self._draws else len(cases) * lanes)
        fractions, exponents = np.empty(size, real), np.empty(size, layout(real).word)
        kernel(
            table=self._tables[real],
            rows=self._histories.rows,
            starts=self._histories.starts,
            count=len(wanted),
            points=len(blocks),
            strict=int(self._care != "sketchy"),
            blocks=blocks,
            wanted=wanted,
            cases=cases,
            parameters=points,
            masses=masses,
            staged=np.zeros(staged * (lanes + self._longest), real),
            fractions=fractions,
            exponents=exponents,
        )
        logs = np.log(fractions, dtype=float) + log(2) * exponents
        logs[logs < IMPOSSIBLE[real] // 4] = -np.inf
        return logs


def _choices_are_sure(record: Record, histories: Histories) -> bool:
    """They are not where a level counts from several tied modes at once."""
    scored = histories.table[:, 1 : 1 + len(record.weights)]
    return bool(((scored.max(axis=1) == 1) & (scored.sum(axis=1) == 1))[histories.rows].all())


def _merged(record: Record, points: NDArray, uniforms: NDArray, masses: NDArray) -> tuple[NDArray, ...]:
    """The draws and masses in whole blocks, and the blocks at which each point starts and stops.

    Draws that start like the first, as on a floor, are one player, who need be followed only once.
    """
    spare = -len(masses) % DRAW_LANES
    uniforms = np.concatenate([uniforms, uniforms[:, :1].repeat(spare, axis=1)], axis=1)
    masses = np.concatenate([masses, np.zeros(spare)])
    if not _may_start_alike(record):
        return uniforms, masses, np.full((len(points), 2), [0, len(masses) // DRAW_LANES], np.int64)
    start = evaluate(
        record.steps, record.start, lambda name, k: uniforms[k] if name == "uniform" else points[:, k, None]
    )
    unlike = np.zeros((len(points), len(masses)), bool)
    for slot in filter(np.ndim, start):
        unlike |= slot != slot[..., :1]
    merged = masses * unlike
    merged[:, 0], unlike[:, 0] = (masses * ~unlike).sum(axis=1), True
    order = np.argsort(~unlike, axis=1, kind="stable")
    firsts = np.arange(len(points), dtype=np.int64) * (len(masses) // DRAW_LANES)
    blocks = np.column_stack([firsts, firsts - (-unlike.sum(axis=1) // DRAW_LANES)])
    return uniforms[:, order.ravel()], merged[np.arange(len(points))[:, None], order], blocks


@lru_cache(maxsize=256)
def _may_start_alike(record: Record) -> bool:
    """Whether the start cuts its draws off somewhere, and needs nothing but them and the parameters."""
    kinds = {record.steps[at][0] for at in needed(record.steps, record.start)}
    names = {name for name, _ in inputs_read(record.steps, record.start)}
    return names <= {"parameter", "uniform"} and bool(kinds & {"max", "min", "less", "at_most"})


def _in_blocks(cases: NDArray, lanes: int, real: type) -> NDArray:
    """(input, case) as (block, input, lane). The first case fills the last block."""
    blocks = -(-cases.shape[1] // lanes)
    padded = np.empty((len(cases), blocks * lanes), real)
    padded[:, : cases.shape[1]], padded[:, cases.shape[1] :] = cases, cases[:, :1]
    return padded.reshape(len(cases), blocks, lanes).transpose(1, 0, 2).copy()


@compiled_once
def _compiled(
    record: Record, always_teaches: bool, by_choice: bool, lanes: int, real: type
) -> tuple[Callable[..., None], int]:
    """The kernel, and how many numbers its first passes keep for each round."""
    _, start, update, _, _, least, in_range = general = scoring(record, always_teaches)
    steps, which, ways = ways_by_choice(record, general) if by_choice else Ways.only(general)
    drawn, softmax, table_columns = bool(record.draws), record.scale is not None, columns(record)
    parameters = len(record.flat(record.checked({})))
    in_lanes, width = ("uniform", record.draws) if drawn else ("parameter", parameters)
    varying = reached(steps, start, update, {in_lanes})
    lane_slots = [
        k for k, sources in enumerate(zip(start, update, strict=True)) if varying.intersection(sources)
    ]
    other_slots = [k for k in range(len(start)) if k not in lane_slots]
    lane_states = {
        at: s[2] for at, s in enumerate(steps) if s[:2] == ("input", "state") and s[2] in lane_slots
    }
    choosing = [way[-2:] + ([] if drawn or softmax else [least]) for way in ways]
    learning = [[way[k] for k in lane_slots] for way in ways]
    changing = reached(steps, start, update, {"state", *(name for name, _ in table_columns)}) - varying
    staged = [at for at in needed(steps, chain([which], *choosing, *learning), changing) if at in changing]
    carried = changing.intersection(needed(steps, [update[k] for k in other_slots]))
    carried |= {at for at in changing if steps[at][0] == "input"}
    first_pass = [at for at in needed(steps, staged, carried) if at in carried]
    if not any(steps[at][0] == "exp" and at in changing - carried for at in needed(steps, staged, carried)):
        first_pass = staged
    second_pass = [at for at in staged if at not in first_pass]
    column = {at: k for k, at in enumerate(first_pass + second_pass)}

    tuned = reached(steps, start, update, {"parameter"})
    same_for_all_points = not tuned.intersection(first_pass)

    kernel = Kernel(lanes, real, _arguments(real), light=True)
    arithmetic = operations(kernel)
    if real is np.float64 and in_range:
        arithmetic["exp"] = exp_in_range
    kept, count = kernel.scalars("staged"), kernel.integer("count")
    state = [
        kernel.variable(kernel.vector(0) if k in lane_slots else kernel.constant(0))
        for k in range(len(start))
    ]

    def read(round_: Value, block: Any, name: str, k: int) -> Value:
        if name == "state":
            return state[k].value
        if name == in_lanes:
            return kernel.rows("cases")[block * width + k]
        if name == "parameter":
            return kernel.scalars("parameters")[point * parameters + k]
        row = kernel.scalars("rows")[round_].cast(np.int64)
        return kernel.scalars("table")[row * len(table_columns) + table_columns.index((name, k))]

    def values(wanted: list[int], round_: Value, block: Any = None, given: Any = None) -> list[Value]:
        found = evaluate(steps, wanted, partial(read, round_, block), arithmetic, given)
        return list(map(kernel.number, found))

    def choices(played: Value, block: Value, aheads: Iterable[Any], way: int = 0) -> list[list[Value]]:
        """Learn from the rounds that lie so far ahead of those `played`, and give what is `choosing` in each."""
        rounds = []
        for ahead in aheads:
            row = kept_at(played) + ahead
            given = {at: kept[row + column[at] * lanes] for at in staged}
            rounds.append(given | {at: state[k].value for at, k in lane_states.items()})
            assign(lane_slots, values(learning[way], first, block, given))
        found = evaluate_abreast(steps, choosing[way], partial(read, first, block), arithmetic, rounds)
        return [list(map(kernel.number, each)) for each in found]

    def factors_of_points(block: Value, rounds: Value) -> Iterator[list[Value]]:
        abreast = ROUNDS_ABREAST if len(record.steps) >= LONG_RULE else 1
        last_few = rounds & (-abreast if abreast > 1 else 0)
        for begin, end, together in [(0, last_few, abreast)] * (abreast > 1) + [(last_few, rounds, 1)]:
            with kernel.loop(end, begin, together) as played:
                yield from choices(played, block, range(together))

    def factors_of_draws(block: Value, rounds: Value) -> Iterator[list[Value]]:
        with kernel.loop(rounds, step=ROUNDS_A_DIVISION) as played:
            above, below = (kernel.variable(kernel.vector(1)) for _ in range(2))
            with kernel.loop(minimum(rounds - played, ROUNDS_A_DIVISION)) as ahead:
                taken = (
                    kept[kept_at(played) + ahead + column[which] * lanes] if by_choice else kernel.constant(0)
                )
                for way in kernel.cases(taken.cast(np.int64), len(ways)):
                    ((chosen, total),) = choices(played, block, [ahead], way)
                    above.value, below.value = above.value * chosen, below.value * total
            yield [above.value, below.value]

    def count_in(product: _Product, sound: Variable, above: Value, below: Value, *lightest: Value) -> None:
        chance = (above / below).spread()
        if real is np.float64:
            sound.value &= reduce(operator.and_, [each >= 0 for each in (chance, *lightest)])
        else:
            tiny = LEAST_CHANCE[real]
            sound.value &= (below > tiny) & (below < 1 / tiny)
            sound.value &= minimum(above, chance) >= where(kernel.integer("strict") > 0, tiny, 0.0)
        product.times(maximum(chance, LEAST_CHANCE[real]))
        if lightest:
            product.exponent.value = where(chance > 0, product.exponent.value, IMPOSSIBLE[real])

    def kept_at(played: Value) -> Value:
        """Where a round's first number is kept. The layout is (block of rounds, column, round)."""
        return (played & -lanes) * len(column) + (played & lanes - 1)

    def assign(slots: list[int], new: list[Value]) -> None:
        for k, value in zip(slots, new, strict=True):
            state[k].value = value

    with (
        without_subnormals(kernel),
        kernel.loop(count) as position,
        kernel.loop(kernel.integer("points")) as point,
    ):
        first_block, blocks = (kernel.scalars("blocks")[point * 2 + k] for k in (0, 1))
        history = kernel.scalars("wanted")[position]
        first, stop = (kernel.scalars("starts")[history + k] for k in (0, 1))
        assign(other_slots, values([start[k] for k in other_slots], first))
        with kernel.loop(where(point > 0, first, stop) if same_for_all_points else stop, first) as round_:
            found = values([*first_pass, *(update[k] for k in other_slots)], round_)
            for k in range(len(first_pass)):
                kept[kept_at(round_ - first) + k * lanes] = found[k]
            assign(other_slots, found[len(first_pass) :])
        if second_pass:
            across = kernel.rows("staged")
            with kernel.loop(stop - first + (lanes - 1) >> lanes.bit_length() - 1) as some:
                given = {at: across[some * len(column) + column[at]] for at in first_pass}
                for at, value in zip(second_pass, values(second_pass, first, given=given), strict=True):
                    across[some * len(column) + column[at]] = value

        mean = _Product(kernel, real, 0, IMPOSSIBLE[real])
        with kernel.loop(blocks, first_block) as block:
            assign(lane_slots, values([start[k] for k in lane_slots], first, block))
            product, sound = _Product(kernel, real, 1, 0), kernel.variable(kernel.vector(1, bool))
            for factor in (factors_of_draws if drawn else factors_of_points)(block, stop - first):
                count_in(product, sound, *factor)
            product.fraction.value = where(sound.value, product.fraction.value, np.nan)
            if drawn:
                mean.add(product, kernel.rows("masses")[block])
            else:
                product.write(position * blocks + block)
        if drawn:
            mean.write_sum(point * count + position)
    return kernel.compile(), len(column)


def _arguments(real: type) -> dict[str, Any]:
    return {
        **dict.fromkeys(("count", "points", "strict"), int),
        **dict.fromkeys(("table", "cases", "parameters", "masses", "staged", "fractions"), real),
        **dict.fromkeys(("wanted", "starts", "blocks"), np.int64),
        "exponents": layout(real).word,
        "rows": np.int32,
    }


class _Product:
    """fraction * 2^exponent, which cannot underflow."""

    def __init__(self, kernel: Kernel, real: type, fraction: float, exponent: int) -> None:
        self.kernel, self._layout = kernel, layout(real)
        self.fraction = kernel.variable(kernel.vector(fraction))
        self.exponent = kernel.variable(kernel.vector(exponent, self._layout.word))

    def times(self, factor: Value) -> None:
        real, word, fraction_bits, bias = self._layout
        bits = (self.fraction.value * factor).bits_as(word)
        self.exponent.value += (bits >> fraction_bits) - bias
        self.fraction.value = (bits & 2**fraction_bits - 1 | bias << fraction_bits).bits_as(real)

    def _power_of_two(self, exponent: Value) -> Value:
        real, _, fraction_bits, bias = self._layout
        return (maximum(exponent + bias, 0) << fraction_bits).bits_as(real)

    def add(self, other: "_Product", mass: Value) -> None:
        top = maximum(self.exponent.value, other.exponent.value)
        own, added = (
            each.fraction.value * self._power_of_two(each.exponent.value - top) for each in (self, other)
        )
        self.fraction.value, self.exponent.value = own + added * mass, top

    def write_sum(self, place: Value) -> None:
        """The sum of the lanes, as a single number."""
        top = self.exponent.value.folded(maximum)
        terms = self.fraction.value * self._power_of_two(self.exponent.value - top)
        self.kernel.scalars("fractions")[place] = terms.folded(operator.add)
        self.kernel.scalars("exponents")[place] = top

    def write(self, row: Value) -> None:
        self.kernel.rows("fractions")[row], self.kernel.rows("exponents")[row] = (
            self.fraction.value,
            self.exponent.value,
        )
