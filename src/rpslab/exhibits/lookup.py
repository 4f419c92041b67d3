"""The library's small face: any table or figure of a study, by name."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

import pandas as pd

from rpslab.errors import InputError
from rpslab.paths import PACKAGE
from rpslab.report.exhibit import Definition, Picture, Table, bases_of, first
from rpslab.report.tables import with_basis
from rpslab.study import Study
from rpslab.words import did_you_mean

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def table_names() -> list[str]:
    """The names that `table` takes. They are also those of the files that `rpslab analyse` writes.

    >>> [name for name in table_names() if name.startswith("table_s")]
    ['table_s1', 'table_s2', 'table_s3', 'table_s4']
    """
    return list(_definitions(Table))


def figure_names() -> list[str]:
    """The names that `figure` takes. Those with a number follow Hoffman et al. (2015) and their supplement.

    >>> "figure_s2" in figure_names()
    True
    """
    return list(_definitions(Picture))


def table(study: Study, name: str, **options: object) -> pd.DataFrame:
    """The table of a `study` with that `name`, one of `table_names()`, as a tidy frame.

    Its `basis` column says whether it rests on people or on a simulation. Raises `Unsupported`, with the reason,
    if the study's design or game rules it out. `options` are those that the notebooks pass, such as formulas.

    >>> import rpslab
    >>> study = rpslab.simulate("nash", players=12, rounds=100, runs=2)
    >>> table(study, "table_s1")[["session", "periods", "l1_nash", "basis"]].round(2)
      session  periods  l1_nash     basis
    0   sim-1      100     1.91  stand-in
    1   sim-2      100     1.91  stand-in
    2     all      200     1.91  stand-in
    """
    found = first(Table, _definition(Table, name).parts(study, **options))
    return with_basis(found.rows, *bases_of(found.basis))


def figure(study: Study, name: str, **options: object) -> "Figure":
    """The figure of a `study` with that `name`, one of `figure_names()`. Keep it with its `savefig`.

    It is marked inside the image if it shows a simulation. Otherwise it is as `table`.

    >>> import rpslab
    >>> figure(rpslab.simulate("nash", runs=2), "figure_s2", metric="l2").axes[0].get_xlabel()
    'mean L2 distance'
    """
    return first(Picture, _definition(Picture, name).parts(study, **options)).marked()


@cache
def _topics() -> list[str]:
    """The modules that define a `study_table` or a `study_figure`, found by reading: the others are slow to import."""
    files = sorted((PACKAGE / "exhibits").rglob("[!_]*.py"))
    listing = (file for file in files if "\n@study_" in file.read_text(encoding="utf-8"))
    return [".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts) for file in listing]


def _definitions(kind: type[Table | Picture]) -> dict[str, Definition]:
    found = (each for topic in _topics() for each in vars(import_module(topic)).values())
    return {each.name: each for each in found if isinstance(each, Definition) and each.listed is kind}


def _definition(kind: type[Table | Picture], name: str) -> Definition:
    known = _definitions(kind)
    if name not in known:
        what = "tables" if kind is Table else "figures"
        raise InputError(
            f"There is no {name!r} among the {what}: {', '.join(known)}." + did_you_mean(name, known)
        )
    return known[name]
