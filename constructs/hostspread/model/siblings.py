"""What the names of servers tell of which belong together. Whatever comes from here is a guess."""

import re
from typing import NamedTuple

_NUMBER = "[0-9]+"


class Numbered(NamedTuple):
    """A name, split at one of its numbers."""

    before: str
    number: str
    after: str

    @property
    def shape(self) -> tuple[str, str]:
        """What it shares with the names of its siblings."""
        return self.before, self.after


def numbers_in(name: str) -> list[Numbered]:
    return [Numbered(name[: run.start()], run[0], name[run.end() :]) for run in re.finditer(_NUMBER, name)]


def numbering(name: str) -> Numbered | None:
    """Members are told apart by the last number in their names."""
    return next(reversed(numbers_in(name)), None)


def family(name: str) -> str:
    """Equal for names that differ only in their numbers, in a random suffix, or in a last letter."""
    return re.sub(f"[0-9a-f]{{8,}}|{_NUMBER}|(?<=[-_.])[a-z]$", "#", name.lower())
