import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from rpslab.cli._model_options import (
    PARAMETER,
    ModelCommand,
    chosen_model,
    make_setting,
    model_options,
    take_parameters,
)
from rpslab.cli.report import FOLDER
from rpslab.errors import InputError

if TYPE_CHECKING:
    from rpslab.models.setting import Setting

MOST_STEPS = 100_000
MOST_ROWS = 5_000_000


def _swept(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, list[float]]:
    swept: dict[str, list[float]] = {}
    for text in given:
        name, _, values = text.partition("=")
        if name in (*swept, "model", "game", "matching", "bot"):
            raise click.BadParameter(
                f"in {text!r}, name a, players, rounds or a parameter, each at most once."
            )
        try:
            swept[name] = _steps(*values.split(":")) if ":" in values else list(map(float, values.split(",")))
        except (ValueError, TypeError):
            raise click.BadParameter(
                f"write {text!r} as a list, such as a=1.1,2,4, or as FIRST:LAST:COUNT, such as a=1.1:4:30, "
                f"with a count from 2 to {MOST_STEPS:,}."
            ) from None
    return swept


def _steps(first: str, last: str, count: str) -> list[float]:
    if not 2 <= int(count) <= MOST_STEPS:
        raise ValueError(count)
    step = (float(last) - float(first)) / (int(count) - 1)
    return [float(f"{float(first) + step * number:.12g}") for number in range(int(count))]


@click.command(cls=ModelCommand, context_settings={"show_default": True})
@click.argument("model")
@click.option(
    "--a", type=float, show_default="2", help="What a win pays in the usual game; a tie pays 1 and a loss 0."
)
@click.option("--players", type=int, show_default="12, or 1 against a computer", help="Group size.")
@click.option("--rounds", type=int, show_default="100", help="Length of a run.")
@model_options
@click.option("--runs", default=100_000, help="Runs to average over.")
@click.option("--seed", default=0, help="The same seed gives the same result on any workers.")
@click.option("--finite", is_flag=True, help="Wright-Fisher: play --rounds, instead of solving the long run.")
@click.option(
    "--sweep",
    "swept",
    multiple=True,
    callback=_swept,
    metavar="NAME=VALUES",
    help="Vary an option over a list (w=0.01,0.1) or even steps (a=1.1:4:30). Repeatable; resumes.",
)
@click.option("--sessions", type=click.IntRange(1), help="Write this many sessions of each setting to --out.")
@click.option("--out", type=FOLDER, help="Folder for distances.csv, or for sessions.csv.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON: an object, or a list for a sweep.")
@click.option("--workers", type=click.IntRange(1), show_default="all cores", help="Threads on this machine.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
def simulate(
    model: str,
    runs: int,
    seed: int,
    finite: bool,
    swept: dict[str, list[float]],
    sessions: int | None,
    out: Path | None,
    as_json: bool,
    workers: int | None,
    scheduler: str | None,
    **fields: Any,
) -> None:
    """Simulate a model: its mean L1 distance from the equilibrium, a sweep, or whole sessions.

    The L1 distance of a round is how many players would have to switch for the group to be at the equilibrium.
    """
    from rpslab.models.outcomes import is_solved, outcomes

    rule, given = chosen_model(model), take_parameters(fields)
    own = {name: given.pop(name) for name in list(given) if any(p.name == name for p in rule.parameters)}
    for name in given:
        click.echo(f"Warning: --{name} has no effect, because {rule.name} has no such parameter.", err=True)
    base, unused = make_setting(rule, **fields, **own), {}
    if sessions:
        unused = dict.fromkeys(("runs", "workers", "scheduler"), "--sessions is given")
    elif is_solved(base, not finite):
        unused = dict.fromkeys(("runs", "rounds", "seed"), "the long run is solved exactly without --finite")
    _warn_about(unused | dict.fromkeys(swept, "it is swept"))
    if sessions:
        if out is None or as_json:
            raise InputError("--sessions writes a table: give --out DIR, and leave out --json.")
        _write_sessions(base, swept, sessions, seed, out)
        return
    how: dict[str, Any] = {"stationary": not finite, "workers": workers, "scheduler": scheduler}
    if swept or out:
        _sweep(base, swept, runs, seed, how, out, as_json)
        return

    (outcome,) = outcomes([base], runs, seed, tallies=True, progress=base.model, **how)
    if as_json:
        click.echo(json.dumps(_without_nan(outcome._asdict()) | {"actions": base.game.actions}))
        return
    if is_solved(base, not finite):
        click.echo(f"Mean L1 distance {outcome.mean_distance:.8f} (exact, from the stationary law)")
    elif not math.isnan(outcome.mean_distance):
        error = f"standard error {outcome.se:.2g} over {runs:,} simulated runs" if runs > 1 else "one run"
        click.echo(f"Mean L1 distance {outcome.mean_distance:.4f} ({error})")
    shares = ", ".join(
        f"{name} {share:.4f}" for name, share in zip(base.game.actions, outcome.shares, strict=True)
    )
    click.echo(f"Mean shares: {shares}\nMean payoff {outcome.mean_payoff:.5g} a player and round")


def _warn_about(unused: dict[str, str]) -> None:
    source = click.get_current_context().get_parameter_source
    for name, why in unused.items():
        if ParameterSource.COMMANDLINE in (source(name), source(PARAMETER + name)):
            click.echo(f"Warning: --{name} has no effect, because {why}.", err=True)


def _sweep(
    base: "Setting", swept: dict, runs: int, seed: int, how: dict, out: Path | None, as_json: bool
) -> None:
    from rpslab.models.sweep import grid, sweep
    from rpslab.report.fingerprints import of_inputs
    from rpslab.report.publish import publish
    from rpslab.report.tables import as_csv

    table = sweep(grid(base, swept), runs, seed, shares=True, **how)
    shares = [f"share_{name}" for name in base.game.actions]
    if as_json:
        rows = [_without_nan(row) for row in table.to_dict("records")]
        click.echo(
            json.dumps(
                [
                    row | {"shares": [row[name] for name in shares], "actions": base.game.actions}
                    for row in rows
                ]
            )
        )
    else:
        # Shares that are equal by symmetry say nothing.
        more = [] if base.game.rotates and base.matching != "computer" else [*shares, "mean_payoff"]
        click.echo(table[["model", *swept, "mean_distance", "se", *more]].to_string(index=False))
    if out:
        publish(out, "simulate", {"distances.csv": as_csv(table.assign(seed=seed), "theory")}, of_inputs(out))
        click.echo(f"Wrote {out / 'distances.csv'}", err=True)


def _write_sessions(base: "Setting", swept: dict, sessions: int, seed: int, out: Path) -> None:
    from rpslab.models.simulate import simulate_study
    from rpslab.models.sweep import grid
    from rpslab.report.publish import publish
    from rpslab.report.tables import as_csv
    from rpslab.sessions.write import table_and_study_file

    settings = grid(base, swept)
    rows = sessions * sum(setting.decisions for setting in settings)
    if rows > MOST_ROWS:
        raise InputError(
            f"The table would have {rows:,} rows, and the limit is {MOST_ROWS:,}. Ask for fewer."
        )
    study = simulate_study(settings, sessions, seed)
    table, study_file = table_and_study_file(study, "sessions.csv")
    files = {"sessions.csv": as_csv(table)} | ({"study.toml": study_file} if study_file else {})
    publish(out, "simulate --sessions", files, rests_on={})
    click.echo(f"Wrote {rows:,} simulated choices, not people's, to {out / 'sessions.csv'}")
    if study_file:
        click.echo(f"Their game is in {out / 'study.toml'}: give that file to the other commands.")


def _without_nan(row: dict[str, Any]) -> dict[str, Any]:
    """One run has no standard error, and JSON has no NaN."""
    return {
        key: None if isinstance(value, float) and math.isnan(value) else value for key, value in row.items()
    }
