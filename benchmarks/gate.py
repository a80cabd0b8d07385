"""Times `terraform plan` on the lab, with the gate and without it."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hostspread as library
from benchmarks.measure import Command, measure, options, print_table, workspace
from tests.lab import control
from tests.lab.layout import OPTIONAL
from tests.support.project import Project, new_project
from tests.support.stacks import synthesize_app

ZONES = ["az1", "az2", "az3"]
SHAPES = "plain", "group", "volumes", "pools"
"""One plain pool; one in a server group; one with a data volume each; quorums of three, each in a group."""
MOST_TO_DEPLOY = 30


def program(shape: str, count: int, *, gate: bool) -> Callable[[Any], None]:
    def build(app: Any) -> None:
        stack = library.OpenStackStack(app, f"bench{gate:d}", gate=gate)
        subnet = library.Subnet(stack, "private", network=library.Network(stack, "net"), cidr="10.0.0.0/16")
        size = 3 if shape == "pools" else count
        for number in range(count // size):
            is_grouped = shape in ("group", "pools")
            library.ServerPool(
                stack,
                f"pool{number}",
                subnet=subnet,
                flavor="m1.small",
                image="linux",
                count=size,
                zones=ZONES,
                quorum=shape == "pools",
                server_group=library.ServerGroup(stack, f"group{number}", policy="soft-anti-affinity")
                if is_grouped
                else None,
                data_volumes={"data": library.Volume(size_gb=1)} if shape == "volumes" else None,
            )

    return build


def compare(
    project: Project, folder: Path, shape: str, count: int, runs: int, *, deployed: bool
) -> list[str]:
    commands = {}
    for gate in (False, True):
        (stack,) = synthesize_app(folder / str(gate), program(shape, count, gate=gate)).values()
        terraform = project.terraform(stack.folder)
        terraform.init()
        if deployed:
            terraform.apply()
        commands[str(gate)] = Command(["terraform", "plan", "-no-color"], cwd=stack.folder, env=project.env)
    without, gated = measure(commands, runs).values()
    return [
        f"{count:,}, {shape}, {'no change' if deployed else 'all new'}",
        f"{without.seconds:.2f} s",
        f"{gated.seconds / without.seconds:.2f}",
        f"{without.cpu_seconds:.2f} s",
        f"{gated.cpu_seconds / without.cpu_seconds:.2f}",
    ]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--counts", nargs="+", type=int, default=[3, 30, 300, 1000])
    parser.add_argument("--new-only", action="store_true", help="deploy nothing")


def main() -> None:
    arguments = options(__doc__, add_options)
    rows = []
    with control.temporary(without=[each for each in OPTIONAL if each != "cinder"]) as lab:
        for shape in arguments.shapes:
            for count in arguments.counts:
                for deployed in (
                    (False, True) if count <= MOST_TO_DEPLOY and not arguments.new_only else (False,)
                ):
                    with workspace() as folder, new_project(lab) as project:
                        project.set_quotas("nova", server_groups=100, server_group_members=100)
                        project.set_quotas("neutron", security_group=100)
                        rows.append(compare(project, folder, shape, count, arguments.runs, deployed=deployed))
    print_table(["Servers", "Without", "With, times as long", "CPU without", "With, times as much"], rows)


if __name__ == "__main__":
    main()
