"""How a group moves from period to period: section 2.3.1 of the supplement to Hoffman et al. (2015)."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rpslab.analysis.motion import example_motions
from rpslab.analysis.population import dynamics
from rpslab.exhibits import picture_words
from rpslab.exhibits.formats import ROUNDING, listed
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit, first, study_figure, study_table
from rpslab.report.text import fill
from rpslab.study import Study
from rpslab.words import out_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NASH_MARK = "the Nash players are simulated"


@study_figure
def figure_s3(study: Study) -> Parts:
    from rpslab.plots.paths import late_paths

    figure = late_paths(dynamics.example_trajectories(study), study.labels)
    caption, mark = picture_words.paths(study.games), study.basis == "real" and NASH_MARK
    yield Picture(figure, (study.basis, "theory"), caption, number="S3", simulated=mark)


@study_figure
def figure_s4(study: Study) -> Parts:
    from rpslab.plots.session_grid import count_grid

    groups = dynamics.drawn_trajectories(study)
    counts, caption = dynamics.smoothed_counts(groups), picture_words.counts(study.games)
    if len(groups) < len(study.labels):
        caption += f" Of the {len(study.labels):,} groups, {len(groups)} are drawn, evenly spaced."
    yield from _pages(study, "S4", groups, lambda page: count_grid(groups, counts, page), caption)


@study_figure
def figure_s5(study: Study) -> Parts:
    from rpslab.plots.session_grid import distance_grid

    groups = dynamics.with_nash_players(study)
    curves, nash = dynamics.smoothed_distances(groups), dynamics.nash_means(groups)
    caption = picture_words.distances(study.games)
    yield from _pages(study, "S5", groups, lambda page: distance_grid(groups, curves, nash, page), caption)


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
    caption = picture_words.flow(study.games, FEWEST_VISITS)
    yield Picture(flow_plot(steps.rows, study.games), study.basis, caption, numbers=steps.rows, number="S6")
    yield steps
    yield Text(turning(steps.rows), "It describes the stand-in, not the people." * study.built_to_match)


@exhibit
def animations(study: Study) -> Parts:
    from rpslab.plots.animation import animation_html, animation_still, motion_title

    examples = example_motions(study)
    yield Text(picture_words.animations(study.games), "Dashed lines mark what Nash players average.")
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
