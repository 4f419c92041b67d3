import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rpslab.cli._model_options import (
    GAME_FILE,
    ModelCommand,
    assignments,
    chosen_model,
    make_setting,
    play_options,
    take_parameters,
)
from rpslab.cli._power_fit import PRINTED, fit_for_plan
from rpslab.cli._power_output import (
    TEST_NAMES,
    describe_observed,
    describe_plan,
    parameter_columns,
    write_plan,
)
from rpslab.cli.report import FOLDER
from rpslab.errors import InputError

if TYPE_CHECKING:
    from rpslab.analysis.planning.plan import Plan
    from rpslab.game import Game
    from rpslab.models.model import Model

MEASURES = ("distance", "cycling", "repeat-rate", "stay-after-win", "win-rate")


def _list_option(name: str, kind: click.ParamType, meaning: str, default: str) -> Any:
    def split(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> tuple:
        return tuple(kind.convert(item, option, context) for text in given for item in text.split(","))

    return click.option(
        name, multiple=True, callback=split, metavar="LIST", help=f"{meaning} [default: {default}]"
    )


@click.command(cls=ModelCommand, context_settings={"show_default": True})
@click.argument("model", required=False, metavar="[MODEL]")
@click.option(
    "--fit", metavar="STUDY", help=f"Fit the parameters to STUDY, or to the paper with `{PRINTED}`."
)
@click.option(
    "--feedback", metavar="LABEL", help="With --fit: the feedback label to fit, if there are several."
)
@_list_option("--a", click.FLOAT, "The two win payoffs to tell apart.", "2,4, or the study's two largest")
@click.option(
    "--game",
    "game_files",
    multiple=True,
    type=GAME_FILE,
    help="A file with a [game] table. Give two, or one and a single --a, or one and --fit.",
)
@_list_option("--sessions", click.INT, "Sessions in each treatment.", "ten values from 3 to 50")
@_list_option("--players", click.INT, "Group sizes.", "6,12,24, or around the study's")
@_list_option("--rounds", click.INT, "Periods in a session.", "50,100,200, or around the study's")
@play_options
@click.option("--second-bot", metavar="BOT", help="Compare --bot with this one, in one game.")
@click.option(
    "--measure",
    "compare",
    type=click.Choice(MEASURES),
    help="What is tested.  [default: distance; repeat-rate for fixed pairs or a computer; win-rate for two bots]",
)
@click.option("--test", type=click.Choice(list(TEST_NAMES)), default="rank", help="Mann-Whitney, or Welch.")
@click.option("--level", default=0.05, help="Significance level, two-sided.")
@click.option("--target", default=0.8, help="The power wanted.")
@click.option("--experiments", default=2000, help="Simulated experiments behind each power.")
@click.option(
    "--most-sessions", default=500, help="Extrapolate, rather than simulate, larger needs than this."
)
@click.option("--points-per-dollar", default=100.0, help="Exchange rate for payments.")
@click.option("--fee", default=0.0, help="Dollars paid to each participant for coming.")
@click.option("--seed", default=0, help="The same seed gives the same result on any workers.")
@click.option("--out", type=FOLDER, help="Folder for the plot and the two tables.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of tables.")
@click.option("--workers", type=click.IntRange(1), show_default="all cores", help="Threads on this machine.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
def power(
    model: str | None,
    fit: str | None,
    feedback: str | None,
    a: tuple[float, ...],
    game_files: tuple[Path, ...],
    sessions: tuple[int, ...],
    players: tuple[int, ...],
    rounds: tuple[int, ...],
    matching: str | None,
    bot: str | None,
    assigned: tuple[str, ...],
    out: Path | None,
    as_json: bool,
    workers: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Plan an experiment: power, sessions needed and payments.

    Give a MODEL, as for `rpslab simulate`, or --fit to take the best model that the data do not reject, or both to
    fit that model. If --fit rejects every model, the plan rests on what was observed. The two treatments differ in
    the win payoff --a, in --game, or in the bot. A LIST is separated by commas, such as --players 6,12.
    """
    given, rule = take_parameters(options), chosen_model(model) if model else None
    _check_choice(rule, fit, feedback, given, assignments(assigned))

    from rpslab.analysis.planning.designs import designs_around
    from rpslab.analysis.planning.observed import OBSERVED, observed_plan
    from rpslab.analysis.planning.plan import Plan
    from rpslab.analysis.planning.power import SESSIONS, power_and_needs
    from rpslab.exhibits import plan_words

    games, where = list(map(_read_game, game_files)), {"workers": workers, "scheduler": scheduler}
    # Mistakes in the options come before the wait for a fit.
    two_bots = bool(options["second_bot"])
    _check_treatments(a, games, fit, two_bots)
    options |= {"a": a if a and not (games or two_bots) else Plan.a, "compare": options["compare"] or ""}
    plan, play = Plan(**options), {"matching": matching, "bot": bot}
    fitted = None if fit is None else fit_for_plan(fit, feedback, rule, bool(games), plan, play, where)
    plan, first = _with_treatments(plan, a, games, fitted.games if fitted else [])
    design: dict[str, Any] = {}
    matching = matching or ("computer" if bot or two_bots else fitted.setting.matching if fitted else None)
    if fitted and matching:
        rule, design = fitted.setting.rule.definition, {"rounds": fitted.setting.rounds}
        if "computer" not in (matching, fitted.setting.matching):
            size = fitted.setting.players
            design["players"] = size + size % 2 * matching.endswith("pairs")
    assert rule is not None
    setting = make_setting(rule, first, matching, bot, assigned, **design, **given)
    basis, notes = (fitted.basis, [*fitted.notes]) if fitted else ("theory", [])
    observed = fitted.observed if fitted else None
    if fitted and observed:
        if setting.matching.rpartition("-")[2] != fitted.setting.matching.rpartition("-")[2]:
            raise InputError(
                "Every model is rejected, and what was observed says nothing of another matching. Plan for the study's "
                "own, or name a MODEL."
            )
        curve, needs = observed_plan(
            observed(plan.measure(setting).kind), setting, plan, sessions or SESSIONS
        )
        plan = replace(plan, test="welch")
        notes += plan_words.observed_notes(needs)
        notes += ["Other sizes and lengths need a model, so --players and --rounds are not used."] * bool(
            players or rounds
        )
    else:
        designs = designs_around(setting, players, rounds)
        curve, needs = power_and_needs(designs, plan, sessions or SESSIONS, progress="power", **where)
        alike = plan_words.alike(designs, plan)
        notes += plan_words.assumptions(setting, plan, fitted.setting if fitted else None)
        notes += plan_words.no_difference(alike, needs, plan, fitted.rivals if fitted else [])
    settings = {
        name: value for name, value in vars(plan).items() if name not in ("games", "compare", "second_bot")
    }
    if out:
        about = {name: value for name, value in settings.items() if name != "a"}
        about = parameter_columns(setting, {*about, *curve, *needs}) | about
        study = None if fit == PRINTED else fit
        write_plan(out, curve.assign(**about), needs.assign(**about), plan, basis, study)
    if as_json:
        result = {"model": OBSERVED if observed else setting.model, "parameters": setting.values, **settings}
        if plan.games:
            described = [{"actions": game.actions, "payoffs": game.payoffs.tolist()} for game in plan.games]
            result |= {"a": None, "games": described}
        tables = {"power": curve, "sessions_needed": needs}
        rows = {
            name: json.loads(t.to_json(orient="records", double_precision=15)) for name, t in tables.items()
        }
        click.echo(json.dumps(result | {"basis": basis, "notes": notes} | rows))
    elif observed:
        describe_observed(notes, plan, curve, needs)
    else:
        describe_plan(setting, notes, plan, curve, needs, alike)


def _read_game(file: Path) -> "Game":
    from rpslab.sessions.game_file import read_game

    return read_game(file)


def _check_choice(
    model: "Model | None", fit: str | None, feedback: str | None, given: dict, assigned: dict
) -> None:
    if fit is None and model is None:
        raise InputError(
            f"Name a model, as in `rpslab power rlf2-exp`, or give --fit STUDY or --fit {PRINTED}."
        )
    if fit is None and feedback is not None:
        raise InputError("--feedback chooses the sessions to fit, so it needs --fit.")
    for name in assigned.keys() & {"a", "players", "rounds"}:
        raise InputError(f"--set is for the model's parameters. Give {name} as --{name}.")
    for name in [*given, *(name for name in assigned if not name.startswith("bot."))]:
        option = f"--{name}" if name in given else f"--set {name}"
        if fit is not None:
            raise InputError(f"--fit estimates the parameters. Leave out either {option} or --fit.")
        if model and name in given and all(p.name != name for p in model.parameters):
            raise InputError(f"{model.name} has no parameter {name}. Leave out {option}.")


def _check_treatments(a: tuple[float, ...], games: list["Game"], fit: str | None, two_bots: bool) -> None:
    if two_bots and len(games) + len(a) > 1:
        raise InputError(
            "With --second-bot the treatments differ in the bot alone. Give one --a or one --game at most."
        )
    if not two_bots and games and len(games) + len(a) != 2 and not (fit and len(games) == 1 and not a):
        raise InputError(
            "A plan compares two treatments. Give --game twice; or once with a single --a, to compare it with "
            "the usual game; or once with --fit, to compare it with the study's game."
        )


def _with_treatments(
    plan: "Plan", a: tuple[float, ...], games: list["Game"], played: list["Game"]
) -> tuple["Plan", "Game"]:
    """The plan with what it compares, and its first game. `played` are the fitted study's games."""
    from rpslab.analysis.planning.designs import next_treatments
    from rpslab.models.setting import Setting

    usual = Setting("nash", next((game for game in played if game.is_usual), None))
    if plan.second_bot:
        game = [*games, *(usual.replace(a=win).game for win in a), *played, usual.game][0]
        by_a = game.is_usual and not game.name and not games
        return replace(plan, a=(game.a, game.a)) if by_a else replace(plan, games=(game, game)), game
    if len(games) == 1 and not a and len(played) > 1:
        raise InputError(
            "The study played several games, so name both treatments: give a second --game, or a single --a."
        )
    if games:
        others = [usual.replace(a=win).game for win in a] or played
        plan = replace(plan, games=tuple([*others, *games][-2:]))
    elif played and not a:
        plan = replace(plan, **next_treatments(played))  # type: ignore[arg-type]
    return plan, plan.games[0] if plan.games else usual.replace(a=plan.a[0]).game
