"""What section 2.3 says in words about how play moves, judged by the signs and stars of its tables.

*Counterclockwise* is the paper's word for a turn from rock to paper to scissors: a strategy grows after the one that
it beats was common, which is a positive `beaten` in Table S4. *Clockwise* is a negative one. `own` plays no part in
the direction, since it only stretches the state or flips it through the centre.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import pandas as pd

from rpslab.analysis.population.distances import distance_table
from rpslab.analysis.population.regression_tables import pooled_table, regression_table
from rpslab.analysis.regressions import TERMS
from rpslab.basis import Basis
from rpslab.papers.hoffman2015 import printed
from rpslab.papers.hoffman2015.design import WIN_PAYOFFS
from rpslab.papers.hoffman2015.regressions import stars
from rpslab.papers.hoffman2015.supplement import at, explained
from rpslab.papers.hoffman2015.surviving_stars import POOLED_LINES
from rpslab.papers.hoffman2015.table_s1 import printed_distances
from rpslab.papers.printed_values import unchecked
from rpslab.papers.scorecard import Check
from rpslab.states import l1_distance
from rpslab.study import Study


class Claim(NamedTuple):
    place: str
    words: str
    effect: Literal["positive", "negative", "absent"]
    #: The ids of the estimates that it rests on.
    estimates: tuple[str, ...]


def _cells(table: str, row: int, feedback: str, payoffs: tuple[float, ...] = WIN_PAYOFFS) -> tuple[str, ...]:
    return tuple(f"table-{table}-{row}-{feedback}-{a:g}-{TERMS[table][-1]}" for a in payoffs)


STAYING, MONOTONE, TURNING = "Section 2.3.2", "Section 2.3.3", "Section 2.3.4"
LOW, HIGH = WIN_PAYOFFS[:1], WIN_PAYOFFS[1:]
CLAIMS = {
    "stay-payoff": Claim(
        STAYING,
        "Under payoff feedback, players repeat a choice more often after a payoff above the average",
        "positive",
        ("pooled-s2-1-payoff", *_cells("s2", 1, "payoff")),
    ),
    "stay-frequency": Claim(
        STAYING,
        "Under frequency feedback, a payoff above the average brings no more repeats, overall or at a = 2 and 4",
        "absent",
        ("pooled-s2-1-frequency", *_cells("s2", 1, "frequency", HIGH)),
    ),
    "stay-levels": Claim(
        STAYING,
        "Under frequency feedback, players more often keep their level (a choice counted from the last most played "
        "strategy) after their payoff rose",
        "positive",
        ("pooled-s2-2-frequency",),
    ),
    "monotone-payoff": Claim(
        MONOTONE,
        "Under payoff feedback, a strategy that paid better is chosen more",
        "positive",
        ("pooled-s3-1-payoff", *_cells("s3", 1, "payoff")),
    ),
    "monotone-frequency-low": Claim(
        MONOTONE,
        "Under frequency feedback at a = 1.1, a strategy that paid better is chosen more",
        "positive",
        _cells("s3", 1, "frequency", LOW),
    ),
    "monotone-frequency-high": Claim(
        MONOTONE,
        "Under frequency feedback at a = 2 and 4, a strategy that paid better is not chosen more",
        "absent",
        _cells("s3", 1, "frequency", HIGH),
    ),
    "monotone-levels": Claim(
        MONOTONE,
        "Under frequency feedback at a = 2 and 4, a level whose payoff rose is chosen slightly more",
        "positive",
        ("pooled-s3-2-frequency",),
    ),
    "turn-payoff": Claim(
        TURNING,
        "Under payoff feedback, play turns counterclockwise, from rock to paper to scissors",
        "positive",
        _cells("s4", 1, "payoff"),
    ),
    "turn-frequency-low": Claim(
        TURNING,
        "Under frequency feedback at a = 1.1, play turns counterclockwise",
        "positive",
        _cells("s4", 1, "frequency", LOW),
    ),
    "turn-frequency-high": Claim(
        TURNING,
        "Under frequency feedback at a = 2 and 4, play turns “rather clockwise”, from rock to scissors to paper",
        "negative",
        _cells("s4", 1, "frequency", HIGH),
    ),
    "turn-levels": Claim(
        TURNING,
        "Under frequency feedback, there is “evidence” that levels turn counterclockwise, each followed by the best "
        "reply to it",
        "positive",
        _cells("s4", 2, "frequency"),
    ),
}
#: The weakest level that the paper stars, and calls marginal.
LEVEL = printed.STAR_LEVELS[1]


def dynamics_checks(study: Study) -> list[Check]:
    """From the printed tables, or from the original data. The stand-in would only echo the former."""
    basis: Basis = "real" if study.original else "printed"
    estimates = _estimates_of(study) if study.original else printed_estimates()
    checks = [*_pictures(study, basis), *(judge(id, estimates, basis) for id in CLAIMS)]
    return [explained(check) for check in (*checks, _stronger_turn(estimates, basis))]


def as_table(checks: list[Check]) -> pd.DataFrame:
    rows = [
        (check.place.removeprefix("Section "), check.claim, check.computed or "", check.verdict)
        for check in checks
    ]
    return pd.DataFrame(rows, columns=["section", "claim", "evidence", "verdict"])


def judge(id: str, estimates: pd.DataFrame, basis: Basis) -> Check:
    """An effect holds if every estimate has its sign and a star, and in part if they only all have its sign.

    It is absent if no estimate is both positive and starred.
    """
    place, words, effect, cells = CLAIMS[id]
    own = estimates.loc[list(cells)]
    signed = own["estimate"] < 0 if effect == "negative" else own["estimate"] > 0
    found = signed & own["starred"]
    holds = not found.any() if effect == "absent" else found.all()
    check = at(place).statement(f"dynamics-{id}", words, effect, ", ".join(own["shown"]), bool(holds), basis)
    if holds or effect == "absent" or not signed.all():
        return check
    note = (
        f"Their signs agree, but {f'only {found.sum()}' if found.any() else 'none'} "
        f"{'are' if found.sum() > 1 else 'is'} significant at {LEVEL:.0%}. Our criterion asks that of each."
    )
    return replace(check, verdict="holds-in-part", note=note)


def _stronger_turn(estimates: pd.DataFrame, basis: Basis) -> Check:
    middle, high = (estimates.loc[id] for id in CLAIMS["turn-frequency-high"].estimates)
    return at(TURNING).statement(
        "dynamics-turn-strongest",
        "Under frequency feedback, the clockwise estimate is larger at a = 4 than at a = 2",
        "“particularly” at a = 4",
        f"{middle.shown}, {high.shown}",
        bool(high.estimate < min(middle.estimate, 0)),
        basis,
        note="This compares the two estimates. The paper does not test their difference.",
    )


def printed_estimates() -> pd.DataFrame:
    """By id: the `estimate`, whether it is `starred`, and how it is `shown`."""
    rows = {
        _id(cell.table, cell): (cell.estimate, cell.stars > 0, cell.printed)
        for cell in printed.regressions().itertuples()
    }
    text = printed.text()["printed"]
    for name in POOLED_LINES:
        p = text[f"{name}-p"]
        value = text.get(f"{name}-estimate", text.get(f"{name}-percent", ""))
        size = value + "%" * (f"{name}-percent" in text)
        shown = f"overall {size} (p {'= ' * (p[0] != '<')}{p})".replace("  ", " ").replace("<", "< ")
        rows[name] = printed.number(value), float(p.lstrip("<")) < LEVEL, shown
    return _table(rows)


def _estimates_of(study: Study) -> pd.DataFrame:
    rows = {
        _id(table, cell): (cell.estimate, cell.p < LEVEL, f"{cell.estimate:.2g}{stars(cell.p)}")
        for table in TERMS
        for cell in regression_table(study, table).itertuples()
    }
    pooled = pooled_table(study).set_index(["table", "row", "feedback", "a"])
    for name, key in POOLED_LINES.items():
        estimate, p = pooled.loc[key, ["estimate", "p"]]
        rows[name] = estimate, p < LEVEL, f"overall {estimate:.2g}{stars(p)}"
    return _table(rows)


def _id(table: str, cell: Any) -> str:
    return f"table-{table}-{cell.row}-{cell.feedback}-{cell.a:g}-{cell.term}"


def _table(rows: dict[str, tuple[float, bool, str]]) -> pd.DataFrame:
    return pd.DataFrame(rows.values(), index=list(rows), columns=["estimate", "starred", "shown"])


def _pictures(study: Study, basis: Basis) -> Iterator[Check]:
    """What the text sees in its videos of payoff feedback. It does not say which sessions they show, so we use all."""
    source = at("Section 2.3.1")
    table = distance_table(study) if study.original else printed_distances()
    low, high = (table.query(f"pooled and feedback == 'payoff' and a == {a}").iloc[0] for a in (1.1, 4.0))
    yield source.statement(
        "dynamics-wander",
        "Under payoff feedback, a group strays from the centre at a = 1.1, and keeps as near it as Nash players "
        "at a = 4",
        "above, then inside the Nash interval",
        f"mean L1 {low.l1:.2f}, {high.l1:.2f}",
        (low.l1_side, high.l1_side) == (1, 0),
        basis,
        note="The text says “wander” and “hover”. A mean distance tests how far a group is, not how it moves.",
    )
    spring = (
        "dynamics-spring-back",
        "A group springs back from the centre at a = 1.1, and is pulled back to it at a = 4",
        "seen in the videos",
    )
    if not study.original:
        yield replace(
            unchecked(source, *spring, "No table says what follows a visit to the centre."), kind="claim"
        )
        return
    (out_low, in_low), (out_high, in_high) = (_next_distances(study, a) for a in (1.1, 4.0))
    found = (
        f"{out_low:.2f} against {out_high:.2f} after L1 ≤ 1; {in_low:.2f} against {in_high:.2f} after L1 ≥ 3"
    )
    note = "Read as: after either, the next period's mean L1 is larger at a = 1.1 than at a = 4."
    yield source.statement(*spring, found, bool(out_low > out_high and in_low > in_high), basis, note=note)


def _next_distances(study: Study, a: float) -> tuple[float, float]:
    """The mean distance one period after being near the centre, and after being far from it."""
    own = study.select((study.labels["feedback"] == "payoff") & (study.labels["a"] == a))
    distances = l1_distance(own.states)
    before, after = distances[:, :-1].ravel(), pd.Series(distances[:, 1:].ravel())
    return after[before <= 1].mean(), after[before >= 3].mean()
