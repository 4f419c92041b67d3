"""The regressions of Tables S2 to S4 straight from choices."""

from rpslab.analysis.population.play_counts import count_play
from rpslab.analysis.regressions import ROWS, regression


def fit_rows(choices, game, rows=ROWS):
    """`choices` is (..., session, period, player) in the field, and `game` may be the usual game's win payoff."""
    counts = count_play(choices, game)
    return {row: regression(counts, row).fit() for row in rows}
