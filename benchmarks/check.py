"""Times `hostspread check` on roomy and tight clouds, from ten servers to ten thousand."""

import json
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.measure import Command, hostspread, measure, options, print_results, workspace

SERVER, GROUP = "openstack_compute_instance_v2", "openstack_compute_servergroup_v2"
PORT, VOLUME = "openstack_networking_port_v2", "openstack_blockstorage_volume_v3"
ZONES = ["az1", "az2", "az3"]
FLAVORS = {
    "small": {"vcpus": 1, "ram_mb": 2048, "disk_gb": 20},
    "medium": {"vcpus": 4, "ram_mb": 8192, "disk_gb": 40},
    "large": {"vcpus": 8, "ram_mb": 16384, "disk_gb": 80},
}

Json = dict[str, Any]


def stack(servers: int, group_size: int, *, chained: bool = True) -> Json:
    """Anti-affinity pools over three zones, as the constructs emit them: a chain a zone, and a port each."""
    resources: Json = {SERVER: {}, GROUP: {}, PORT: {}}
    for number in range(servers):
        pool, member = divmod(number, group_size)
        name, earlier = f"pool{pool}-{member}", f"{SERVER}.pool{pool}-{member - len(ZONES)}"
        resources[GROUP][f"pool{pool}"] = {"name": f"pool{pool}", "policies": ["anti-affinity"]}
        ports = resources[PORT].setdefault(
            f"pool{pool}", {"name": "${each.key}", "network_id": "private", "for_each": {}}
        )
        ports["for_each"][name] = {}
        resources[SERVER][name] = {
            "name": name,
            "flavor_name": list(FLAVORS)[pool % len(FLAVORS)],
            "image_name": "linux",
            "availability_zone": ZONES[member % len(ZONES)],
            "metadata": {"hostspread:stack": "prod", "hostspread:pool": f"pool{pool}"},
            "network": [{"port": f'${{{PORT}.pool{pool}["{name}"].id}}'}],
            "scheduler_hints": [{"group": f"${{{GROUP}.pool{pool}.id}}"}],
            "depends_on": [earlier] if chained and member >= len(ZONES) else [],
        }
    return {"resource": resources}


def counted(servers: int) -> str:
    """In HCL: blocks with a `count`, which refer to each other. Each server has a port and a volume."""
    return f"""
resource "{PORT}" "it" {{
  count      = {servers}
  network_id = "private"
}}
resource "{SERVER}" "it" {{
  count       = {servers}
  name        = "it-${{count.index}}"
  flavor_name = "small"
  image_name  = "linux"
  network {{ port = {PORT}.it[count.index].id }}
}}
resource "{VOLUME}" "it" {{
  count = {servers}
  size  = 1
}}
resource "openstack_compute_volume_attach_v2" "it" {{
  count       = {servers}
  instance_id = {SERVER}.it[count.index].id
  volume_id   = {VOLUME}.it[count.index].id
}}
"""


def cloud(hosts: int, free_gib: tuple[int, int]) -> Json:
    """Each host has its own amount of RAM free, within the range."""
    random = Random(0)
    return {
        "host_defaults": {"vcpus": 64, "ram_mb": 262144, "disk_gb": 4000},
        "hosts": {
            f"host{n}": {"zone": ZONES[n % 3], "used": {"ram_mb": 261632 - 1024 * random.randint(*free_gib)}}
            for n in range(hosts)
        },
        "flavors": FLAVORS,
        "images": {"linux": {}},
        "quotas": {
            "nova": dict.fromkeys(["instances", "cores", "ram", "server_groups", "server_group_members"], -1),
            "neutron": {"port": -1},
            "cinder": {"volumes": -1, "gigabytes": -1},
        },
    }


def command(folder: Path, configuration: Json | str, inventory: Json, status: int = 0) -> Command:
    folder.mkdir()
    if isinstance(configuration, str):
        (folder / "main.tf").write_text(configuration)
    else:
        (folder / "main.tf.json").write_text(json.dumps(configuration))
    (folder / "cloud.json").write_text(json.dumps(inventory))
    return hostspread("check", folder, "--inventory", folder / "cloud.json", status=status)


def main() -> None:
    runs, roomy = options(__doc__).runs, (0, 255)
    cases: dict[str, tuple[Json | str, Json, int]] = {
        "10 servers, 15 hosts: fits": (stack(10, 5), cloud(15, (64, 255)), 0),
        "10 servers, 9 tight hosts: may fail": (stack(10, 4), cloud(9, (16, 18)), 0),
        "100 servers, 1,000 hosts: fits": (stack(100, 10), cloud(1000, roomy), 0),
        "1,000 servers, 1,000 hosts: fits": (stack(1000, 10), cloud(1000, roomy), 0),
        "1,000 servers in one group: fits": (stack(1000, 1000), cloud(1000, (64, 255)), 0),
        "1,000 servers, not chained: may fail": (stack(1000, 10, chained=False), cloud(1000, roomy), 1),
        "1,000 servers, 1,000 tight hosts: may fail": (stack(1000, 10), cloud(1000, (8, 30)), 1),
        "1,000 servers, 1,000 full hosts: impossible": (stack(1000, 10), cloud(1000, (0, 16)), 1),
        "10,000 servers, 1,000 hosts: fits": (stack(10_000, 10), cloud(1000, (200, 255)), 0),
        "HCL, a count of 100: fits": (counted(100), cloud(300, (200, 255)), 0),
        "HCL, a count of 1,000: fits": (counted(1000), cloud(300, (200, 255)), 0),
        "HCL, a count of 10,000: refused": (counted(10_000), cloud(300, (200, 255)), 2),
    }
    with workspace() as folder:
        commands = {name: command(folder / str(n), *case) for n, (name, case) in enumerate(cases.items())}
        print_results(measure(commands, runs))


if __name__ == "__main__":
    main()
