import json

import pandas as pd
import pytest

from rpslab.game import Game
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_study
from rpslab.plots.style import PALETTE
from tests.commands import MY_MODEL, invoke
from tests.games import FIVE, LOPSIDED, SAFE, section
from tests.outputs import colours_in, pdf_text

SMALL = "--experiments 300 --sessions 4,8 --most-sessions 30"
ONE_DESIGN = f"{SMALL} --players 12 --rounds 100"


def power(options, *more):
    return invoke("power", *options.split(), *more)


def as_json(options, *more):
    result = power(f"--json {options}", *more)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)


def test_tables_and_plot_cover_sessions_sizes_and_lengths(tmp_path):
    result = power(f"rlf2-exp --w 0.08 {SMALL} --out", tmp_path)
    assert result.exit_code == 0, result.output
    assert result.stdout.isascii() and "Smallest attainable p" in result.stdout
    table = pd.read_csv(tmp_path / "power.csv")
    assert table[["sessions", "players", "rounds"]].nunique().tolist() == [2, 3, 3]
    assert set(table["w"]) == {0.08} and set(table["basis"]) == {"theory"}
    assert len(pd.read_csv(tmp_path / "sessions_needed.csv")) == 9
    words = pdf_text(tmp_path / "power.pdf")
    assert all(f"{n} players" in words for n in table["players"])
    assert all(f"{n} periods" in words for n in table["rounds"])
    assert "a = 2 against 4" in words and "simulated" in words
    assert colours_in(tmp_path / "power.png") & set(PALETTE) == set(PALETTE[:3])


def test_json_is_strict_and_independent_of_the_workers():
    one, three = (as_json(f"nash --test welch --a 1.1 --a 3 {ONE_DESIGN} --workers {n}") for n in (1, 3))
    assert one == three
    assert one["a"] == [1.1, 3] and one["power"][0]["smallest_p"] is None
    assert one["sessions_needed"][0]["sessions"] is None


@pytest.mark.slow
def test_a_rejected_fit_to_the_printed_values_is_flagged():
    result = as_json(f"wright-fisher --fit printed --feedback payoff {ONE_DESIGN}")
    assert result["basis"] == "theory + printed"
    assert any("reject this model" in note for note in result["notes"])


@pytest.mark.slow
def test_a_study_sets_the_parameters_payoffs_and_designs(tmp_path):
    truth = Setting("rlf2-exp", 1.5, 6, 30, w=0.3)
    study = simulate_study([truth, truth.replace(a=3)], 10)
    study.to_frame().to_csv(tmp_path / "my sessions.csv", index=False)
    result = as_json(f"{SMALL} --fit", tmp_path / "my sessions.csv")
    assert result["a"] == [1.5, 3] and result["model"].startswith("rlf")
    assert {row["players"] for row in result["power"]} == {3, 6, 12}
    assert "simulated, not people's" in result["notes"][0]


@pytest.mark.slow
def test_if_every_model_is_rejected_the_plan_rests_on_what_was_observed(tmp_path):
    options = "--fit printed --feedback payoff --a 1.1,2"
    result = as_json(f"{options} --out", tmp_path)
    assert (result["model"], result["basis"]) == ("observed", "printed") and "reject all" in result["notes"][
        1
    ]
    assert result["sessions_needed"][0]["difference"] == pytest.approx(2.636 - 1.904)
    assert {"power", "se", "size", "cost", "detectable"} <= set(pd.read_csv(tmp_path / "power.csv"))
    assert (text := power(options).stdout).isascii() and "Detectable difference" in text


@pytest.mark.slow
def test_two_bots_and_a_chosen_measure():
    result = power(f"ewa --bot rock --second-bot rock,paper --rounds 30 {SMALL}")
    assert "the bot rock against the bot rock,paper" in result.stdout and "win rate" in result.stdout
    row = as_json(f"ewa --matching random-pairs --measure stay-after-win {ONE_DESIGN}")["power"][0]
    assert row["measure"] == "rate of staying after a win"


def game_file(game, folder):
    (file := folder / f"{game.name}.toml").write_text(section(game) + f'name = "{game.name}"')
    return file


def study_file(settings, runs, folder, keys="", **options):
    simulate_study(settings, runs, **options).to_frame().to_csv(folder / "sessions.csv", index=False)
    (file := folder / "study.toml").write_text(f'files = ["sessions.csv"]\n{keys}')
    return file


@pytest.mark.slow
def test_two_games_are_compared_on_one_scale(tmp_path):
    games = ["--game", game_file(LOPSIDED, tmp_path), "--game", game_file(SAFE, tmp_path)]
    result = power(f"ewa --beta 0.02 --matching random-pairs {ONE_DESIGN} --out", tmp_path / "out", *games)
    assert "lopsided against safe" in result.stdout and "standardised L1" in result.stdout
    assert "nan" not in result.stdout
    row = pd.read_csv(tmp_path / "out/power.csv").iloc[0]
    assert list(row[["game_first", "game_second", "matching", "beta"]]) == [
        "lopsided",
        "safe",
        "random-pairs",
        0.02,
    ]


def test_one_game_is_compared_with_the_usual_one_or_asks_for_another(tmp_path):
    file = game_file(FIVE, tmp_path)
    result = as_json(f"ewa --a 3 {ONE_DESIGN} --game", file)
    assert [game["payoffs"] for game in result["games"]] == [g.payoffs.tolist() for g in (Game.rps(3), FIVE)]
    for options in ("ewa --game", "ewa --a 2,4 --game"):
        refused = power(options, file)
        assert refused.exit_code == 2 and "Give --game twice" in refused.stderr


@pytest.mark.slow
def test_a_model_that_ignores_payoffs_says_so_and_its_shares_are_columns(tmp_path):
    result = power(f"2-response-types --matching fixed-pairs {ONE_DESIGN} --out", tmp_path)
    assert "predicts no difference" in result.stdout and "over " not in result.stdout
    assert set(pd.read_csv(tmp_path / "power.csv")["share type 1"]) == {0.7}


@pytest.mark.slow
def test_a_users_model_is_fitted_to_people_who_played_a_computer(tmp_path):
    truth = Setting(MY_MODEL, Game.rps(3, 0, -1), rounds=80, matching="computer", rate=0.5)
    study = study_file(
        [truth, truth], 30, tmp_path, 'design = "computer"\ntie = 0\nloss = -1', feedback=["x", "y"]
    )
    result = as_json(f"{SMALL} --fit", study, MY_MODEL)
    assert result["parameters"] == pytest.approx({"rate": 0.5, "beta": 1}, abs=0.12) and result["a"] == [3, 6]
    assert all(
        words in " ".join(result["notes"]) for words in ("maximum likelihood", "own bots are not simulated")
    )
    row = next(row for row in result["power"] if row["rounds"] == 80)
    assert (row["measure"], row["players"], row["participants"]) == ("repeat rate", 1, 8)
    assert row["payment_first"] == pytest.approx(0.8 * (3 - 1) / 3, abs=4 * row["payment_se"])
    assert "rock,paper" in " ".join(as_json(f"{SMALL} --bot rock,paper --fit", study, MY_MODEL)["notes"])


def test_pairs_are_fitted_by_likelihood_and_planned_in_pairs(tmp_path):
    study = study_file(Setting("ewa", players=6, rounds=40, matching="random-pairs"), 6, tmp_path)
    result = as_json(f"logit {SMALL} --rounds 40 --fit", study)
    assert {(row["players"], row["matching"]) for row in result["power"]} == {
        (n, "random-pairs") for n in (4, 6, 12)
    }
    assert "--matching fixed-pairs" in " ".join(result["notes"])


@pytest.mark.slow
def test_a_study_of_one_matrix_game_is_fitted_in_it_and_needs_a_second(tmp_path):
    keys = game_file(LOPSIDED, tmp_path).read_text()
    study = study_file(Setting("rlf2-exp", LOPSIDED, 6, 20, w=0.002), 4, tmp_path, keys)
    refused = power(f"rlf2-exp {SMALL} --fit", study)
    assert refused.exit_code == 2 and "--game FILE" in refused.stderr
    result = as_json(f"rlf2-exp {SMALL} --fit", study, "--game", game_file(SAFE, tmp_path))
    assert (result["power"][0]["game_first"], result["power"][0]["game_second"]) == ("lopsided", "safe")
    assert "simulated moments" in " ".join(result["notes"])


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ("", "Name a model"),
        ("rlf2-exp --floor 2", "no parameter floor"),
        ("rlf2-exp --fit printed --w 1", "Leave out either"),
        ("rlf2-exp --feedback payoff", "needs --fit"),
        ("--fit printed", "'frequency' and 'payoff'"),
        ("--fit printed --feedback other", "Choose one"),
        ("--fit absent.csv", "absent.csv"),
        ("ewa --second-bot rock --a 2,4", "bot alone"),
        ("ewa --measure win-rate", "needs a computer"),
        ("ewa --fit printed --set phi=1", "Leave out either"),
        ("ewa --set a=3", "as --a"),
        ("ewa --bot random --players 6", "one person"),
        ("ewa --matching fixed-pairs --players 5", "even number"),
        ("conditional-response", "no period has a single win"),
        ("nash --a 2", "two win payoffs"),
        ("nash --a 2,-1", "a must be"),
        ("nash --sessions 1", "sessions must be"),
        ("nash --players six", "not a valid integer"),
        ("nash --target 80", "target must be"),
        ("nash --sessions 10000 --experiments 100000", "limit"),
    ],
)
def test_mistakes_get_one_message_and_write_nothing(options, cure, tmp_path):
    result = power(f"{options} --out", tmp_path / "out")
    assert result.exit_code == 2 and cure in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_cluster_gives_the_same_plan():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        remote = as_json(f"{ONE_DESIGN} --scheduler", cluster.scheduler_address, MY_MODEL)
    assert remote == as_json(ONE_DESIGN, MY_MODEL)
