import numpy as np
import pytest
from scipy.interpolate import make_interp_spline
from scipy.optimize import lsq_linear

from rpslab.stats.small_systems import bounded_descent, inverse_root, spline_weights


@pytest.mark.parametrize("order", "CF")
def test_many_inverse_roots_are_lapacks(order):
    roots = np.random.default_rng(0).normal(size=(400, 3, 6, 9)) * np.logspace(-4, 2, 6)[:, None]
    covariance = np.asarray(roots @ roots.mT, order=order)
    np.testing.assert_allclose(
        inverse_root(covariance) @ np.linalg.cholesky(covariance), [[np.eye(6)] * 3] * 400, atol=1e-7
    )


@pytest.mark.parametrize(("known", "degree"), [(13, 3), (4, 3), (6, 1)])
def test_splines_are_scipys(known, degree):
    spline = make_interp_spline(np.linspace(0, 1, known), np.eye(known), degree)
    np.testing.assert_allclose(spline_weights(known, 73, degree), spline(np.linspace(0, 1, 73)), atol=1e-9)


def test_descent_finds_bounded_least_squares():
    random = np.random.default_rng(0)
    slopes, targets = random.normal(size=(30, 5)), random.normal(size=(11, 30))
    low, high = np.array([-1, -0.1, -1e-3, -0.2, -1]), np.array([0.05, 1, 0.1, 0.2, 1])
    exact = [lsq_linear(slopes, target, (low, high), method="bvls").x for target in targets]
    np.testing.assert_allclose(
        bounded_descent(slopes.T @ slopes, targets @ slopes, low, high), exact, atol=1e-9
    )
