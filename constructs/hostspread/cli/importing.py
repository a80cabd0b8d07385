"""`hostspread import`: write a program for what already runs."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from hostspread.cli import flags, report
from hostspread.cli.next_steps import print_next_steps
from hostspread.findings import counted
from hostspread.operations.importing.project import import_project


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    names = partial(add, action="append", default=[], metavar="NAME")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="where to write the project")
    add(
        "--stack",
        metavar="NAME",
        help="the stack's name; if servers carry it already, those of other stacks are left out; "
        "default: the one that the servers carry, or the folder's",
    )
    names(
        "--server", help="import only this server, and what it alone uses; * stands for any text; repeatable"
    )
    names(
        "--exclude",
        help="leave this server, volume, network, router, group, key or balancer alone; repeatable",
    )
    names(
        "--metadata",
        metavar="KEY",
        help="write the value of this key of servers' metadata into the program; * stands for any text; "
        "repeatable; default: none, as any may be a secret",
    )
    add("--overwrite", action="store_true", help="replace the files of a project that was never deployed")
    flags.add_engine(parser)
    flags.add_cloud(parser)


def run(arguments: Namespace) -> int:
    folder = arguments.output
    result = import_project(
        folder,
        cloud=arguments.os_cloud,
        stack=arguments.stack,
        servers=arguments.server,
        exclude=arguments.exclude,
        metadata=arguments.metadata,
        engine=arguments.engine,
        overwrite=arguments.overwrite,
    )
    report.print_findings(result.findings)
    what = f"{counted(result.servers, 'server')}, {counted(result.resources, 'resource')} in all"
    wrote = f"Wrote the stack {result.stack} to {folder / 'main.py'}: {what}. The cloud is unchanged."
    print(report.printable(wrote))
    first = "Add any user data to main.py, and deploy. The plan must create nothing in the cloud:"
    print_next_steps(folder, result.stack, result.home, arguments.engine, first)
    return 0
