import numpy as np
import pandas as pd
import pytest

from rpslab.errors import InputError
from rpslab.papers.hoffman2015 import audit_tables, printed
from rpslab.papers.hoffman2015.batch import as_batch
from rpslab.papers.hoffman2015.design import TREATMENTS
from rpslab.papers.hoffman2015.layout import COLUMNS, layout
from rpslab.papers.hoffman2015.numbers import numbers_of
from rpslab.papers.hoffman2015.predictions import LEVEL, calibrate, predictions
from rpslab.papers.hoffman2015.proofs import proofs
from rpslab.papers.hoffman2015.relations import monotonicity, relations
from rpslab.papers.hoffman2015.slips import SLIPS, measure
from rpslab.papers.hoffman2015.transcript import READINGS, transcribe, transcript
from rpslab.plots.whole_paper import HALF, MIDDLE, whole_paper_plot

READ = transcript() | READINGS


@pytest.fixture(scope="module")
def calibration():
    return calibrate(200, 1)


def broken(*papers):
    return {proof.id for proof in proofs(as_batch(papers, list(READ))) if proof.broken.any()}


def test_table_s4_gives_table_s3_as_a_separate_calculation_has_it():
    found = [
        monotonicity(*(float(READ[f"table-s4-1-{feedback}-{a:g}-{term}"]) for term in ("own", "beaten")), a)
        for feedback, a in TREATMENTS
    ]
    assert found == pytest.approx([0.025, -0.003, -0.004, 0.036, 0.013, 0.002], abs=0.0005)


@pytest.mark.slow
def test_the_calibration_predicts_l2_about_as_well_as_a_line_through_the_papers_own_sessions(calibration):
    table = printed.session_distances()
    on_line = np.polyval(np.polyfit(table["l1"], table["l2"], 1), table["l1"])
    assert np.std(table["l2"] - on_line) == pytest.approx(0.009, abs=0.001)
    centre, *_ = calibration.surfaces["l2"].predict(table[["l1", "likelihood"]].to_numpy())
    assert np.sqrt(np.mean((table["l2"] - centre) ** 2)) < 0.01


def test_no_number_is_a_clue_to_itself():
    value = as_batch([READ], list(READ)).value
    # One paper for each number, which lacks that number and its stars.
    lacking = np.array(list(READ))
    without = {id: np.where(lacking == id.removesuffix("-stars"), np.nan, each) for id, each in value.items()}
    for id, *_, clues in relations(without):
        if not id.endswith("-stars"):
            assert np.isfinite(np.array(clues)[:, list(READ).index(id)]).all(), id


def test_the_proofs_fault_just_the_cells_that_the_search_must_reread():
    assert broken(transcript()) == set(READINGS)
    assert not broken(READ)


@pytest.mark.parametrize(
    ("id", "text", "faulted"),
    [
        ("table-s1-frequency-1.1-1-l1", "2.17", "table-s1-frequency-1.1-all-l1"),
        ("table-s1-frequency-1.1-1-l2", "1.209", "table-s1-frequency-1.1-1-l2"),
        ("table-s3-2-payoff-4-n", "12072", "table-s3-2-payoff-4-n"),
        ("table-s4-1-payoff-4-n", "1482", "table-s4-1-payoff-4-n"),
        ("table-s4-1-payoff-1.1-own", "-.53", "table-s4-1-payoff-1.1-r2"),
        ("pooled-s2-1-frequency-p", "1.341", "pooled-s2-1-frequency-p"),
    ],
)
def test_each_proof_can_fail(id, text, faulted):
    assert faulted in broken(READ | {id: text})


def test_no_proof_faults_sessions_that_no_model_would_play():
    """Lopsided groups, and groups that freeze for long stretches, come nearest to the bounds."""
    random, shape = np.random.default_rng(0), (24, 6, 5, 100)
    shares = random.gamma(10 ** random.uniform(-1.3, 1.5, (24, 6, 1, 1, 1)), size=(*shape, 3)) + 1e-300
    edges = (shares / shares.sum(axis=-1, keepdims=True)).cumsum(axis=-1)
    choices = (random.random((*shape, 12, 1)) > edges[..., None, :2]).sum(axis=-1).astype(np.int8)
    moves = random.random(shape) < 10 ** random.uniform(-2, 0, (24, 6, 1, 1))
    last_move = np.maximum.accumulate(moves * np.arange(100), axis=-1)
    numbers = numbers_of(np.take_along_axis(choices, last_move[..., None], axis=-2))
    assert not broken(*transcribe(pd.DataFrame(numbers), READ))


@pytest.mark.slow
def test_a_lost_sign_is_unexpected_but_not_impossible(calibration):
    id = "table-s3-1-frequency-4-effect"
    honest, slipped = (
        predictions(cells, calibration).set_index("id").loc[id] for cells in (READ, READ | {id: ".004"})
    )
    assert (honest["finding"], slipped["finding"]) == ("expected", "unexpected")
    assert honest["low"] == slipped["low"] <= -0.004 <= slipped["high"] == honest["high"] < 0


@pytest.mark.slow
def test_absent_and_impossible_cells_predict_nothing(calibration):
    cells = {id: text for id, text in transcript().items() if id != "table-s1-payoff-2-1-l1"}
    found = predictions(cells, calibration).set_index("id")["finding"]
    assert list(found.index) == list(cells)
    assert found["table-s1-payoff-2-1-l2"] == found["table-s4-2-payoff-2-own"] == "no range"


@pytest.mark.slow
def test_fresh_papers_are_never_accused_and_keep_the_level(calibration):
    honest, slips = measure(calibration, 30, 5, 2)
    totals = audit_tables.honest_totals(honest).set_index("players")
    assert not totals["accused"].any()
    assert 0 < totals.loc["family", "unexpected"] / totals.loc["family", "calibrated"] < 2 * (1 - LEVEL)
    assert 0 < slips["proved"].sum() < slips["caught"].sum() < slips["planted"].sum()
    assert list(audit_tables.slips_shown(slips)["Slip"]) == list(SLIPS)


@pytest.mark.parametrize("name", SLIPS)
def test_a_planted_slip_changes_what_is_printed(name):
    random = np.random.default_rng(0)
    for _ in range(30):
        change = SLIPS[name](READ, list(READ), random)
        assert len(change) == 1 + ("swapped" in name)
        assert all(text != READ[id] for id, text in change.items())


def test_too_small_a_calibration_is_refused():
    with pytest.raises(InputError, match="200 or more"):
        calibrate(10, 0)


@pytest.mark.slow
def test_the_figure_puts_a_mark_off_its_bar_only_if_the_number_is_outside_its_range(calibration):
    predicted = predictions(READ | {"earnings": "12.9"}, calibration)
    cells = layout(READ).merge(predicted).assign(verdict="consistent")
    assert sorted(cells["id"]) == sorted(READ)
    marks = whole_paper_plot(cells, COLUMNS).axes[0].lines[-1].get_xdata()
    off = np.abs(marks - cells["column"] - MIDDLE) > HALF + 1e-9
    assert "earnings" in set(cells["id"][off])
    assert set(cells["id"][off]) == set(cells["id"][cells["finding"] == "unexpected"])
