import gc
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rpslab.basis import simulation_notes
from rpslab.cli.report import out_option

if TYPE_CHECKING:
    import pandas as pd


@click.command()
@click.argument("study")
@out_option
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="MODEL",
    help="A built-in model, or yours as file.py:name. Repeatable.  [default: all built in]",
)
@click.option(
    "--behaviour", is_flag=True, help="Let the best model, or each one named, play the study, and compare it."
)
@click.option("--folds", type=click.IntRange(min=2), default=5, show_default=True, help="Folds of sessions.")
@click.option(
    "--per-person",
    is_flag=True,
    help="Also give each person parameters of her own, in each --model or else in the best model.",
)
@click.option(
    "--vary",
    multiple=True,
    metavar="PARAMETER",
    help="Only this parameter differs between people. Repeatable, and implies --per-person.",
)
@click.option("--workers", type=click.IntRange(min=1), help="Threads. [default: all cores]")
def fit(
    study: str,
    out: Path,
    models: tuple[str, ...],
    behaviour: bool,
    folds: int,
    per_person: bool,
    vary: tuple[str, ...],
    workers: int | None,
) -> None:
    """Fit models of play, and rank them on held-out sessions."""
    from rpslab.analysis.fitting import behaviour as replay
    from rpslab.analysis.fitting import behaviour_words, summary
    from rpslab.analysis.fitting.comparison import fit as fit_models
    from rpslab.analysis.fitting.people.wording import described
    from rpslab.models.catalogue import find_model
    from rpslab.report.fingerprints import of_inputs
    from rpslab.report.publish import publish
    from rpslab.report.tables import as_csv, with_basis
    from rpslab.sessions.load import load_study
    from rpslab.sessions.reading import cautions
    from rpslab.words import counted

    sessions = load_study(study)
    gc.freeze()  # or else the collector walks the libraries again and again while the fits run
    rests_on = of_inputs(out, study)
    if behaviour:
        replay.require_small(sessions)
    chosen = [find_model(name) for name in dict.fromkeys(models)] or None
    pooled = fit_models(
        sessions,
        chosen,
        folds=folds,
        by_treatment=True,
        per_person=per_person,
        vary=vary,
        workers=workers,
        progress="Fitting",
    )
    tables = summary.tables(pooled) | (pooled.per_person.tables() if pooled.per_person else {})
    files = {f"tables/{name}.csv": as_csv(table, sessions.basis) for name, table in tables.items()}
    if behaviour:
        played = replay.playable(pooled)[: None if chosen else 1]
        tables["fit_behaviour"] = replay.behaviour(pooled, played)
        files["tables/fit_behaviour.csv"] = as_csv(
            with_basis(tables["fit_behaviour"], sessions.basis, "theory")
        )
    publish(out, "fit", files, rests_on)

    ranking, parameters = tables["fits"], tables["fit_parameters"]
    size = f"{counted(ranking['choices'].iloc[0], 'choice')} in {counted(pooled.sessions, 'session')}"
    click.echo(f"{sessions.title}: {size}.")
    for sentence in simulation_notes(sessions.basis):
        click.echo(sentence)
    click.echo(click.wrap_text(summary.verdict(pooled), 100))
    _show(summary.readable_ranking(ranking))
    best = parameters[parameters["model"] == pooled.fits[0].name]
    _show(summary.readable_parameters(best, pooled))
    _show(summary.readable_responses(best))
    if pooled.treatments:
        _show(summary.readable_treatments(pooled.treatments))
    likeness = []
    if behaviour:
        who = behaviour_words.who_played(sessions)
        _show(behaviour_words.readable(tables["fit_behaviour"], who))
        likeness = [
            *behaviour_words.likeness(tables["fit_behaviour"], who),
            behaviour_words.opponents(sessions),
        ]
    click.echo()
    for sentence in (
        *filter(None, likeness),
        summary.completeness_note(pooled),
        *summary.remarks(pooled),
        *summary.doubts(parameters if chosen else best),  # those of the others are in their table
        *sessions.notes,
        *cautions(sessions),
    ):
        click.echo(click.wrap_text(sentence, 100, "- ", "  "))
    for part in described(pooled.per_person) if pooled.per_person else ():
        click.echo(
            "\n" + (click.wrap_text(part, 100) if isinstance(part, str) else part.to_string(index=False))
        )
    click.echo(f"\nWrote {', '.join(f'{name}.csv' for name in tables)} to {out / 'tables'}")


def _show(table: "pd.DataFrame") -> None:
    if len(table):
        click.echo("\n" + table.to_string(index=False))
