"""Models fitted by simulated moments: which are rejected, and what the best get right, also on held-out numbers."""

from typing import Any

import pandas as pd

from rpslab.analysis.moments.comparison import MomentFits
from rpslab.analysis.moments.fit import COST_OF_A_PARAMETER, LEVEL, MomentFit, fit_models, ranked
from rpslab.analysis.moments.laws import UNFITTED
from rpslab.analysis.moments.predict import predict_coefficients, prediction_scores
from rpslab.analysis.moments.reversal import reversal_table
from rpslab.analysis.moments.tables import fit_table, moment_table
from rpslab.exhibits.formats import decimals, p_is
from rpslab.models.paper import LEARNERS, PAPER_MODELS
from rpslab.report.exhibit import Bases, Parts, Picture, Table, Text, exhibit
from rpslab.treatments import treatment_name
from rpslab.words import counted, p_value, series

#: Labels, and treatments of a label, beyond which only the CSV files have them.
MOST_LABELS, MOST_CELLS = 3, 6
MOMENT_NAMES = {
    "mean": "mean distance",
    "sd": "standard deviation of the groups' distances",
    "change": "change in distance between the halves",
    "s2_1": "win-stay effect",
    "s2_2": "win-stay effect for levels",
    "s3_1": "monotonicity effect",
    "s3_2": "monotonicity effect for levels",
    "s4_1_own": "persistence",
    "s4_1_beaten": "turn",
    "s4_2_own": "persistence of levels",
    "s4_2_beaten": "turn among levels",
}


def basis_of(fits: MomentFits) -> Bases:
    return "theory", fits.samples[0].basis


def source_of(fits: MomentFits) -> str:
    return "printed" if fits.samples[0].basis == "printed" else "observed"


def rescaling(fits: MomentFits) -> str:
    return "Here payoffs are rescaled so that a tie pays 1 and a loss 0." * fits.samples[0].rescaled


def under(feedback: str) -> str:
    if feedback in ("frequency", "payoff"):
        return f"Under {feedback} feedback"
    return f"Under the feedback “{feedback}”" if feedback else "In these sessions"


def rounded(value: float) -> str:
    """Two significant digits, which is all that the search resolves."""
    return f"{float(f'{value:.2g}'):g}".replace("-", "−")


def interval_words(fit: Any, place: str) -> str:
    """The "first" or "second" parameter of a row of `fit_table`."""
    if pd.isna(fit.get(place)):
        return ""
    low, high = rounded(fit[f"{place}_low"]), rounded(fit[f"{place}_high"])
    ranges = {
        (False, False): f"{low} to {high}",
        (True, False): f"up to {high}",
        (False, True): f"from {low}",
    }
    words = ranges.get((fit[f"{place}_open_below"], fit[f"{place}_open_above"]), "any")
    return f"{fit[f'{place}_parameter']} {rounded(fit[place])} ({words})"


def model_words(models: Any) -> str:
    """Their names, or that of the paper's family if they include it all."""
    names = list(models)
    for family, words in (PAPER_MODELS, "the paper's six models"), (LEARNERS, "the paper's five learners"):
        if set(family) <= set(names):
            return series([words, *(name for name in names if name not in family)])
    return series(names)


@exhibit
def moment_fits(fits: MomentFits) -> Parts:
    rows, basis = fits.table(), basis_of(fits)
    caption = (
        "Each model at its best parameters. *Misfit* is the sum of squared gaps from the "
        f"{source_of(fits)} numbers, in standard deviations of a study of this size. A true model's is about the count "
        f"of numbers less that of its parameters. A *p* of .05 or less rejects it; the least possible is "
        f"{p_value(1 / (1 + fits.effort.draws))}. The best in the first columns come first, allowing for their "
        "parameters and for how widely their own studies vary."
    )
    if not rows["shown"].all():
        caption += " † marks a model that uses what was not shown, and a dash one left out for that reason."
    if len(fits.samples) > MOST_LABELS:
        caption += f" The first {MOST_LABELS} labels are shown."
    yield Table(rows, basis, caption, shown=_by_label)
    yield Table(fits.parameters(), basis, name="moment_parameters")
    papers = [
        [fit.model for fit in fits.fits if fit.sample is s and fit.model in PAPER_MODELS]
        for s in fits.samples
    ]
    as_set = [
        fit
        for each in zip(fits.samples, papers, strict=True)
        for fit in fit_models(each[:1], UNFITTED, each[1])
    ]
    if as_set:
        yield Table(fit_table(as_set), basis, name="moment_fits_as_set")
    verdicts = (
        _verdict(rows[rows["feedback"] == fit.sample.feedback], fit) for fit in fits.best()[:MOST_LABELS]
    )
    few = min(sum(sample.design.values()) for sample in fits.samples) < 5
    yield Text(
        f"We fitted {counted(rows['model'].nunique(), 'model')} to the {source_of(fits)} distances, their change over "
        "time and the regressions.",
        *verdicts,
        "With so few groups, a model that is not rejected has hardly been tested." * few,
        rescaling(fits),
        finding="result",
    )


def _by_label(rows: pd.DataFrame) -> pd.DataFrame:
    in_order = rows.assign(score=rows["criterion"] + COST_OF_A_PARAMETER * rows["free"])
    models = (
        in_order.sort_values(["feedback", "rejected", "score"]).drop_duplicates("model").set_index("model")
    )
    columns = {("", "Model"): models.index.to_series(), ("", "Parameters"): models["free"]}
    for label, own in list(rows.set_index("model").groupby("feedback"))[:MOST_LABELS]:
        heading = ": ".join(filter(None, [str(label), counted(own["numbers"].iloc[0], "number")]))
        columns[heading, "Misfit"] = own["misfit"].map(decimals(0)) + own["shown"].map({True: "", False: "†"})
        columns[heading, "p"] = own["p"].map(p_value)
    return pd.DataFrame(columns, index=models.index).fillna("–").reset_index(drop=True)


def _verdict(rows: pd.DataFrame, best: MomentFit) -> str:
    kept, start = rows.loc[~rows["rejected"], "model"], under(best.sample.feedback)
    if kept.empty:
        return f"{start} every one is rejected, and {best.model} comes nearest ({p_is(best.p)})."
    if "nash" in set(kept):
        return f"{start} even Nash play is not rejected, so these numbers show no sign of learning."
    if len(kept) == 1:
        return f"{start} only {best.model} is not rejected ({p_is(best.p)})."
    return f"{start} {model_words(kept)} are not rejected, and {best.model} fits best for its size ({p_is(best.p)})."


@exhibit
def fitted_moments(fits: MomentFits) -> Parts:
    from rpslab.plots import moments as plots

    drawn, basis = [], basis_of(fits)
    for best in fits.best()[:MOST_LABELS]:
        rivals = [fit for fit in ranked(fits.fits) if fit.sample is best.sample and fit.model in PAPER_MODELS]
        rivals = sorted((fit for fit in rivals if fit is not best), key=lambda fit: not fit.shown)
        drawn += [best, *rivals[:1]]
    rows = moment_table(drawn)
    rows = rows[
        rows["moment"].isin(plots.DRAWN)
        & (rows.groupby(["feedback", "model", "moment"]).cumcount() < MOST_CELLS)
    ]
    caption = (
        f"Five of the {source_of(fits)} numbers (dots), and the range that holds 95% of the best model's studies "
        "(bars). Crosses are the best other model of the paper's, by preference one that uses only what was "
        "shown. *Distance* is in players, and its *change* is the last half's less the first's. *Win-stay* is "
        "how much likelier a player is to repeat after earning at least the average. For each further player of "
        "an action, *persistence* is how many more play it in the next period, and *turn* how many more play the "
        "action that beats it; a negative turn is clockwise."
    )
    if max(len(sample.design) for sample in fits.samples) > MOST_CELLS:
        caption += f" Only the first {MOST_CELLS} combinations of game, players and periods are drawn."
    simulated = True if "stand-in" in basis else "models are simulated"
    yield Picture(
        plots.fitted_moments(rows, source_of(fits)), basis, caption, numbers=rows, simulated=simulated
    )
    yield Table(fits.moments(), basis, name="moments")
    yield Text(*(_worst_miss(fit, source_of(fits)) for fit in fits.best()[:MOST_LABELS]))
    if any(sample.defined[:, 3:].any() for sample in fits.samples):
        predictions = predict_coefficients(fits.fits)
        yield Table(predictions, basis, name="moment_predictions")
        yield Table(prediction_scores(predictions), basis, name="moment_prediction_scores")


def _worst_miss(fit: MomentFit, source: str, held_out: bool = False) -> str:
    rows = moment_table([fit]).dropna(subset="gap").query("held_out == @held_out")
    if rows.empty:
        return ""
    worst = rows.iloc[rows["gap"].abs().argmax()]
    game, write = (
        treatment_name("", worst["a"], worst.get("game", "")),
        decimals(4 if "s3" in worst["moment"] else 2),
    )
    return (
        f"{under(fit.sample.feedback)}, the largest {'held-out ' * held_out}miss of {fit.model} is the "
        f"{MOMENT_NAMES[worst['moment']]} at {game}: {write(worst['predicted'])} against the {source} "
        f"{write(worst['observed'])}, a gap of {abs(worst['gap']):.1f} standard deviations."
    )


@exhibit
def held_out_fits(fits: MomentFits, count: int = 1) -> Parts:
    """So many of each label's best models."""
    again = fits.held_out(count)
    games = {s.feedback: s.middle_game.label for s in again.samples if s.middle_game}
    rows = again.table().filter(regex="^(feedback|model|misfit|p|numbers|shown|held_out_.*)$")
    rows.insert(2, "held_out", rows["feedback"].map(games))
    shown = {
        "Feedback": rows["feedback"],
        "Model": rows["model"] + rows["shown"].map({True: "", False: "†"}),
        "Misfit, fitted": rows["misfit"].map(decimals(0)),
        "p, fitted": rows["p"].map(p_value),
        "Held out": rows["held_out"],
        "Misfit, held out": rows["held_out_misfit"].map(decimals(0)),
        "p, held out": rows["held_out_p"].map(p_value),
    }
    caption = (
        "The best models, fitted afresh without one treatment and then asked for its numbers. The held-out *p* allows "
        "for the doubt about the parameters. One treatment is a weak test: a model can pass it and fail the others."
    )
    yield Table(rows, basis_of(fits), caption, shown=pd.DataFrame(shown))
    yield Table(again.moments(), basis_of(fits), name="held_out_moments")
    leaders = {(fit.sample.feedback, fit.model) for fit in fits.best()[:MOST_LABELS]}
    yield Text(
        *(
            _worst_miss(fit, source_of(fits), True)
            for fit in again.fits
            if (fit.sample.feedback, fit.model) in leaders
        )
    )


@exhibit
def reversal_regions(effects: pd.DataFrame) -> Parts:
    """From `reversal_map`."""
    yield Table(reversal_table(effects), "theory")
    yield Table(effects, "theory", name="reversal_points")
    reversing = effects[effects["sign"] < 0]
    if reversing.empty:
        yield Text("At no parameters that we searched is the effect reversed by more than chance allows.")
    else:
        yield Text(
            f"The effect is reversed in {model_words(reversing['model'].unique())}, at "
            f"{len(reversing) / len(effects):.0%} of the parameters and pairs of payoffs tried, by up to "
            f"{-reversing['difference'].min():.2f} players. The effect in the paper's direction reaches "
            f"{max(0, effects['difference'].max()):.2f}. Chance gives any false reversal at most {LEVEL:.0%} of "
            "the time."
        )
