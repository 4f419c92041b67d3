"""What a study's report says, for designs whose answer is known."""

import numpy as np
import pytest

from rpslab.exhibits.conditions import answer, differences, methods, time
from rpslab.report.exhibit import Picture, Table
from tests.said import words

X, Y = {"feedback": "x"}, {"feedback": "y"}


def winning(rows, when):
    """The computer loses every second round in which `when` holds."""
    lost = np.array(list("SRP"))[rows["own"]]
    return rows.assign(
        opponent_choice=np.where(when & (rows["period"] % 2 == 0), lost, rows["opponent_choice"])
    )


def test_the_opening_says_what_differed_which_way_and_by_how_much(trials, read):
    rows = trials([[X, Y]] * 8)
    opening = answer.figure_conditions(read(winning(rows, rows["feedback"] == "y")))
    won = (rows["outcome"] == 1) | ((rows["feedback"] == "y") & (rows["period"] % 2 == 0))
    x, y = 100 * won.groupby(rows["feedback"]).mean()
    assert words(opening).startswith("**The two conditions differed in win rate")
    assert (
        f"Win rate was {y:.1f}% in “y” and {x:.1f}% in “x”, a difference of {y - x:.1f} percentage"
        in words(opening)
    )
    assert "met them in the same order" in words(opening)
    assert all(part.opening for part in opening.parts) and isinstance(opening.parts[-1], Picture)


def test_a_payoff_that_the_rules_set_is_no_finding(trials, read):
    assert "No two conditions clearly differed" in words(
        answer.figure_conditions(read(trials([[{"a": 2}, {"a": 50}]] * 6)))
    )


def test_a_factor_is_named_with_its_direction(trials, read):
    rows = trials([[{"bot": bot, "stakes": stakes} for bot in ("hard", "weak") for stakes in (1, 5)]] * 6)
    study = read(winning(rows, rows["bot"] == "weak"), 'factors = ["bot", "stakes"]')
    opening = words(answer.figure_conditions(study))
    assert "Win rate was higher with “bot = weak” than with “bot = hard”" in opening
    assert "No effect was detected of the factor “stakes” or the interaction" in opening
    assert "by 6 people" in words(methods.methods(study))
    assert "“bot” (hard and weak) varied within participants" in words(methods.methods(study))


def test_one_condition_is_compared_with_nash_play(trials, read):
    rows = trials([[X]] * 8)
    rows = winning(rows, True).assign(response_ms=rows["response_ms"] + 10 * rows["period"])
    study = read(rows)
    assert "where Nash players would average 33.3%" in words(answer.figure_conditions(study))
    assert "response time rose by" in words(time.trends(study))


@pytest.mark.slow_except("2")
@pytest.mark.parametrize("periods", [1, 2, 12])
def test_every_table_is_made_of_few_rounds_and_holds_no_covariate(trials, read, periods):
    rows = trials([[X], [Y]] * 5, periods).assign(
        town=lambda t: np.where(t["session"] % 3, "zzyzx", "qwghlm")
    )
    study = read(rows, 'covariates = ["town"]')
    for make in (
        differences.comparisons,
        differences.condition_means,
        time.slowing,
        methods.methods,
        methods.manuscript_tables,
    ):
        made = make(study)
        tables = [part for part in made.parts if isinstance(part, Table)]
        text = words(made) + "".join(each.rows.to_csv() + each.for_readers().to_csv() for each in tables)
        assert text or make is time.slowing  # which needs a period after a win and one after a loss
        assert "zzyzx" not in text and "qwghlm" not in text
