"""What a study's report opens with: what differed and by how much, and one figure."""

import pandas as pd

from rpslab.analysis.conditions import comparison
from rpslab.analysis.conditions.measures import RESPONSES
from rpslab.errors import Unsupported
from rpslab.exhibits.conditions.wording import Wording, clear, sentence
from rpslab.exhibits.formats import ROUNDING, p_is, quoted
from rpslab.report.exhibit import Parts, Picture, Text, study_figure
from rpslab.report.text import fill
from rpslab.sessions.reading import FIXED_ORDER, cautions
from rpslab.stats.means import LEVEL
from rpslab.study import Study
from rpslab.words import counted, series

MOST_TOLD, MOST_DRAWN = 3, 24


@study_figure
def figure_conditions(study: Study) -> Parts:
    from rpslab.plots.conditions import condition_dots

    words, means = Wording(study), comparison.condition_means(study)
    several = len(words.design.names) > 1
    tests = comparison.conditions(study) if several else means
    effects = _effects(words)
    if len(clear(effects)):
        leading = _leading(words, clear(effects))
        lead, *pieces = _factors(words, effects, tests)
    else:
        leading = _leading(words, clear(tests))
        lead, *pieces = (_differences if several else _against_nash)(words, tests, leading)
    yield Text(fill("**{lead}**", lead=lead), opening=True)
    table = "factor_effects" if len(clear(effects)) else "conditions" if several else "condition_means"
    yield Text(*pieces, fill(f"[The table](#{table}) has the numbers."), opening=True)
    if several:
        for paragraph in filter(None, [_wins(words, means), _caveats(words, tests, effects)]):
            yield Text(paragraph, opening=True)

    always = words.usual[:1] if study.design == "computer" else []
    drawn = list(dict.fromkeys([*always, *leading, *words.usual]))[:MOST_TOLD]
    order = words.design.names
    if len(words.design.levels.columns) == 1 and len(order) > 3 and "a" not in words.design.levels:
        height = means[means["measure"] == drawn[0]].set_index("condition")["mean"]
        order = list(height.reindex(order).sort_values(ascending=False).index)
    order = order[:MOST_DRAWN]
    # A response's values for single units are not their own shares.
    units = words.values[[name for name in drawn if name not in RESPONSES]]
    units = units.assign(condition=[words.design.names[each] for each in words.design.condition])
    units = units.melt("condition", var_name="measure").query("condition in @order").dropna()
    shown = means.query("measure in @drawn and condition in @order")
    titles = {name: words.axis(name) for name in drawn}
    except_moves = ", except for a move after an outcome, whose share is pooled" * bool(
        RESPONSES.keys() & drawn
    )
    caption = (
        f"Each condition's mean, with its 95% interval over {words.units()}."
        + f" Small dots are single {words.units()}{except_moves}." * bool(len(units))
        + " Dashes mark what Nash players, who choose at random in the equilibrium's shares, would average."
        * bool(shown["nash"].notna().any())
        + f" Only {MOST_DRAWN} conditions are drawn." * (len(words.design.names) > MOST_DRAWN)
        + f" {words.definitions([*drawn, *leading])}"
    )
    figure = condition_dots(words.scaled(shown), words.scaled(units), titles, order)
    numbers = shown[["measure", "condition", "mean", "lower", "upper", "nash"]]
    yield Picture(figure, study.basis, caption, numbers=numbers, opening=True)


def _payoffs_differ(words: Wording) -> bool:
    return len(words.study.by_game()) > 1


def _leading(words: Wording, found: pd.DataFrame) -> list[str]:
    """The measures with a clear result, those that the design is usually about first."""
    favoured = words.usual[: 1 if len(words.design.names) > 1 else MOST_TOLD]
    measures = sorted(found["measure"].unique(), key=lambda name: name not in favoured)
    # The payoff follows the wins or the rules, and then adds nothing of its own.
    if "win_rate" in measures or _payoffs_differ(words):
        return [name for name in measures if name != "payoff"]
    return measures


def _differences(words: Wording, tests: pd.DataFrame, leading: list[str]) -> list[str]:
    found, count = clear(tests), len(words.design.names)
    if not leading:
        return _no_difference(words, tests)
    pieces = [
        f"The {count if count > 2 else 'two'} conditions differed in {words.labels([*leading, *_own(words, found)])}."
    ]
    for measure in leading[: MOST_TOLD - (count > 2)]:
        own, made = found[found["measure"] == measure], int((tests["measure"] == measure).sum())
        largest = next(own.sort_values("difference", key=abs, ascending=False).itertuples())
        among = f"; it is the largest of {len(own)} clear differences among {made} pairs" * (len(own) > 1)
        pieces.append(f"{sentence(words.pair(largest))}{among}.")
    if rest := [
        name for name in tests.dropna(subset="p")["measure"].unique() if name not in set(found["measure"])
    ]:
        pieces.append(f"No difference was detected in {counted(len(rest), 'further measure')}.")
    return pieces


def _own(words: Wording, found: pd.DataFrame) -> list[str]:
    """The measures of these rows, without a payoff that the rules set."""
    return [name for name in found["measure"] if name != "payoff" or not _payoffs_differ(words)]


def _no_difference(words: Wording, tests: pd.DataFrame) -> list[str]:
    compared = list(tests["measure"].unique())
    first = next(name for name in [*words.usual, *compared] if name in compared)
    if tests["p"].isna().all():
        own = tests[tests["measure"] == first]
        largest = own.sort_values("difference", key=abs).tail(1).itertuples()
        return [
            "The conditions can be described, but no difference between them can be tested.",
            *(f"{sentence(words.pair(row))}." for row in largest),
        ]
    others = tests[tests["measure"] != "payoff"] if _payoffs_differ(words) else tests
    pieces = ["No two conditions clearly differed in how they were played."]
    usual = tests[tests["measure"] == first].sort_values("difference", key=abs).tail(1)
    nearest = others[others["p"] < LEVEL].nsmallest(1, "p")
    for row in usual[~usual.index.isin(nearest.index)].itertuples():
        pieces.append(
            f"{sentence(words.pair(row))}{', the largest of any pair' * (len(words.design.names) > 2)}."
        )
    for row in nearest.itertuples():
        pieces += [
            f"The nearest thing to a finding is that {words.pair(row, corrected=False)}.",
            f"That does not survive the correction for {counted(int(tests['p'].count()), 'test')}.",
        ]
        if row.p_holm_measure < LEVEL:
            pieces.append(
                f"It would count only had you named this measure in advance ({p_is(row.p_holm_measure)})."
            )
    return [*pieces, "The intervals say how large a difference could have been missed."]


def _against_nash(words: Wording, means: pd.DataFrame, leading: list[str]) -> list[str]:
    """The answer of a study with one condition."""
    rows = {row.measure: row for row in means.itertuples()}

    def told(name: str) -> str:
        row = rows[name]
        ends = f"95% interval {words.number(name, row.lower)} to {words.number(name, row.upper)}"
        nash = f", where Nash players would average {words.brief(name, row.nash)}" * bool(pd.notna(row.nash))
        ends = f" ({ends})" * bool(pd.notna(row.lower))
        return f"{sentence(words.label(name))} was {words.amount(name, row.mean)}{ends}{nash}."

    if leading:
        lead = f"Play differed from the Nash equilibrium's random play in {words.labels(leading)}."
    elif means["p"].isna().all():
        lead = "The study has one condition, whose play can be described but not tested."
    else:
        lead = "No measure clearly differed from the Nash equilibrium's random play."
    return [
        lead,
        *map(told, (leading or words.usual)[:MOST_TOLD]),
        words.why_untested(means)
        or f"The study has one condition, and these tests over {words.units(int(means['units'].max()))} are corrected "
        f"for all {means['p'].count()} measures."
        * bool(means["p"].count()),
    ]


def _wins(words: Wording, means: pd.DataFrame) -> str:
    """How people fared against each computer."""
    rates = means[means["measure"] == "win_rate"].dropna(subset="p").sort_values("mean", ascending=False)
    if words.study.design != "computer" or rates.empty:
        return ""
    is_clear, ahead = rates["p_holm_measure"] < LEVEL, rates["mean"] > rates["nash"]
    kinds = {"more": is_clear & ahead, "fewer": is_clear & ~ahead, "not clearly more or fewer": ~is_clear}
    rates = rates.assign(told=rates["condition"].map(quoted) + " (" + words.numbers(rates, "mean") + "%)")
    parts = [f"{how} in {series(rates['told'][mask])}" for how, mask in kinds.items() if mask.any()]
    return (
        f"Random play wins a third of its periods. {sentence(words.people)} won {'; '.join(parts)}."
        + f" These tests are corrected for the {len(rates)} conditions." * (len(rates) > 1)
    )


def _effects(words: Wording) -> pd.DataFrame:
    """The factors' effects that were tested, without a payoff that the rules set."""
    try:
        effects = comparison.factor_effects(words.study).dropna(subset="p")
    except Unsupported:
        return pd.DataFrame({"p": [], "p_holm": []})
    return effects[effects["measure"] != "payoff"] if _payoffs_differ(words) else effects


def _factors(words: Wording, effects: pd.DataFrame, tests: pd.DataFrame) -> list[str]:
    """The answer of a study with several factors, of which some had an effect."""
    leads, sizes, idle = [], [], []
    for name, own in effects.groupby("effect", sort=False):
        is_factor = name in words.design.levels
        subject = words.factor(str(name)) if is_factor else f"the interaction {quoted(str(name))}"
        if (found := clear(own)).empty:
            idle.append(subject)
            continue
        measures = _leading(words, found)
        row = next(found[found["measure"] == measures[0]].itertuples())
        leads.append(f"{sentence(subject)} changed {words.labels(measures)}.")
        if is_factor:
            higher, lower = (
                quoted(f"{name} = {level}")
                for level in row.contrast.split(" − ", 1)[:: 1 if row.difference > 0 else -1]
            )
            sizes.append(
                f"{sentence(words.label(row.measure))} was higher with {higher} than with {lower}, by {words.gap(row)}."
            )
        else:
            sizes.append(
                f"In {words.label(row.measure)}, the effect of one of {quoted(str(name))} changes with the other's "
                f"level by {words.gap(row)}, so their averages hide a difference."
            )
    return [
        " ".join(leads),
        *sizes,
        "Each factor's effect is averaged over the others.",
        f"No effect was detected of {series(idle, last='or')}." * bool(idle),
        f"Of {counted(int(tests['p'].count()), 'comparison')} between single conditions, {len(clear(tests)) or 'none'} "
        f"{'are' if len(clear(tests)) > 1 else 'is'} clear.",
    ]


def _caveats(words: Wording, tests: pd.DataFrame, effects: pd.DataFrame) -> str:
    used, is_factorial = comparison.covariates_used(words.design), len(words.design.levels.columns) > 1
    is_paired = (tests["units_both"] == tests[["units_first", "units_second"]].max(axis=1)).all()
    fixed = _own(
        words, tests[(tests["note"] == comparison.NO_SPREAD) & (tests["difference"].abs() > ROUNDING)]
    )
    pieces = [
        f"A difference in {words.labels(fixed)} has no test, since it does not vary between {words.units()}."
        * bool(fixed),
        "Averaged over the others, no factor had a clear effect."
        * bool(len(effects) and clear(effects).empty),
        "No factor's own effect can be tested in this design." * bool(is_factorial and effects.empty),
        f"Differences are adjusted for {series(used)}." * bool(used and not is_paired),
        "The conditions pay differently, so their payoffs would differ even if play did not."
        * _payoffs_differ(words),
        FIXED_ORDER * (FIXED_ORDER in cautions(words.study)),
        words.why_untested(tests) or words.shared_sessions(),
    ]
    return " ".join(filter(None, pieces))
