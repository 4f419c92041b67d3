"""Mean distance over a grid of settings."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import pandas as pd

from rpslab.errors import InputError
from rpslab.models.outcomes import is_solved, outcomes
from rpslab.models.runs import Seed
from rpslab.models.setting import Setting

MOST_POINTS = 100_000


def grid(base: Setting, values: Mapping[str, Iterable[Any]]) -> list[Setting]:
    """The setting `base` with every combination of `values`, the last varying fastest.

    A key is any argument of `Setting`, such as "model", "game", "a", "players" or a parameter.

    >>> [(each.phi, each.a) for each in grid(Setting("ewa"), {"phi": [0.5, 0.9], "a": [2, 4]})]
    [(0.5, 2.0), (0.5, 4.0), (0.9, 2.0), (0.9, 4.0)]
    """
    listed = {name: list(given) for name, given in values.items()}
    points = prod(map(len, listed.values()))
    if not 1 <= points <= MOST_POINTS:
        raise InputError(f"A sweep has from 1 to {MOST_POINTS:,} points, not {points:,}.")
    return [base.replace(**dict(zip(listed, point, strict=True))) for point in product(*listed.values())]


def sweep(
    settings: Sequence[Setting],
    runs: int = 100_000,
    seed: Seed = 0,
    *,
    shares: bool = False,
    stationary: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: str | None = "Sweep",
) -> pd.DataFrame:
    """A row for each of the `settings`: what it is, then `runs`, `mean_distance` and `se`.

    Each row is what `mean_distance` gives with the same `runs`, `seed`, `stationary`, `workers`, `scheduler` and
    `progress`. An exact one has 0 runs. `shares` adds each action's mean share, as `share_rock` and so on, and
    `mean_payoff`, a player's in a round. Finished parts are kept on disk, so an interrupted or widened sweep
    computes only what it lacks.

    >>> sweep(grid(Setting("rlf2-exp"), {"a": [1.1, 4]}), runs=10_000)[["a", "mean_distance"]].round(1)
         a  mean_distance
    0  1.1            2.7
    1  4.0            2.1
    """
    where: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "progress": progress}
    found = outcomes(settings, runs, seed, stationary=stationary, tallies=shares, resume=True, **where)
    plain = all(
        s.game.is_usual and (s.game.tie, s.game.loss, s.matching) == (1, 0, "field") for s in settings
    )
    described, results = [], []
    for setting, outcome in zip(settings, found, strict=True):
        row = {"model": setting.model, "a": setting.a, "players": setting.players, "rounds": setting.rounds}
        row |= {} if plain else {"game": setting.game.label, "matching": setting.matching}
        if setting.bot:
            row |= {"bot": setting.bot.record.name} | {
                f"bot.{key}": x for key, x in setting.bot.values.items()
            }
        described.append(row | setting.values)
        row = {"runs": 0 if is_solved(setting, stationary) else int(runs)}
        row |= {"mean_distance": outcome.mean_distance, "se": outcome.se}
        if shares:
            row |= {"mean_payoff": outcome.mean_payoff}
            row |= {f"share_{name}": x for name, x in zip(setting.game.actions, outcome.shares, strict=True)}
        results.append(row)
    return pd.DataFrame(described).join(pd.DataFrame(results))
