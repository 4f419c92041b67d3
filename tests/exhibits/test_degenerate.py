"""Sessions that leave little to estimate get words in place of numbers, and no library's warning."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from rpslab.exhibits.regressions import or_why_not
from tests.designs import DESIGNS, roughly_nash
from tests.games import FIVE

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "reason"),
    [
        (
            DESIGNS["nobody moves"],
            "“stayed ~ above_average” cannot be estimated here: the outcome never varies.",
        ),
        (DESIGNS["one session"], "“chosen ~ lead” cannot be estimated here: errors cannot be clustered"),
        (
            lambda: roughly_nash([FIVE]),
            "“count ~ own + beaten” cannot be estimated here: no row has everything",
        ),
    ],
)
def test_the_notebooks_own_regressions_say_why_they_have_no_estimate(run, study, reason):
    report = run(study(), ["06_regressions", "11_responses"], explore=True)
    assert reason in report.text
    assert not report.errors


@or_why_not
def probit(formula, rows):
    return smf.probit(formula, rows).fit(disp=False).params


def test_a_probit_that_cannot_settle_is_told_from_one_that_can():
    rows = pd.DataFrame({"session": [1, 2] * 4, "x": np.arange(8), "split": [0] * 4 + [1] * 4})
    rows["mixed"] = [0, 0, 1, 0, 1, 0, 1, 1]
    assert "does not settle" in probit("split ~ x", rows).parts[0].markdown
    assert "repeats the others" in probit("mixed ~ x + I(2 * x)", rows).parts[0].markdown
    assert probit("mixed ~ np.sqrt(x)", rows).iloc[1] > 0


def test_variation_that_a_sample_would_miss_still_gets_its_fit(monkeypatch):
    monkeypatch.setattr("rpslab.analysis.population.formulas.SAMPLE", 2)
    rows = pd.DataFrame({"session": [1, 2] * 3, "kind": list("aabbcc"), "y": [0, 1] * 3})
    assert len(probit("y ~ C(kind, Treatment('a'))", rows)) == 3
