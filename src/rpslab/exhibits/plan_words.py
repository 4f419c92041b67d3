"""What a reader of a plan must know: where its model comes from, what it assumes, and if there is nothing to find."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rpslab.analysis.planning.experiments import predicts_no_difference
from rpslab.analysis.planning.measures import MEASURES
from rpslab.analysis.planning.plan import Plan
from rpslab.errors import InputError
from rpslab.models.parameters import Setpoint
from rpslab.models.setting import Setting
from rpslab.words import counted

if TYPE_CHECKING:
    from rpslab.analysis.fitting.comparison import Comparison


def model_words(setting: Setting) -> str:
    return setting.model + _values(setting.values)


def _values(values: Mapping[str, Setpoint]) -> str:
    return "".join(
        f", {name} = {'/'.join(f'{each:.3g}' for each in np.atleast_1d(value))}"
        for name, value in values.items()
    )


def likelihood_notes(comparison: "Comparison", model: str) -> list[str]:
    """About the `model` that a plan takes from a fit to choices."""
    from rpslab.analysis.fitting.summary import doubts, unseen

    study, ranking = comparison.study, comparison.ranking().set_index("model")
    notes = [
        f"Fitted to {study.title} by maximum likelihood, on {counted(int(study.totals.sum()), 'choice')} in "
        f"{counted(comparison.sessions, 'session')}. `rpslab fit` gives the parameters' intervals."
    ]
    if (labels := study.labels["feedback"].nunique()) > 1:
        notes.append(f"One set of parameters serves all {labels} feedback labels; --feedback chooses one.")
    if len(ranking) > 1:
        ranked = "on held-out sessions" if comparison.sessions > 1 else "by AIC"
        notes.append(f"It ranks {ranking['rank'][model]} of {len(ranking)} models {ranked}.")
    if ranking["gain"][model] < 0:
        notes.append("It predicts held-out sessions worse than Nash play does, so do not rely on the plan.")
    parameters = comparison.parameters()
    notes += doubts(parameters[parameters["model"] == model])
    return notes + unseen(replace(comparison, sees={model: comparison.sees[model]}))


def observed_notes(needs: pd.DataFrame) -> list[str]:
    """About the second table of `observed_plan`."""
    seen = needs["difference"].notna().all()
    return [
        "So the plan rests on no model, only on what was observed: it is for a t-test, in the design that was run. "
        "Payments are those of Nash players. To see what a rejected model would predict, name it as MODEL.",
        *[
            "The study does not have two separate sessions of each of the two treatments, so it gives no difference "
            "and no power. It says how large a difference could be found."
        ]
        * (not seen),
    ]


def assumptions(setting: Setting, plan: Plan, fitted: Setting | None) -> list[str]:
    """The matching and the measure, where they are not the paper's. `fitted` has the study's own design."""
    notes, measure = [], plan.measure(setting)
    if setting.bot:
        bot = setting.bot.record.name
        against = "a bot that plays at random" if bot == "random" else f"the bot {bot}"
        against += f" ({_values(setting.bot.values)[2:]})" * bool(setting.bot.values)
        notes.append(
            f"A session is one person against {against}{', or against the second bot' * bool(plan.second_bot)}."
        )
    elif setting.matching != "field":
        notes.append(f"People meet in {setting.matching.replace('-', ' ')}, and are paid for that one match.")
    both_pairs = fitted and fitted.matching.endswith("pairs") and setting.matching.endswith("pairs")
    if fitted and fitted.matching != setting.matching and not both_pairs:
        notes.append("The study had another matching, and people are assumed to keep their parameters.")
    elif fitted and setting.bot:
        notes.append("The study's own bots are not simulated; --bot chooses the one to plan for.")
    elif fitted and setting.matching == "random-pairs":
        notes.append("The study's pairs are taken to be random; --matching fixed-pairs keeps them together.")
    if measure.kind != "distance":
        notes.append("The {} is {}.".format(*MEASURES[measure.kind]))
    if measure.standardised:
        notes.append(
            "Nash players would differ between these games, so each session is measured in standard deviations "
            "from Nash play in its own game."
        )
    return notes


def alike(designs: Sequence[Setting], plan: Plan) -> bool:
    """Whether the model predicts no difference in any design."""
    return all(predicts_no_difference(plan.treatments(design)) for design in designs)


def no_difference(is_alike: bool, needs: pd.DataFrame, plan: Plan, rivals: Sequence[Setting]) -> list[str]:
    """Nothing if some design has an effect to find. `rivals` are other fitted models, best first."""
    if not is_alike:
        found = np.isfinite(needs["sessions"]).any()
        return [
            "The simulations show no difference between the treatments in any design. If there is one, it needs "
            "more sessions than the numbers below."
        ] * (not found)
    notes = ["This model predicts no difference between the treatments, so no number of sessions is enough."]
    for rival in rivals:
        with suppress(InputError):  # the other game may rule it out
            if not alike([rival], plan):
                advice = f"Of the models that respond to the difference, {rival.model} fits best"
                return [*notes, f"{advice}: name it as MODEL to plan under it."]
    return notes
