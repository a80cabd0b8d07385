"""`hostspread inventory`."""

import json
import sys
from argparse import ArgumentParser, Namespace

import yaml

from hostspread.cli import flags
from hostspread.cli.report import printable
from hostspread.files import write_privately
from hostspread.operations.inventory import inventory_and_place

_HEADER = """\
# An inventory for `hostspread check --inventory`. No API reveals what is under `config`: it holds Nova's
# defaults. Edit it to match the cloud's nova.conf, and then remove `config_is_assumed`.
# `unknown` lists what these credentials could not see.
"""


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_cloud(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument("--format", choices=("yaml", "json"), help="default: json for FILE.json, else yaml")
    parser.add_argument(
        "--project", metavar="NAME_OR_ID", help="for an administrator: whose quotas and resources to read"
    )


def run(arguments: Namespace) -> int:
    inventory, place = inventory_and_place(arguments.os_cloud, arguments.project)
    if (arguments.format or (arguments.output or "").rpartition(".")[2].lower()) == "json":
        text = json.dumps(inventory, indent=2) + "\n"
    else:
        text = _HEADER + f"# Read with credentials for {' '.join(printable(str(place)).split())}.\n"
        text += yaml.safe_dump(inventory, sort_keys=False, default_flow_style=None, width=110)
    if arguments.output:
        write_privately(arguments.output, text)
    else:
        sys.stdout.write(text)
    return 0
