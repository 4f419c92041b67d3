"""Each printed number against what the others predict, and how well that catches a slip."""

import pandas as pd

from rpslab.basis import MATCHED_MARK
from rpslab.papers.hoffman2015 import audit_tables, invented, stand_in
from rpslab.papers.hoffman2015.layout import COLUMNS
from rpslab.papers.hoffman2015.transcript import READINGS, transcript
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit
from rpslab.report.text import fill
from rpslab.states import count_choices
from rpslab.study import Study
from rpslab.words import out_of, series


@exhibit
def the_search(study: Study) -> Parts:
    """What it took to build the stand-in."""
    if not study.built_to_match:
        return
    printed, found = transcript(), stand_in.found()
    met = out_of(len(printed) - len(found.missed), len(printed), "entry", "entries")
    recounted = (count_choices(found.choices) != count_choices(found.start)).any(axis=-1)
    readings = series(f"{reading} for {printed[id]}" for id, reading in READINGS.items())
    yield Text(
        f"The search for the stand-in met {met} that the "
        "paper computes from its sessions, counting each estimate's stars, or their absence, as one. For "
        f"{len(READINGS)} that cannot stand as our copy has them, it aimed at our reading: {readings}. It changed "
        f"{(found.choices != found.start).mean():.0%} of the choices that it started from, and with them the counts "
        f"in {recounted.mean():.0%} of the periods."
    )


@exhibit
def whole_paper(study: Study, cells: pd.DataFrame) -> Parts:
    """`cells` is from `audit_tables.whole_paper`."""
    from rpslab.plots.whole_paper import whole_paper_plot

    tally = audit_tables.findings_by_place(cells)
    total = tally.drop(columns="Place").sum()
    stars = cells.loc[cells["finding"] == "no range", "id"].str.endswith("-stars").sum()
    yield Text(
        f"Of the {len(cells)} entries, {total['Expected']} lie in the range that the others predict, and "
        f"{total['Unexpected'] or 'none'} outside it. In our copy {total['Impossible']} are impossible and "
        f"{total['Unreadable']} unreadable, as listed above. The other {total['No range']} have no range; {stars} of "
        "those are stars, which vary too much with five sessions to be predicted."
    )
    caption = """Every number that the paper computes from its sessions, as our copy prints it. A grey bar is the range
        that the other numbers predict, stretched to one length; a short bar allows a single value. The mark shows where
        the number falls, and its verdict. Under “Text” the columns are not treatments."""
    mark = study.built_to_match and f"“consistent” rests on sessions {MATCHED_MARK}"
    yield Picture(
        whole_paper_plot(cells, COLUMNS), ("printed", "theory", study.basis), caption, simulated=mark
    )
    yield Table(cells.drop(columns=["line", "column"]), ("printed", "theory"), name="predicted_ranges")
    yield Table(tally, ("printed", "theory"), name="audit_findings")
    yield Table(audit_tables.doubts(cells), ("printed", "theory"), name="audit_doubts")


@exhibit
def audit_honest(honest: pd.DataFrame) -> Parts:
    totals = audit_tables.honest_totals(honest)
    outside = totals.set_index("players").eval("unexpected / calibrated")
    yield Text(
        fill(
            "The audit called a number impossible in {accused} of {papers:,} honest papers. Their numbers fell "
            "outside their ranges {own:.1%} of the time with the models that set the ranges, and {held_out:.1%} with "
            "two that did not ({models}). So an honest paper has {mean:.1f} unexpected numbers on average.",
            accused=totals["accused"].sum() or "none",
            papers=totals["papers"].sum(),
            own=outside["family"],
            held_out=outside["held-out"],
            models=series(invented.HELD_OUT),
            mean=honest.query("players == 'family'")["unexpected"].mean(),
        )
    )
    yield Table(totals, "theory", shown=audit_tables.honest_shown)


@exhibit
def audit_slips(slips: pd.DataFrame) -> Parts:
    total, most = slips[["planted", "caught", "proved"]].sum(), slips["planted"].max()
    yield Text(
        f"Of {total['planted']:,} planted slips, the audit caught {total['caught'] / total['planted']:.0%}, and "
        f"proved that something was wrong for {total['proved'] / total['planted']:.0%}."
    )
    caption = f"""The share of planted slips that were caught, and in brackets the share proved. Each cell rests on up
        to {most} slips, so its standard error is about {50 / most**0.5:.0f} percentage points. A dash means that no
        such slip can occur."""
    yield Table(slips, "theory", caption, shown=audit_tables.slips_shown)
