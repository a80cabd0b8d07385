"""Prints findings for a terminal or as JSON, and turns them into an exit status."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from attrs import asdict
from rich.cells import cell_len

from hostspread.findings import Finding, counted, markdown
from hostspread.findings.waivers import Waiver, waive
from hostspread.findings.wording import printable as printable

COLOURS = {"error": "bold red", "warning": "bold yellow", "info": "bold cyan"}  # the gravest first
_LONGEST_FIX, _LONGEST_COMMENT = 1000, 60_000


class Table(NamedTuple):
    heading: Sequence[str]
    rows: Sequence[Sequence[object]]


def add_arguments(parser: ArgumentParser, *more_formats: str) -> None:
    """Add `--format`, `--fail-on` and `--waive`, which `report` reads."""
    formats = "text", "json", "markdown", *more_formats
    parser.add_argument("--format", choices=formats, default="text", help="default: text")
    add_fail_on(parser)
    add_waivers(parser)


def add_fail_on(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fail-on",
        choices=("error", "warning"),
        default="error",
        help="the mildest finding that counts as a failure; default: error",
    )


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
    opening: Iterable[str | Table] = (),
    closing: str | None = None,
) -> int:
    """Print the findings that the waivers leave, gravest first, and return the exit status.

    `data` holds further keys of the JSON object. A terminal gets the lines of `opening` before the
    findings instead, and `closing` after them, followed by a count.
    """
    findings = waive(findings, waivers(arguments))
    findings = sorted(findings, key=lambda finding: list(COLOURS).index(finding.severity))
    severities = [finding.severity for finding in findings]
    count = ", ".join(counted(severities.count(word), word) for word in ("error", "warning"))
    result = f"{closing} ({count})" if closing else count
    if arguments.format == "json":
        others = {key: value for key, value in (data or {}).items() if key != "findings"}
        print(json.dumps({**others, "findings": [asdict(each) for each in findings]}, indent=2))
    elif arguments.format == "markdown":
        print(_as_markdown(findings, opening, result))
    else:
        lines = []
        for part in opening:
            lines += table(*part) if isinstance(part, Table) else [part]
        if lines:
            print(*map(printable, lines), "", sep="\n")
        print_findings(findings)
        print(printable(result))
    return exit_status(findings, arguments)


def _as_markdown(findings: Sequence[Finding], opening: Iterable[str | Table], result: str) -> str:
    """The result comes first, and the whole fits in a pull request's comment."""
    parts = [f"### hostspread: {markdown.escaped(result)}"]
    figures = [
        "\n".join(markdown.table(*part)) if isinstance(part, Table) else markdown.escaped(part)
        for part in opening
        if part
    ]
    said = [f"{markdown.heading(each)}\n\n" + "\n".join(markdown.evidence(each)) for each in findings]
    room = _LONGEST_COMMENT
    for part in (*said, *figures):
        if (room := room - len(part)) < 0:
            return "\n\n".join([*parts, "The rest does not fit here. `--format json` has all of it."])
        parts.append(part)
    return "\n\n".join(parts)


def exit_status(findings: Iterable[Finding], arguments: Namespace) -> int:
    return int(any(finding.severity in ("error", arguments.fail_on) for finding in findings))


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
        fix = finding.fix
        if len(fix) > _LONGEST_FIX:
            fix = fix[:_LONGEST_FIX].rpartition(" ")[0] + " … (--format json has all of it)"
        lines = [finding.summary, finding.place, *finding.details, f"fix: {fix}"]
        print(":", "\n  ".join(map(printable, filter(None, lines))), end="\n\n", file=stream)


def table(heading: Sequence[str], rows: Iterable[Sequence[object]], *, indent: int = 2) -> list[str]:
    """Lay out columns as lines for `opening`. Nothing is cut short, so any value can be copied."""
    cells = [[printable(str(cell)) for cell in row] for row in (heading, *rows)]
    widths = [max(map(cell_len, column)) + 2 for column in zip(*cells, strict=True)]
    padded = ([c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)] for row in cells)
    return [" " * indent + "".join(row).rstrip() for row in padded]
