"""`hostspread init`: write a new project that suits the cloud."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from functools import partial
from pathlib import Path

from hostspread.cli import flags
from hostspread.cli.next_steps import print_next_steps
from hostspread.cli.report import printable
from hostspread.operations.init import init_project
from hostspread.operations.init.choices import FILL_IN


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="where to write the project")
    parser.add_argument("--stack", metavar="NAME", help="the stack's name; default: the folder's")
    flags.add_engine(parser)
    flags.add_cloud(parser)


def run(arguments: Namespace) -> int:
    folder, engine = arguments.folder, arguments.engine
    started = init_project(folder, cloud=arguments.os_cloud, stack=arguments.stack, engine=engine, ask=_ask)
    chosen = started.choices
    next_steps = partial(print_next_steps, folder, started.stack, started.home, engine)
    print(printable(f"Wrote {folder / 'main.py'}: three servers, of which two must stay up."))
    if chosen.image == FILL_IN:
        next_steps(f"No credentials were given. Replace each {FILL_IN} in main.py, and deploy:")
        return 0
    network = (
        f"the existing {chosen.shared_network}" if chosen.shared_network else "a new one, with no way out"
    )
    root = f", from a volume of {chosen.root_volume_gb} GiB" if chosen.root_volume_gb else ""
    for what, choice in {
        "image": chosen.image,
        "flavor": chosen.flavor + root,
        "zones": ", ".join(chosen.zones) or "Nova chooses",
        "storage zones": ", ".join((chosen.storage_zones or {}).values()) or "the default",
        "policy": chosen.policy,
        "network": f"a new one, routed to {chosen.external_network}" if chosen.external_network else network,
        "key pair": chosen.key_pair or "none, so nobody can log in",
    }.items():
        print(printable(f"  {what + ':':15}{choice}"))
    next_steps("To deploy:")
    return 0


def _ask(what: str, proposal: str) -> str:
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        with suppress(EOFError):
            return input(printable(f"Which {what}? [{proposal}] ")).strip() or proposal
    return proposal
