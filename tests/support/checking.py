"""Small configurations and inventories for tests of `check`."""

import json
from pathlib import Path
from typing import Any

from hostspread import CheckReport, Finding, check

Json = dict[str, Any]

SERVER, GROUP = "openstack_compute_instance_v2", "openstack_compute_servergroup_v2"
VOLUME = "openstack_blockstorage_volume_v3"


def server(zone: str | None = None, group: str | None = None, after: str = "", **arguments: Any) -> Json:
    """`after` names the servers that it depends on, with spaces between them."""
    return {
        "flavor_name": "small",
        "image_name": "linux",
        "network_mode": "none",
        "availability_zone": zone,
        "scheduler_hints": [{"group": f"${{{GROUP}.{group}.id}}"}] if group else [],
        "depends_on": [f"{SERVER}.{name}" for name in after.split()],
        **arguments,
    }


def group(policy: str = "anti-affinity", most: int | None = None) -> Json:
    return {"policies": [policy], "rules": [{"max_server_per_host": most}] if most else []}


def chain(count: int, *zones: str, **arguments: Any) -> Json:
    """Members `s0`, `s1`… of the group `g`, each waiting for the one before, with the zones in turn."""
    return {
        f"s{n}": server(zones[n % len(zones)] if zones else None, "g", f"s{n - 1}" if n else "", **arguments)
        for n in range(count)
    }


def cloud(*zones: str, **keys: Any) -> Json:
    """A host `h0`, `h1`… in each of the zones given, with room for four small servers."""
    return {
        "host_defaults": {"vcpus": 8, "ram_mb": 8192 + 512, "disk_gb": 200},
        "hosts": {f"h{n}": {"zone": zone} for n, zone in enumerate(zones)},
        "flavors": {
            "small": {"vcpus": 1, "ram_mb": 2048, "disk_gb": 20},
            "large": {"vcpus": 4, "ram_mb": 8192, "disk_gb": 80},
        },
        "images": {"linux": {"os_type": "linux"}, "windows": {"os_type": "windows"}, "untyped": {}},
        "quotas": {"nova": {"instances": -1, "cores": -1, "ram": -1}},
        **keys,
    }


def write(folder: Path, servers: Json, groups: Json | None = None, **types: Json) -> Path:
    """Each resource is named after its key, unless it has a name."""
    blocks = {SERVER: servers, GROUP: groups or {}, **types}
    named = {kind: {key: {"name": key} | body for key, body in some.items()} for kind, some in blocks.items()}
    (folder / "main.tf.json").write_text(json.dumps({"resource": {k: v for k, v in named.items() if v}}))
    return folder / "main.tf.json"


class Checker:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __call__(
        self,
        inventory: Json | None,
        servers: Json,
        groups: Json | None = None,
        parallelism: int = 10,
        **types: Json,
    ) -> CheckReport:
        target = write(self.folder, servers, groups, **types)
        return check(target, inventory, parallelism=parallelism, time_limit=600)


def rules(report: CheckReport) -> set[str]:
    return {finding.rule for finding in report.findings}


def only(report: CheckReport, rule: str) -> Finding:
    found = [finding for finding in report.findings if finding.rule == rule]
    assert len(found) == 1, str(report)
    return found[0]
