"""Who meets whom in vector lanes, and what each player then sees."""

import operator
from collections.abc import Callable
from functools import cache, reduce
from itertools import accumulate
from typing import Any

import numpy as np

from rpslab.models.lane_picks import Picked, Picks, chosen_of, one_hot, pick
from rpslab.runtime.lane_maths import Generator
from rpslab.runtime.lanes import Kernel, Value, looked_up, maximum, where

#: From the name of an input and its position to its value.
Inputs = Callable[[str, int], Any]


class Round:
    """What there was to see, by the names of `Seen`. With nobody `met`, everyone played the field."""

    def __init__(
        self,
        kernel: Kernel,
        matrix: list[list[Value]],
        counts: list[Value],
        chosen: Picked,
        met: Picked | None,
    ) -> None:
        self.kernel, self.matrix, self.counts, self.chosen, self.met = kernel, matrix, counts, chosen, met
        if met is None:
            #: What a player of each option earns.
            self.paid = [sum(map(operator.mul, row, counts), -row[k]) for k, row in enumerate(matrix)]
        self._earnings: list[Value] = []

    def group(self, name: str, k: int) -> Value:
        if name == "counts":
            return self.counts[k]
        if name == "matches":
            return (
                self.kernel.constant(1) if self.met else self.kernel.integer("players").cast(np.float32) - 1
            )
        self._earnings = self._earnings or self._earned_by_option()
        if name == "earnings":
            return self._earnings[k]
        earned = reduce(operator.add, self._earnings)
        return earned if name == "earned" else earned * (1 / self.kernel.integer("players").cast(np.float32))

    def seen_by(self, player: Value) -> Inputs:
        chosen, met = self.chosen(player), self.met(player) if self.met else None

        column = met or chosen
        position = chosen_of(column, [self.kernel.constant(k, np.int32) for k in range(len(column))])

        def entry(row: list[Value]) -> Value:
            # For up to three options, picking by masks is as quick.
            return looked_up(row, position) if len(row) > 3 else chosen_of(column, row)

        @cache
        def seen(name: str, k: int) -> Value:
            match name:
                case "chosen":
                    return chosen[k]
                case "met" | "opponent":
                    return met[k] if met else self.counts[k] - chosen[k]
                case "payoffs":
                    row = self.matrix[k]
                    return entry(row) if met else self.paid[k] + entry([row[k] - x for x in row])
                case "payoff":
                    return chosen_of(
                        chosen, [seen("payoffs", j) for j in range(len(chosen))] if met else self.paid
                    )
            return self.group(name, k)

        return seen

    def _earned_by_option(self) -> list[Value]:
        if self.met is None:
            return list(map(operator.mul, self.counts, self.paid))
        sums = [self.kernel.variable(self.kernel.vector(0)) for _ in self.matrix]
        with self.kernel.loop(self.kernel.integer("players")) as player:
            seen = self.seen_by(player)
            for k, total in enumerate(sums):
                total.value += seen("chosen", k) * seen("payoffs", k)
        return [total.value for total in sums]


def random_partners(
    kernel: Kernel, chosen: Picked, counts: list[Value], random: Generator, whole: Any
) -> Picked:
    """The options that players meet when all pairings are equally likely, with no shuffling of lanes.

    Players are taken in turn. One who is still free claims a later free player, of whom only the option is drawn.
    Who that was is settled when each later player of that option has her turn, and may take up the claim.
    Players are counted in the integer dtype `whole`: the shorter it is, the more of the many claims stay in registers.
    """
    size, met = len(counts), Picks(kernel, len(counts), True)

    def counted(number: Value) -> Value:
        return number.cast(np.int32).cast(whole)

    none, one = (kernel.vector(number, whole) for number in (0, 1))
    left = [kernel.variable(counted(count)) for count in counts]
    # free[k]: free players of option k or less. claims[j][k]: players of option j who are claimed by one of k or less.
    free = [kernel.variable(counted(count)) for count in accumulate(counts[:-1])]
    claims = [[kernel.variable(none) for _ in range(size)] for _ in range(size)]
    free_others = kernel.variable(kernel.vector(kernel.integer("players").cast(np.float32) - 1))
    with kernel.loop(kernel.integer("players")) as player:
        own = chosen(player)
        # Neither draw waits for the other, or for the claims. The second counts only if she is free.
        her_kind = chosen_of(own, [count.value for count in left]).cast(np.float32)
        her_place, partners_place = (
            counted(random.uniform(her_kind)),
            counted(random.uniform(free_others.value)),
        )
        claimed = [her_place < chosen_of(own, [row[k].value for row in claims]) for k in range(size)]
        is_free = ~claimed[-1]
        by_her = [*(where(mask, one, none) for mask in accumulate(own[:-1], operator.or_)), one]
        others = [count.value - her for count, her in zip(free, by_her, strict=False)]
        drawn = [partners_place < count for count in others]
        met.keep(player, [old | (new & is_free) for old, new in zip(claimed, drawn, strict=False)])

        free_others.value += is_free * -2
        for count, rest, mask in zip(free, others, drawn, strict=True):
            count.value = where(is_free, where(mask, rest - one, rest), count.value)
        # She makes a claim on her partner's option, or takes one up from her own.
        changes = [
            where(is_free, her, where(mask, none - one, none))
            for her, mask in zip(by_her, claimed, strict=True)
        ]
        for row, count, mine, partners in zip(claims, left, own, one_hot(drawn), strict=True):
            count.value = where(mine, count.value - one, count.value)
            changed = (partners & is_free) | (mine & claimed[-1])
            for claim, change in zip(row, changes, strict=True):
                claim.value = where(changed, claim.value + change, claim.value)
    return met


class Mode:
    """The action that level 0 stands for: the last round's most played. A tie is drawn once for the group."""

    def __init__(self, kernel: Kernel) -> None:
        self.action = kernel.variable(kernel.vector(0))
        self.last = [kernel.variable(kernel.vector(0)) for _ in range(3)]

    def advance(self, ties: Generator) -> None:
        counts = [count.value for count in self.last]
        most = reduce(maximum, counts)
        level = one_hot(pick(ties, [count.equals(most).number() for count in counts]))
        self.action.value = self.action_of(level)

    def action_of(self, level: list[Value]) -> Value:
        ahead = self.action.value + chosen_of(level, range(3))
        return where(ahead < 3, ahead, ahead - 3)

    def by_action(self, counts: list[Value]) -> list[Value]:
        for last, count in zip(self.last, counts, strict=True):
            last.value = count
        return self.of_actions(counts)

    def of_actions(self, by_level: list[Value]) -> list[Value]:
        return [self._turned([by_level[k - mode] for mode in range(3)]) for k in range(3)]

    def by_level(self, matrix: list[list[Value]]) -> list[list[Value]]:
        return [
            [
                self._turned([matrix[(mode + own) % 3][(mode + other) % 3] for mode in range(3)])
                for other in range(3)
            ]
            for own in range(3)
        ]

    def _turned(self, by_mode: list[Value]) -> Value:
        return chosen_of([self.action.value.equals(mode) for mode in range(3)], by_mode)
