"""What keyboards and spreadsheets of other countries make of numbers."""

import pytest

from tests.sessions.matches import assert_solo, solo


@pytest.mark.slow_except("1.400-812,5", "1,400-812.5")
@pytest.mark.parametrize("others", ["812", "812,5", "812.5"])
@pytest.mark.parametrize("typed", ["1.400", "1,400"])
def test_a_thousands_separator_is_never_read_as_a_millisecond(load, refusal, typed, others):
    table = solo().assign(response_ms=[others, typed, *[others] * 13])
    assert f'row 3: `response_ms` is "{typed}"' in refusal(table, "[columns]\nresponse_ms = 'response_ms'")
    study = load(table)
    assert not study.has_times
    assert "response_ms" in study.reading["Worth a second look"][0]


def test_a_fine_clock_may_log_a_key_that_was_already_down(load):
    study = load(solo().assign(response_ms=["12.345", *["812.345"] * 14]))
    assert study.response_ms[0, :2, 0].tolist() == pytest.approx([12.345, 812.345])


def test_half_a_millisecond_is_no_response_time(load):
    study = load(solo().assign(response_ms=[0.5, *[800] * 14]))
    assert study.to_frame()["response_ms"].dropna().tolist() == [800] * 14


@pytest.mark.parametrize(
    ("column", "right", "wrong"), [("response_ms", 800, 1.4), ("response_seconds", 0.8, 1400)]
)
def test_one_persons_times_in_another_unit_are_left_out(load, column, right, wrong):
    study = load(
        solo().assign(response_ms=[wrong] * 5 + [right] * 10), f"[columns]\n{column} = 'response_ms'"
    )
    assert study.to_frame()["response_ms"].dropna().tolist() == [800] * 10
    assert study.reading["Worth a second look"][0].startswith("5 response times are not used")


def test_full_width_digits_do_not_split_a_label(load):
    table = solo().astype({"session": str, "subject": str})
    table.loc[1, "session"] = table.loc[7, "subject"] = "\uff11"
    assert_solo(load(table))
    table.loc[:4, "session"] = "\uff11"
    assert "\uff11" in set(load(table).labels["session"])
