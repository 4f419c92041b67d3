"""How much people's parameters differ, and what knowing that adds to prediction."""

import pandas as pd

from rpslab.analysis.fitting.comparison import Comparison, fit
from rpslab.analysis.fitting.people import wording
from rpslab.analysis.fitting.people.fit import MOST_CHOICES
from rpslab.analysis.fitting.people.results import PerPerson
from rpslab.errors import Unsupported
from rpslab.exhibits.formats import decimals
from rpslab.models.catalogue import ModelName
from rpslab.models.parameters import Parameter
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit
from rpslab.report.text import fill
from rpslab.study import Study
from rpslab.words import series

#: More would hold a report up for over half a minute.
MOST_CHOICES_IN_A_REPORT = 300_000


def fit_for_a_report(study: Study, model: ModelName) -> Comparison:
    if (choices := study.totals.sum()) > MOST_CHOICES_IN_A_REPORT:
        raise Unsupported(
            f"This study has {choices:,} choices, and a report fits each person's parameters to at most "
            f"{MOST_CHOICES_IN_A_REPORT:,}. rpslab fit --per-person takes up to {MOST_CHOICES:,}."
        )
    return fit(study, model, per_person=True)


@exhibit
def people_differ(comparison: Comparison) -> Parts:
    from rpslab.plots.people import people_figure

    found, basis = _per_person(comparison), comparison.study.basis
    score = next(found.scores.itertuples())
    people, population = (each[each["model"] == score.model] for each in (found.people, found.population))
    own = [p for p in comparison.models[str(score.model)].parameters if isinstance(p, Parameter)]
    meanings = "; ".join(
        f"{p.name}, {p.label}" for p in own if p.label and p.name in set(people["parameter"])
    )
    caption = fill(
        "Each person's estimate (dot) and 95% interval (line) under {model}, in order within each panel. {meanings}",
        model=score.model,
        meanings=f"The parameters: {meanings}." * bool(meanings),
    )
    yield Picture(people_figure(people, [p.name for p in own if p.log]), basis, caption, numbers=people)
    yield Text(
        "These sessions are simulated." * (basis != "real"), wording.prediction(score), finding="result"
    )
    yield Text(_spreads(population), wording.reliability(score))


@exhibit
def people_tables(comparison: Comparison, compare_treatments: bool = False) -> Parts:
    """The files of `rpslab fit --per-person`."""
    found, basis = _per_person(comparison), comparison.study.basis
    for name, rows in found.tables(compare_treatments).items():
        yield Table(rows, basis, name=name)
    if compare_treatments and len(found.differences):
        yield Text(wording.contrasts(found.differences), "They are in tables/fit_people_differences.csv.")


def _per_person(comparison: Comparison) -> PerPerson:
    if comparison.per_person is None:
        raise Unsupported("Fit the study with per_person=True first.")
    return comparison.per_person


def _spreads(population: pd.DataFrame) -> str:
    """Each clear spread beside its mean."""
    means = population[population["quantity"] == "mean"].set_index("parameter")["estimate"]
    clear = population[(population["quantity"] == "spread") & (population["lower"] > 0)]
    if clear.empty:
        return wording.variation(population)
    write = decimals(2)
    each = [
        f"{row.parameter} ({write(means[row.parameter])} ± {write(row.estimate)})"
        for row in clear.itertuples()
    ]
    return (
        f"Under this model, the players' estimates clearly differ in {series(each)}, given as the population's "
        "mean ± its standard deviation."
    )
