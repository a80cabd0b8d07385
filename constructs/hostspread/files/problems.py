"""Gathers findings, so that one run reports every fault."""

from collections.abc import Iterator
from contextlib import contextmanager

from attrs import evolve

from hostspread.files.node import Node
from hostspread.findings import Finding, InputError


class Problems:
    """Errors and warnings in the order they were found, each once."""

    def __init__(self) -> None:
        self._found: dict[Finding, None] = {}

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self._found if finding.severity == "error")

    @property
    def warnings(self) -> tuple[Finding, ...]:
        """Everything short of an error."""
        return tuple(finding for finding in self._found if finding.severity != "error")

    def add(self, *findings: Finding) -> None:
        self._found.update(dict.fromkeys(findings))

    def error(self, node: Node, summary: str, fix: str, *, rule: str = "bad-value") -> None:
        self.add(node.finding("error", summary, fix, rule=rule))

    def warn(self, node: Node, summary: str, fix: str, *, rule: str) -> None:
        self.add(node.finding("warning", summary, fix, rule=rule))

    @contextmanager
    def gathered(self, *, at: Node | None = None) -> Iterator[None]:
        """Keep the findings of an `InputError` from the block, and carry on after it.

        `at` becomes their place, for code that knows constructs and not files.
        """
        try:
            yield
        except InputError as error:
            self.add(*(evolve(finding, place=at.place) if at else finding for finding in error.findings))

    def raise_errors(self) -> None:
        """Raise one `InputError` with every error so far, if there is any."""
        if errors := self.errors:
            raise InputError(*errors)
