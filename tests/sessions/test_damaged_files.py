"""Whatever happens to a file, the result is a study or a message, never a traceback."""

import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rpslab.errors import InputError
from rpslab.sessions.draft import draft_study
from rpslab.sessions.load import load_study
from tests.sessions import writers

TABLE = writers.sessions([(2, 2)])
CODED = "[columns]\nchoice = '{}'\n" + writers.CODES
SAMPLES = {
    "table": (TABLE.assign(group=1, block=1, simulated=0).to_csv(index=False), ""),
    "pairs": (TABLE.assign(group=1).to_csv(index=False), "groups = 'pairs'"),
    "ztree": (writers.ztree_text(TABLE), "format = 'ztree'\na = 2\n" + CODED.format("Action")),
    "otree": (
        writers.otree_wide(TABLE).to_csv(index=False),
        "format = 'otree'\nno_timeouts = true\n" + CODED.format("move"),
    ),
}
DAMAGE = st.sampled_from(
    ["", " ", "-", "0", "-1", "1e400", "9" * 30, "x", '"', "\n", "\t", ",", ";", "\0", "é", "NA"]
)


@pytest.mark.slow_except("table", "ztree")
@pytest.mark.parametrize("format", SAMPLES)
@given(edits=st.lists(st.tuples(st.integers(0, 999), DAMAGE), max_size=3), kept=st.just(1) | st.floats(0, 1))
def test_damage_is_reported(format, edits, kept):
    text, keys = SAMPLES[format]
    pieces = re.split(r"([,\t\n])", text)
    for position, damage in edits:
        pieces[-1 - position % len(pieces)] = damage
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data.txt").write_bytes("".join(pieces[: int(kept * len(pieces))]).encode())
        (folder / "study.toml").write_text(f"files = 'data.txt'\n{keys}")
        try:
            assert load_study(folder / "study.toml").states.sum() > 0
        except InputError as refusal:
            assert str(refusal).startswith(("data.txt", "study.toml"))
        try:
            assert "files = " in draft_study([folder / "data.txt"], folder)
        except InputError as refusal:
            assert "data.txt" in str(refusal)
