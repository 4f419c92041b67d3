import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from rpslab.analysis.fitting.estimate import maximise
from rpslab.analysis.fitting.of_model import likelihood_of
from rpslab.analysis.fitting.recovery import (
    Design,
    coverage,
    recover,
    repeated_estimates,
    true_values,
    usual_designs,
)
from rpslab.models.catalogue import model_names
from rpslab.models.paper import LEARNERS
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_study

IN_PAIRS = [Setting(name, matching="random-pairs") for name in ("conditional-response", "2-response-types")]
IN_THE_FIELD = [
    Setting("mixed", mix=(0.36, 0.32, 0.32)),
    *map(Setting, ("logit", "nash+repeat", *LEARNERS, "ewa")),
]


@pytest.mark.slow_except(
    "conditional-response", "2-response-types", "mixed", "logit", "nash+repeat", "rlf2-exp"
)
@pytest.mark.parametrize("setting", IN_PAIRS + IN_THE_FIELD, ids=lambda setting: setting.model)
def test_many_sessions_give_back_the_truth(setting):
    study, name = simulate_study(setting, 60, seed=1), setting.model
    found, truth = maximise(likelihood_of(name, study, 192), study), true_values(setting)
    tolerance = {"rel": 0.15} if name.startswith("rlf") else {"abs": 0.05}
    assert {key: found[key] for key in truth} == pytest.approx(truth, **tolerance)


def test_the_models_with_parameters_are_tried_in_two_designs_or_more():
    tried = pd.Series(
        [truth.model for design in usual_designs().values() for truth in design.truths]
    ).value_counts()
    assert set(tried.index) == set(model_names()) - {"nash", "satisficer", "satisficer+levels"}
    assert tried.min() >= 2


@pytest.mark.parametrize("name", ["satisficer", "satisficer+levels"])
def test_the_models_that_are_not_tried_get_no_intervals(name):
    study = simulate_study(Setting(name, players=3, rounds=4), 1)
    assert "coverage is not known" in likelihood_of(name, study, 32).doubt


def test_truths_are_known_for_search_coordinates_and_for_types_that_swap_labels():
    swapped = IN_PAIRS[1].replace(share=(0.2, 0.8))
    found = repeated_estimates({"one": Design(4, [Setting("rlf2-exp", w=0.1, prior=7), swapped])}, 1)
    true = found.set_index("parameter")["true"]
    assert true[["w × prior", "share type 1", "type 1: after a win, stay"]].tolist() == pytest.approx(
        [0.7, 0.8, 0.8]
    )


def test_coverage_counts_only_the_intervals_that_were_given():
    rows = {"truth": "m", "parameter": "x", "true": 1, "estimate": 1, "identified": True, "study": range(10)}
    estimates = pd.DataFrame(rows | {"lower": [0] * 8 + [np.nan] * 2, "covered": [True] * 6 + [False] * 4})
    found = coverage(estimates).iloc[0]
    assert (found.studies, found.intervals, found.coverage) == (10, 8, 0.75)
    assert (found.coverage_lower, found.coverage_upper) == pytest.approx(
        tuple(binomtest(6, 8).proportion_ci())
    )


@pytest.mark.slow
def test_the_comparison_tells_the_learners_apart():
    found = recover(list(LEARNERS), 1, rivals=list(LEARNERS), seed=1)
    assert found.by_truth()["picked"].tolist() == [1] * 5
    assert len(found.by_parameter()) == 15


@pytest.mark.slow
def test_the_intervals_of_a_model_of_levels_cover():
    found = coverage(repeated_estimates({"paper": Design(5, [Setting("rlf1-exp")])}, 30))
    assert (found["intervals"] == 30).all()
    assert (found["coverage_upper"] > 0.9).all()
    assert found["median"].tolist() == pytest.approx([0.05, 0.5, 10], rel=0.15)
