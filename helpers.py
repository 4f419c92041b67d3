"""What the notebooks import for set-up. No science."""

from pathlib import Path
from typing import TYPE_CHECKING

from rpslab.paths import CHECKOUT
from rpslab.report import kernel
from rpslab.report.chapter import Chapter
from rpslab.report.exhibit import DISPLAYS, Exhibit, Text
from rpslab.report.text import Markdown, fill
from rpslab.study import Study
from rpslab.words import counted, p_value, series

if TYPE_CHECKING:
    import pandas as pd

    from rpslab.analysis.moments.sample import Sample

__all__ = [
    "Markdown",
    "counted",
    "fill",
    "keep_periods",
    "load_moments",
    "load_people",
    "load_players",
    "load_session_means",
    "load_sessions",
    "open_chapter",
    "p_value",
    "series",
]


def open_chapter(out: str) -> Chapter:
    """From here on, what a cell shows goes to the report. The build names a folder; in Jupyter it is `build/lab`."""
    chapter = Chapter(Path(out) if out else (CHECKOUT or Path.cwd()) / "build" / "lab")
    kernel.attach(chapter, building=bool(out))
    return chapter


def load_sessions(study: str) -> Study:
    """The named study or, for the paper itself, the stand-in that is built to match its print."""
    if study:
        from rpslab.sessions.load import load_study

        return _noted(load_study(study))
    from rpslab.papers.hoffman2015.stand_in import stand_in

    return _noted(stand_in())


def load_players(study: str) -> Study:
    """For an analysis that the stand-in may not get: the named study, else `wang2014`, else simulated learners."""
    from rpslab.sessions.locate import prepared_public_studies

    if study or "wang2014" in prepared_public_studies():
        sessions = load_sessions(study or "wang2014")
        sessions.require_untuned()
        return sessions
    from rpslab.papers.hoffman2015.learners import learner_sessions

    _say(
        "No public data has been prepared (`make data`), so simulated learners show the method. They are not people."
    )
    return _noted(learner_sessions())


def load_people(*only: str) -> dict[str, Study]:
    """Whichever public data sets have been prepared, by name: all of them, or `only` these."""
    from rpslab.sessions.locate import prepared_public_studies

    return {name: load_sessions(name) for name in prepared_public_studies() if not only or name in only}


def load_moments(study: str) -> "list[Sample]":
    """What `rpslab.fit_moments` takes: the named study's numbers or, for the paper itself, the printed ones."""
    from rpslab.analysis.moments.sample import study_samples
    from rpslab.papers.hoffman2015.moments import printed_samples

    return study_samples(load_sessions(study)) if study else printed_samples()


def load_session_means(study: str, measure: str = "") -> "pd.DataFrame":
    """One number for each session: the named study's or, for the paper itself, Table S1's distances."""
    from rpslab.analysis.planning.pilot import session_means
    from rpslab.papers.hoffman2015.moments import printed_means

    return session_means(load_sessions(study), measure) if study else printed_means()


def keep_periods(sessions: Study, first: int, last: int) -> Study:
    """Those periods, where a `last` of 0 is the end. If that is not all of them, the chapter says so."""
    if first <= 1 and not last:
        return sessions
    _say(f"**This chapter uses only periods {first} to {last or 'the end'} of each group.**")
    return sessions.between_periods(first, last)


def _noted(sessions: Study) -> Study:
    kernel.BASES_READ.append(sessions.basis)
    return sessions


def _say(markdown: str) -> None:
    DISPLAYS[-1](Exhibit("note", [Text(Markdown(markdown))]))
