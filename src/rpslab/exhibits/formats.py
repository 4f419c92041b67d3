"""Numbers, names and phrases that several chapters share. All are plain text but `by_shape`."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from rpslab.game import Game
from rpslab.report.text import Markdown
from rpslab.study import Study
from rpslab.treatments import treatment_columns, treatment_name
from rpslab.words import counted, out_of, p_value, series

MOST_NAMED = 6
#: Anything smaller is the rounding noise of zero, and has no sign.
ROUNDING = 1e-12
#: A study's `games`: empty for the usual game.
Games = Mapping[str, Game]


def decimals(places: int) -> Callable[[float], str]:
    return lambda value: "–" if np.isnan(value) else f"{value:z,.{places}f}".replace("-", "−")


def as_printed(places: int) -> Callable[[float], str]:
    """As Hoffman et al. write numbers, with no zero before the point."""
    return lambda value: decimals(places)(value).replace("0.", ".", abs(round(value, places)) < 1)


def interval(low: pd.Series, high: pd.Series, written: Callable[[float], str]) -> pd.Series:
    return (low.map(written) + " to " + high.map(written)).where(low.notna())


def p_is(p: float) -> str:
    return f"p {p_value(p, equals='= ')}"


def treatments(table: pd.DataFrame) -> pd.Series:
    """Each row's treatment, by name."""
    return pd.Series(
        list(map(treatment_name, *(table[key] for key in treatment_columns(table)))), table.index
    )


def listed(names: pd.Series | list[str]) -> str:
    """Semicolons, since treatments' names have commas."""
    names = list(names)
    return "; ".join(names[:MOST_NAMED]) + (
        f"; and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    )


def which_treatments(found: pd.DataFrame, among: int) -> str:
    """How many treatments, with their names unless it is all of them."""
    names = f" ({listed(treatments(found))})" if 0 < len(found) < among else ""
    return out_of(len(found), among, "treatment") + names


def percent(share: float) -> str:
    return "–" if np.isnan(share) else f"{share:.1%}"


def points(difference: float) -> str:
    """A difference of shares, in percentage points."""
    return "–" if np.isnan(difference) else f"{100 * difference:+z.1f}".replace("-", "−")


def people(study: Study, number: int) -> str:
    """Such as "72 people". Simulated players are never people."""
    is_real = study.basis == "real"
    return counted(number, "person", "people") if is_real else counted(number, "simulated player")


def whose(study: Study, noun: str) -> str:
    """The `noun`, marked if need be, since a finding stands far from any caption."""
    return noun if study.basis == "real" else f"simulated {noun}"


def quoted(name: str) -> str:
    return f"“{name}”"


def in_games(study: Study, names: list[str]) -> str:
    """The opening of a sentence about some of a study's games."""
    return "In " + ("this game" if len(study.games) == 1 else series(map(quoted, names)))


def by_shape(games: Games, triangle: str, other: str) -> Markdown:
    """The words for games of three actions, those for the others, or both."""
    sizes = {game.size == 3 for game in games.values()} or {True}
    if len(sizes) == 2:
        return Markdown(f"*Three actions.* {triangle} *Other games.* {other}")
    return Markdown(triangle if True in sizes else other)
