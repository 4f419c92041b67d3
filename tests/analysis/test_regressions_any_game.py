"""Tables S2 to S4 in other games, against statsmodels on a tidy frame that is built a row at a time."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from rpslab.analysis.population.regression_tables import NO_CYCLE, pooled_table, regression_table
from rpslab.analysis.regressions import ROWS, terms
from rpslab.errors import Unsupported
from rpslab.game import Game
from rpslab.stats.clustered import Problem
from rpslab.stats.stratified_probit import stratified_probit
from rpslab.study import Piece
from rpslab.uneven import study_of_pieces
from tests.designs import in_pairs, nash_play, sticky, study_in, study_of
from tests.games import DILEMMA, FIVE, LOPSIDED, SAFE
from tests.row_fits import fit_rows

BACKWARDS = LOPSIDED.reordered([1, 0, 2])


def habitual(game, seed=0):
    random = np.random.default_rng(seed)
    choices = random.choice(game.size, (5, 40, 6), p=0.6 * game.equilibrium + 0.4 / game.size)
    for period in range(1, 40):
        choices[:, period] = np.where(random.random((5, 6)) < 0.3, choices[:, period - 1], choices[:, period])
    choices[random.random(choices.shape) < 0.04] = choices[1, 9] = -1
    choices[0, :, 4:] = -1
    return study_in(choices, game)


def periods_of(study, session):
    """For each period: everyone's choice and payoff, each action's centred count and payoff, the average, the mode."""
    game = study.game
    for period, choices in enumerate(study.choices[session]):
        chose = {seat: int(choice) for seat, choice in enumerate(choices) if choice >= 0}
        met = {i: [j for j in chose if j != i and (study.design == "field" or j == i ^ 1)] for i in chose}
        paid = {i: sum(game.payoffs[chose[i], chose[j]] for j in met[i]) for i in chose if met[i]}
        counts = np.bincount(list(chose.values()), minlength=game.size).astype(float)
        yield (
            period,
            {
                "chose": chose,
                "paid": paid,
                "excess": counts - len(chose) * game.equilibrium,
                "earned": {
                    x: np.mean([paid[i] for i in paid if chose[i] == x]) for x in {chose[i] for i in paid}
                },
                "average": np.mean(list(paid.values())) if paid else np.nan,
                "mode": counts.argmax() if (counts == counts.max()).sum() == 1 else None,
            },
        )


def tidy_rows(study):
    game, rows = study.game, []
    beats = {
        x: y for x in range(3) for y in range(3) if game.cycle and game.payoffs[x, y] > game.payoffs[y, x]
    }
    for session in range(len(study.labels)):
        periods = {period: seen for period, seen in periods_of(study, session) if seen["chose"]}
        # The action that is each level, counted backwards from the mode.
        levels = {
            t + 1: [seen["mode"], beats[beats[seen["mode"]]], beats[seen["mode"]]]
            for t, seen in periods.items()
            if beats and seen["mode"] is not None and t + 1 in periods
        }
        for t, now in periods.items():
            if (last := periods.get(t - 1)) is None:
                continue
            found = []
            for i, choice in now["chose"].items():
                if i in last["paid"]:
                    before = last["chose"][i]
                    found.append(
                        ("s2", 1, choice == before, before, last["paid"][i] >= last["average"] - 1e-9)
                    )
                found += [
                    ("s3", 1, choice == x, x, pay - last["average"]) for x, pay in last["earned"].items()
                ]
            for x in range(game.size):
                found.append(
                    ("s4", 1, now["excess"][x], x, last["excess"][x], last["excess"][beats.get(x, x)])
                )
            if t in levels and t - 1 in levels:
                older = periods[t - 2]
                for level, (x, was) in enumerate(zip(levels[t], levels[t - 1], strict=True)):
                    found.append(
                        ("s4", 2, now["excess"][x], x, last["excess"][was], last["excess"][beats[was]])
                    )
                    for i, choice in now["chose"].items():
                        if last["chose"].get(i) == was and i in last["paid"] and i in older["paid"]:
                            found.append(("s2", 2, choice == x, x, last["paid"][i] > older["paid"][i] + 1e-9))
                        if (
                            t - 2 in levels
                            and was in last["earned"]
                            and levels[t - 2][level] in older["earned"]
                        ):
                            gain = last["earned"][was] - older["earned"][levels[t - 2][level]]
                            found.append(("s3", 2, choice == x, x, gain))
            rows += [(session, *line[:2], *map(float, line[2:]), *[0] * (6 - len(line))) for line in found]
    return pd.DataFrame(rows, columns=["session", "table", "row", "y", "action", "x", "beaten"])


def plain_fit(table, rows, game):
    options = {"groups": pd.factorize(rows["session"])[0]}
    if table == "s4":
        fit = smf.ols("y ~ x" + " + beaten" * bool(game.cycle), rows).fit(
            cov_type="cluster", cov_kwds=options, use_t=True
        )
        return np.transpose([fit.params[1:], fit.bse[1:], fit.pvalues[1:]])
    model = smf.probit("y ~ x" if game == FIVE else "y ~ C(action) + x", rows)
    fit = model.fit(disp=False, cov_type="cluster", cov_kwds=options | {"use_correction": False})
    sessions = rows["session"].nunique()
    fit._results.cov_params_default *= sessions / (sessions - 1)
    effect = fit.get_margeff(at="mean", dummy=table == "s2")
    return np.array([[effect.margeff[-1], effect.margeff_se[-1], fit.t_test("x").pvalue]])


@pytest.mark.slow_except("backwards in pairs")
@pytest.mark.parametrize(
    ("game", "pairs"),
    [(LOPSIDED, False), (BACKWARDS, False), (BACKWARDS, True), (SAFE, False), (FIVE, False), (DILEMMA, True)],
    ids=["lopsided", "backwards", "backwards in pairs", "safe", "five", "dilemma in pairs"],
)
def test_tables_equal_statsmodels(game, pairs):
    study = in_pairs(habitual(game)) if pairs else habitual(game)
    tidy = tidy_rows(study).groupby(["table", "row"])
    assert tidy.ngroups == (6 if game.cycle else 3)
    for (table, row), rows in tidy:
        ours = regression_table(study, table)
        ours = ours[(ours["row"] == row) & (ours["note"] != NO_CYCLE)]
        expected = plain_fit(table, rows, game)
        assert ours[["estimate", "se", "p"]].to_numpy() == pytest.approx(expected, rel=1e-6)
        assert set(ours["n"]) == {len(rows)}
        refits = np.array([plain_fit(table, rows[rows["session"] != out], game)[:, 0] for out in range(5)])
        se = np.sqrt(4 / 5 * np.square(refits - expected[:, 0]).sum(axis=0))
        assert ours["se_jackknife"].tolist() == pytest.approx(se, rel=1e-6)


@pytest.mark.parametrize("game", [LOPSIDED, SAFE], ids=lambda game: game.name)
def test_unequal_shares_fake_no_effect(game):
    choices = nash_play(np.random.default_rng(0), game, (200, 5, 60, 8))
    for fit in fit_rows(choices, game, [row for row in ROWS if terms(row, game)]).values():
        assert (abs(fit.estimate.mean(axis=0)) < 4 * fit.estimate.std(axis=0) / np.sqrt(200)).all()


def test_without_a_cycle_levels_and_beaten_step_aside():
    table = regression_table(habitual(SAFE), "s4").set_index(["row", "term"])
    assert table["estimate"].dropna().index.tolist() == [(1, "own")]
    assert table["note"].tolist() == ["", NO_CYCLE, NO_CYCLE, NO_CYCLE]


@pytest.mark.slow
def test_each_game_of_a_study_is_estimated_as_if_alone():
    games = [DILEMMA, Game.rps(2), Game.rps(4), LOPSIDED, SAFE]
    alone = [habitual(game) for game in games]
    together = study_in(np.concatenate([each.choices for each in alone]), np.repeat(games, 5))
    pieces = [Piece(rows, together.choices[rows], None, None) for rows in np.arange(25).reshape(5, 5).T]
    for name in ("s2", "s3", "s4"):
        for study in (together, study_of_pieces(pieces, **together._description())):
            table = regression_table(study, name)
            for game, each in zip(games, alone, strict=True):
                own = table.loc[table["game"] == game.label, ["estimate", "p_jackknife", "n"]]
                np.testing.assert_allclose(own, regression_table(each, name)[own.columns], rtol=1e-7)
    usual = study_of(together.choices[5:15], np.repeat([2, 4], 5))
    pd.testing.assert_frame_equal(pooled_table(together), pooled_table(usual))
    with pytest.raises(Unsupported, match="usual game"):
        pooled_table(alone[0])


def test_the_usual_game_under_other_names_gives_the_same_tables():
    usual = study_of(sticky(5, 30, 6))
    renamed = Game(Game.rps(2).reordered([0, 2, 1]).payoffs, ["x", "y", "z"])
    other = study_in(np.array([0, 2, 1])[usual.choices], renamed)
    for name in ("s2", "s3", "s4"):
        ours, expected = (regression_table(study, name).drop(columns="a") for study in (other, usual))
        pd.testing.assert_frame_equal(ours[expected.columns], expected)


def test_a_pure_equilibrium_played_gives_no_estimate():
    study = replace(habitual(DILEMMA), choices=np.ones((5, 40, 6), np.int8))
    for name in ("s2", "s3", "s4"):
        table = regression_table(study, name)
        assert table["estimate"].isna().all()
        assert table["note"].ne("").all()


@pytest.mark.parametrize(
    ("cells", "problem", "rows"),
    [
        ([[0, 0], [0, 0], [0, 0], [0, 0]], Problem.NO_ROWS, 0),
        ([[0, 2], [0, 1], [3, 0], [1, 0]], Problem.CONSTANT_OUTCOME, 0),
        ([[1, 2], [0, 0], [0, 0], [2, 1]], Problem.CONSTANT_REGRESSOR, 6),
        ([[2, 0], [1, 1], [1, 1], [0, 2]], Problem.SEPARATION, 8),
        ([[2, 0], [1, 1], [0, 2], [1, 1]], Problem.FEW_SESSIONS, 8),
        ([[2, 1], [1, 2], [0, 5], [0, 5]], Problem.FEW_SESSIONS, 6),
    ],
)
def test_degenerate_strata(cells, problem, rows):
    fit = stratified_probit(
        np.array([cells], float), np.array([0.0, 1, 0, 1]), np.array([0, 0, 1, 1]), binary=True
    )
    assert (fit.problem, fit.n) == (problem, rows)
    assert np.isfinite(fit.estimate).all() == (problem == Problem.FEW_SESSIONS)
