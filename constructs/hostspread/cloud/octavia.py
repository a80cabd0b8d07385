"""Reads load balancers, and turns their backends off and on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from hostspread.cloud.api import Json, Service
from hostspread.cloud.neutron import Port
from hostspread.model.backends import Backend, BackendPool, Balancer

_SERVICE = "load_balancer"


class Octavia(Service):
    def balancers(self, project_id: str | None, ports: Callable[[], Iterable[Port]]) -> list[Balancer]:
        """Each with its errors and its backends. The ports are read only if there are backends."""
        if not (records := list(self._listed("loadbalancers", project_id))):
            return []
        turned_on = {each["id"]: each for each in records if each["admin_state_up"]}
        errors = {each["id"]: _errors(each, "it") for each in records}
        for kind in "listener", "pool":
            for part in self._turned_on(f"{kind}s", project_id).values():
                for owner in (each["id"] for each in part["loadbalancers"] if each["id"] in turned_on):
                    errors[owner] += _errors(part, f"{kind} {part['name'] or part['id']}")
        backends = defaultdict(list)
        if pools := self._pools_of(turned_on, project_id):
            for backend in self.backends(pools, ports()):
                backends[backend.pool.balancer_id].append(backend)
        return [
            Balancer(
                id=each["id"],
                name=each["name"] or each["id"],
                project_id=each["project_id"],
                enabled=each["admin_state_up"],
                errors=tuple(errors[each["id"]]),
                backends=tuple(backends[each["id"]]),
            )
            for each in records
        ]

    def pools(self, project_id: str | None) -> list[BackendPool]:
        """Leave out one that is empty, turned off or without a listener, as nothing checks or uses it."""
        return self._pools_of(self._turned_on("loadbalancers", project_id), project_id)

    def backends(self, pools: Iterable[BackendPool], ports: Iterable[Port]) -> Iterator[Backend]:
        """It takes a request for each pool. The ports tell which server each backend is."""
        holders = defaultdict(list)
        for port in ports:
            for fixed in port.fixed_ips:
                holders[fixed.ip_address].append((fixed.subnet_id, port))
        for pool in pools:
            for member in self._api.items(_SERVICE, f"/lbaas/pools/{pool.id}/members", "members"):
                yield Backend(
                    id=member["id"],
                    pool=pool,
                    server_id=_server_id(holders[member["address"]], member["subnet_id"], pool),
                    enabled=member["admin_state_up"],
                    status=member["operating_status"],
                    address=member["address"],
                    settled=pool.settled and _is_settled(member),
                )

    def set_enabled(self, backend: Backend, *, enabled: bool) -> None:
        """Not by weight: OVN ignores that, and Terraform would not show that it was left at 0."""
        path = f"/lbaas/pools/{backend.pool.id}/members/{backend.id}"
        self._api.send(_SERVICE, "PUT", path, {"member": {"admin_state_up": enabled}})

    def _pools_of(self, balancers: dict[str, Json], project_id: str | None) -> list[BackendPool]:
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

    def _turned_on(self, kind: str, project_id: str | None) -> dict[str, Json]:
        return {each["id"]: each for each in self._listed(kind, project_id) if each["admin_state_up"]}

    def _listed(self, kind: str, project_id: str | None) -> Iterable[Json]:
        return self._api.items(_SERVICE, f"/lbaas/{kind}", kind, project_id=project_id)


def _errors(record: Json, subject: str) -> list[str]:
    kinds = [kind for kind in ("operating", "provisioning") if record[f"{kind}_status"] == "ERROR"]
    return [f"{subject} has the {kind} status ERROR" for kind in kinds]


def _pool(pool: Json, balancer: Json, monitor: Json | None) -> BackendPool:
    return BackendPool(
        id=pool["id"],
        name=pool["name"] or pool["id"],
        balancer=balancer["name"] or balancer["id"],
        balancer_id=balancer["id"],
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
