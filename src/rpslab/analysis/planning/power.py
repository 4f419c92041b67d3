"""The chance that an experiment tells two treatments apart, and the sessions that it needs."""

from collections.abc import Sequence
from itertools import takewhile
from math import ceil, inf, nan, sqrt
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.nash import NORMAL_QUANTILE
from rpslab.analysis.planning.growing_tests import rank_tests
from rpslab.analysis.planning.plan import Plan, checked_counts, design_labels, payments
from rpslab.analysis.planning.trials import PILOT_SESSIONS, Job, Trials, run_trials
from rpslab.models.setting import Setting
from rpslab.stats.means import wilson
from rpslab.stats.two_sample import midranks

SESSIONS = (3, 4, 5, 6, 8, 10, 15, 20, 30, 50)
#: The numbers of sessions at which a need is sought, about 9% apart.
LADDER = np.unique(np.geomspace(2, 10_000, 100).round().astype(int))


def power_curve(
    settings: Sequence[Setting], plan: Plan, sessions: Sequence[int] = SESSIONS, **where: Any
) -> pd.DataFrame:
    """The power of a `plan`: a row for each of the `settings` and each number of `sessions` a treatment.

    `power` is the share of simulated experiments with p at most the level, `se` its Monte Carlo standard
    error, and `power_low` and `power_high` Wilson's 95% interval. `size` is that share when both treatments
    are the first. `payment_` columns are dollars to one participant, and `cost` is dollars to all. `where`
    takes `workers`, `scheduler` and `progress`, as in `mean_distance`.

    >>> curve = power_curve([Setting("rlf2-exp")], Plan(a=(1.1, 4), experiments=100), sessions=[3, 10])
    >>> curve["power"].round().tolist()
    [0.0, 1.0]
    """
    counts = checked_counts(sessions)
    trials = run_trials([Job(setting, counts, counts) for setting in settings], plan, **where)
    return _curves(settings, plan, trials)


def sessions_needed(settings: Sequence[Setting], plan: Plan, **where: Any) -> pd.DataFrame:
    """For each of the `settings`, the `sessions` a treatment that reach the `plan`'s target, with a 95% interval.

    The experiments' first sessions measure the standardised effect d, which suggests 2 (z / d)^2 sessions. For the
    rank test d is sqrt(12) (P(X > Y) - 1/2), which makes that Noether's formula. If this is within
    `plan.most_sessions`, the answer is where a `simulated` power curve first reaches the target. Otherwise it is the
    formula's, and is infinite if the effect cannot be told from none; `sessions_low` is then still a bound. The
    interval is for Monte Carlo error. `where` is as for `power_curve`.

    >>> needs = sessions_needed([Setting("rlf2-exp")], Plan(a=(1.1, 4), experiments=100))
    >>> needs[["mean_first", "mean_second", "simulated"]].round(1)
       mean_first  mean_second  simulated
    0         2.7          2.1       True
    """
    counts = np.union1d(_ladder(PILOT_SESSIONS), [PILOT_SESSIONS])
    return _needs(settings, plan, run_trials([Job(each, counts) for each in settings], plan, **where), where)


def power_and_needs(
    settings: Sequence[Setting], plan: Plan, sessions: Sequence[int] = SESSIONS, **where: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`power_curve` and `sessions_needed`, which rest on the same experiments, for about the cost of one."""
    counts = checked_counts(sessions)
    every = np.unique([*counts, *_ladder(max(counts[-1], PILOT_SESSIONS)), PILOT_SESSIONS])
    trials = run_trials([Job(setting, every, counts) for setting in settings], plan, **where)
    return _curves(settings, plan, trials), _needs(settings, plan, trials, where)


def _curves(settings: Sequence[Setting], plan: Plan, trials: Sequence[Trials]) -> pd.DataFrame:
    parts = []
    for setting, tried in zip(settings, trials, strict=True):
        counts, power = np.array(list(tried.size)), np.array([tried.power[count] for count in tried.size])
        low, high = wilson(power, plan.experiments)
        # Ranks can be no further apart than this. Welch's p-value has no floor.
        apart = np.arange(2 * counts[-1]).reshape(2, 1, -1)
        least_p = rank_tests(apart[0], apart[1], counts)[:, 0] if plan.test == "rank" else nan
        columns = design_labels(setting, plan) | {"sessions": counts, "power": power}
        columns |= {
            "se": np.sqrt(power * (1 - power) / plan.experiments),
            "power_low": low,
            "power_high": high,
        }
        columns |= {"size": list(tried.size.values()), "smallest_p": least_p}
        parts.append(pd.DataFrame(columns | payments(setting, plan, counts)))
    return pd.concat(parts, ignore_index=True)


def _needs(
    settings: Sequence[Setting], plan: Plan, trials: Sequence[Trials], where: dict[str, Any]
) -> pd.DataFrame:
    """Experiments are extended only where the sessions already tried leave the answer open."""
    guesses, powers = [_guesses(tried.pilot, plan) for tried in trials], [tried.power for tried in trials]
    ladders, unsettled = {}, {}
    for number, (guess, _, _) in enumerate(guesses):
        if guess <= plan.most_sessions:
            ladder = _ladder(ceil(1.5 * guess) + 8)
            ladders[number] = ladder = np.unique(np.minimum(ladder, plan.most_sessions))
            known = list(takewhile(powers[number].__contains__, ladder))
            if wilson(max(map(powers[number].__getitem__, known)), plan.experiments)[0] >= plan.target:
                ladders[number] = np.array(known)
            elif len(known) < len(ladder):
                unsettled[number] = Job(settings[number], ladder[len(known) :])
    where = where | {"progress": where.get("progress") and "sessions needed"}
    for number, tried in zip(unsettled, run_trials(list(unsettled.values()), plan, **where), strict=True):
        powers[number] = powers[number] | tried.power
    table = []
    for number, (setting, needs) in enumerate(zip(settings, guesses, strict=True)):
        (x, y), simulated = trials[number].pilot, False
        if number in ladders:
            power = np.array([powers[number][count] for count in ladders[number]])
            low, high = wilson(power, plan.experiments)
            simulated = bool(power.max() >= plan.target)
            needs = [
                _first_reaching(plan.target, ladders[number], curve, guess)
                for curve, guess in zip((power, high, low), needs, strict=True)
            ]
        row = design_labels(setting, plan) | {"mean_first": x.mean(), "mean_second": y.mean()}
        row |= {"difference": x.mean() - y.mean(), "difference_se": sqrt((x.var() + y.var()) / len(x))}
        row |= dict(zip(("sessions", "sessions_low", "sessions_high"), needs, strict=True))
        table.append(row | {"simulated": simulated} | payments(setting, plan, needs[0]))
    return pd.DataFrame(table)


def _ladder(most: int) -> NDArray:
    return LADDER[most >= LADDER]


def _guesses(pilot: NDArray, plan: Plan) -> list[float]:
    """The formula's sessions for the effect in the pilot, then for the ends of its 95% interval."""
    x, y = pilot
    if plan.test == "rank":
        ranks = midranks(np.concatenate([x, y]))
        effect = abs(sqrt(12) * (ranks[: len(x)].mean() - ranks.mean()) / len(y))
    else:
        effect = abs(x.mean() - y.mean()) / (sqrt((x.var() + y.var()) / 2) or inf)
    reach = NORMAL_QUANTILE * sqrt(2 / len(x))
    sizes = [effect if effect > reach else 0, effect + reach, effect - reach]
    return [float(ceil(2 * (plan.z / size) ** 2)) if size > 0 else inf for size in sizes]


def _first_reaching(target: float, sessions: NDArray, power: NDArray, guess: float) -> float:
    """Linear between the simulated numbers of sessions. Beyond them there is only the guess."""
    if power.max() < target:
        return max(guess, sessions[-1] + 1.0)
    above = int(np.argmax(power >= target))
    around = slice(max(0, above - 1), above + 1)
    return float(ceil(np.interp(target, power[around], sessions[around])))
