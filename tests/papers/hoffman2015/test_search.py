"""The search, judged by pandas and statsmodels on its sessions' raw rows."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.regressions import long_table, plain_fit, raw_rows
from rpslab.models.simulate import simulate_choices
from rpslab.papers.hoffman2015 import printed
from rpslab.papers.hoffman2015.design import SEED, TREATMENTS
from rpslab.papers.hoffman2015.family import random_setting
from rpslab.papers.hoffman2015.numbers import numbers_of
from rpslab.papers.hoffman2015.search import search, stages
from rpslab.papers.hoffman2015.search.aims import ALL, count_blocks, unordered
from rpslab.papers.hoffman2015.search.annealing import REARRANGE, SWITCH, anneal
from rpslab.papers.hoffman2015.search.approximations import approximate, on_scale, packed
from rpslab.papers.hoffman2015.search.sums import S2_1, numbered, sums_of, tables_for
from rpslab.papers.hoffman2015.stand_in import stand_in
from rpslab.papers.hoffman2015.transcript import READINGS, ranges, transcript

CELLS = transcript() | READINGS


def assert_prints(numbers, cells):
    assert [id for id, low, high in ranges(cells).itertuples() if not low < numbers[id] < high] == []


@pytest.fixture(scope="module")
def found():
    return search(CELLS, SEED)


def test_it_gives_every_printed_number_and_keeps_most_of_the_models_choices(found):
    assert found.missed == []
    assert_prints(numbers_of(found.choices), CELLS)
    assert 0 < (found.choices != found.start).mean() < 0.25


def test_plain_counting_gives_the_sessions_distances():
    rows = long_table(stand_in())
    counts = pd.crosstab([rows["group"], rows["period"]], rows["choice"])
    distances = ((counts - 4).abs().sum(axis=1) / 2).groupby("group").mean()
    sessions = printed.as_printed("table_s1").query("session != 'all'")
    cells = sessions.astype({"a": float}).sort_values(["feedback", "a", "session"])["l1"].str.rstrip("*")
    assert distances.to_numpy() == pytest.approx(cells.astype(float).to_numpy(), abs=1e-9)


def table_s2_as_in_stata(rows, a):
    """A missing value is larger than any number, and equal only to another missing one."""
    choices = rows["choice"].to_numpy().reshape(5, 100, 12)
    observations = {1: [], 2: []}
    for cluster, session in enumerate(choices):
        counts = [np.bincount(period, minlength=3) for period in session]
        paid = [n[period] - 1 + a * n[period - 1] for n, period in zip(counts, session, strict=True)]
        modes = [n.argmax() if (n == n.max()).sum() == 1 else np.inf for n in counts]
        missing = np.full(12, np.inf)
        level = [missing] + [
            (now - m) % 3 if m < 3 else missing for now, m in zip(session[1:], modes, strict=False)
        ]
        for t, now in enumerate(session):
            last, earned = (session[t - 1], paid[t - 1]) if t else (missing, missing)
            observations[1] += zip([cluster] * 12, now == last, earned >= earned.mean() - 1e-9, strict=True)
            if np.isfinite(level[t]).all():
                gained = earned > (paid[t - 2] if t > 1 else missing) + 1e-9
                observations[2] += zip([cluster] * 12, level[t] == level[t - 1], gained, strict=True)
    columns = ["cluster", "y", "effect"]
    return {
        ("s2", row): pd.DataFrame(each, columns=columns, dtype=float) for row, each in observations.items()
    }


@pytest.mark.slow_except("frequency-1.1")
@pytest.mark.parametrize(("feedback", "a"), TREATMENTS)
def test_statsmodels_gives_the_printed_regressions(feedback, a):
    rows = long_table(stand_in()).query("feedback == @feedback and a == @a")
    numbers = {}
    for (table, row), observations in (raw_rows(rows) | table_s2_as_in_stata(rows, a)).items():
        cell = f"table-{table}-{row}-{feedback}-{a:g}"
        for fit in plain_fit(table, observations).itertuples():
            numbers |= {f"{cell}-{fit.term}": fit.estimate, f"{cell}-{fit.term}-stars": fit.p}
            numbers |= {f"{cell}-n": fit.n, f"{cell}-r2": fit.r2}
    cells = {id: CELLS[id] for id in numbers if id in CELLS}
    assert len(cells) == 24
    assert_prints(numbers, cells)


@pytest.mark.slow
def test_a_number_that_cannot_be_met_is_reported_and_a_seed_gives_one_answer(monkeypatch):
    monkeypatch.setattr(stages, "MOST_PASSES", 2)
    cells = {id: text for id, text in CELLS.items() if id.endswith("1-l1")} | {
        "table-s2-2-payoff-2-n": "5171"
    }
    first, again = (search.__wrapped__(cells, 1) for _ in range(2))
    assert first.missed == ["table-s2-2-payoff-2-n"]
    assert (first.choices == again.choices).all()


@pytest.mark.parametrize("kind", [SWITCH, REARRANGE])
def test_the_sums_that_are_kept_up_to_date_are_those_of_the_changed_sessions(kind):
    random = np.random.default_rng(0)
    choices = simulate_choices(random_setting(2.0, random), ALL.size, 0)
    tables, states = tables_for([2.0] * ALL.size), numbered(choices)
    blocks = packed(list(count_blocks()), ALL.size)
    blocks.high[:] = -1e6  # never met, and all sessions cost the same, so that changes are taken freely
    sums = sums_of(tables, choices)
    origins, draws = (states.copy(), choices), random.random((3000, 5))
    anneal((sums, states, choices), origins, tables, blocks, draws, (1.0, 1.0, 0.5, kind))
    assert (states != origins[0]).mean() > 0.1
    changed = np.array([[np.repeat(range(3), n) for n in own] for own in tables.counts[states]], np.int8)
    assert sums[:, :S2_1] == pytest.approx(sums_of(tables, changed)[:, :S2_1], abs=1e-6)


def test_the_sums_give_exactly_the_numbers_that_no_estimator_corrects():
    random = np.random.default_rng(1)
    choices = np.array([simulate_choices(random_setting(a, random), 5, 0) for _, a in TREATMENTS])
    tables, blocks = tables_for([a for _, a in TREATMENTS for _ in range(5)]), unordered(list(count_blocks()))
    values = approximate(sums_of(tables, choices.reshape(-1, 100, 12)), packed(blocks, ALL.size))
    quick = {
        id: values[b, k] for b, block in enumerate(blocks) for k, id in enumerate(block.ids) if id in CELLS
    }
    numbers = numbers_of(choices)
    assert len(quick) == 108 + 6 + 6 + 1  # Table S1, two rows of sample sizes, and the earnings
    assert quick == pytest.approx({id: float(on_scale(id, numbers[id])) for id in quick}, rel=1e-12)
