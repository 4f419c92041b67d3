"""What a search moves for a model, and within which bounds."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from rpslab.analysis.fitting.likelihood import LEAST_SHARE
from rpslab.errors import InputError
from rpslab.models.model import Model
from rpslab.models.parameters import Parameter, Shares, stakes
from rpslab.models.record import Record
from rpslab.models.recording import record
from rpslab.study import Study

#: A search goes this many times beyond the typical range of a parameter that has a log scale or a unit.
REACH_IN_RATIO, REACH_IN_WIDTHS = 100, 25
Coordinates = tuple[Sequence[Parameter | Shares], Callable[..., Mapping[str, Any]]]


def coordinates(model: Model, study: Study) -> Coordinates:
    """What a search moves, and a function from that to the model's parameters by name."""
    games = [game for game, _ in study.by_game()]
    spread = float(np.ptp(np.concatenate([game.payoffs.ravel() for game in games]))) or 1.0
    players = study.shape[2] if not study.has_opponents else 1
    if own := model.coordinates(games[0], spread * np.sqrt(players)):
        if not own[1](*(p.default for p in own[0])).keys() >= {p.name for p in model.parameters}:
            raise InputError(
                f"The `coordinates` of {model.name} must give a value for each of its parameters."
            )
        return own
    parameters = record(model, games[0]).parameters
    searched = [_searched(p.rescaled(stakes(spread, max(1, players - 1)))) for p in parameters]
    return searched, lambda *values: {p.name: value for p, value in zip(parameters, values, strict=True)}


def _searched(parameter: Parameter | Shares) -> Parameter | Shares:
    if isinstance(parameter, Shares):
        return parameter
    low, high = parameter.typical
    if parameter.log:
        ends = [low / REACH_IN_RATIO, high * REACH_IN_RATIO]
    elif parameter.unit:
        ends = [low - REACH_IN_WIDTHS * (high - low), high + REACH_IN_WIDTHS * (high - low)]
    else:
        # The very ends are left out, since a chance of 0 could make a held-out choice impossible.
        margin = LEAST_SHARE * min(1, parameter.upper - parameter.lower)
        ends = [parameter.lower + margin, parameter.upper - margin]
    lower, upper = np.clip(ends, parameter.lower, parameter.upper).tolist()
    return Parameter(parameter.name, lower, upper, parameter.log, (max(low, lower), min(high, upper)))


def derived_parameters(
    written: Record, searched: Sequence[Any], to_values: Callable[..., Any]
) -> dict[Parameter, Any]:
    """The parameters that are not themselves searched, each with the range that the search gives it."""
    derived, names = {}, {p.name for p in searched}
    for p in (p for p in written.parameters if p.name not in names and isinstance(p, Parameter)):
        ends = [
            to_values(*corner)[p.name] for corner in product(*((each.lower, each.upper) for each in searched))
        ]
        derived[Parameter(p.name, min(ends), max(ends), p.log)] = lambda *point, name=p.name: to_values(
            *point
        )[name]
    return derived
