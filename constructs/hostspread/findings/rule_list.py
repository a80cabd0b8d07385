"""The list of all rules, read from the TOML files in `rules/`.

Rule ids are public. `make docs` writes the manual's reference from this list.
"""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from attrs import frozen

Severity = Literal["error", "warning", "info"]
"""From the gravest to the mildest."""

Verdict = Literal["fits", "may-fail", "unknown", "impossible"]
"""From the best to the worst."""


@frozen(kw_only=True)
class Rule:
    id: str
    severities: Sequence[Severity]
    """The usual one first. A waiver can lower any finding to `info`."""
    verdict: Verdict = "fits"
    """The best verdict that `check` can give along with a finding of this rule."""
    meaning: str
    fix: str


@frozen(kw_only=True)
class Topic:
    title: str
    introduction: str
    rules: tuple[Rule, ...]


@cache
def topics() -> list[Topic]:
    return [_read_topic(path) for path in sorted(Path(__file__).parent.glob("rules/*.toml"))]


@cache
def rules() -> dict[str, Rule]:
    return {rule.id: rule for topic in topics() for rule in topic.rules}


def _read_topic(path: Path) -> Topic:
    file = tomllib.loads(path.read_text("utf-8"))
    declared = tuple(Rule(id=key, **rule) for key, rule in file.pop("rules").items())
    return Topic(**file, rules=declared)
