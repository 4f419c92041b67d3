"""What is believed of a population beforehand, on the scale of places. The logs leave out constants.

A centre is standard logistic, which makes a bounded parameter of the median person uniform. A standard deviation
is half-normal.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

USUAL_DEVIATION = 2.0
#: The logistic law's precision, about.
CENTRE_PRECISION = 0.3


def log_prior_of_centre(
    x: Any, exp: Callable[[Any], Any] = np.exp, log: Callable[[Any], Any] = np.log
) -> Any:
    """A kernel passes its own `exp` and `log`."""
    falling = -abs(x)
    return falling - 2 * log(1 + exp(falling))


def log_prior_of_deviation(x: Any) -> Any:
    return x * x * (-0.5 / USUAL_DEVIATION**2)
