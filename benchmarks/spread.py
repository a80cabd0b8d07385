"""How often ten anti-affine members land on ten hosts, and how soon, on a lab with two zones of five."""

import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from benchmarks.apps import STACK, synthesis
from benchmarks.measure import options, print_table, run_once, workspace
from tests.lab import control
from tests.lab.layout import Lab, default_topology
from tests.support.project import Project, new_project
from tests.support.waiting import wait_for

MEMBERS = 10
ZONES = ["az1", "az2"]
POLICIES = ["anti-affinity", "soft-anti-affinity"]
Contender = Callable[[Project, str], float]  # deploys under a policy, and returns the seconds taken


class Outcome(NamedTuple):
    hosts: int  # that run an ACTIVE member
    seconds: float


def with_terraform(app: str, parallelism: int, project: Project, policy: str) -> float:
    with workspace() as folder:
        run_once(synthesis(app, folder, MEMBERS, policy, *ZONES))
        terraform = project.terraform(folder / STACK)
        terraform.init()
        began = time.perf_counter()
        result = terraform.apply(f"-parallelism={parallelism}", status=None)
        seconds = time.perf_counter() - began
    # Losing the race for a host is an outcome. Any other failure is a fault in the benchmark.
    if result.status and not any(server.status == "ERROR" for server in project.servers().values()):
        sys.exit(str(result))
    return seconds


def with_heat(project: Project, policy: str) -> float:
    heat = project.cloud.orchestration
    began = time.perf_counter()
    stack = heat.create_stack(name="bench", template=heat_template(policy), disable_rollback=True)
    wait_for(lambda: heat.get_stack(stack.id).status != "CREATE_IN_PROGRESS", "Heat")
    seconds = time.perf_counter() - began
    wait_for(lambda: all(server.status != "BUILD" for server in project.servers().values()), "the servers")
    if not project.servers():
        sys.exit(heat.get_stack(stack.id).status_reason)
    return seconds


def heat_template(policy: str) -> dict[str, Any]:
    """The baseline's resources."""

    def resource(kind: str, **properties: object) -> dict[str, object]:
        return {"type": f"OS::{kind}", "properties": properties}

    def ref(name: str) -> dict[str, str]:
        return {"get_resource": name}

    resources = {
        "net": resource("Neutron::Net"),
        "private": resource("Neutron::Subnet", network=ref("net"), cidr="10.0.0.0/16"),
        "firewall": resource("Neutron::SecurityGroup"),
        "hosts": resource("Nova::ServerGroup", policies=[policy]),
    }
    for index in range(MEMBERS):
        resources[f"port-{index}"] = resource(
            "Neutron::Port",
            network=ref("net"),
            fixed_ips=[{"subnet": ref("private")}],
            security_groups=[ref("firewall")],
        )
        resources[f"web-{index}"] = resource(
            "Nova::Server",
            flavor="m1.small",
            image="linux",
            availability_zone=ZONES[index % len(ZONES)],
            networks=[{"port": ref(f"port-{index}")}],
            scheduler_hints={"group": ref("hosts")},
        )
    return {"heat_template_version": "2021-04-16", "resources": resources}


CONTENDERS: dict[str, Contender] = {
    "hostspread": partial(with_terraform, "pool", 10),
    "Plain Terraform": partial(with_terraform, "baseline", 10),
    "Plain Terraform, -parallelism=1": partial(with_terraform, "baseline", 1),
    "Heat": with_heat,
}


def attempt(lab: Lab, deploy: Contender, policy: str) -> Outcome:
    with new_project(lab) as project:
        seconds = deploy(project, policy)
        hosts = {server.host_id for server in project.servers().values() if server.status == "ACTIVE"}
    return Outcome(len(hosts), seconds)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--policies", nargs="+", choices=POLICIES, default=POLICIES, help="default: both")


def main() -> None:
    arguments = options(__doc__, add_arguments)
    hosts = {f"{zone}-host{n}": {"zone": zone} for zone in ZONES for n in range(MEMBERS // len(ZONES))}
    outcomes: dict[tuple[str, str], list[Outcome]] = {
        (policy, name): [] for policy in arguments.policies for name in CONTENDERS
    }
    with control.temporary(default_topology() | {"hosts": hosts}, without=["octavia"]) as lab:
        for _ in range(arguments.runs):
            for (policy, name), found in outcomes.items():
                found.append(attempt(lab, CONTENDERS[name], policy))
                print(
                    f"{policy}, {name}: {found[-1].hosts} hosts in {found[-1].seconds:.0f} s", file=sys.stderr
                )
    print_table(
        ["Policy", "Deployed with", "Runs on ten hosts", "Hosts used", "Median time"],
        (
            [
                *contender,
                f"{sum(run.hosts == MEMBERS for run in found)} of {len(found)}",
                ", ".join(str(run.hosts) for run in found),
                f"{median(run.seconds for run in found):.0f} s",
            ]
            for contender, found in outcomes.items()
        ),
    )


if __name__ == "__main__":
    main()
