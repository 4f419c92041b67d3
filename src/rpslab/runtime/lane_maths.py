"""Random numbers, exponentials and logarithms in vector lanes, without branches."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from rpslab.runtime.lanes import Array, Kernel, Value, maximum, minimum, where

FRACTION_BITS = 0x007FFFFF
BITS_OF_ONE = 0x3F800000
#: What one doubling adds to the bits of a float32.
OCTAVE = 2.0**23
#: log 2 in two parts, the first so short that its products with exponents are exact.
LOG_2 = 355 / 512, -2.1219444005469058277e-4


class Generator:
    """Blackman and Vigna's xoshiro128+, one for each lane, seeded from four rows of words."""

    def __init__(self, kernel: Kernel, seeds: Array, row: Value) -> None:
        self._state = [kernel.variable(seeds[row + k]) for k in range(4)]

    def uniform(self, most: Value | float = 1.0) -> Value:
        """One of 2^22 evenly spaced numbers strictly between 0 and `most`."""
        s0, s1, s2, s3 = (word.value for word in self._state)
        from_one_to_two = ((s0 + s3) >> 9 | BITS_OF_ONE + 1).bits_as(np.float32)
        mixed = s3 ^ s1
        later = s0 ^ mixed, s1 ^ s2 ^ s0, s1 << 9 ^ s2 ^ s0, mixed << 11 | mixed >> 21
        for word, value in zip(self._state, later, strict=True):
            word.value = value
        return from_one_to_two * most + -most


def relative_exponentials(values: Sequence[Value], scale: Value) -> tuple[list[Value], Value]:
    """Float32 numbers in proportion to exp(scale * value), for a scale of 0 or more, and where none is NaN.

    The first is 1, which saves an exponential. When it is over 40 octaves behind, the others are lowered
    together, which leaves it a chance far too small for any uniform number to resolve.
    """
    octaves, best = scale * (OCTAVE / math.log(2)), reduce(maximum, values)
    behind = [value - best for value in values[1:]]
    lead = best - values[0]
    top = minimum(lead * octaves + 127 * OCTAVE, (127 + 40) * OCTAVE)
    gaps = [lead, *behind]
    sound = reduce(operator.and_, map(Value.is_number_like, gaps[::2], [*gaps[1::2], lead]))
    return [scale.kernel.constant(1), *(_power_of_two(gap * octaves + top) for gap in behind)], sound


def _power_of_two(x: Value) -> Value:
    """2^(x / OCTAVE - 127) within 4 parts in a million, and never under 2^-100."""
    bits = maximum(x, 27 * OCTAVE).cast(np.int32)
    fraction = (bits & FRACTION_BITS | BITS_OF_ONE).bits_as(np.float32)
    # The minimax quartic for 2^(f - 1) that maps [1, 2) into itself, so that its bits are all fraction.
    power = _polynomial(fraction, [0.5098882, 0.31212962, 0.16660205, -0.002168875, 0.013549639])
    return (power.bits_as(np.int32) & FRACTION_BITS | bits & ~FRACTION_BITS).bits_as(np.float32)


def exp(x: Value) -> Value:
    """To the last digit or two of x's type. It is 0 where it would be too small for a normal number."""
    real, _, _, bias = _layout(x)
    doublings, power = _nearest_power_of_two(x)
    rest = doublings * -LOG_2[1] + (doublings * -LOG_2[0] + x)
    found = _polynomial(rest, _series(7) if real is np.float32 else _economised(11)) * power
    reach = (bias - 1) * math.log(2)
    return where(x < -reach, 0.0, where(x > reach, math.inf, found))


def exp_in_range(x: Value) -> Value:
    """To 13 digits, for a float64 whose exponential is known to be a normal number, or NaN."""
    doublings, power = _nearest_power_of_two(x)
    return _polynomial(doublings * -math.log(2) + x, _economised(9)) * power


def _nearest_power_of_two(x: Value) -> tuple[Value, Value]:
    """The whole n for which 2^n is nearest to exp(x), and 2^n."""
    real, word, fraction, bias = _layout(x)
    rounding = 1.5 * 2.0**fraction + bias
    shifted = x * (1 / math.log(2)) + rounding
    return shifted - rounding, (shifted.bits_as(word) << fraction).bits_as(real)


def _series(degree: int) -> list[float]:
    return [1 / math.factorial(n) for n in range(degree + 1)]


@cache
def _economised(degree: int) -> list[float]:
    """The series of exp, within half of log 2 from 0. Chebyshev's polynomials fold two more terms into these."""
    reach, series = math.log(2) / 2, _series(degree + 2)
    tail = np.polynomial.Polynomial([0] * (degree + 1) + series[degree + 1 :])
    folded = (
        tail.convert([-reach, reach], np.polynomial.Chebyshev)
        .cutdeg(degree)
        .convert(kind=np.polynomial.Polynomial)
    )
    return np.add(series[: degree + 1], folded.coef).tolist()


def log(x: Value) -> Value:
    real, word, fraction, bias = _layout(x)
    # Split off a power of two, so that what is left lies between sqrt(1/2) and sqrt(2).
    offset = int(real(1).view(word) - real(math.sqrt(0.5)).view(word))
    doublings = ((x.bits_as(word) + offset) >> fraction) - bias
    rest = (x.bits_as(word) - (doublings << fraction)).bits_as(real)
    ratio = (rest - 1) / (rest + 1)
    series = _polynomial(ratio * ratio, [2 / (2 * n + 1) for n in range(5 if real is np.float32 else 11)])
    result = doublings.cast(real) * math.log(2) + ratio * series
    return where(x > 0, where(x < math.inf, result, x), where(x.equals(0), -math.inf, math.nan))


def operations(kernel: Kernel) -> dict[str, Callable[..., Any]]:
    """What `tape.evaluate` needs to write recorded steps into a kernel."""
    return {
        "add": operator.add,
        "sub": operator.sub,
        "mul": operator.mul,
        # A divisor often stays the same through a loop, or serves several numbers.
        "div": lambda x, y: x * (1 / kernel.number(y)),
        # In this order a NaN on the left, as in np.maximum(value, floor), is not lost.
        "max": lambda x, y: maximum(kernel.number(y), x),
        "min": lambda x, y: minimum(kernel.number(y), x),
        "less": operator.lt,
        "at_most": lambda x, y: kernel.number(y) >= x,
        "select": where,
        "exp": lambda x: exp(x.number()),
        "log": lambda x: log(x.number()),
        "sqrt": lambda x: kernel.intrinsic("sqrt", x.number()),
    }


def _polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    if len(coefficients) > 8:  # two short chains finish sooner than one long one
        even, odd = (_polynomial(x * x, coefficients[first::2]) for first in (2, 1))
        return x * (x * even + odd) + coefficients[0]
    total: Any = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = x * total + coefficient
    return total


class Layout(NamedTuple):
    """A float's dtype, the integer of its size, the bits of its fraction and the bias of its exponent."""

    real: Any
    word: Any
    fraction_bits: int
    bias: int


def layout(real: type) -> Layout:
    return (
        Layout(np.float32, np.int32, 23, 127)
        if real is np.float32
        else Layout(np.float64, np.int64, 52, 1023)
    )


def _layout(x: Value) -> Layout:
    return layout(np.float32 if x.element == ir.FloatType() else np.float64)
