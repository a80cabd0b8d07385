"""The phrases, and the order of names, that many messages share."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches


def listed(names: Sequence[str], most: int = 4) -> str:
    """`a, b, c, d and 6 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def in_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts `db-2` before `db-10`."""
    return [(len(part) if part.isdecimal() else 0, part) for part in re.split(r"(\d+)", name)]


def suggest(given: object, allowed: Iterable[str]) -> str:
    """Word the fix for a value that is not among those allowed, leading with the nearest."""
    choices = list(allowed)
    by_case = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(str(given).casefold(), by_case, n=1)
    lead = f"did you mean {by_case[nearest[0]]!r}? " if nearest else ""
    return f"{lead}use one of: {listed(choices, 12)}" if choices else "remove it: nothing is allowed here"


def printable(text: str) -> str:
    """Spell out control characters, so that a name can neither drive the terminal nor forge a line."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
