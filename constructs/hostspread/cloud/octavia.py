"""Load balancers' pools and their members, which are called backends here to tell them from a pool's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen

from hostspread.cloud.api import Json, Service
from hostspread.cloud.neutron import Port

_SERVICE = "load_balancer"


@frozen(kw_only=True)
class BackendPool:
    id: str
    name: str
    """Its name, or else its id. The same goes for its balancer."""
    balancer: str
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
    settled: bool = True
    """Whether it and its balancer have carried out every change."""

    @property
    def serves(self) -> bool:
        """`DRAINING` is what a healthy backend of weight 0 shows."""
        return self.enabled and self.status in ("ONLINE", "NO_MONITOR", "DRAINING")


class Octavia(Service):
    def pools(self, project_id: str | None) -> list[BackendPool]:
        """Leave out one that is empty, turned off or without a listener, as nothing checks or uses it."""
        balancers = self._turned_on("loadbalancers", project_id)
        pools = self._turned_on("pools", project_id).values() if balancers else ()
        in_use = [each for each in pools if each["listeners"] and each["members"]]
        monitored = any(each["healthmonitor_id"] for each in in_use)
        monitors = self._turned_on("healthmonitors", project_id) if monitored else {}
        return [
            _pool(pool, balancers[each["id"]], monitors.get(pool["healthmonitor_id"]))
            for pool in in_use
            for each in pool["loadbalancers"]
            if each["id"] in balancers
        ]

    def backends(self, pools: Iterable[BackendPool], ports: Iterable[Port]) -> Iterator[Backend]:
        """It takes a request for each pool. The ports tell which server each backend is."""
        holders = defaultdict(list)
        for port in ports:
            for subnet, address in port.addresses:
                holders[address].append((subnet, port))
        for pool in pools:
            for member in self._api.items(_SERVICE, f"/lbaas/pools/{pool.id}/members", "members"):
                yield Backend(
                    id=member["id"],
                    pool=pool,
                    server_id=_server_id(holders[member["address"]], member["subnet_id"], pool),
                    enabled=member["admin_state_up"],
                    status=member["operating_status"],
                    settled=pool.settled and _is_settled(member),
                )

    def set_enabled(self, backend: Backend, *, enabled: bool) -> None:
        """Not by weight: OVN ignores that, and Terraform would not show that it was left at 0."""
        path = f"/lbaas/pools/{backend.pool.id}/members/{backend.id}"
        self._api.send(_SERVICE, "PUT", path, {"member": {"admin_state_up": enabled}})

    def _turned_on(self, kind: str, project_id: str | None) -> dict[str, Json]:
        records = self._api.items(_SERVICE, f"/lbaas/{kind}", kind, project_id=project_id)
        return {each["id"]: each for each in records if each["admin_state_up"]}


def _pool(pool: Json, balancer: Json, monitor: Json | None) -> BackendPool:
    return BackendPool(
        id=pool["id"],
        name=pool["name"] or pool["id"],
        balancer=balancer["name"] or balancer["id"],
        project_id=pool["project_id"],
        provider=balancer["provider"],
        flavor_id=balancer.get("flavor_id"),
        subnet_id=balancer["vip_subnet_id"],
        monitor_seconds=(monitor["delay"] + monitor["timeout"]) * monitor["max_retries_down"]
        if monitor
        else None,
        settled=_is_settled(balancer),
    )


def _is_settled(record: Json) -> bool:
    return not record["provisioning_status"].startswith("PENDING")


def _server_id(holders: Sequence[tuple[str, Port]], subnet: str | None, pool: BackendPool) -> str:
    """Networks may share a range, and a balancer may reach a backend through a router."""
    in_subnet = [port for own, port in holders if own == (subnet or pool.subnet_id)]
    found = in_subnet or [port for _, port in holders if port.project_id == pool.project_id]
    return found[0].server_id if len(found) == 1 else ""
