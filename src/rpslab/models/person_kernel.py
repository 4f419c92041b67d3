"""The likelihood of each player's choices at parameters of her own, for several cases side by side.

It is what a sampler calls many thousand times, so it runs in float32 where the model's arithmetic allows.
"""

import operator
from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from rpslab.models.record import Record
from rpslab.models.scoring import Histories, columns
from rpslab.runtime.lane_maths import exp, operations, relative_exponentials
from rpslab.runtime.lanes import Kernel, Value, compiled_once, maximum, where
from rpslab.runtime.tape import evaluate

LANES = 16
LEAST_CHANCE = 1e-30


class PersonScorer:
    """Scores the `wanted` histories, each at the inputs of the player who is its `owner`."""

    def __init__(self, record: Record, histories: Histories, wanted: NDArray, owners: NDArray) -> None:
        self.record, self._always_teaches = record, bool(histories.table[:, 0].all())
        self._table = histories.table
        self._fixed = {
            **histories._asdict(),
            "count": len(wanted),
            "wanted": wanted.astype(np.int64),
            "owners": owners.astype(np.int64),
        }
        self._work_in(np.float32)

    def __call__(self, inputs: NDArray) -> NDArray:
        """(history, lane), from (input, player, lane): the parameters, then the uniforms of a random start.

        NaN marks unsound chances.
        """
        shape = self._fixed["count"], LANES
        fractions, doublings = np.empty(shape, self._real), np.empty(shape, self._real)
        self._kernel(
            **self._fixed,
            players=inputs.shape[1],
            inputs=np.ascontiguousarray(inputs, self._real),
            fractions=fractions,
            doublings=doublings,
        )
        logs = np.log(fractions) + np.log(2) * doublings
        if self._real is np.float32 and np.isnan(logs.sum()):  # perhaps only an overflow
            self._work_in(np.float64)
            return self(inputs)
        return logs

    def _work_in(self, real: type) -> None:
        self._real, self._kernel = real, _compiled(self.record, self._always_teaches, real)
        self._fixed["table"] = self._table.astype(real, copy=False)


@compiled_once
def _compiled(record: Record, always_teaches: bool, real: type) -> Callable[..., None]:
    kernel = Kernel(
        LANES,
        real,
        {
            **dict.fromkeys(("count", "players"), int),
            **dict.fromkeys(("table", "inputs", "fractions", "doublings"), real),
            **dict.fromkeys(("wanted", "owners", "starts"), np.int64),
            "rows": np.int32,
        },
    )
    table_columns, parameters = columns(record), len(record.flat(record.checked({})))
    varying = record.depending_on({"parameter", "uniform"})
    state = [
        kernel.variable(kernel.vector(0) if varying.intersection(sources) else kernel.constant(0))
        for sources in zip(record.start, record.update, strict=True)
    ]
    word, bits = (np.int32, 23) if real is np.float32 else (np.int64, 52)
    bias = np.finfo(real).maxexp - 1

    def read(name: str, k: int) -> Value:
        if name == "state":
            return state[k].value
        if name in ("parameter", "uniform"):
            return kernel.rows("inputs")[
                kernel.integer("players") * (k + parameters * (name == "uniform")) + owner
            ]
        row = kernel.scalars("rows")[round_].cast(np.int64)
        return kernel.scalars("table")[row * len(table_columns) + table_columns.index((name, k))]

    def values(wanted: list[int]) -> list[Value]:
        return [kernel.number(each) for each in evaluate(record.steps, wanted, read, operations(kernel))]

    with kernel.loop(kernel.integer("count")) as position:
        history, owner = (kernel.scalars(name)[position] for name in ("wanted", "owners"))
        round_, stop = (kernel.scalars("starts")[history + k] for k in (0, 1))
        for slot, value in zip(state, values([*record.start]), strict=True):
            slot.value = value
        fraction, doublings = kernel.variable(kernel.vector(1)), kernel.variable(kernel.vector(0, word))
        sound = kernel.variable(kernel.vector(1, bool))
        with kernel.loop(stop, round_) as round_:
            found = values([*record.update, *record.choosing])
            weights, fine = _weights(record, [each.spread() for each in found[len(state) :]], real)
            chosen = reduce(operator.add, (read("scored", k) * each for k, each in enumerate(weights)))
            chance = chosen / reduce(operator.add, weights)
            sound.value &= fine & (chance >= 0)
            product = (fraction.value * maximum(chance, LEAST_CHANCE)).bits_as(word)
            doublings.value += (product >> bits) - bias
            fraction.value = (product & 2**bits - 1 | bias << bits).bits_as(real)
            for slot, new in zip(state, found, strict=False):
                slot.value = new if always_teaches else where(read("teaches", 0), new, slot.value)
        kernel.rows("fractions")[position] = where(sound.value, fraction.value, np.nan)
        kernel.rows("doublings")[position] = doublings.value.cast(real)
    return kernel.compile()


def _weights(record: Record, choosing: list[Value], real: type) -> tuple[list[Value], Value]:
    """Numbers in proportion to the chances, and where they are sound."""
    if record.scale is None:
        return choosing, reduce(operator.and_, ((each >= 0) & (each < np.inf) for each in choosing))
    *values, scale = choosing
    if real is np.float32:
        weights, sound = relative_exponentials(values, scale)
        return weights, sound & (scale < np.inf)
    best = reduce(maximum, values)
    return [exp(scale * (value - best)) for value in values], scale >= 0
