import pandas as pd
import pytest

from rpslab.errors import InputError
from rpslab.models import simulate
from rpslab.models.setting import Setting
from rpslab.models.sweep import grid, sweep

SETTINGS = grid(Setting("rlf2-exp"), {"w": [0.01, 0.1], "a": [1.1, 2, 4]})


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RPSLAB_CACHE", str(tmp_path))
    return tmp_path


def watch(monkeypatch, interrupt_at=None):
    """The settings that the kernel plays from now on."""
    from rpslab.models.play_kernel import play

    played = []

    def watching(setting, *rest, **options):
        if setting == interrupt_at:
            raise KeyboardInterrupt
        played.append(setting)
        return play(setting, *rest, **options)

    monkeypatch.setattr("rpslab.models.outcomes.play", watching)
    return played


def test_each_row_is_the_mean_distance_of_its_setting():
    settings = [*grid(Setting("nash"), {"model": ["rlf1-linear", "wright-fisher"], "players": [3, 5]})] * 2
    table = sweep(settings, 100, seed=2)
    expected = [simulate.mean_distance(setting, 100, 2) for setting in settings]
    assert list(table[["mean_distance", "se"]].itertuples(index=False)) == expected
    assert table["runs"].tolist() == [100, 100, 0, 0] * 2
    assert table["floor"].isna().tolist() == [False, False, True, True] * 2
    assert "w" not in table


def test_an_interrupted_sweep_resumes(monkeypatch):
    watch(monkeypatch, interrupt_at=SETTINGS[4])
    with pytest.raises(KeyboardInterrupt):
        sweep(SETTINGS, 100, workers=1)
    played = watch(monkeypatch)
    table = sweep(SETTINGS, 100, workers=1)
    assert played == SETTINGS[4:]
    assert table["mean_distance"].tolist() == [simulate.mean_distance(s, 100)[0] for s in SETTINGS]


@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:-3], lambda old: old[:-5] + b"12345"])
def test_a_damaged_entry_alone_is_recomputed(cache, monkeypatch, damage):
    first = sweep(SETTINGS, 100)
    entry = next(cache.glob("results/*/*"))
    entry.write_bytes(damage(entry.read_bytes()))
    played = watch(monkeypatch)
    pd.testing.assert_frame_equal(sweep(SETTINGS, 100), first)
    assert len(played) == 1


def test_another_seed_or_size_is_not_served_from_the_cache():
    means = {sweep(SETTINGS[:1], runs, seed)["mean_distance"][0] for runs in (100, 101) for seed in (0, 1)}
    assert len(means) == 4


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"floor": [1]}, "no parameter 'floor'"),
        ({"a": []}, "not 0"),
        ({"a": range(999), "w": range(999)}, "100,000"),
    ],
)
def test_a_senseless_grid_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        grid(Setting("rlf2-exp"), values)
