"""What one lab is made of, and where it keeps its files."""

import json
from pathlib import Path
from typing import Any, Self

from attrs import asdict, frozen

HOST = "127.0.0.1"
REGION = "RegionOne"
PASSWORD = "lab"  # of every account: a lab is disposable, and listens on loopback only
SLOW_TO_DELETE = "lab-delete-seconds"  # a metadata key: how long the host takes to destroy the server
SICK_USER_DATA = "#lab: sick"  # a guest whose user data holds this boots, and never gets healthy

# Each service's types in the catalog, with their paths.
CATALOG = {
    "keystone": {"identity": "/v3"},
    "placement": {"placement": ""},
    "glance": {"image": ""},
    "neutron": {"network": ""},
    "nova": {"compute": "/v2.1"},
    "cinder": {"block-storage": "/v3/%(project_id)s", "volumev3": "/v3/%(project_id)s"},
    "heat": {"orchestration": "/v1/%(project_id)s"},
    "octavia": {"load-balancer": ""},
    "barbican": {"key-manager": ""},
    "designate": {"dns": ""},
}
ON_DEMAND = ("barbican", "designate")  # in the catalog from the start, but loaded at their first request
OPTIONAL = ("cinder", "heat", "octavia", *ON_DEMAND)

Topology = dict[str, Any]


def default_topology() -> Topology:
    """Three zones of three hosts. Each call gives a copy to change."""
    topology: Topology = json.loads(Path(__file__).with_name("topology.json").read_bytes())
    return topology


@frozen(kw_only=True)
class Lab:
    state: Path
    topology: Topology
    ports: dict[str, int]  # of the services that it runs
    owner: int | None  # the process that it does not outlive

    @classmethod
    def load(cls, state: Path) -> Self:
        return cls(state=state, **json.loads((state / "run/lab.json").read_bytes()))

    def save(self) -> None:
        (self.run / "lab.json").write_text(json.dumps(asdict(self, filter=lambda a, _: a.name != "state")))

    @property
    def run(self) -> Path:
        """Databases, logs and configuration, made anew at each start."""
        return self.state / "run"

    @property
    def hosts(self) -> dict[str, dict[str, Any]]:
        defaults = self.topology.get("host_defaults", {})
        return {name: defaults | host for name, host in self.topology["hosts"].items()}

    @property
    def zones(self) -> list[str]:
        return sorted({host["zone"] for host in self.hosts.values()})

    def url(self, service: str) -> str:
        return f"http://{HOST}:{self.ports[service]}"

    def home(self, service: str) -> Path:
        return self.run / service

    def log(self, service: str) -> Path:
        return self.run / f"{service}.log"

    def conf(self, service: str) -> Path:
        return self.home(service) / ("glance-api.conf" if service == "glance" else f"{service}.conf")

    def database(self, service: str, name: str = "main") -> str:
        return f"sqlite:///{self.home(service) / name}.sqlite"

    def disk(self, id: str) -> Path:
        """The folder with the data of a volume, a local disk or a snapshot."""
        return self.run / "disks" / id

    def ready(self, part: str) -> Path:
        """The file that appears once a service answers, or once the `catalog` is filled."""
        return self.run / f"{part}.ready"
