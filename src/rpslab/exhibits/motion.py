"""How a group moves from period to period: section 2.3.1 of the supplement to Hoffman et al. (2015)."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rpslab.analysis.motion import example_motions
from rpslab.analysis.population import dynamics
from rpslab.exhibits.formats import ROUNDING, Games, by_shape, listed
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit, first, study_figure, study_table
from rpslab.report.text import Markdown, fill
from rpslab.states import is_pure
from rpslab.study import Study
from rpslab.words import out_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NASH_MARK = "the Nash players are simulated"


@study_figure
def figure_s3(study: Study) -> Parts:
    from rpslab.plots.paths import late_paths

    figure = late_paths(dynamics.example_trajectories(study), study.labels)
    caption, mark = _paths_caption(study.games), study.basis == "real" and NASH_MARK
    yield Picture(figure, (study.basis, "theory"), caption, number="S3", simulated=mark)


def _paths_caption(games: Games) -> str:
    strip = (
        "Each triangle is one period: the dot is the group's state, the line comes from the one before, and the "
        "number below is the L1 distance."
    )
    typical = "Each session shown has the median distance in its treatment."
    if not games:
        return f"The last ten periods of a session, and of Nash players. {strip} The cross is the centre. {typical}"
    return f"The last ten periods of a session, and of Nash players of the same game. {typical} " + by_shape(
        games,
        f"{strip} The cross is the equilibrium.",
        "Dashed lines are the actions' shares in the equilibrium.",
    )


@study_figure
def figure_s4(study: Study) -> Parts:
    from rpslab.plots.session_grid import count_grid

    groups = dynamics.drawn_trajectories(study)
    counts, caption = dynamics.smoothed_counts(groups), _counts_caption(study.games)
    if len(groups) < len(study.labels):
        caption += f" Of the {len(study.labels):,} groups, {len(groups)} are drawn, evenly spaced."
    yield from _pages(study, "S4", groups, lambda page: count_grid(groups, counts, page), caption)


def _counts_caption(games: Games) -> str:
    if games:
        return "Five-period moving averages of how many chose each action. Dashed lines are the equilibrium's counts."
    return (
        "Five-period moving averages of how many played rock and paper; the rest played scissors. The pale line is "
        "a third of the group."
    )


@study_figure
def figure_s5(study: Study) -> Parts:
    from rpslab.plots.session_grid import distance_grid

    groups = dynamics.with_nash_players(study)
    curves, nash = dynamics.smoothed_distances(groups), dynamics.nash_means(groups)
    caption = _distances_caption(study.games)
    yield from _pages(study, "S5", groups, lambda page: distance_grid(groups, curves, nash, page), caption)


def _distances_caption(games: Games) -> str:
    start, pure = "Five-period moving averages of the distance", [is_pure(game) for game in games.values()]
    still = " Where the equilibrium is a single action, Nash players stay at 0 and are not drawn." * any(pure)
    if games and all(pure):
        return f"{start}.{still}"
    nash = "two sessions of Nash players of each game" if len(games) > 1 else "five sessions of Nash players"
    return f"{start}, ending with {nash} in grey. The pale line is the Nash mean.{still}"


def _pages(
    study: Study,
    number: str,
    groups: list[dynamics.Trajectory],
    draw: Callable[[slice], "Figure"],
    caption: str,
) -> Parts:
    from rpslab.plots.session_grid import pages

    for position, page in enumerate(pages(len(groups)), 1):
        has_nash = any(group.is_nash for group in groups[page])
        yield Picture(
            draw(page),
            (study.basis, "theory") if has_nash else study.basis,
            caption if position == 1 else "Continued.",
            name=f"figure_{number.lower()}" + f"_{position}" * (position > 1),
            number=number + f" ({position})" * (position > 1),
            simulated=has_nash and study.basis == "real" and NASH_MARK,
        )


@study_table
def flow(study: Study) -> Parts:
    yield Table(dynamics.flow_table(study), study.basis)


@study_figure
def figure_s6(study: Study) -> Parts:
    from rpslab.plots.flow import FEWEST_VISITS, flow_plot

    steps = first(Table, flow.parts(study))
    caption = _flow_caption(study.games, FEWEST_VISITS)
    if study.built_to_match or study.original:
        caption += " **This figure is ours:** our copy of the supplement has no Figure S6."
    yield Picture(flow_plot(steps.rows, study.games), study.basis, caption, numbers=steps.rows, number="S6")
    yield steps
    yield Text(turning(steps.rows), "It describes the stand-in, not the people." * study.built_to_match)


def _flow_caption(games: Games, fewest_visits: int) -> str:
    reading = by_shape(
        games,
        f"The mean step from each state seen at least {fewest_visits} times, at a third of its length; dots are rarer "
        "states." + " The cross is the equilibrium." * bool(games),
        f"How much an action's share changes by the next period, from each share seen at least {fewest_visits} times. "
        "Dashed lines are Nash players, and cross zero at the equilibrium. A flatter line means that a share lingers.",
    )
    return f"{reading} Nearby states are merged in large groups and where sizes differ."


@exhibit
def animations(study: Study) -> Parts:
    from rpslab.plots.animation import animation_html, animation_still, motion_title

    examples = example_motions(study)
    yield Text(_animations_caption(study.games), "Dashed lines mark what Nash players average.")
    for number, motion in enumerate(examples, 1):
        caption = fill(
            "{who}: a mean distance of {mean:.2f}, where Nash play gives {nash:.2f} on average.",
            who=motion_title(motion),
            mean=motion.mean_distance,
            nash=motion.nash,
        )
        counts = pd.DataFrame(motion.counts, columns=[f"count_{each}" for each in motion.group.game.actions])
        yield Picture(
            animation_still(motion),
            "theory" if motion.group.is_nash else study.basis,
            caption,
            numbers=counts.assign(l1=motion.distances, period=counts.index + 1)[["period", *counts, "l1"]],
            name="motion_nash" if number == len(examples) else f"motion_{number}",
            simulated=motion.mark,
            animation=animation_html(motion),
        )


def _animations_caption(games: Games) -> Markdown:
    if not games:
        return Markdown(
            "Each follows the group in the triangle, with its last ten periods in colour and a cross at the centre. "
            "Beside it are how many chose each strategy, and the L1 distance."
        )
    left = by_shape(
        games,
        "On the left is the group in the triangle, with its last ten periods in colour and a cross at the equilibrium.",
        "On the left is each action's share of the group, with a tick at its share in the equilibrium.",
    )
    return Markdown(f"{left} On the right are how many chose each action, and the L1 distance.")


def turning(flow: pd.DataFrame) -> str:
    if flow["turn"].isna().any():
        needs = "three actions that beat one another in a cycle, and an equilibrium that uses them all"
        if flow["turn"].isna().all():
            return f"No turning is measured, since that needs {needs}."
        without = listed(list(flow.loc[flow["turn"].isna(), "game"].unique()))
        return f"Turning needs {needs}, which leaves out {without}. {turning(flow.dropna(subset='turn'))}"
    turns = (flow["turn"] * flow["visits"]).groupby([flow["feedback"], flow.get("game", flow["a"])]).sum()
    if len(turns) == 1:
        mean = turns.iloc[0] / flow["visits"].sum() / (2 * np.pi)
        if abs(mean) < 0.0005:
            return "On balance a group makes less than 0.1 turns either way in 100 periods."
        return (
            f"On balance a group makes {100 * abs(mean):.1f} turns {'clockwise' if mean < 0 else 'counterclockwise'} "
            "in 100 periods."
        )
    return (
        f"On balance the flow turns counterclockwise in {out_of((turns > ROUNDING).sum(), len(turns), 'treatment')}. "
        "That is a description, not a test."
    )
