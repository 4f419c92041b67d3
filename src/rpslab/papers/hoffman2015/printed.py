"""The numbers that Hoffman et al. (2015) print, from `data/hoffman2015`."""

from functools import cache
from io import BytesIO
from typing import Any

import pandas as pd

from rpslab.paths import DATA

TREATMENT = ["feedback", "a"]
#: How we read the one cell of Table S1 that is not a number. The scorecard tests this reading.
DAMAGED_CELL, DAMAGED_CELL_READING = ".03.7", ".0337"
#: The decimals of a session's mean in Table S1, which drops trailing zeros from its L1 column.
DECIMALS = {"l1": 2, "l2": 3, "likelihood": 4}
#: A coefficient with this many stars has a p-value below the level.
STAR_LEVELS = {3: 0.01, 2: 0.05, 1: 0.10}
#: The p-value of a coefficient with k stars is between entries k + 1 and k.
STAR_LIMITS = (1.0, *(STAR_LEVELS[stars] for stars in (1, 2, 3)), 0.0)


def count_stars(p: Any) -> Any:
    """How many stars a p-value gets, or each of an array of them."""
    return sum(p < level for level in STAR_LEVELS.values())


def as_printed(name: str) -> pd.DataFrame:
    """One of the files, with every printed value as text."""
    return _parsed((DATA / "hoffman2015" / f"{name}.csv").read_bytes()).copy()


@cache
def _parsed(content: bytes) -> pd.DataFrame:
    table = pd.read_csv(BytesIO(content), dtype=str, keep_default_na=False)
    return table.astype({key: kind for key, kind in {"a": float, "row": int}.items() if key in table})


def number(text: str) -> float:
    """The value of a printed cell, without its stars."""
    return float(text.rstrip("*").replace(DAMAGED_CELL, DAMAGED_CELL_READING) or "nan")


def table_s1() -> pd.DataFrame:
    """`feedback, a, session, l1, l2, likelihood` as numbers. Treatment rows have the session `all`."""
    table = as_printed("table_s1")
    return table.assign(**{metric: table[metric].map(number) for metric in DECIMALS})


def session_distances() -> pd.DataFrame:
    """The 30 session rows of `table_s1`."""
    table = table_s1()
    return table[table["session"] != "all"].reset_index(drop=True)


def regressions() -> pd.DataFrame:
    """Tables S2 to S4: `table, feedback, a, row, term, estimate, n, r2, stars`, and the cell as `printed`."""
    table = as_printed("tables_s2_to_s4")
    return table.assign(
        estimate=table["estimate"].map(number),
        n=table["n"].astype(int),
        r2=table["r2"].map(number),
        stars=table["estimate"].str.count(r"\*"),
        printed=table["estimate"],
    )


def bars(figure: str) -> pd.DataFrame:
    """Figure "s1" or "s2": `feedback, a, l1`, and the number as `printed`."""
    table = as_printed("figures_s1_s2")
    table = table[table.pop("figure") == figure].reset_index(drop=True)
    return table.assign(l1=table["l1"].map(number), printed=table["l1"])


def text() -> pd.DataFrame:
    """The numbers in the text by `id`, each with its `place`, `claim` and `printed` form."""
    return as_printed("text").set_index("id")


def design() -> tuple[int, int, int]:
    """Sessions in a treatment, periods and players."""
    sessions, periods, players = map(int, text().loc[["sessions", "periods", "players"], "printed"])
    return sessions, periods, players
