"""A model's players in vector lanes: their states, their choices and their updates."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from rpslab.models.lane_meetings import Inputs, Round
from rpslab.models.lane_picks import Picks, pick
from rpslab.models.record import Record
from rpslab.models.seen import PERSONAL
from rpslab.runtime.lane_maths import Generator, operations, relative_exponentials
from rpslab.runtime.lanes import Kernel, Value
from rpslab.runtime.tape import evaluate


class Players:
    """The players who follow one model. State that is the same for all of them is kept only once."""

    def __init__(
        self, kernel: Kernel, record: Record, sound: Any, skipped: Value, after: "Players | None" = None
    ) -> None:
        """The values of the parameters come after those of other variants, which are `skipped`."""
        self.kernel, self.record, self.sound, self.size = kernel, record, sound, len(record.weights)
        self.players, self.memory = kernel.integer("players"), kernel.rows("memory")
        self.picks = Picks(kernel, self.size, after is not None)
        personal = record.depending_on(PERSONAL)
        slots = list(enumerate(zip(record.start, record.update, strict=True)))
        self.own = [slot for slot, sources in slots if personal.intersection(sources)]
        self.shared = {slot: kernel.variable(kernel.vector(0)) for slot, _ in slots if slot not in self.own}
        # Short passes over the players overlap in the processor better than one long one.
        self.weighs_first = record.scale is not None and bool(personal.intersection(record.choosing))
        self.checks_at_the_end = _stays_unsound(record)
        self.stride = len(self.own) + (self.size - 1) * self.weighs_first
        self.rows_taken: int = self.stride + (after.rows_taken if after else 0)
        self.first_row = self.players * (self.rows_taken - self.stride)

        first = after.numbers_taken if after else self.size * (self.size + 2)
        self.numbers_taken: int = first + len(record.flat(record.checked({})))
        offsets: dict[str, Any] = {"matrix": 0, "equilibrium": self.size**2, "parameter": skipped + first}
        self.fixed = {
            step[1:]: kernel.scalars("numbers")[offsets[step[1]] + step[2]]
            for step in record.steps
            if step[0] == "input" and step[1] in offsets
        }

    def start(self, random: Generator) -> None:
        self._set(None, self.record.start, None)
        with self.kernel.loop(self.players) as player:
            draws = [random.uniform() for _ in range(self.record.draws)]
            self._set(player, self.record.start, lambda _, k: draws[k])

    def choose(self, random: Generator) -> list[Value]:
        """Draw each player's option, and count them."""
        kernel, stored = self.kernel, range(len(self.own), self.stride)
        if self.weighs_first:
            with kernel.loop(self.players) as player:
                for row, weight in zip(stored, self._weights(player)[1:], strict=True):
                    self.memory[self._row(player, row)] = weight
        at_most = [kernel.variable(kernel.vector(0)) for _ in range(self.size - 1)]
        with kernel.loop(self.players) as player:
            if self.weighs_first:
                weights = [kernel.constant(1), *(self.memory[self._row(player, row)] for row in stored)]
            else:
                weights = self._weights(player)
            picked = pick(random, weights)
            self.picks.keep(player, picked)
            for count, mask in zip(at_most, picked, strict=True):
                count.value += mask * 1
        edges = [count.value for count in at_most] + [self.players.cast(np.float32)]
        return [edges[0], *map(operator.sub, edges[1:], edges)]

    def learn(self, round_: Round) -> None:
        for name in self.record.sees - PERSONAL:
            round_.group(name, 0)  # worked out here, since it may take a loop of its own
        with self.kernel.loop(self.players) as player:
            self._set(player, self.record.update, round_.seen_by(player))
        self._set(None, self.record.update, round_.group)

    def finish(self) -> None:
        if self.checks_at_the_end:
            with self.kernel.loop(self.players) as player:
                self._weights(player, checked=True)

    def _weights(self, player: Value, checked: bool = False) -> list[Value]:
        weights = self._evaluate(self.record.choosing, player, None)
        if self.record.scale is None:
            total = reduce(operator.add, weights)
            checks = [total > 0, total < np.inf, *(weight >= 0 for weight in weights)]
            sound = reduce(operator.and_, checks)
        else:
            weights, sound = relative_exponentials(weights[:-1], weights[-1])
        if checked or not self.checks_at_the_end:
            self.sound.value &= sound
        return weights

    def _set(self, player: Value | None, sources: Sequence[int], more: Inputs | None) -> None:
        """One player's part of the state or, with no player, the shared part."""
        slots = list(self.shared) if player is None else self.own
        for row, value in enumerate(self._evaluate([sources[slot] for slot in slots], player, more)):
            if player is None:
                self.shared[slots[row]].value = value
            else:
                self.memory[self._row(player, row)] = value

    def _evaluate(self, wanted: Sequence[int], player: Any, more: Any) -> list[Value]:
        def inputs(name: str, k: int) -> Value:
            if name == "state":
                return (
                    self.shared[k].value
                    if k in self.shared
                    else self.memory[self._row(player, self.own.index(k))]
                )
            return self.fixed[name, k] if (name, k) in self.fixed else more(name, k)

        values = evaluate(self.record.steps, wanted, inputs, operations(self.kernel))
        return list(map(self.kernel.number, values))

    def _row(self, player: Value, row: int) -> Value:
        return self.first_row + player * self.stride + row


def _stays_unsound(record: Record) -> bool:
    """Whether chances that once go wrong stay wrong, so that one check at the end of a run is enough.

    That is so if each weight is a state that is added to, and is either an exponent, which may also be scaled,
    or kept above a positive parameter.
    """
    steps, least = (
        record.steps,
        record.flat({p.name: getattr(p, "lower", p.default) for p in record.parameters}),
    )

    def above_a_floor(at: int) -> bool:
        floor = steps[steps[at][2]] if steps[at][0] == "max" else ()
        return floor[:2] == ("input", "parameter") and least[floor[2]] > 0

    def carries(term: int, weight: int) -> bool:
        """A product with a mask would drop a NaN, so the other factor must be worked out."""
        if record.scale is None or steps[term][0] != "mul" or weight not in steps[term][1:]:
            return term == weight
        return any(steps[factor][0] in ("mul", "div") for factor in steps[term][1:])

    def holds(weight: int) -> bool:
        if steps[weight][:2] != ("input", "state"):
            return False
        start, update = record.start[steps[weight][2]], record.update[steps[weight][2]]
        if record.scale is None:
            if not (above_a_floor(start) and above_a_floor(update)):
                return False
            update = steps[update][1]
        return steps[update][0] == "add" and any(carries(term, weight) for term in steps[update][1:])

    return all(map(holds, record.weights))
