"""The members of a project's load balancers, which are called backends here to tell them from a pool's."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from hostspread.cloud.api import Api
from hostspread.cloud.parts import Port

_SERVICE = "load_balancer"


@frozen(kw_only=True)
class Backend:
    id: str
    pool_id: str
    balancer: str
    """Its name, or else its id."""
    server_id: str
    """Empty if no port of the project has its address."""
    enabled: bool
    status: str
    """Octavia's `operating_status`."""
    settled: bool
    """Whether the balancer has carried out every change, and so takes another."""

    @property
    def serves(self) -> bool:
        """`DRAINING` is what a healthy backend of weight 0 shows."""
        return self.enabled and self.status in ("ONLINE", "NO_MONITOR", "DRAINING")


def read_backends(api: Api, project_id: str | None, ports: Sequence[Port]) -> Iterator[Backend]:
    """Leave out those of a pool that is turned off or has no listener, as nothing checks or uses them."""
    balancers = {
        each["id"]: each
        for each in api.items(_SERVICE, "/lbaas/loadbalancers", "loadbalancers", project_id=project_id)
        if each["admin_state_up"]
    }
    for pool in api.items(_SERVICE, "/lbaas/pools", "pools", project_id=project_id) if balancers else ():
        balancer = next(filter(None, (balancers.get(each["id"]) for each in pool["loadbalancers"])), None)
        if not (balancer and pool["admin_state_up"] and pool["listeners"] and pool["members"]):
            continue
        for member in api.items(_SERVICE, f"/lbaas/pools/{pool['id']}/members", "members"):
            subnet = member["subnet_id"] or balancer["vip_subnet_id"]
            statuses = balancer["provisioning_status"], member["provisioning_status"]
            yield Backend(
                id=member["id"],
                pool_id=pool["id"],
                balancer=balancer["name"] or balancer["id"],
                server_id=_holder(ports, subnet, member["address"]),
                enabled=member["admin_state_up"],
                status=member["operating_status"],
                settled=not any(status.startswith("PENDING") for status in statuses),
            )


def set_enabled(api: Api, backend: Backend, *, enabled: bool) -> None:
    """Not by weight: OVN ignores that, and Terraform would not show that it was left at 0."""
    path = f"/lbaas/pools/{backend.pool_id}/members/{backend.id}"
    api.send(_SERVICE, "PUT", path, {"member": {"admin_state_up": enabled}})


def _holder(ports: Sequence[Port], subnet: str, address: str) -> str:
    """Networks may share a range, and a balancer may reach a backend through a router."""
    holders = {own: port.server_id for port in ports for own, held in port.addresses if held == address}
    return holders.get(subnet, next(iter(holders.values())) if len(holders) == 1 else "")
