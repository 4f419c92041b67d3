"""Any model's likelihood of a study's choices."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.coordinates import coordinates, derived_parameters
from rpslab.analysis.fitting.cue_logit import cue_likelihood
from rpslab.analysis.fitting.hidden_modes import HiddenModes
from rpslab.analysis.fitting.histories import Reduced, reduce_study
from rpslab.analysis.fitting.likelihood import Likelihood, consecutive
from rpslab.analysis.fitting.mixture import mixed_likelihood, response_starts
from rpslab.analysis.fitting.starting_draws import starting_draws
from rpslab.errors import Unsupported, checked_number
from rpslab.game import Game
from rpslab.models.catalogue import ModelName, find_model
from rpslab.models.cues import weighs_cues
from rpslab.models.likelihood_kernel import Care, Scorer
from rpslab.models.matching import require_seen
from rpslab.models.mixture import Mixture
from rpslab.models.model import Model
from rpslab.models.parameters import Parameter
from rpslab.models.record import Record
from rpslab.models.recording import record
from rpslab.models.rules.conditional_response import ConditionalResponse
from rpslab.models.scoring import Histories, factorises
from rpslab.study import Study

DRAWS, LEAST_DRAWS, MOST_DRAWS = 1536, 32, 50_000
#: A search approaches its peak with an eighth of the draws, but at least these, if that saves three quarters.
LEAST_SKETCH_DRAWS = 96
#: Histories of tied modes that each group keeps, least and most. A small study keeps enough to score so many choices.
HISTORIES_KEPT, CHOICES_AFFORDED = (4, 1024), 24_000
#: Most of the error then comes from the histories that are followed, so more draws mean more of those.
LEAST_FOLLOWED, DRAWS_FOR_A_HISTORY = 32, 256
#: That error grows with a group's ties, so groups that play more periods than this have twice as many followed.
LONG_SESSION = 200
#: The histories that outlast more periods than this differ only in the last few ties, so half as many are kept.
VERY_LONG_SESSION = 500
#: A learner's likelihood often has several peaks. With many parameters, searches are dear and fewer start.
SEARCHES_FOR_A_LEARNER, MANY_PARAMETERS, FEWEST_SEARCHES = 8, 12, 2


@dataclass(frozen=True)
class Candidate:
    """A model in a task. A cache knows it by what it computes, so an edit to a user's file is noticed."""

    model: Model
    fingerprint: object

    @classmethod
    def of(cls, model: Model, study: Study) -> "Candidate":
        try:
            return cls(model, fingerprint(model, study))
        except Unsupported as reason:
            return cls(model, (model.name, str(reason)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Candidate, (None, self.fingerprint)


def likelihood_of(
    model: ModelName, study: Study, draws: int = DRAWS, *, care: Care = "exact", as_a_type: bool = False
) -> Likelihood:
    """Raises `Unsupported` if the study's design or game lacks what the model responds to.

    A random start is integrated out over so many `draws`, or a quarter of them if the integral is smooth, and with
    so much `care`. `as_a_type` in a mixture, the model may give a player's choices no chance at all.
    """
    model = model if isinstance(model, Model) else find_model(model)
    draws = int(checked_number("draws", draws, LEAST_DRAWS, MOST_DRAWS, whole=True))
    if isinstance(model, Mixture):
        distinct = {type(each): each for each in model.types.values()}
        if set(distinct) != {ConditionalResponse}:
            return mixed_likelihood(
                model.name,
                {
                    k: likelihood_of(each, study, draws, care=care, as_a_type=True)
                    for k, each in model.types.items()
                },
            )
        types = dict.fromkeys(model.types, likelihood_of(distinct[ConditionalResponse], study))
        return replace(mixed_likelihood(model.name, types), starts=response_starts(study, len(types)))
    reduced = reduced_for(model, study)
    if all(map(weighs_cues, reduced)) and not model.coordinates(study.by_game()[0][0], 1.0):
        return cue_likelihood(model.name, coordinates(model, study)[0], reduced, study.shape[::2])
    first, few = next(iter(reduced)), max(LEAST_SKETCH_DRAWS, draws // 8)
    searched, to_values = coordinates(model, study)

    derived = derived_parameters(first, searched, to_values)
    sketchy: Care = "exact" if care == "exact" else "sketchy"

    def integrated(draws: int, care: Care) -> Likelihood:
        scorers = {
            written: _scorer(written, draws, care, part.histories) for written, part in reduced.items()
        }

        def log_likelihood(*point: Any) -> NDArray:
            values = to_values(*point)
            inputs = first.flat(values)
            whole = np.zeros((*inputs.shape[:-1], *study.shape[::2]))
            for written, part in reduced.items():
                each = part.by_player(scorers[written](inputs))
                if (unsound := np.isnan(each) if as_a_type else ~np.isfinite(each)).any():
                    at = np.unravel_index(unsound.argmax(), unsound.shape)[:-1]
                    raise written.unsound({name: np.asarray(value)[at] for name, value in values.items()})
                whole[..., part.seats[0], part.seats[1]] = each
            return whole

        return Likelihood(
            model.name,
            searched,
            log_likelihood,
            searches=_searches(first, len(searched)),
            rough=bool(first.draws),
            derived=derived,
            batches=not first.draws,
            stacks=True,
            doubt=doubt_of(first, as_a_type=as_a_type),
            limits={p.name: (p.lower, p.upper) for p in first.parameters if isinstance(p, Parameter)},
        )

    if model.levels and not as_a_type:
        return _with_hidden_modes(
            model, study, draws, care, integrated(min(draws, LEAST_SKETCH_DRAWS), sketchy)
        )
    return replace(
        integrated(draws, care), sketch=integrated(few, sketchy) if first.draws and 4 * few <= draws else None
    )


def _with_hidden_modes(model: Model, study: Study, draws: int, care: Care, sketch: Likelihood) -> Likelihood:
    """The players of a group share their ties, so its likelihood is divided equally among them."""
    hidden = [
        HiddenModes(*piece, written) for written, each in _pieces(model, study).items() for piece in each
    ]
    to_values, seated = coordinates(model, study)[1], (study.choices >= 0).any(axis=1)
    shares = seated / np.maximum(seated.sum(axis=1, keepdims=True), 1)
    least = HISTORIES_KEPT[0] // (1 + (study.shape[1] > VERY_LONG_SESSION))
    kept = int(np.clip(CHOICES_AFFORDED // study.totals.sum(), least, HISTORIES_KEPT[1]))
    followed = max(kept, LEAST_FOLLOWED * max(DRAWS, draws) // DRAWS * (1 + (study.shape[1] > LONG_SESSION)))
    draws = max(draws // 12, min(draws, DRAWS_FOR_A_HISTORY))

    def near(*anchor: Any) -> Likelihood:
        sums = [
            part.likely_near(
                part.record.flat(to_values(*anchor)),
                followed,
                kept,
                partial(_scorer, part.record, draws, care),
            )
            for part in hidden
        ]

        def log_likelihood(*point: Any) -> NDArray:
            inputs = hidden[0].record.flat(values := to_values(*point))
            whole = np.zeros((*inputs.shape[:-1], len(shares)))
            for part, by_group in zip(hidden, sums, strict=True):
                whole[..., part.groups] = by_group(inputs)
            if not np.isfinite(whole).all():
                raise hidden[0].record.unsound(values)
            return whole[..., None] * shares

        return replace(sketch, log_likelihood=log_likelihood)

    return replace(
        sketch,
        log_likelihood=lambda *point: near(*point).log_likelihood(*point),
        near=lambda point: near(*sketch.values(point)),
        sketch=sketch,
        rough=True,
        batches=False,
        stacks=False,
    )


def finer_if_doubled(model: Model, draws: int) -> bool:
    """A model of levels is integrated as finely with a fraction of the usual draws as with all of them."""
    return not (model.levels and DRAWS_FOR_A_HISTORY <= draws <= DRAWS // 2)


def records(model: Model, study: Study) -> list[Record]:
    """All that the model's likelihood of this study is compiled from."""
    if isinstance(model, Mixture):
        return [written for each in model.types.values() for written in records(each, study)]
    return [record(model, game) for game, _ in study.by_game()]


def fingerprint(model: Model, study: Study) -> object:
    """All of a model that its fit to this study depends on, as plain data."""
    if isinstance(model, Mixture):
        return model.name, [(label, fingerprint(each, study)) for label, each in model.types.items()]
    searched, to_values = coordinates(model, study)
    return [*dict.fromkeys(records(model, study))], repr(
        (searched, to_values(*(p.default for p in searched)))
    )


def with_estimates(model: Model, study: Study, point: NDArray) -> Model:
    """The model, with the values that a `point` of its search stands for."""
    return model.with_values(**_by_name(model, study, likelihood_of(model, study).values(point)))


def _by_name(model: Model, study: Study, searched: list[Any]) -> dict[str, Any]:
    """The model's parameters, from the values that a search moves."""
    if not isinstance(model, Mixture):
        return dict(coordinates(model, study)[1](*searched))
    share, *rest = searched
    places = consecutive([len(likelihood_of(each, study).parameters) for each in model.types.values()])
    return {"share": share} | {
        f"{label}: {name}": value
        for (label, each), own in zip(model.types.items(), places, strict=True)
        for name, value in _by_name(each, study, rest[own]).items()
    }


def _searches(written: Record, parameters: int) -> int:
    if not written.remembers or parameters > MANY_PARAMETERS:
        return FEWEST_SEARCHES
    return min(SEARCHES_FOR_A_LEARNER, (1 if written.draws else 3) * parameters) or 1


def doubt_of(written: Record, *, as_a_type: bool = False) -> str:
    """Why the model's intervals are withheld, if they are."""
    if written.levels and as_a_type:
        return "tied modes are only averaged over, which biases the estimates"
    if has_unchecked_start(written):
        return "coverage is not known for a start with more random numbers than actions"
    return ""


def has_unchecked_start(written: Record) -> bool:
    """Such a model is too slow to fit for the coverage of its intervals to have been measured."""
    return written.draws > len(written.weights)


def reduced_for(model: Model, study: Study) -> dict[Record, Reduced]:
    return {written: reduce_study(each, written) for written, each in _pieces(model, study).items()}


def _pieces(model: Model, study: Study) -> dict[Record, list[tuple[NDArray, Game, Study]]]:
    if model.levels:
        study = study.in_cycle_order("A level")
    pieces: dict[Record, list[tuple[NDArray, Game, Study]]] = {}
    for groups, part in study.parts():
        for game, own in part.by_game():
            written = record(model, game)
            require_seen(written, group=study.design != "computer", one_opponent=study.has_opponents)
            if (piece := part if len(own) == len(groups) else part.select(own)).totals.any():
                pieces.setdefault(written, []).append((groups[own], game, piece))
    if len({written.parameters for written in pieces}) > 1:
        raise Unsupported(
            f"The parameters of {model.name} name actions, and the study's games have different ones."
        )
    return pieces


def _scorer(written: Record, draws: int, care: Care, histories: Histories) -> Scorer:
    if not written.draws:
        return Scorer(written, histories)
    return Scorer(
        written, histories, starting_draws(draws // 4 if factorises(written) else draws, written.draws), care
    )
