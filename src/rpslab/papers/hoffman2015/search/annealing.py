"""The search's inner loop: small changes to sessions, kept if they bring the approximations nearer their ranges."""

import numpy as np
from numpy.typing import NDArray

from rpslab.papers.hoffman2015.design import PERIODS, PLAYERS
from rpslab.papers.hoffman2015.search.approximations import VALUES, Blocks, approximate, measure
from rpslab.papers.hoffman2015.search.sums import (
    COLUMNS,
    SAME,
    WAYS,
    Tables,
    add_choices,
    add_period,
    sum_after_centre,
)
from rpslab.runtime.compiled import kernel

# Kinds of change.
SWITCH = 0  # players switch action in one period or two, which changes the counts
REARRANGE = 1  # the counts of a period are permuted, or two periods trade theirs; no mean distance changes
EXCHANGE = 2  # two players exchange their choices, and the counts stay
#: What any miss costs, on top of its size.
MISS = 0.5


def anneal(
    sessions: tuple, origins: tuple, tables: Tables, blocks: Blocks, draws: NDArray, heat: tuple
) -> None:
    """Tries a change for each row of uniform `draws` until no block misses.

    `sessions` is (sums, states, choices), and `origins` the states and choices to stay near. `heat` is the
    first and the last temperature, the price of moving one choice from its origin, and the kind of change.
    """
    values = approximate(sessions[0], blocks)
    misses = np.maximum(blocks.low - values, values - blocks.high)
    costs = np.where(misses > 0, MISS + np.maximum(misses, 0) * blocks.weight, 0).sum(axis=1)
    _anneal(*sessions, *origins, tables, blocks, draws, *heat, values, costs, costs.copy(), np.empty(COLUMNS))


@kernel(_nrt=False)
def _anneal(
    sums: NDArray,
    states: NDArray,
    choices: NDArray,
    first_states: NDArray,
    first_choices: NDArray,
    tables: Tables,
    blocks: Blocks,
    draws: NDArray,
    hottest: float,
    coldest: float,
    price: float,
    kind: int,
    values: NDArray,
    costs: NDArray,
    new_costs: NDArray,
    kept: NDArray,
) -> None:
    """The last four are working space, since nothing here may allocate."""
    aim = 0
    for tried in range(len(draws)):
        # Each try goes to a session of the next block that misses.
        for _ in range(len(costs)):
            aim = aim + 1 if aim + 1 < len(costs) else 0
            if costs[aim] > 0:
                break
        if costs[aim] == 0:
            return
        session = blocks.sessions[aim, int(draws[tried, 0] * blocks.recipes[aim, 3])]
        t, u = int(draws[tried, 1] * PERIODS), int(draws[tried, 2] * PERIODS)
        way = int(draws[tried, 3] * 12 * PLAYERS**2)
        own, path, played, game = sums[session], states[session], choices[session], tables.games[session]
        old_t, old_u = path[t], path[u]
        new_t, new_u, one, other = old_t, old_u, way % PLAYERS, way // PLAYERS % PLAYERS
        x, y = played[t, one], played[t, other]
        if kind == SWITCH:
            new_t = tables.switched[old_t, way % WAYS]
            if t != u and way // WAYS**2 % 3:  # two at once can change L2 and leave L1
                new_u = tables.switched[old_u, way // WAYS % WAYS]
        elif kind == REARRANGE and (way % 12 < 6 or t == u):
            new_t = tables.permuted[old_t, way % 6]
        elif kind == REARRANGE:
            new_t, new_u = tables.aligned[old_u, old_t], tables.aligned[old_t, old_u]
        if x == y if kind == EXCHANGE else new_t == old_t:
            continue
        for column in range(COLUMNS):
            kept[column] = own[column]

        # Each of the two parts of a change takes away the rows that it touches, and then adds them anew.
        moved = 0
        for step in range(4):
            second, sign = step >= 2, 1.0 if step % 2 else -1.0
            if kind == EXCHANGE:
                player = other if second else one
                if sign > 0:
                    played[t, player] = x if second else y
                moved += int(sign) * (played[t, player] != first_choices[session, t, player])
                for later in range(t, min(t + 3, PERIODS)):
                    add_choices(own, tables, game, path, played, later, player, player + 1, sign)
            elif not second or new_u != old_u:
                period = u if second else t
                if sign > 0:
                    path[period] = new_u if second else new_t
                moved += int(sign) * tables.apart[first_states[session, period], path[period]]
                for later in range(period, min(period + 4, PERIODS)):
                    add_period(own, tables, game, path, later, sign)
        sum_after_centre(own, tables.distances, path)

        temperature = hottest + (coldest - hottest) * tried / len(draws)
        allowed = -temperature * np.log(draws[tried, 4] + SAME) - price * moved
        entered = blocks.entered[session, 1 : 1 + blocks.entered[session, 0]]
        for block in entered:
            allowed += costs[block]
        for block in entered:
            if allowed < 0:
                break
            measure(sums, blocks.recipes, blocks.sessions, block, values)
            cost = 0.0
            for k in range(VALUES):
                miss = max(blocks.low[block, k] - values[block, k], values[block, k] - blocks.high[block, k])
                if miss > 0:
                    cost += MISS + miss * blocks.weight[block, k]
            new_costs[block], allowed = cost, allowed - cost
        if allowed >= 0:
            for block in entered:
                costs[block] = new_costs[block]
            continue
        for column in range(COLUMNS):
            own[column] = kept[column]
        path[t], path[u], played[t, one], played[t, other] = old_t, old_u, x, y
