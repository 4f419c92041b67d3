"""`rpslab power --fit`: which method fits the parameters, and what a reader must know about the fit."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from rpslab.basis import simulation_notes
from rpslab.errors import InputError, Unsupported
from rpslab.words import p_value, series

if TYPE_CHECKING:
    from collections.abc import Callable

    import pandas as pd

    from rpslab.analysis.moments.sample import Sample
    from rpslab.analysis.planning.plan import Plan
    from rpslab.game import Game
    from rpslab.models.model import Model
    from rpslab.models.setting import Setting
    from rpslab.study import Study

PRINTED = "printed"
LEVEL = 0.05


class Fitted(NamedTuple):
    #: The best model that is not rejected, in the study's design; or the one that was named; or Nash play.
    setting: "Setting"
    #: The games that were played, in the setting's units.
    games: list["Game"]
    basis: str
    notes: list[str]
    #: The other models that are not rejected, best first.
    rivals: list["Setting"]
    #: If every model is rejected: from a kind of measure to the sessions' values, which the plan then rests on.
    observed: "Callable[[str], pd.DataFrame] | None" = None


def fit_for_plan(
    source: str,
    feedback: str | None,
    model: "Model | None",
    own_units: bool,
    plan: "Plan",
    play: dict[str, Any],
    where: dict[str, Any],
) -> Fitted:
    """By simulated moments where people played the field, else by maximum likelihood.

    With `own_units` the parameters must suit the study's payoffs as they are, and not rescaled. `play` has the
    `matching` and the `bot` that the user gave.
    """
    from rpslab.analysis.moments.sample import in_model_units, study_samples
    from rpslab.analysis.planning.pilot import session_means
    from rpslab.papers.hoffman2015.moments import printed_means, printed_samples
    from rpslab.sessions.load import load_study
    from rpslab.sessions.reading import cautions

    if source == PRINTED:
        title, samples = (
            "the printed numbers of Hoffman et al. (2015)",
            {s.feedback: s for s in printed_samples()},
        )
        label = _label([*samples], feedback, title)

        def printed(kind: str) -> "pd.DataFrame":
            if kind != "distance":
                raise InputError(
                    "Every model is rejected, and only distances are printed. Leave out --measure."
                )
            return printed_means()[lambda rows: rows["feedback"] == label]

        return _by_moments(samples[label], model, title, printed, plan.seed, where)

    study = load_study(source)
    study.require_untuned()
    notes = list(simulation_notes(study.basis))
    warnings, labels = cautions(study), sorted(set(study.labels["feedback"]))
    # Against a computer the labels name bots, and the same people would meet the next one.
    if feedback is not None or study.design != "computer":
        study = study.select(study.labels["feedback"] == _label(labels, feedback, study.title))
    rescaled, fitted = not study.games and (study.tie, study.loss) != (1, 0), None
    if study.design == "field" and not (rescaled and own_units):
        with suppress(Unsupported):
            (sample,), means = study_samples(study), partial(session_means, in_model_units(study))
            fitted = _by_moments(sample, model, study.title, means, plan.seed, where)
            notes += ["Win payoffs and points are rescaled so that a tie pays 1 and a loss 0."] * rescaled
    fitted = fitted or _by_likelihood(study, model, plan, play, where["workers"])
    return fitted._replace(notes=[*notes, *warnings, *fitted.notes])


def _label(labels: list[str], feedback: str | None, title: str) -> str:
    chosen = [label for label in labels if feedback in (None, label)]
    if len(chosen) != 1:
        raise InputError(
            f"The feedback labels of {title} are {series(map(repr, labels))}. Choose one with --feedback."
        )
    return chosen[0]


def _verdicts(tested: list[tuple["Setting", float]], named: bool, on: str) -> list[str]:
    """`tested` has each model with its p-value, those that are not rejected first."""
    (best, p), kept = tested[0], [setting.model for setting, p in tested if p > LEVEL]
    test = f"(test of fit on {on}, p {p_value(p, equals='= ')})"
    if kept:
        others = [f"Not rejected either, and worth planning under too: {series(kept[1:])}."] * (len(kept) > 1)
        return [f"It is not rejected {test}.", *others]
    if named:
        return [
            f"The data reject this model {test}. What follows is what it would predict, and no basis for a plan: "
            "leave out MODEL for one."
        ]
    return [f"The data reject all {len(tested)} models that were fitted. The best is {best.model} {test}."]


def _by_moments(
    sample: "Sample",
    model: "Model | None",
    title: str,
    means: "Callable[[str], pd.DataFrame]",
    seed: int,
    where: dict[str, Any],
) -> Fitted:
    from rpslab.analysis.moments.fit import fit_contenders, fit_models, ranked
    from rpslab.analysis.moments.tables import fit_table
    from rpslab.exhibits.moments import interval_words
    from rpslab.models.setting import Setting

    how: dict[str, Any] = where | {"seed": seed, "progress": "fitting"}
    fits = ranked(fit_models([sample], models=[model], **how) if model else fit_contenders(sample, **how))
    best, row = fits[0], fit_table(fits[:1]).iloc[0]
    verdicts = _verdicts([(fit.setting, fit.p) for fit in fits], bool(model), f"{row['numbers']} numbers")
    if best.rejected and not model:
        notes = [f"Models were fitted to {title} by simulated moments.", *verdicts]
        return Fitted(Setting("nash", *sample.usual_cell), sample.games, sample.basis, notes, [], means)
    intervals = "; ".join(filter(None, (interval_words(row, place) for place in ("first", "second"))))
    told = f", with 95% intervals: {intervals}" * bool(intervals and not best.rejected)
    notes = [f"Fitted to {title} by simulated moments{told}.", *verdicts]
    notes += ["It responds to something that these players were not shown."] * (not best.shown)
    rivals = [fit.setting for fit in fits[1:] if not fit.rejected]
    return Fitted(best.setting, sample.games, f"theory + {sample.basis}", notes, rivals)


def _by_likelihood(
    study: "Study", model: "Model | None", plan: "Plan", play: dict[str, Any], workers: int | None
) -> Fitted:
    """A likelihood ranks models but does not test them, so each is then played and set against the study."""
    from rpslab.analysis.moments.sample import named_games
    from rpslab.analysis.planning.fitted import design_of, fit_to_choices
    from rpslab.analysis.planning.measures import Measure, fair_measure
    from rpslab.analysis.planning.pilot import check_against, session_means
    from rpslab.exhibits.plan_words import likelihood_notes
    from rpslab.models.setting import Setting

    # A study does not say whether its pairs were fixed, or how its bots played.
    told = {"bot": play["bot"]} if study.design == "computer" and play["bot"] else {}
    told |= (
        {"matching": "fixed-pairs"} if (study.design, play["matching"]) == ("pairs", "fixed-pairs") else {}
    )
    nash = Setting("nash", **design_of(study))
    kind = fair_measure([nash.replace(**told)], plan.compare * (study.design == "pairs")).kind
    kinds = list(dict.fromkeys([kind, *["repeat-rate"] * (nash.rounds > 1)]))
    comparison, settings = fit_to_choices(study, model, workers=workers, progress="fitting")
    tested = [(each, check_against(each.replace(**told), study, kinds, plan.seed)) for each in settings]
    tested.sort(key=lambda pair: pair[1] <= LEVEL)
    (best, p), games = tested[0], list(named_games(study).values()) or [game for game, _ in study.by_game()]
    verdicts = _verdicts(
        tested, bool(model), f"the mean and spread of the {series(Measure(each).name for each in kinds)}"
    )
    if p <= LEVEL and not model:
        notes = [f"Models were fitted to {study.title} by maximum likelihood.", *verdicts]
        return Fitted(nash, games, study.basis, notes, [], partial(session_means, study))
    notes = [*likelihood_notes(comparison, best.model), *verdicts]
    return Fitted(
        best, games, f"theory + {study.basis}", notes, [each for each, p in tested[1:] if p > LEVEL]
    )
