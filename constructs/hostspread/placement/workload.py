"""Everything about one apply that decides whether it fits."""

from collections.abc import Collection, Mapping

from attrs import field, frozen

from hostspread.findings import Finding
from hostspread.model.catalog import Lookup, Volume
from hostspread.model.inventory import Aggregate
from hostspread.model.server import Action, Server
from hostspread.terraform.index import Index

GIGABYTES = "cinder.gigabytes"


@frozen(kw_only=True)
class Claim:
    """What one resource takes of each quota. Quotas are named like `nova.cores`."""

    address: str
    action: Action
    after: Mapping[str, int]
    before: Mapping[str, int] = field(factory=dict)
    perhaps: Mapping[str, int] = field(factory=dict)
    """What it may take besides, which depends on the cloud or the order."""
    unknown: Collection[str] = ()
    """The quotas of which it takes more than `after` says, by an amount that is not known."""
    kind: str = ""
    """The list of an inventory's `existing` in which its name appears once it exists."""
    name: str | None = None
    block: str = ""
    uses: Collection[str] = ()
    holder: str | None = None
    """The address of a rule's security group, or of a floating IP's port."""


@frozen(kw_only=True)
class NetworkUse:
    address: str
    network: Lookup
    external: bool


@frozen(kw_only=True)
class Workload:
    name: str
    planned: bool = False
    """Whether the actions come from a plan. A configuration says `create` for everything."""
    servers: tuple[Server, ...] = ()
    volumes: tuple[Volume, ...] = ()
    """Those that will be created as resources of their own."""
    aggregates: tuple[Aggregate, ...] = ()
    claims: tuple[Claim, ...] = ()
    networks: tuple[NetworkUse, ...] = ()
    key_pairs: Mapping[str, str] = field(factory=dict)
    """Those that must exist already, each with the address of a server that names it."""
    security_groups: Mapping[str, str] = field(factory=dict)
    """The same for the groups that servers give by name."""
    volume_types: tuple[str, ...] = ()
    """The names of those that it creates."""
    index: Index | None = None
    """The resources that it was read from."""
    quota_sets: Mapping[str, str] = field(factory=dict)
    """By service, the address of a resource that changes its quotas."""
    spans_clouds: bool = False
    """Whether its servers use several providers or regions, which no one inventory describes."""
    dependencies: Mapping[str, Collection[str]] = field(factory=dict)
    """What each node waits for. Resources are nodes under their addresses, among others."""
    findings: tuple[Finding, ...] = ()

    def place(self, address: str) -> str:
        """An address among those of other stacks."""
        return f"{self.name}: {address}"

    @property
    def remaining(self) -> list[Server]:
        """The servers that there are after the apply."""
        return [server for server in self.servers if server.change.action != "delete"]

    @property
    def resized_volumes(self) -> list[tuple[str, int, int]]:
        """The address, old size and new size of each volume that stays and changes its size."""
        kept = [claim for claim in self.claims if claim.kind == "volumes" and claim.action == "keep"]
        sizes = [(each.address, each.before.get(GIGABYTES), each.after.get(GIGABYTES)) for each in kept]
        return [(address, old, new) for address, old, new in sizes if old and new and old != new]

    @property
    def scheduled(self) -> list[Server]:
        """The servers that Nova has to find a host for."""
        return [
            server for server in self.remaining if server.change.action != "keep" or server.change.resized
        ]
