"""Which printed conclusions survive tests that are valid for five sessions a treatment. None needs the raw data."""

import pandas as pd

from rpslab.analysis.nash import mean_l1_law
from rpslab.analysis.population.comparisons import compare
from rpslab.exhibits import regressions, treatment_tests
from rpslab.exhibits.formats import decimals, interval, listed, p_is, treatments
from rpslab.papers.hoffman2015 import printed, surviving_stars
from rpslab.report.exhibit import Parts, Table, Text, exhibit
from rpslab.report.text import fill
from rpslab.stats.means import LEVEL, holm
from rpslab.words import out_of, p_value, series


@exhibit
def printed_treatment_tests() -> Parts:
    tests = compare(printed.session_distances())
    l1 = tests[tests["metric"] == "l1"]
    caption = """The people's sessions, tested on the mean L1 distances that Table S1 prints. The exact test asks how
        often relabelling the sessions gives as large a difference. Holm's correction then allows for the number of
        tests: those that the paper claims, all pairs under one kind of feedback, or all pairs of treatments."""
    yield Text(_exact_intervals(), main_result(l1), _within_feedback(l1))
    claimed = pd.concat([_claimed(l1, pooled=True), _claimed(l1, pooled=False)])
    shown = treatment_tests.layout(claimed)[["Comparison", "Difference"]]
    labels = {"p_mann_whitney": "Paper's p", "p_permutation": "Exact p"}
    columns = {("", label): shown[label] for label in shown}
    columns |= {("", label): claimed[column].map(p_value) for column, label in labels.items()}
    labels = {"p_claimed": "claims", "p_holm": "one feedback", "p_holm_all": "all pairs"}
    columns |= {
        ("Exact p, corrected for", label): claimed[column].map(p_value) for column, label in labels.items()
    }
    yield Table(tests, "printed", caption, shown=pd.DataFrame(columns))


@exhibit
def stars() -> Parts:
    cells, pools = surviving_stars.surviving_stars(), surviving_stars.surviving_pooled()
    yield Text(fates(cells, pools), fill("`tables/surviving_stars.csv` lists them."))
    yield Table(cells, "printed", shown=_cell_fates, name="surviving_stars")
    yield Table(pools, "printed", shown=_pool_fates, name="surviving_pooled")


def _exact_intervals() -> str:
    sessions, periods, players = printed.design()
    rows = printed.table_s1().query("session == 'all'")
    law = mean_l1_law({players: sessions * periods})
    corrected = holm(rows["l1"].map(law.p_value))
    rejected = corrected <= LEVEL
    which = f" ({listed(treatments(rows[rejected]))})" if rejected.any() else ""
    return (
        f"By the exact law of the distance, Nash play is rejected in "
        f"{out_of(rejected.sum(), len(rows), 'treatment')}{which}."
    )


def _claimed(tests: pd.DataFrame, pooled: bool) -> pd.DataFrame:
    """The comparisons that the paper claims, with Holm's correction over just those."""
    claimed = tests[(tests["first"] == "a = 1.1") & (tests["pooled"] == pooled)]
    return claimed.assign(p_claimed=holm(claimed["p_permutation"]))


def main_result(tests: pd.DataFrame, *, with_p: bool = True) -> str:
    """A verdict stands only if it is the same whether Holm corrects over the paper's claims or all pairs."""
    parts = {"over all sessions": _claimed(tests, pooled=True)}
    parts |= {
        f"under {label} feedback": rows for label, rows in _claimed(tests, pooled=False).groupby("within")
    }
    places: dict[str, list[str]] = {"holds": [], "is borderline": [], "fails": []}
    for where, rows in parts.items():
        least, most = sorted(rows[["p_claimed", "p_holm"]].max())
        if least <= LEVEL < most:
            p = f" ({p_is(least)} or {p_value(most)}, depending on which tests it corrects for)"
            places["is borderline"].append(where + p * with_p)
        else:
            places["holds" if most <= LEVEL else "fails"].append(where + f" ({p_is(most)})" * with_p)
    verdicts = ", and ".join(f"{verdict} {series(where)}" for verdict, where in places.items() if where)
    tests_made = "By exact tests on the printed means, corrected for their number"
    return f"{tests_made}, the larger distance at a = 1.1 {verdicts}."


def _within_feedback(tests: pd.DataFrame) -> str:
    claimed = _claimed(tests, pooled=False)
    approximate, exact = (series(claimed[test].map(p_value)) for test in ("p_mann_whitney", "p_exact_rank"))
    return (
        f"Within each kind of feedback, the paper's approximate p-values of {approximate} become {exact} by the "
        "exact Mann-Whitney test, before any correction."
    )


def fates(cells: pd.DataFrame, pools: pd.DataFrame) -> str:
    probits = cells[(cells["table"] != "s4") & (cells["fate"] != "not claimed")]["fate"]
    pooled = pools[pools["fate"] != "not claimed"]["fate"]
    return (
        f"Of the {len(probits)} effects in Tables S2 and S3 that are starred at 5%, {(probits == 'lost').sum()} lose "
        f"significance when we allow for there being only five sessions, and {(probits == 'open').sum()} cannot be "
        f"decided. Pooled over win payoffs, {out_of((pooled == 'survives').sum(), len(pooled), 'significant effect')} "
        "keep it."
    )


def _cell_fates(cells: pd.DataFrame) -> pd.DataFrame:
    """Each printed coefficient that is significant at 5%, with its fate."""
    cells = cells.assign(
        regression=cells["table"].str.upper() + ", row " + regressions.row_names(cells),
        treatment=treatments(cells),
        text=(cells["printed"] + " " + cells["fate"]).where(cells["fate"] != "not claimed"),
    )
    wide = cells.pivot(index="regression", columns="treatment", values="text")
    return wide.loc[cells["regression"].unique()].rename_axis(index="Regression", columns=None).reset_index()


def _pool_fates(pools: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        regressions.pool_names(pools)
        | {
            "Sessions": pools["sessions"],
            "Printed p": pools["printed"],
            "p against t": interval(pools["p_low"], pools["p_high"], decimals(4)),
            "At 5%": pools["fate"],
        }
    )
