"""Prints findings for a terminal or as JSON, and turns them into an exit status."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping, Sequence

from attrs import asdict
from rich.cells import cell_len

from hostspread.findings import Finding
from hostspread.placement.waivers import Waiver, waive

COLOURS = {"error": "bold red", "warning": "bold yellow", "info": "bold cyan"}  # the gravest first


def add_arguments(parser: ArgumentParser) -> None:
    """Add `--format` and `--waive`, which `report` reads."""
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    add_waivers(parser)


def add_waivers(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--waive",
        nargs=2,
        action="append",
        default=[],
        metavar=("RULE[@PLACE]", "REASON"),
        help="accept a finding: it is shown with the reason and no longer fails the command; repeatable",
    )


def waivers(arguments: Namespace) -> list[Waiver]:
    return [Waiver(*words) for words in arguments.waive]


def report(
    findings: Sequence[Finding],
    arguments: Namespace,
    *,
    data: Mapping[str, object] | None = None,
    opening: Iterable[str] = (),
    closing: str | None = None,
) -> int:
    """Print the findings that the waivers leave, gravest first, and return the exit status.

    `data` holds further keys of the JSON object. A terminal gets the lines of `opening` before the
    findings instead, and `closing` after them, followed by a count.
    """
    findings = waive(findings, waivers(arguments))
    findings = sorted(findings, key=lambda finding: list(COLOURS).index(finding.severity))
    if arguments.format == "json":
        print(json.dumps({**(data or {}), "findings": [asdict(each) for each in findings]}, indent=2))
    else:
        if lines := list(opening):
            print(*map(printable, lines), "", sep="\n")
        print_findings(findings)
        print(printable(f"{closing} ({_count(findings)})" if closing else _count(findings)))
    return int(any(finding.severity == "error" for finding in findings))


def print_findings(findings: Iterable[Finding], *, stderr: bool = False) -> None:
    """Print each finding and a blank line, in colour on a terminal."""
    stream = sys.stderr if stderr else sys.stdout
    for finding in findings:
        label = f"{finding.severity}[{finding.rule}]"
        if stream.isatty():
            from rich.console import Console  # slow to load, and a pipe has no use for it

            Console(file=stream).out(label, style=COLOURS[finding.severity], highlight=False, end="")
        else:
            stream.write(label)
        lines = [finding.summary, finding.place, *finding.details, f"fix: {finding.fix}"]
        print(":", "\n  ".join(map(printable, filter(None, lines))), end="\n\n", file=stream)


def table(heading: Sequence[str], rows: Iterable[Sequence[object]], *, indent: int = 2) -> list[str]:
    """Lay out columns as lines for `opening`. Nothing is cut short, so any value can be copied."""
    cells = [[printable(str(cell)) for cell in row] for row in (heading, *rows)]
    widths = [max(map(cell_len, column)) + 2 for column in zip(*cells, strict=True)]
    padded = ([c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)] for row in cells)
    return [" " * indent + "".join(row).rstrip() for row in padded]


def printable(text: str) -> str:
    """Spell out control characters, so that a name can neither drive the terminal nor forge a line."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _count(findings: Sequence[Finding]) -> str:
    severities = [finding.severity for finding in findings]
    counts = {severity: severities.count(severity) for severity in ("error", "warning")}
    return ", ".join(f"{count} {word}{'s' * (count != 1)}" for word, count in counts.items())
