"""A pytest plugin. With `--every-rule`, the run fails unless its tests made every declared rule fire."""

import re
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import pytest

from hostspread.findings import Finding
from hostspread.findings.rule_list import rules
from tests.support.commands import Result

_PRINTED = re.compile(r'(?:(?:error|warning|info)\[|"rule": ")([a-z-]+)')
_seen: set[str] = set()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--every-rule", action="store_true", help="fail unless every rule fires in some test")


def pytest_configure() -> None:
    """Note each finding that is made in this process, and each that a command prints."""
    _note(Finding, lambda finding: [finding.rule])
    _note(Result, lambda result: _PRINTED.findall(result.output))


def _note(kind: Any, rules_of: Callable[[Any], Iterable[str]]) -> None:
    make = kind.__init__

    @wraps(make)
    def make_and_note(self: object, **fields: object) -> None:
        make(self, **fields)
        _seen.update(rules_of(self))

    kind.__init__ = make_and_note


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    _seen.update(getattr(node, "workeroutput", {}).get("rules_seen", ()))


def pytest_sessionfinish(session: pytest.Session) -> None:
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["rules_seen"] = sorted(_seen)
    elif session.config.getoption("every_rule") and (silent := sorted(rules().keys() - _seen)):
        print(f"\nFAILED: no test made these rules fire: {', '.join(silent)}")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
