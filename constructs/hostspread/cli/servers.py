"""`hostspread servers`."""

import sys
from argparse import ArgumentParser, Namespace

from hostspread.access.listing import list_servers
from hostspread.cli import flags, report
from hostspread.files import write_privately
from hostspread.operations.servers.reading import read_project
from hostspread.operations.servers.writers import WRITERS, check_user


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_cloud(parser)
    parser.add_argument("--format", choices=tuple(WRITERS), default="json", help="default: json")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument("--stack", metavar="NAME", help="list one stack; default: the whole project")
    parser.add_argument("--user", metavar="NAME", help="the login name on every server; default: SSH's own")
    through = parser.add_mutually_exclusive_group()
    through.add_argument(
        "--bastion",
        metavar="NAME_OR_ID",
        help="reach servers that have no floating IP through this one; default: one is found for each",
    )
    through.add_argument("--no-bastion", action="store_true", help="use their fixed addresses directly")


def run(arguments: Namespace) -> int:
    check_user(arguments.user)
    bastion = not arguments.no_bastion if arguments.bastion is None else arguments.bastion
    listing = list_servers(*read_project(arguments.os_cloud), stack=arguments.stack, bastion=bastion)
    text = WRITERS[arguments.format](listing, arguments.user)
    if arguments.output:
        write_privately(arguments.output, text)
    else:
        sys.stdout.write(text)
    report.print_findings(listing.findings, stderr=True)
    return 0
