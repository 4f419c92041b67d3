"""Any model's likelihood of each person's choices, at a place of her own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from rpslab.analysis.fitting.cue_logit import CueLogit
from rpslab.analysis.fitting.histories import Reduced
from rpslab.analysis.fitting.likelihood import box, consecutive, single_numbers, value_at
from rpslab.analysis.fitting.of_model import coordinates, has_unchecked_start, records, reduced_for
from rpslab.analysis.fitting.people.scale import Scale, compiled, normal_chances
from rpslab.models.cues import weighs_cues
from rpslab.models.mixture import Mixture, of_type
from rpslab.models.model import Model
from rpslab.models.parameters import Parameter, Shares
from rpslab.models.person_kernel import LANES, LEAST_CHANCE, PersonScorer
from rpslab.models.record import Record
from rpslab.models.scoring import Histories, columns
from rpslab.runtime.tape import Tape
from rpslab.study import Study

#: It reads the arrays that it was made with, as they then are, and gives log-likelihoods (person, lane).
Scorer = Callable[[], NDArray]


class PersonalLikelihood:
    """A random start adds standard normal coordinates to a place.

    `people` gives the number of the person in each of `Study.seats`, or -1 to leave that seat out.
    """

    def __init__(self, model: Model, study: Study) -> None:
        self._rule = _rule(model, study)
        self.scale, self.draws = Scale(self._rule.searched), self._rule.draws
        self.choices = int(study.totals.sum())
        #: Which of two tied modes a group took is hidden, and here each counts equally, which biases estimates.
        self.approximate = self._rule.levels
        self.unchecked = any(map(has_unchecked_start, records(model, study)))
        #: One entry for each row of `numbers`.
        self.reported: list[Parameter] = [n for p in self._rule.declared for n in single_numbers(p)]
        #: The name of the model's parameter that each is part of.
        self.owners = [p.name for p in self._rule.declared for _ in single_numbers(p)]

    def place_of(self, point: NDArray) -> NDArray:
        """Where a point of the pooled search lies."""
        pooled = self._rule.pooled
        slices = consecutive([len(box(p)) for p in pooled])
        values = [value_at(p, point[own]) for p, own in zip(pooled, slices, strict=True)]
        return self.scale.place(self._rule.from_pooled(values))

    def of(self, people: NDArray) -> Callable[[NDArray], NDArray]:
        """A function from these people's places (coordinate, person, lane) to their log-likelihoods."""
        return self._at_places(self._rule.scorer, people)

    def type_chances(self, people: NDArray, places: NDArray) -> NDArray:
        """For a mixture, each person's chance of being of each type (type, person), over draws of the places."""
        assert isinstance(self._rule, _Types)
        joint = self._at_places(self._rule.joint, people)
        return np.mean([special.softmax(joint(each), axis=0) for each in places], axis=(0, -1))

    @cached_property
    def dependence(self) -> NDArray:
        """(number, coordinate): whether the one changes with the other."""
        numbers = self.scale.numbers(0.1 + 0.1 * np.eye(self.scale.size, self.scale.size + 1))
        return ~np.isclose(numbers[:, :-1], numbers[:, -1:], rtol=1e-9, atol=0)

    @property
    def type_shares(self) -> NDArray:
        """Which coordinates are a mixture's shares. Those belong to the population, and no person has her own."""
        marks = self._rule.type_shares
        return np.repeat(np.array(marks, bool), [own.stop - own.start for own in self.scale.slices])

    def _at_places(self, make: Callable[..., Scorer], people: NDArray) -> Callable[[NDArray], NDArray]:
        size, shape = self.scale.size, (int(people.max()) + 1, LANES)
        own, numbers, uniforms = (
            np.empty((rows, *shape), np.float32)
            for rows in (size + self.draws, len(self.reported), self.draws)
        )
        conversions = [compiled(self.scale.numbers, own[:size], numbers)]
        if self.draws:
            conversions.append(compiled(normal_chances, own[size:], uniforms))
        score = make(people, numbers, uniforms)

        def scored(places: NDArray) -> NDArray:
            own[:] = places
            for convert in conversions:
                convert()
            return score()

        return scored


def _rule(model: Model, study: Study) -> "_Rule | _Types":
    return _Types(model, study) if isinstance(model, Mixture) else _Rule(model, study)


class _Rule:
    def __init__(self, model: Model, study: Study) -> None:
        reduced = reduced_for(model, study)
        first = next(iter(reduced))
        self._parts = [
            _of_cues(record, part, study) if weighs_cues(record) and record.remembers else (record, part)
            for record, part in reduced.items()
        ]
        self.pooled, self._to_values = coordinates(model, study)
        self.searched = self.pooled
        if [p.name for p in self.pooled] != [p.name for p in first.parameters]:
            # People differ in the model's own parameters, whatever a search finds it easier to move.
            self.searched = coordinates(model.given(coordinates=lambda *_: None), study)[0]
        self.declared, self.draws, self.levels = first.parameters, first.draws, first.levels
        self.type_shares = [False] * len(self.searched)
        self._seat = np.full(study.shape[::2], -1)
        self._seat[study.seats] = np.arange(len(study.seats[0]))

    def from_pooled(self, values: Sequence[Any]) -> list[Any]:
        named = self._to_values(*values)
        return [named[p.name] for p in self.declared]

    def scorer(self, people: NDArray, numbers: NDArray, uniforms: NDArray) -> Scorer:
        """At the parameters' `numbers` and a random start's `uniforms`, each (row, person, lane)."""
        inputs = np.concatenate([numbers, uniforms]) if self.draws else numbers
        first, *others = (
            _piece(record, part, people[self._seat[part.seats]], inputs) for record, part in self._parts
        )

        def score() -> NDArray:
            if self.draws:
                np.concatenate([numbers, uniforms], out=inputs)
            return sum((each() for each in others), first())

        return score


def _of_cues(record: Record, part: Reduced, study: Study) -> tuple[Record, Reduced]:
    """The same likelihood with no state to follow: each round holds how far its cues favour the actions not chosen."""
    tape, others, width = Tape(), len(record.weights) - 1, 1 + len(record.parameters)
    leads = tape.inputs("lead", others * width).reshape(others, width)
    weights = [tape.number(0), *(leads[:, 0] + leads[:, 1:] @ tape.inputs("parameter", width - 1))]
    scale = tape.number(1).at
    plain = replace(
        record,
        steps=tuple(tape.steps),
        start=(),
        update=(),
        weights=tuple(each.at for each in weights),
        scale=scale,
    )
    starts = part.histories.starts
    table, done = np.zeros((starts[-1], len(columns(plain))), np.float32), 0
    table[:, :2] = 1  # it teaches, and the first action is the one scored
    for block in CueLogit({record: part}, study.shape[::2]).blocks():
        rounds = block.leads.shape[-1]
        table[done : done + rounds, 2 + others :] = block.leads.T.reshape(rounds, -1)
        done += rounds
    return plain, part._replace(histories=Histories(table, np.arange(done, dtype=np.int32), starts))


def _piece(record: Record, part: Reduced, owners: NDArray, inputs: NDArray) -> PersonScorer:
    """A scorer of the histories of those who have an owner."""
    counts = sparse.coo_array(sparse.identity(len(owners)) if part.counts is None else part.counts)
    kept = owners[counts.row] >= 0
    return PersonScorer(
        record, part.histories, counts.col[kept], counts.data[kept], owners[counts.row[kept]], inputs
    )


class _Types:
    """A person is of one hidden type, and has parameters of her own for each."""

    def __init__(self, model: Mixture, study: Study) -> None:
        types = {label: _rule(each, study) for label, each in model.types.items()}
        self._types, share = list(types.values()), Shares("share", list(types))
        self.searched: list[Any] = [share, *(of_type(k, p) for k, t in types.items() for p in t.searched)]
        self.declared: list[Any] = [share, *(of_type(k, p) for k, t in types.items() for p in t.declared)]
        self.pooled: list[Any] = [share, *(p for each in self._types for p in each.pooled)]
        self.levels: bool = any(each.levels for each in self._types)
        self.draws: int = max(each.draws for each in self._types)
        self.type_shares: list[bool] = [True, *(mark for each in self._types for mark in each.type_shares)]

    def from_pooled(self, values: Sequence[Any]) -> list[Any]:
        slices = consecutive([1, *(len(each.pooled) for each in self._types)])[1:]
        own = (each.from_pooled(values[at]) for each, at in zip(self._types, slices, strict=True))
        return [values[0], *(value for each in own for value in each)]

    def joint(self, people: NDArray, numbers: NDArray, uniforms: NDArray) -> Scorer:
        """The log of each type's share times the likelihood under it, with a leading axis of types."""
        widths = [sum(len(single_numbers(p)) for p in each.declared) for each in self._types]
        shares, *slices = consecutive([len(widths), *widths])
        scorers = [
            each.scorer(people, numbers[own], uniforms) for each, own in zip(self._types, slices, strict=True)
        ]
        return lambda: np.log(np.maximum(numbers[shares], LEAST_CHANCE)) + [score() for score in scorers]

    def scorer(self, people: NDArray, numbers: NDArray, uniforms: NDArray) -> Scorer:
        joint = self.joint(people, numbers, uniforms)

        def score() -> NDArray:
            best = (each := joint()).max(axis=0)
            return np.fmax(best + np.log(np.exp(each - best).sum(axis=0)), -np.inf)

        return score
