"""What other papers print, beside our own numbers. `wang` is the public data of Wang et al., or None without it."""

import pandas as pd

from rpslab.analysis.fitting.comparison import fit
from rpslab.analysis.individuals.false_alarms import false_alarms
from rpslab.exhibits.chains import PLAYERS
from rpslab.exhibits.formats import decimals
from rpslab.models.conditional_response import search_rules
from rpslab.papers.dyson2016 import checks as dyson
from rpslab.papers.wang2014.cycles import cycle_checks
from rpslab.papers.wang2014.stratest import MODELS, stratest_checks
from rpslab.report.exhibit import Checks, Parts, Table, Text, exhibit
from rpslab.report.text import Markdown
from rpslab.study import Study
from rpslab.words import out_of


@exhibit
def dyson_f_tests(wang: Study | None) -> Parts:
    printed, checks = dyson.f_tests(), dyson.dyson_checks(wang)
    shown = printed.drop(columns="analysis").assign(term=printed["term"].str.replace(" x ", " × "))
    names = ["Term", "F", "df, effect", "df, error", "MSE", "p", "Partial η²"]
    yield Table(printed, "printed", shown=shown.set_axis(names, axis=1))
    yield Checks(checks)
    judged = [
        check
        for check in checks
        if (check.basis, check.kind) == ("printed", "number") and check.verdict != "needs-raw-data"
    ]
    agreeing = sum(check.verdict == "reproduced" for check in judged)
    yield Text(
        f"Dyson et al. (2016) pass {agreeing} of {len(judged)} checks of their printed numbers against one another. "
        "Their findings themselves need the raw data.",
        finding="result" if agreeing == len(judged) else "fails",
    )


@exhibit
def tukey_false_alarms() -> Parts:
    errors = dyson.f_tests().set_index("term")["mse"].astype(float)
    rates = false_alarms(int(dyson.text()["people"]), errors["move"], errors["outcome x move"])
    yield Text(
        "In simulated studies with their size and noise and no true effect, the test so read finds a difference "
        f"{rates['Tukey']:.0%} of the time where it promises 5%. Paired tests with Holm's correction, which we use, "
        f"find one {rates['Holm']:.0%} of the time."
    )


@exhibit
def printed_frequency(wang: Study | None) -> Parts:
    checks = cycle_checks(wang, search_rules(PLAYERS))
    yield Checks(checks)
    frequency, error = checks[:2]
    printed = (
        f"Xu et al. print a cycling frequency of {frequency.published} ± {error.published} turns a period."
    )
    if frequency.computed is None:
        yield Text(printed, "It is compared with ours once the public data is prepared.")
        return
    ours, se = float(frequency.computed), float(error.computed or "nan")
    yield Text(
        printed,
        f"We find {ours:.3f} ± {se:.3f} (one standard error) in the public sessions of Wang et al. The two papers have "
        "the same authors and twelve groups of six, but neither abstract says that the groups are the same, or "
        "defines the frequency. So our number neither confirms nor refutes the printed digits.",
    )


@exhibit
def stratest(wang: Study | None) -> Parts:
    checks = stratest_checks(None if wang is None else fit(wang, MODELS))
    yield Checks(checks)
    if wang is None:
        yield Text("They are compared with ours once that data is prepared.")
        return
    rows = pd.DataFrame(
        [(check.claim, check.published, check.computed) for check in checks],
        columns=["quantity", "published", "computed"],
    )
    shown = rows.assign(computed=rows["computed"].map(decimals(4))).rename(columns=str.capitalize)
    yield Table(rows, ("printed", "real"), shown=shown)
    agreeing = sum(check.verdict == "reproduced" for check in checks)
    yield Text(
        f"Our own fits give {out_of(agreeing, len(checks), 'value')} that it prints, to the last digit",
        Markdown("(`tables/stratest.csv`)."),
    )
