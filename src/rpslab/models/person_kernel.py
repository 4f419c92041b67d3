"""The likelihood of each player's choices at parameters of her own, for several cases side by side.

It is what a sampler calls many thousand times, so it runs in float32 where the model's arithmetic allows.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rpslab.models.record import Record
from rpslab.models.scoring import Histories, columns
from rpslab.runtime.lane_maths import exp, log, operations, relative_exponentials
from rpslab.runtime.lanes import Kernel, Value, compiled_once, maximum, where, without_subnormals
from rpslab.runtime.tape import evaluate

LANES = 16
LEAST_CHANCE = 1e-30


class PersonScorer:
    """Scores the `wanted` histories, each so many `times`, for the player who is its `owner`.

    A call reads `inputs` (input, player, lane) as they then are: the parameters, then the uniforms of a random start.
    """

    def __init__(
        self,
        record: Record,
        histories: Histories,
        wanted: NDArray,
        times: NDArray,
        owners: NDArray,
        inputs: NDArray[np.float32],
    ) -> None:
        self._record, self._table = record, histories.table
        self._arguments: dict[str, Any] = {
            **histories._asdict(),
            "count": len(wanted),
            "players": inputs.shape[1],
            "wanted": wanted.astype(np.int64),
            "times": times.astype(float),
            "owners": owners.astype(np.int64),
            "inputs": inputs,
            "logs": np.empty(inputs.shape[1:]),
        }
        self._work_in(np.float32)

    def __call__(self) -> NDArray:
        """Log-likelihoods (player, lane), which are -inf where the chances are unsound."""
        (logs := self._arguments["logs"]).fill(0)
        self._run()
        if self._real is np.float32 and logs.min() == -np.inf:  # perhaps only an overflow
            self._work_in(np.float64)
            return self()
        return logs.copy()

    def _work_in(self, real: type) -> None:
        bind = _compiled(self._record, bool(self._table[:, 0].all()), real)
        self._real, self._run = (
            real,
            bind(**self._arguments | {"table": self._table.astype(real, copy=False)}),
        )


@compiled_once
def _compiled(record: Record, always_teaches: bool, real: type) -> Callable[..., Callable[[], None]]:
    kernel = Kernel(
        LANES,
        real,
        {
            **dict.fromkeys(("count", "players"), int),
            **dict.fromkeys(("times", "logs"), np.float64),
            **dict.fromkeys(("wanted", "owners", "starts"), np.int64),
            "rows": np.int32,
            "table": real,
            "inputs": np.float32,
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
            return inputs[k + parameters * (name == "uniform")]
        row = kernel.scalars("rows")[round_].cast(np.int64)
        return kernel.scalars("table")[row * len(table_columns) + table_columns.index((name, k))]

    def values(wanted: list[int]) -> list[Value]:
        return [kernel.number(each) for each in evaluate(record.steps, wanted, read, operations(kernel))]

    with without_subnormals(kernel), kernel.loop(kernel.integer("count")) as position:
        history, owner = (kernel.scalars(name)[position] for name in ("wanted", "owners"))
        inputs = [
            kernel.rows("inputs")[kernel.integer("players") * k + owner].cast(real)
            for k in range(parameters + record.draws)
        ]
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
        total = doublings.value.cast(np.float64) * math.log(2) + log(fraction.value).cast(np.float64)
        kernel.rows("logs")[owner] += where(sound.value, total * kernel.scalars("times")[position], -np.inf)
    return kernel.compile_to_bind()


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
