import io
import unicodedata
import zipfile

import openpyxl
import pandas as pd
import pytest

from tests.sessions.writers import assert_same, said, sessions

TABLE = sessions().assign(feedback="fréquence")
TEXT = TABLE.to_csv(index=False, lineterminator="\n")
LINES = TEXT.splitlines()


def lines(*rows):
    return "\n".join(rows) + "\n"


@pytest.mark.parametrize(
    "content",
    [
        TABLE.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
        TABLE.to_csv(index=False, sep="\t", lineterminator="\r\n").encode("utf-16"),
        TABLE.to_csv(index=True, quoting=1),
        TEXT.encode("utf-8-sig"),
        unicodedata.normalize("NFD", TEXT),
        TEXT.replace("\n", "\r"),
        TEXT.replace(",", " , ").rstrip(),
        TEXT.replace("rock", "R").replace("paper", "PAPER"),
        lines(
            "sep=,", "Spring, 2020", "", LINES[0].upper(), "", *LINES[1:5], "   ", *LINES[5:], ",,,,,,", ""
        ),
        TABLE.astype({"period": float, "subject": float}).to_csv(index=False),
        TABLE.assign(remark='two\nlines, "quoted"').to_csv(index=False),
    ],
    ids=range(11),
)
def test_files_as_people_save_them(load, plain_study, content):
    assert_same(load(content), plain_study)


def test_rows_are_numbered_as_a_spreadsheet_shows_them(refusal):
    bad = LINES[1].replace(TABLE["choice"][0], "lizard")
    text = lines(
        '"A title\nover two lines"', "", LINES[0], LINES[2].replace("fréquence", '"x\ny"'), "", " ", bad
    )
    assert refusal(text).startswith('data.csv, row 7: `choice` is "lizard"')
    assert refusal(lines("Title", "", LINES[0], "", " ", LINES[1], "s1,2")).startswith("data.csv, row 7:")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "data.csv is empty"),
        (b"\xef\xbb\xbf", "data.csv holds no table"),
        (LINES[0], "data.csv has a header but no rows"),
        (lines(LINES[0], ",,,,,,"), "data.csv has a header but no rows"),
        (TEXT[:-15], "row 45: the header has 7 cells and this row 5. The file is truncated"),
        (TEXT.replace("1.1", "1,1"), "row 2: the header has 7 cells and this row 8"),
        (TEXT.replace("payoff", "choice"), "columns 4 and 7 are both called `choice`"),
        (TEXT.replace("period", "round"), "no column `period`. Is `round` the period?"),
        (TABLE.drop(columns="a"), "as in `a = 2`"),
        (TEXT.replace("s1,1,", 's1,"1,000",'), "decimals or thousands"),
        (TEXT.replace("s1,1,", "s1,1.5,"), "row 2 (and 3 more rows): `period` is"),
        (TEXT + TEXT, 'row 46: `period` is "period", which is not a number'),
        (TEXT.replace("s1,1,2,", ",1,2,"), "row 3: there is a choice but no session"),
        (TEXT.replace("s1,1,2,", "s1,,2,"), "row 3: there is a choice but no period"),
        (TEXT + LINES[3], "row 46: a duplicate of data.csv, row 4"),
        (bytes(range(256)) * 9, "data.csv"),
    ],
    ids=range(16),
)
def test_bad_tables(refusal, content, words):
    assert words in refusal(content)


@pytest.mark.parametrize(
    ("name", "method"), [("d.xlsx", "to_excel"), ("d.dta", "to_stata"), ("d.parquet", "to_parquet")]
)
def test_truncated_binary_files(refusal, name, method):
    file = io.BytesIO()
    getattr(sessions(), method)(file)
    assert f"{name} cannot be read" in refusal({name: file.getvalue()[:-200]})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("error", ["#N/A", "#REF!"])
def test_a_failed_formula_is_not_a_missing_choice(load, plain_study, refusal, error):
    def workbook(table):
        table.to_excel(file := io.BytesIO(), index=False)
        return {"d.xlsx": file.getvalue()}

    failed = TABLE.assign(choice=TABLE["choice"].mask(TABLE.index == 1, error))
    for files in (failed, workbook(failed)):
        assert f'row 3: `choice` is "{error}"' in refusal(files)
    assert load(workbook(failed), f'[choices]\n"{error}" = "missing"').choices[0, 0, 1] == -1
    assert_same(load(workbook(TABLE.assign(remark=error))), plain_study)


def test_a_constant_that_was_added_under_columns(refusal):
    assert "move it above the first [heading]" in refusal(TABLE.drop(columns="a"), "[columns]\na = 2")


def test_worksheets(load, plain_study, refusal):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as workbook:
        pd.DataFrame({"about": ["Spring"]}).to_excel(workbook, sheet_name="Notes")
        for session, rows in TABLE.groupby("session"):
            rows.to_excel(workbook, sheet_name=session, index=False)
    files = {"d.xlsx": file.getvalue()}
    assert "the sheets s1 and s2 all have the column of choices" in refusal(files)
    assert "has no sheet s3" in refusal(files, 'sheet = "s3"')
    assert "d.xlsx, sheet s2, row 2:" in refusal(files, 'sheet = ["s1", "s2"]\na = 1.1')
    assert_same(load(files, 'sheet = ["s1", "s2"]'), plain_study)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["Häufigkeit", "Boë Gâmé-Nuçsînâ", "£5 – €6", "ÅÄÖ"])
def test_labels_keep_their_accents(load, label, encoding):
    assert load(TABLE.assign(feedback=label).to_csv().encode(encoding)).labels["feedback"][0] == label


def test_a_stated_encoding(load):
    table = TABLE.assign(feedback="æøå")
    assert load(table.to_csv().encode("cp850"), 'encoding = "cp850"').labels["feedback"][0] == "æøå"


@pytest.mark.slow_except("*cp1251*")
@pytest.mark.parametrize("keys", ["", 'encoding = "cp1251"'])
@pytest.mark.parametrize("note", ["", "遅刻", "é", "да"])
def test_valid_utf_8_is_always_utf_8(load, note, keys):
    study = load(TABLE.assign(feedback="€5", note=note), keys)
    assert set(study.labels["feedback"]) == {"€5"}
    assert "code page" not in said(study)


@pytest.mark.slow_except("plain-*")
@pytest.mark.parametrize(
    ("written", "stated"),
    [
        ("utf-16le", "utf-16le"),
        ("utf-16be", "utf-16be"),
        ("utf-16", "utf-16"),
        ("cp932", "cp932"),
        ("utf-8-sig", "utf-8-sig"),
        ("iso2022_jp", "iso2022_jp"),
    ],
)
@pytest.mark.parametrize("label", ["plain", "頻度"])
def test_stated_encodings_that_could_pass_for_another(load, label, written, stated):
    content = TABLE.assign(feedback=label).to_csv().encode(written)
    assert load(content, f'encoding = "{stated}"').labels["feedback"][0] == label


def test_an_assumed_code_page_is_named_and_no_other_is_guessed(load, refusal, tmp_path):
    assert "1 file is not UTF-8 (data.csv), so the code page Windows-1252" in said(
        load(TEXT.encode("cp1252"))
    )
    assert "code page" not in said(load(TEXT.encode("cp1252"), 'encoding = "cp1252"'))
    assert "is not text in utf-8" in refusal(TEXT.encode("cp1252"), 'encoding = "utf-8"')
    assert "give its encoding" in refusal(TEXT.replace("fréquence", "頻度、利得。").encode("cp932"))
    study = load({"s.toml": 'title = "Été"\nfiles = "d.csv"'.encode("cp1252"), "d.csv": TEXT})
    assert study.title == "Été" and "The study file is not UTF-8" in said(study)


def with_cell(cell, xml, table=TABLE):
    """A workbook in which one cell's attributes and content are `xml`."""
    table.to_excel(file := io.BytesIO(), index=False, engine="openpyxl")
    book = openpyxl.load_workbook(file)
    book.active[cell] = 987654
    book.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b't="n"><v>987654</v>', xml.encode()))
    return {"d.xlsx": changed.getvalue()}


@pytest.mark.slow_except("D3-*", "*-><f>Z1</f>")
@pytest.mark.parametrize("xml", ["><f>Z1</f><v/>", "><f>Z1</f>", 't="str"><f>Z1</f>', "><f>Z1</f><v>0</v>"])
@pytest.mark.parametrize(
    ("cell", "name"), [("D3", "choice"), ("A3", "session"), ("F3", "feedback"), ("D46", "choice")]
)
def test_a_formula_that_was_never_worked_out(refusal, cell, name, xml):
    assert f"d.xlsx, row {cell[1:]}: `{name}` is a formula with no stored value" in refusal(
        with_cell(cell, xml)
    )


def test_formulas_that_do_no_harm(load, plain_study):
    worked_out = f't="str"><f>Z1</f><v>{TABLE["choice"][1]}</v>'
    for cell, xml in (("D3", worked_out), ("G3", "><f>Z1</f><v/>"), ("K3", "><f>Z1</f><v/>")):
        assert_same(load(with_cell(cell, xml)), plain_study)
    assert load(with_cell("D3", 't="str"><f>""</f><v></v>')).choices[0, 0, 1] == -1


def test_an_error_is_no_label_and_picks_no_rows(refusal):
    assert '`session` is "#REF!", a formula\'s error' in refusal(with_cell("A3", 't="e"><v>#REF!</v>'))
    files = with_cell("H3", 't="e"><v>#N/A</v>', TABLE.assign(task="rps"))
    assert '`task` is "#N/A"' in refusal(files, '[only]\ntask = "rps"')


def ods(choice):
    def row(*cells):
        plain = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return (
            f"<table:table-row>{''.join(c if '<' in c else plain.format(c) for c in cells)}</table:table-row>"
        )

    ones = '<table:table-cell office:value-type="float" office:value="1" table:number-columns-repeated="2"/>'
    gap = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    rows = row("session", "period", "subject", "a", "choice") + gap + row(ones, "1", "2", "R")
    rows += row(ones, "2", "2", "P") + row(
        ones, "3", "2", f'<table:table-cell table:formula="of:=[.Z1]" {choice}</table:table-cell>'
    )
    spaces = [
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    ]
    spaces.append('xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"')
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return {"d.ods": file.getvalue()}


def test_formulas_in_opendocument(load, refusal):
    error = 'office:value-type="string" office:string-value="" calcext:value-type="error"><text:p>#DIV/0!</text:p>'
    assert 'row 6: `choice` is "#DIV/0!"' in refusal(ods(error))
    assert "row 6: `choice` is a formula with no stored value" in refusal(ods(">"))
    assert load(ods('office:value-type="string"><text:p>S</text:p>')).choices.ravel().tolist() == [0, 1, 2]
    assert load(ods("><text:p/>")).choices.ravel().tolist() == [0, 1]


def stata(table, **labels):
    table.to_stata(file := io.BytesIO(), write_index=False, version=118, value_labels=labels)
    return {"d.dta": file.getvalue()}


def test_stata_labels_that_are_shared_or_partial(load):
    codes = TABLE["choice"].map({"rock": 1, "paper": 2, "scissors": 3})
    table = TABLE.assign(choice=[8, 9, *codes[2:]], session=TABLE["session"].str[1].astype(int))
    labels = {1: "rock", 2: "paper", 3: "scissors", 8: "NA", 9: "NA"}
    study = load(stata(table, choice=labels, period={1: "first"}, session={1: "lab", 2: "lab"}))
    assert_same(study, load(table.assign(choice=["", "", *TABLE["choice"][2:]])))


def test_periods_that_stata_encoded_from_text_keep_their_labels(load):
    table = sessions([(3, 12)])
    assert_same(load(stata(table.assign(period=table["period"].astype(str).astype("category")))), load(table))


def test_long_identifiers_stay_distinct(load, plain_study):
    assert_same(load(stata(TABLE.assign(subject=TABLE["subject"] + 1e15))), plain_study)


def test_a_row_of_totals_changes_nothing(load, plain_study):
    assert_same(load(TEXT + "Total,,,,,,99\n"), plain_study)
