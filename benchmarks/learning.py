"""The lane kernel against a plain Numba loop, vectorised NumPy and JAX, in decisions a second."""

from collections.abc import Iterator
from functools import partial

import joblib
import numpy as np

from benchmarks.learning_peers import kind_of, plain_loop, scanned_jax, vectorised_numpy
from benchmarks.released import speed_beside_release
from benchmarks.timing import Measurement, best_time
from rpslab.models.paper import LEARNERS
from rpslab.models.setting import Setting
from rpslab.models.simulate import Estimate, mean_distance, simulate_choices
from rpslab.runtime.machine_code import processor

DECISIONS = 100_000_000
PEER_DECISIONS = 2_400_000


def has_avx512() -> bool:
    return "+avx512f" in processor().features


def our_rate(setting: Setting, decisions: int, workers: int) -> float:
    runs = decisions // setting.decisions
    return runs * setting.decisions / best_time(partial(mean_distance, setting, runs, workers=workers))


def peer_rate(peer, setting: Setting, ours: Estimate) -> float:
    runs = PEER_DECISIONS // setting.decisions
    distances = peer(setting, runs)
    if abs(distances.mean() - ours.mean_distance) > 4 * np.hypot(ours.se, distances.std() / np.sqrt(runs)):
        raise AssertionError(f"{peer.__name__} disagrees with the lane kernel on {setting}.")
    return runs * setting.decisions / best_time(partial(peer, setting, runs))


def measure() -> Iterator[Measurement]:
    wide = has_avx512()
    for model in LEARNERS:
        target = (40 if wide else 18) if kind_of(model)[0] else (25 if wide else 12)
        for players in (6, 12, 100):
            setting = Setting(model, players=players)
            estimate = mean_distance(setting, DECISIONS // setting.decisions)
            ours, plain = our_rate(setting, DECISIONS, workers=1), peer_rate(plain_loop, setting, estimate)
            result = (
                f"{ours / 1e6:,.0f} million decisions/s; {ours / plain:.0f}× plain Numba ({plain / 1e6:.0f})"
            )
            if players == 12:
                numpy, jax = (peer_rate(peer, setting, estimate) for peer in (vectorised_numpy, scanned_jax))
                result += f"; NumPy {numpy / 1e6:.0f}; JAX on all cores {jax / 1e6:.0f}"
            job = f"{model}, {players} players, one core"
            yield Measurement(job, result, f"{target}× plain Numba", ours >= target * plain)
        yield speed_beside_release(model)
        if joblib.cpu_count() > 1:
            one, two = (our_rate(Setting(model), 2**30, workers) for workers in (1, 2))
            result = f"{two / 1e6:,.0f} million decisions/s; {two / one:.2f}× one core"
            yield Measurement(f"{model}, 12 players, two cores", result, "1.8× one core", two >= 1.8 * one)
    seconds = best_time(partial(simulate_choices, Setting("rlf1-exp"), 100_000))
    yield Measurement("100,000 whole sessions of rlf1-exp, one core", f"{seconds:.2f} s")
