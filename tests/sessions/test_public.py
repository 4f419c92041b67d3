from itertools import combinations

import numpy as np
import pytest

from rpslab.errors import InputError
from rpslab.game import steps_ahead
from rpslab.sessions.load import load_study
from rpslab.sessions.locate import prepared_public_studies
from rpslab.sessions.public import WANG_FIRST_GROUPS, wang_as_distributed, wang_table
from rpslab.states import count_choices, turning_angle


def responses(study):
    """(outcome, move) counts."""
    outcome = steps_ahead(study.choices, study.opponents)[:, :-1]
    move = steps_ahead(study.choices[:, 1:], study.choices[:, :-1])
    return np.array([[((outcome == o) & (move == m)).sum() for m in range(3)] for o in range(3)])


def test_only_the_inferred_groups_are_closed(public_data):
    content = (public_data / "WXZ2014.rda").read_bytes()
    table = wang_table(content).sort_values(["id", "period"])
    own, other = (
        table[name].map("rps".index).to_numpy(int).reshape(6, 12, 300) for name in ("choice", "other.choice")
    )
    surplus = np.eye(9, dtype=int)[3 * own + other] - np.eye(9, dtype=int)[3 * other + own]
    for dozen, positions in zip(surplus, WANG_FIRST_GROUPS, strict=True):
        first = tuple(position - 1 for position in positions)
        closed = {
            six: (~dozen[list(six)].sum(axis=0).any(axis=-1)).sum() for six in combinations(range(12), 6)
        }
        assert closed.pop(first) == closed.pop(tuple(sorted(set(range(12)) - set(first)))) == 300
        assert max(closed.values()) <= 75


def test_wang(public_data):
    study = load_study("wang2014")
    assert (study.choices.shape, study.design, study.basis) == ((12, 300, 6), "pairs", "real")
    np.testing.assert_array_equal(study.states, count_choices(study.opponents))
    assert responses(study)[1].tolist() == [3765, 1613, 1770]
    turns = turning_angle(study.states[:, :-1], study.states[:, 1:])
    assert turns.mean() / (2 * np.pi) == pytest.approx(0.027003, abs=1e-6)
    assert sum("inferred" in note for note in study.notes) == 3
    np.testing.assert_array_equal(responses(wang_as_distributed()), responses(study)[[0, 2, 1]][:, [0, 2, 1]])


@pytest.mark.slow
def test_brockbank(public_data):
    study = load_study("brockbank2024")
    assert (study.choices.shape, study.design, study.tie, study.loss) == ((192, 300, 1), "computer", 0, -1)
    assert study.states.sum() == 57_526 - 92
    assert responses(study)[1].tolist() == [8378, 6755, 6087]
    assert study.labels["session"].tolist() == [str(number) for number in range(1, 193)]
    assert len(list(study.treatments())) == 8


def test_absent_or_altered_files(tmp_path, monkeypatch):
    monkeypatch.setenv("RPSLAB_DATA", str(tmp_path))
    assert prepared_public_studies() == []
    with pytest.raises(InputError, match="rpslab data"):
        load_study("wang2014")
    (tmp_path / "WXZ2014.rda").write_text("something else")
    with pytest.raises(InputError, match="SHA-256"):
        load_study("wang2014")
