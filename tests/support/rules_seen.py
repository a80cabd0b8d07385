"""A pytest plugin. With `--every-rule`, the run fails unless its tests made every declared rule fire."""

import re
from collections.abc import Callable
from functools import wraps
from inspect import currentframe
from traceback import walk_stack
from typing import Any

import pytest

from hostspread.findings import Finding
from hostspread.findings.rule_list import rules
from tests.support.commands import Result

_PRINTED = re.compile(r'(?:(?:error|warning|info)\[|"rule": ")([a-z-]+)')
_PASS_ON = __name__, "attr", "hostspread.findings.finding"
"""Modules that make a finding only because their caller asks for one."""
_seen: set[str] = set()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--every-rule", action="store_true", help="fail unless every rule fires in some test")


def pytest_configure() -> None:
    """Note each finding that the library makes in this process, and each that a command prints."""
    _after_init(Finding, _note)
    _after_init(Result, lambda result: _seen.update(_PRINTED.findall(result.output)))


def _after_init(kind: Any, action: Callable[[Any], None]) -> None:
    make = kind.__init__

    @wraps(make)
    def make_and_act(self: object, **fields: object) -> None:
        make(self, **fields)
        action(self)

    kind.__init__ = make_and_act


def _note(finding: Finding) -> None:
    """A rule has not fired if a test makes its finding, or if the library does so while it is imported."""
    if finding.rule not in _seen and _is_library_at_work():
        _seen.add(finding.rule)


def _is_library_at_work() -> bool:
    frames = [(str(each.f_globals.get("__name__")), each.f_code) for each, _ in walk_stack(currentframe())]
    if any(module.startswith("hostspread") and code.co_name == "<module>" for module, code in frames):
        return False
    written = (module for module, code in frames if not code.co_filename.startswith("<attrs"))
    return next(module for module in written if not module.startswith(_PASS_ON)).startswith("hostspread")


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    _seen.update(getattr(node, "workeroutput", {}).get("rules_seen", ()))


def pytest_sessionfinish(session: pytest.Session) -> None:
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["rules_seen"] = sorted(_seen)
    elif session.config.getoption("every_rule") and (silent := sorted(rules().keys() - _seen)):
        print(f"\nFAILED: no test made these rules fire: {', '.join(silent)}")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
