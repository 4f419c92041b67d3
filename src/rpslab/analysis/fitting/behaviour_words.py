"""What the comparison of people with simulated models says, for the command and the report."""

import pandas as pd

from rpslab.analysis.fitting.behaviour import EVERYONE
from rpslab.analysis.fitting.computers import computers
from rpslab.study import Study
from rpslab.words import counted, series

#: Each measure that is not a response: its words, and how a value is written.
SPECIAL = {
    "distance": ("L1 distance", "{:.2f}"),
    "distance_change": ("change of distance between halves", "{:+z.2f}"),
    "cycling": ("turns a period", "{:z.3f}"),
    "win": ("periods won", "{:.1%}"),
    "stay_spread": ("SD of staying across players", "{:.1%}"),
    "stay_change": ("change of staying between halves", "{:+z.1%}"),
}
MOST_MISSES_NAMED = 3


def label(measure: str) -> str:
    if measure in SPECIAL:
        return SPECIAL[measure][0]
    move, _, result = measure.partition("_after_")
    after = f"a period {result.replace('_', ' ')}" if "average" in result else f"a {result}"
    return f"{move} after {after}" if result else move


def written(measure: str, value: float) -> str:
    return SPECIAL.get(measure, ("", "{:.1%}"))[1].format(value).replace("-", "−")


def overall(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of `behaviour` for whole sessions of all treatments."""
    return table[(table["treatment"] == EVERYONE) & (table["stretch"] == 0)]


def readable(table: pd.DataFrame, who: str) -> pd.DataFrame:
    columns: dict[str, list[str]] = {}
    for model, rows in overall(table).groupby("model", sort=False):
        each = list(rows.itertuples())
        columns["Measure"] = [label(row.measure) for row in each]
        columns[who.capitalize()] = [written(row.measure, row.people) for row in each]
        columns[f"{model}, 95% of studies"] = [
            _range(row) + ("" if row.within else " (misses)") for row in each
        ]
    return pd.DataFrame(columns)


def likeness(table: pd.DataFrame, who: str) -> list[str]:
    """For each model, how many measures it matches, and the furthest that it misses."""
    said = []
    for model, rows in overall(table).groupby("model", sort=False):
        missed = rows[~rows["within"]]
        matched = f"{len(rows) - len(missed)} of" if len(missed) else "all"
        said.append(
            f"Left to play by itself, {model} matches {who} in {matched} {counted(len(rows), 'measure')}."
        )
        far = (missed["people"] - missed["simulated"]).abs() / (missed["upper"] - missed["lower"])
        named = [
            f"{label(row.measure)} ({written(row.measure, row.people)} against the model's {_range(row)})"
            for row in missed.loc[far.nlargest(MOST_MISSES_NAMED if len(said) == 1 else 1).index].itertuples()
        ]
        if named:
            said[-1] += (
                f" It {'is furthest off in' if len(named) < len(missed) else 'misses'} {series(named)}."
            )
    return said


def opponents(study: Study) -> str:
    """Whom the simulated players met, where the study does not settle that."""
    found = computers(study).values()
    fitted, said = sorted(each.foretold for each in found if each.bot), []
    if fitted:
        where = f" in {len(fitted)} of the {len(found)} treatments" * (len(fitted) < len(found))
        chances = " to ".join(dict.fromkeys(f"{each:.0%}" for each in (fitted[0], fitted[-1])))
        said.append(
            f"The computer reacted to its opponent{where}, so its recorded moves would not answer a simulated "
            "player. It is played by a rule that can count her choices in each situation and counter the commonest. "
            f"Fitted by treatment, that rule gives the real computer's moves a typical chance of {chances}."
        )
    if len(fitted) < len(found):
        said.append(
            f"{'Elsewhere the' if fitted else 'The'} computer shows no clear reaction to its opponent, so each "
            "simulated player meets the very moves that one in the study met."
        )
    return " ".join(said)


def who_played(study: Study) -> str:
    return "the people" if study.basis == "real" else "these simulated sessions"


def _range(row: tuple) -> str:
    return " to ".join(written(row.measure, end) for end in (row.lower, row.upper))  # type: ignore[attr-defined]
