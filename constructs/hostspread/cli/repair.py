"""`hostspread repair`: mend what `audit` finds, one member at a time."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from hostspread.cli import flags, stepping
from hostspread.findings import counted
from hostspread.maintenance.reports import RunReport
from hostspread.operations.repair import repair


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    meaning = "a stack of the project here, or its folder; needed only to replace a server or attach a volume"
    add("folder", type=Path, nargs="?", metavar="STACK", help=meaning)
    meaning = "only move every server off this host, named as on audit's map; repeatable"
    add("--drain", action="append", default=[], metavar="HOST", help=meaning)
    add("--shelve", action="store_true", help="move servers by shelving, even if migration is allowed")
    meaning = "for Nova to migrate, shelve or evacuate a server; default: 3600"
    add("--move-time-limit", type=flags.seconds, default=3600, metavar="SECONDS", help=meaning)
    flags.add_scope(parser)
    stepping.add_arguments(parser)


def run(arguments: Namespace) -> int:
    work = partial(
        repair,
        arguments.folder,
        stack=arguments.stack,
        all_projects=arguments.all_projects,
        drain=arguments.drain,
        shelve=arguments.shelve,
        move_time_limit=arguments.move_time_limit,
    )
    return stepping.attend(work, arguments, _last_words)


def _last_words(report: RunReport) -> str | None:
    if report.unfinished or (report.acted and report.unchanged):
        return None
    done = f"Repaired: {', '.join(report.finished)}." if report.finished else "Nothing was changed."
    remaining = sum(finding.severity != "info" for finding in report.findings)
    return (
        f"{done} Left to see to: {counted(remaining, 'finding')}." if remaining else f"{done} audit is quiet."
    )
