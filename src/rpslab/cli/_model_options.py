"""The options that say which model plays which game, shared by the commands that simulate."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rpslab.errors import InputError

if TYPE_CHECKING:
    from rpslab.game import Game
    from rpslab.models.model import Model
    from rpslab.models.setting import Setting

MATCHINGS = ("field", "random-pairs", "fixed-pairs", "computer")
#: Starts the key of a parameter's own option among a command's arguments.
PARAMETER = "parameter "
GAME_FILE = click.Path(dir_okay=False, path_type=Path)


class ModelCommand(click.Command):
    """A command with an option for each parameter of its MODEL. Those of other built-in models are hidden."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from rpslab.models.catalogue import find_model, model_names

        named = [
            word
            for before, word in zip(["", *args], args, strict=False)
            if (word in model_names() or ".py" in word)
            and not word.startswith("-")
            and before not in self._valued()
        ]
        model = ctx.meta["model"] = find_model(named[0]) if named else None
        taken, options = {name for option in self.get_params(ctx) for name in option.opts}, {}
        for each in [*map(find_model, model_names()), *filter(None, [model])]:
            for p in each.parameters:
                if p.name.isidentifier() and (flag := f"--{p.name.replace('_', '-')}") not in taken:
                    option = click.Option(
                        [flag], metavar="NUMBER", help=_meaning(each, p), hidden=each is not model
                    )
                    option.name = PARAMETER + p.name
                    if each is model or p.name not in options:
                        options[p.name] = option
        ctx.meta["parameters"] = list(options.values())
        return super().parse_args(ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*ctx.meta.get("parameters", ()), *super().get_params(ctx)]

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from rpslab.models.catalogue import model_names

        listed = f"MODEL is {', '.join(model_names())}, or your own as file.py:name."
        self.epilog = f"{listed} Name one before --help to see its parameters."
        super().format_epilog(ctx, formatter)

    def _valued(self) -> set[str]:
        return {name for p in self.params if isinstance(p, click.Option) and not p.is_flag for name in p.opts}


def _meaning(model: "Model", parameter: Any) -> str:
    if hasattr(parameter, "labels"):
        chances = ", ".join(parameter.labels) or "each action"
        return f"Chances, with commas between them, of: {chances}."
    meaning = f"{parameter.label[0].upper()}{parameter.label[1:]}.  " if parameter.label else ""
    return f"{meaning}[default: {getattr(model, parameter.name):g}]"


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the arguments `game`, `matching`, `bot` and `assigned`."""
    meaning = "A file with a [game] table: its actions and payoffs."
    return click.option("--game", type=GAME_FILE, help=meaning)(play_options(command))


def play_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the arguments `matching`, `bot` and `assigned`."""
    options = [
        click.option("--matching", type=click.Choice(MATCHINGS), help="Who meets whom.  [default: field]"),
        click.option(
            "--bot", help="The computer: random (the default), a pattern such as rock,rock,paper, or a model."
        ),
        click.option(
            "--set",
            "assigned",
            multiple=True,
            metavar="NAME=VALUE",
            help="Any parameter of the model, or of the bot as bot.NAME. Repeatable.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def chosen_model(name: str) -> "Model":
    """A user's file has been run once already, to find the options."""
    from rpslab.models.catalogue import find_model

    return click.get_current_context().meta["model"] or find_model(name)


def take_parameters(arguments: dict[str, Any]) -> dict[str, Any]:
    """Removes the parameters' own options from a command's arguments, and returns the values of those given."""
    given = {
        key.removeprefix(PARAMETER): arguments.pop(key)
        for key in list(arguments)
        if key.startswith(PARAMETER)
    }
    return {name: _value(name, text) for name, text in given.items() if text is not None}


def assignments(assigned: Sequence[str]) -> dict[str, Any]:
    values = {}
    for text in assigned:
        name, equals, value = map(str.strip, text.partition("="))
        if not equals or name in values:
            raise InputError(
                f"Write --set {text} as NAME=VALUE, such as --set phi=0.8, and give each name once."
            )
        values[name] = _value(name, value)
    return values


def make_setting(
    model: "Model",
    game: "Path | Game | None",
    matching: str | None,
    bot: str | None,
    assigned: Sequence[str],
    **values: Any,
) -> "Setting":
    """`values` are further arguments of `Setting`, of which those that are None are left out."""
    from rpslab.models.setting import Setting

    values, more = {name: value for name, value in values.items() if value is not None}, assignments(assigned)
    for name in values.keys() & more.keys():
        raise InputError(f"{name} is given twice: leave out either --{name} or its --set.")
    for name in more.keys() & {"model", "game", "matching", "bot"}:
        raise InputError(f"--set takes numbers. Give the {name} as the command's help shows.")
    if isinstance(game, Path):
        from rpslab.sessions.game_file import read_game

        game = read_game(game)
    values |= {} if game is None else {"game": game}
    return Setting(model, matching=matching or ("computer" if bot else "field"), bot=bot, **values, **more)


def _value(name: str, text: str) -> float | tuple[float, ...]:
    try:
        return tuple(map(float, text.split(","))) if "," in text else float(text)
    except ValueError:
        raise InputError(
            f"{name} must be a number, or chances with commas between them, not {text!r}."
        ) from None
