"""What two rules of play would do in a whole group, solved exactly. These results need no sessions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rpslab.analysis.individuals.responses import WIN_TIE_LOSS
from rpslab.exhibits.formats import decimals, percent
from rpslab.game import MOVES, OUTCOMES, Game
from rpslab.models.conditional_response import RuleSearch, search_rules
from rpslab.models.logit_chain import logit_long_run
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit
from rpslab.report.text import Markdown
from rpslab.study import Study

#: In the groups of Wang, Xu and Zhou.
PLAYERS = 6


@exhibit
def figure_rules(players: int = PLAYERS) -> Parts:
    from rpslab.plots.cycling import draw_rules

    search = search_rules(players)
    numbers = _long_runs(search)
    sample, best = (numbers[numbers["rule"] == kind].reset_index() for kind in ("random", "best"))
    caption = (
        f"Random rules of conditional response in groups of {players}, in blue where they beat Nash play, and the best "
        "found (stars). A gain is in points a period, for each point by which a win's payoff differs from 2."
    )
    yield Picture(draw_rules(sample, best), "theory", caption, numbers=numbers)
    yield _best_rules(search)
    yield Text(
        f"Of {len(sample):,} random rules, {(sample['gain'] > 0).mean():.0%} tie less often than Nash play. The best "
        f"rule found gains {best['gain'][0]:.3f} points a period for each point that a win pays above 2, and another "
        f"gains {-best['gain'][1]:.3f} for each point below.",
        Markdown("`tables/best_rules.csv` has both."),
    )


@exhibit
def rules_for_pairs(study: Study) -> Parts:
    """The numbers of `figure_rules`, as files beside the report of a study to which they could apply."""
    if study.design == "pairs" and any(game.is_usual for game, _ in study.by_game()):
        search = search_rules(PLAYERS)
        yield _best_rules(search)
        yield Table(_long_runs(search), "theory", name="figure_rules")
        yield Text(
            Markdown(
                "For comparison, `tables/figure_rules.csv` has the frequencies of random rules of this kind in "
                f"groups of {PLAYERS}, and `tables/best_rules.csv` the rules found to earn most. Neither rests on "
                "these sessions."
            )
        )


def _long_runs(search: RuleSearch) -> pd.DataFrame:
    runs = {"random": search.sample, "best": search.best}
    frames = (
        pd.DataFrame({"rule": kind, "frequency": run.frequency, "gain": run.gain})
        for kind, run in runs.items()
    )
    return pd.concat(frames, ignore_index=True)


def _best_rules(search: RuleSearch) -> Table:
    columns = [f"{move}_after_{outcome}" for outcome in OUTCOMES for move in MOVES]
    rows = pd.DataFrame(search.rules.reshape(-1, 9), columns=columns)
    rows = rows.assign(frequency=search.best.frequency, gain=search.best.gain)
    chances = {
        f"After a {OUTCOMES[outcome]}: {' / '.join(MOVES)}": [
            " / ".join(map(percent, rule)) for rule in search.rules[:, outcome]
        ]
        for outcome in WIN_TIE_LOSS
    }
    results = {"Frequency": rows["frequency"].map(decimals(3)), "Ties": list(map(percent, search.best.ties))}
    shown = pd.DataFrame({"Rule": ["for a > 2", "for a < 2"], **chances, **results})
    return Table(rows, "theory", shown=shown, name="best_rules")


@exhibit
def figure_logit(players: int = PLAYERS, payoffs: Sequence[float] = (1.1, 2, 4)) -> Parts:
    from rpslab.plots.cycling import draw_logit

    rows = [
        (beta, float(a), logit_long_run(beta, players, Game.rps(a)).frequency)
        for a in payoffs
        for beta in np.linspace(0, 1, 21)
    ]
    curves = pd.DataFrame(rows, columns=["beta", "a", "frequency"])
    caption = f"How fast groups of {players} cycle under the logit rule, by its β and the win payoff $a$."
    yield Picture(draw_logit(curves), "theory", caption, numbers=curves)
