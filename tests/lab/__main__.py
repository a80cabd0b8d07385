"""Start or stop a lab that outlives the command: `python -m tests.lab up|status|down`."""

import argparse
import json
import sys
import time
from pathlib import Path

from tests.lab import control, processes
from tests.lab.layout import OPTIONAL, Lab
from tools.steps import ROOT


def up(arguments: argparse.Namespace) -> None:
    """start an empty cloud"""
    began = time.monotonic()
    topology = json.loads(arguments.topology.read_bytes()) if arguments.topology else None
    lab = control.start(arguments.state, topology, without=arguments.without, base_port=arguments.base_port)
    print(f"Up in {time.monotonic() - began:.0f} s. Credentials: {lab.state / 'openrc'}")


def status(arguments: argparse.Namespace) -> None:
    """list the running services"""
    running = processes.running(arguments.state)
    if not running:
        sys.exit("Not running.")
    lab = Lab.load(arguments.state)
    for service, process in running.items():
        usage = f"{process.memory_info().rss >> 20:4} MiB, {sum(process.cpu_times()[:2]):.0f} s of CPU"
        print(f"{service:10} {lab.url(service)}  pid {process.pid}  {usage}")


def down(arguments: argparse.Namespace) -> None:
    """end the processes that `up` started"""
    processes.stop(arguments.state)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.lab", description="A local OpenStack.")
    commands = parser.add_subparsers(required=True)
    for run in up, status, down:
        command = commands.add_parser(run.__name__, help=run.__doc__)
        command.set_defaults(run=run)
        command.add_argument(
            "--state", type=Path, default=ROOT / ".lab", help="for its files (default: .lab)"
        )
        if run is up:
            command.add_argument("--topology", type=Path, help="default: tests/lab/topology.json")
            command.add_argument("--base-port", type=int, help="the first of ten (default: any free ports)")
            command.add_argument("--without", nargs="+", default=[], choices=OPTIONAL)
    arguments = parser.parse_args()
    try:
        arguments.run(arguments)
    except processes.LabError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
