"""`ewa` with each person's own parameters on `wang2014`, beside NumPyro's NUTS on the same model and priors.

Times are CPU seconds with compilation, for the fit to everyone, over all threads.
NUTS runs one chain of 500 warm-up steps and 1,000
draws. A gap is in posterior standard deviations, and in Monte Carlo errors too, to show whether chance explains it.
"""

import time
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

import rpslab
from benchmarks.timing import Measurement
from rpslab.analysis.fitting.of_model import Candidate, coordinates
from rpslab.analysis.fitting.people.priors import USUAL_DEVIATION
from rpslab.analysis.fitting.people.task import Job, Task
from rpslab.sessions.locate import prepared_public_studies
from rpslab.stats.chains import diagnose, normal_scores
from rpslab.study import Study

TARGET = 20
NAMES = ["phi", "delta", "kappa", "beta"]


def parameters(study: Study, places: NDArray, xp=np) -> list[NDArray]:
    """phi, delta, kappa and beta at places (4, ...), written out afresh."""
    beta = coordinates(rpslab.find_model("ewa"), study)[0][3]
    low, high = np.log(beta.typical)
    logarithm = xp.clip((low + high) / 2 + (high - low) / 4 * places[3], *np.log([beta.lower, beta.upper]))
    return [*((1 + xp.tanh(places[:3] / 2)) / 2), xp.exp(logarithm)]


def with_numpyro(study: Study) -> dict[str, NDArray]:
    import jax
    import jax.numpy as jnp
    import numpyro
    import numpyro.distributions as laws

    choices, opponents = (
        x.transpose(1, 0, 2).reshape(study.shape[1], -1) for x in (study.choices, study.opponents)
    )
    rounds = jnp.eye(3)[choices].swapaxes(1, 2), jnp.asarray(study.game.payoffs.T)[opponents].swapaxes(1, 2)

    def model() -> None:
        centre = numpyro.sample("centre", laws.Logistic().expand([4, 1]))
        deviation = numpyro.sample("deviation", laws.HalfNormal(USUAL_DEVIATION).expand([4, 1]))
        standard = numpyro.sample("standard", laws.Normal().expand([4, choices.shape[1]]))
        phi, delta, kappa, beta = parameters(study, centre + deviation * standard, jnp)

        def learn(state, seen):
            (attractions, experience), (chosen, payoffs) = state, seen
            more = phi * (1 - kappa) * experience + 1
            return (
                (phi * experience * attractions + (delta + (1 - delta) * chosen) * payoffs) / more,
                more,
            ), attractions

        _, attractions = jax.lax.scan(learn, (jnp.zeros((3, len(phi))), jnp.ones(len(phi))), rounds)
        numpyro.factor("choices", (jax.nn.log_softmax(beta * attractions, axis=1) * rounds[0]).sum())

    chain = numpyro.infer.MCMC(
        numpyro.infer.NUTS(model), num_warmup=500, num_samples=1000, progress_bar=False
    )
    chain.run(jax.random.PRNGKey(0))
    return {name: np.asarray(draws, float) for name, draws in chain.get_samples().items()}


def compared(study: Study, peer: dict[str, NDArray], peers_seconds: float) -> Iterator[Measurement]:
    ewa = rpslab.find_model("ewa")
    job = Job(study, Candidate.of(ewa, study), (), rpslab.fit(study, ewa).fits[0].point)
    start = time.process_time()
    people, population, facts = Task(job).everyone()
    seconds = time.process_time() - start

    centre, deviation, standard = (peer[name].swapaxes(0, 1) for name in ("centre", "deviation", "standard"))
    nodes, weights = np.polynomial.hermite_e.hermegauss(121)
    values, weights = np.array(parameters(study, centre + deviation * nodes)), weights / weights.sum()
    means = values @ weights
    spreads = np.sqrt((values - means[..., None]) ** 2 @ weights)
    figures = np.stack([means, spreads, np.array(parameters(study, centre))[..., 0]], axis=1).reshape(12, -1)
    effective = diagnose(normal_scores(figures[:, None]))[1]
    yield Measurement(
        "Time",
        f"{seconds:.1f} s against {peers_seconds:.0f} s, {peers_seconds / seconds:.0f} times as fast",
        f"{TARGET} times",
        peers_seconds / seconds >= TARGET,
    )
    yield Measurement(
        "Fewest effective draws of a mean, spread or median",
        f"{facts['effective_draws']:.0f} against {effective.min():.0f}",
    )
    under, median, over = np.quantile(figures, [0.1587, 0.5, 0.8413], axis=1)
    gaps, width = abs(population["estimate"].to_numpy() - median), (over - under) / 2
    errors = gaps / np.hypot(
        population["monte_carlo_error"].to_numpy(), width * np.sqrt(np.pi / 2 / effective)
    )
    yield Measurement(
        "Largest gap in those 12 figures",
        f"{(gaps / width).max():.2f}, or {errors.max():.1f} Monte Carlo errors",
    )
    own = (
        np.array(parameters(study, centre + deviation * standard)).transpose(2, 0, 1).reshape(len(people), -1)
    )
    estimates = np.where(people["parameter"] == "beta", np.median(own, axis=1), own.mean(axis=1))
    gaps = abs(people["estimate"] - estimates) / own.std(axis=1)
    yield Measurement(
        f"Gap in people's {len(people)} estimates",
        f"median {gaps.median():.2f}, 99th percentile {gaps.quantile(0.99):.2f}, largest {gaps.max():.2f}",
    )
    inside = ((own >= people[["lower"]].to_numpy()) & (own <= people[["upper"]].to_numpy())).mean(axis=1)
    yield Measurement(
        "Share of NUTS's draws inside each person's 95% interval",
        f"mean {inside.mean():.1%}, least {inside.min():.1%}",
    )


def measure() -> Iterator[Measurement]:
    if not find_spec("numpyro") or "wang2014" not in prepared_public_studies():
        yield Measurement("Beside NUTS", "not run: it needs NumPyro and the public data")
        return
    study, start = rpslab.load_study("wang2014"), time.process_time()
    peer = with_numpyro(study)
    yield from compared(study, peer, time.process_time() - start)
