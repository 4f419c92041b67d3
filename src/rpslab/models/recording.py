"""Running a model's definition once, on recording numbers, to make its `Record`."""

import pickle
import random
from typing import Any

import numpy as np

from rpslab.errors import InputError
from rpslab.game import Game
from rpslab.models.mistakes import defined_at, naming_the_line, place
from rpslab.models.model import Model
from rpslab.models.parameters import Parameter, Shares
from rpslab.models.record import Record
from rpslab.models.seen import Seen, SeenGame
from rpslab.models.state_form import filled, flattened, told
from rpslab.runtime.tape import Number, Tape, Unrecordable, needed, operands, other_operands

MOST_STATE, MOST_STEPS, MOST_DRAWS = 1000, 20_000, 16
#: These mean something else where a parameter can be named.
RESERVED = frozenset(
    {"a", "bot", "game", "matching", "model", "players", "rounds", "runs", "seed", "uniform", "values"}
    | {"mean_distance", "mean_payoff", "se", "basis", "shares", *vars(Model)}
)


def record(model: Model, game: Game) -> Record:
    """Raises `InputError`, naming the line, for a mistake in the definition."""
    # One record serves all games with the same actions and cycle, and all values of the parameters.
    known = vars(model).setdefault("_records", {})
    if (shape := (game.actions, game.cycle)) not in known:
        before = _generators(model)
        first, second = _record(model, game), _record(model, game)
        if first != second or _generators(model) != before:
            raise InputError(
                f"{first.place}: {model.name} draws random numbers, or does something else when it is run "
                "again. Draw them with `self.uniform` in `start`, not with NumPy, and keep all memory in the state."
            )
        known[shape] = first
    return known[shape]


def _generators(model: Model) -> object:
    """The state of each source of random numbers within the model's reach. One made afresh is always new."""
    methods = [getattr(type(model), name) for name in ("start", "chances", "update")]
    if any("default_rng" in method.__code__.co_names for method in methods):
        return object()
    near = [
        each for method in methods for each in (*method.__globals__.values(), *vars(type(model)).values())
    ]
    own = [each.bit_generator.state for each in near if isinstance(each, np.random.Generator)]
    return random.getstate(), repr(own), pickle.dumps(np.random.get_state())  # noqa: NPY002


def _record(model: Model, game: Game) -> Record:
    tape, draws = Tape(), 0
    if model.levels:
        game.require_cycle("A level")
    with naming_the_line(*model._place):
        parameters = _checked_parameters(model, game)
    values, limits = {}, list[float]()
    for p in parameters:
        several = isinstance(p, Shares)
        inputs = tape.inputs("parameter", np.size(p.default), len(limits))
        values[p.name] = inputs if several else inputs[0]
        limits += [getattr(p, "lower", 0)] * len(inputs)
    forms: list[Any] = []

    def ready(**more: Any) -> Model:
        own = {
            name: value.copy() if isinstance(value, np.ndarray) else value for name, value in values.items()
        }
        return model.given(game=SeenGame(tape, game), **own, **more)

    def starting() -> list[Any]:
        drawn = 0

        def uniform(count: int | None = None) -> Any:
            nonlocal drawn, draws
            taken = tape.inputs("uniform", count or 1, drawn)
            drawn += len(taken)
            if (draws := max(draws, drawn)) > MOST_DRAWS:
                raise Unrecordable(f"a start draws at most {MOST_DRAWS} numbers.")
            return taken if count else taken[0]

        forms.append(ready(uniform=uniform).start())
        if len(flat := flattened(forms[-1], forms[0])) > MOST_STATE:
            raise Unrecordable(f"a state holds at most {MOST_STATE:,} numbers, not {len(flat):,}.")
        return flat

    def state() -> Any:
        return filled(forms[0], iter(tape.inputs("state", len(start))))

    def choosing() -> list[Any]:
        chances = np.asarray(ready().chances(state()), dtype=object)
        if chances.shape != (game.size,):
            raise Unrecordable(
                f"`chances` must return {game.size} numbers, one for each action, not {told(chances)}. "
                "`self.game.size` is the number of actions."
            )
        return list(chances)

    with naming_the_line(*defined_at(model, "start")):
        start = tape.every_path(starting)
    with naming_the_line(*defined_at(model, "chances")):
        weights, scale = _as_exponentials(tape, tape.every_path(choosing), limits)
    with naming_the_line(*defined_at(model, "update")):
        update = tape.every_path(lambda: flattened(ready().update(state(), Seen(tape, game)), forms[0]))
        kept = needed(tape.steps, [number.at for number in (*start, *update, *weights, *scale)])
        if len(kept) > MOST_STEPS:
            raise Unrecordable(f"a model takes at most {MOST_STEPS:,} operations, not {len(kept):,}.")
    moved = {at: position for position, at in enumerate(kept)}
    steps = [tape.steps[at] for at in kept]
    return Record(
        model.name,
        parameters,
        tuple((step[0], *map(moved.get, step[1:])) if operands(step) else step for step in steps),
        start=tuple(moved[number.at] for number in start),
        update=tuple(moved[number.at] for number in update),
        weights=tuple(moved[number.at] for number in weights),
        scale=moved[scale[0].at] if scale else None,
        draws=draws,
        levels=model.levels,
        games=(game.actions, game.cycle),
        place=place(*defined_at(model, "chances")),
    )


def _checked_parameters(model: Model, game: Game) -> tuple[Parameter | Shares, ...]:
    listed = model.parameters
    if not isinstance(listed, list | tuple) or not all(isinstance(p, Parameter | Shares) for p in listed):
        raise Unrecordable("`parameters` must be a list of rpslab.Parameter and rpslab.Shares.")
    names = [p.name for p in listed]
    for name in names:
        if name in RESERVED or names.count(name) > 1:
            raise Unrecordable(f"the name {name!r} is taken. Give that parameter another.")
    return tuple(p.for_game(game) for p in listed)


def _as_exponentials(
    tape: Tape, weights: list[Number], limits: list[float]
) -> tuple[list[Number], list[Number]]:
    """Recognises a softmax, however it was written, so that engines can work it out fast and without overflow.

    Returns its attractions and their common factor, or else the weights as they are and no factor.
    """
    if not (exponents := other_operands(other_operands(weights, "div", 2) or weights, "exp")):
        return weights, []
    exponents = other_operands(exponents, "sub", 2) or exponents
    for side in 1, 2:
        if attractions := other_operands(exponents, "mul", side):
            factor = tape.steps[exponents[0].at][side]
            if tape.steps[factor][:2] == ("input", "parameter") and limits[tape.steps[factor][2]] >= 0:
                return attractions, [Number(tape, factor)]
    return exponents, [tape.number(1)]
