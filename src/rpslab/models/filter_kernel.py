"""Takes whole groups a few rounds further, each from a stored state, so that a filter can branch their histories.

The lanes hold draws of the random start. A *case* is one history of one group. Float32 would not do here: a
draw can fall further behind than that can hold, and later come to matter.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rpslab.models.record import Record, reached
from rpslab.models.scoring import columns, scoring
from rpslab.runtime.lane_maths import operations
from rpslab.runtime.lanes import Kernel, Value, compiled_once, maximum, where
from rpslab.runtime.tape import evaluate

LANES = 32
#: A stretch has at most so many rounds, and no chance counts as less than this, so its product cannot underflow.
LONGEST_STRETCH, LEAST_CHANCE = 16, 1e-18
ARGUMENTS = {
    **dict.fromkeys(("count", "players", "periods"), int),
    **dict.fromkeys(("table", "parameters", "uniforms", "masses", "totals"), np.float64),
    **dict.fromkeys(("old_lanes", "old_singles", "new_lanes", "new_singles"), np.float64),
    **dict.fromkeys(("parents", "groups", "firsts", "stops", "shifts"), np.int64),
    "rows": np.int32,
}


class Cases:
    """`rows` (group, player, period) point into `table`, which is as in `Histories`. `draws` are `LANES` starts.

    At first there is one case, in which nothing has been played. There is room for so many at `most`.
    """

    def __init__(
        self,
        record: Record,
        table: NDArray,
        rows: NDArray,
        point: NDArray,
        draws: tuple[NDArray, NDArray],
        most: int,
    ) -> None:
        self._kernel, lanes, singles = _compiled(record, bool(table[:, 0].all()))
        _, players, periods = rows.shape
        self._fixed = {
            "table": table,
            "rows": rows,
            "players": players,
            "periods": periods,
            "parameters": point,
        }
        self._fixed |= {"uniforms": draws[0], "masses": draws[1]}
        self._lanes = [np.empty((most, players, lanes, LANES)) for _ in range(2)]
        self._singles = [np.empty((most, players, singles)) for _ in range(2)]
        self._totals = np.empty((most, players))

    def advance(
        self, parents: NDArray, groups: NDArray, firsts: NDArray, stops: NDArray, shifts: NDArray
    ) -> NDArray:
        """Replace the cases by new ones, and give the log-chance of the choices that each has just made.

        Each goes on from its parent through the periods from `firsts` to `stops`. In the first of these, its rows
        are moved by `shifts`. One that begins at period 0 starts afresh.
        """
        self._lanes.reverse()
        self._singles.reverse()
        self._kernel(
            **self._fixed,
            **dict(zip(("old_lanes", "new_lanes"), self._lanes, strict=True)),
            **dict(zip(("old_singles", "new_singles"), self._singles, strict=True)),
            count=len(parents),
            totals=self._totals,
            parents=parents,
            groups=groups,
            firsts=firsts,
            stops=stops,
            shifts=shifts,
        )
        return np.log(self._totals[: len(parents)]).sum(axis=1)


@compiled_once
def _compiled(record: Record, always_teaches: bool) -> tuple[Callable[..., None], int, int]:
    """The kernel, and how many rows of lanes and single numbers it keeps for a player. The first row is weights."""
    steps, start, update, chosen, total, *_ = scoring(record, always_teaches)
    kernel, table_columns = Kernel(LANES, np.float64, ARGUMENTS, light=True), columns(record)
    drawn = reached(steps, start, update, {"uniform"})
    wide = [bool(drawn.intersection(sources)) for sources in zip(start, update, strict=True)]
    changing = [k for k, at in enumerate(update) if steps[at] != ("input", "state", k)]
    places = [("lanes", k) for k in changing if wide[k]], [("singles", k) for k in changing if not wide[k]]
    widths = {"lanes": 1 + len(places[0]), "singles": len(places[1])}
    state = [kernel.variable(kernel.vector(0) if each else kernel.constant(0)) for each in wide]
    players, weight = kernel.integer("players"), kernel.variable(kernel.vector(0))

    def values(wanted: list[int], row: Value) -> list[Value]:
        def inputs(name: str, k: int) -> Value:
            if name == "state":
                return state[k].value
            if name in ("uniform", "parameter"):
                return (kernel.rows("uniforms") if name == "uniform" else kernel.scalars("parameters"))[k]
            return kernel.scalars("table")[row * len(table_columns) + table_columns.index((name, k))]

        return [kernel.number(each) for each in evaluate(steps, wanted, inputs, operations(kernel))]

    def stored(age: str, seat: Value) -> list[tuple[Any, Any, Value]]:
        """Each variable that lasts, with its array and position."""
        lanes, singles = kernel.rows(f"{age}_lanes"), kernel.scalars(f"{age}_singles")
        in_lanes, alone = [weight, *(state[k] for _, k in places[0])], [state[k] for _, k in places[1]]
        return [(each, lanes, seat * widths["lanes"] + k) for k, each in enumerate(in_lanes)] + [
            (each, singles, seat * widths["singles"] + k) for k, each in enumerate(alone)
        ]

    with kernel.loop(kernel.integer("count")) as case:
        parent, group, first, stop, shift = (
            kernel.scalars(name)[case] for name in ("parents", "groups", "firsts", "stops", "shifts")
        )
        periods = kernel.integer("periods")
        starts = values(start, kernel.scalars("rows")[group * players * periods].cast(np.int64))
        with kernel.loop(players) as player:
            weight.value = kernel.rows("masses")[0]
            for variable, value in zip(state, starts, strict=True):
                variable.value = value
            with kernel.loop(where(first > 0, kernel.constant(1, np.int64), 0)):
                for variable, array, at in stored("old", parent * players + player):
                    variable.value = array[at]
            with kernel.loop(stop, first) as period:
                row = kernel.scalars("rows")[(group * players + player) * periods + period].cast(np.int64)
                above, below, *new = values([chosen, total, *update], row + where(period > first, 0, shift))
                weight.value = weight.value * maximum(above / below, LEAST_CHANCE)
                for variable, value in zip(state, new, strict=True):
                    variable.value = value
            kernel.scalars("totals")[case * players + player] = total_weight = weight.value.folded(
                operator.add
            )
            weight.value = weight.value * (1 / total_weight)
            for variable, array, at in stored("new", case * players + player):
                array[at] = variable.value
    return kernel.compile(), widths["lanes"], widths["singles"]
