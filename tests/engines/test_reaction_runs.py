from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.stats import chisquare

from rpslab.engines import reaction_kernel
from rpslab.engines.graphs import graph_from_links, graph_from_table, lattice, ring
from rpslab.engines.reaction_runs import simulate_reactions
from rpslab.engines.reactions import Levy, Reaction, ReactionModel, exchanges
from rpslab.errors import InputError

STATES = ("a", "b", "empty")
# (before, after, rate): one pair has two outcomes, and one reaction needs no partner.
TABLE = [
    ((0, 1), (0, 2), 1.0),
    ((0, 1), (1, 0), 0.4),
    ((1, 2), (1, 1), 0.7),
    ((2, 0), (0, 0), 0.5),
    ((2,), (1,), 0.2),
]


def model_of(partners):
    def side(states):
        return " + ".join(STATES[state] for state in states)

    rows = zip(TABLE, partners, strict=True)
    return ReactionModel(STATES, [Reaction(f"{side(x)} -> {side(y)}", rate, p) for (x, y, rate), p in rows])


MODEL = model_of(["neighbour"] * 5)


def partners_of(site, rule, lists, capacity):
    node, everyone = site // capacity, range(len(lists) * capacity)
    if rule == "neighbour":
        return [other for other in everyone if other // capacity in lists[node]]
    return [other for other in everyone if other != site and (rule == "any" or other // capacity == node)]


def master_equation(partners, lists, capacity, start, time):
    configurations = list(product(range(3), repeat=len(start)))
    number = {configuration: k for k, configuration in enumerate(configurations)}
    generator = np.zeros((len(number), len(number)))
    for now, site, ((before, after, rate), rule) in product(
        configurations, range(len(start)), zip(TABLE, partners, strict=True)
    ):
        others = partners_of(site, rule, lists, capacity)
        for other in others:
            places = (site, other)[: len(before)]
            if tuple(now[place] for place in places) == before:
                then = list(now)
                for place, state in zip(places, after, strict=True):
                    then[place] = state
                generator[number[now], number[tuple(then)]] += rate / len(others)
    return expm((generator - np.diag(generator.sum(axis=1))) * time)[number[start]]


@pytest.mark.slow_except("patches")
@pytest.mark.parametrize(
    ("graph", "lists", "partners"),
    [
        (ring(4), [[3, 1], [0, 2], [1, 3], [2, 0]], ["neighbour"] * 5),
        (
            graph_from_links([(0, 1), (1, 2), (1, 3), (2, 3)]),
            [[1], [0, 2, 3], [1, 3], [1, 2]],
            ["neighbour"] * 5,
        ),
        (
            graph_from_table([[1], [2], [3], [0]]),
            [[1], [2], [3], [0]],
            ["neighbour", "any", "neighbour", "any", "any"],
        ),
        (graph_from_links([(0, 1)], capacity=2), [[1], [0]], ["patch", "neighbour", "any", "patch", "any"]),
    ],
    ids=["ring", "unequal degrees", "one-way links", "patches"],
)
def test_runs_follow_the_exact_master_equation(graph, lists, partners):
    start, runs = (0, 1, 2, 1), 12_000
    expected = runs * master_equation(partners, lists, graph.capacity, start, 2.0)
    ends = simulate_reactions(
        model_of(partners), graph, [0.5, 2.0], runs=runs, sites=start, keep_sites=True
    ).sites
    seen = np.bincount(ends @ 3 ** np.arange(4)[::-1], minlength=81)
    assert not seen[expected < 1e-9].any()
    rare = expected < 10
    seen, expected = (np.append(cells[~rare], cells[rare].sum()) for cells in (seen, expected))
    assert chisquare(seen, expected).pvalue > 0.001


def test_whole_blocks_of_steps_reach_the_exact_stationary_law():
    """Thousands of steps between observations, so that the vector lanes do the drawing."""
    lists, start = [[3, 1], [0, 2], [1, 3], [2, 0]], (0, 1, 2, 1)
    model = ReactionModel(
        "ab", [Reaction("a + b -> b + b", 1), Reaction("a -> b", 0.5), Reaction("b -> a", 1.5)]
    )
    configurations = list(product(range(2), repeat=len(start)))
    generator = np.zeros((16, 16))
    for (k, now), site in product(enumerate(configurations), range(4)):
        flipped = k ^ (8 >> site)
        generator[k, flipped] = 1.5 if now[site] else 0.5 + np.mean([now[other] for other in lists[site]])
    law = expm((generator - np.diag(generator.sum(axis=1))) * 100)[0]
    shares = simulate_reactions(model, ring(4), np.arange(1, 20_001) * 200, by_node=True).shares[0]
    seen = np.bincount((shares[..., 1] @ [8, 4, 2, 1]).astype(int), minlength=16)
    assert chisquare(seen, law * seen.sum()).pvalue > 0.001


def test_a_levy_jump_has_the_stated_lengths_and_directions():
    side, runs = 7, 6_000
    model = ReactionModel(
        ["seed", "plant", "empty"], [Reaction("seed + empty -> empty + plant", 1, Levy(-1.5))]
    )
    start = np.full((side, side), 2)
    start[1, 5] = 0
    ends = simulate_reactions(model, lattice(side), [40], runs=runs, sites=start, keep_sites=True).sites
    seen = np.roll((ends == 1).sum(axis=0).reshape(side, side), (-1, -5), axis=(0, 1))
    on_axes = np.concatenate([seen[0, 1:], seen[1:, 0]])
    weights = np.array([1, 2, 3, 3, 2, 1] * 2) ** -1.5
    assert on_axes.sum() == runs
    assert chisquare(on_axes, runs * weights / weights.sum()).pvalue > 0.001


@given(
    st.integers(3, 9), st.integers(1, 4), st.sampled_from(["neighbour", "any", Levy(-2)]), st.integers(0, 99)
)
def test_exchanges_conserve_every_state(side, capacity, partner, seed):
    model = ReactionModel(STATES, exchanges(STATES, 1, partner))
    shares = simulate_reactions(
        model, lattice(side, capacity=capacity), [0, 1, 30], seed=seed, rewire=0.3
    ).shares[0]
    assert (shares == shares[0]).all()
    assert shares[0].sum() == pytest.approx(1)


def test_a_run_depends_only_on_the_seed_and_its_number():
    def run(**options):
        return simulate_reactions(MODEL, lattice(8), [1, 2], rewire=0.2, **options).shares

    many = run(runs=600, workers=1)
    assert np.array_equal(many, run(runs=600, workers=3))
    assert np.array_equal(many[:5], run(runs=5))
    assert not np.array_equal(many[:5], run(runs=5, seed=1))


def test_resuming_computes_nothing_again_and_notices_a_changed_rate(tmp_path, monkeypatch):
    monkeypatch.setenv("RPSLAB_CACHE", str(tmp_path))

    def run(rate):
        return simulate_reactions(
            ReactionModel("ab", [Reaction("a -> b", rate)]), ring(50), [1], runs=3, resume=True
        ).shares

    first = run(1.0)
    monkeypatch.setattr(reaction_kernel, "_advance", None)
    assert np.array_equal(first, run(1.0))
    with pytest.raises(TypeError):
        run(2.0)


def test_a_run_longer_than_one_call_of_the_kernel_carries_on():
    model = ReactionModel("ab", [Reaction("a -> b", 1e-3), Reaction("b -> b", 1)])
    runs = simulate_reactions(model, lattice(300), [1500], shares=[1, 0])
    assert reaction_kernel.STEPS_PER_CALL < 1500 * 300**2
    assert runs.shares[0, 0, 0] == pytest.approx(np.exp(-1.5), abs=0.006)


def test_a_run_stops_when_species_are_lost_and_empty_is_no_species():
    model = ReactionModel(STATES, [Reaction("a -> empty", 1)])
    runs = simulate_reactions(model, lattice(5), np.arange(60), runs=4, stop_at=1)
    assert (runs.survivors == 1).all()
    for shares in runs.shares:
        recorded = shares[~np.isnan(shares[:, 0]), 0]
        assert recorded[-1] == 0 and recorded[:-1].all() and len(recorded) < 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"times": [2, 1]}, "increase"),
        ({"times": [np.nan]}, "increase"),
        ({"times": [np.inf]}, "updates"),
        ({"times": [1e15]}, "updates"),
        ({"times": np.arange(1e4), "runs": 1000, "by_node": True}, "GB"),
        ({"runs": 0}, "runs"),
        ({"seed": -1}, "seed"),
        ({"rewire": 1.5}, "rewire"),
        ({"shares": [0.5, 0.5]}, "one share for each"),
        ({"shares": [0.5, 0.6, -0.1]}, "non-negative"),
        ({"sites": [3] * 25}, "state numbers"),
        ({"sites": [0] * 25, "shares": [1, 0, 0]}, "not both"),
        ({"model": model_of(["patch"] * 5)}, "capacity"),
        ({"model": model_of([Levy(-2)] * 5), "graph": ring(9)}, "lattice"),
        ({"model": ReactionModel("ab", [Reaction("a -> b", 1), Reaction("b -> a", 1e-12)])}, "too rare"),
    ],
)
def test_impossible_runs_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        simulate_reactions(**{"model": MODEL, "graph": lattice(5), "times": [1]} | options)


@pytest.mark.slow
def test_a_cluster_gives_the_same_runs():
    distributed = pytest.importorskip("distributed")
    run = partial(simulate_reactions, MODEL, lattice(8), [1, 2], runs=300, rewire=0.2)
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        assert np.array_equal(run(scheduler=cluster.scheduler_address).shares, run().shares)
