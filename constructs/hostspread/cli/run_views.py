"""Shows the events and the report of `roll` or `repair`: as text with progress, or as lines of JSON."""

import json
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from shutil import get_terminal_size

from attrs import asdict

from hostspread.cli.report import print_findings, printable
from hostspread.findings import Finding, listed
from hostspread.maintenance.reports import RunEvent, RunReport

REMINDER_SECONDS = 10.0
"""How often a log is told of a wait. A terminal shows each second of it, on one line."""
_CLEAR_LINE = "\r\x1b[K"


class JsonView:
    """The last line is the result. A dry run prints no other."""

    def __init__(self, arguments: Namespace) -> None:
        self._dry_run = arguments.dry_run

    def show_event(self, event: RunEvent) -> None:
        if not self._dry_run:
            print(json.dumps(asdict(event)), flush=True)

    def show_steps(self, proposal: RunReport) -> None:
        print(json.dumps({"event": "proposal", **asdict(proposal)}), flush=True)

    def show_end(self, report: RunReport, *, interrupted: bool = False) -> None:
        print(json.dumps({"event": "interrupted" if interrupted else "result", **asdict(report)}), flush=True)

    def stop_progress(self) -> None:
        """It shows none."""


class TextView:
    def __init__(self, arguments: Namespace, last_words: Callable[[RunReport], str | None]) -> None:
        self._arguments, self._last_words = arguments, last_words
        self._shown: tuple[Finding, ...] = ()
        self._stage = ""
        self._wait_ended, self._printing = threading.Event(), threading.Lock()

    def show_event(self, event: RunEvent) -> None:
        self.stop_progress()
        if event.event == "waiting":
            self._wait_ended = threading.Event()
            threading.Thread(target=self._remind, args=[event, self._wait_ended], daemon=True).start()
        elif event.event == "stage":
            self._stage = event.message.partition(":")[0]
            _say(event.message)
        else:
            _say(f"    {event.message}")

    def show_steps(self, proposal: RunReport) -> None:
        self.stop_progress()
        self._shown += proposal.findings
        print_findings(proposal.findings)
        for line in _release(proposal.stacks) if proposal.stacks else _steps(proposal):
            _say(line)
        if proposal.steps:
            _say(_what_is_tested(self._arguments, proposal))
        _say()

    def show_end(self, report: RunReport, *, interrupted: bool = False) -> None:
        self.stop_progress()
        if self._arguments.dry_run and (report.steps or report.others or report.resumed):
            self.show_steps(report)
            _say("This was a dry run: nothing was changed.")
            return
        print_findings(
            each
            for each in report.findings
            if each not in self._shown or (report.acted and each in report.errors)
        )
        if interrupted:
            lines = [*_account(report), "Interrupted. Run the same command to continue."]
        elif words := self._last_words(report):
            lines = (
                [*_outputs(report), words]
                if report.acted
                else [_what_is_tested(self._arguments, report), words]
            )
        elif report.acted:
            lines = [*_account(report), "Next: remove the cause, and run the same command again."]
        else:
            lines = ["Nothing was changed."]
        for line in lines:
            _say(line)

    def stop_progress(self) -> None:
        with self._printing:
            if sys.stdout.isatty() and not self._wait_ended.is_set():
                print(end=_CLEAR_LINE, flush=True)
            self._wait_ended.set()

    def _remind(self, event: RunEvent, ended: threading.Event) -> None:
        began, on_terminal = time.monotonic(), sys.stdout.isatty()
        while not ended.wait(1 if on_terminal else REMINDER_SECONDS):
            words = printable(f"{event.message} ({time.monotonic() - began:.0f} s)")
            with self._printing, suppress(OSError):  # the terminal may be gone
                if ended.is_set():
                    return
                if on_terminal:
                    line = f"    {printable(self._stage)}: {words}" if self._stage else f"    {words}"
                    print(_CLEAR_LINE + line[: get_terminal_size().columns - 1], end="", flush=True)
                else:
                    _say(f"    still {words}")


def _release(stacks: Sequence[RunReport]) -> Iterator[str]:
    for part in stacks:
        if not part.planned:
            yield f"Stack {part.stack}: it is planned when the stacks before it are done."
        elif part.steps or part.others or part.resumed:
            yield f"Stack {part.stack}:"
            yield from _steps(part)
        else:
            yield f"Stack {part.stack}: {'it cannot be rolled' if part.errors else 'no change'}."


def _outputs(report: RunReport) -> Iterator[str]:
    for part in (each for each in report.stacks if each.outputs):
        yield f"Outputs of {part.stack}:"
        yield from (f"    {name} = {json.dumps(value)}" for name, value in part.outputs.items())


def _steps(proposal: RunReport) -> Iterator[str]:
    if proposal.resumed:
        yield f"First, finish what an earlier run began: {', '.join(proposal.resumed)}"
    if proposal.first:
        yield "Before the first step:"
        yield from (f"     {change}" for change in proposal.first)
    yield from (f"{number:>3}. {step.description}" for number, step in enumerate(proposal.steps, 1))
    if proposal.others:
        yield (
            "Also, with the first step that needs it or else at the end:"
            if proposal.steps
            else "In one step:"
        )
        yield from (f"     {change}" for change in proposal.others)
    elif not proposal.steps and not proposal.resumed:
        yield "Only the record of an earlier run is left to clear."


def _account(report: RunReport) -> Iterator[str]:
    if report.finished or report.unfinished or report.unchanged:
        yield f"Finished: {', '.join(report.finished) or 'nothing'}."
    yield from (f"Not finished: {address} {how}." for address, how in report.unfinished.items())
    if report.unchanged:
        yield f"Not changed: {', '.join(report.unchanged)}."


def _what_is_tested(arguments: Namespace, report: RunReport) -> str:
    if report.own_tests:
        return (
            f"A member of {listed(report.own_tests)} counts as up only while it passes its policy's ready "
            "command. For any other server, the word of the cloud and its load balancers is taken."
        )
    if arguments.ready:
        return "A member counts as up while it is ACTIVE, has its ports and volumes, and passes --ready."
    if arguments.health:
        return (
            "A changed member must pass --health. A dead one among the others cannot be seen without --ready."
        )
    return (
        "With neither --ready nor --health, only the word of the cloud and its load balancers is taken. "
        "A member whose software or host is dead can still show as ACTIVE, and then counts as up."
    )


def _say(line: str = "") -> None:
    print(printable(line), flush=True)
