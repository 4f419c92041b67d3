"""How many sessions the next study needs: from those that were run, and from the models that are not rejected."""

import pandas as pd

from rpslab.analysis.moments.comparison import MomentFits
from rpslab.analysis.moments.fit import MomentFit
from rpslab.analysis.planning import observed
from rpslab.analysis.planning.designs import designs_around, next_treatments
from rpslab.analysis.planning.plan import Plan
from rpslab.analysis.planning.power import power_and_needs
from rpslab.basis import Basis
from rpslab.exhibits import plan_tables
from rpslab.exhibits.formats import decimals
from rpslab.exhibits.moments import basis_of, rescaling, under
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit
from rpslab.report.text import fill
from rpslab.words import counted, series

MOST_ROWS, MOST_MODELS = 12, 6
#: Of simulated experiments. A report asks for less than `rpslab power` does.
EXPERIMENTS, MOST_SESSIONS = 400, 50
SESSIONS = (3, 5, 7, 10, 20, 30)


def _about(means: pd.DataFrame) -> tuple[str, Basis, int]:
    """The measure, the basis, and the decimals that suit it."""
    measure = means["measure"].iloc[0]
    return measure, means["basis"].iloc[0], 2 if "distance" in measure else 3


def _cut(shown: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    return shown.head(MOST_ROWS), f" The first {MOST_ROWS} comparisons are shown." * (len(shown) > MOST_ROWS)


@exhibit
def detectable_differences(means: pd.DataFrame, target: float = 0.8, level: float = 0.05) -> Parts:
    measure, basis, places = _about(means)
    rows = observed.detectable_differences(means, target=target, level=level)
    shown, cut = _cut(plan_tables.shown_detectable(rows, places))
    caption = fill(
        "The least difference in mean {measure} that a *t*-test finds {target:.0%} of the time, by sessions in each "
        "treatment. Each row uses the standard deviation (s.d.) between the sessions of its own two treatments.{cut}",
        measure=measure,
        target=target,
        cut=cut,
    )
    yield Table(rows, basis, caption, shown=shown)
    five, write = rows[rows["sessions"] == 5], decimals(places)
    first = five.loc[five.loc[five["within"] == five["within"].iloc[0], "difference"].idxmin()]
    which = f" between {first['first']} and {first['second']}" * bool(first["first"])
    yield Text(
        f"If sessions vary as these did, five in each treatment would find a difference in mean {measure} of "
        f"{write(first['difference'])}{which} with {target:.0%} power (95% interval {write(first['low'])} to "
        f"{write(first['high'])}).",
        f"The hardest comparison needs a difference of {write(five['difference'].max())}." * (len(five) > 1),
        finding="result",
    )


@exhibit
def implied_sessions(means: pd.DataFrame, target: float = 0.8, level: float = 0.05) -> Parts:
    measure, basis, places = _about(means)
    rows = observed.implied_sessions(means, target, level)
    shown, cut = _cut(plan_tables.shown_implied(rows, places))
    caption = fill(
        "Sessions that a *t*-test needs if the difference in mean {measure} is as seen and, in brackets, at the "
        "ends of its 95% interval. Where that interval holds zero, no number is sure to be enough.{cut}",
        measure=measure,
        cut=cut,
    )
    yield Table(rows, basis, caption, shown=shown)


def next_plan(fits: MomentFits, target: float = 0.8, level: float = 0.05) -> Plan:
    """To tell apart the two largest win payoffs that were run, or the first two games."""
    games = list(dict.fromkeys(game for sample in fits.samples for game in sample.games))
    effort = {"experiments": EXPERIMENTS, "most_sessions": MOST_SESSIONS}
    return Plan(**next_treatments(games), **effort, target=target, level=level)  # type: ignore[arg-type]


def _credible(fits: MomentFits) -> list[MomentFit]:
    """Where Nash play passes too, a learner that passes has only fitted noise."""
    kept = fits.not_rejected()
    unlearned = [fit.sample for fit in kept if fit.model == "nash"]
    return [fit for fit in kept if fit.sample not in unlearned][:MOST_MODELS]


@exhibit
def sessions_needed(fits: MomentFits, plan: Plan) -> Parts:
    kept = fits.not_rejected()
    for sample in fits.samples[:MOST_MODELS]:
        own = [fit.model for fit in kept if fit.sample is sample]
        if not own:
            yield Text(
                f"{under(sample.feedback)} every model is rejected, so a plan can rest only on the sessions themselves."
            )
        elif "nash" in own:
            yield Text(
                f"{under(sample.feedback)} Nash play is not rejected, and then no number of sessions is enough."
            )
    if not (credible := _credible(fits)):
        return
    settings, sources = (
        [fit.setting for fit in credible],
        [fit.sample.feedback or "the study" for fit in credible],
    )
    labels = {"parameters": [f"fitted to {source}" for source in sources], "rejected": False}
    curves, rows = power_and_needs(settings, plan, SESSIONS)
    rows = rows.assign(**labels)
    first, second = plan_tables.treatment_words(rows)
    caption = fill(
        "Sessions that the Mann-Whitney test needs to tell {first} from {second}, under the best models that are not "
        "rejected, in {experiments:,} simulated experiments. Brackets hold the Monte Carlo error alone, and ≈ marks an "
        "extrapolation.",
        first=first,
        second=second,
        experiments=plan.experiments,
    )
    yield Table(rows, basis_of(fits), caption, shown=plan_tables.shown_scenarios)
    curves["parameters"] = rows["parameters"].repeat(len(SESSIONS)).to_numpy()
    yield Table(curves, basis_of(fits), name="model_power")
    yield Text(
        f"Telling {first} from {second} with {plan.target:.0%} power takes {plan_tables.span_words(rows)} a treatment "
        f"under {series(rows['model'].unique())}, as fitted to {series(dict.fromkeys(sources))}.",
        "That takes the fitted parameters as true, and the doubt about them is larger than the Monte Carlo error.",
        rescaling(fits),
        finding="result",
    )


@exhibit
def power_by_design(fits: MomentFits, plan: Plan) -> Parts:
    """Under the best model that is not rejected. Nothing if there is none."""
    from rpslab.plots import power as plots

    for best in _credible(fits)[:1]:
        designs, basis = designs_around(best.setting), basis_of(fits)
        curve, costs = power_and_needs(designs, plan, SESSIONS)
        caption = fill(
            "Power under {model} with half, once and twice the players and periods, and 95% Monte Carlo bands. The "
            "dashed line is the target. People are assumed to keep their parameters in another design.",
            model=best.model,
        )
        # Curves that all stay low say less than the numbers of sessions do.
        if drawn := curve["power"].max() >= plan.target:
            yield Picture(
                plots.power_by_design(curve, plan.target), basis, caption, numbers=curve, simulated=True
            )
        yield Table(curve, basis, name="design_power")
        caption = fill(
            "Sessions needed under {model} with half, once and twice the players and periods. People are assumed to "
            "keep their parameters in another design. Pay is for the first treatment, then the second.",
            model=best.model,
        )
        yield Table(
            costs, basis, "" if drawn else caption, shown=plan_tables.shown_needs, name="design_costs"
        )
        # Where points sum to nothing or less, only a fee would give a cost.
        priced = costs[costs["cost"].between(0, float("inf"), inclusive="neither")]
        for cheapest in priced.nsmallest(1, "cost").to_dict("records"):
            count = plan_tables.count_words
            yield Text(
                f"The cheapest way to {plan.target:.0%} power is {'about ' * (not cheapest['simulated'])}"
                f"{count(cheapest['sessions'])} sessions a treatment, of {counted(cheapest['players'], 'player')} and "
                f"{counted(cheapest['rounds'], 'period')}. That is {count(cheapest['participants'])} people and "
                f"{count(cheapest['cost'])} dollars, at {plan.points_per_dollar:g} points to the dollar and no fee."
            )
