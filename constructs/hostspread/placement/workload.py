"""Everything about one apply that decides whether it fits."""

from collections.abc import Collection, Mapping
from functools import cached_property

from attrs import field, frozen

from hostspread.findings import Finding
from hostspread.model.catalog import Volume
from hostspread.model.inventory import Aggregate, Inventory
from hostspread.model.server import Action, Server
from hostspread.placement.creation_order import Order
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
    name: str = ""


@frozen(kw_only=True)
class Workload:
    index: Index
    """The resources that it was read from."""
    servers: tuple[Server, ...] = ()
    deployed: Mapping[str, Server] = field(factory=dict)
    """By address, those of its servers that the inventory lists, as it lists them."""
    volumes: tuple[Volume, ...] = ()
    """Those that will be created as resources of their own."""
    aggregates: tuple[Aggregate, ...] = ()
    claims: tuple[Claim, ...] = ()
    quota_sets: Mapping[str, str] = field(factory=dict)
    """By service, the address of a resource that changes its quotas."""
    spans_clouds: bool = False
    """Whether its servers use several providers or regions, which no one inventory describes."""
    dependencies: Mapping[str, Collection[str]] = field(factory=dict)
    """What each node waits for. Resources are nodes under their addresses, among others."""
    findings: tuple[Finding, ...] = ()

    @property
    def name(self) -> str:
        return self.index.deployment.name

    @property
    def planned(self) -> bool:
        """Whether the actions come from a plan. A configuration says `create` for everything."""
        return self.index.deployment.planned

    def place(self, address: str) -> str:
        """An address among those of other stacks."""
        return f"{self.name}: {address}"

    def other_servers(self, inventory: Inventory) -> list[Server]:
        """Those of the inventory that are not its own."""
        own = set(map(id, self.deployed.values()))
        return [server for server in inventory.servers or () if id(server) not in own]

    @cached_property
    def order(self) -> Order:
        return Order(self.dependencies)

    @cached_property
    def remaining(self) -> list[Server]:
        """The servers that there are after the apply."""
        return [server for server in self.servers if server.change.action != "delete"]

    @cached_property
    def scheduled(self) -> list[Server]:
        """The servers that Nova has to find a host for."""
        return [each for each in self.remaining if each.change.action != "keep" or each.change.resized]

    @cached_property
    def new_volumes(self) -> list[Volume]:
        """Its own `volumes`, and those that Nova makes for its new servers."""
        attached = [
            volume for each in self.scheduled if not each.change.resized for volume in each.spec.volumes
        ]
        return [*self.volumes, *(volume for volume in attached if volume.made_by_nova)]

    @property
    def resized_volumes(self) -> list[tuple[str, int, int]]:
        """The address, old size and new size of each volume that stays and changes its size."""
        kept = [claim for claim in self.claims if claim.kind == "volumes" and claim.action == "keep"]
        sizes = [(each.address, each.before.get(GIGABYTES), each.after.get(GIGABYTES)) for each in kept]
        return [(address, old, new) for address, old, new in sizes if old and new and old != new]
