"""The steps by which a study's files become a `Study`, in order."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rpslab.basis import simulation_notes
from rpslab.errors import Unsupported
from rpslab.game import MISSING, Game
from rpslab.sessions.arrange import arrange, naturally_sorted
from rpslab.sessions.assignment import one_for_each_group, warn_of_fixed_order
from rpslab.sessions.choices import code_choices, describe_coding, in_own_game
from rpslab.sessions.design import settle_design
from rpslab.sessions.duplicates import without_duplicates
from rpslab.sessions.factors import joined_labels, with_covariates, with_factors
from rpslab.sessions.formats.otree import read_page_times
from rpslab.sessions.gather import gather
from rpslab.sessions.layouts.bot_rows import with_bots_as_opponents
from rpslab.sessions.layouts.outcomes import check_outcomes, with_opponents_from_outcomes
from rpslab.sessions.locate import is_study_file, matching
from rpslab.sessions.original import as_original
from rpslab.sessions.own_experiment import with_carried_games
from rpslab.sessions.payoffs import check_payoffs
from rpslab.sessions.personal import any_identifies
from rpslab.sessions.reading import READ, WARNINGS, Reading
from rpslab.sessions.response_times import with_response_times
from rpslab.sessions.selection import select
from rpslab.sessions.study_file import StudyFile, read_study_file
from rpslab.sessions.text import decode
from rpslab.sessions.toml_text import key_text
from rpslab.sessions.treatments import basis_of, screens, with_treatments
from rpslab.study import SHOWN, Design, Study
from rpslab.treatments import describe_games
from rpslab.words import series


def read_study(path: Path) -> Study:
    """`path` is a study file or a plain table."""
    reading = Reading(path.name)
    if is_study_file(path):
        plan = read_study_file(path)
        if decode(path.read_bytes(), path.name).is_assumed:
            reading.say(READ, "The study file is not UTF-8, so the code page Windows-1252 was assumed.")
        files, page_files = matching(path, plan.files), matching(path, plan.page_times)
        files = {name: file for name, file in files.items() if file not in page_files.values()} or files
    else:
        plan, files, page_files = StudyFile(files=[path.name]), {path.name: path}, {}
    pages = read_page_times(page_files, plan.encoding) if page_files else None
    return from_files(path, plan, files, pages, reading)


def from_files(
    path: Path,
    plan: StudyFile,
    files: dict[str, Path],
    pages: pd.DataFrame | None,
    reading: Reading,
    order: Callable[[Iterable[str]], list[str]] = naturally_sorted,
) -> Study:
    """`path` is the study file or the table, and `order` sorts the names of sessions that are to be numbered."""
    rows, anonymous, personal_files = gather(files, plan, reading, plain=not is_study_file(path))
    rows, plan = with_carried_games(rows, plan)
    rows = select(rows, plan, reading, anonymous=anonymous)
    rows = code_choices(rows, plan, pages, reading)
    rows, plan = with_bots_as_opponents(rows, plan, reading)
    rows, games = with_treatments(rows, plan, reading)
    rows = with_factors(rows, plan, reading)
    rows = in_own_game(rows, games, plan)
    rows = without_duplicates(rows, plan, reading)
    rows = with_opponents_from_outcomes(rows, games, plan, reading)
    rows, design = settle_design(rows, plan, reading)
    rows = one_for_each_group(rows, games)
    rows = with_response_times(with_covariates(rows, reading), plan, reading)
    describe_coding(rows, games, reading)
    check_payoffs(rows, games, design, plan, reading, is_confirmed=check_outcomes(rows, games, plan, reading))
    rows, of_games = _labelled(rows, games)
    _describe_games(of_games.get("games", {}), design, plan, reading)
    for label, seen in (shown := screens(rows["feedback"], plan, reading)).items():
        saw = series(words for name, words in SHOWN.items() if name in seen) or "nothing"
        reading.say(
            READ, f"After each period{f' with the feedback {label}' * bool(label)}, players saw {saw}."
        )
    rows, shown = joined_labels(rows, shown, design)
    warn_of_fixed_order(rows, reading)
    basis = basis_of(rows[rows["choice"] != MISSING], plan)
    if anonymous:
        rows = rows.assign(session=_numbered(rows["session"], order))
        if has_groups := design != "computer" and (rows["group"] != "").any():
            rows = rows.assign(group=_numbered(rows["group"], order))
        reading.say(
            READ,
            f"Sessions{' and groups' * bool(has_groups)} are numbered, in the order of their names, because those "
            "could identify people.",
        )
    is_personal = any_identifies([path.stem]) or (personal_files and not is_study_file(path))
    sessions = arrange(
        rows,
        basis=basis,
        design=design,
        **of_games,
        shown=shown,
        title=plan.title or ("Sessions" if path.stem == "study" or is_personal else path.stem),
        notes=(*simulation_notes(basis), *plan.notes),
        reading=reading.sections(),
    )
    return as_original(sessions, path.name) if plan.original else sessions


def _labelled(rows: pd.DataFrame, games: list[Game]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The rows with the labels of their games, and the study's fields that describe those that were played."""
    game = rows["game"].to_numpy()
    is_played = np.bincount(game, rows["choice"] != MISSING) > 0
    labels, description = describe_games([games[number] for number in np.flatnonzero(is_played)])
    position = (np.cumsum(is_played) - 1)[game]
    named = {"game": pd.Categorical(labels["game"])[position]} if "game" in labels else {}
    return rows.assign(a=np.array(labels["a"])[position], **named), description


def _describe_games(played: dict[str, Game], design: Design, plan: StudyFile, reading: Reading) -> None:
    for key, game in plan.stated_games.items():
        table = f"[games.{key_text(key)}]" if key else "[game]"
        if played and game not in played.values():
            reading.say(WARNINGS, f"No session plays the game under {table}.")
        elif design != "computer":
            try:
                _ = game.equilibrium
            except Unsupported as several:
                reading.say(
                    WARNINGS,
                    f"{several} That line goes under {table} in the study file. Until then, nothing is measured "
                    "from the equilibrium.",
                )


def _numbered(labels: pd.Series, order: Callable[[Iterable[str]], list[str]]) -> pd.Categorical:
    used = labels.cat.remove_unused_categories()
    numbers = used.cat.reorder_categories(order(used.cat.categories)).cat.codes.to_numpy(int) + 1
    return pd.Categorical(numbers).rename_categories(str)
