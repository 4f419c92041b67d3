"""On Nash play, no family of findings on the first page fires more often than its level."""

import re
from contextlib import suppress
from functools import cache, partial
from itertools import chain

import numpy as np
import pytest
from scipy.stats import binom

from rpslab.analysis.fitting.comparison import fit
from rpslab.analysis.population.comparisons import compare_distances
from rpslab.analysis.population.distances import distance_table
from rpslab.analysis.population.regression_tables import NO_CYCLE, regression_table
from rpslab.errors import Unsupported
from rpslab.exhibits import (
    cycles,
    distance,
    exploitability,
    patterns,
    regressions,
    responses,
    treatment_tests,
)
from rpslab.game import Game
from rpslab.stats.means import LEVEL
from tests.designs import in_pairs, nash_play, study_in, study_of
from tests.games import DILEMMA, FIVE, LOPSIDED, SAFE
from tests.said import paragraphs, said

HAWK_DOVE = Game([[0, np.pi], [1, 2]], ["hawk", "dove"], name="irrational")


def random_play(
    random, design, sessions, periods, players=1, block=None, missing=0.0, treatments=1, short=False
):
    """With `short`, the first treatment's sessions are few and stop early. The design "bot" beats the last choice."""
    shape = sessions, periods, players if design in ("field", "pairs") else 1
    choices = random.integers(3, size=shape, dtype=np.int8)
    opponents = {
        "field": None,
        "pairs": choices[..., ::-1],
        "computer": random.integers(3, size=shape, dtype=np.int8),
        "bot": (np.roll(choices, 1, axis=1) + 1) % 3,
    }[design]
    if design == "bot":
        opponents[:, 0] = 0
    absent = random.random(shape) < missing
    absent[:, 0, 0] = False
    treatment = np.arange(sessions) % treatments
    if short:
        treatment = np.where(np.arange(sessions) < 2, 0, 1 + treatment)
        absent[treatment == 0, 1 + periods // 10 :] = True
    choices = np.where(absent, -1, choices)
    if opponents is not None:
        opponents = np.where(absent | absent[..., ::-1], -1, opponents).astype(np.int8)
    gaps = np.arange(block or periods, periods, block or periods)
    choices, opponents = (
        each if each is None else np.insert(each, gaps, -1, axis=1) for each in (choices, opponents)
    )
    kind = "computer" if design == "bot" else design
    return study_of(
        choices, 2 + treatment % 3, list(map(str, treatment // 3)), design=kind, opponents=opponents
    )


def any_design(random):
    pick = random.choice
    return random_play(
        random,
        pick(["field", "pairs", "computer", "bot"]),
        pick([1, 2, 3, 5, 12, 40]),
        pick([1, 2, 3, 5, 12, 60]),
        pick([2, 4, 8]),
        pick([2, 3, 100]),
        pick([0, 0.2]),
        pick([1, 1, 2, 4]),
        random.random() < 0.2,
    )


def nash_study(random, games, design, sessions, periods, players, missing=0.0):
    """So many sessions of each game."""
    choices = np.concatenate([nash_play(random, game, (sessions, periods, players)) for game in games])
    choices[:, 1:][random.random(choices[:, 1:].shape) < missing] = -1
    opponents = np.where(choices < 0, -1, choices[..., ::-1]).astype(np.int8) if design == "pairs" else None
    return study_in(choices, np.repeat(games, sessions), design=design, opponents=opponents)


def any_games(random):
    pick = random.choice
    games = pick(
        [LOPSIDED, LOPSIDED.reordered([2, 1, 0]), SAFE, FIVE, DILEMMA, HAWK_DOVE], pick([1, 1, 2, 3]), False
    )
    design = pick(["field", "pairs"]), pick([1, 3, 5, 12]), pick([3, 12, 60]), pick([2, 4, 8]), pick([0, 0.2])
    return nash_study(random, games, *design)


def regression_fires(table, term, study):
    lines = regression_table(study, table)
    lines = lines[(lines["row"] == 1) & (lines["term"] == term) & (lines["note"] != NO_CYCLE)]
    if lines.empty:
        raise Unsupported(NO_CYCLE)
    return "significantly" in regressions.evidence(lines, "It")


def says(pattern, sentence):
    assert not re.search(r"\b(nan|inf)\b", sentence)
    return bool(re.search(pattern, sentence))


FAMILIES = {
    "distance": lambda study: says(
        "Groups keep (further|nearer)|depart", distance.against_nash(distance_table(study))
    ),
    "treatments": lambda study: says("further out", treatment_tests.differences(compare_distances(study))),
    **{table: partial(regression_fires, table, "effect") for table in ("s2", "s3")},
    **{f"s4 {term}": partial(regression_fires, "s4", term) for term in ("own", "beaten")},
    "patterns": lambda study: says("over|reversed|own result", paragraphs(patterns.carry_over, study)[0]),
    "rock": lambda study: (patterns.rock_account(study).rows["p_holm"] < LEVEL).any(),
    "cycles": lambda study: says("cycle from", said(cycles.cycling_by_treatment, study)),
    "predictor": lambda study: says("significantly", paragraphs(exploitability.exploitability, study)[0]),
    "shares": lambda study: says("significantly", said(responses.shares_and_repeats, study)),
    "fits": lambda study: (
        "nash" not in fit(study, ["nash", "mixed"], only_scored=["mixed"], workers=1).contenders()
    ),
}


def alarms(family, studies, enough=None):
    fired = []
    for study in studies:
        with suppress(Unsupported):
            fired.append(FAMILIES[family](study))
        if len(fired) == enough:
            break
    return fired


def assert_keeps_its_level(fired):
    assert len(fired) >= 20
    assert binom.sf(sum(fired) - 1, len(fired), LEVEL) > 0.001


@cache
def habits_of_every_kind():
    """All like rock. More often at a = 2 than at 4, winners stay and the others beat one member's last choice."""
    random, a = np.random.default_rng(0), np.repeat([2, 4], 8)
    choices = random.choice(3, (16, 100, 8), p=[0.6, 0.2, 0.2])
    for period in range(1, 100):
        last = choices[:, period - 1]
        won = (last - last[:, np.arange(8) ^ 1]) % 3 == 1
        habit = np.where(won, last, (last[:, [random.integers(8)]] + 1) % 3)
        choices[:, period] = np.where(random.random((16, 8)) < 1.5 / a[:, None], habit, choices[:, period])
    return in_pairs(study_of(choices, a))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_fires_when_there_is_something_to_find(family):
    """Or else a change of wording would silence it, and all the tests below would pass."""
    assert FAMILIES[family](habits_of_every_kind())


@cache
def mixed_designs():
    random = np.random.default_rng(0)
    return [any_design(random) for _ in range(150)]


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_over_all_designs(family, tmp_path, monkeypatch):
    monkeypatch.setenv("RPSLAB_CACHE", str(tmp_path))
    assert_keeps_its_level(alarms(family, mixed_designs()))


@cache
def mixed_games():
    random = np.random.default_rng(0)
    return [any_games(random) for _ in range(150)]


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_over_other_games(family, tmp_path, monkeypatch):
    monkeypatch.setenv("RPSLAB_CACHE", str(tmp_path))
    assert_keeps_its_level(alarms(family, mixed_games()))


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_over_a_sample_of_both(family):
    assert_keeps_its_level(
        alarms(family, chain(*zip(mixed_designs(), mixed_games(), strict=True)), enough=20)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "games"),
    [
        ("s2", [SAFE]),
        ("s3", [SAFE]),
        ("s4 own", [SAFE]),
        ("treatments", [LOPSIDED, FIVE]),
    ],
)
def test_where_equal_shares_would_go_wrong(family, games):
    random = np.random.default_rng(0)
    assert_keeps_its_level(alarms(family, (nash_study(random, games, "field", 8, 100, 8) for _ in range(40))))


@pytest.mark.slow
@pytest.mark.parametrize("family", ["patterns", "rock", "cycles", "predictor", "shares"])
def test_pairs_in_the_lopsided_game(family):
    random = np.random.default_rng(0)
    assert_keeps_its_level(
        alarms(family, (nash_study(random, [LOPSIDED], "pairs", 12, 100, 6) for _ in range(40)))
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "design"),
    [
        ("patterns", ("computer", 500, 3)),
        ("patterns", ("computer", 500, 5)),
        ("patterns", ("computer", 200, 30, 1, 3)),
        ("patterns", ("bot", 500, 8, 1, None, 0.2)),
        ("patterns", ("field", 60, 5, 8)),
        ("rock", ("bot", 500, 5)),
        ("distance", ("field", 9, 20, 6, None, 0, 9)),
        ("treatments", ("field", 22, 40, 6, None, 0, 1, True)),
    ],
    ids=str,
)
def test_where_a_simpler_test_goes_wrong(family, design):
    random = np.random.default_rng(0)
    assert_keeps_its_level(alarms(family, (random_play(random, *design) for _ in range(40))))
