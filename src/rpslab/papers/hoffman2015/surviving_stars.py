"""What the printed significance of a regression implies once its few sessions are allowed for.

No standard error is printed, but stars bound the test statistic. Read against t(G - 1), which keeps its
size in simulations where the normal law does not, the bounds sometimes decide the matter.
"""

import numpy as np
import pandas as pd

from rpslab.papers.hoffman2015 import printed
from rpslab.papers.hoffman2015.design import WIN_PAYOFFS
from rpslab.papers.hoffman2015.numbers import POOLED
from rpslab.stats.means import LEVEL
from rpslab.stats.probit import against_t

#: The paper's pooled probits by their lines in a pooled table: table, row, feedback and payoffs.
POOLED_LINES = {
    name: (*row, feedback, "all" if payoffs == WIN_PAYOFFS else f"above {WIN_PAYOFFS[0]:g}")
    for name, (row, feedback, payoffs) in POOLED.items()
}


def surviving_stars() -> pd.DataFrame:
    """Each printed coefficient, with the range of its p-value against t(G - 1) and its `fate` at 5%."""
    cells = printed.regressions()
    limits = np.array(printed.STAR_LIMITS)
    cells = cells.assign(
        sessions=printed.design()[0], least=limits[cells["stars"] + 1], most=limits[cells["stars"]]
    )
    return _judge(cells.drop(columns=["estimate", "n", "r2"]))


def surviving_pooled() -> pd.DataFrame:
    """The same for the pooled estimates, whose p-values are printed to three decimals."""
    text, sessions, rows = printed.text()["printed"], printed.session_distances(), []
    for name, (table, row, feedback, a) in POOLED_LINES.items():
        p = text[f"{name}-p"]
        least, most = (0.0, float(p[1:])) if p.startswith("<") else (float(p) - 0.0005, float(p) + 0.0005)
        pooled = sessions[(sessions["feedback"] == feedback) & ((sessions["a"] > 1.1) | (a == "all"))]
        labels = {"table": table, "feedback": feedback, "a": a, "row": row, "printed": p}
        rows.append(labels | {"sessions": len(pooled), "least": least, "most": most})
    return _judge(pd.DataFrame(rows))


def _judge(cells: pd.DataFrame) -> pd.DataFrame:
    """Linear regressions are read against t(G - 1) already, by the convention we take the paper to follow."""
    least, most = cells.pop("least"), cells.pop("most")
    low, high = (np.where(cells["table"] == "s4", p, against_t(p, cells["sessions"])) for p in (least, most))
    fate = np.select([most > LEVEL, high <= LEVEL, low > LEVEL], ["not claimed", "survives", "lost"], "open")
    return cells.assign(p_low=low, p_high=high, fate=fate)
