"""Small pieces of English, for messages and reports alike."""

from collections.abc import Iterable
from difflib import get_close_matches
from math import isnan


def series(items: Iterable[object], most: int = 8, last: str = "and") -> str:
    """ "x, y and z", cut short after `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A question to append to a message, or nothing if no known word is close."""
    spellings = {each.casefold(): each for each in known}
    nearest = get_close_matches(word.casefold(), spellings, n=1)
    return f" Did you mean `{spellings[nearest[0]]}`?" if nearest else ""


def p_value(p: float, equals: str = "") -> str:
    if isnan(p):
        return "not available" if equals else "–"
    return "< .001" if p < 0.001 else equals + f"{p:.3f}".removeprefix("0")


def out_of(part: int, whole: int, noun: str, plural: str | None = None) -> str:
    """Such as "all 6 models", "none of the 6 models" or "2 of the 6 models"."""
    if whole == 1:
        return f"the one {noun}" if part else f"no {noun}"
    things = counted(whole, noun, plural)
    if part == whole > 1:
        return f"both {things.split(' ', 1)[1]}" if whole == 2 else f"all {things}"
    return f"{f'{part:,}' if part else 'none'} of the {things}"
