"""What a plan does to running servers, their data and their traffic. No message holds a sensitive value."""

from attrs import field, frozen

from hostspread.model.group import Group
from hostspread.model.server import Server
from hostspread.terraform.index import Index


@frozen(kw_only=True)
class Change:
    """One resource's change."""

    address: str
    names: tuple[str, ...] = ()
    """What else `--allow-destroy` may call it. These may be sensitive, and are never printed."""
    what: str
    """Such as "a load balancer is deleted"."""
    cause: str
    """Completes "because …"."""
    protected: bool = False
    """Whether it destroys a volume that is marked as protected."""
    users: tuple[str, ...] = ()
    """The addresses of what stays, and still uses what it destroys."""

    @property
    def summary(self) -> str:
        return f"{self.what}, because {self.cause}"

    def __str__(self) -> str:
        return f"{self.address}: {self.summary}"


@frozen(kw_only=True)
class LostGroup:
    group: Group
    change: Change


@frozen(kw_only=True)
class Backend:
    """A member of a load balancer's pool that takes traffic before the apply."""

    address: str
    server: str | None = None
    """The address of its server, if the plan has it."""
    loss: str | None = None
    """Why the plan takes it out of the pool. None if it stays, or only follows its server."""


@frozen(kw_only=True)
class BalancerPool:
    address: str
    names: tuple[str, ...] = ()
    """What else `--allow-destroy` may call it, its listener or its balancer."""
    backends: tuple[Backend, ...]


@frozen(kw_only=True)
class Disruption:
    plan: Index | None = field(default=None, repr=False, eq=False)
    """To compare with what the cloud says. It holds sensitive values."""
    servers: tuple[Server, ...] = ()
    running_already: tuple[Server, ...] = ()
    """The stack's servers in the cloud, where the state is empty."""
    groups: tuple[Group, ...] = ()
    lost_groups: tuple[LostGroup, ...] = ()
    subnets_in_use: tuple[Change, ...] = ()
    security_groups_in_use: tuple[Change, ...] = ()
    not_judged: tuple[Change, ...] = ()
    other_providers: tuple[str, ...] = ()
    """The addresses of other providers' resources that are changed or destroyed."""

    # Data.
    lost_volumes: tuple[Change, ...] = ()
    """One that is deleted with its server has that server's address."""
    lost_holders: tuple[Change, ...] = ()
    """What holds data or servers, other than volumes and server groups."""
    wiped_local_disks: tuple[tuple[str, str], ...] = ()
    """A server's address, and a disk of it other than the root disk."""
    unplugged: tuple[tuple[str, str], ...] = ()
    """A server's address, and that of the attachment that is taken from it."""

    # Traffic.
    lost_balancers: tuple[Change, ...] = ()
    balancer_pools: tuple[BalancerPool, ...] = ()
    traffic_cuts: tuple[Change, ...] = ()
