"""How far from the centre Nash players stray: section 2.1 of the supplement to Hoffman et al. (2015)."""

from collections.abc import Callable
from fractions import Fraction
from math import comb

import pandas as pd

from rpslab.analysis import nash
from rpslab.analysis.population import distances
from rpslab.exhibits.formats import decimals, in_games, interval
from rpslab.game import Game
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit, study_table
from rpslab.report.text import fill
from rpslab.states import centre_of, is_pure
from rpslab.study import Study
from rpslab.words import counted, series

MOST_DRAWN = 4


@exhibit
def equilibrium(study: Study) -> Parts:
    study.require_groups()
    if study.games:
        yield Text(*(f"{in_games(study, [name])}, {_shares(game)}." for name, game in study.games.items()))
    else:
        yield Text(fill("Here each $p_k$ is a third, whatever a win pays."))


def _shares(game: Game) -> str:
    """What Nash players do, as the end of a sentence."""
    centre = centre_of(game)
    played = {action: part for action, part in zip(game.actions, centre.parts, strict=True) if part}
    if is_pure(game):
        return f"everyone chooses {series(played)}"
    simple = centre.is_fraction and centre.whole <= 100
    chances = (
        Fraction(int(part), centre.whole) if simple else f"{part / centre.whole:.3g}"
        for part in played.values()
    )
    never = [action for action in game.actions if action not in played]
    unused = f", and never {series(never)}" if never else ""
    return f"everyone picks {series(played)} with probabilities {series(chances)}{unused}"


@exhibit
def nash_law(study: Study) -> Parts:
    """The law of L1 for the usual group size, in each of the first few games."""
    if len(study.games) <= 1:
        yield from _law(study, next(iter(study.games.values()), None), "nash_law", "")
        return
    for number, (label, game) in enumerate(sorted(study.games.items())[:MOST_DRAWN], 1):
        yield from _law(
            study.select(study.labels["game"] == label), game, f"nash_law_{number}", f" in “{label}”"
        )


def _law(groups: Study, game: Game | None, name: str, where: str) -> Parts:
    from rpslab.plots.nash_bars import law_plot

    designs, usual = distances.interval_designs(groups), distances.usual_size(groups)
    players, periods = min(designs, key=lambda design: abs(design[0] - usual))
    if is_pure(game):
        yield Text(f"Nash players{where} all choose alike, so their distance is always 0.")
        return
    one_period, session_mean = nash.nash_law(players, "l1", game), nash.mean_l1_law({players: periods}, game)
    normal, exact = nash.nash_interval(players, periods, "l1", game), session_mean.interval()
    yield Text(
        f"A group of {players}{where} has {comb(players + (game.size if game else 3) - 1, players):,} possible states.",
        f"Chance alone puts Nash players at a mean L1 distance of {one_period.mean:.3f}, with a variance of "
        f"{one_period.variance:.3f}. The mean over {counted(periods, 'period')} has the normal interval "
        f"{normal[0]:.3f} to {normal[1]:.3f}, which Nash players leave {session_mean.outside(*normal):.1%} of the "
        f"time, and the exact interval {exact[0]:.3f} to {exact[1]:.3f}.",
    )
    caption = fill(
        "The L1 distance of {who}. On the right, blue is the exact 95% interval and the dashes are the normal one.",
        who=f"{players} Nash players{where}",
    )
    yield Picture(law_plot(one_period, session_mean, normal, periods), "theory", caption, name=name)


@study_table
def nash_intervals(study: Study) -> Parts:
    caption = "Nash play in one period, and 95% intervals for the mean of a typical session and a typical treatment."
    yield Table(distances.nash_intervals(study), "theory", caption, shown=_intervals)
    if distances.has_mixed_sizes(study):
        yield Text(
            "The number who chose is not the same throughout, and the Nash distance grows with it. Each period is "
            "therefore judged against the law for those who chose in it, and treatments are compared on distances "
            "standardised by that law."
        )
    if distances.has_mixed_equilibria(study):
        yield Text("The games' equilibria differ, so each treatment is judged against its own game's law.")


def small_numbers(table: pd.DataFrame, places: int) -> Callable[[float], str]:
    """With many actions a state's likelihood is too small for so many decimals, and gets three digits instead."""
    return lambda value: (
        f"{value:.2e}".replace("-", "−")
        if "game" in table and 0 < abs(value) < 10 ** (1 - places)
        else decimals(places)(value)
    )


def _intervals(table: pd.DataFrame) -> pd.DataFrame:
    several = "game" in table and table["game"].nunique() > 1
    return pd.DataFrame(
        ({"Game": table["game"]} if several else {})
        | {
            "Players": table["players"],
            "Periods": table["periods"].map("{:,}".format),
            "Distance": table["metric"].map(nash.METRIC_NAMES),
            "Mean": table["mean"].map(small_numbers(table, 4)),
            "Variance": table["variance"],
            "Normal interval": interval(table["low"], table["high"], small_numbers(table, 4)),
            "Exact interval": interval(table["exact_low"], table["exact_high"], decimals(4)),
        }
    )
