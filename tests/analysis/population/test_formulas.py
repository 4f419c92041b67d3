"""The tidy frames and statsmodels against the batched fits, which share none of their code for lags."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rpslab.analysis.population import tidy
from rpslab.analysis.population.distances import distance_table
from rpslab.analysis.population.formulas import FORMULAS, formula_table
from rpslab.analysis.population.regression_tables import regression_table
from rpslab.errors import InputError
from tests.designs import DESIGNS, GAME_DESIGNS, in_pairs, ragged, roughly_nash, sticky, study_of
from tests.games import LOPSIDED

STUDIES = {
    "ragged": ragged,
    "pairs": lambda: in_pairs(ragged()),
    "as in the paper": lambda: replace(study_of(sticky(4, 30, 12)), original=True),
    "lopsided, listed backwards": lambda: roughly_nash([LOPSIDED.reordered([2, 1, 0])], players=9),
}


@pytest.mark.slow_except("ragged-s2", "pairs-s4")
@pytest.mark.parametrize("table", ["s2", "s3", "s4"])
@pytest.mark.parametrize("name", STUDIES)
def test_the_papers_formulas_give_the_batched_tables(name, table):
    study = STUDIES[name]()
    batched = regression_table(study, table)
    formulas = formula_table(study, table, [FORMULAS[table, row] for row in (1, 2)])
    assert list(formulas["n"]) == list(batched["n"])
    # With a constant for each action, the two average a marginal effect over the actions in different ways.
    close = 0.05 if study.games and table != "s4" else 1e-5
    for column in ("estimate", "p_jackknife"):
        assert list(formulas[column]) == pytest.approx(list(batched[column]), rel=close)
    assert list(formulas["p"]) == pytest.approx(list(batched["p"]), abs=0.003)


@pytest.mark.parametrize("study", [ragged(), GAME_DESIGNS["many games"]()], ids=["ragged", "games"])
def test_the_periods_average_to_table_s1(study):
    means = tidy.period_rows(study).groupby("session")[["l1", "l2", "likelihood"]].mean()
    table = distance_table(study).query("not pooled").set_index("session")
    np.testing.assert_allclose(means, table.loc[means.index, means.columns])


@pytest.mark.parametrize("design", ["one session", "one period", "nobody moves"])
def test_what_cannot_be_estimated_or_tested_says_why(design):
    table = formula_table(
        DESIGNS[design](), "s2", ["stayed ~ above_average + period", "kept_level ~ payoff_rose"]
    )
    assert table["p"].isna().all()
    assert (table["note"] != "").all()


@pytest.mark.parametrize(
    ("formula", "message"), [("stayed ~ age", "last_payoff"), ("payoff ~ period", "0 and 1")]
)
def test_a_wrong_formula_is_refused(formula, message):
    with pytest.raises(InputError, match=message):
        formula_table(ragged(), "s2", [formula, formula])


def test_a_formula_can_use_the_study_files_covariates_and_factors():
    study = study_of(sticky(4, 10, 3))
    seats = pd.MultiIndex.from_tuples([(group, group, place) for group in "1234" for place in range(3)])
    labels = study.labels.assign(**{"factor: stakes": ["low", "high"] * 2})
    study = replace(study, labels=labels, covariates=pd.DataFrame({"age": range(20, 32)}, seats))
    assert "age" not in tidy.player_rows(study)
    rows = tidy.player_rows(study, covariates=True)
    assert list(rows["age"]) == list(20 + 3 * (rows["session"].astype(int) - 1) + rows["player"] - 1)
    table = formula_table(study, "s2", ["stayed ~ age + stakes"] * 2)
    assert set(table["term"]) == {"age", "stakes[T.low]"}


def test_against_a_computer_there_are_players_rows_but_no_average():
    study = DESIGNS["computer"]()
    rows = tidy.player_rows(study)
    assert list(rows["opponent_choice"]) == list(study.to_frame()["opponent_choice"])
    assert rows["above_average"].isna().all() and rows["stayed"].count() == 3 * 19
