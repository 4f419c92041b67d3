"""Invented matches, and the check that a study holds exactly them."""

import numpy as np
import pandas as pd

NAMES = np.array(["rock", "paper", "scissors"])
#: (match, round): the first and the second player's choices.
FIRST = np.array([[0, 0, 2, 1, 1], [1, 2, 2, 0, 1], [2, 1, 0, 0, 2]])
SECOND = np.array([[2, 1, 2, 0, 2], [0, 0, 1, 0, 2], [2, 2, 1, 2, 0]])
TIMES = 400 + 10 * np.arange(15).reshape(3, 5)
BEATS = {("rock", "scissors"), ("paper", "rock"), ("scissors", "paper")}


def outcome(own, other):
    return "tie" if own == other else "win" if (own, other) in BEATS else "loss"


def solo():
    """The plain table of the first players, each against a computer."""
    match, period = np.indices(FIRST.shape).reshape(2, -1) + 1
    columns = {"session": match, "period": period, "subject": 1, "a": 2, "response_ms": TIMES.ravel()}
    table = pd.DataFrame(columns).assign(choice=NAMES[FIRST.ravel()], opponent_choice=NAMES[SECOND.ravel()])
    return table.assign(outcome=list(map(outcome, table["choice"], table["opponent_choice"])))


def by_round(**families):
    columns = {name.format(n + 1): values[:, n] for name, values in families.items() for n in range(5)}
    return pd.DataFrame(columns)


def assert_solo(study, times=False):
    assert study.design == "computer"
    assert (study.choices[..., 0].tolist(), study.opponents[..., 0].tolist()) == (
        FIRST.tolist(),
        SECOND.tolist(),
    )
    assert study.labels["session"].nunique() == 3
    if times:
        assert study.to_frame()["response_ms"].tolist() == TIMES.ravel().tolist()


def assert_pairs(study):
    assert study.design == "pairs"
    assert study.choices.tolist() == np.stack([FIRST, SECOND], -1).tolist()
    assert study.opponents.tolist() == np.stack([SECOND, FIRST], -1).tolist()
    assert study.labels["session"].nunique() == 3
