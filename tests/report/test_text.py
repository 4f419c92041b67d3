import io
import json

import pandas as pd
import pypandoc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rpslab.report.binding.pandoc import DIALECT
from rpslab.report.tables import as_csv
from rpslab.report.text import escape, fill
from rpslab.words import series


@pytest.mark.slow
@settings(max_examples=10)
@given(st.lists(st.text(st.characters(min_codepoint=33, max_codepoint=126), min_size=1), min_size=20))
def test_pandoc_reads_escaped_text_as_plain_words(labels):
    parsed = json.loads(pypandoc.convert_text("\n\n".join(map(escape, labels)), "json", DIALECT))
    assert parsed["blocks"] == [{"t": "Para", "c": [{"t": "Str", "c": label}]} for label in labels]


def test_values_are_formatted_and_escaped():
    assert fill("*{x}* {y:.1f}, p {p:p}", x="*", y=-1.26, p=0.0283) == r"*\** −1\.3, p \= \.028"
    assert series("abcde", most=3) == "a, b and 3 more"


def test_a_spreadsheet_sees_no_formula_but_keeps_negative_numbers():
    table = pd.DataFrame({"=x": ["=A1", " @SUM(1)", "-2+cmd", "-.02", "007"], "y": -0.5})
    read = pd.read_csv(io.StringIO(as_csv(table, "real")), dtype=str)
    assert list(read["'=x"]) == ["'=A1", "' @SUM(1)", "'-2+cmd", "-.02", "007"]
    assert set(read["y"]) == {"-0.5"}
    assert set(read["basis"]) == {"real"}
