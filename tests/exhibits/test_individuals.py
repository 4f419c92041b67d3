"""The chapters on responses, cycles and exploitability, and their exhibits, on any study."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import same_color

import helpers
import rpslab
from rpslab.basis import MATCHED
from rpslab.errors import InputError, Unsupported
from rpslab.exhibits import cycles, exploitability, patterns
from rpslab.plots.style import MOVE_COLOURS
from rpslab.report.exhibit import Table, Text
from rpslab.study import Study
from tests.chapters import assert_the_library_gives_the_same
from tests.designs import DESIGNS, GAME_DESIGNS, in_pairs, sticky, study_of
from tests.said import INDIVIDUAL_FIGURES, INDIVIDUAL_TABLES, said

CHAPTERS = ("11_responses", "12_cycles", "13_exploitability")
OF_NOTEBOOKS = (
    patterns.why_rock,
    patterns.single_treatments,
    cycles.conditional_response,
    cycles.logit_calibration,
)


def made(design, groups, periods, players, missing=0.0, items=3):
    random = np.random.default_rng(0)
    choices = random.integers(
        items, size=(groups, periods, 1 if design == "computer" else players), dtype=np.int8
    )
    choices[:, 1:][random.random(choices[:, 1:].shape) < missing] = -1
    opponents = {"field": None, "pairs": choices[..., ::-1], "computer": choices[::-1, ::-1]}[design]
    labels = pd.DataFrame(
        {"session": [f"$_{n}" for n in range(groups)], "group": "", "feedback": "", "a": 2.0}
    )
    return Study(choices, labels.assign(a=2.0 + labels.index % 2), "stand-in", design, opponents)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("design", ["field", "pairs", "computer"])
@settings(max_examples=17)
@given(
    form=st.tuples(
        st.integers(1, 4),
        st.sampled_from([1, 2, 3, 15, 150]),
        st.integers(2, 5),
        st.sampled_from([0, 0.2, 1]),
        st.sampled_from([1, 3]),
    )
)
def test_any_study_gets_each_table_and_sentence_or_a_reason(design, form):
    study = made(design, *form)
    exhibits = {each.name: each(study) for each in (*INDIVIDUAL_TABLES.values(), *OF_NOTEBOOKS)}
    whole = {name for name, each in exhibits.items() if not each.left_out}
    assert {"anovas", "contrasts", "carry_over", "exploitability", "predictors"} <= whole
    assert ("responses" in whole) == (study.design != "field")
    for part in (part for each in exhibits.values() for part in each.parts):
        if isinstance(part, Table):
            p = part.rows.filter(regex="^p($|_)").to_numpy(float)
            assert not ((p < 0) | (p > 1)).any()
        text = part.markdown if isinstance(part, Text) else part.caption and part.for_readers().to_csv()
        assert not re.search(r"\bnan\b|\binf\b|people", text)
        if isinstance(part, Text) and part.finding:
            assert "simulated" in text.lower()


@pytest.fixture(scope="module", params=[("pairs", 40, 60, 4), ("field", 1, 2, 3)], ids=["large", "tiny"])
def drawn(request):
    """A study, and a function that draws one of its figures and gives the panels."""
    study = made(*request.param)

    def panels(name):
        figure = rpslab.figure(study, name)
        figure.savefig(io.BytesIO(), format="png", dpi=40)
        return figure.axes

    return study, panels


def interval_ends(collection, axis):
    return np.reshape([ends[:, axis] for ends in collection.get_segments() if len(ends)], (-1, 2))


@pytest.mark.filterwarnings("error")
def test_the_bars_of_the_moves_are_their_tables_shares_under_the_right_labels(drawn):
    study, panels = drawn
    table = rpslab.table(study, "move_shares").dropna(subset="share")
    for axes, factor in zip(panels("figure_moves")[1:], ("item", "outcome", "previous move"), strict=True):
        rows = table[table["factor"] == factor]
        assert [bar.get_height() for bar in axes.patches] == pytest.approx(list(rows["share"]))
        for bar, row in zip(axes.patches, rows.itertuples(), strict=True):
            assert row.after.startswith(axes.get_xticklabels()[round(bar.get_center()[0])].get_text())
            assert same_color(bar.get_facecolor(), MOVE_COLOURS[row.move])
        if len(rows):
            assert interval_ends(axes.collections[0], 1) == pytest.approx(rows[["low", "high"]].to_numpy())


@pytest.mark.filterwarnings("error")
def test_the_figure_of_cycling_has_each_session_each_mean_and_the_predictions(drawn):
    study, panels = drawn
    left, right = panels("figure_cycling")
    sessions, means = (rpslab.table(study, name) for name in ("cycling", "cycling_by_treatment"))
    for axes, rows in (left, sessions.sort_values("a", kind="stable")), (right, means):
        intervals, points = axes.collections
        assert list(points.get_offsets()[:, 0]) == pytest.approx(list(rows["frequency"]))
        assert interval_ends(intervals, 0) == pytest.approx(rows[["low", "high"]].dropna().to_numpy())
    predictions = [x for line in right.lines if line.get_marker() == "D" for x in line.get_xdata()]
    assert predictions == pytest.approx(list(means["predicted"].dropna()))


@pytest.mark.filterwarnings("error")
def test_the_figure_of_exploitability_counts_the_players_of_its_table(drawn):
    study, panels = drawn
    left, right = panels("figure_exploitability")
    won, means = rpslab.table(study, "exploitability")["win_share"], rpslab.table(study, "predictors")
    ((shares, players),) = (line.get_data() for line in left.lines if line.get_label() == "these players")
    assert list(players) == pytest.approx([(won >= share - 1e-9).mean() for share in shares])
    net_wins, predictors = right.lines[-1].get_data()
    assert list(predictors) == list(means["predictor"])
    assert list(net_wins) == pytest.approx(list(100 * means["net"]))


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        *(
            pytest.param(DESIGNS[name], id=name)
            for name in ("two sessions", "one period", "pairs", "computer")
        ),
        *(pytest.param(GAME_DESIGNS[name], id=name) for name in ("dilemma", "dilemma and lopsided")),
    ],
)
def test_the_chapters_write_the_librarys_tables_and_say_nothing_twice(make, run, tmp_path):
    study = make()
    for chapter in CHAPTERS:
        report = run(study, [chapter])
        assert report.checks.empty and len(report.findings) <= 1
        prose = [item["text"] for item in report.items if item["kind"] == "prose"]
        assert len(set(prose)) == len(prose)
    assert_the_library_gives_the_same(study, tmp_path, INDIVIDUAL_TABLES)
    assert (tmp_path / "tables/best_rules.csv").exists() == (study.design == "pairs")


@pytest.mark.slow
def test_the_cells_to_explore_agree_with_the_exhibits(run, tmp_path):
    study = in_pairs(study_of(sticky(4, 40, 6)))
    responses, turns = (run(study, [name], explore=True) for name in CHAPTERS[:2])
    assert not responses.errors and not turns.errors
    moves = responses.variables["moves"]
    counted = pd.crosstab(moves["last_outcome"], moves["move"]).stack()
    table = rpslab.table(study, "responses").set_index(["outcome", "move"])["count"]
    assert counted.to_dict() == table.to_dict()
    assert list(turns.variables["frequencies"]) == pytest.approx(rpslab.table(study, "cycling")["frequency"])


def test_the_stand_in_gets_none_of_these_analyses(monkeypatch):
    study = replace(made("pairs", 4, 15, 4), basis=MATCHED)
    for definition in (*INDIVIDUAL_TABLES.values(), *INDIVIDUAL_FIGURES.values(), *OF_NOTEBOOKS):
        exhibit = definition(study)
        assert not exhibit.parts and exhibit.left_out, definition.name
    monkeypatch.setattr(helpers, "load_sessions", lambda _: study)
    with pytest.raises(Unsupported, match="built to match"):
        helpers.load_players("stand_in.csv")


@pytest.mark.slow
def test_everything_follows_the_periods(run, tmp_path):
    choices = sticky(3, 30, 6)
    run(study_of(choices), CHAPTERS, first_period=11, last_period=25)
    assert_the_library_gives_the_same(study_of(choices[:, 10:25]), tmp_path, INDIVIDUAL_TABLES)


def test_everything_follows_the_predictor(run, tmp_path):
    """Players who always upgrade have a favourite move, and no favourite item."""
    study = study_of(np.broadcast_to(np.arange(60)[:, None] % 3, (2, 60, 4)))
    means = rpslab.table(study, "predictors").set_index("predictor")["win_share"]
    assert means["item"] < 0.4 and means["leader"] > 0.9
    report = run(study, ["13_exploitability"], predictor="item", explore=True)
    assert not report.errors
    assert pd.read_csv(tmp_path / "tables/exploitability.csv")["win_share"].mean() == pytest.approx(
        means["item"]
    )
    assert f"“item”, which sees only a player's past, would win {means['item']:.1%}" in report.text
    assert report.figures["figure_exploitability"].axes[0].lines[0].get_ydata()[50] == 0
    with pytest.raises(InputError, match="move after outcome, leader"):
        exploitability.exploitability(study, "best")


def test_the_finding_gives_the_shares_of_repeats_after_wins_and_losses():
    """Against scissors throughout: rock wins 4 times and stays on 3, and paper loses twice and never stays."""
    choices = np.array([0, 0, 0, 0, 1, 2, 1, 0]).reshape(1, -1, 1)
    study = study_of(choices, design="computer", opponents=np.full(choices.shape, 2, np.int8))
    assert "Players repeated their choice after 75% of wins and 0% of losses" in said(
        patterns.carry_over, study
    )
    assert "Simulated players repeated" in said(patterns.carry_over, replace(study, basis="stand-in"))
