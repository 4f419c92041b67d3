"""A study's comparison as the tables and sentences that the command and the report share."""

from typing import Any

import pandas as pd

from rpslab.analysis.fitting.comparison import MOST_TREATMENTS
from rpslab.analysis.fitting.profile import LEAST_SESSIONS
from rpslab.analysis.fitting.ranking import DECISIVE_LEAD, YARDSTICK, Comparison
from rpslab.game import MOVES
from rpslab.study import SHOWN
from rpslab.treatments import treatment_name
from rpslab.words import counted, series

#: A score that moves by more than this when the draws are doubled comes from a rough likelihood.
ROUGH = 1.0
#: A gain over Nash play, per 100 choices, from which a model is called far ahead.
FAR = 1.0
Treatments = list[Comparison]


def complete_ranking(comparison: Comparison) -> pd.DataFrame:
    return comparison.ranking().join(comparison.completeness(), on="model")


def tables(pooled: Comparison) -> dict[str, pd.DataFrame]:
    """Tidy tables by the name of their file."""
    made = {
        "fits": complete_ranking(pooled),
        "fit_parameters": pooled.parameters(),
        "fit_sessions": pooled.by_session(),
    }
    if treatments := pooled.treatments:
        for name, table in ("fits", complete_ranking), ("fit_parameters", Comparison.parameters):
            parts = [
                pd.DataFrame([each.study.treatment]).merge(table(each), how="cross") for each in treatments
            ]
            made[f"{name}_by_treatment"] = pd.concat(parts, ignore_index=True)
    return made


def verdict(comparison: Comparison) -> str:
    """Which model is best, by how much it beats Nash play, and which others are close."""
    (best, *close), sessions = comparison.contenders(), comparison.sessions
    how = "on held-out sessions" if sessions > 1 else "by AIC"
    said = f"The best of {counted(len(comparison.fits), 'model')} {how} is {best}."
    gain = 100 * comparison.lead_over_nash / comparison.study.totals.sum()
    if comparison.beats_nash:
        far = "far" if gain >= FAR and comparison.lead_over_nash > DECISIVE_LEAD else "clearly"
        said += f" It is {far} ahead of Nash play, by {gain:.3g} in log-likelihood per 100 choices."
    elif best != "nash" and not pd.isna(gain):
        if sessions >= LEAST_SESSIONS:
            return f"{said} It is not clearly ahead of Nash play."
        said += f" Its lead over Nash play is {comparison.lead_over_nash:.1f} in log-likelihood."
    if not close:
        return said + " Every other model is clearly behind." * (len(comparison.fits) > 1)
    if sessions < LEAST_SESSIONS:
        return f"{said} With {counted(sessions, 'session')} the order of the models is not sure."
    return f"{said} Not clearly behind it: {series(close) if len(close) <= 3 else f'{len(close)} others'}."


def completeness_note(comparison: Comparison, explained: bool = True) -> str:
    if pd.isna(comparison.nash):
        return "Gains and completeness are measured from Nash play, and this game has no one equilibrium."
    best = comparison.most_complete
    if best is None:
        return f"For completeness in a study of this size, fit {YARDSTICK} too."
    if best.sessions == 1 or not best.beats_nash:
        return "No model is given a completeness, since that needs a clear gain over Nash play on held-out sessions."
    gain = f"{100 * best.ranking()['gain'][0]:.3g} per 100 choices by {best.fits[0].name}"
    if not explained:
        return f"The best gain known here is {gain}." * (best.fits[0].name != comparison.fits[0].name)
    return (
        f"Completeness is a model's gain as a share of the best known here, {gain}. Some other model may do better, "
        "so it is an upper bound."
    )


def unseen(comparison: Comparison) -> list[str]:
    """Which models respond to something that the players were not shown."""
    study, labels = comparison.study, sorted(set(comparison.study.labels["feedback"]))
    of_the_others = "counts" if study.design == "field" else "opponent"
    # In a group of two, one's own match is the whole group.
    whole = {"counts", "average"} if study.design == "pairs" and study.sizes.max() <= 2 else set()
    stands_for = {"earnings": "counts", "met": of_the_others, "payoffs": of_the_others}
    said = []
    for item, words in SHOWN.items():
        users = [
            name
            for name, sees in comparison.sees.items()
            if item in {stands_for.get(each, each) for each in sees}
        ]
        screens = {label: study.screen(label) for label in labels}
        without = [
            label
            for label, screen in screens.items()
            if screen is not None and item not in screen | (whole if "opponent" in screen else set())
        ]
        if users and without:
            under = (
                f" under the feedback {series(map(repr, without))}"
                if len(without) < len(labels) or study.design == "field"
                else ""
            )
            sure = (
                "were not shown"
                if all(label in study.shown for label in without)
                else "are not usually shown"
            )
            yet = f"{series(users, most=20)} {'respond' if users[1:] else 'responds'} to that"
            said.append(f"Players {sure} {words}{under if any(without) else ''}, yet {yet}.")
    return said


def remarks(comparison: Comparison) -> list[str]:
    """What a reader of the ranking must know, in plain sentences."""
    study, said = comparison.study, []
    for reason in dict.fromkeys(comparison.left_out.values()):
        names = [name for name, why in comparison.left_out.items() if why == reason]
        said.append(f"Not fitted: {', '.join(names)}. {reason}")
    if comparison.sessions == 1:
        said.append("With one session nothing can be held out, so the ranking is by AIC.")
    if comparison.sessions < LEAST_SESSIONS:
        said.append(
            "With fewer than three sessions, differences between models have no standard error, and those "
            "of the parameters take the model to be true, which usually makes them too small."
        )
    treatments = len(study.labels[study.treatment_columns].drop_duplicates())
    if treatments > 1:
        said.append(f"Each model has one set of parameters for the {treatments} treatments together.")
    if treatments > MOST_TREATMENTS:
        said.append(f"Treatments are fitted separately only if there are at most {MOST_TREATMENTS}.")
    said += unseen(comparison)
    changes = {name: abs(each.sum()) for name, each in comparison.draw_changes.items()}
    if changes:
        rough = [name for name, change in changes.items() if change > ROUGH]
        said.append(
            f"The held-out log-likelihood of {series(rough or changes)} is approximate: with twice the draws of the "
            f"random start it moves by up to {max(changes.values()):z,.1f}."
            + " It may be off by more than that."
            * bool(rough)
        )
    if unsure := comparison.unsure:
        said[-1] += f" The order of {series(unsure)} is within the error of those draws."
    if stopped := [each.name for each in comparison.fits if not each.converged]:
        said.append(f"A search did not converge, so the fit may not be the best, for: {', '.join(stopped)}.")
    return said


def doubts(parameters: pd.DataFrame) -> list[str]:
    """For each model that has any, the parameters that are not identified or are at a bound."""
    said = []
    for model, rows in parameters.groupby("model", sort=False):
        if reason := rows["withheld"].iloc[0]:
            said.append(f"{model} has no intervals: {reason}.")
        kinds = {"not identified": ~rows["identified"], "at a bound": rows["at_bound"]}
        for kind, marked in kinds.items():
            names = list(rows["parameter"][marked])
            if names:
                listed = "; ".join(names) if len(names) <= 3 else f"{len(names)} of its {len(rows)} values"
                said.append(f"{model}, {kind}: {listed}.")
    return said


def readable_ranking(ranking: pd.DataFrame) -> pd.DataFrame:
    def written(column: str, form: str, times: int = 1) -> list[str]:
        return [
            "" if pd.isna(value) else format(times * value, f"z{form}") for value in ranking.get(column, [])
        ]

    table = {
        "Model": ranking["model"],
        "Parameters": ranking["parameters"],
        "Log-likelihood": written("log_likelihood", ",.2f"),
    }
    if ranking["sessions"].iloc[0] == 1:
        return pd.DataFrame(table | {"AIC": written("aic", ",.1f")})
    held_out = {
        "Held out": written("held_out_log_likelihood", ",.2f"),
        "Behind best": written("behind", ",.1f"),
    }
    errors = {"SE": written("behind_se", ",.1f")} if ranking["sessions"].iloc[0] >= LEAST_SESSIONS else {}
    gains = {"Gain per 100": written("gain", ".1f", 100), "Complete": written("completeness", ".0%")}
    return pd.DataFrame(
        table | held_out | errors | {name: cells for name, cells in gains.items() if any(cells)}
    )


def readable_parameters(parameters: pd.DataFrame, comparison: Comparison | None = None) -> pd.DataFrame:
    """Every estimate but the chances of moves, which `readable_responses` lays out.

    With their `comparison`, it says what each parameter means.
    """
    rows = parameters[~parameters["parameter"].str.contains("after a ")]
    intervals = [_interval(row) for row in rows.itertuples()]
    table = pd.DataFrame(
        {
            "Model": rows["model"].mask(rows["model"].duplicated(), ""),
            "Parameter": rows["parameter"],
            "Estimate": rows["estimate"].map(_number),
            "95% interval": pd.array(intervals, dtype="str"),
        }
    )
    models = comparison.models if comparison else {}
    labels = {(name, p.name): p.label for name, model in models.items() for p in model.parameters}
    meanings = [labels.get(key, "") for key in zip(rows["model"], rows["parameter"], strict=True)]
    return table.assign(Meaning=meanings) if any(meanings) else table


def readable_responses(parameters: pd.DataFrame) -> pd.DataFrame:
    """One row for each type and outcome, with the chance of each move and its standard error."""
    rows = parameters[parameters["parameter"].str.contains("after a ")]
    cells = [f"{row.estimate:.3f} ({_doubt(row) or format(row.se, '.3f')})" for row in rows.itertuples()]
    first = rows.iloc[:: len(MOVES)]
    return pd.DataFrame(
        {
            "Model": first["model"].mask(first["model"].duplicated(), ""),
            "When": first["parameter"].str.removesuffix(f", {MOVES[0]}"),
            **{move.capitalize(): cells[k :: len(MOVES)] for k, move in enumerate(MOVES)},
        }
    )


def _interval(row: Any) -> str:
    if row.withheld:
        return "withheld"
    return f"{_number(row.lower)} to {_number(row.upper)}" + (f" ({_doubt(row)})" if _doubt(row) else "")


def _doubt(row: Any) -> str:
    if row.withheld:
        return "withheld"
    return ", ".join(["not identified"] * (not row.identified) + ["at a bound"] * row.at_bound)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 6):.3g}"


def readable_treatments(treatments: Treatments) -> pd.DataFrame:
    rows = []
    for comparison in treatments:
        best, *others = comparison.contenders()
        close = (
            ", ".join(others) if len(others) <= 3 else f"{', '.join(others[:2])} and {len(others) - 2} more"
        )
        close = (close or "none") if comparison.sessions >= LEAST_SESSIONS else "too few sessions to tell"
        rows.append((treatment_name(**comparison.study.treatment), comparison.sessions, best, close))
    return pd.DataFrame(rows, columns=["Treatment", "Sessions", "Best model", "Not clearly behind it"])
