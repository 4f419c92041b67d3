"""Each person's own parameters, as the tables and sentences that a reader is shown."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rpslab.analysis.fitting.people.fit import MOST_TREATMENTS
from rpslab.analysis.fitting.people.intervals import LEAST_SESSIONS
from rpslab.analysis.fitting.people.results import PerPerson
from rpslab.analysis.fitting.people.varying import PICKED
from rpslab.stats.means import LEVEL
from rpslab.words import counted, p_value, series

MOST_DIFFERENCES_SHOWN = 10


def described(found: PerPerson) -> Iterator[str | pd.DataFrame]:
    """Paragraphs and tables, model after model."""
    for score in found.scores.itertuples():
        population, differences = (
            each[each["model"] == score.model] for each in (found.population, found.differences)
        )
        yield f"Each person's own parameters in {score.model}. {prediction(score)}"
        yield readable_population(population)
        yield f"{variation(population)} {reliability(score)}"
        if len(differences) and not (score.approximate or score.unchecked):
            yield contrasts(differences)
            if len(clear := differences[differences["p_holm"] < LEVEL]):
                yield readable_differences(clear.nsmallest(MOST_DIFFERENCES_SHOWN, "p"))
        elif score.treatments > MOST_TREATMENTS:
            yield f"Treatments are compared only if there are at most {MOST_TREATMENTS}."


def prediction(score: Any) -> str:
    """For a row of `PerPerson.scores`."""
    if pd.isna(score.added):
        return "There are too few sessions or people to hold some out, so there is no held-out score."
    if pd.isna(score.added_lower):
        opening, interval = "With so few sessions we cannot say whether knowing the person helps.", ""
    else:
        opening = "Knowing the person " + (
            "helps to predict her." if score.added_lower > 0 else "does not clearly help."
        )
        # An end just above 0 is the reason for the verdict, and must not be rounded away.
        lower = (
            f"{100 * score.added_lower:.1g}" if 0 < score.added_lower < 5e-4 else _per_100(score.added_lower)
        )
        interval = f" (95% interval {lower} to {_per_100(score.added_upper)})"
    caution = (
        " That does not prove that the players differ: identical ones can gain too, if the model is wrong for them"
        f"{' or their treatments differ' * bool(score.treatments > 1)}."
    )
    gains = (
        f" Its gain over Nash play goes from {_per_100(score.pooled_gain)} with one set of parameters for all to "
        f"{_per_100(score.gain)}."
    )
    return (
        f"{opening} Giving each of the {counted(score.people, 'player')} her own parameters adds "
        f"{_per_100(score.added)} per 100 choices to the held-out score of {score.model}{interval}."
        f"{gains * pd.notna(score.gain)}{caution * bool(score.added_lower > 0)}"
    )


def _per_100(gain: float) -> str:
    return f"{100 * gain:z.1f}"


def variation(population: pd.DataFrame) -> str:
    spreads = population[population["quantity"] == "spread"]
    if spreads.empty:
        return "People differ only in their type."
    clear = spreads["parameter"][spreads["lower"] > 0]
    said = "The spread is the standard deviation between people."
    if len(clear):
        return f"{said} It is clearly above 0 for {series(clear)}."
    return said + " It may be 0 for every parameter." * bool(spreads["lower"].notna().all())


def reliability(score: Any) -> str:
    """What a reader must know of the chains and the sessions, for a row of `PerPerson.scores`."""
    facts = (
        f"at least {score.effective_draws:,.0f} effective draws, and an R-hat of at most {score.r_hat:.3f}"
    )
    said = [
        f"The chains converged, with {facts}."
        if score.converged
        else f"The chains did not converge ({facts}), so some figures are rough and have no interval. Let fewer "
        "parameters vary, with --vary."
    ]
    if score.approximate:
        said.append(
            "Where the group's most played actions tie, each is counted equally here. That biases a model of levels, "
            "so no interval is given, and the held-out score is not quite comparable with the pooled one."
        )
    elif score.unchecked:
        said.append(
            "No interval is given: coverage is not known for a start with more random numbers than actions."
        )
    elif score.own_widened and score.converged and not score.picked:
        said.append(
            f"They were slow for {score.own_widened:,} of the estimates for single people, and "
            "there the interval is widened to take in the population's."
        )
    if score.picked:
        said.append(
            f"Of the model's many parameters, {PICKED} were picked from these data to differ between people. That "
            "biases the estimates, so people and the population get no interval. To get them, name the parameters "
            "beforehand with --vary."
        )
    elif score.large:
        said.append(
            "In so large a model, a parameter that everyone shares can be biased, and gets no interval."
        )
    if score.sessions < LEAST_SESSIONS:
        said.append(
            "With fewer than three sessions, the intervals take people in a session to be independent."
        )
    return " ".join(said)


def contrasts(differences: pd.DataFrame) -> str:
    tested, clear = differences["p"].notna().sum(), (differences["p_holm"] < LEVEL).sum()
    said = [
        f"Between treatments, {clear} of {counted(tested, 'difference')} hold after Holm's correction."
    ] * bool(tested)
    if unsettled := (~differences["converged"]).sum():
        said.append(
            f"The chains did not converge for {counted(unsettled, 'difference')}, so there is no test of that many."
        )
    if (differences["p"].isna() & differences["converged"]).any():
        said.append("A treatment with one session is not tested against the others.")
    return " ".join(said)


def readable_population(population: pd.DataFrame) -> pd.DataFrame:
    cells = population.assign(
        cell=[_with_interval(row.estimate, row.lower, row.upper) for row in population.itertuples()]
    )
    wide = cells.pivot_table("cell", "parameter", "quantity", "first", sort=False)
    wide = wide.reindex(cells["parameter"].unique(), columns=["mean", "median", "spread"]).fillna(
        "shared by all"
    )
    wide.columns = pd.Index(["Mean (95% interval)", "Median", "Spread"])
    return wide.rename_axis("Parameter").reset_index()


def readable_differences(differences: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (
            row.parameter,
            row.first,
            row.second,
            _with_interval(row.difference, row.lower, row.upper),
            p_value(row.p_holm),
        )
        for row in differences.itertuples()
    ]
    return pd.DataFrame(rows, columns=["Parameter", "First", "Second", "First less second", "Holm's p"])


def _with_interval(estimate: Any, lower: Any, upper: Any) -> str:
    def written(value: float) -> str:
        return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 6):z.3g}"

    return written(estimate) + ("" if pd.isna(lower) else f" ({written(lower)} to {written(upper)})")
