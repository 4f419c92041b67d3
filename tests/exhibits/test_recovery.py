import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from rpslab.exhibits.recovery import fit_coverage
from tests.said import said


def test_the_error_of_the_pooled_coverage_is_clustered_by_study():
    rows = pd.MultiIndex.from_product([["paper"], ["m", "n"], range(15), [*"xyz"]]).to_frame(
        index=False, name=["design", "truth", "study", "parameter"]
    )
    study = np.arange(len(rows)) // 3
    held = (study % 7 > 0) & (rows.index != 4)
    rows = rows.assign(true=1, estimate=1, lower=0, identified=True, covered=held)
    mean = smf.ols("held ~ 1", pd.DataFrame({"held": 1.0 * held})).fit(
        cov_type="cluster", cov_kwds={"groups": study}
    )
    assert f"82.2% hold the true value, with a standard error of {100 * mean.bse.iloc[0]:.1f} " in said(
        fit_coverage, rows
    )
