"""Which other printed numbers bear on each number. The calibration finds out how closely."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from rpslab.analysis.nash import METRICS
from rpslab.analysis.regressions import TERMS
from rpslab.papers.hoffman2015.design import FEEDBACKS, SESSIONS, TREATMENTS, WIN_PAYOFFS
from rpslab.papers.hoffman2015.numbers import POOLED
from rpslab.papers.hoffman2015.proofs import plain_r2
from rpslab.stats.two_sample import mann_whitney

Values = Mapping[str, NDArray]
#: Added to an estimate's size before its logarithm is taken, since it may be printed as zero.
SMALL = {"s2": 0.005, "s3": 0.0005, "s4": 0.005}


class Relation(NamedTuple):
    id: str
    #: Numbers of one kind are calibrated together: the same cell under either feedback and in any session.
    kind: str
    follows_from: str
    clues: list[NDArray]


def relations(value: Values) -> list[Relation]:
    """At most one for each id. Its clues never use the number itself, nor its stars."""
    found = [*_rank_tests(value), *_pooled(value), _earnings(value)]
    for feedback, a in TREATMENTS:
        name = f"{feedback}-{a:g}"
        for id, follows_from, clues in (
            *_distances(value, name),
            *_slopes(value, name, a),
            *_sizes(value, name),
        ):
            found.append(Relation(id, id.replace(feedback, ""), follows_from, clues))
        for session, metric in product(range(1, SESSIONS + 1), METRICS):
            clues = [value[f"table-s1-{name}-{session}-{other}"] for other in METRICS if other != metric]
            id = f"table-s1-{name}-{session}-{metric}"
            found.append(Relation(id, metric, "the session's other two means", clues))
    return [relation for relation in found if relation.id in value]


def monotonicity(own: NDArray, beaten: NDArray, a: float) -> NDArray:
    """Row 1 of Table S3 from row 1 of Table S4, nearly: a strategy's lead in payoff is linear in the two counts."""
    return (own * (1 - a / 2) + beaten * (a - 1 / 2)) / (12 * (1 - a + a**2))


def _sessions(value: Values, name: str, metric: str) -> NDArray:
    return np.array([value[f"table-s1-{name}-{k + 1}-{metric}"] for k in range(SESSIONS)])


def _distances(value: Values, name: str) -> Iterator[tuple[str, str, list[NDArray]]]:
    l1, sessions = value[f"table-s1-{name}-all-l1"], _sessions(value, name, "l1")
    for figure, other in (("s1", "s2"), ("s2", "s1")):
        clues = [l1, sessions.std(axis=0), value[f"figure-{other}-{name}"] - l1]
        yield f"figure-{figure}-{name}", "Table S1 and the other figure", clues
    if name == "{}-{:g}".format(*TREATMENTS[0]):
        yield "figure-s1-periods", "Table S1", [l1, sessions.max(axis=0)]


def _slopes(value: Values, name: str, a: float) -> Iterator[tuple[str, str, list[NDArray]]]:
    l1 = value[f"table-s1-{name}-all-l1"]
    for row in (1, 2):
        cell, effect = f"table-s4-{row}-{name}", f"table-s3-{row}-{name}-effect"
        own, beaten, r2 = (value[f"{cell}-{part}"] for part in ("own", "beaten", "r2"))
        yield effect, "Table S4", [monotonicity(own, beaten, a), own, l1]
        yield f"{cell}-r2", "its two coefficients", [plain_r2(own, beaten), l1]
        for term, other in (("own", beaten), ("beaten", own)):
            # R2 fixes how far a coefficient is from half the other, but not on which side.
            apart = np.sqrt(np.maximum(r2 - 0.75 * other**2, 0))
            yield (
                f"{cell}-{term}",
                "the other coefficient, R² and Table S3",
                [other, apart, value[effect], l1],
            )
        for table, terms in TERMS.items():
            for id in (f"table-{table}-{row}-{name}-{term}" for term in terms):
                yield (
                    f"{id}-stars",
                    "the size of the estimate",
                    [np.log(np.abs(value[id]) + SMALL[table]), l1],
                )


def _sizes(value: Values, name: str) -> Iterator[tuple[str, str, list[NDArray]]]:
    means = [value[f"table-s1-{name}-all-{metric}"] for metric in ("l1", "likelihood")]
    played, by_level = f"table-s3-1-{name}-n", [f"table-{table}-2-{name}-n" for table in TERMS]
    yield played, "Table S1", means
    for id in by_level:
        clues = [value[other] for other in (*by_level, played) if other != id]
        yield id, "the other sample sizes", clues


def _rank_tests(value: Values) -> Iterator[Relation]:
    for figure, a in product(("s1", "s2"), WIN_PAYOFFS[1:]):
        sides = [[f"{feedback}-{each:g}" for feedback in FEEDBACKS] for each in (WIN_PAYOFFS[0], a)]
        x, y = (np.concatenate([_sessions(value, name, "l1") for name in side]).T for side in sides)
        first, second = (
            np.mean([value[f"figure-{figure}-{name}"] for name in side], axis=0) for side in sides
        )
        whole = x.mean(axis=-1) - y.mean(axis=-1)
        clues = [-ndtri(mann_whitney(x, y) / 2), (first - second - whole) * np.sign(whole)]
        yield Relation(
            f"figure-{figure}-p-{a:g}", f"{figure}-p", "the same test on Table S1, and the bars", clues
        )


def _pooled(value: Values) -> Iterator[Relation]:
    for name, ((table, row), feedback, payoffs) in POOLED.items():
        ids = [f"table-{table}-{row}-{feedback}-{a:g}-effect" for a in payoffs]
        singles = np.array([value[id] for id in ids])
        # A slope weighs as its regressor varies. Table S3's is a payoff, which grows with a and with the distance.
        weights = np.array(
            [
                value[f"table-{table}-{row}-{feedback}-{a:g}-n"]
                * ((1 - a + a**2) * value[f"table-s1-{feedback}-{a:g}-all-l2"] ** 2 if table == "s3" else 1)
                for a in payoffs
            ]
        )
        mean = (weights * singles).sum(axis=0) / weights.sum(axis=0)
        pooled = f"{name}-{'percent' if table == 's2' else 'estimate'}"
        yield Relation(pooled, pooled, "the single estimates", [mean, singles.std(axis=0)])
        sizes = [np.log(each + SMALL[table]) for each in (np.abs(mean), singles.std(axis=0))]
        yield Relation(f"{name}-p", f"{name}-p", "the single estimates", sizes)
        # Table S2 alone depends on who played what, so nothing else bears on it.
        for id in ids if table == "s2" and pooled in value else ():
            clues = [value[pooled], np.sum([value[other] for other in ids if other != id], axis=0)]
            yield Relation(id, id, "the pooled estimate and the other two", clues)


def _earnings(value: Values) -> Relation:
    """A group's mean payoff is 3 + 4a + (1 - a/2) L2^2 / 3 in every period."""
    squares = [(1 - a / 2) * (_sessions(value, f"{f}-{a:g}", "l2") ** 2).mean(axis=0) for f, a in TREATMENTS]
    return Relation("earnings", "earnings", "Table S1's L2", [np.mean(squares, axis=0)])
