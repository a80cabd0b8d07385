"""`hostspread init`: write a new project that suits the cloud."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from hostspread.cli import flags
from hostspread.cli.next_steps import print_next_steps
from hostspread.cli.report import printable
from hostspread.operations.init.choices import FILL_IN, Choices
from hostspread.operations.init.project import init_project
from hostspread.projects.shared_state import Bucket, SharedState, Workspace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="where to write the project")
    parser.add_argument("--stack", metavar="NAME", help="the stack's name; default: the folder's")
    state = parser.add_mutually_exclusive_group()
    state.add_argument(
        "--s3",
        metavar="https://HOST/BUCKET[/FOLDER]",
        help="keep the state in this bucket of Ceph, Swift or the like, with locking; default: a local file",
    )
    state.add_argument(
        "--terraform-cloud", metavar="[HOST/]ORGANIZATION[/WORKSPACE]", help="keep the state there"
    )
    flags.add_engine(parser)
    flags.add_cloud(parser)


def run(arguments: Namespace) -> int:
    folder, engine, shared = arguments.folder, arguments.engine, _shared_state(arguments)
    started = init_project(
        folder, cloud=arguments.os_cloud, stack=arguments.stack, engine=engine, shared=shared, ask=_ask
    )
    print(printable(f"Wrote {folder / 'main.py'}: three servers, of which two must stay up."))
    if started.home:
        _print_choices(started.choices)
        first = "To deploy:"
    else:
        first = f"No credentials were given. Replace each {FILL_IN} in main.py, and deploy:"
    command = f"hostspread roll    # or: {engine} deploy"
    print_next_steps(folder, started.stack, started.home, engine, first, command=command, shared=shared)
    print("Then fill in `ready` in main.py, and `hostspread roll` makes each change one server at a time.")
    return 0


def _shared_state(arguments: Namespace) -> SharedState | None:
    if arguments.s3 is not None:
        return Bucket.from_flag(arguments.s3)
    return None if arguments.terraform_cloud is None else Workspace.from_flag(arguments.terraform_cloud)


def _print_choices(chosen: Choices) -> None:
    network = "a new one, with no way out"
    if chosen.external_network:
        network = f"a new one, routed to {chosen.external_network}"
    elif chosen.shared_network:
        network = f"the existing {chosen.shared_network}"
    root = f", from a volume of {chosen.root_volume_gb} GiB" if chosen.root_volume_gb else ""
    for what, choice in {
        "image": chosen.image,
        "flavor": chosen.flavor + root,
        "zones": ", ".join(chosen.zones) or "Nova chooses",
        "storage zones": ", ".join((chosen.storage_zones or {}).values()) or "the default",
        "policy": chosen.policy,
        "network": network,
        "key pair": chosen.key_pair or "none, so nobody can log in",
    }.items():
        print(printable(f"  {what + ':':15}{choice}"))


def _ask(what: str, proposal: str) -> str:
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        with suppress(EOFError):
            return input(printable(f"Which {what}? [{proposal}] ")).strip() or proposal
    return proposal
