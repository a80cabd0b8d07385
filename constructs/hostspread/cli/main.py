"""The `hostspread` command: picks a subcommand, and turns bad input or a failing cloud into exit status 2."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from hostspread.findings import FindingsError, input_error

# Each is a module here with `add_arguments(parser)` and `run(arguments) -> exit status`.
COMMANDS = {
    "init": "write a new project that suits your cloud",
    "import": "write a project for what already runs, with nothing rebuilt",
    "synth": "turn Heat, OpenMCF, Deckhouse or Kubernetes files into Terraform JSON",
    "check": "say whether a topology will schedule, and what it survives",
    "inventory": "write a cloud's inventory, for check",
    "audit": "compare where servers really are with their groups and intent",
    "guard": "fail a plan that takes down too much at once",
    "roll": "apply a disruptive change in safe steps",
    "repair": "mend what audit finds, one member at a time",
    "servers": "list the project's servers for Ansible, SSH or other tools",
    "run-task": "serve guard as a Terraform Cloud run task",
    "explain": "say what a rule means, and what to do about it",
}


def module_of(command: str) -> ModuleType:
    name = "importing" if command == "import" else command.replace("-", "_")
    return import_module(f"hostspread.cli.{name}")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may be in a script that the locale lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it ends
        if error.errno == errno.EPIPE:  # the reader has gone, as `head` does
            return 141
        print(input_error(None, "the disk is full", "make room", rule="unwritable-file"), file=sys.stderr)
        return 2


def _run(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="hostspread",
        description="Highly available OpenStack topologies with Terraform.",
        epilog="Exit status: 0 for no error, 1 for an error finding, 2 for bad input or a cloud that fails.",
        allow_abbrev=False,  # a later flag could make an abbreviation ambiguous
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    if words[:1] == ["--version"]:
        from importlib.metadata import version  # slow to load

        print(f"hostspread {version('hostspread')}")
        return 0
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        if words[:1] == [name]:  # only the chosen command pays for its imports
            module = module_of(name)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    try:
        return int(arguments.run(arguments))
    except FindingsError as error:
        findings = error.findings
    except MemoryError:
        summary = "there is not enough memory for this input"
        fix = "give the command more, or a smaller input"
        findings = input_error(None, summary, fix, rule="too-large").findings
    from hostspread.cli.report import print_findings  # not at the top, to keep --help quick

    print_findings(findings, stderr=True)
    return 2
