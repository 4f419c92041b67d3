"""What the abstracts of the two papers on social cycles claim."""

from dataclasses import replace

import pandas as pd

from rpslab.analysis.individuals.cycling import cycling_by_treatment
from rpslab.models.conditional_response import RuleSearch
from rpslab.papers.printed_values import NEEDS_PUBLIC_DATA, as_printed, unchecked
from rpslab.papers.scorecard import Check, Source
from rpslab.stats.means import LEVEL
from rpslab.study import Study

XU = Source("Xu, Zhou and Wang (2013)", "Abstract")
WANG = Source("Wang, Xu and Zhou (2014)", "Abstract")
FREQUENCY = "xu_frequency", "mean cycling frequency"
ERROR = "xu_frequency_error", "its uncertainty, read as a standard error"
CYCLES = "xu_cycles", "groups cycle persistently", "not zero"
EXPLAINED = "wang_chain", "conditional response explains the frequency, with nothing fitted to it", "agrees"
UNLIKE = (
    "Measured on the public sessions of Wang, Xu and Zhou (2014), which may not be the same sessions, and by our "
    "reconstruction of the definition."
)


def text() -> pd.Series:
    return as_printed("xu2013", "text").set_index("id")["printed"]


def _beside(check: Check) -> Check:
    """Sessions that may be others can neither reproduce a number's digits nor differ from them."""
    return replace(check, verdict="needs-raw-data", tolerance=None, note=UNLIKE)


def cycle_checks(wang: Study | None, search: RuleSearch) -> list[Check]:
    """`wang` is the public data of Wang, Xu and Zhou, if it has been prepared."""
    frequency, error = str(text()["frequency"]), str(text()["frequency_error"])
    gain = float(search.best.gain[0])
    beats_nash = WANG.statement(
        "wang_beats_nash",
        "a shared rule of conditional response can earn more than Nash play",
        "higher payoff",
        f"{gain:+.4f} (a − 2) a period",
        gain > 0,
        "theory",
        note="At a = 2 every rule earns the same. This judges only the direction of the abstract's “much higher”.",
    )
    if wang is None:
        claims = [(XU, *FREQUENCY, frequency), (XU, *ERROR, error), (XU, *CYCLES), (WANG, *EXPLAINED)]
        waiting = [unchecked(*claim, note=NEEDS_PUBLIC_DATA) for claim in claims]
        return [*waiting[:2], *(replace(check, kind="claim") for check in waiting[2:]), beats_nash]
    found = cycling_by_treatment(wang).iloc[0]
    interval = f"{found.low:.3f} to {found.high:.3f}"
    within = f"The 95% interval over groups. {UNLIKE}"
    return [
        _beside(XU.number(*FREQUENCY, frequency, found.frequency, "real")),
        _beside(XU.number(*ERROR, error, found.se, "real")),
        XU.statement(*CYCLES, interval, found.p < LEVEL, "real", note=within),
        WANG.statement(
            *EXPLAINED,
            f"{found.predicted:.4f} against {found.frequency:.4f}",
            found.low <= found.predicted <= found.high,
            "real",
            note=f"Judged by the measured 95% interval, {interval}.",
        ),
        beats_nash,
    ]
