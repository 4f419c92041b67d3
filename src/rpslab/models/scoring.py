"""What the scoring kernels share: the players' rounds, and a model rewritten to give each choice's chance."""

import operator
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.models.record import Record
from rpslab.runtime.tape import Number, Step, Tape, evaluate, needed, operands, other_operands

#: A softmax gives no option less than exp(this) of the best one's weight, so no parameter makes a choice impossible.
LEAST_EXPONENT = -460.0


class Histories(NamedTuple):
    """Players' rounds. History h is the `rows` from `starts[h]` to `starts[h + 1]` of a table of distinct rounds.

    The table's columns are those that `columns` lists for the model.
    """

    table: NDArray[np.float64]
    rows: NDArray[np.int32]
    starts: NDArray[np.int64]


def columns(record: Record) -> list[tuple[str, int]]:
    """`teaches` is 1 if the round updates her state, and the rest are the model's inputs or else `scored`: the
    weight of each option in her choice. Scoring 1 for all options makes a round count for nothing.
    """
    read = [step[1:] for step in record.steps if step[0] == "input"]
    own = [each for each in read if each[0] not in ("parameter", "state", "uniform")]
    return [("teaches", 0), *(("scored", k) for k in range(len(record.weights))), *own]


class Scoring(NamedTuple):
    """A record rewritten to give the chance of the choice that was made, as `chosen` over `total`."""

    steps: tuple[Step, ...]
    start: list[int]
    update: list[int]
    chosen: int
    total: int
    least: int
    #: Whether all its exponentials are those of a softmax, which stay within float64's range.
    in_range: bool


@lru_cache(maxsize=256)
def factorises(record: Record) -> bool:
    """Whether each weight is exp(scale * a state) to which updates only add, and add the same in every draw.

    It is then the product of the start's weight, which never changes, and the gains' weight, which is the same
    in all lanes. So the loop over draws needs no exponential, and the integral is smooth.
    """
    drawn, slots = record.depending_on({"uniform"}), [record.steps[at] for at in record.weights]
    if (
        not drawn
        or record.scale is None
        or record.scale in drawn
        or any(s[:2] != ("input", "state") for s in slots)
    ):
        return False
    updates = [record.steps[record.update[slot[2]]] for slot in slots]
    return len(set(slots)) == len(slots) and all(
        update[0] == "add"
        and drawn.intersection(operands(update)) == {at}
        and len(set(operands(update))) == 2
        for at, update in zip(record.weights, updates, strict=True)
    )


def scoring(record: Record, always_teaches: bool) -> Scoring:
    tape, bounded = Tape(), set[int]()

    def copied(wanted: Any) -> list[Number]:
        operations = tape.operations | {"div": divided}
        return [tape.number(each) for each in evaluate(record.steps, wanted, tape.input, operations)]

    def divided(above: Any, below: Any) -> Number:
        """A softmax inside the rule is worked out like one that gives the chances."""
        terms, share = _terms(tape.steps, tape.number(below).at), tape.number(above).at
        if share not in terms or any(tape.steps[at][0] != "exp" for at in terms):
            return tape.apply("div", above, below)
        exponents = [Number(tape, tape.steps[at][1]) for at in terms]
        weights = exponentials(other_operands(exponents, "sub", 2) or exponents, tape.number(1))
        return weights[terms.index(share)] / sum(weights)

    def exponentials(values: list[Number], scale: Number) -> list[Number]:
        best = reduce(tape.operations["max"], values)
        first, *others = exponents = [np.maximum(scale * (value - best), LEAST_EXPONENT) for value in values]
        # Making the first weight 1 saves an exponential, but products of several rounds' weights could overflow.
        weights = (
            list(map(np.exp, exponents))
            if record.draws
            else [tape.number(1), *(np.exp(x - first) for x in others)]
        )
        bounded.update(weight.at for weight in weights)
        return weights

    start, update, weights = copied(record.start), copied(record.update), copied(record.weights)
    if not always_teaches:
        update = [
            tape.apply("select", tape.input("teaches"), new, tape.input("state", k))
            for k, new in enumerate(update)
        ]
    firsts: list[Any] = [1] * len(weights)
    if record.scale is not None:
        (scale,) = copied([record.scale])
        weights = exponentials(weights, scale)
    if factorises(record):
        slots = [record.steps[at][2] for at in record.weights]
        firsts = list(tape.inputs("state", len(slots), len(start)))
        start += exponentials([start[slot] for slot in slots], scale)
        update += firsts
        for slot in slots:
            start[slot] = tape.number(0)
    scored = tape.inputs("scored", len(weights))
    chosen = sum(share * weight * first for share, weight, first in zip(scored, weights, firsts, strict=True))
    total, least = sum(map(operator.mul, weights, firsts)), reduce(tape.operations["min"], weights)
    starts, updates, choosing = (
        [tape.number(each).at for each in part] for part in (start, update, (chosen, total, least))
    )
    taken = (at for at in needed(tape.steps, starts + updates + choosing) if tape.steps[at][0] == "exp")
    above, below, lightest = choosing
    return Scoring(tuple(tape.steps), starts, updates, above, below, lightest, bounded.issuperset(taken))


class Ways(NamedTuple):
    """A `Scoring` with more steps. A round goes the way that the step `which` numbers."""

    steps: tuple[Step, ...]
    which: int
    #: For each way: the update, then `chosen` and `total`.
    each: list[list[int]]

    @classmethod
    def only(cls, general: Scoring) -> "Ways":
        tape = Tape(general.steps)
        which = tape.number(0).at
        return cls(tuple(tape.steps), which, [[*general.update, general.chosen, general.total]])


def ways_by_choice(record: Record, general: Scoring) -> Ways:
    """A way for each option that a round can have as its sure choice, without what that makes needless."""
    tape = Tape(general.steps)
    floors = {
        (tape.input("state", k).at, general.steps[general.start[k]][2])
        for k, (start, update) in enumerate(zip(record.start, record.update, strict=True))
        if record.steps[start][0] == "max" and record.steps[start][::2] == record.steps[update][::2]
    }

    def larger(x: Any, y: Any) -> Number:
        """A state that starts above a floor, and is kept there, need not be held against it unless it changes."""
        return x if (tape.number(x).at, tape.number(y).at) in floors else tape.apply("max", x, y)

    def way(option: int) -> list[int]:
        found = evaluate(
            general.steps,
            [*general.update, general.chosen, general.total],
            lambda name, k: float(k == option) if name in ("scored", "chosen") else tape.input(name, k),
            tape.operations | {"max": larger},
        )
        return [tape.number(each).at for each in found]

    options = range(len(record.weights))
    which, each = tape.number(tape.inputs("scored", len(options)) @ options).at, list(map(way, options))
    return Ways(tuple(tape.steps), which, each)


def _terms(steps: list[Step], at: int) -> list[int]:
    """What a sum adds up, from left to right."""
    later = []
    while steps[at][0] == "add":
        _, at, last = steps[at]
        later.append(last)
    return [at, *reversed(later)]
