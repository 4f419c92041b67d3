"""Whether a fitted model, left to play by itself, behaves like the people that it was fitted to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.fitting.computers import computers, treatment_of_each
from rpslab.analysis.fitting.ranking import Comparison
from rpslab.analysis.fitting.replicas import replicas
from rpslab.errors import InputError, Unsupported
from rpslab.game import MISSING, MOVES, OUTCOMES, Game, steps_ahead
from rpslab.models.circulation import require_orbit
from rpslab.models.model import Model
from rpslab.models.play_kernel import LANES
from rpslab.models.setting import Rule, Setting
from rpslab.states import count_choices, l1_distance, turning_angle
from rpslab.study import Study

MOST_CHOICES = 1_000_000
#: Studies are simulated `LANES` at a time: within these bounds, as many as make about so many choices.
FEWEST_BATCHES, MOST_BATCHES, CHOICES_WANTED = 2, 6, 6_000_000
CELLS_AT_ONCE = 1_000_000
#: Each group's rounds are cut into so many equal stretches. An even number.
STRETCHES = 6
EVERYONE = "all"
#: For each measure, each group's total and the count that it is a mean over: (2, copy, group).
Sums = dict[tuple[str, int], NDArray]


class _Kind(NamedTuple):
    """Groups of like shape in one treatment."""

    groups: NDArray
    study: Study
    treatment: str


def behaviour(
    comparison: Comparison, models: Sequence[str] | str | None = None, seed: int = 0
) -> pd.DataFrame:
    """Distances, cycling, responses and their change over time: the people's, beside those of fitted models.

    Each of the `models` of a `comparison` (by default the best that can be played) plays the whole study many times
    from one `seed`, with its estimates, in the study's own games, groups and rounds. A computer that reacted to people
    is played by a rule fitted to its moves, and any other makes the same moves again.

    A row is one `measure`, in one `treatment` or in "all". `stretch` is 0 for whole sessions, and otherwise counts
    their sixths. `simulated` is the mean over simulated `studies`, of which 95% lie from `lower` to `upper`.
    `within` says whether the value of the `people` does.

    >>> import rpslab
    >>> fits = rpslab.fit(rpslab.simulate("repeat", runs=4, tremble=0.2), ["nash", "nash+repeat"])
    >>> found = behaviour(fits, "nash").query("measure == 'stay' and stretch == 0")
    >>> found[["people", "simulated", "within"]].round(1).values.tolist()
    [[0.8, 0.3, False]]
    """
    study = comparison.study
    require_small(study)
    names = treatment_of_each(study)
    kinds = [
        _Kind(groups[names[groups] == name], part.select(names[groups] == name), name)
        for groups, part in study.parts()
        for name in sorted(set(names[groups]))
    ]
    bots = {name: each.bot for name, each in computers(study).items()}
    sums = [_sums(kind.study, kind.study.choices[None], _leading(kind.study.opponents)) for kind in kinds]
    people, tables = _measures(study, kinds, sums)[0], []
    batches = int(np.clip(CHOICES_WANTED // (LANES * study.totals.sum()), FEWEST_BATCHES, MOST_BATCHES))
    for name in [models] if isinstance(models, str) else models or playable(comparison)[:1]:
        model = comparison.fitted(name)
        sums = [
            _simulated(model, bots.get(kind.treatment), kind.study, batches, (seed, number))
            for number, kind in enumerate(kinds)
        ]
        simulated = _measures(study, kinds, sums)
        lower, upper = simulated.quantile([0.025, 0.975], axis=1).to_numpy()
        table = {
            "model": name,
            "people": people,
            "simulated": simulated.mean(axis=1),
            "lower": lower,
            "upper": upper,
        }
        within = people.between(lower - 1e-12, upper + 1e-12)
        tables.append(pd.DataFrame(table).assign(within=within, studies=batches * LANES)[people.notna()])
    table = pd.concat(tables).rename_axis(["treatment", "measure", "stretch"]).reset_index()
    return table[["model", *table.columns.drop("model")]]


def require_small(study: Study) -> None:
    if (choices := study.totals.sum()) > MOST_CHOICES:
        raise Unsupported(
            f"A model replays a study of at most {MOST_CHOICES:,} choices, and this one has {choices:,}."
        )


def playable(comparison: Comparison) -> list[str]:
    """The fitted models that can be simulated, best first."""
    study, names = comparison.study, []
    matching = {"pairs": "random-pairs"}.get(study.design, study.design)
    for each in comparison.fits:
        with suppress(InputError):
            Setting(_rule(comparison.fitted(each.name), study), study.by_game()[0][0], matching=matching)
            names.append(each.name)
    if not names:
        raise Unsupported("None of these models is a rule of play that can be simulated.")
    return names


def _rule(model: Model, study: Study) -> Rule:
    opponents = 1 if study.has_opponents else max(1, int(study.sizes.max()) - 1)
    return Rule.of(model, study.by_game()[0][0], opponents, {})


def _leading(cells: NDArray | None) -> NDArray | None:
    return None if cells is None else cells[None]


def _simulated(model: Model, bot: Model | None, study: Study, batches: int, seed: tuple[int, ...]) -> Sums:
    # A rule is recorded once, where a model would be recorded afresh for each batch.
    rule, computer = _rule(model, study), bot and _rule(bot, study)
    step, parts = max(1, CELLS_AT_ONCE // study.choices.size), []
    for batch in range(batches):
        choices, opponents = replicas(rule, study, LANES, (*seed, batch), computer)
        for some in (slice(first, first + step) for first in range(0, LANES, step)):
            parts.append(_sums(study, choices[some], None if opponents is None else opponents[some]))
    return {key: np.concatenate([part[key] for part in parts], axis=1) for key in parts[0]}


def _measures(study: Study, kinds: list[_Kind], sums: list[Sums]) -> pd.DataFrame:
    """A row for each treatment, measure and stretch, and a column for each copy."""
    whole: Sums = defaultdict(lambda: np.zeros((*sums[0]["stay", 0].shape[:2], len(study.labels))))
    for kind, own in zip(kinds, sums, strict=True):
        for key, values in own.items():
            whole[key][..., kind.groups] = values
    names = treatment_of_each(study)
    masks = {name: names == name for name in sorted(set(names))} if len(set(names)) > 1 else {}
    rows: dict[tuple[str, str, int], NDArray] = {}
    for treatment, mask in [(EVERYONE, np.ones(len(names), bool)), *masks.items()]:
        totals = {key: values[..., mask].sum(axis=-1) for key, values in whole.items()}
        with np.errstate(invalid="ignore", divide="ignore"):
            rows |= {(treatment, *key): values for key, values in _finished(totals).items()}
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(list(rows)))


def _finished(totals: Sums) -> dict[tuple[str, int], NDArray]:
    found = {key: total / count for key, (total, count) in totals.items()}
    variance = found.pop(("own_stay_squared", 0)) - found.pop(("own_stay", 0)) ** 2
    found["stay_spread", 0] = np.sqrt(np.maximum(variance, 0))
    for name in (name for name, stretch in totals if stretch == 1):
        halves = (
            np.array([totals[name, k + 1] for k in range(STRETCHES)])
            .reshape(2, STRETCHES // 2, 2, -1)
            .sum(axis=1)
        )
        found[f"{name}_change", 0] = halves[1, 0] / halves[1, 1] - halves[0, 0] / halves[0, 1]
    return found


def _sums(study: Study, choices: NDArray, opponents: NDArray | None) -> Sums:
    """Choices are (copy, group, period, player)."""
    played = (study.choices >= 0).any(axis=-1)
    stretches = STRETCHES * (played.cumsum(axis=1) - 1) // np.maximum(played.sum(axis=1, keepdims=True), 1)
    sums: Sums = {}
    for name, total, count in _by_period(study, choices, opponents):
        both = np.broadcast_arrays(total, count)
        sums[name, 0] = np.array([each.sum(axis=-1) for each in both], float)
        if name in ("distance", "stay"):
            own = stretches[:, played.shape[1] - both[0].shape[-1] :, None] == np.arange(STRETCHES)
            parts = np.array(both, float).swapaxes(1, 2) @ own.astype(float)
            sums |= {(name, k + 1): parts[..., k].mT for k in range(STRETCHES)}
    steps = (choices[..., 1:, :] >= 0) & (choices[..., :-1, :] >= 0)
    counts = steps.sum(axis=-2)
    shares = (steps & (choices[..., 1:, :] == choices[..., :-1, :])).sum(axis=-2) / np.maximum(counts, 1)
    for name, values in {"own_stay": shares, "own_stay_squared": shares**2}.items():
        sums[name, 0] = np.array([values.sum(axis=-1), (counts > 0).sum(axis=-1)])
    return sums


def _by_period(
    study: Study, choices: NDArray, opponents: NDArray | None
) -> Iterator[tuple[str, NDArray, NDArray]]:
    """Each measure's total and count in every period or, for a step, in every period but the first."""
    game, before, after = study.game, choices[..., :-1, :], choices[..., 1:, :]
    steps = (before >= 0) & (after >= 0)
    moves = {"stay": before == after}

    def share(name: str, event: NDArray, among: NDArray) -> tuple[str, NDArray, NDArray]:
        return name, *(np.einsum("...p->...", each, dtype=np.int32) for each in (event & among, among))  # type: ignore[return-value]

    if study.design != "computer":
        yield from _of_the_state(count_choices(choices, game.size), game)
    if game.cycle:
        places = np.array([*np.argsort(game.cycle), MISSING], np.int8)
        turned = places[choices]
        made = steps_ahead(turned[..., 1:, :], turned[..., :-1, :])
        moves = {move: made == k for k, move in enumerate(MOVES)}
    yield from (share(move, event, steps) for move, event in moves.items())
    if game.cycle and opponents is not None:
        outcomes = steps_ahead(turned, places[opponents])[..., :-1, :]
        results = {outcome: outcomes == OUTCOMES.index(outcome) for outcome in ("win", "tie", "loss")}
        if study.design == "computer":
            yield share("win", results["win"], steps)
    else:
        paid = game.player_payoffs(
            before,
            count_choices(before, game.size),
            opponents if opponents is None else opponents[..., :-1, :],
        )
        average = np.nansum(paid, axis=-1, keepdims=True) / np.maximum(
            (before >= 0).sum(axis=-1, keepdims=True), 1
        )
        surplus = (paid - (average if opponents is None else game.payoffs.mean())) / game.spread
        results = {"above_average": surplus > 1e-9, "below_average": surplus < -1e-9}
    for result, among in results.items():
        yield from (share(f"{move}_after_{result}", event, steps & among) for move, event in moves.items())


def _of_the_state(states: NDArray, game: Game) -> Iterator[tuple[str, NDArray, NDArray]]:
    played = states.sum(axis=-1) > 0
    with suppress(Unsupported):
        yield "distance", l1_distance(states, game), played
        in_order, turned = require_orbit(game), states[..., list(game.cycle or ())]
        angles = turning_angle(turned[..., :-1, :], turned[..., 1:, :], in_order)
        yield "cycling", angles / (2 * np.pi), played[..., :-1] & played[..., 1:]
