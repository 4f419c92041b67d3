"""The paper's six models in a study's own design, with nothing fitted: section 3 of its supplement."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from rpslab.analysis.population import distances
from rpslab.analysis.population.occupancy import occupancy
from rpslab.exhibits.distance import nash_marks
from rpslab.exhibits.formats import Games, by_shape, quoted
from rpslab.report.exhibit import Bases, Parts, Picture, Table, Text, exhibit, study_figure
from rpslab.report.text import Markdown, fill
from rpslab.study import Study
from rpslab.words import counted, out_of, series

if TYPE_CHECKING:  # the models are slow to import, and `rpslab analyse` needs none
    from rpslab.analysis.population.model_predictions import ModelDesign

NUMBERS = ("no", "one", "two", "three", "four", "five", "six")


@exhibit
def what_is_played(study: Study) -> Parts:
    """The parameters, the design, and every way in which that is not the study's."""
    from rpslab.analysis.population.model_predictions import design_of
    from rpslab.models.setting import Setting

    design = design_of(study)
    parameters = fill(
        "The paper sets $w$ = {learner.w:g}, $I$ = {learner.prior:g} and $c$ = {linear.floor:g}. Our copy has no "
        "values for Wright-Fisher, so $W$ = {births.selection:g} and $u$ = {births.mutation:g} are ours.",
        learner=Setting("rlf1-exp"),
        linear=Setting("rlf1-linear"),
        births=Setting("wright-fisher"),
    )
    yield Text(parameters, _design(study, design))


@study_figure
def figure_3(study: Study) -> Parts:
    from rpslab.analysis.population.model_predictions import MAIN_TEXT_MODELS, design_of, model_sessions
    from rpslab.analysis.population.replicator import replicator_orbits
    from rpslab.plots.model_figures import orbits_and_bubbles

    design = design_of(study)
    orbits, runs = replicator_orbits(design), model_sessions(design, MAIN_TEXT_MODELS)
    states = occupancy(runs)
    yield Text(_orbit_courses(study, orbits))
    figure, numbers = orbits_and_bubbles(orbits, states, runs.games), _by_model(states)
    yield Picture(figure, "theory", _orbits_caption(runs), numbers=numbers, number="3", simulated=True)
    yield Table(orbits, "theory", name="replicator_orbits")


@study_figure
def figure_s7(study: Study) -> Parts:
    from rpslab.analysis.population.model_predictions import OTHER_MODELS, design_of, model_sessions
    from rpslab.plots.bubbles import bubble_plot

    runs = model_sessions(design_of(study), OTHER_MODELS)
    states = occupancy(runs)
    caption = f"The states of {_who(runs, 'other')}. {_bubbles_caption(runs.games)}"
    figure = bubble_plot(states, runs.games)
    yield Picture(figure, "theory", caption, numbers=_by_model(states), number="S7", simulated=True)


@study_figure
def figure_4b(study: Study) -> Parts:
    from rpslab.analysis.population.model_predictions import MAIN_TEXT_MODELS, design_of, model_sessions
    from rpslab.plots.distance_bars import distance_bars

    runs = model_sessions(design_of(study), MAIN_TEXT_MODELS)
    sessions, nash, label = distances.session_bars(runs, distances.distance_table(runs))
    caption = (
        f"The {label} of {_who(runs, 'exponential')}. A dot is one of five runs, and a bar is their mean with one "
        f"standard error either side. {nash_marks(nash)}"
    )
    numbers = _by_model(sessions[[*runs.treatment_columns, "session", "l1"]])
    figure = distance_bars(sessions, nash, label=label)
    yield Picture(figure, "theory", caption, numbers=numbers, number="4B", simulated=True)


def _by_model(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns={"feedback": "model", "session": "run"})


@exhibit
def model_distances(study: Study, means: pd.DataFrame) -> Parts:
    """`means` is the models' table for the study's design. The stand-in's place is taken by the print."""
    from rpslab.analysis.population.model_predictions import against_observed, design_of, observed_distances
    from rpslab.papers.hoffman2015 import printed

    design, is_print = design_of(study), study.built_to_match
    seen = printed.table_s1().query("session == 'all'") if is_print else observed_distances(study, design)
    by_model, observed, nash = against_observed(design, means, seen)
    source = "people, as printed" if is_print else "these sessions"
    shown = pd.concat([by_model, observed.rename(lambda label: f"{source}: {label}" if label else source)])
    shown.loc["Nash players"] = nash
    shown = shown.map("{:.2f}".format, na_action="ignore").rename_axis(index="Who plays", columns=None)
    caption = (
        f"Mean L1 distance of each model over {means['runs'].max():,} runs, with standard errors of at most "
        f"{means['se'].max():.2g}. {_exact_means(means)}Below the models is what was observed, by feedback."
    )
    basis: Bases = "theory", "printed" if is_print else study.basis
    yield Table(means, basis, caption, shown=shown.reset_index(allow_duplicates=True))
    # Models are ranked on the same treatments, so only those that play every game take part.
    gaps = (
        pd.concat([by_model - row for _, row in observed.iterrows()], axis=1)
        .dropna(axis=1, how="all")
        .dropna()
    )
    misses, nash_miss = gaps.abs().mean(axis=1), (observed - nash).abs().mean(axis=None)
    yield Text(
        f"With nothing fitted, {_ranked(len(misses))} miss the observed mean distances by "
        f"{misses.min():.2f} to {misses.max():.2f} players on average. Nash play misses by {nash_miss:.2f}.",
        f"The nearest model is {misses.idxmin()}. The models are further out than observed in "
        f"{out_of((gaps > 0).to_numpy().sum(), gaps.size, 'comparison')}.",
        finding="result",
    )


def _design(study: Study, design: "ModelDesign") -> Markdown:
    no_cycle = [label for label, game in design.games.items() if game.cycle is None]
    mixed = distances.has_mixed_sizes(study)
    caveats = {
        "Here each player met one opponent a period, while the models meet the whole group.": study.design
        == "pairs"
        and study.sizes.max() > 2,
        "Group sizes vary. This is the most common, and only periods of this size are compared.": mixed,
        "Lengths vary, and this is the median.": len(set(study.lengths)) > 1,
        f"The study's other {'games' if design.named else 'win payoffs'} are left out.": len(study.by_game())
        > len(design.games),
        "Here a is always the study's own win payoff; inside the models, all payoffs are rescaled so that a tie "
        "pays 1 and a loss 0.": not design.named and (study.tie, study.loss) != (1, 0),
        _rescaling(design): design.named,
        "Levels need three actions that beat one another in a cycle, so the three models of levels do not play "
        f"{_quoted(no_cycle)}.": bool(no_cycle),
    }
    return fill(
        "As in the study, {players} play {rounds} "
        + ("of {games}" if design.named else "with $a$ = {wins}")
        + ". {caveats}",
        players=counted(design.players, "player"),
        rounds=counted(design.rounds, "period"),
        games=_quoted(list(design.games)),
        wins=series(f"{game.a:g}" for game in design.games.values()),
        caveats=" ".join(caveat for caveat, applies in caveats.items() if applies),
    )


def _rescaling(design: "ModelDesign") -> str:
    ties = any(game.payoffs.diagonal().any() for game in design.rescaled.values())
    unit = "an action meeting itself earns 1 on average" if ties else "the greatest is 2"
    return (
        "The parameters above suit a game in which a loss pays 0 and a tie 1, so inside the models all payoffs are "
        f"rescaled{' on one scale' * (len(design.games) > 1)}: the least is 0, and {unit}. That changes no equilibrium."
    )


def _orbit_courses(study: Study, orbits: pd.DataFrame) -> Markdown:
    start = "In the *replicator dynamic*, an infinite population's strategies grow with their payoffs. There "
    if not study.games:
        courses = {
            "outward": "spiral out to the edge",
            "neutral": "are closed",
            "inward": "spiral in to the centre",
        }
        return fill(
            start + "a small departure from the centre grows at the rate ({balance:g} − $a$)/6. "
            "Its paths, or *orbits*, {courses}.",
            balance=2 * study.tie - study.loss,
            courses=series(
                f"{courses[row.course]} at a = {row.a:g}" for row in orbits.drop_duplicates("a").itertuples()
            ),
        )
    courses = {
        "outward": "can grow",
        "neutral": "neither grows nor fades, to first order,",
        "inward": "fades",
    }
    games = orbits.groupby("course", sort=False)["game"].unique()
    return fill(
        start + "a small departure from the equilibrium {courses}.",
        courses="; it ".join(f"{courses[course]} in {_quoted(names)}" for course, names in games.items()),
    )


def _quoted(names: Sequence[str]) -> str:
    return series(map(quoted, names))


def _ranked(models: int) -> str:
    return f"{NUMBERS[models]} of " * (models < 6) + "the six models of Hoffman et al."


def _exact_means(means: pd.DataFrame) -> str:
    solved = means.loc[means["model"] == "wright-fisher", "runs"] == 0
    where = "" if solved.all() else " in games of three actions"
    return f"Wright-Fisher is the exact long-run mean{where}. " if solved.any() else ""


def _who(runs: Study, kind: str) -> str:
    """Such as "the two exponential learners"."""
    models: Sequence[str] = runs.labels["feedback"].unique()
    if len(models) == 1:
        return f"the learner `{models[0]}`"
    return (
        f"the other {NUMBERS[len(models)]} learners"
        if kind == "other"
        else f"the {NUMBERS[len(models)]} {kind} learners"
    )


def _orbits_caption(runs: Study) -> str:
    learners, bubbles = _who(runs, "exponential"), _bubbles_caption(runs.games)
    if not runs.games:
        return f"Replicator orbits, each starting at its dot, and the states of {learners}. {bubbles}"
    return f"A replicator orbit, and the states of {learners}. " + _bubbles_caption(
        runs.games,
        "The orbit starts at its dot. ",
        "The orbit is each action's share over time, dashed at the equilibrium. ",
    )


def _bubbles_caption(games: Games, on_triangle: str = "", otherwise: str = "") -> str:
    """The other arguments come first in the words for each shape."""
    return by_shape(
        games,
        f"{on_triangle}A bubble's area is the share of periods spent in that state, over five runs. The line is the "
        "smallest ring of equal L1 distance that holds 90% of them."
        + " The cross is the equilibrium."
        * bool(games),
        f"{otherwise}A bar's length is the share of periods in which so many chose that action: over five runs to the "
        "right, and for Nash players in grey to the left.",
    )
