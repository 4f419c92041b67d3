"""The fits that the R package stratEst publishes for the data of Wang, Xu and Zhou."""

from rpslab.analysis.fitting.ranking import Comparison
from rpslab.papers.printed_values import NEEDS_PUBLIC_DATA, as_printed, unchecked
from rpslab.papers.scorecard import Check, Source

STRATEST = Source("stratEst (Dvorak)", "Rock-paper-scissors example")
MODELS = ("nash", "mixed", "nash+repeat")


def stratest_checks(wang: Comparison | None) -> list[Check]:
    """`wang` is the comparison on `wang2014`, if that has been prepared."""
    fits = {each.name: each for each in wang.fits} if wang else {}
    checks = []
    for name, model, quantity, printed in as_printed("stratest", "fits").to_numpy():
        printed_value = f"stratest_{name}", f"{model}, {quantity}", printed
        if wang is None:
            checks.append(unchecked(STRATEST, *printed_value, note=NEEDS_PUBLIC_DATA))
            continue
        ours = fits[model].parameters.set_index("parameter")["estimate"].to_dict()
        ours["log-likelihood"] = fits[model].log_likelihoods.sum()
        checks.append(STRATEST.number(*printed_value, ours[quantity], "real"))
    return checks
