"""How much of Figures S3 to S6 the printed numbers decide, from several stand-ins."""

import pandas as pd
from numpy.typing import NDArray

from rpslab.basis import MATCHED
from rpslab.exhibits.formats import decimals, treatments
from rpslab.papers.hoffman2015.latitude import FIXED, FREE, turn_ranges
from rpslab.report.exhibit import Parts, Table, Text, exhibit
from rpslab.words import out_of


@exhibit
def latitude(table: pd.DataFrame, stand_ins: NDArray) -> Parts:
    """`table` is their `latitude_table`."""
    caption = f"""How much room the print leaves each feature, among {len(stand_ins)} stand-ins. We call it fixed below
        a latitude of {FIXED}, free above {FREE}, and narrowed between. With so few stand-ins, one near a limit could
        fall on either side. “Before the search” is the latitude among the sessions that the searches began with.
        Three features are all but printed, and serve as controls: a session's mean distance, its change between
        halves, and what is left of a displacement."""
    yield Table(table, (MATCHED, "theory"), caption, shown=_layout)
    agreed = table[table["status"] != "free"]
    early = (agreed["latitude_start"] <= FREE).sum()
    yield Text(
        f"The stand-ins agree closely on {(table['status'] == 'fixed').sum()} of these {len(table)} features, and "
        f"leave {len(table) - len(agreed)} free. Agreement is the weaker evidence, since all searches start from one "
        f"family of models: {out_of(early, len(agreed), 'feature')} that are not "
        "free were already so before the search changed a choice."
    )
    turns = turn_ranges(stand_ins)
    yield Table(turns, MATCHED, name="latitude_turns")
    yield Text(*_directions(turns))


def _layout(table: pd.DataFrame) -> pd.DataFrame:
    numbers = {"latitude": "Latitude", "latitude_start": "Before the search"}
    return pd.DataFrame(
        {"Feature": table["feature"], "Figure": table["figure"]}
        | {label: table[column].map(decimals(2)) for column, label in numbers.items()}
        | {"Status": table["status"]}
    )


def _directions(turns: pd.DataFrame) -> list[str]:
    ways = {
        "Every stand-in turns counterclockwise in these treatments": turns["least"] > 0,
        "Every one turns clockwise in these": turns["most"] < 0,
        "They disagree on the direction in these": (turns["least"] <= 0) & (turns["most"] >= 0),
    }
    return [f"{way}: {'; '.join(treatments(turns[rows]))}." for way, rows in ways.items() if rows.any()]
