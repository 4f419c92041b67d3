"""One table as CSV, LaTeX and Markdown."""

import re
from collections.abc import Sequence
from itertools import groupby

import pandas as pd

from rpslab.basis import MATCHED_MARK, is_matched
from rpslab.report.text import escape

MOST_ROWS_SHOWN, MOST_COLUMNS_SHOWN = 60, 20
NUMBER = re.compile(r"[-+−<≈]? ?[\d.,]+(e[-+]?\d+)?[%*]*(?!\w)")
LATEX = {
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
    "\r": " ",
    "−": "$-$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "≈": r"$\approx$",
    "η": r"$\eta$",
    "ε": r"$\epsilon$",
    "β": r"$\beta$",
    "χ": r"$\chi$",
    "μ": r"$\mu$",
    "τ": r"$\tau$",
    "π": r"$\pi$",
    "Δ": r"$\Delta$",
}


def with_basis(table: pd.DataFrame, *bases: str) -> pd.DataFrame:
    """With a column `basis` and, where that name alone would hide that sessions were built to match, a `caveat`."""
    table = table if "basis" in table else table.assign(basis=" + ".join(bases))
    return table.assign(caveat=MATCHED_MARK) if is_matched(*bases) else table


def flattened(value: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Any frame or series with its labels as ordinary columns. Row numbers are dropped."""
    table = (
        value.to_frame("value" if value.name is None else value.name)
        if isinstance(value, pd.Series)
        else value
    )
    names = [
        ", ".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in table
    ]
    numbered = table.index.names == [None] and pd.api.types.is_integer_dtype(table.index)
    labels = [str(name or "") for name in table.index.names]
    labelled = table.set_axis(names, axis=1).rename_axis(labels)
    flat = labelled.reset_index(drop=numbered, allow_duplicates=True)
    repeats = pd.Series(flat.columns).groupby(list(flat.columns)).cumcount()
    return flat.set_axis([name + " " * times for name, times in zip(flat, repeats, strict=True)], axis=1)


def top_of(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """As much as a page can show, and a sentence if that is not all."""
    top = table.iloc[:MOST_ROWS_SHOWN, :MOST_COLUMNS_SHOWN]
    cuts = zip(top.shape, table.shape, ("rows", "columns"), strict=True)
    return top, " ".join(f"The first {kept} of {all:,} {what}." for kept, all, what in cuts if kept < all)


def as_csv(table: pd.DataFrame, basis: str | None = None) -> str:
    """Ten significant digits, which hides the last-bit differences between machines, and no live formulas."""
    table = (with_basis(table, basis) if basis else table).copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        table[column] = table[column].astype(object).map(_csv_cell, na_action="ignore")
    return table.rename(columns=_csv_cell).to_csv(index=False, float_format="%.10g", lineterminator="\n")


def _csv_cell(value: object) -> str:
    text = f"{value:.10g}" if isinstance(value, float) else str(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(text)
    return "'" + text if is_formula else text


def as_latex(table: pd.DataFrame, remark: str) -> str:
    """A booktabs `tabular`, ending in a line that says what it rests on."""
    texts = _rows(table)
    header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in texts)
    alignment = "".join("r" if numeric else "l" for numeric in _numeric_columns(texts))
    footer = rf"\multicolumn{{{table.shape[1]}}}{{l}}{{\footnotesize {_latex(remark)}}} \\"
    runs = ((over, len(list(run))) for over, run in groupby(_overs(table)))
    spans = " & ".join(rf"\multicolumn{{{width}}}{{c}}{{{_latex(over)}}}" for over, width in runs) + r" \\"
    lines = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        *[spans] * any(_overs(table)),
        header,
        r"\midrule",
        *body,
        r"\bottomrule",
        footer,
    ]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _latex(text: str) -> str:
    return "".join(LATEX.get(character, character) for character in text)


def as_markdown(table: pd.DataFrame, *, spanning: bool = False) -> str:
    """An upper level of the columns is written into each header: if `spanning`, for `headers.lua` to lift out."""
    texts = _rows(table)
    header, *body = ([escape(cell) for cell in row] for row in texts)
    form = "[{}]{{.over}} {}" if spanning else "{}: {}"
    names = [
        form.format(escape(over), name) if over else name
        for over, name in zip(_overs(table), header, strict=True)
    ]
    rule = ["--:" if numeric else ":--" for numeric in _numeric_columns(texts)]
    rows: list[Sequence[str]] = [names, rule, *body]
    return "\n".join("| " + " | ".join(row) + " |" for row in rows)


def _overs(table: pd.DataFrame) -> list[str]:
    return [as_text(name[0]) if table.columns.nlevels > 1 else "" for name in table.columns]


def _rows(table: pd.DataFrame) -> list[list[str]]:
    rows = [table.columns.get_level_values(-1), *table.itertuples(index=False, name=None)]
    return [[as_text(value) for value in row] for row in rows]


def as_text(value: object) -> str:
    if pd.isna(value) is True:
        return "–"
    if isinstance(value, float):
        return (f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}").replace("-", "−")
    return value if isinstance(value, str) else str(value)


def _numeric_columns(rows: list[list[str]]) -> list[bool]:
    columns = zip(*rows, strict=True)
    return [
        all(cell in ("", "–") or (NUMBER.match(cell) and len(cell) < 24) for cell in cells)
        for _, *cells in columns
    ]
