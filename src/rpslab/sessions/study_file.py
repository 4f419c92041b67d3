"""The study file: what a user says about their files that the files do not say themselves."""

import codecs
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from rpslab.errors import InputError
from rpslab.game import LARGEST_PAYOFF, MOST_ACTIONS, STRATEGIES, Game
from rpslab.sessions.cells import quoted, spelled
from rpslab.sessions.codebook import NO_CHOICE
from rpslab.sessions.locate import read_toml
from rpslab.sessions.text import decode
from rpslab.sessions.toml_text import OPEN, game_section, key_text
from rpslab.study import SHOWN
from rpslab.words import did_you_mean, series

Format = Literal["table", "ztree", "otree"]
#: In a column's name, these stand for every player and every round.
PLAYER, ROUND = "{player}", "{round}"
#: Joins the names of a list under [columns]. No header has its second sign, a space that does not break.
LISTED = ",\u00a0"


def _listed(value: object) -> list:
    return value if isinstance(value, list) else [value]


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError('should name an encoding, such as "utf-8" or "cp1252"') from None


AnyCase = BeforeValidator(_lower)
Texts = Annotated[list[str], BeforeValidator(_listed)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Payoff = Annotated[Number, Field(ge=-LARGEST_PAYOFF, le=LARGEST_PAYOFF)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _no_unknown_keys(cls, keys: Any) -> Any:
        for key in keys if isinstance(keys, dict) else ():
            if key not in cls.model_fields:
                hint = _misplaced(key) or did_you_mean(key, cls.model_fields)
                if key in ("actions", "payoffs", "equilibrium") and cls is not Columns:
                    hint = " Put it under the heading [game]."
                elif cls is GameSection and isinstance(keys[key], dict):
                    hint = " Give several games as [games.NAME]."
                known = f" The keys here are {series(cls.model_fields, most=99)}."
                raise ValueError(f"has the unknown key `{key}`.{hint or known}")
        return keys


class GameSection(Section):
    actions: list[str] | None = None
    payoffs: list[list[Number]]
    equilibrium: list[Number] | None = None
    name: str | None = None

    def as_game(self, default_name: str = "") -> Game:
        name = default_name if self.name is None else self.name.strip()
        game = Game(self.payoffs, self.actions, self.equilibrium, name)
        if len(set(spelled(game.actions))) < game.size:
            raise InputError(f"A table could not tell the actions {series(game.actions)} apart. Rename one.")
        # To name the equilibrium that the usual game has anyway does not make it another game.
        plain = Game(self.payoffs, self.actions, name=name)
        return plain if plain.is_usual and abs(game.equilibrium - 1 / 3).max() < 1e-9 else game


def _game_or_name(value: object) -> Game | str:
    return str(value) if isinstance(value, str | int) else GameSection.model_validate(value).as_game()


def _named_games(tables: object) -> dict[str, Game]:
    if not isinstance(tables, dict) or not all(isinstance(each, dict) for each in tables.values()):
        raise ValueError("should hold a table for each game, under a heading such as [games.stable]")
    if len(set(spelled(tables)) - {""}) < len(tables):
        raise ValueError("should give each game a name of its own, whatever the letter case")
    named = TypeAdapter(dict[str, Annotated[GameSection, AfterValidator(_playable)]]).validate_python(tables)
    return {key: section.as_game(key.strip()) for key, section in named.items()}


def _playable(section: GameSection) -> GameSection:
    """Makes the game once here, so that a refusal says which table it is about."""
    section.as_game()
    return section


def _screen(items: object) -> frozenset[str]:
    for item in (listed := [_lower(each) for each in _listed(items)]):
        if not isinstance(item, str) or item not in SHOWN:
            raise ValueError(
                f"has {quoted(item)}, and may hold only {series(SHOWN)}.{did_you_mean(str(item), SHOWN)}"
            )
    return frozenset(map(str, listed))


def _screens(value: object) -> frozenset[str] | dict[str, frozenset[str]]:
    return (
        {label: _screen(each) for label, each in value.items()} if isinstance(value, dict) else _screen(value)
    )


def listed_columns(name: str) -> list[str]:
    """The columns, one for each round, that a name under [columns] lists. Empty if it is one name."""
    return name[1:-1].split(LISTED) if name.startswith("[") and name.endswith("]") and LISTED in name else []


def _roles(players: object) -> object:
    return dict.fromkeys(map(str, players), "person") if isinstance(players, list) else players


class Columns(Section):
    """Our name = theirs. An empty name means that a column which has our name is something else."""

    @field_validator("*", mode="before")
    @classmethod
    def _list_as_one_name(cls, name: object) -> object:
        if isinstance(name, list) and name:
            return f"[{LISTED.join(map(str, name))}]" if len(name) > 1 else name[0]
        return name

    session: str | None = None
    group: str | None = None
    population: str | None = None
    block: str | None = None
    period: str | None = None
    subject: str | None = None
    choice: str | None = None
    opponent_choice: str | None = None
    payoff: str | None = None
    outcome: str | None = None
    is_bot: str | None = None
    timeout: str | None = None
    a: str | None = None
    game: str | None = None
    feedback: str | None = None
    response_ms: str | None = None
    response_seconds: str | None = None


class Treatment(Section):
    a: Payoff | None = None
    game: str | None = None
    feedback: str | None = None
    #: A level for each factor that has no column.
    levels: dict[str, str] | None = None


class Schedule(Treatment):
    per_block: dict[str, Treatment] | None = None


class FileSettings(Schedule):
    session: str | None = None
    treatment: Texts | None = None


class Exclusion(Section):
    """Leaves out the rows that meet all of its conditions."""

    reason: Annotated[str, Field(pattern=r"\S")]
    file: Texts | None = None
    session: Texts | None = None
    group: Texts | None = None
    block: Texts | None = None
    subject: Texts | None = None
    periods: tuple[int, int] | None = None

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if self.model_fields_set == {"reason"}:
            raise ValueError(
                "should say what to leave out: a file, session, group, block, subject or periods"
            )
        return self


class StudyFile(FileSettings):
    files: Annotated[Texts, Field(min_length=1)]
    title: str | None = None
    notes: Texts = []
    format: Annotated[Format, AnyCase] = "table"
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    sheet: Texts | None = None
    header: bool = True
    keep_previews: bool = False
    players: Annotated[
        dict[str, Annotated[Literal["person", "computer"], AnyCase]], BeforeValidator(_roles)
    ] = {}
    bots: Texts = []
    app: Texts | None = None
    page_times: Texts = []
    choice_page: str | None = None
    no_timeouts: bool = False
    keep_demo_sessions: bool = False
    periods_in_row_order: bool = False
    subjects_within_groups: bool = False
    groups: Annotated[Literal["populations", "pairs", "ignore"], AnyCase] | None = None
    design: Annotated[Literal["field", "pairs", "computer"], AnyCase] | None = None
    tie: Payoff = 1.0
    loss: Payoff = 0.0
    #: The [game] table, or the name of one of `games`.
    game: Annotated[Game | str | None, PlainValidator(_game_or_name)] = None  # type: ignore[assignment]
    games: Annotated[dict[str, Game], PlainValidator(_named_games)] = {}
    shown: Annotated[frozenset[str] | dict[str, frozenset[str]] | None, PlainValidator(_screens)] = None
    payoff_scale: Annotated[Number, Field(gt=0)] = 1.0
    payoff_is_average: bool = False
    anonymous: bool | None = None
    simulated: bool = False
    original: bool = False
    columns: Columns = Field(default_factory=Columns)
    choices: dict[str, str] = {}
    outcomes: dict[str, Annotated[Literal["win", "tie", "loss", "missing"], AnyCase]] = {}
    only: dict[str, Annotated[list[bool | str], BeforeValidator(_listed)]] = {}
    per_file: dict[str, FileSettings] = {}
    per_session: dict[str, Schedule] = {}
    factors: Texts = []
    covariates: Texts = []
    exclude: list[Exclusion] = []

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        for format, keys in KEYS_OF_FORMAT.items():
            for key in sorted(keys & self.model_fields_set):
                if format != self.format:
                    raise ValueError(
                        f'has `{key}`, which needs format = "{format}". Add that, or remove the key'
                    )
        if self.columns.population and self.groups != "pairs":
            raise ValueError(
                'names a `population` column, which needs groups = "pairs". Otherwise use `group`'
            )
        if self.no_timeouts and (self.page_times or self.columns.timeout):
            raise ValueError("has `no_timeouts` and also says where timeouts are logged. Keep one of the two")
        return self

    @model_validator(mode="after")
    def _players_fit(self) -> Self:
        roles = sorted(self.players.values())
        if roles and PLAYER not in (self.columns.choice or ""):
            raise ValueError(
                f'has `players`, so its `choice` under [columns] needs {PLAYER}, as in "{PLAYER}_move"'
            )
        if "computer" in roles and (roles != ["computer", "person"] or self.design not in (None, "computer")):
            raise ValueError(
                'has a "computer" among its `players`, which plays exactly one "person". Correct them, and leave '
                "`design` out"
            )
        return self

    @model_validator(mode="after")
    def _one_way_to_give_the_game(self) -> Self:
        if isinstance(self.game, Game) and self.games:
            raise ValueError("has both [game] and [games]. Give that game a name too, as in [games.first]")
        twice = {key for each in self.treatments for key in each.model_fields_set & {"a", "tie", "loss"}}
        twice |= {"a"} if self.columns.a else set()
        if self.stated_games and twice:
            raise ValueError(
                f"has {series(f'`{key}`' for key in sorted(twice))} beside a game's `payoffs`, which already say "
                "what each match pays. Keep one of the two"
            )
        for name in [each.game for each in self.treatments if isinstance(each.game, str)]:
            if spelled([name])[0] not in spelled(self.games):
                raise ValueError(
                    f"names the game {quoted(name)}, but has no [games.{key_text(name)}]."
                    + (did_you_mean(name, self.games) or " Add it, with `actions` and `payoffs`.")
                )
        if self.columns.game and not self.games:
            raise ValueError("names a `game` column, which needs a table [games.NAME] for each name in it")
        return self

    @model_validator(mode="after")
    def _choices_mean_actions(self) -> Self:
        actions = spelled(self.actions)
        meanings = dict(zip(spelled(self.choices.values()), self.choices.values(), strict=True))
        others = [meaning for name, meaning in meanings.items() if name not in (*actions, NO_CHOICE)]
        if NO_CHOICE in actions and NO_CHOICE in meanings:
            raise ValueError(f'has an action "{NO_CHOICE}", which under [choices] means no choice. Rename it')
        for code, meaning in self.choices.items():
            if meaning in others:
                cure = _misplaced(code) or did_you_mean(meaning, self.actions)
                if not cure and spelled([code])[0] in actions:
                    cure = f' Write their code first, as in 0 = "{self.actions[0]}".'
                all_actions = [*(name for name in STRATEGIES if name in meanings), *others]
                if not cure and not self.stated_games and 1 < len(all_actions) <= MOST_ACTIONS:
                    cure = f" For another game, add these lines and fill them in:\n\n{game_section(all_actions)}\n"
                raise InputError(
                    f"`choices.{code}` should be {series([*self.actions, NO_CHOICE], most=99, last='or')}, "
                    f"not {quoted(meaning)}.{cure}"
                )
        return self

    @property
    def treatments(self) -> list[Treatment]:
        """Every place that may say what a session played."""
        schedules = [self, *self.per_file.values(), *self.per_session.values()]
        return [*schedules, *(block for each in schedules for block in (each.per_block or {}).values())]

    @property
    def stated_games(self) -> dict[str, Game]:
        """The games that are given in full. A lone [game] has the key ""."""
        return {"": self.game} if isinstance(self.game, Game) else self.games

    @cached_property
    def actions(self) -> list[str]:
        """Those of all its games, each once."""
        names = [name for game in self.stated_games.values() for name in game.actions] or list(STRATEGIES)
        return list(dict(zip(spelled(names), names, strict=True)).values())


KEYS_OF_FORMAT = {
    "table": {"sheet", "header", "keep_previews"},
    "ztree": {"treatment"},
    "otree": {"app", "page_times", "choice_page", "keep_demo_sessions"},
}
#: A line that a draft left open, with what it asks.
QUESTION = re.compile(rf'^[^#\n]*= "{re.escape(OPEN)}" +#[^\r\n]*', re.MULTILINE)


def read_study_file(path: Path) -> StudyFile:
    """A [game] that is only the usual one becomes `a`, `tie` and `loss`."""
    keys = read_toml(path)
    try:
        plan = checked_keys(keys, path.name)
    except InputError as mistake:
        questions = (
            QUESTION.findall(decode(path.read_bytes(), path.name).text) if any(_open_keys(keys)) else []
        )
        raise InputError("\n  ".join([str(mistake), *questions])) from None
    if len(plan.players) == 2 and not (plan.design or plan.columns.opponent_choice):
        plan = plan.model_copy(
            update={"design": "computer" if "computer" in plan.players.values() else "pairs"}
        )
    if isinstance(game := plan.game, Game) and game.is_usual and not game.name:
        return plan.model_copy(update={"game": None, "a": game.a, "tie": game.tie, "loss": game.loss})
    return plan


def checked_keys(keys: dict[str, Any], name: str) -> StudyFile:
    if still_open := list(_open_keys(keys)):
        raise InputError(
            f'{name} still has "{OPEN}" for {series(f"`{key}`" for key in still_open)}. Fill these in; '
            "the comments beside them say how."
        )
    try:
        return StudyFile.model_validate(keys)
    except ValidationError as problems:
        raise InputError(_explained(name, problems)) from None


def _open_keys(keys: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in keys.items():
        if isinstance(value, dict):
            yield from _open_keys(value, f"{prefix}{key}.")
        elif value == OPEN or (key == "payoffs" and any(OPEN in _listed(row) for row in _listed(value))):
            yield prefix + key


def _misplaced(key: object) -> str:
    return f" Move `{key}` above the first [heading]." if key in StudyFile.model_fields else ""


def _explained(name: str, problems: ValidationError) -> str:
    problem = problems.errors()[0]
    path = problem["loc"]
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in path)
    if isinstance(mistake := problem.get("ctx", {}).get("error"), InputError):
        return f"{name}{f', [{key}]' * bool(key)}: {mistake}".rstrip()
    if (
        path[:1] in (("game",), ("games",))
        and "payoffs" in path
        and problem["type"] in ("missing", "list_type")
    ):
        key = key.partition("payoffs")[0] + "payoffs"
        return (
            f"{name}: `{key}` should be a list of numbers for each action, as in payoffs = [[3, 0], [5, 1]]."
        )
    if problem["type"] == "missing":
        return f"{name}: `{key}` is missing. Add it; `rpslab init FILES` drafts a whole study file."
    if path == ("game",) and problem["type"] == "model_type":
        return f"{name}: `game` should be one table under [game]. Give several games as [games.NAME]."
    place = re.sub(r"payoffs\.(\d+)\.(\d+)`$", r"payoffs`, row \1, column \2,", f"`{key}`")
    said = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    sentence = f"{name}: {place} {said[0].lower()}{said[1:]}" if key else f"{name} {said}"
    if path[:1] == ("choices",):
        sentence += "." + (_misplaced(path[-1]) or ' Write their code first, as in 0 = "rock".')
    elif problem["type"] == "list_type" and key == "exclude":
        sentence += ". Write each exclusion under [[exclude]], with double brackets."
    elif problem["type"] == "float_type":
        sentence += ", without quotes and with a decimal point"
    return sentence if sentence.endswith((".", "?")) else sentence + "."
