"""Code that is recorded computes what it computes on ordinary numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from rpslab.runtime.tape import Tape, Unrecordable, evaluate


def branching(x):
    if x[0] > x[1]:
        return [x[0], max(x[1], x[2], 0.5)]
    return [-x[2] if x[2] < 0 or x[0] >= 1 else 3, min(x)]


def in_place(x):
    total = np.zeros(3)
    total += x
    x[np.argmax(x)] -= 1
    x *= 2
    count = x[0]
    count += 1
    count **= 2
    return [*total, *x, count]


PROGRAMS = {
    "arithmetic": lambda x: (2 - x) * x[0] / (1 + x**2) + (-x) ** 3 - abs(x),
    "functions": lambda x: (
        np.exp(x) + np.log1p(x * x) + np.sqrt(np.abs(x)) + np.tanh(x) + np.expm1(x) + np.sign(x)
    ),
    "powers": lambda x: np.abs(x) ** 0.7 + 2.0**x + np.abs(x) ** np.abs(x[1]) + (1 + x * x) ** -2,
    "reductions": lambda x: [x.sum(), x.mean(), x.max(), np.min(x), x.prod(), sum(x), x.var(), np.dot(x, x)],
    "matrices": lambda x: [
        *(np.arange(9.0).reshape(3, 3) @ x),
        *np.outer(x, x).sum(axis=0),
        np.outer(x, x).max(),
    ],
    "shapes": lambda x: [
        *np.roll(x, 1),
        *np.cumsum(x),
        *np.maximum(np.concatenate([x, [1.0]]), 0.5),
        *x[[2, 0]],
    ],
    "masks": lambda x: np.where((x > 0) & ~(x >= 2) | (x == -1), x, 7) + (x != 1) * 2 + (x <= x[0]),
    "clipping": lambda x: [
        *np.clip(x, -1, 1),
        *x.clip(0, None),
        np.clip(x[0], 0, 1),
        np.where(x[0] > 0, 1, 2),
    ],
    "plain arrays": lambda x: [*np.exp(np.array([x[0], x[1]])), *np.maximum(np.array([x[0], x[1]]), 0)],
    "order": lambda x: [*np.sort(x), x[x.argmin()], 1.0 * (x > 0).any(), 1.0 * np.all(x > 0)],
    "infinities": lambda x: [
        np.argmax(np.where(x > 0, -np.inf, x)),
        max(-np.inf, x[0]),
        min(np.inf, x[1]),
        x[0] <= np.inf,
    ],
    "masks as indices": lambda x: [x[x > 0].sum(), *(x == x.max()).astype(float), *np.isclose(x, 1)],
    "scipy": lambda x: special.expit(x),
    "branching": branching,
    "in place": in_place,
}


def recorded(program, values):
    tape = Tape()
    outputs = tape.every_path(lambda: program(tape.inputs("x", len(values))))
    with np.errstate(all="ignore"):
        return evaluate(tape.steps, [number.at for number in outputs], lambda _, k: np.float64(values[k]))


@pytest.mark.slow_except(
    "arithmetic",
    "functions",
    "powers",
    "reductions",
    "matrices",
    "shapes",
    "masks",
    "plain arrays",
    "scipy",
    "branching",
    "in place",
)
@pytest.mark.parametrize("name", PROGRAMS)
@given(values=st.lists(st.integers(-6, 6), min_size=3, max_size=3))
def test_a_record_computes_what_its_code_does(name, values):
    values = np.array(values) / 2
    np.testing.assert_allclose(recorded(PROGRAMS[name], values), PROGRAMS[name](values.copy()), atol=1e-12)


def test_nan_compares_as_it_does_in_python():
    def compared(x):
        return [x[0] == 0, x[0] != x[0], x[0] <= 1, x[0] >= 1, x[0] < 1]

    assert recorded(compared, [np.nan]) == compared([np.nan])


def test_rounding_does_not_decide_a_tie():
    def compared(x):
        return [x[0] + x[1] > x[2], x[0] + x[1] == x[2], x[0] + x[1] - x[2] > 0, x[2] - (x[0] + x[1]) >= 0]

    assert compared([0.1, 0.2, 0.3]) == [True, False, True, False]
    assert recorded(compared, [0.1, 0.2, 0.3]) == [0, 1, 0, 1]
    assert recorded(compared, [0.1, 0.20001, 0.3]) == [1, 0, 1, 0]


def written_through_another_name(x):
    np.add(total := np.zeros(1), x, out=total)
    return total


def endless(x):
    while x[0] > 0:
        x = x - 1
    return x


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (endless, "fixed length"),
        pytest.param(lambda x: [sum(1 for k in range(20) if x[0] > k)], "ways", marks=pytest.mark.slow),
        (lambda x: np.sin(x), "np.sin cannot"),
        (lambda x: [float(x[0])], "cannot become a float"),
        (lambda x: [[1, 2][x[0]]], "cannot be an index"),
        (lambda x: np.divide(1, x, where=x > 0), "np.where"),
        (written_through_another_name, "dtype=object"),
        (lambda x: ["rock"], "a number was expected"),
    ],
)
def test_what_cannot_be_recorded_is_refused(program, message):
    with pytest.raises(Unrecordable, match=message):
        recorded(program, [1.0])
