"""What holds of any 30 complete sessions of the design, so that printed numbers that break it cannot all be right.

No proof here rests on a model of play. Each allows for rounding, and is silent where a cell that it needs is absent.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rpslab.analysis.nash import METRICS
from rpslab.papers.hoffman2015.batch import Batch
from rpslab.papers.hoffman2015.design import FEEDBACKS, PERIODS, PLAYERS, SESSIONS, TREATMENTS
from rpslab.papers.hoffman2015.transcript import is_p_value
from rpslab.states import all_states, from_centre, mode

SLACK = 1e-9
STATES = all_states(PLAYERS)
SQUARES = np.square(from_centre(STATES)).sum(axis=-1)
LAGGED = SESSIONS * (PERIODS - 1)


class Proof(NamedTuple):
    #: The number that the proof is about. The slip may be in any of the `others`.
    id: str
    others: tuple[str, ...]
    reason: str
    #: For each paper.
    broken: NDArray[np.bool_]


def proofs(batch: Batch) -> Iterator[Proof]:
    for id, value in batch.value.items():
        low, high = limits(id)
        yield Proof(id, (), "is not a number", batch.unreadable[id])
        yield Proof(id, (), f"must lie from {low:g} to {high:g}", outside(batch, id, low, high))
        if id.startswith("table") and id.endswith("-n"):
            unit, what = (3, "strategies") if id.startswith("table-s4") else (PLAYERS, "players")
            yield Proof(id, (), f"is no multiple of the {unit} {what}", value % unit > 0)
    for id, (parts, least, most) in means(batch).items():
        yield Proof(id, parts, "is not the mean of its five sessions", outside(batch, id, least, most))
    for feedback, a in TREATMENTS:
        name = f"{feedback}-{a:g}"
        yield from _mixtures(batch, name)
        yield from _modes(batch, name)
        yield from _r2(batch, name)


def outside(batch: Batch, id: str, low: NDArray | float, high: NDArray | float) -> NDArray[np.bool_]:
    """Whether no value from `low` to `high` would be printed as the cell is."""
    least, most = batch.ends(id)
    return (most < low - SLACK) | (least > high + SLACK)


def limits(id: str) -> tuple[float, float]:
    """The least and the most that a number can be, whatever the others are."""
    if is_p_value(id) or id.endswith("-r2"):
        return 0, 1
    if id.startswith("table-s4-1") and id.endswith("-n"):
        return 3 * LAGGED, 3 * LAGGED
    if id.startswith("table-s2-1") and id.endswith("-n"):
        return PLAYERS * LAGGED, PLAYERS * SESSIONS * PERIODS  # without period 1, or with it
    if id.endswith("-n"):
        return 0, LAGGED * {"s2": PLAYERS, "s3": 3 * PLAYERS, "s4": 3}[id.split("-")[1]]
    if "-n-" in id:
        sessions = 2 * len(FEEDBACKS) * SESSIONS
        return sessions if id.startswith("figure-s2") else 0, sessions
    if id.endswith("-periods"):
        return 0, LAGGED
    if id.startswith(("table-s1", "figure")):
        return 0, _furthest(id.rpartition("-")[2] if id.startswith("table") else "l1")
    return -np.inf, np.inf


@cache
def _furthest(metric: str) -> float:
    return float(METRICS[metric](STATES).max())


def means(batch: Batch) -> dict[str, tuple[tuple[str, ...], NDArray, NDArray]]:
    """For each cell of Table S1's "all" rows: its sessions' cells, and the least and most that their mean can be."""
    found = {}
    for id in (id for id in batch.value if "-all-" in id):
        parts = tuple(id.replace("-all-", f"-{k + 1}-") for k in range(SESSIONS))
        mean = np.mean([batch.value[part] for part in parts], axis=0)
        # A mean of 100 whole numbers has two decimals, so a session's L1 is not rounded.
        half = 0 if id.endswith("l1") else np.mean([batch.half[part] for part in parts], axis=0)
        found[id] = parts, mean - half, mean + half
    return found


@cache
def _faces() -> NDArray:
    from scipy.spatial import ConvexHull  # slow to import

    return ConvexHull(np.column_stack([metric(STATES) for metric in METRICS.values()])).equations


def _mixtures(batch: Batch, name: str) -> Iterator[Proof]:
    """A session's three means average those of states, so they lie in the states' convex hull."""
    normals, offsets = _faces()[:, :-1], _faces()[:, -1:]
    for session in range(SESSIONS):
        l1, l2, likelihood = ids = [f"table-s1-{name}-{session + 1}-{metric}" for metric in METRICS]
        beyond = normals @ [batch.value[id] for id in ids] + offsets
        rounding = np.abs(normals) @ [batch.half[id] for id in ids]
        reason = "fits no 100 states together with its L1 and likelihood"
        yield Proof(l2, (l1, likelihood), reason, (beyond > rounding + SLACK).any(axis=0))


def _modes(batch: Batch, name: str) -> Iterator[Proof]:
    """Row 2 of Table S4 needs a single mode in two periods running, and that of Table S3 in three."""
    pairs, triples = (f"table-{table}-2-{name}-n" for table in ("s4", "s3"))
    broken = batch.value[triples] > PLAYERS * batch.value[pairs]
    yield Proof(triples, (pairs,), "needs more periods with a single mode than Table S4 has", broken)


def _r2(batch: Batch, name: str) -> Iterator[Proof]:
    """R2 is exactly (own^2 + beaten^2 - own beaten) B / A.

    B and A are the sums of squared distances from the centre over the earlier and the later period of each pair.
    Most periods are in both sums, which bounds the ratio.
    """
    l1, n = f"table-s1-{name}-all-l1", f"table-s4-2-{name}-n"
    # Row 1: each sum lacks one period of each session, and a state's square is at least 1.5 L1^2.
    total = SESSIONS * PERIODS * 1.5 * np.maximum(batch.ends(l1)[0], SLACK) ** 2
    shared = np.maximum(1 - SESSIONS * SQUARES.max() / total, SLACK)
    earlier, only_later = row_2_sums(batch.value[n])
    ratios = {1: (l1, shared, 1 / shared), 2: (n, earlier / (earlier + only_later), 1 / SLACK**2)}
    for row, (other, least, most) in ratios.items():
        own, beaten, r2 = (f"table-s4-{row}-{name}-{part}" for part in ("own", "beaten", "r2"))
        # The root is a norm of the two coefficients, so rounding moves it by at most the sum of their halves.
        root = np.sqrt(plain_r2(batch.value[own], batch.value[beaten]))
        moved = batch.half[own] + batch.half[beaten]
        broken = outside(batch, r2, np.maximum(root - moved, 0) ** 2 * least, (root + moved) ** 2 * most)
        yield Proof(r2, (own, beaten, other), "cannot go with its two coefficients", broken)


def row_2_sums(n: ArrayLike) -> tuple[NDArray, NDArray]:
    """With `n` rows in Table S4's row 2: the least that B can be, and the most by which A can exceed it.

    An earlier period has a single mode. A later one is missing from B only if it ends a run of such periods, by a tie
    or by being the session's last. A run and its tie take two periods more than the run has pairs.
    """
    pairs, tied = np.asarray(n) / 3, mode(STATES) < 0
    runs = np.maximum(SESSIONS * PERIODS - pairs, 0) / 2
    return pairs * SQUARES[~tied].min(), runs * SQUARES[tied].max() + SESSIONS * SQUARES.max()


def plain_r2(own: Any, beaten: Any) -> Any:
    """Table S4's R2 if its regressors and outcome vary alike. Three centred counts have correlation -1/2."""
    return own**2 + beaten**2 - own * beaten
