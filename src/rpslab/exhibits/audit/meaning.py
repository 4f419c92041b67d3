"""The closing summary, from the printed numbers and the models alone."""

import pandas as pd

from rpslab.analysis.nash import nash_law
from rpslab.exhibits.formats import decimals
from rpslab.papers.hoffman2015 import printed
from rpslab.plots.distance_bars import distance_bars
from rpslab.report.exhibit import Parts, Picture, Text, exhibit
from rpslab.report.text import fill


@exhibit
def main_result(sessions: pd.DataFrame) -> Parts:
    """`sessions` has each printed session's `a` and `l1`."""
    means, players = sessions.groupby("a")["l1"].mean(), printed.design()[2]
    nash, label = nash_law(players).mean, f"players of {players} who would have to\nswitch for an even mix"
    labelled = sessions.assign(feedback=sessions["feedback"] + " feedback")
    caption = (
        "The main result, from the session means that the paper prints. Each dot is a group of people, and each bar "
        "a treatment's mean, with one standard error either side. *Nash* players choose at random. With frequency "
        "feedback people saw the group's choices, and with payoff feedback its average payoff."
    )
    figure, numbers = distance_bars(labelled, nash, label=label), sessions[["feedback", "a", "session", "l1"]]
    yield Picture(figure, ("printed", "theory"), caption, numbers=numbers, number="A", opening=True)
    yield Text(
        fill(
            "In a typical period, {nash:.1f} of {players} Nash players would have to switch to make the mix even. "
            "The people's figure was {low:.1f} when a win paid 1.1, against {middle:.1f} when it paid 2 and "
            "{high:.1f} when it paid 4 ([Table S1](#table_s1)).",
            nash=nash,
            players=players,
            low=means[1.1],
            middle=means[2],
            high=means[4],
        )
    )


@exhibit
def feedback(estimates: pd.DataFrame) -> Parts:
    """`estimates` has the printed rows of Tables S2 to S4."""
    stay = estimates.query("table == 's2' and row == 1").set_index(["feedback", "a"])["estimate"]
    points = (100 * stay).map(decimals(0))
    yield Text(
        fill(
            "**What people are shown seems to shape how they learn.** Those who saw the group's average payoff "
            "repeated a choice {low}, {middle} and {high} percentage points more often after "
            "doing at least that well, at $a$ = 1.1, 2 and 4. For those who saw the counts, the "
            "figures are {first}, {second} and {third} ([Table S2](#table_s2)).",
            **dict(zip(("low", "middle", "high"), points["payoff"], strict=True)),
            **dict(zip(("first", "second", "third"), points["frequency"], strict=True)),
        )
    )
