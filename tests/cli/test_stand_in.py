"""The stand-in's file, through the commands that anybody would run on it."""

import pandas as pd
import pytest

import rpslab
from rpslab.papers.hoffman2015.stand_in import stand_in
from rpslab.paths import DATA
from rpslab.report.chapter import Chapter
from tests.commands import invoke

SAID = "built to match"


def printed(name):
    table = pd.read_csv(DATA / "hoffman2015" / f"{name}.csv", dtype=str)
    return table.astype({"a": float} | ({"row": int} if "row" in table else {}))


def rounds_to(value, text):
    text = text.rstrip("*")
    return abs(value - float(text)) <= 0.5 * 10 ** -max(2, len(text.partition(".")[2])) + 1e-9


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    Chapter(folder).save_sessions("stand_in", stand_in())
    return folder / "stand_in.csv"


@pytest.fixture(scope="module")
def tables(file):
    assert SAID in invoke("analyse", file, "--out", file.parent / "out").output
    return {path.stem: pd.read_csv(path) for path in file.parent.glob("out/tables/*.csv")}


def test_analyse_gives_the_printed_distances(tables):
    theirs = printed("table_s1").replace(".03.7", ".0337")
    for metric in ("l1", "l2", "likelihood"):
        assert all(map(rounds_to, tables["table_s1"][metric], theirs[metric]))
        assert (tables["table_s1"][f"{metric}_side"] != 0).tolist() == theirs[metric].str.endswith(
            "*"
        ).tolist()
    bars = pd.concat(tables[name].query("pooled") for name in ("after_centre", "last_half"))
    assert list(map(rounds_to, bars["l1"], printed("figures_s1_s2")["l1"])) == [True] * 12


def test_analyse_gives_the_printed_regressions(tables):
    ours = pd.concat(tables[f"table_{name}"].assign(table=name) for name in ("s2", "s3", "s4"))
    theirs = printed("tables_s2_to_s4").replace({"n": {"5171": "5172"}, "r2": {".001": ".01"}})
    cells = theirs.merge(ours, on=["table", "feedback", "a", "row", "term"], suffixes=("_printed", ""))
    assert len(cells) == 48
    for cell in cells.itertuples():
        assert rounds_to(cell.estimate, cell.estimate_printed)
        assert sum(cell.p < level for level in (0.1, 0.05, 0.01)) == cell.estimate_printed.count("*")
        assert cell.n == int(cell.n_printed)
        assert cell.table != "s4" or rounds_to(cell.r2, cell.r2_printed)


def test_every_table_is_marked_and_has_only_the_papers_tests(tables):
    assert not tables.keys() & {"cycling", "exploitability", "carry_over", "shares_and_repeats"}
    for name, table in tables.items():
        if name != "nash_intervals":
            assert table["caveat"].str.contains(SAID).all()
            tests = table.filter(regex=r"^p($|_)|_p$").dropna(axis=1, how="all")
            assert set(tests) <= {"p", "p_mann_whitney", "p_welch"}
    sizes = [len(tables[name]) for name in ("treatment_tests", "last_half_tests", "pooled_regressions")]
    assert sizes == [10, 2, 5]


def test_other_simulated_sessions_keep_the_clean_rule_and_their_plain_mark(file, tmp_path):
    table = pd.read_csv(file).drop(columns="built_to_match")
    table.assign(session=table["session"].str[-2:]).to_csv(tmp_path / "other.csv", index=False)
    other = rpslab.load_study(tmp_path / "other.csv")
    result = rpslab.table(other, "table_s2")
    assert set(result.query("row == 1")["n"]) == {5 * 99 * 12}
    assert result["p_jackknife"].notna().all()
    assert "caveat" not in result
    assert rpslab.figure(other, "figure_s2").texts[-1].get_text() == "simulated, not people's data"


def test_pictures_say_what_it_is(file, tmp_path):
    study = rpslab.load_study(file)
    assert SAID in rpslab.figure(study, "figure_s2").texts[-1].get_text()
    assert SAID in invoke("animate", file, "--session", "stand-in-01", "--out", tmp_path).output
    assert f"<i>simulated and {SAID}" in (tmp_path / "session-stand-in-01.html").read_text(encoding="utf-8")


def test_a_notebook_cannot_word_the_mark_away(tmp_path):
    from matplotlib.figure import Figure

    chapter, figure, bases = Chapter(tmp_path), Figure((3, 1)), ("theory", stand_in().basis)
    figure.subplots()
    chapter.figure("picture", figure, "", bases, simulated="models are simulated")
    chapter.save_table("numbers", pd.DataFrame({"x": [1]}), bases)
    assert SAID in figure.texts[0].get_text()
    assert [SAID in path.read_text(encoding="utf-8") for path in tmp_path.glob("tables/*")] == [True, True]


@pytest.mark.parametrize(
    "command",
    [["fit"], ["power", "--feedback", "payoff", "--fit"], ["report", "--chapter", "14_fits"]],
    ids=lambda command: command[0],
)
def test_no_model_is_fitted_to_it(file, tmp_path, command):
    result = invoke(*command, file, "--out", tmp_path)
    assert result.exit_code == 2
    assert SAID in result.output


@pytest.mark.slow_except("stripped0")
@pytest.mark.parametrize("stripped", [[], ["simulated", "built_to_match"], ["simulated", "session"]])
def test_it_is_refused_as_the_original(file, tmp_path, stripped):
    table = pd.read_csv(file)
    table = table.drop(columns=stripped).assign(
        session=table["session"].str[-2:] if "session" in stripped else table["session"]
    )
    table.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "study.toml").write_text('files = ["data.csv"]\noriginal = true\n')
    result = invoke("check", tmp_path / "study.toml")
    assert result.exit_code == 2
    assert SAID in result.output
