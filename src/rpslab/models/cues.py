"""Models that are a logit of weighted *cues*: their parameters only multiply numbers that the play alone fixes.

The record shows whether a model is one. If so, its states need be followed only once, however often it is scored.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.models.parameters import Parameter
from rpslab.models.record import Record
from rpslab.models.scoring import Histories, columns
from rpslab.runtime.lane_maths import operations
from rpslab.runtime.lanes import Kernel, Value, compiled_once
from rpslab.runtime.tape import Step, Tape, evaluate

ARGUMENTS = {
    "count": int,
    **dict.fromkeys(("table", "state", "cues"), np.float64),
    "starts": np.int64,
    "rows": np.int32,
}


class _NotLinear(Exception):
    pass


class _Split(NamedTuple):
    """A record rewritten without parameters. `cues` lists each action's constant, then its factor of each one."""

    steps: tuple[Step, ...]
    start: list[int]
    update: list[int]
    cues: list[int]


def weighs_cues(record: Record) -> bool:
    """A model that looks back one round is left out, since its few distinct rounds are quicker still."""
    return record.remembers and _split(record) is not None


def cues_of(record: Record, histories: Histories) -> NDArray:
    """(round, action, 1 + parameter). Log-odds are the first number plus the others times the parameters."""
    first, stop = histories.starts[[0, -1]]
    cues = np.empty((stop - first, len(record.weights), 1 + len(record.parameters)))
    _compiled(record)(
        **histories._asdict(), count=len(histories.starts) - 1, state=np.empty(len(record.start)), cues=cues
    )
    return cues


@lru_cache(maxsize=256)
def _split(record: Record) -> _Split | None:
    if record.scale is None or record.draws or record.levels or not record.parameters:
        return None
    if not all(isinstance(p, Parameter) and not p.log for p in record.parameters):
        return None
    tape = Tape()

    # A value that depends on the parameters is a dict: its constant under -1, and its factor of each one.
    def inputs(name: str, k: int) -> Any:
        return {k: 1} if name == "parameter" else tape.input(name, k)

    def terms(value: Any) -> dict[int, Any]:
        return value if isinstance(value, dict) else {-1: value}

    def apply(operation: str, *values: Any) -> Any:
        weighted = [isinstance(value, dict) for value in values]
        if not any(weighted):
            return tape.apply(operation, *values)
        if operation in ("add", "sub"):
            linear = [True, True]
        elif (operation, *weighted[:1]) == ("select", False):
            linear = [False, True, True]
        elif (operation, *weighted) in (("mul", True, False), ("mul", False, True), ("div", True, False)):
            linear = weighted
        else:
            raise _NotLinear
        return {
            k: tape.apply(
                operation, *(terms(x).get(k, 0) if on else x for x, on in zip(values, linear, strict=True))
            )
            for k in sorted(set().union(*(terms(x) for x, on in zip(values, linear, strict=True) if on)))
        }

    try:
        wanted = [*record.start, *record.update, *record.choosing]
        found = evaluate(
            record.steps, wanted, inputs, {name: partial(apply, name) for name in tape.operations}
        )
        states, (*weights, scale) = found[: 2 * len(record.start)], found[2 * len(record.start) :]
        exponents = [terms(apply("mul", scale, weight)) for weight in weights]
    except _NotLinear:
        return None
    if any(isinstance(value, dict) for value in states):
        return None
    cues = [each.get(k, 0) for each in exponents for k in range(-1, len(record.parameters))]
    start, update, placed = (
        [tape.number(value).at for value in part]
        for part in (states[: len(record.start)], states[len(record.start) :], cues)
    )
    return _Split(tuple(tape.steps), start, update, placed)


@compiled_once
def _compiled(record: Record) -> Callable[..., None]:
    split, table_columns = _split(record), columns(record)
    assert split is not None
    kernel = Kernel(1, np.float64, ARGUMENTS, light=True)
    # The state stays in memory: it is far larger than the registers, and shuffling it there is slow to compile.
    state, starts, cues = map(kernel.scalars, ("state", "starts", "cues"))

    def reader(round_: Value) -> Callable[[str, int], Value]:
        row = kernel.scalars("rows")[round_].cast(np.int64) * len(table_columns)
        return lambda name, k: (
            state[k] if name == "state" else kernel.scalars("table")[row + table_columns.index((name, k))]
        )

    def values(wanted: list[int], round_: Value) -> list[Value]:
        return list(map(kernel.number, evaluate(split.steps, wanted, reader(round_), operations(kernel))))

    with kernel.loop(kernel.integer("count")) as history:
        for k, value in enumerate(values(split.start, starts[history])):
            state[k] = value
        with kernel.loop(starts[history + 1], starts[history]) as round_:
            found, row = values([*split.cues, *split.update], round_), (round_ - starts[0]) * len(split.cues)
            for k in range(len(split.cues)):
                cues[row + k] = found[k]
            with kernel.loop(reader(round_)("teaches", 0).cast(np.int64)):
                for k, value in enumerate(found[len(split.cues) :]):
                    state[k] = value
    return kernel.compile()
