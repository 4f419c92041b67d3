"""The chapter on fits, on designs that strain it."""

import pytest

import rpslab
from rpslab.exhibits import fits
from rpslab.report.exhibit import Picture
from tests.designs import DESIGNS, GAME_DESIGNS
from tests.said import words

SOME = {name: DESIGNS[name] for name in ("one session", "one period", "nobody moves", "pairs", "computer")}
SOME["no equilibrium named"] = GAME_DESIGNS["no equilibrium named"]
LEFT_OUT = {
    ("one period", "fit_behaviour"): "no responses to compare",
    ("no equilibrium named", "habits"): "several symmetric equilibria",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SOME)
def test_every_exhibit_is_drawn_or_says_why_not(name):
    comparison = rpslab.fit(SOME[name](), ["mixed", "nash+repeat"], by_treatment=True)
    for definition in fits.fit_ranking, fits.fit_tables, fits.habits, fits.fit_behaviour:
        exhibit = definition(comparison)
        reason = LEFT_OUT.get((name, definition.name))
        assert reason in str(exhibit.left_out) if reason else exhibit.parts and not exhibit.left_out
        assert "nan" not in words(exhibit)
        for part in exhibit.parts:
            if isinstance(part, Picture):
                part.marked().draw_without_rendering()


@pytest.mark.parametrize(
    ("model", "said"), [("nash", "No habit is followed"), ("repeat", "do again what they have done before")]
)
def test_a_habit_is_claimed_only_if_there_is_one(model, said):
    found = words(fits.habits(rpslab.fit(rpslab.simulate(model, runs=6, rounds=40), "nash")))
    assert said in found
    assert "People" not in found and "what has paid" not in found
