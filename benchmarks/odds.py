"""Holds `check`'s odds against the lab's Nova, with real Terraform, on crowded and uneven clouds."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.measure import options, print_table, workspace
from hostspread import Odds, check
from tests.lab import control
from tests.lab.layout import OPTIONAL, default_topology
from tests.support.checking import Json, server, write
from tests.support.project import Project, new_project
from tests.support.waiting import wait_for

SIZES = {"small": 1, "medium": 2, "large": 4}
BANDS = (0, 0.1), (0.3, 0.7), (0.99, 1)
"""One stack is tried for each range of odds, on each cloud."""
_PROVIDER = {"openstack": {"source": "terraform-provider-openstack/openstack"}}


def topology(random: Random) -> Json:
    rooms = [random.choice([3, 4, 5, 6, 8]) for _ in range(5)]
    return default_topology() | {
        "hosts": {f"h{n}": {"zone": "az1", "ram_mb": 512 + 1024 * room} for n, room in enumerate(rooms)},
        "flavors": {
            name: {"vcpus": size, "ram_mb": 1024 * size, "disk_gb": 10} for name, size in SIZES.items()
        },
    }


def stacks(random: Random, cloud: Json, folder: Path) -> Iterator[tuple[float, Odds]]:
    """Writes each in turn, and gives the share of the RAM that it takes."""
    room = sum(host["ram_mb"] - 512 for host in cloud["hosts"].values()) // 1024
    (folder / "provider.tf.json").write_text(json.dumps({"terraform": {"required_providers": _PROVIDER}}))
    for lowest, highest in BANDS:
        for _ in range(2000):
            flavors = random.choices(list(SIZES), k=random.randint(5, 10))
            write(folder, {f"s{n}": server(flavor_name=flavor) for n, flavor in enumerate(flavors)})
            odds = check(folder, cloud, time_limit=0.1).stacks[0].odds
            if odds and lowest <= odds.placed / odds.applies <= highest:
                yield sum(map(SIZES.__getitem__, flavors)) / room, odds
                break


def places_all(project: Project, folder: Path) -> bool:
    result = project.terraform(folder).apply(status=None)
    servers: list[Any] = list(project.servers().values())
    if result.status and not any(each.status == "ERROR" for each in servers):
        sys.exit(str(result))
    for each in servers:
        project.cloud.compute.delete_server(each)
    wait_for(lambda: not project.servers(), "the servers to go")
    (folder / "terraform.tfstate").unlink()
    return not result.status


def main() -> None:
    runs, rows = options(__doc__, lambda parser: parser.set_defaults(runs=10)).runs, []
    for seed in range(2):
        cloud = topology(random := Random(seed))
        with (
            control.temporary(cloud, without=OPTIONAL) as lab,
            new_project(lab) as project,
            workspace() as folder,
        ):
            for share, odds in stacks(random, cloud, folder):
                placed = sum(places_all(project, folder) for _ in range(runs))
                rows.append(
                    [
                        str(seed + 1),
                        f"{share:.0%}",
                        f"{odds.placed / odds.applies:.0%}",
                        f"{placed} of {runs}",
                    ]
                )
                print(rows[-1], file=sys.stderr)
    print_table(["Cloud", "Share of its RAM", "Odds", "Placed whole by Nova"], rows)


if __name__ == "__main__":
    main()
