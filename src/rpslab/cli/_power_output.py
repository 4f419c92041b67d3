"""What `rpslab power` prints and writes."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

    from rpslab.analysis.planning.plan import Plan
    from rpslab.models.setting import Setting

#: Windows cannot redirect these signs in its usual encoding.
PLAIN_SIGNS = str.maketrans("≈−–", "~--")
TEST_NAMES = {"rank": "Mann-Whitney test", "welch": "Welch t-test"}


def parameter_columns(setting: "Setting", taken: set[str]) -> dict[str, float]:
    columns: dict[str, Any] = {}
    for p in setting.parameters:
        value: Any = setting.values[p.name]
        columns |= (
            {f"{p.name} {label}": share for label, share in zip(p.labels, value, strict=True)}
            if hasattr(p, "labels")
            else {"parameter " * (p.name in taken) + p.name: value}
        )
    return columns


def describe_plan(
    setting: "Setting",
    notes: list[str],
    plan: "Plan",
    curve: "pd.DataFrame",
    needs: "pd.DataFrame",
    alike: bool,
) -> None:
    from rpslab.exhibits.plan_tables import shown_curve, shown_needs, treatment_words
    from rpslab.exhibits.plan_words import model_words

    needed = shown_needs(needs)
    if alike:
        needed = needed.assign(**{"Sessions needed": "no number", "Cost ($)": "-"})
    tables = (shown.to_string(index=False) for shown in (shown_curve(curve), needed))
    powers, needed = (text.translate(PLAIN_SIGNS) for text in tables)
    measure = plan.measure(setting)
    tested = f"each {'person' if setting.bot else 'session'}'s {'mean ' * (measure.kind == 'distance')}{measure.name}"
    lines = [
        f"Model {model_words(setting)}.",
        *notes,
        f"{' against '.join(treatment_words(curve))}: two-sided {TEST_NAMES[plan.test]} of {tested} "
        f"at level {plan.level:g}, in {plan.experiments:,} simulated experiments.",
        f"\nPower:\n{powers}",
        f"\nFor power {plan.target:g}:\n{needed}",
        "\nSessions are for each treatment, and cost is for both. ~ marks an extrapolation.",
        "Intervals are 95% Monte Carlo intervals, which take the model and its parameters as true.",
    ]
    click.echo("\n".join(lines))


def describe_observed(notes: list[str], plan: "Plan", curve: "pd.DataFrame", needs: "pd.DataFrame") -> None:
    from rpslab.exhibits.plan_tables import shown_needs, shown_observed, treatment_words

    measure = curve["measure"].iloc[0] if "measure" in curve else "L1 distance"
    tables = [f"\nWith power {plan.target:g}:\n{shown_observed(curve).to_string(index=False)}"]
    if needs["difference"].notna().all():
        tables.append(f"\nIf the difference is as observed:\n{shown_needs(needs).to_string(index=False)}")
    lines = [
        *notes,
        f"{' against '.join(treatment_words(curve))}: two-sided t-test of each session's {measure} at level "
        f"{plan.level:g}.",
        *(table.translate(PLAIN_SIGNS) for table in tables),
        "\nSessions are for each treatment, and cost is for both.",
        "Intervals carry the doubt about the observed spread, or about the observed difference.",
    ]
    click.echo("\n".join(lines))


def write_plan(
    out: Path, curve: "pd.DataFrame", needs: "pd.DataFrame", plan: "Plan", basis: str, study: str | None
) -> None:
    from rpslab.plots.power import detectable_by_sessions, power_by_design
    from rpslab.plots.saving import figure_files
    from rpslab.plots.style import mark_simulated
    from rpslab.report.fingerprints import of_inputs
    from rpslab.report.publish import publish
    from rpslab.report.tables import as_csv

    if "detectable" in curve:
        figure = detectable_by_sessions(curve, needs["difference"].iloc[0])
        figure = mark_simulated(figure) if basis == "stand-in" else figure
    else:
        figure = mark_simulated(
            power_by_design(curve, plan.target), f"simulated from {curve['model'].iloc[0]}"
        )
    files: dict[str, bytes | str] = {
        "power.csv": as_csv(curve, basis),
        "sessions_needed.csv": as_csv(needs, basis),
    }
    files |= {Path(name).name: image for name, image in figure_files("power", figure).items()}
    publish(out, "power", files, of_inputs(out, study))
    click.echo(f"Wrote {', '.join(files)} to {out}", err=True)
