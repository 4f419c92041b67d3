"""Whether any fitted model gives the main findings of Hoffman et al. (2015) together, and a check of the method."""

from math import ceil, floor

import pandas as pd

from rpslab.analysis.moments.candidates import OUR_MODELS
from rpslab.analysis.moments.comparison import MomentFits
from rpslab.analysis.moments.recovery import choice_table, recovery_table
from rpslab.exhibits.formats import decimals
from rpslab.exhibits.moments import basis_of, rounded
from rpslab.models.paper import LEARNERS
from rpslab.papers.hoffman2015 import moments as printed
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit
from rpslab.stats.means import wilson
from rpslab.words import series

#: A finding gets a star if this share of a model's studies have the printed sign.
RELIABLY = 0.95
HEADINGS = {
    "distance, frequency": ("Further out at a = 1.1", "frequency"),
    "distance, payoff": ("Further out at a = 1.1", "payoff"),
    "win-stay": ("Win-stay", "payoff"),
    "turn": ("Turn at a = 2 and 4", "frequency"),
}


@exhibit
def three_findings(fits: MomentFits) -> Parts:
    rows = printed.three_findings(fits.fits)
    rows["gives"] = rows["share"] >= RELIABLY
    by_model = rows.groupby("model", sort=False)["gives"].agg(["size", "sum"])
    judged = by_model[by_model["size"] == len(HEADINGS)].sort_values("sum", ascending=False, kind="stable")
    cells = rows.assign(cell=rows["predicted"].map(decimals(2)) + rows["gives"].map({True: "*", False: ""}))
    shown = cells.pivot(index="model", columns="finding", values="cell").loc[judged.index.drop("nash")]
    first = rows.groupby("finding")["printed"].first().map(decimals(2)).rename("Printed")
    shown = pd.concat([first.to_frame().T, shown])[list(HEADINGS)].reset_index()
    shown.columns = pd.MultiIndex.from_tuples([("", "Model"), *HEADINGS.values()])
    caption = (
        "The three findings, under the feedback named, for the models that either screen allows. *Further out* "
        "is the distance at *a* = 1.1 less the mean of the other two, in players. Win-stay and the turn are "
        f"averaged over the win payoffs. A star means that at least {RELIABLY:.0%} of the model's studies have "
        "the printed sign. Payoff feedback shows no counts to take levels from, so the two satisficers are one there."
    )
    yield Table(rows, basis_of(fits), caption, shown=shown)
    # A model is as good as its least reliable finding. The share is given, since it can lie right at the stars' cut.
    weakest = rows.groupby("model")["share"].min()[judged.index].sort_values(ascending=False)
    best, least, rivals = weakest.index[0], floor(100 * weakest.iloc[0]), ceil(100 * weakest.iloc[1:].max())
    findings = (
        "a larger distance at a = 1.1, win-stay under payoff feedback and clockwise turns under frequency "
        "feedback"
    )
    if least <= 50:
        yield Text(
            f"At their best parameters, none of the models gives {findings} together.", finding="result"
        )
        return
    passing = {fit.sample.feedback for fit in fits.not_rejected()}
    failing = [sample.feedback for sample in fits.samples if sample.feedback not in passing]
    yield Text(
        f"At their best parameters, {best} comes nearest to giving {findings} together. Each shows in at least "
        f"{least}% of its studies, and every other model has one that shows in {rivals}% or fewer.",
        "We wrote it for these numbers, and its parameters differ between the two kinds of feedback."
        * (best in OUR_MODELS),
        f"No model that we tried also matches the size of all the numbers under {series(failing)} feedback."
        * bool(failing),
        finding="result",
    )


@exhibit
def satisficers(fits: MomentFits) -> Parts:
    aspirations = [
        f"{rounded(fit.parameters['aspiration'])} under {fit.sample.feedback} feedback"
        for fit in fits.best()
        if fit.model in OUR_MODELS
    ]
    yield Text(
        f"The fitted aspiration, in points a match, is about {series(aspirations)}." * bool(aspirations),
        f"We tried {printed.FORMS_TRIED} forms of such rules before fixing these two, all on a = 1.1 and a = 4 "
        "alone. So their p-values on those treatments flatter them, and the held-out a = 2 is the fairer test, "
        "though we had read its numbers too.",
    )


@exhibit
def change_between_halves(fits: MomentFits) -> Parts:
    """The number on which the learners fail when they are fitted to the distances alone."""
    rows = []
    for fit in fits.fits:
        if fit.sample.feedback == "payoff" and fit.model in (*LEARNERS, *OUR_MODELS):
            seen, simulated = fit.sample.moments[0, 2], fit.estimate.simulated[:, 0, 2]
            rows.append((fit.model, seen, simulated.mean(), len(simulated), (simulated <= seen).sum()))
    yield Table(
        pd.DataFrame(rows, columns=["model", "printed", "predicted", "studies", "as_low"]), basis_of(fits)
    )


@exhibit
def moment_recovery(recovered: pd.DataFrame) -> Parts:
    """From `refit_simulated`."""
    rows, studies = recovery_table(recovered), recovered.drop_duplicates(["truth", "study"])
    yield Table(rows, "theory")
    yield Table(choice_table(recovered), "theory", name="moment_model_choice")
    size = studies["rejected"].mean()
    low, high = wilson(size, len(studies))
    yield Text(
        f"In {len(studies):,} studies simulated from {studies['model'].nunique()} known models, the test rejected "
        f"the true one {size:.1%} of the time (95% interval {low:.1%} to {high:.1%}). The parameters' 95% "
        f"intervals held the truth {rows['covered'].mean():.0%} of the time, and the true model fitted best in "
        f"{(studies['chosen'] == studies['model']).mean():.0%} of the studies."
    )


@exhibit
def reversal_map(effects: pd.DataFrame) -> Parts:
    from rpslab.plots.moments import reversal_planes

    caption = "The effect of the win payoff over each model's parameters. Orange is the paper's direction."
    yield Picture(reversal_planes(effects), "theory", caption, numbers=effects, simulated=True)
