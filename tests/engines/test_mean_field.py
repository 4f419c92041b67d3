import numpy as np
import pytest

from rpslab.atlas.measures import ring_spectrum
from rpslab.atlas.spatial import mobile_cycle, mutating_cycle
from rpslab.engines.graphs import graph_from_links, lattice, ring
from rpslab.engines.mean_field import linear_noise, mean_field, noise_spectrum
from rpslab.engines.reaction_runs import simulate_reactions
from rpslab.engines.reactions import Reaction, ReactionModel
from rpslab.errors import InputError

REST = np.full(4, 0.25)
SPREAD = ReactionModel(
    "abc",
    [
        Reaction("a + b -> c + a", 1.0),
        Reaction("b + c -> b + b", 0.8, "patch"),
        Reaction("c + a -> b + c", 0.5, "any"),
        *(Reaction(f"{x} -> {y}", 0.3) for x, y in ("ab", "bc", "ca")),
    ],
)


def test_the_mutating_cycle_has_its_hopf_bifurcation_at_one_24th():
    flow = mean_field(mutating_cycle(1 / 24, 0.1))
    assert flow.fixed_point([0.3, 0.2, 0.3, 0.2]) == pytest.approx(REST)
    assert flow.spectrum(REST)[0] == pytest.approx(1j * np.sqrt(3) * 2.2 / 8, abs=1e-10)


@pytest.mark.slow
def test_large_patches_follow_the_mean_field_on_an_uneven_graph():
    capacity, times = 100_000, [0, 1, 3]
    graph = graph_from_links([(0, 1), (1, 2), (1, 3)], capacity=capacity)
    start = [0, 1, 2, 0]
    runs = simulate_reactions(SPREAD, graph, times, sites=np.repeat(start, capacity), by_node=True)
    assert runs.shares[0] == pytest.approx(
        mean_field(SPREAD, graph).orbit(np.eye(3)[start], times), abs=0.008
    )


def test_each_modes_drift_is_part_of_the_rings_jacobian():
    rest = mean_field(SPREAD).fixed_point(np.full(3, 1 / 3))
    whole = mean_field(SPREAD, ring(5)).spectrum(np.tile(rest, (5, 1)))
    modes = np.ravel(
        [np.linalg.eigvals(linear_noise(SPREAD, rest, np.cos(2 * np.pi * k / 5))[0]) for k in range(5)]
    )
    modes = modes[np.abs(modes) > 1e-9]  # one for each mode leaves the simplex
    assert np.poly(whole) == pytest.approx(np.poly(modes), rel=1e-7)


def test_independent_flips_have_a_lorentzian_spectrum():
    model = ReactionModel("ab", [Reaction("a -> b", 1), Reaction("b -> a", 3)])
    frequencies = np.array([0, 1, 5])
    exact = 2 * 4 * (3 / 16) / (16 + frequencies**2)
    assert noise_spectrum(model, [0.75, 0.25], frequencies)[:, 0] == pytest.approx(exact)


def test_simulated_noise_has_the_predicted_spectrum_in_every_mode():
    rest = mean_field(SPREAD).fixed_point(np.full(3, 1 / 3))
    runs = simulate_reactions(SPREAD, ring(4, capacity=300), np.arange(20, 2000, 0.1), runs=4, by_node=True)
    frequencies, power = ring_spectrum(runs, 300, 256)
    for wave, mode in enumerate([1, 0, -1]):
        predicted = noise_spectrum(SPREAD, rest, frequencies[:16], mode).mean(axis=-1)
        ratio = power[:, wave, :16].mean(axis=0) / predicted
        assert ratio == pytest.approx(1, abs=0.15)
        assert ratio.mean() == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize(
    ("compute", "message"),
    [
        (lambda: noise_spectrum(mutating_cycle(0.04, 0.1), REST, [1]), "not stable"),
        (lambda: noise_spectrum(mutating_cycle(0.06, 0.1), [0.4, 0.2, 0.2, 0.2], [1]), "not a fixed point"),
        (lambda: linear_noise(mobile_cycle(3, 1, 0.5), REST, 0.5), "Levy"),
        (lambda: mean_field(mobile_cycle(3, 1, 0.5), lattice(4)), "Levy"),
        (lambda: mean_field(SPREAD).spectrum(REST), "shape"),
    ],
)
def test_what_the_theory_does_not_cover_is_refused(compute, message):
    with pytest.raises(InputError, match=message):
        compute()
