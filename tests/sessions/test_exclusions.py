import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from rpslab.sessions.exclusions import without_exclusions
from rpslab.sessions.locate import matching
from rpslab.sessions.reading import LEFT_OUT, Reading
from rpslab.sessions.study_file import StudyFile

LABELS = {"file": ["raw/a.csv", "raw/b.csv"], "session": ["x", "y", "z"], "subject": ["1", "2", "3"]}
ROWS = pd.MultiIndex.from_product([*LABELS.values(), ["1", "2", "3"]], names=[*LABELS, "period"]).to_frame(
    index=False
)
# None names subject 1, so some rows always remain.
RULES = st.fixed_dictionaries(
    {"subject": st.lists(st.sampled_from(["2", "3"]), min_size=1)},
    optional={
        "file": st.sampled_from([["b.csv"], ["raw/b*"], ["*b.csv", "raw/b.csv"]]),
        "session": st.lists(st.sampled_from(LABELS["session"]), min_size=1),
        "periods": st.sampled_from([(1, 1), (2, 9)]),
    },
)


def meets(row, rule):
    first, last = rule.get("periods", (1, 3))
    return (
        row.subject in rule["subject"]
        and row.session in rule.get("session", row.session)
        and ("file" not in rule or row.file == "raw/b.csv")
        and first <= int(row.period) <= last
    )


@given(st.lists(RULES, min_size=1, max_size=4))
def test_a_row_is_left_out_once_if_it_meets_all_of_any_rule(rules):
    plan, reading = StudyFile(files=["."], exclude=[rule | {"reason": "why"} for rule in rules]), Reading("s")
    left = without_exclusions(ROWS.astype("category"), plan, reading, anonymous=False)
    expected = [row.Index for row in ROWS.itertuples() if not any(meets(row, rule) for rule in rules)]
    assert left.index.tolist() == expected
    assert sum(int(said.split()[0]) for said in reading.sections()[LEFT_OUT]) == len(ROWS) - len(expected)


def test_files_outside_the_studys_folder_are_named_by_what_tells_them_apart(tmp_path):
    for name in ("mon/a.csv", "mon/b.csv", "tue/a.csv", "study/b.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = matching(tmp_path / "study" / "study.toml", ["../mon/*", "../tue/*", "b.csv"])
    assert list(found) == ["mon/a.csv", "mon/b.csv", "tue/a.csv", "b.csv"]
