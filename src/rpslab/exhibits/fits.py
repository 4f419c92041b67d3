"""Which model best predicts each choice, what the players do, and whether a fitted model behaves like them."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from rpslab.analysis.fitting import behaviour_words, summary
from rpslab.analysis.fitting.behaviour import behaviour, playable
from rpslab.analysis.fitting.comparison import MOST_CHOICES, fit
from rpslab.analysis.fitting.following import habits_followed
from rpslab.analysis.fitting.ranking import Comparison
from rpslab.errors import Unsupported
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit
from rpslab.report.text import Markdown, fill
from rpslab.stats.means import LEVEL, holm
from rpslab.study import Study
from rpslab.words import counted, series

#: A report should take minutes at most. `rpslab fit` goes further.
MOST_CHOICES_IN_A_REPORT = 1_000_000
HABITS = {
    "item": "action",
    "move": "move",
    "reply": "reply",
    "item_after_item": "action after the same action",
    "move_after_outcome": "move after the same outcome",
    "move_after_move": "move after the same move",
    "move_after_both": "move after the same move and outcome",
    "reply_after_move": "reply after the same opposing move",
}
TALLIES = {"lasting": "Her usual", "recent": "Her recent", "paid": "Her lately best paid"}


def fit_for_a_report(study: Study) -> Comparison:
    if (choices := study.totals.sum()) > MOST_CHOICES_IN_A_REPORT:
        raise Unsupported(
            f"This study has {choices:,} choices, and a report fits at most {MOST_CHOICES_IN_A_REPORT:,}. "
            f"rpslab fit takes up to {MOST_CHOICES:,}."
        )
    return fit(study, by_treatment=True, progress="Fitting")


@exhibit
def fit_ranking(comparison: Comparison) -> Parts:
    from rpslab.plots.fits import ranking_figure

    study, ranking = comparison.study, summary.complete_ranking(comparison)
    if ranking["gain"].notna().all():
        caption = (
            "How well each model predicts sessions that it was not fitted to. Its number of parameters is in brackets"
            + ", and its completeness is beside its bar" * bool(ranking["completeness"].notna().any())
            + ". Pale models are clearly behind the best."
        )
        numbers = ranking[["model", "parameters", "gain", "completeness", "clearly_behind"]]
        yield Picture(ranking_figure(ranking), study.basis, caption, numbers=numbers)
    simulated = "These sessions are simulated." * (study.basis != "real")
    yield Text(simulated, summary.verdict(comparison), finding="result")
    notes = [summary.completeness_note(comparison, explained=False), *summary.remarks(comparison)]
    yield Text(Markdown("\n".join(fill("- {note}", note=note) for note in notes if note)))


@exhibit
def fit_tables(comparison: Comparison) -> Parts:
    """The files of `rpslab fit`."""
    basis, treatments = comparison.study.basis, comparison.treatments
    tables, best = summary.tables(comparison), comparison.fits[0].name
    parameters = tables["fit_parameters"]
    errors = " SE is the standard error of the distance behind the best." * (comparison.sessions > 2)
    yield Table(
        tables.pop("fits"),
        basis,
        f"The models, best first.{errors}",
        shown=summary.readable_ranking,
        name="fits",
    )
    shown = summary.readable_parameters(parameters[parameters["model"] == best], comparison)
    caption: str = fill("Estimates for {best}. The table's file has those of every model.", best=best)
    yield Table(
        tables.pop("fit_parameters"), basis, caption * bool(len(shown)), shown=shown, name="fit_parameters"
    )
    if len(responses := parameters[parameters["model"].str.contains("response")]):
        caption = "The fitted chance of each move, with its standard error. Type 1 is the commonest."
        yield Table(responses, basis, caption, shown=summary.readable_responses, name="fit_responses")
    if treatments:
        caption, shown = (
            "The comparison again, within each treatment.",
            summary.readable_treatments(treatments),
        )
        yield Table(tables.pop("fits_by_treatment"), basis, caption, shown=shown, name="fits_by_treatment")
        wins = Counter(each.fits[0].name for each in treatments).most_common()
        places = series(f"{name} in {counted(n, 'treatment')}" for name, n in wins)
        yield Text(f"With each treatment's own parameters, the best is {places}.")
    yield from (Table(rows, basis, name=name) for name, rows in tables.items())


@exhibit
def habits(comparison: Comparison) -> Parts:
    from rpslab.plots.fits import habits_figure

    study = comparison.study
    followed = habits_followed(study)
    caption = (
        "What players do. Before each choice, each tally of a player's own past puts one action first. A dot is "
        "how much more often she then chose it than a Nash player would have or, on the right, than she chose the "
        "worst paid."
        + " Lines are 95% intervals, from the sessions." * bool(followed["lower"].notna().any())
        + " The habits overlap: someone who always repeats follows most of them."
    )
    yield Picture(habits_figure(followed, HABITS, TALLIES), study.basis, caption, numbers=followed)
    yield Table(followed, study.basis)
    yield from _what_they_do(followed, comparison)


def _what_they_do(followed: pd.DataFrame, comparison: Comparison) -> Parts:
    who = "People" if comparison.study.basis == "real" else "These simulated players"
    tested = followed.dropna(subset="p")
    if tested.empty:
        yield Text("These sessions are too few, or too alike, to say how sure that is.")
        return
    clear = tested[holm(tested["p"]) <= LEVEL].sort_values("excess", ascending=False)
    if clear.empty:
        yield Text("No habit is followed clearly more or less often than Nash play would have it.")
        return

    def told(row: pd.Series) -> str:
        what = f"{TALLIES[row['tally']].lower()} {HABITS[row['habit']]}"
        beside = (
            "and the worst paid {worst:.0%}" if row["tally"] == "paid" else "where chance is {chance:.0%}"
        )
        return f"A player chose {what} {row['followed']:.0%} of the time, {beside.format_map(row)}."

    more, paid = clear["excess"] > 0, clear["tally"] == "paid"
    said = []
    if len(rows := clear[more & ~paid]):
        said.append(f"{who} do again what they have done before. {told(rows.iloc[0])}")
    if len(rows := clear[more & paid]):
        said.append(f"{'They' if said else who} return to what has paid. {told(rows.iloc[0])}")
    if len(rows := clear[~more]):
        said.append(f"{'They' if said else who} avoid some of their own past. {told(rows.iloc[-1])}")
    yield Text(said[0], finding="result")
    yield Text(*said[1:], _own_or_shared(comparison))


def _own_or_shared(comparison: Comparison) -> str:
    shares = comparison.completeness()
    own, shared = shares.get("basic-habits"), shares.get("conditional-response")
    if own is None or shared is None or not own > max(0.5, 2 * shared):
        return ""
    return (
        f"The habits are mostly each player's own: one rule of responses for everybody (conditional-response) reaches "
        f"{max(shared, 0):.0%} of the best gain, and adding her own tallies (basic-habits) reaches {own:.0%}."
    )


@exhibit
def fit_behaviour(comparison: Comparison, rivals: Sequence[str] = ()) -> Parts:
    """The best model that can be played, and any `rivals`, by name."""
    from rpslab.plots.behaviour import behaviour_figure

    study, (best, *others) = comparison.study, playable(comparison)
    table = behaviour(comparison, [best, *(name for name in others if name in rivals)])
    who, measures = behaviour_words.who_played(study), behaviour_words.overall(table)["measure"].unique()
    if "stay" not in measures:
        raise Unsupported("Nobody chose in two periods running, so there are no responses to compare.")
    responses = {
        name: behaviour_words.label(name) for name in measures if "_after_" in name or name == "stay_spread"
    }
    caption = (
        f"Black is {who}. Each coloured range holds 95% of {table['studies'].iloc[0]} studies that a fitted model "
        "played. Left: responses. Right: change over time and, below it, the means by treatment."
    )
    figure = behaviour_figure(table, responses, who.removeprefix("the "))
    yield Picture(
        figure, (study.basis, "theory"), caption, numbers=table, simulated="Coloured ranges are simulated"
    )
    yield Table(table, (study.basis, "theory"))
    first, *rest = behaviour_words.likeness(table, who)
    yield Text(first, finding="result")
    yield Text(*rest)
    yield Text(behaviour_words.opponents(study))
