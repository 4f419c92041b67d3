import numpy as np
import pytest
from scipy.special import softmax

from rpslab.runtime import lane_maths
from rpslab.runtime.lanes import Kernel, compiled_once

LANES = 32


@compiled_once
def row_by_row(function, dtype, width):
    """A kernel that maps each `width` rows of `given` to as many of `found`."""
    kernel = Kernel(LANES, dtype, {"count": int, "given": dtype, "found": dtype})
    with kernel.loop(kernel.integer("count"), step=width) as row:
        for k, value in enumerate(function(*(kernel.rows("given")[row + k] for k in range(width)))):
            kernel.rows("found")[row + k] = value
    return kernel.compile()


def in_lanes(function, given, width=1):
    found = np.empty_like(given)
    row_by_row(function, given.dtype.type, width)(count=given.size // LANES, given=given, found=found)
    return found


def weights_and_soundness(*rows):
    weights, sound = lane_maths.relative_exponentials(rows[:-1], rows[-1])
    return [*weights, sound.number()]


@pytest.mark.parametrize("size", [2, 3, 8])
@pytest.mark.parametrize("w", [0.0, 0.05, 5.0, 1e6])
@pytest.mark.parametrize("spread", [1, 2**5, 2**13, 2**50])
def test_lane_weights_give_the_true_chances(size, w, spread):
    # On this grid, differences are exact in float32.
    steps = np.random.default_rng(0).normal(0, 2**16, (300, size + 1, LANES)).round()
    given = (steps * spread / 2**16).astype(np.float32)
    given[:, -1] = w
    found = in_lanes(weights_and_soundness, given, size + 1).astype(float)
    chances = found[:, :-1] / found[:, :-1].sum(axis=1, keepdims=True)
    np.testing.assert_allclose(
        chances, softmax(w * given[:, :-1].astype(float), axis=1), rtol=5e-5, atol=1e-11
    )
    assert found[:, -1].all()


@pytest.mark.parametrize("first", [-1e9, -np.inf])
def test_a_forbidden_first_option_does_not_blur_the_others(first):
    given = np.repeat(np.float32([first, 0.25, 1.25, 1]), LANES)
    first, second, third, sound = in_lanes(weights_and_soundness, given, 4)[::LANES]
    assert (third / second, first / second, sound) == pytest.approx((np.e, 0, 1), rel=5e-5, abs=1e-11)


@pytest.mark.parametrize("place", range(3))
def test_an_attraction_that_is_no_number_is_noticed(place):
    given = np.repeat(np.where(np.arange(4) == place, np.nan, 1).astype(np.float32), LANES)
    assert not in_lanes(weights_and_soundness, given, 4)[-1]


def exp_and_log(x, y):
    return lane_maths.exp(x), lane_maths.log(y)


@pytest.mark.parametrize(("dtype", "reach"), [(np.float32, 87), (np.float64, 708)])
def test_exp_and_log_are_right_to_the_last_digits(dtype, reach):
    x = np.random.default_rng(0).uniform(-reach, reach, (2, 400, LANES)) * np.array([1, 1e-3])[:, None, None]
    given = np.stack([x, np.exp(x)], axis=2).reshape(-1, 2, LANES).astype(dtype)
    found, exact = in_lanes(exp_and_log, given, 2), given.astype(np.longdouble)
    expected = np.stack([np.exp(exact[:, 0]), np.log(exact[:, 1])], axis=1)
    assert np.abs(found / expected - 1)[expected != 0].max() < 4 * np.finfo(dtype).eps


def in_range(x):
    return [lane_maths.exp_in_range(x)]


def test_the_exponential_of_a_softmax_has_thirteen_digits():
    given = np.random.default_rng(0).uniform(-460, 460, (2, 400, LANES)) * np.array([1, 1e-3])[:, None, None]
    assert np.abs(in_lanes(in_range, given) / np.exp(given.astype(np.longdouble)) - 1).max() < 1e-13


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_exp_and_log_at_their_edges(dtype):
    edges = np.resize(np.array([0, -1e30, 1e30, np.inf, -np.inf, np.nan], dtype), (2, 2 * 3 * LANES))[
        :, :LANES
    ].copy()
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(
            in_lanes(exp_and_log, edges, 2), [np.exp(edges[0]), np.log(edges[1])], rtol=1e-6
        )


def test_uniforms_follow_xoshiro128_plus():
    seeds = np.random.default_rng(0).integers(2**32, size=(4, LANES), dtype=np.uint32)
    state, expected = seeds.copy(), []
    for _ in range(50):
        expected.append(((state[0] + state[3]) >> 9 | 1) / 2**23)
        shifted = state[1] << 9
        state[2] ^= state[0]
        state[3] ^= state[1]
        state[1] ^= state[2]
        state[0] ^= state[3]
        state[2] ^= shifted
        state[3] = state[3] << 11 | state[3] >> 21

    @compiled_once
    def uniforms():
        kernel = Kernel(LANES, np.float32, {"count": int, "seeds": np.uint32, "found": np.float32})
        random = lane_maths.Generator(kernel, kernel.rows("seeds"), kernel.constant(0, np.int64))
        with kernel.loop(kernel.integer("count")) as row:
            kernel.rows("found")[row] = random.uniform()
        return kernel.compile()

    uniforms()(count=50, seeds=seeds, found=(found := np.empty((50, LANES), np.float32)))
    assert np.array_equal(found, expected)
