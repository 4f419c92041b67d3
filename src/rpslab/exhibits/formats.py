"""Numbers and names as readers see them, in tables and in sentences. All are plain text."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from rpslab.treatments import treatment_columns, treatment_name
from rpslab.words import out_of, p_value

MOST_NAMED = 6
#: Anything smaller is the rounding noise of zero, and has no sign.
ROUNDING = 1e-12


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
