"""What a regression table shows, in sentences of plain text that stay true for any study."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rpslab.analysis.population.regression_tables import NO_CYCLE
from rpslab.exhibits.formats import ROUNDING, listed, p_is, treatments, which_treatments
from rpslab.stats.means import LEVEL
from rpslab.study import Study
from rpslab.words import counted, out_of

#: For each table, the terms of row 1 that can speak for it, with the factor and the sentence that give their size.
SIZES = {
    "s2": {
        "effect": (
            100,
            "After earning at least the average, the chance of repeating a choice changes by {} percentage points",
        )
    },
    "s3": {
        "effect": (
            100,
            "Each point of a strategy's lead changes its chance of being chosen next by {} percentage points",
        )
    },
    "s4": {
        "beaten": (
            1,
            "Each extra player on one strategy changes the next count of the strategy that beats it by {} players",
        ),
        "own": (1, "Each extra player on a strategy changes its own next count by {} players"),
    },
}


def first_row(study: Study, name: str, table: pd.DataFrame) -> Iterator[str]:
    """The size of row 1's effect and the `evidence` for it, for each treatment by the first term that its game has."""
    lines = table[(table["row"] == 1) & (table["note"] != NO_CYCLE)]
    among = treatments(lines).nunique()
    for term, (factor, sentence) in SIZES[name].items():
        if len(own := lines[lines["term"] == term]):
            where = "" if len(own) == among else f"In these treatments: {listed(treatments(own))}. "
            if own["estimate"].notna().any():
                size = sentence.format(_range(factor * own["estimate"]))
                size += ", depending on the treatment." if own["estimate"].count() > 1 else "."
                yield where + (
                    f"In the stand-in, {size[0].lower()}{size[1:]}" if study.built_to_match else size
                )
            if not study.built_to_match:
                yield evidence(
                    own, "That effect" if own["estimate"].notna().any() else f"{where}Row 1's effect"
                )
            lines = lines[~treatments(lines).isin(treatments(own))]


def _range(values: pd.Series) -> str:
    """To two digits of the larger end."""
    places = int(np.clip(1 - np.floor(np.log10(max(values.abs().max(), ROUNDING))), 0, 6))
    ends = (f"{end:+z.{places}f}".replace("-", "−") for end in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends))


def each_term(table: pd.DataFrame) -> Iterator[str]:
    """For a reader's own formulas."""
    for term, lines in table[(table["row"] == 1) & (table["note"] != NO_CYCLE)].groupby("term", sort=False):
        yield evidence(lines, f"The effect of “{term}”")


def evidence(lines: pd.DataFrame, effect: str) -> str:
    """What the jackknife says about one term of a regression table, over the treatments."""
    tested = lines[lines["p_holm"].notna()]
    reasons = "; or ".join(lines["note"].unique())
    if lines["estimate"].isna().all():
        return f"{effect} cannot be estimated: {reasons}."
    if len(lines) == 1:
        line = lines.iloc[0]
        return f"{effect} is {_verdict(line)}."
    if tested.empty:
        signs = {"positive": lines["estimate"] > ROUNDING, "negative": lines["estimate"] < -ROUNDING}
        seen = [
            f"{sign} in {out_of(rows.sum(), len(lines), 'treatment')}"
            for sign, rows in signs.items()
            if rows.any()
        ]
        where = " and ".join(seen) or "zero wherever it has an estimate"
        return f"{effect} is {where}, but cannot be tested: {reasons}."
    found = tested[tested["p_holm"] <= LEVEL]
    parts = [
        f"{sign} in {which_treatments(rows, len(tested))}"
        for sign, rows in (
            ("positive", found[found["estimate"] > 0]),
            ("negative", found[found["estimate"] < 0]),
        )
        if len(rows)
    ]
    result = f"significantly {' and '.join(parts)}" if parts else "not significant in any treatment"
    untested = len(lines) - len(tested)
    return (
        f"{effect} is {result}."
        + f" That leaves out {counted(untested, 'treatment')} that cannot be tested." * bool(untested)
    )


def _verdict(line: pd.Series) -> str:
    if not np.isfinite(line["p_jackknife"]):
        return f"untested: {line['note']}"
    sign = "positive" if line["estimate"] > 0 else "negative"
    result = f"significantly {sign}" if line["p_jackknife"] <= LEVEL else "not significant"
    return f"{result} (jackknife {p_is(line['p_jackknife'])})"


def remarks(table: pd.DataFrame) -> Iterator[str]:
    """Why estimates or p-values are missing, with the raw shares where a probit has no estimate."""
    table = table[(table["term"] != "beaten") & (table["note"] != NO_CYCLE)]
    where = table["table"].str.upper() + ", " + table["feedback"] if "table" in table else treatments(table)
    places = where.str.rstrip(", ") + ", row " + table["row"].astype(str)
    if "share_high" in table:
        places += table.apply(_raw_shares, axis=1)
    for note, lines in places.groupby(table["note"], sort=False):
        if note:
            everywhere = len(lines) == len(table) and table["estimate"].notna().all()
            yield f"{note.capitalize()}." if everywhere else f"{note.capitalize()}: {listed(lines)}."


def _raw_shares(line: pd.Series) -> str:
    shares = [
        f"{line[column]:.1%} of cases where the regressor is {sign}"
        for column, sign in (("share_high", "positive"), ("share_low", "not positive"))
        if np.isnan(line["estimate"]) and np.isfinite(line[column])
    ]
    return f" (the outcome occurs in {' and '.join(shares)})" if shares else ""
