"""Sliders over any model, game and matching, with a study's sessions laid over what they draw."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from math import inf, isnan
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from rpslab.analysis.planning.fitted import MATCHING_OF_DESIGN
from rpslab.analysis.population.distances import usual_size
from rpslab.analysis.population.exploration import ModelPlay, Play, Scale, explore_model, position, summarise
from rpslab.basis import Basis, meaning
from rpslab.errors import InputError, Unsupported, checked_number
from rpslab.game import Game
from rpslab.models.catalogue import ModelName, find_model, model_names
from rpslab.models.model import Model
from rpslab.models.parameters import stakes
from rpslab.models.recording import record
from rpslab.models.setting import MOST_A, PLAYERS, Setting
from rpslab.plots.explorer import ExplorerFigure
from rpslab.runtime.files import write_atomically
from rpslab.sessions.game_file import read_game
from rpslab.study import Study
from rpslab.treatments import treatment_name
from rpslab.words import did_you_mean

USUAL = "usual game"
MOST_SEED = 2**32 - 1
NOT_SETTINGS = "Give what `Explorer.settings` holds, or a file that `Explorer.save_settings` wrote."


class _Drawn(NamedTuple):
    figure: ExplorerFigure
    setting: Setting
    #: None unless its sessions are in the picture.
    study: Study | None


class Explorer:
    """Sliders over the models, for Jupyter: it shows itself when it ends a cell. It needs the `lab` extra.

    A `study`'s sessions are laid over the model. Your own `models`, as `file.py:name` or `Model`s, are listed
    before the built-in ones. `games`, as `Game`s or files with a `[game]` table, are listed with the study's and
    the usual one. The `controls` can be set from code too. `summary` is the line under the picture, or the reason
    why there is none. `figure()` is a copy of the picture with its settings written under it, `caption` describes
    it, and `basis` is what it rests on. Given another explorer's `settings`, or the file that its `save_settings`
    wrote, and the same study, models and games, it draws the same picture.

    >>> explorer = Explorer()
    >>> explorer.controls["model"].value = "conditional-response"
    >>> explorer.summary
    'Everyone plays the whole group at once, so no period has a single win, tie or loss.'
    >>> explorer.controls["matching"].value = "random-pairs"
    >>> explorer.controls["after_win: stay"].value
    0.5
    >>> Explorer(settings=explorer.settings).picture.value == explorer.picture.value
    True
    """

    def __init__(
        self,
        study: Study | None = None,
        models: Sequence[ModelName] | ModelName = (),
        games: Sequence[Game | str | Path] | Game | str | Path = (),
        settings: Mapping[str, Any] | str | Path | None = None,
    ) -> None:
        from rpslab.explorer.controls import MOST_PERIODS, MOST_PLAYERS, Panel

        self._most = {"players": MOST_PLAYERS, "rounds": MOST_PERIODS}
        self._study, self._treatments = study, [part for *_, part in study.treatments()] if study else []
        self._models = _named([*_listed(models), *model_names()], find_model, lambda model: model.name)
        played = dict(study.games) if study else {}
        usual = Game.rps(2, study.tie, study.loss) if study and not played else Game.rps()
        self._games: dict[str, Any] = {USUAL: usual} | played
        given = _named(_listed(games), _game, lambda game: game.label, self._games)
        self._games |= given
        wins = [1.0, 5.0, *(part.game.a for part in self._treatments if part.game.is_usual)]
        self._least_a, self._largest_a = min(wins), max(wins)
        self._figures: dict[tuple[str, bool], tuple[ExplorerFigure, dict[int, Play]]] = {}
        self._drawn: _Drawn | None = None
        self._moved: dict[object, Any] = {}
        self.summary = ""

        sessions = [(treatment_name(**part.treatment), at) for at, part in enumerate(self._treatments)]
        menus = {"model": [*self._models], "game": [*self._games], "bot": ["random", *self._models]}
        self._panel = panel = Panel(menus | {"sessions": sessions}, wins)
        self.view, self.picture, self.treatment = panel.view, panel.picture, panel.sessions
        design, alone = panel.design, bool(study and study.design == "computer")
        if not _listed(models):
            design["model"].value = "ewa" if alone else "rlf2-exp"
        if study:
            design["matching"].value = MATCHING_OF_DESIGN[study.design]
            design["players"].value = PLAYERS if alone else int(np.clip(usual_size(study), 2, MOST_PLAYERS))
            design["rounds"].value = int(np.clip(np.median(study.lengths), 10, MOST_PERIODS))
            first = self._treatments[0]
            design["game"].value = first.treatment.get("game", USUAL)
            design["a"].value = position(first.game)
        if given:
            design["game"].value = next(iter(given))
        panel.redraw = self.redraw
        self.treatment.observe(self._follow_treatment, "value")
        if isinstance(settings, str | Path) and settings:
            try:
                self._restore(json.loads(Path(settings).read_text(encoding="utf-8")))
            except InputError as reason:
                raise InputError(f"{settings}: {reason}") from None
            except (OSError, ValueError) as reason:
                raise InputError(f"{settings} cannot be read: {reason}. {NOT_SETTINGS}") from None
        elif settings:
            self._restore(settings)
        else:
            self.redraw()

    @property
    def controls(self) -> dict[str, Any]:
        """By name: those of the design, and the present model's parameters. Each has a `value`."""
        return self._panel.design | self._panel.parameters

    @property
    def settings(self) -> dict[str, Any]:
        """The `controls` that bear on the picture, and what it `needs` from the study, models and games."""
        drawn, unused = self._shown(), _unused(self._chosen())
        controls = {name: control.value for name, control in self.controls.items() if not unused.get(name)}
        needs: dict[str, Any] = {"payoffs": drawn.setting.game.payoffs.tolist()}
        needs |= {name: np.array(value).tolist() for name, value in _of_the_bot(drawn.setting).items()}
        if drawn.study:
            controls["sessions"] = self.treatment.label
        return {"controls": controls, "needs": needs | {"study": drawn.study and drawn.study.title}}

    @property
    def basis(self) -> tuple[Basis, ...]:
        """The study's counts only if its sessions are in the picture."""
        study = self._shown().study
        return ("theory", study.basis) if study else ("theory",)

    @property
    def caption(self) -> str:
        study = self._shown().study
        sessions = f" Laid over it in orange: {study.title} ({meaning(study.basis)})." if study else ""
        return f"Simulated play of {self.summary}{sessions}"

    def figure(self) -> Figure:
        drawn, settings = self._shown(), self.settings
        values = {
            name: value for name, value in settings["controls"].items() if name not in self._panel.parameters
        }
        values |= drawn.setting.values | settings["needs"] | _of_the_bot(drawn.setting)
        written = (f"{name} = {_written(value)}" for name, value in values.items() if value is not None)
        return drawn.figure.snapshot(list(written))

    def save_settings(self, path: str | Path) -> None:
        """As JSON, which `Explorer(..., settings=path)` reads."""
        write_atomically(Path(path), json.dumps(self.settings, indent=2, ensure_ascii=False) + "\n")

    def redraw(self) -> None:
        chosen = self._chosen()
        self._panel.hide(**_unused(chosen))
        try:
            setting = self._setting(chosen)
            seed = int(checked_number("seed", chosen["seed"], 0, MOST_SEED, whole=True))
            model = explore_model(setting, max(self._largest_a, position(setting.game)), seed)
            drawn, plays = self._figure_for(chosen["game"], chosen["matching"] == "computer")
        except InputError as reason:
            self._drawn, self.summary = None, str(reason)
            self._panel.show(self.summary, None)
            return
        at = self.treatment.value
        drawn.show(model, plays.get(at), position(self._treatments[at].game) if plays else 1)
        self._drawn = _Drawn(drawn, setting, self._study if plays else None)
        self.summary = _summary(model, chosen["game"])
        self._panel.show(self.summary, drawn.png())

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.view._repr_mimebundle_(**options)

    def _shown(self) -> _Drawn:
        if self._drawn is None:
            raise Unsupported(self.summary)
        return self._drawn

    def _chosen(self) -> dict[str, Any]:
        return {name: control.value for name, control in self._panel.design.items()}

    def _restore(self, settings: Any) -> None:
        if not isinstance(settings, Mapping) or not all(
            isinstance(part, Mapping) for part in (settings.get("controls"), settings.get("needs", {}))
        ):
            raise InputError(f"These are not an explorer's settings. {NOT_SETTINGS}")
        values = dict(settings["controls"])
        with self._panel.quietly():
            # Choosing sessions chooses a game, and the design decides which parameters there are.
            for name, control in {"sessions": self.treatment, **self._panel.design}.items():
                if name in values:
                    _set(control, name, values.pop(name))
            self._offer(self._chosen())
            for name, value in values.items():
                if name not in self._panel.parameters:
                    raise InputError(
                        f"There is no control {name!r}.{did_you_mean(name, self.controls)} Correct it."
                    )
                _set(self._panel.parameters[name], name, value)
        self.redraw()
        for name, needed in settings.get("needs", {}).items():
            if (found := self.settings["needs"].get(name)) != needed:
                raise InputError(
                    f"The picture was made with {name} = {needed!r}, not {found!r}. Give the same study, models "
                    "and games, or remove `needs` to use the controls with these."
                )

    def _follow_treatment(self, _change: object) -> None:
        game, own = (
            self._panel.design["game"],
            self._treatments[self.treatment.value].treatment.get("game", USUAL),
        )
        if game.value == own:
            self.redraw()
        game.value = own

    def _offer(self, chosen: dict[str, Any]) -> tuple[Model, Game, dict[str, Any]]:
        """Put up the chosen model's parameters, and read them."""
        try:
            model, game = _found(self._models[chosen["model"]]), _found(self._games[chosen["game"]])
            written = record(model, game)
            own: dict[str, Any] = written.checked(model.values)
        except InputError:
            self._panel.offer([], {})
            raise
        # A range suits the game and the matching, but stays still while `a` and the group's size move.
        scale = stakes(game.spread, PLAYERS - 1 if chosen["matching"] == "field" else 1)
        # Models that share a parameter and its default share where its slider was left.
        keys = {p.name: (p, own[p.name]) for p in written.parameters}
        ranges = [replace(p, default=own[p.name]).rescaled(scale) for p in written.parameters]
        self._panel.offer(ranges, {name: self._moved.get(key, own[name]) for name, key in keys.items()})
        values: dict[str, Any] = self._panel.values()
        self._moved |= {key: values[name] for name, key in keys.items()}
        return model, game, values

    def _setting(self, chosen: dict[str, Any]) -> Setting:
        """The parameters come first, so that they can mend a setting that is not allowed."""
        model, game, values = self._offer(chosen)
        if chosen["game"] == USUAL:
            game = Game.rps(
                checked_number("a", chosen["a"], min(0, self._least_a), MOST_A), game.tie, game.loss
            )
        design = {"rounds": chosen["rounds"], "matching": chosen["matching"]}
        if chosen["matching"] == "computer":
            design["bot"] = "random" if chosen["bot"] == "random" else _found(self._models[chosen["bot"]])
        else:
            design["players"] = chosen["players"]
        for name, most in self._most.items():
            if not 2 <= design.get(name, 2) <= most:
                raise InputError(f"The explorer draws 2 to {most} {name}. For more, use `rpslab simulate`.")
        return Setting(model, game, **design, **values)

    def _figure_for(self, game: str, alone: bool) -> tuple[ExplorerFigure, dict[int, Play]]:
        """With the treatments that can be laid over it, by position."""
        if (game, alone) not in self._figures:
            scale = Scale(self._games[game], alone)
            plays = {
                at: summarise(part.choices, scale)
                for at, part in enumerate(self._treatments)
                if part.treatment.get("game", USUAL) == game and (part.design == "computer") == alone
            }
            points = [
                (position(self._treatments[at].game), value) for at in plays for value in plays[at].by_group
            ]
            source = f"{meaning(self._study.basis)}: {self._study.title}" if self._study else ""
            figure = ExplorerFigure(scale, np.reshape(points, (-1, 2)), source)
            self._figures[game, alone] = figure, plays
        return self._figures[game, alone]


def _unused(chosen: dict[str, Any]) -> dict[str, bool]:
    alone = chosen["matching"] == "computer"
    return {"a": chosen["game"] != USUAL, "bot": not alone, "players": alone}


def _of_the_bot(setting: Setting) -> dict[str, Any]:
    return {f"bot.{name}": value for name, value in setting.bot.values.items()} if setting.bot else {}


def _set(control: Any, name: str, value: Any) -> None:
    if hasattr(control, "options"):
        labels = [option[0] if isinstance(option, tuple) else option for option in control.options]
        if value not in labels:
            raise InputError(
                f"The menu `{name}` has no {value!r}.{did_you_mean(str(value), labels)} "
                "Give the study, models and games that the picture was made with."
            )
        control.label = value
    else:
        control.value = checked_number(name, value, -inf, inf, whole=isinstance(control.value, int))


def _written(value: Any) -> str:
    """Numbers in full. Shares, which are often thirds, have six digits."""
    if isinstance(value, tuple):
        return f"({', '.join(f'{share:.6g}' for share in value)})"
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _summary(model: ModelPlay, game: str) -> str:
    setting = model.setting
    who = f"against {setting.bot.record.name}" if setting.bot else f"{setting.players} players"
    who += f" in {setting.matching.replace('-', ' ')}" * setting.matching.endswith("pairs")
    measure, digits = ("repeat rate", 3) if setting.bot else ("L1", 2)
    return (
        f"{setting.model}, {setting.game.label if game == USUAL else game}, {who}: mean {measure} "
        f"{model.mean:.{digits}f} (standard error {model.se:.{digits}f}, {model.runs} runs)."
    ) + f" Nash mean {model.nash:.{digits}f}." * (not isnan(model.nash))


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given] if given else []


def _game(given: Any) -> Game:
    if not isinstance(given, Game | str | Path):
        raise InputError("A game is an rpslab.Game, or a file with a [game] table.")
    return given if isinstance(given, Game) else read_game(given)


def _named(
    given: list[Any], find: Callable[[Any], Any], name_of: Callable[[Any], str], taken: Collection[str] = ()
) -> dict[str, Any]:
    """Each under a name of its own. One that cannot be found is kept as its error, to be shown when it is chosen."""
    found: dict[str, Any] = {}
    for each in given:
        try:
            item = find(each)
            name = name_of(item)
        except InputError as reason:
            item, name = reason, str(each)
        names = chain([name], (f"{name} ({number})" for number in count(2)))
        found[next(free for free in names if free not in found and free not in taken)] = item
    return found


def _found(item: Any) -> Any:
    if isinstance(item, InputError):
        raise item.with_traceback(None)
    return item
