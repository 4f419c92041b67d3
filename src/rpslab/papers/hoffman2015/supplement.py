"""What the checks of sections 1 and 2 of the supplement share."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rpslab.basis import Basis
from rpslab.papers.hoffman2015 import printed
from rpslab.papers.scorecard import Check, Kind, Source
from rpslab.study import Study

PAPER = "Hoffman et al. (2015)"
#: Said wherever we find fault.
OUR_COPY = "Our copy is a text extraction without figures, and has lost signs and spaces."
#: The ids in `printed.text` that only restate the design, or count the rows of a table.
DESIGN = {
    *("subjects", "treatments", "sessions", "players", "periods", "of-1.1", "of-2-4"),
    *("mann-whitney-n", "welch-n", "mann-whitney-feedback-n", "figure-s2-n"),
}


def at(place: str) -> Source:
    return Source(PAPER, place)


def in_text(id: str, computed: float | None, basis: Basis, **options: Any) -> Check:
    """Judge the number that `printed.text` lists under `id`."""
    place, claim, published = printed.text().loc[id]
    kind: Kind = "design" if id in DESIGN else "number"
    return at(place).number(id, claim, published, computed, basis, kind=kind, **options)


def printed_number(id: str) -> float:
    return float(printed.text().loc[id, "printed"])


def best_evidence(study: Study, from_sessions: Iterable[Check], derived: Iterable[Check]) -> list[Check]:
    """One verdict for each id, from the sessions or `derived` from theory and other printed numbers.

    Whatever can be derived outranks the stand-in, and the original data outranks both. A number that fails
    against that data and also contradicts the paper itself keeps the proof as its `cause`.
    """
    checks = {check.id: check for check in from_sessions}
    for check in derived:
        seen = checks.get(check.id)
        if seen is None or not study.original:
            checks[check.id] = check
        elif check.verdict == "erratum":
            checks[check.id] = seen.because(check.cause)
    return [explained(check) for check in checks.values()]


def explained(check: Check) -> Check:
    """Every slip gets a `cause`. The note of any doubt opens with its cause and ends with the state of our copy."""
    if check.agrees or check.verdict == "needs-raw-data":
        return check
    cause = check.cause
    if check.verdict == "erratum" and not cause:
        cause = f"{check.place}: {contrast(check)}."
    return replace(check, cause=cause, note=" ".join(filter(None, (cause, check.note, OUR_COPY))))


def tally(checks: Iterable[Check]) -> Counter[str]:
    return Counter(check.verdict for check in checks)


def contrast(check: Check) -> str:
    """A failed check in a few words."""
    computed = (
        f"{check.computed:.4g}" if isinstance(check.computed, float) else check.computed or "not available"
    )
    claim = check.claim.removeprefix("The ")
    return f"the {claim[0].lower()}{claim[1:]} is {computed}, not {check.published}"
