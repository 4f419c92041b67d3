"""The one way in: a study file, a plain table or a public data set becomes a `Study`.

Every command and chapter starts here, so the readers are imported only if the study is not in the cache.
"""

from pathlib import Path

from rpslab.sessions.kept import kept
from rpslab.sessions.locate import PUBLIC_FILES, existing
from rpslab.sessions.public import public_study
from rpslab.study import Study


def load_study(study: str | Path) -> Study:
    """Read sessions from files.

    `study` is the path of a study file (.toml) or of a plain table, or the name of a public data set: "wang2014"
    or "brockbank2024". Bad input raises `InputError`, whose message gives the file, the row and the cure.
    The study is kept in the cache until one of its files changes, unless it has covariates.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     table = pathlib.Path(folder, "sessions.csv")
    ...     _ = table.write_text("session,period,subject,choice,a\\nmon,1,1,rock,2\\nmon,1,2,P,2")
    ...     study = load_study(table)
    >>> study.design, study.choices.tolist()
    ('pairs', [[[0, 1]]])
    >>> study.reading["How choices were coded"][0]
    'Read as rock from "rock" (1 choice) and paper from "P" (1 choice).'
    """
    if str(study) in PUBLIC_FILES:
        return public_study(str(study))
    return kept(_read, existing(study))


def _read(path: Path) -> Study:
    from rpslab.sessions.from_files import read_study

    return read_study(path)
