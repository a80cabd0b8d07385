"""Load balancers, their pools, and those pools' members, which are called backends here."""

from collections.abc import Iterable

from attrs import frozen


@frozen(kw_only=True)
class BackendPool:
    id: str
    name: str
    """Its name, or else its id. The same goes for its balancer."""
    balancer: str
    balancer_id: str = ""
    project_id: str = ""
    provider: str = ""
    """Such as `amphora` or `ovn`."""
    flavor_id: str | None = None
    subnet_id: str = ""
    """That of the balancer's address, and of each backend that names none."""
    monitor_seconds: float | None = None
    """The longest that its monitor takes to notice a backend that does not answer. None if it has none."""
    settled: bool = True
    """Whether the balancer has carried out every change, and so takes another."""


@frozen(kw_only=True)
class Backend:
    id: str
    pool: BackendPool
    server_id: str
    """Empty if no port of the project has its address."""
    enabled: bool
    status: str
    """Octavia's `operating_status`."""
    address: str = ""
    settled: bool = True
    """Whether it and its balancer have carried out every change."""

    @property
    def serves(self) -> bool:
        """`DRAINING` is what a healthy backend of weight 0 shows."""
        return self.enabled and self.status in ("ONLINE", "NO_MONITOR", "DRAINING")


@frozen(kw_only=True)
class Balancer:
    id: str
    name: str
    project_id: str = ""
    enabled: bool = True
    errors: tuple[str, ...] = ()
    """In words, each status of `ERROR` that it, a listener or a pool has."""
    backends: tuple[Backend, ...] = ()
    """Of its pools that are in use."""


def fails_monitors(backends: Iterable[Backend]) -> bool:
    """Whether every monitor of a server says that it is down. One alone may only ask who leads."""
    checked = [each for each in backends if each.enabled and each.status != "NO_MONITOR"]
    return bool(checked) and all(each.status == "ERROR" for each in checked)
