"""Tables S2 to S4 and the pooled estimates (sections 2.3.2 to 2.3.4)."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from rpslab.analysis.population.regression_tables import pooled_table, regression_table
from rpslab.analysis.regressions import TERMS
from rpslab.basis import Basis
from rpslab.papers.hoffman2015 import printed
from rpslab.papers.hoffman2015.proofs import plain_r2, row_2_sums
from rpslab.papers.hoffman2015.supplement import at, best_evidence, in_text
from rpslab.papers.hoffman2015.surviving_stars import POOLED_LINES
from rpslab.papers.scorecard import Check, Kind, half_last_digit
from rpslab.states import all_states, from_centre, mode, nash_probability
from rpslab.study import Study
from rpslab.treatments import treatment_name

KEYS = ["feedback", "a", "row", "term"]
CONVENTION = "By the convention that we infer from the printed sample sizes; the paper states none."


def regression_checks(study: Study) -> list[Check]:
    checks = [
        check for table in TERMS for check in _judge(table, regression_table(study, table), study.basis)
    ]
    return best_evidence(study, [*checks, *_pooled(study)], _derive())


def beside_printed(table: str, results: pd.DataFrame) -> pd.DataFrame:
    """The printed cells of the rows in `results`, with ours beside them."""
    cells = printed.as_printed("tables_s2_to_s4").rename(
        columns={name: f"printed_{name}" for name in ("estimate", "n", "r2")}
    )
    return cells[(cells["table"] == table) & cells["row"].isin(results["row"])].merge(
        results, on=KEYS, how="left"
    )


def stars(p: float) -> str:
    return "*" * printed.count_stars(p)


def _number(cell: Any, what: str, value: float, basis: Basis, **options: Any) -> Check:
    """Judge the cell's `estimate`, `n` or `r2`."""
    name = {"estimate": _term(cell), "n": "sample size", "r2": "R²"}[what]
    id = f"table-{cell.table}-{cell.row}-{cell.feedback}-{cell.a:g}-{cell.term if what == 'estimate' else what}"
    claim = f"Row {cell.row}'s {name} for {treatment_name(cell.feedback, cell.a)}"
    published = getattr(cell, f"printed_{what}").rstrip("*")
    kind: Kind = "design" if what == "n" and cell.row == 1 and cell.table != "s3" else "number"
    return at(f"Table {cell.table.upper()}").number(
        id, claim, published, value, basis, exact=what == "n", kind=kind, **options
    )


def _term(cell: Any) -> str:
    return "effect" if cell.term == "effect" else f"{cell.term} coefficient"


def _judge(table: str, results: pd.DataFrame, basis: Basis) -> Iterator[Check]:
    for cell in beside_printed(table, results).itertuples():
        note = CONVENTION if table == "s2" else ""
        estimate = _number(cell, "estimate", cell.estimate, basis, note=note)
        yield estimate
        published = "*" * cell.printed_estimate.count("*") or "no stars"
        computed = "no p-value" if np.isnan(cell.p) else stars(cell.p) or "no stars"
        claim = f"The stars of {estimate.claim[0].lower()}{estimate.claim[1:]}"
        kind: Kind = "star" if "*" in published else "absent-star"
        yield at(estimate.place).statement(
            f"{estimate.id}-stars",
            claim,
            published,
            computed,
            computed == published,
            basis,
            note=note,
            kind=kind,
        )
        if cell.term != "beaten":
            yield _number(cell, "n", cell.n, basis, note=note)
        if cell.term == "own":
            yield _number(cell, "r2", cell.r2, basis)


def _pooled(study: Study) -> Iterator[Check]:
    lines = pooled_table(study).set_index(["table", "row", "feedback", "a"])
    listed = printed.text().index
    for name, key in POOLED_LINES.items():
        estimate, p = lines.loc[key, ["estimate", "p"]]
        note = f"{CONVENTION} Its errors are called robust; we cluster them." if key[:2] == ("s2", 2) else ""
        for what, value in (("percent", 100 * estimate), ("estimate", estimate), ("p", p)):
            if f"{name}-{what}" in listed:
                yield in_text(f"{name}-{what}", value, study.basis, note=note)


def unique_mode() -> tuple[float, float]:
    """Under Nash play: the chance of a single mode, and how much it raises the variance of the counts."""
    states = all_states(printed.design()[2])
    chance, spread = nash_probability(states), np.square(from_centre(states)).sum(axis=-1)
    unique = mode(states) >= 0
    return float(chance[unique].sum()), float(np.average(spread, weights=chance * unique) / (chance @ spread))


def implied_r2(own: float, beaten: float, row: int) -> float:
    """R² is `plain_r2` times the regressors' variance over the outcome's.

    That ratio is about 1 for strategies. Levels need a single mode in the earlier period, which leaves out the centre.
    """
    return plain_r2(own, beaten) * (1.0 if row == 1 else unique_mode()[1])


def least_r2(own: float, beaten: float, n: int) -> float:
    """A bound that no sessions can pass: the least R² of Table S4's row 2 with these coefficients and `n` rows.

    R² is exactly (own² + beaten² - own beaten) times the sum of the squared centred counts in the earlier periods
    over that in the later, and `row_2_sums` limits how far those can differ.
    """
    earlier, excess = row_2_sums(n)
    return float(plain_r2(own, beaten) * earlier / (earlier + excess))


def _derive() -> Iterator[Check]:
    for table in TERMS:
        cells = beside_printed(table, printed.regressions().query("table == @table")[[*KEYS, "estimate"]])
        for cell in cells.query("term != 'beaten'").itertuples():
            yield from _derive_size(cell)
        if table == "s4":
            own, beaten = (cells[cells["term"] == term].itertuples() for term in TERMS[table])
            for pair in zip(own, beaten, strict=True):
                yield from _derive_r2(*pair)


def _derive_size(cell: Any) -> Iterator[Check]:
    """What the design alone says about a sample size, if anything."""
    sessions, periods, players = printed.design()
    n, step = int(cell.printed_n), 3 if cell.table == "s4" else players
    lagged = sessions * (periods - 1) * step
    if n % step:
        nearest = step * round(n / step)
        yield _number(cell, "n", nearest, "theory").because(
            f"Table {cell.table.upper()} gives {n} observations in row {cell.row} for "
            f"{treatment_name(cell.feedback, cell.a)}. Unless a record is missing, a period counts for all "
            f"{step} {'strategies' if cell.table == 's4' else 'players'} or for none, so the number must be a "
            f"multiple of {step}, such as {nearest}."
        )
    elif (cell.table, cell.row, n) == ("s2", 1, sessions * periods * players):
        yield _number(cell, "n", lagged, "theory").excused(
            f"Table S2's row 1 has {n:,} observations where a lag leaves {lagged:,}. That is probably a convention: "
            "Stata keeps period 1 unless told to drop it, and so does our rebuilt table."
        )
    elif (cell.table, cell.row) == ("s4", 1):
        note = f"A lag leaves {periods - 1} of each session's {periods} periods."
        yield _number(cell, "n", lagged, "theory", note=note)


def _derive_r2(own: Any, beaten: Any) -> Iterator[Check]:
    """`implied_r2` is approximate, so it can bear a value out but not refute it. That takes `least_r2`."""
    half, r2 = half_last_digit(own.printed_estimate), implied_r2(own.estimate, beaten.estimate, own.row)
    unrounded = product(*((cell.estimate - half, cell.estimate + half) for cell in (own, beaten)))
    carried = max(abs(implied_r2(x, y, own.row) - r2) for x, y in unrounded)
    check = _number(own, "r2", r2, "printed", carried=carried)
    if check.agrees:
        yield replace(check, note="By symmetry, R² follows from the two printed coefficients.")
    elif own.row == 2:
        # Whatever the other coefficient is, the quadratic form is least when it is half the larger one.
        larger = max(abs(own.estimate), abs(beaten.estimate), half) - half
        least = least_r2(larger, larger / 2, int(own.printed_n))
        if least > float(own.printed_r2) + half_last_digit(own.printed_r2):
            earlier, excess = row_2_sums(int(own.printed_n))
            proof = (
                f"R² is own² + beaten² − own · beaten, here at least {0.75 * larger**2:.4f}, times the sum of squared "
                "centred counts in the earlier periods over that in the later. Each earlier period has a single mode, "
                f"so the first sum is at least {earlier:,.0f}. Only tied modes and sessions' ends are in the second "
                f"alone, and with {own.printed_n} observations they add at most {excess:,.0f}. This takes tied modes "
                "to be dropped, as the sample sizes imply, and R² to be the plain one, not the adjusted."
            )
            yield replace(check, note=proof).because(
                f"Table S4 gives an R² of {own.printed_r2} in row 2 for {treatment_name(own.feedback, own.a)}. With "
                f"its coefficients and sample size, and tied modes dropped, no sessions give an unadjusted R² under "
                f"{np.floor(least * 1e4) / 1e4:.4f}; we read it as {r2:.2f}."
            )
