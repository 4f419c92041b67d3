"""How runs are seeded, and cut into batches.

Run number i depends only on the setting, the seed and i: not on how many runs there are, on the workers, or
on which function here plays it. Two settings with the same seed share their random numbers, which smooths a
sweep. For independent samples give each its own seed, such as `(seed, treatment, chunk)`.
"""

from numbers import Integral

import numpy as np

from rpslab.errors import InputError, checked_number
from rpslab.models.play_kernel import LANES
from rpslab.models.setting import Setting

Seed = int | tuple[int, ...]
#: A task takes about a tenth of a second, and is what an interrupted job can lose.
DECISIONS_A_TASK = 2**27
#: No more, or the sums of squares in `outcomes.py` could overflow.
RUNS_AT_ONCE = 2**15


def split_runs(runs: range, size: int) -> list[range]:
    return [runs[start : start + size] for start in range(0, len(runs), size)]


def runs_making(decisions: int, setting: Setting) -> int:
    return LANES * max(1, decisions // (LANES * setting.decisions))


def runs_at_once(setting: Setting) -> int:
    """Few enough that their seeds stay in the processor's cache, and that Ctrl-C is soon heard."""
    return min(RUNS_AT_ONCE, runs_making(DECISIONS_A_TASK, setting))


def checked_runs(runs: int, most: int) -> int:
    return int(checked_number("runs", runs, 1, most, whole=True))


def checked_seed(seed: Seed) -> tuple[int, ...]:
    parts = seed if isinstance(seed, tuple) else (seed,)
    if not parts or not all(isinstance(part, Integral) and part >= 0 for part in parts):
        raise InputError(f"seed must be a whole number from 0 up, or a tuple of them, not {seed!r}.")
    return tuple(map(int, parts))


def seed_sequence(seed: tuple[int, ...]) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed[0], spawn_key=seed[1:])
