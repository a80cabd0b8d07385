"""What may be read of a folder that a stranger wrote: itself and the modules that it names."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from hostspread.findings import not_known
from hostspread.terraform.deployment import PLAN_IT

STATE_NAME = r"[^/]*\.tfstate(\.d|[^/]*\.backup)?"
PRIVATE_NAME = rf"\.[^/]*|{STATE_NAME}"
"""Such as `.git`, where a CI job keeps its token. No commit brings these, and they hold secrets."""


class NotRead(Exception):
    """The verdict needs what may not be run or read."""

    def __init__(self, place: Path | str, reason: str, fix: str, what: str = "what it holds") -> None:
        self.finding = not_known(str(place), what, reason, fix)


@frozen
class Boundary:
    folders: frozenset[Path]
    """With their links resolved."""

    @classmethod
    def around(cls, folder: Path) -> "Boundary":
        return cls(frozenset({real_path(folder)}))

    def holds(self, path: Path) -> bool:
        real = real_path(path)
        for place in (real, *real.parents):
            if place in self.folders:
                return True
            if re.fullmatch(PRIVATE_NAME, place.name):
                break
        return False

    def require(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if not self.holds(path):
                reason = "it is a link to a hidden file, or to outside the folder and its modules"
                raise NotRead(path, reason, f"put a copy in place of the link; or {PLAN_IT}")


def real_path(path: Path) -> Path:
    """Unlike `Path.resolve`, it takes a loop of links."""
    return Path(os.path.realpath(path))
