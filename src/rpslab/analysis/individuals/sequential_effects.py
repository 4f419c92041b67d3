"""The analyses of Dyson et al. (2016): how a player's next move depends on the last period.

Every player counts once, and treatments are pooled. The paper's tests assume independent players and long
games. Beside each is a *strict* one that does not: it is made on session means of `Layout.unbiased` shares.

The tests ask whether shares are equal. Where the equilibrium's are not, neither are a Nash player's shares of
moves and outcomes, so what is tested is `Layout.levelled`: each share less Nash play's, plus a third.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.individuals import responses
from rpslab.analysis.individuals.cyclic_games import has_equal_shares, in_cycle, item_names
from rpslab.game import MISSING, MOVES, OUTCOMES, steps_ahead
from rpslab.stats.means import cluster_means, holm, t_test
from rpslab.stats.repeated_measures import arcsine, f_test, tukey_p
from rpslab.study import Study

LEVELS = {
    "outcome": OUTCOMES,
    "move": MOVES,
    "previous move": MOVES,
    "next move": MOVES,
}
SCALES = ("raw", "arcsine")
CHOICES_AT_ONCE = 50_000
PAIRS = tuple(combinations(range(3), 2))
FIXED_BY_DESIGN = "not testable: shares sum to 1"
TOO_FEW = "not testable: fewer than two players have every cell"
UNEQUAL_SHARES = "not testable: the arcsine needs an equilibrium of equal shares"
NO_SPREAD = "not testable: players do not differ"


@dataclass(frozen=True)
class Layout:
    """Each player's counts (player, 3, ..., 3). The last factor is the response; the others come before it."""

    factors: tuple[str, ...]
    counts: NDArray
    #: Shaped like `counts`: see `responses.excess_over_later`. None if nothing comes before the response.
    excess: NDArray | None
    sessions: NDArray
    items: tuple[str, ...]
    #: Shaped like `counts`: what Nash play would be expected to count, less equal counts. None if that is all 0.
    tilt: NDArray | None

    def levels(self, factor: str) -> tuple[str, ...]:
        return self.items if factor == "item" else LEVELS[factor]

    @property
    def levelled(self) -> NDArray:
        """The counts, shifted so that Nash play would make each response equally common."""
        return self.counts if self.tilt is None else self.counts - self.tilt

    @property
    def complete(self) -> NDArray:
        """The players with no empty cell."""
        return self.counts.sum(axis=-1).reshape(len(self.counts), -1).min(axis=-1) > 0

    def scores(self, scale: str = "raw") -> NDArray:
        """The complete players' levelled shares, or the arcsines of their own."""
        if scale == "arcsine":
            return arcsine(self.counts[self.complete])
        return responses.shares(self.levelled[self.complete])

    @property
    def scales(self) -> tuple[str, ...]:
        """Those on which it can be tested. A levelled share can be negative, and then has no arcsine."""
        return SCALES if self.tilt is None else SCALES[:1]

    def shares(self) -> NDArray:
        """The complete players' own shares."""
        return responses.shares(self.counts[self.complete])

    def nash_shares(self) -> NDArray:
        """What Nash players would be expected to have in their place."""
        return self.shares() - self.scores() + 1 / 3

    def select(self, players: NDArray, items: tuple[str, ...]) -> "Layout":
        chosen = self._with(lambda each: each[players])
        return replace(chosen, sessions=pd.factorize(self.sessions[players])[0], items=items)

    def only(self, factor: str) -> "Layout":
        """Summed over any other factor that comes before the response."""
        summed = self._with(lambda each: each.sum(axis=self._other_axes(factor)))
        return replace(summed, factors=(factor, self.factors[-1]))

    def _with(self, change: Callable[[NDArray], NDArray]) -> "Layout":
        excess, tilt = (None if each is None else change(each) for each in (self.excess, self.tilt))
        return replace(self, counts=change(self.counts), excess=excess, tilt=tilt)

    def unbiased(self) -> NDArray:
        """For every player, values whose mean over players estimates each levelled share without its bias.

        In a random sequence of n steps, a value follows itself about 1/n less often than it follows another, as
        a share, and leaving out empty cells makes that worse. So take a player's overall share of the response,
        and add her `excess` in the cell for each step, over how often such a step comes among all players.
        A player with one step has nothing to compare it with, and is NaN.
        """
        if self.excess is None:
            return responses.shares(self.levelled)
        before = tuple(range(1, self.counts.ndim - 1))
        overall = self.levelled.sum(axis=before, keepdims=True)
        steps = self.counts.sum(axis=(*before, -1), keepdims=True)
        steps = np.where(steps > 1, steps, np.nan)
        usual = t_test(self.units(self.counts.sum(axis=-1, keepdims=True) / steps)).estimate
        return overall / steps + self.excess / (steps - 1) / np.where(usual > 0, usual, np.nan)

    def strict_scores(self) -> NDArray:
        """Each session's mean of `unbiased`, if it has one. A lone session leaves only its players as units."""
        means = self.units(self.unbiased())
        return means[~np.isnan(means).any(axis=tuple(range(1, means.ndim)))]

    def units(self, values: NDArray) -> NDArray:
        return cluster_means(values, self.sessions) if self.sessions.any() else values

    def term(self, *factors: str) -> tuple[bool, ...]:
        return tuple(factor in factors for factor in self.factors)

    def given(self, factor: str, scores: NDArray) -> NDArray:
        """(unit, factor, response): the scores averaged with equal weights over any other factor."""
        return scores.mean(axis=self._other_axes(factor))

    def _other_axes(self, factor: str) -> tuple[int, ...]:
        return tuple(1 + axis for axis, other in enumerate(self.factors[:-1]) if other != factor)


def layout_of(
    study: Study,
    factors: tuple[str, ...],
    variables: Callable[[Study], Sequence[NDArray]],
    origin: Callable[[Study], NDArray | int] = lambda part: 0,
) -> Layout:
    """`variables` gives the factors' values (group, period, player) in some groups of a study that is `in_cycle`.

    The response is a choice, counted round the cycle from the item `origin`: for a move, the player's last.
    """

    def per_player(
        reduce: Callable[..., NDArray], variables: Callable[[Study], Sequence[NDArray]]
    ) -> NDArray:
        def in_chunks(part: Study) -> NDArray:
            arrays, step = variables(part), max(1, CHOICES_AT_ONCE // part.choices[0].size)
            starts = range(0, len(part.choices), step)
            return np.concatenate(
                [reduce(*(each[start : start + step] for each in arrays)) for start in starts]
            )

        return study.per_player(in_chunks)

    def origins(part: Study) -> list[NDArray]:
        *cues, response = variables(part)
        return [*cues, np.where(response < 0, MISSING, origin(part))]

    def of_nash(reduce: Callable[..., NDArray]) -> NDArray:
        """Both reductions are linear, and Nash play's chance of each response depends on the origin alone."""
        return np.einsum("p...o,por->p...r", per_player(reduce, origins), _nash_tilts(study))

    excess, tilt = per_player(responses.excess_over_later, variables) if len(factors) > 1 else None, None
    if not all(map(has_equal_shares, study.games.values())):
        tilt = of_nash(responses.tally)
        excess = None if excess is None else excess - of_nash(responses.excess_over_later)
    sessions = pd.factorize(study.person_sessions)[0]
    seats = Layout(factors, per_player(responses.tally, variables), excess, sessions, item_names(study), tilt)
    return seats._with(study.by_person)


def _nash_tilts(study: Study) -> NDArray:
    """(player, origin, response): a Nash player's chance of that response, less a third."""
    tilts = np.zeros((len(study.labels), 3))
    for game, groups in study.by_game():
        tilts[groups] = 0 if has_equal_shares(game) else game.equilibrium - 1 / 3
    return tilts.repeat(study.sizes, axis=0)[:, np.add.outer(range(3), range(3)) % 3]


@lru_cache(maxsize=1)  # several tables in a row are made from one study
def layouts(study: Study) -> dict[str, Layout]:
    """The counts behind each analysis, in the games with a cycle. Without single opponents there are no outcomes."""
    study = in_cycle(study)

    def outcomes(part: Study) -> NDArray:
        return steps_ahead(part.choices, part.require_opponents())

    def first_order(part: Study) -> list[NDArray]:
        cues = [part.choices, outcomes(part)] if part.has_opponents else [part.choices]
        return [*map(responses.now, cues), responses.moves(part.choices)]

    def second_order(part: Study) -> list[NDArray]:
        moves = responses.moves(part.choices)
        return [responses.now(moves), responses.following(moves)]

    made = {"items": layout_of(study, ("item",), lambda part: [part.choices])}
    if study.has_opponents:
        made["outcomes"] = layout_of(
            study, ("outcome",), lambda part: [outcomes(part)], Study.require_opponents
        )
    cues = ("item", "outcome") if study.has_opponents else ("item",)
    made["first order"] = layout_of(study, (*cues, "move"), first_order, lambda part: part.choices[:, :-1])
    made["second order"] = layout_of(
        study, ("previous move", "next move"), second_order, lambda part: part.choices[:, 1:-1]
    )
    return made


def anovas(study: Study) -> pd.DataFrame:
    """Every term of every ANOVA, on both scales. The raw one-way tests are on counts, as in the paper."""
    rows = []
    for (analysis, layout), scale in product(layouts(study).items(), SCALES):
        on_counts = len(layout.factors) == 1 and scale == "raw"
        scores = layout.levelled[layout.complete].astype(float) if on_counts else layout.scores(scale)
        strict = layout.strict_scores() if scale == "raw" else scores[:0]
        sample = {"players": len(scores), "left_out": len(layout.counts) - len(scores)}
        for size in range(1, len(layout.factors) + 1):
            for factors in combinations(layout.factors, size):
                row = {"analysis": analysis, "scale": scale, "term": " x ".join(factors), **sample}
                if scale in layout.scales:
                    rows.append(row | _test_term(scores, strict, layout.term(*factors)))
                else:
                    rows.append(row | {"note": UNEQUAL_SHARES})
    columns = "analysis scale term f df1 df2 mse p epsilon p_corrected partial_eta_squared p_strict"
    table = pd.DataFrame(rows, columns=[*columns.split(), "players", "left_out", "note"])
    return table.astype({"df1": "Int64", "df2": "Int64"})


def _test_term(scores: NDArray, strict: NDArray, term: tuple[bool, ...]) -> dict[str, object]:
    if not term[-1]:
        return {"note": FIXED_BY_DESIGN}
    if len(scores) < 2:
        return {"note": TOO_FEW}
    test = f_test(scores, term)
    if np.isnan(test.f):
        return {"note": NO_SPREAD}
    p_strict = f_test(strict, term).p_corrected if len(strict) > 1 else np.nan
    values = {name: float(value) for name, value in (vars(test) | {"p_strict": p_strict}).items()}
    return {**values, "note": ""}


def interactions(study: Study) -> Iterator[tuple[Layout, str]]:
    """Each factor that a move may depend on, with the layout that holds it."""
    for layout in layouts(study).values():
        for factor in layout.factors[:-1]:
            yield layout, factor


def move_shares(study: Study) -> pd.DataFrame:
    """The mean share of each move after each item, outcome and move, with its 95% interval over players.

    If Nash play's shares are not all a third, they are in a column `nash`.
    """
    tables = []
    for layout, factor in interactions(study):
        mean = t_test(layout.given(factor, layout.shares()).reshape(-1, 9))
        cells = {"factor": factor, "after": np.repeat(layout.levels(factor), 3), "move": MOVES * 3}
        values = {"share": mean.estimate, "low": mean.low, "high": mean.high, "players": mean.units}
        if layout.tilt is not None:
            values["nash"] = t_test(layout.given(factor, layout.nash_shares()).reshape(-1, 9)).estimate
        tables.append(pd.DataFrame(cells | values))
    return pd.concat(tables, ignore_index=True)


def simple_effects(cells: NDArray) -> NDArray:
    """(..., 9) differences between the columns of (..., 3, 3), row by row, in the order of `PAIRS`."""
    first, second = np.transpose(PAIRS)
    return (cells[..., first] - cells[..., second]).reshape(*cells.shape[:-2], 9)


def contrasts(study: Study) -> pd.DataFrame:
    """Paired comparisons within each interaction: of two moves after one thing, and of one move after two.

    Each set of nine is one family for Holm's correction.
    """
    tables = []
    for (layout, factor), scale in product(interactions(study), layouts(study)["items"].scales):
        scores = layout.scores(scale)
        cells = layout.given(factor, scores)
        strict = layout.given(factor, layout.strict_scores()) if scale == "raw" else cells[:0]
        test = f_test(scores, layout.term(factor, layout.factors[-1])) if len(scores) > 1 else None
        for compares, rows, columns, table, strict_table in (
            ("moves", layout.levels(factor), MOVES, cells, strict),
            (f"{factor}s", MOVES, layout.levels(factor), cells.mT, strict.mT),
        ):
            paired = t_test(simple_effects(table))
            labels = [(row, columns[first], columns[second]) for row in rows for first, second in PAIRS]
            values = {
                "factor": factor,
                "scale": scale,
                "compares": compares,
                **dict(zip(("within", "first", "second"), zip(*labels, strict=True), strict=True)),
                "difference": paired.estimate,
                "low": paired.low,
                "high": paired.high,
                "p": paired.p,
                "p_holm": holm(paired.p),
                "p_strict": holm(t_test(simple_effects(strict_table)).p),
                "p_tukey": tukey_p(paired.estimate, test, scores.size // 9) if test else np.nan,
                "players": paired.units,
            }
            tables.append(pd.DataFrame(values))
    return pd.concat(tables, ignore_index=True)


def totals(study: Study) -> pd.DataFrame:
    """A player's mean count and mean share of each item and outcome, with `nash` as in `move_shares`."""
    tables = []
    for layout in layouts(study).values():
        if len(layout.factors) == 1:
            values = {"mean_count": layout.counts[layout.complete], "share": layout.shares()}
            if layout.tilt is not None:
                values["nash"] = layout.nash_shares()
            levels = {"factor": layout.factors[0], "level": layout.levels(layout.factors[0])}
            tables.append(
                pd.DataFrame(levels | {name: t_test(each).estimate for name, each in values.items()})
            )
    return pd.concat(tables, ignore_index=True)
