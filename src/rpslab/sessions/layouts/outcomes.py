"""A logged win, tie or loss: the opponent's choice where none is logged, and otherwise a check on the coding."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.game import MISSING, OUTCOMES, Game, steps_ahead
from rpslab.sessions import cells
from rpslab.sessions.arrange import naturally_sorted
from rpslab.sessions.choices import MOST_CODES, UNKNOWN
from rpslab.sessions.design import GROUP, MEETING
from rpslab.sessions.reading import CODED, WARNINGS, Reading
from rpslab.sessions.study_file import StudyFile
from rpslab.sessions.toml_text import OPEN, line
from rpslab.words import counted

TIE, WIN, LOSS = range(3)
WORDS = (
    dict.fromkeys(("tie", "tied", "ties", "t", "draw", "drawn", "drew", "d"), TIE)
    | dict.fromkeys(("win", "wins", "won", "w", "victory"), WIN)
    | dict.fromkeys(("loss", "lose", "loses", "lost", "l", "defeat"), LOSS)
)
#: Read only where -1 occurs: 0 and 1 alone may be anything.
SIGNS = {"0": TIE, "1": WIN, "+1": WIN, "-1": LOSS, "−1": LOSS}
IGNORE = 'If the column is something else, write outcome = "" under [columns] in a study file.'


def outcome_words(values: pd.Index) -> dict[str, int]:
    """What needs no [outcomes] in a column with these values."""
    return WORDS | (SIGNS if cells.spelling(values).isin(["-1", "−1"]).any() else {})


def outcomes_section(codes: list[str]) -> str:
    return "\n".join(["[outcomes]", *(line(code, OPEN) for code in codes)])


def with_opponents_from_outcomes(
    rows: pd.DataFrame, games: list[Game], plan: StudyFile, reading: Reading
) -> pd.DataFrame:
    """The rows with `outcome` coded if it can check the choices, and without it otherwise.

    A column that is merely called `outcome` is passed over if it holds something else and the table can do without.
    """
    if "outcome" not in rows:
        return rows
    is_stated, without = bool(plan.columns.outcome or plan.outcomes), rows.drop(columns="outcome")
    chose = (rows["choice"] != MISSING).to_numpy()
    if not chose.any() or cells.is_blank(rows["outcome"])[chose].all():
        return without
    group = cells.numbered(played := rows[chose], *GROUP)[0]
    sizes = np.bincount(group[cells.numbered(played, *GROUP, "subject")[1]])
    is_known = "opponent_choice" in rows and (rows["opponent_choice"] != MISSING).any()
    is_known |= plan.groups == "pairs" or (sizes.max() == 2 and plan.design != "computer")
    is_needed = not is_known and (sizes.max() == 1 or plan.design in ("pairs", "computer"))
    tables = _outcome_tables(games)
    outcome = _coded(rows, chose, plan)
    if not is_stated and not is_needed and (tables is None or (outcome == UNKNOWN).any()):
        if tables is not None and (outcome >= 0).mean() > 0.5:
            place = cells.place(rows.iloc[int((outcome == UNKNOWN).argmax())]).rpartition(", ")[2]
            reading.say(WARNINGS, f"The column outcome was not used: it is no win, tie or loss in {place}.")
        return without
    if tables is None:
        cells.refuse(
            played.iloc[0], f"`outcome` needs a game in which actions beat one another in turn. {IGNORE}"
        )
    _refuse_unknown(rows, outcome)
    if is_known:
        return rows.assign(outcome=outcome)

    met = _implied(rows, tables, outcome) if is_stated or is_needed or games[0].size == 3 else None
    if met is None or not (is_stated or is_needed or (plan.design is None and _pair_off(rows, met))):
        reading.say(
            WARNINGS,
            "The column outcome was not used, and everyone is taken to have played their whole group. If each "
            'person had one opponent, a study file should have design = "computer" or design = "pairs".',
        )
        return without
    reading.say(CODED, "The opponent's choice follows from each person's choice and its logged outcome.")
    return without.assign(opponent_choice=met)


def check_outcomes(rows: pd.DataFrame, games: list[Game], plan: StudyFile, reading: Reading) -> bool:
    """Whether any logged outcome confirms the coding. One that does not is refused only if the column was named."""
    tables = _outcome_tables(games)
    if tables is None or "outcome" not in rows or "opponent_choice" not in rows:
        return False
    choice, opponent, logged = (rows[name].to_numpy() for name in ("choice", "opponent_choice", "outcome"))
    checked = (choice != MISSING) & (opponent != MISSING) & (logged != MISSING)
    computed = tables[rows["game"].to_numpy(), choice, opponent]
    wrong = checked & (logged != computed)

    def problem(row: pd.Series) -> str:
        if (logged == -computed % 3)[checked].all():
            cure = (
                "Every outcome would fit with two of the choices swapped: check the codes under [choices]. So it "
                "would if the outcome is the opponent's: then exchange win and loss under [outcomes]."
            )
        else:
            cure = f"Check this period's choices, their codes and those of the outcomes. {IGNORE}"
            if rows["met_everyone"].any():
                cure += ' If each of the two played a computer, write design = "computer".'
        given = OUTCOMES[computed[wrong.argmax()]]
        return f"`outcome` is a {OUTCOMES[row['outcome']]}, but the choices give a {given}. {cure}"

    if wrong.any() and not (plan.columns.outcome or plan.outcomes):
        row = rows.iloc[int(wrong.argmax())]
        reading.say(
            WARNINGS,
            f"The column outcome contradicts the choices in {int(wrong.sum()):,} of "
            f"{counted(int(checked.sum()), 'row')}, and was not used. In row {row['row']}, {problem(row)}",
        )
        return False
    cells.refuse_any(rows, wrong, problem)
    is_proof = bool((checked & (logged != TIE)).any())
    if is_proof:
        proof = " That rules out a swap of two codes, though not a rotation of all three." * (
            tables.shape[-1] == 3
        )
        reading.say(
            CODED,
            "The choices explain every logged outcome that could be checked "
            f"({counted(int(checked.sum()), 'outcome')}).{proof}",
        )
    return is_proof


def _coded(rows: pd.DataFrame, chose: NDArray, plan: StudyFile) -> NDArray[np.int8]:
    """What stands beside no choice, such as "timeout", is no outcome."""
    meanings = [MISSING if each == "missing" else OUTCOMES.index(each) for each in plan.outcomes.values()]
    stated = dict(zip(cells.spelled(plan.outcomes), meanings, strict=True))
    written = pd.Index(rows["outcome"][chose].unique(), dtype=str)
    usual = WORDS if any(code in SIGNS for code in stated) else outcome_words(written)
    known = dict.fromkeys(cells.BLANKS, MISSING) | usual | stated
    coded = cells.each(
        rows["outcome"], lambda values: [known.get(each, UNKNOWN) for each in cells.spelling(values)]
    )
    return np.where(chose, coded, MISSING).astype(np.int8)


def _refuse_unknown(rows: pd.DataFrame, outcome: NDArray) -> None:
    def problem(row: pd.Series) -> str:
        codes = naturally_sorted(
            set(cells.spelling(pd.Index(rows["outcome"][outcome == UNKNOWN].unique(), dtype=str)))
        )
        if len(codes) > MOST_CODES:
            return f"`outcome` has {len(codes):,} different values that are no win, tie or loss. {IGNORE}"
        return (
            f"`outcome` is {cells.quoted(row['outcome'])}, which is not a win, tie or loss. Correct it in a copy of "
            f"the file, or add these lines to a study file, with win, tie, loss or missing for each {OPEN}:\n\n"
            + outcomes_section(codes)
        )

    cells.refuse_any(rows, outcome == UNKNOWN, problem)


def _outcome_tables(games: list[Game]) -> NDArray[np.int8] | None:
    """(game, own action, other's action), if in every game each action wins against some and ties only itself."""
    size = max(game.size for game in games)
    tables = np.full((len(games), size, size), MISSING, np.int8)
    for table, game in zip(tables, games, strict=True):
        own = np.sign(game.payoffs - game.payoffs.T).astype(np.int8) % 3
        if game.is_usual:
            own = steps_ahead(np.arange(3)[:, None], np.arange(3))
        if (own == TIE).sum() > game.size or not (own == WIN).any(axis=1).all():
            return None
        table[: game.size, : game.size] = own
    return tables


def _implied(rows: pd.DataFrame, tables: NDArray, outcome: NDArray) -> NDArray[np.int8]:
    gives = tables[..., None] == np.arange(3)
    at = rows["game"].to_numpy(), rows["choice"].to_numpy(), outcome
    cells.refuse_any(
        rows,
        (outcome != MISSING) & (gives.sum(axis=2)[at] != 1),
        lambda _: (
            "`outcome` does not tell the opponent's choice in this game, since several would give it. Name the "
            "`opponent_choice` under [columns]."
        ),
    )
    return np.where(outcome == MISSING, MISSING, gives.argmax(axis=2)[at]).astype(np.int8)


def _pair_off(rows: pd.DataFrame, opponent: NDArray) -> bool:
    """Whether, wherever all chose, each match shows from both sides, as only pairs within the group would have it."""
    meeting, choice = cells.numbered(rows, *MEETING)[0], rows["choice"].to_numpy()
    whole = (np.bincount(meeting, opponent == MISSING) == 0)[meeting]
    size = int(max(choice.max(), opponent.max())) + 1
    own, other = (
        (meeting * size + first) * size + second for first, second in ((choice, opponent), (opponent, choice))
    )
    return bool(whole.any()) and np.array_equal(np.sort(own[whole]), np.sort(other[whole]))
