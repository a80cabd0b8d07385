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

    @property
    def summary(self) -> str:
        return f"{self.what}, because {self.cause}"

    def __str__(self) -> str:
        return f"{self.address}: {self.summary}"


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
    """What several rules read, and what the cloud may correct. The other rules read the plan itself."""

    plan: Index = field(repr=False, eq=False)
    """It holds sensitive values."""
    servers: tuple[Server, ...]
    running_already: tuple[Server, ...] = ()
    """The stack's servers in the cloud, where the state is empty."""
    groups: tuple[Group, ...]
    lost_groups: tuple[Group, ...]
    lost_volumes: tuple[Change, ...]
    """One that is deleted with its server has that server's address."""
    lost_balancers: tuple[Change, ...]
    balancer_pools: tuple[BalancerPool, ...]
    traffic_cuts: tuple[Change, ...]
    not_judged: tuple[Change, ...]
    other_providers: tuple[str, ...]
    """The addresses of other providers' resources that are changed or destroyed."""
