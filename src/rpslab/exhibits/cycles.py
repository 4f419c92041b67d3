"""How fast a study's groups circle the equilibrium, and whether two simple rules of play explain it."""

import numpy as np
import pandas as pd

from rpslab.analysis.individuals import cycling as turning
from rpslab.analysis.individuals.cyclic_games import games_left_out, item_names
from rpslab.exhibits.formats import decimals, interval, listed, percent, treatments, whose
from rpslab.models.circulation import require_orbit
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit, first, study_figure, study_table
from rpslab.stats.means import LEVEL, holm, t_test
from rpslab.study import Study
from rpslab.words import p_value


@study_table
def cycling(study: Study) -> Parts:
    study.require_untuned()
    yield Table(turning.cycling(study), study.basis)


@study_table
def cycling_by_treatment(study: Study) -> Parts:
    study.require_untuned()
    rows = turning.cycling_by_treatment(study)
    caption = "The mean cycling frequency, in turns a period."
    caption += " The prediction is that of conditional response." * bool(rows["predicted"].notna().any())
    yield Table(rows, study.basis, caption, shown=_cycling_layout)
    yield Text(_frequency_verdict(study, turning.cycling(study), rows), finding="result")
    yield Text(_treatments_verdict(rows), games_left_out(study, require_orbit))


@study_figure
def figure_cycling(study: Study) -> Parts:
    from rpslab.plots.cycling import draw_cycling

    sessions, means = first(Table, cycling.parts(study)), turning.cycling_by_treatment(study)
    caption = (
        "Cycling frequencies, with 95% intervals. A session's interval allows for its periods being related, and a "
        "mean's comes from the spread between sessions."
    )
    numbers = pd.concat([sessions.rows.assign(panel="sessions"), means.assign(panel="mean")])
    columns = [
        "panel",
        *study.treatment_columns,
        "session",
        "players",
        "frequency",
        "low",
        "high",
        "predicted",
    ]
    yield Picture(draw_cycling(sessions.rows, means), study.basis, caption, numbers=numbers[columns])
    yield sessions


def _cycling_layout(table: pd.DataFrame) -> pd.DataFrame:
    predicted = {"Prediction": table["predicted"].map(decimals(3))}
    return pd.DataFrame(
        {
            "Treatment": treatments(table),
            "Group size": table["players"],
            "Sessions": table["sessions"],
            "Frequency": table["frequency"].map(decimals(3)),
            "95% interval": interval(table["low"], table["high"], decimals(3)),
            "p": table["p"].map(p_value),
            **(predicted if table["predicted"].notna().any() else {}),
        }
    )


def _frequency_verdict(study: Study, sessions: pd.DataFrame, by_treatment: pd.DataFrame) -> str:
    """The mean over sessions or, for a lone session, its own interval; then any treatment that goes another way.

    Opposite cycles cancel in the mean, so it and the rows of `cycling_by_treatment` are one family of tests.
    """
    frequencies, written = sessions.groupby("session")["frequency"].mean(), decimals(3)
    frequency, items = frequencies.mean(), item_names(turning.circling(study))
    orders = {sign: " to ".join([items[0], *items[1:][::sign]]) for sign in (1, -1)}
    mean = (sessions if len(sessions) == 1 else pd.DataFrame([vars(t_test(frequencies))])).iloc[0]
    singly = by_treatment if len(by_treatment) > 1 else by_treatment[:0]
    signs = np.sign([frequency, *singly["frequency"]]) * (holm([mean["p"], *singly["p"]]) < LEVEL)
    said = (
        f"On average {whose(study, 'groups')} make {written(frequency)} turns a period about the equilibrium"
    )
    said += " in the games that allow turning" * bool(games_left_out(study, require_orbit))
    if np.isnan(mean["low"]):
        said += ", with too little data or variation for an interval."
    else:
        if signs[0]:
            verdict = f"a cycle from {orders[signs[0]]} that takes {1 / abs(frequency):,.0f} periods"
        else:
            corrected = ", after Holm's correction for also testing each treatment"
            verdict = "no clear cycle overall" + corrected * bool(mean["p"] < LEVEL)
        said += f" (95% interval {written(mean['low'])} to {written(mean['high'])}): {verdict}."
    for sign, order in orders.items():
        if sign != signs[0] and len(rows := singly[signs[1:] == sign]):
            names = treatments(rows)
            if by_treatment["players"].nunique() > 1:
                names += rows["players"].map(", groups of {}".format)
            said += f" Taken singly, these treatments cycle from {order}: {listed(names)}."
    return said


def _treatments_verdict(table: pd.DataFrame) -> str:
    """A mean over everything can hide cycles in some rows of `cycling_by_treatment`."""
    judged = table.dropna(subset="low")
    if len(judged) < 2:
        return ""
    return (
        f"Of {len(judged)} treatments and group sizes taken singly, the interval lies above 0 in "
        f"{(judged['low'] > 0).sum() or 'none'} and below it in {(judged['high'] < 0).sum() or 'none'}."
    )


@exhibit
def conditional_response(study: Study) -> Parts:
    """How the rule's prediction fares in `cycling_by_treatment`."""
    rows = first(Table, cycling_by_treatment.parts(study)).rows
    predicted, sentences = rows.dropna(subset="predicted"), []
    if len(predicted) == 1:
        rule, measured = (decimals(3)(predicted[column].iloc[0]) for column in ("predicted", "frequency"))
        sentences.append(
            f"Conditional response predicts {rule} turns a period, against a measured {measured}."
        )
    sentences += [
        _against_interval("The prediction", rows["predicted"], rows["low"], rows["high"]),
        *_notes(rows),
    ]
    if study.games and len(predicted):
        sentences.append(
            "The rule treats the three items alike, so it plays each a third of the time whatever the equilibrium. "
            "Its turns are measured about the equilibrium, as the players' are."
        )
    yield Text(*sentences)


@exhibit
def logit_calibration(study: Study) -> Parts:
    study.require_untuned()
    rows = turning.logit_calibration(study)
    matched = rows.dropna(subset="beta")
    caption = "The logit rule at the β that gives the measured frequency: how often a choice is repeated."
    yield Table(rows, study.basis, caption if len(matched) else "", shown=_logit_layout)
    size = [
        f"At that β the logit rule repeats {row.predicted_stays:.0%} of its choices, and the players {row.stays:.0%}."
        for row in matched.itertuples()
        if len(rows) == 1
    ]
    stays = rows["predicted_stays"], rows["stays_low"], rows["stays_high"]
    yield Text(*size, _against_interval("The rule's share of repeats", *stays), *_notes(rows))


def _logit_layout(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Treatment": treatments(table),
            "Group size": table["players"],
            "β": table["beta"].map(decimals(3)),
            "Repeats by the rule": table["predicted_stays"].map(percent),
            "Repeats measured": table["stays"].map(percent),
            "95% interval": interval(table["stays_low"], table["stays_high"], percent),
        }
    )


def _against_interval(subject: str, predicted: pd.Series, low: pd.Series, high: pd.Series) -> str:
    cases, inside = (predicted.notna() & low.notna()).sum(), predicted.between(low, high).sum()
    if predicted.isna().all():
        return ""
    if cases == 0:
        return f"{subject} has no interval over sessions to be judged by."
    if cases == 1:
        return f"{subject} lies {'inside' if inside else 'outside'} the measured 95% interval."
    return f"{subject} lies inside the measured 95% interval in {inside} of {cases} cases."


def _notes(table: pd.DataFrame) -> list[str]:
    """Why some rows have no prediction."""
    return [
        f"There is no prediction{'' if len(table) == rows else f' in {rows} of {len(table)} cases'}. {note}"
        for note, rows in table.loc[table["note"] != "", "note"].value_counts().items()
    ]
