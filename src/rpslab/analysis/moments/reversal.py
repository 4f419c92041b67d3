"""Where in a model's parameters a larger win payoff leaves the group further from the centre."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from rpslab.analysis.moments.comparison import MomentFits
from rpslab.analysis.moments.fit import LEVEL
from rpslab.analysis.moments.laws import Stream
from rpslab.analysis.moments.sample import Cell
from rpslab.analysis.moments.surface import grid, grid_points, searched_parameters
from rpslab.errors import Unsupported, checked_number
from rpslab.game import Game
from rpslab.models.paper import PAPER_MODELS
from rpslab.models.setting import Setting
from rpslab.models.simulate import run_distances
from rpslab.runtime.cache import cached
from rpslab.runtime.parallel import run_tasks


def reversal_map(
    payoffs: Sequence[float],
    players: int = 12,
    rounds: int = 100,
    runs: int = 2048,
    points: tuple[int, ...] = (13, 9),
    seed: int = 0,
    **where: Any,
) -> pd.DataFrame:
    """Mean L1 at the smaller of each two win payoffs less that at the larger, on each model's grid.

    Runs are paired by their random numbers, and `se` is that of the paired `difference`. `sign` is 1 for the
    paper's direction, -1 for a reversal, and 0 if the runs cannot tell, by Bonferroni's bound: the chance of
    any wrong sign in the whole table is at most 5%. Wright-Fisher is played for `rounds` like the rest.
    """
    cells = [Cell(Game.rps(a), players, rounds) for a in sorted(set(payoffs))]
    if len(cells) < 2:
        raise Unsupported("Only one win payoff was run, so it has no effect that could reverse.")
    runs = int(checked_number("runs", runs, 64, 10**7, whole=True))
    design = dict.fromkeys(cells, 1)
    tasks = [
        (
            [Setting(model, *cell) for cell in cells],
            grid(searched_parameters(model, design), points),
            runs,
            seed,
        )
        for model in PAPER_MODELS
    ]
    table = pd.concat(run_tasks(_differences, tasks, **where), ignore_index=True)
    clear = table["difference"].abs() > -ndtri(LEVEL / (2 * len(table))) * table["se"]
    return table.assign(sign=(np.sign(table["difference"]) * clear).astype(int))


def reversals_in(fits: MomentFits) -> pd.DataFrame:
    """`reversal_map` at the win payoffs and the usual design of what was fitted, with as much effort."""
    games = [game for sample in fits.samples for game in sample.games]
    if not all(game.is_usual and not game.name for game in games):
        raise Unsupported(
            "The win payoff is varied in the usual game, and this study states games of its own."
        )
    payoffs, (_, players, rounds) = sorted({game.a for game in games}), fits.samples[0].usual_cell
    payoffs = payoffs if fits.effort.wide else [payoffs[0], payoffs[-1]]
    return reversal_map(
        payoffs, players, rounds, 20 * fits.effort.runs_a_group, fits.effort.points, fits.seed
    )


@cached
def _differences(task: tuple[list[Setting], dict[str, NDArray], int, int]) -> pd.DataFrame:
    settings, axes, runs, seed = task
    rows = []
    for parameters in grid_points(axes):
        place = {"model": settings[0].model} | dict(
            zip(("first", "second"), parameters.values(), strict=True)
        )
        distances = {
            setting.a: run_distances(setting.replace(**parameters), runs, (seed, Stream.REVERSAL))
            for setting in settings
        }
        for smaller, larger in combinations(distances, 2):
            paired = distances[smaller] - distances[larger]
            effect = {"difference": paired.mean(), "se": paired.std(ddof=1) / np.sqrt(runs)}
            rows.append(place | {"smaller_a": smaller, "larger_a": larger} | effect)
    return pd.DataFrame(rows)


def reversal_table(effects: pd.DataFrame) -> pd.DataFrame:
    """For each pair of payoffs and model: its points of each sign, and the one with the least difference."""
    keys = ["smaller_a", "larger_a", "model"]
    signs = effects.assign(
        usual=effects["sign"] > 0, unclear=effects["sign"] == 0, reversed=effects["sign"] < 0
    )
    counts = signs.groupby(keys)[["usual", "unclear", "reversed"]].sum()
    # A clear reversal comes before a larger difference that may be noise.
    least = effects.sort_values(["sign", "difference"]).drop_duplicates(keys).set_index(keys)
    return counts.join(least[["first", "second", "difference", "se"]]).reset_index()
