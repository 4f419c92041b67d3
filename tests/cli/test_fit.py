import numpy as np
import pandas as pd
import pytest

from tests.commands import invoke


@pytest.fixture
def table(tmp_path):
    """Six sessions in two treatments, in which everyone favours rock."""
    rows = pd.MultiIndex.from_product(
        [range(6), range(1, 41), range(3)], names=["session", "period", "subject"]
    )
    table = rows.to_frame(index=False)
    table["choice"] = np.random.default_rng(0).choice(
        ["rock", "paper", "scissors"], len(table), p=[0.6, 0.2, 0.2]
    )
    table["a"], table["feedback"] = 2, np.where(table["session"] < 3, "=cold", "hot")
    table.to_csv(tmp_path / "choices.csv", index=False)
    return str(tmp_path / "choices.csv")


def fit(table, out, *options):
    return invoke("fit", table, "--out", str(out), *options)


@pytest.mark.slow
def test_writes_the_tables_and_prints_the_ranking(table, tmp_path):
    result = fit(table, tmp_path / "out")
    assert result.exit_code == 0, result.output
    fits = pd.read_csv(tmp_path / "out/tables/fits.csv")
    assert list(fits.columns[:3]) == ["model", "log_likelihood", "held_out_log_likelihood"]
    assert (len(fits), fits["model"][0]) == (19, "mixed")
    assert "chance of rock" in result.output
    assert "Not fitted: 2-response-types, 3-response-types, conditional-response" in result.output
    assert set(pd.read_csv(tmp_path / "out/tables/fits_by_treatment.csv")["feedback"]) == {"'=cold", "hot"}


def test_a_model_without_parameters(table, tmp_path):
    assert fit(table, tmp_path, "--model", "nash").exit_code == 0
    assert pd.read_csv(tmp_path / "tables/fits.csv")["log_likelihood"].tolist() == pytest.approx(
        [-720 * np.log(3)]
    )


@pytest.mark.parametrize(
    "options", [["--model", "nosh"], ["--model", "conditional-response"], ["--folds", "1"]]
)
def test_a_mistake_writes_nothing(table, tmp_path, options):
    result = fit(table, tmp_path / "out", *options)
    assert (result.exit_code, result.output.count("Error")) == (2, 1)
    assert not (tmp_path / "out").exists()


def test_completeness_and_behaviour(table, tmp_path):
    result = fit(table, tmp_path, "--model", "mixed", "--model", "nash", "--behaviour")
    assert pd.read_csv(tmp_path / "tables/fits.csv")["completeness"].tolist() == [1, 0]
    stays = pd.read_csv(tmp_path / "tables/fit_behaviour.csv").query(
        "treatment == 'all' and measure == 'stay' and stretch == 0"
    )
    assert stays[["model", "within"]].to_numpy().tolist() == [["mixed", True], ["nash", False]]
    assert "Left to play by itself, nash matches" in result.output
