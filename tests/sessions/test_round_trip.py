"""What is written as a table, with a study file where it needs one, is read back as the same study."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rpslab
from rpslab.game import Game
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_study
from rpslab.report.tables import as_csv
from rpslab.sessions.write import table_and_study_file
from tests.commands import succeed
from tests.games import DILEMMA, FIVE, LOPSIDED, SAFE, section

AWKWARD = Game(
    np.eye(8)[::-1] / 3,
    ["=1+1", "NA", 'say "no", \\ twice', "-", "007", "é\n<b>", "missing", "a"],
    name='=a "b"]\x7f',
)
STAG = Game([[4, 0], [3, 3]], ["stag", "hare"], equilibrium=[0.75, 0.25])


@pytest.fixture
def reread(load):
    def written_and_read(study):
        table, keys = table_and_study_file(study, "data.csv")
        back = load(as_csv(table), keys)
        assert (back.design, back.basis, back.shown) == (study.design, study.basis, study.shown)
        assert {game: list(rows) for game, rows in back.by_game()} == {
            game: list(rows) for game, rows in study.by_game()
        }
        for name in ("choices", "opponents", "blocks"):
            np.testing.assert_array_equal(getattr(back, name), getattr(study, name))
        columns = ["session", *study.treatment_columns]
        pd.testing.assert_frame_equal(back.labels[columns], study.labels[columns], check_dtype=False)
        return back

    return written_and_read


@pytest.mark.slow_except("games0-*", "games1-random-pairs", "games4-field")
@pytest.mark.parametrize("matching", ["field", "random-pairs", "fixed-pairs", "computer"])
@pytest.mark.parametrize(
    "games",
    [
        [Game.rps(4)],
        [SAFE],
        [AWKWARD],
        [Game.rps(3, 0, -1), Game.rps(1, 0, -1)],
        [STAG, LOPSIDED, Game.rps(2)],
    ],
)
def test_simulated_sessions(reread, games, matching):
    reread(simulate_study([Setting("ewa", game, 4, 9, matching=matching) for game in games], 2))


@pytest.mark.parametrize("paired", [False, True])
def test_people_with_gaps_blocks_groups_and_missing_choices(load, reread, paired):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        (
            session,
            game.name,
            f"g{subject // 4}",
            block,
            period,
            subject,
            subject // 2,
            random.choice(game.actions),
        )
        for session, game in {"s2": DILEMMA, "s10": FIVE}.items()
        for block in (1, 2)
        for period in (1, 2, 5, 6)
        for subject in range(8)
    ).set_axis(["session", "game", "population", "block", "period", "subject", "pair", "choice"], axis=1)
    rows.loc[[3, 20, 100], "choice"] = ""
    keys = 'groups = "pairs"\n[columns]\npopulation = "population"\ngroup = "pair"\n'
    keys = keys if paired else '[columns]\ngroup = "population"\n'
    for game in (DILEMMA, FIVE):
        keys += section(game, f"games.{game.name}")
    study = load(rows, keys)
    assert study.shape == (4, 11, 4)
    assert study.totals.sum() == len(rows) - 3
    back = reread(replace(study, shown={"": frozenset({"payoff"})}))
    assert list(back.labels["group"]) == ["g0", "g1"] * 2


@pytest.mark.parametrize("payoffs", [LOPSIDED.payoffs, Game.rps(3, 0, -1).payoffs])
def test_simulate_writes_the_study_file_and_the_table_alone_is_refused(tmp_path, payoffs):
    (tmp_path / "game.toml").write_text(f"[game]\npayoffs = {payoffs.tolist()}")
    command = ["simulate", "ewa", "--sessions", "2", "--rounds", "5", "--out", str(tmp_path / "out")]
    succeed(*command, "--game", tmp_path / "game.toml")
    assert rpslab.load_study(tmp_path / "out/study.toml").game == Game(payoffs)
    with pytest.raises(rpslab.InputError, match=r"no column `a`.*\[game\]"):
        rpslab.load_study(tmp_path / "out/sessions.csv")

    succeed(*command)
    assert not (tmp_path / "out/study.toml").exists()
    assert rpslab.load_study(tmp_path / "out/sessions.csv").game == Game.rps(2)


def test_the_long_label_of_one_simulated_player_is_no_comment(load):
    label = "ewa phi=0.1 delta=0.1 beta=1"
    study = simulate_study(Setting("ewa", matching="computer"), 1, feedback=[label])
    assert load(study.to_frame()).labels["feedback"].item() == label
