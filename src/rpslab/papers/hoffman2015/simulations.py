"""Section 3: its example, its citations, and its claims, judged from the tables of `effect_of_a`."""

import re

import pandas as pd

from rpslab.analysis.population import effect_of_a
from rpslab.models.paper import PAPER_MODELS
from rpslab.models.setting import Setting
from rpslab.models.sweep import grid, sweep
from rpslab.papers.hoffman2015 import printed
from rpslab.papers.hoffman2015.design import WIN_PAYOFFS
from rpslab.papers.hoffman2015.supplement import at, explained
from rpslab.papers.scorecard import Check
from rpslab.words import out_of, series


def text_checks() -> list[Check]:
    """Section 3.1's example of a mode against the group size, and its citations against the list of references."""
    place, claim, counts = printed.as_printed("simulations").set_index("id").loc["mode-example"]
    total, players = sum(map(int, re.findall(r"\d+", counts))), printed.design()[2]
    example = at(place).statement(
        "simulations-mode-example", claim, counts, f"{total} players", total == players, "theory"
    )
    works = printed.as_printed("citations")
    cited, listed = series(works["cited_as"]), series(works["listed_as"])
    citations = at(place).statement(
        "simulations-citations",
        "The numbers of the works cited for the models",
        cited,
        listed,
        cited == listed,
        "printed",
    )
    return [
        explained(
            example.because(f"{place}'s example of a mode, {counts}, has {total} players, not {players}.")
        ),
        explained(
            citations.because(
                f"{place} cites its models' sources as {cited}. In the list of references they are {listed} "
                f"({'; '.join(works['work'])})."
            )
        ),
    ]


def region_checks(regions: pd.DataFrame, ordered_at_defaults: pd.Series) -> list[Check]:
    ordered, merging = regions["ordered"], regions["merged"] > 0
    checks = [
        _judge(
            "models-agree",
            _in_models(ordered_at_defaults),
            ordered_at_defaults.all(),
            "At the paper's parameters for the learners. Our copy gives none for Wright-Fisher, so those are ours.",
        ),
        _judge(
            "order-is-common",
            f"{ordered.min()} to {ordered.max()} of each model's {regions['points'].max()} points",
            (ordered > regions["disordered"]).all(),
            "Read as: in every model, more points of our grid are in that order than out of it.",
        ),
        _judge("lines-merge", _in_models(merging), merging.all()),
    ]
    cause = (
        "We do not find all that section 3.2 says of its simulations, but our parameters may not be theirs."
    )
    return [explained(check.excused(cause)) for check in checks]


def reversal_check(retested: pd.DataFrame, negligible: float) -> Check:
    """The claim is about a figure whose grid we never saw, so a reversal on ours cannot refute it."""
    reverses, worst = retested["sign"] < 0, retested.loc[retested["drop"].idxmin()]
    slight = reverses & (-retested["drop"] < negligible)
    note = (
        f"The least drop is in {worst['model']} at {worst['parameter']} = {worst['value']:g}: {worst['low']:.4f} "
        f"with a = 1.1 and {worst['high']:.4f} with a = 4, where Monte Carlo error allows a gap of "
        f"{worst['margin']:.4f}."
    )
    cause = (
        "“Never does the effect reverse” describes the paper's Figure S8, whose grid we never saw. Our own grid "
        f"extends it: the effect reverses somewhere in {_in_models(reverses)}, by at most {-worst['drop']:.3f} in mean "
        f"L1 distance, and in {slight.sum() or 'none'} of them by less than our own threshold for a difference, "
        f"{negligible:.3f}."
    )
    check = _judge("never-reverses", f"reverses in {_in_models(reverses)}", not reverses.any(), note)
    return explained(check.excused(cause))


def simulated_slopes(runs: int) -> pd.DataFrame:
    """Of Figure S9, only what `slope_checks` needs: the paper's three win payoffs."""
    settings = grid(Setting("rlf1-exp"), {"model": PAPER_MODELS, "a": WIN_PAYOFFS})
    return effect_of_a.slopes(sweep(settings, runs, progress=None), WIN_PAYOFFS)


def slope_checks(slopes: pd.DataFrame) -> list[Check]:
    falls = slopes["sign"] > 0
    note = (
        f"From a = 1.1 to 4 it drops by {slopes['drop'].min():.2f} to {slopes['drop'].max():.2f}, where Monte "
        f"Carlo error allows at most {slopes['margin'].max():.3f}."
    )
    direction = _judge(
        "direction", f"decreases in {_in_models(falls)}", (slopes["sign"] < 0).all(), note
    ).because(
        "Section 3.2 says that simulated distance “increases” with a, against its own paragraph before. It "
        f"decreases in {_in_models(falls)}."
    )
    return [
        explained(direction),
        explained(_judge("slowing", _in_models(slopes["slows"]), slopes["slows"].all())),
    ]


def _in_models(holds: pd.Series) -> str:
    return out_of(holds.sum(), len(holds), "model")


def _judge(id: str, computed: str, holds: bool, note: str = "") -> Check:
    place, claim, published = printed.as_printed("simulations").set_index("id").loc[id]
    return at(place).statement(
        f"simulations-{id}", claim, published, computed, bool(holds), "theory", note=note
    )
