"""The two public data sets, as studies."""

import hashlib
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from rpslab.errors import InputError
from rpslab.game import MISSING
from rpslab.sessions.arrange import arrange
from rpslab.sessions.kept import kept_public
from rpslab.sessions.locate import PUBLIC_FILES, public_file
from rpslab.sessions.reading import CODED, LEFT_OUT, MISSING_CHOICES, READ, Reading
from rpslab.study import Study

#: Swaps paper and scissors. Indexed by a choice, the last entry being no choice.
MIRROR = np.array([0, 2, 1, MISSING], np.int8)
#: For each run of 12 ids, the positions that are one group; the others are another. The second run differs.
WANG_FIRST_GROUPS = ((1, 4, 5, 7, 10, 11), (1, 2, 5, 7, 11, 12), *[(1, 4, 5, 7, 10, 11)] * 4)
WANG_CREDIT = (
    "Collected by Zhijian Wang, Bin Xu and Hai-Jun Zhou (Scientific Reports 4:5830, 2014), who hold its "
    "copyright, and distributed in Fabian Dvorak's R package stratEst."
)
WANG_GROUPS = (
    "The groups are inferred: the file names none, and only one division into groups of 6 lets everyone's "
    "opponent be a member of their group in every period."
)
WANG_SWAP = (
    "Paper and scissors are inferred to be swapped in the file, and are swapped back: as distributed, the "
    "data is the mirror image of the published findings."
)
WANG_PAYOFF = "The win payoff is inferred to be a = 2 (tie 1, loss 0); the file does not state it."
BROCKBANK_STUDY = """
title = "Brockbank and Vul (2024)"
notes = [
  "Collected by Erik Brockbank and Edward Vul (Cognitive Psychology 151:101654, 2024), and released as CC0.",
  "Each person played a bot built to exploit her habits; its strategy is the treatment.",
  "Two bots predict her choice from her own last one (opponent_prev_move) or two (opponent_prev_two_moves).",
  "Two predict it from the bot's last choice (bot_prev_move) or from both sides' (opponent_bot_prev_move).",
  "Two predict her step from her last choice (opponent_transitions) or the bot's (opponent_courn_transitions).",
  "Two predict her step from the last outcome (opponent_outcome_transitions), or that and her last step (…_dual).",
]
files = ["rps_v3_data.RData"]
sheet = "bot_data"
a = 3
tie = 0
loss = -1
anonymous = true

[columns]
session = "game_id"
period = "round_index"
subject = "player_id"
is_bot = "is_bot"
feedback = "bot_strategy"
choice = "player_move"
outcome = "player_outcome"
response_ms = "player_rt"
"""


def public_study(name: str) -> Study:
    return kept_public(_read, name, public_content(name))


def _read(name: str, content: bytes) -> Study:
    if name == "wang2014":
        return _wang(content)
    from rpslab.sessions.from_files import from_files
    from rpslab.sessions.study_file import checked_keys

    path, plan = public_file(name), checked_keys(tomllib.loads(BROCKBANK_STUDY), name)
    return from_files(Path(f"{name}.toml"), plan, {path.name: path}, None, Reading(name), order=sorted)


def wang_as_distributed() -> Study:
    """`wang2014` with the file's own labels for paper and scissors, which mirror every cycle and outcome."""
    study = public_study("wang2014")
    return replace(
        study,
        choices=MIRROR[study.choices],
        opponents=MIRROR[study.require_opponents()],
        title=f"{study.title}, labels as distributed",
        notes=(WANG_CREDIT, WANG_GROUPS, "Paper and scissors are as the file labels them.", WANG_PAYOFF),
        reading={},
    )


def is_genuine(name: str, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() in PUBLIC_FILES[name].checksums


def public_content(name: str) -> bytes:
    path = public_file(name)
    if not is_genuine(name, content := path.read_bytes()):
        raise InputError(
            f"{path} is not the file of {name}: its SHA-256 differs. Move or delete it, and run `rpslab data`."
        )
    return content


def wang_table(content: bytes) -> pd.DataFrame:
    from rpslab.sessions.formats.reader import File
    from rpslab.sessions.formats.readers import r_data

    name, wanted = PUBLIC_FILES["wang2014"].name, ["id", "period", "choice", "other.choice"]
    (sheet,) = r_data.read(File(Path(name), name, content))
    columns = sheet.fetch([sheet.header.index(each) for each in wanted])[0]
    kinds = {"id": int, "period": int, "choice": "category", "other.choice": "category"}
    return pa.table(columns, wanted).to_pandas().astype(kinds)


def _wang(content: bytes) -> Study:
    table = wang_table(content)
    dozen, position = np.divmod(table["id"].to_numpy(int) - 1, 12)
    in_first_group = (np.array(WANG_FIRST_GROUPS)[dozen] == position[:, None] + 1).any(axis=1)
    rows = pd.DataFrame(
        {
            "session": _labels(2 * dozen + np.where(in_first_group, 1, 2)),
            "subject": _labels(position),
            "period": table["period"].to_numpy(int),
            "choice": _coded(table["choice"], ("r", "s", "p")),
            "opponent_choice": _coded(table["other.choice"], ("r", "s", "p")),
        }
    )
    return arrange(
        rows.assign(group="", feedback="", a=2.0).astype({"group": "category"}),
        basis="real",
        design="pairs",
        title="Wang, Xu and Zhou (2014)",
        notes=(WANG_CREDIT, WANG_GROUPS, WANG_SWAP, WANG_PAYOFF),
        reading={
            READ: [f"{PUBLIC_FILES['wang2014'].name}: {len(rows):,} rows."],
            CODED: ["r is rock, s is paper and p is scissors."],
            LEFT_OUT: ["The column of results, which follows the swapped labels."],
            MISSING_CHOICES: ["No choice is missing."],
        },
    )


def _labels(numbers: ArrayLike) -> pd.Categorical:
    return pd.Categorical(numbers).rename_categories(str)


def _coded(moves: pd.Series, rock_paper_scissors: tuple[str, ...]) -> NDArray[np.int8]:
    return moves.cat.set_categories(rock_paper_scissors).cat.codes.to_numpy(np.int8)
