"""A study's measures and tests in the words and units of a reader."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from rpslab.analysis.conditions.design import conditions_of
from rpslab.analysis.conditions.measures import RESPONSES, described, entry_values
from rpslab.analysis.conditions.rounds import distance_size
from rpslab.analysis.population.distances import has_mixed_sizes
from rpslab.exhibits.formats import decimals, p_is, quoted
from rpslab.stats.means import LEVEL
from rpslab.study import Study
from rpslab.words import counted, p_value, series

#: What is drawn when nothing stands out, in order of preference.
ALONE = ("win_rate", "stay_after_win", "stay_after_loss", "payoff", "stay", "exploitability")
IN_GROUPS = ("distance", "cycling", "stay_after_win", "stay", "payoff", "exploitability")
MEANINGS = {
    "win_rate": "The *win rate* is the share of matches won.",
    "payoff": "The *payoff* is the points earned in one match.",
    "distance": "The *distance from equilibrium* is how many of a group would have to switch to give it the "
    "equilibrium's shares.",
    "cycling": "*Cycling* is how fast the group's shares turn about the equilibrium, from each action to the one "
    "that beats it.",
    "stay": "To *stay* is to repeat one's last choice.",
    "stay_after_win": "After a period a player can *stay* with her choice, *upgrade* to the one that beats it, or "
    "*downgrade* to the one that it beats.",
    "exploitability": "*Exploitability* is how many more periods a predictor that learns a player's habits would win "
    "against her than it would lose.",
    "slowing_after_loss": "*Slowing after a loss* is how much longer a player takes after a loss than after a win.",
}


def clear(tests: pd.DataFrame) -> pd.DataFrame:
    """The rows that are significant after the correction for the whole table, the strongest first."""
    return tests[tests["p_holm"] < LEVEL].sort_values("p", kind="stable")


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


class Wording:
    """Everything that it returns is plain text."""

    def __init__(self, study: Study) -> None:
        self.study, self.design, self.measures = study, conditions_of(study), described(study)
        self.values = entry_values(study)
        self.people = "people" if study.basis == "real" else "simulated players"
        self.usual = [
            name for name in (ALONE if study.design == "computer" else IN_GROUPS) if name in self.values
        ]

    def units(self, count: int | None = None) -> str:
        """So many of the independent units, or just their name."""
        one, several = self.design.unit, self.design.unit + "s"
        if one == "person":
            one, several = ("person", "people") if self.study.basis == "real" else ("player", "players")
        return several if count is None else counted(count, one, several)

    def factor(self, name: str) -> str:
        usual = {"a": "the win payoff", "game": "the game", "feedback": "the treatment"}
        return usual.get(name, f"the factor {quoted(name)}")

    def label(self, measure: str) -> str:
        return self.measures[measure].label

    def labels(self, measures: Iterable[str]) -> str:
        return series(map(self.label, dict.fromkeys(measures)), most=6)

    def title(self, measure: str) -> str:
        return f"{sentence(self.label(measure))}, {self.measures[measure].unit}"

    def axis(self, measure: str) -> str:
        title = self.title(measure)
        return title.replace(", ", ",\n") if len(title) > 27 else title

    def definitions(self, measures: Iterable[str]) -> str:
        """What these measures are, as Markdown."""
        wanted = {"stay_after_win" if name in RESPONSES else name for name in measures}
        pieces = [meaning for name, meaning in MEANINGS.items() if name in wanted]
        if "stay_after_win" in wanted and self.study.design == "field":
            pieces.append(
                "Against a whole group, a period counts as a win if she beat more of the others than beat her, as a "
                "loss if fewer, and otherwise as a tie."
            )
        if "win_rate" in wanted and self.study.design != "computer":
            pieces.append(
                "Within a group every win is another's loss, so a higher win rate means fewer ties."
            )
        if "distance" in wanted and self.measures["distance"].unit != "players":
            pieces.append(
                "The games' equilibria differ, so distance is in *Nash SDs*: standard deviations of one period of "
                "Nash play, counted from its mean."
            )
        elif "distance" in wanted and has_mixed_sizes(self.study):
            size = distance_size(self.study)
            pieces.append(
                f"The number who chose varies, so every distance is converted to that of a group of {size}."
            )
        return " ".join(pieces)

    def number(self, measure: str, value: float) -> str:
        own = self.measures[measure]
        places = 0 if own.unit == "ms" else 1 if own.scale == 100 else 2
        if measure == "payoff" and (largest := self.values[measure].abs().max()) > 0:
            places = int(np.clip(2 - np.floor(np.log10(largest)), 0, 6))
        return decimals(places)(own.scale * value)

    def amount(self, measure: str, value: float) -> str:
        unit = self.measures[measure].unit
        return self.number(measure, value) + (unit if unit == "%" else f" {unit}")

    def brief(self, measure: str, value: float) -> str:
        """For the second of two amounts."""
        return self.number(measure, value) + "%" * (self.measures[measure].unit == "%")

    def gap(self, row: Any, column: str = "difference", *, corrected: bool = True) -> str:
        """The size of a row's difference, with its interval and p-value."""
        sign = -1 if getattr(row, column) < 0 else 1
        size = (
            f"{self.number(row.measure, sign * getattr(row, column))} {self.measures[row.measure].gap_unit}"
        )
        if np.isnan(row.p):
            return size
        lower, upper = (self.number(row.measure, end) for end in sorted([sign * row.lower, sign * row.upper]))
        p = f"corrected {p_is(row.p_holm)}" if corrected else f"uncorrected {p_is(row.p)}"
        return f"{size} (95% interval {lower} to {upper}; {p})"

    def pair(self, row: Any, *, corrected: bool = True) -> str:
        """A row of `conditions`, the higher side first."""
        sides = [(row.mean_first, row.first), (row.mean_second, row.second)]
        (high, ahead), (low, behind) = sides if row.difference >= 0 else sides[::-1]
        return (
            f"{self.label(row.measure)} was {self.amount(row.measure, high)} in {quoted(ahead)} and "
            f"{self.brief(row.measure, low)} in {quoted(behind)}, a difference of {self.gap(row, corrected=corrected)}"
        )

    def numbers(self, table: pd.DataFrame, column: str) -> pd.Series:
        written = [self.number(*each) for each in zip(table["measure"], table[column], strict=True)]
        return pd.Series(written, table.index, str)

    def with_interval(self, table: pd.DataFrame, column: str) -> pd.Series:
        ends = " [" + self.numbers(table, "lower") + ", " + self.numbers(table, "upper") + "]"
        return self.numbers(table, column) + ends.where(table["lower"].notna(), "")

    def tests(self, table: pd.DataFrame, column: str, labels: dict[str, pd.Series]) -> pd.DataFrame:
        """A table of tests for readers. `labels` are the columns that stand between the measure and the estimate."""
        return pd.DataFrame(
            {
                "Measure": table["measure"].map(self.title),
                **labels,
                f"{column.capitalize()} [95% interval]": self.with_interval(table, column),
                "p": table["p"].map(p_value),
                "Corrected p": table["p_holm"].map(p_value),
            }
        )

    def scaled(self, table: pd.DataFrame) -> pd.DataFrame:
        """In the units of `title`, for a figure."""
        scale = table["measure"].map(lambda name: self.measures[name].scale).astype(float)
        columns = table.columns.intersection(["mean", "lower", "upper", "nash", "value"])
        return table.assign(**{name: table[name] * scale for name in columns})

    def why_untested(self, tests: pd.DataFrame) -> str:
        """Which of a table's rows have no test for want of units, and what would give them one."""
        if not (lone := tests["note"].str.contains("only one")).any():
            return ""
        which = (
            "These measures have no test"
            if tests["p"].isna().all()
            else f"{lone.sum():,} of {len(tests):,} rows have no test"
        )
        return f"{which}: a test needs at least two {self.units()} in each condition. {self.shared_sessions()}".strip()

    def shared_sessions(self) -> str:
        """For people who each played a computer but share a session, which then counts once."""
        return (self.study.design == "computer" and self.design.unit == "session") * (
            "Tests count each session once. If its people could not affect one another, name the column of subjects "
            "as the session too, and each person will count."
        )


def selected(tests: pd.DataFrame, most: int, name: str) -> tuple[pd.DataFrame, str]:
    """The rows that readers see, in the table's order, and the caption's words on those that they do not."""
    if len(tests) <= most:
        return tests, ""
    found = clear(tests)
    rows = found.head(most) if len(found) else tests.sort_values("p", kind="stable").head(5)
    which = "the significant rows" if len(rows) == len(found) else f"the {len(rows)} rows with the smallest p"
    return rows.sort_index(), f" Only {which} are shown; `tables/{name}.csv` has all {len(tests):,}."
