"""What load balancers say of a project's servers, and of themselves."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from attrs import evolve

from hostspread.findings import Finding, new_finding
from hostspread.model.backends import Backend, Balancer, fails_monitors
from hostspread.model.balancer_drivers import has_default_amphorae, single_amphora
from hostspread.model.live_server import Test
from hostspread.model.project import Project


def with_balancers(project: Project, balancers: Sequence[Balancer]) -> Project:
    """Tell each server which of their pools it is in. Two pools with one name go by their ids."""
    project = evolve(project, balancers=tuple(balancers))
    pools = {backend.pool for balancer in balancers for backend in balancer.backends}
    uses = Counter((pool.balancer, pool.name) for pool in pools)
    labels = {
        pool: f"{pool.balancer}/{pool.name if uses[pool.balancer, pool.name] == 1 else pool.id}"
        for pool in pools
    }
    return project.with_servers(
        evolve(project.servers[key], balancers=tuple(sorted({labels[each.pool] for each in backends})))
        for key, backends in _backends_by_server(project).items()
    )


def as_balancers_see(project: Project, tested: Collection[str]) -> Project:
    """Count as down the servers that get no traffic, unless they were `tested`: a test has the last word."""
    down = []
    for key, backends in _backends_by_server(project).items():
        server = project.servers[key]
        if server.live.up and key not in tested and (failure := _failure(backends)):
            down.append(evolve(server, live=evolve(server.live, failed_test=failure)))
    return project.with_servers(down)


def judge_balancers(project: Project) -> Iterator[Finding]:
    for balancer in project.balancers:
        name, place = f"load balancer {balancer.name}", f"balancer {balancer.id}"
        if not balancer.enabled:
            fix = f"if it should serve, run: openstack loadbalancer set --enable {balancer.id}"
            yield new_finding("balancer-down", f"{name} is turned off", fix, place, severity="warning")
        elif balancer.errors:
            fix = (
                "bring its backends back; if they are up, ask the operator to run: "
                f"openstack loadbalancer failover {balancer.id}"
            )
            yield new_finding("balancer-down", f"{name} is in error", fix, place, details=balancer.errors)
        yield from _idle_backends(balancer, project)
    yield from _single_amphorae(project)


def _single_amphorae(project: Project) -> Iterator[Finding]:
    pools = {each.pool for backends in _backends_by_server(project).values() for each in backends}
    single = {pool.balancer for pool in pools if has_default_amphorae(pool.provider, pool.flavor_id)}
    return (single_amphora(f"load balancer {name}") for name in sorted(single))


def _idle_backends(balancer: Balancer, project: Project) -> Iterator[Finding]:
    idle = defaultdict(list)
    for backend in balancer.backends:
        if not backend.serves:
            idle[backend.server_id or backend.address].append(backend)
    for key, backends in idle.items():
        server = project.servers.get(key)
        if server and (server.spec.stays_off or not server.live.may_serve):
            continue  # Nova says why, and so does another rule
        if any(backend.enabled for backend in backends):
            fix = "look at its service; if the server does not answer at all, its host may be dead"
        else:
            fix = "if a roll or a repair was interrupted, run it again; if not, turn the backend on"
        name = server.name if server else backends[0].address
        yield new_finding(
            "backend-down",
            f"{name} gets no traffic from load balancer {balancer.name}",
            fix,
            f"server {key}" if server else f"balancer {balancer.id}",
            details=[
                f"in pool {each.pool.name} it is {each.status if each.enabled else 'turned off'}"
                for each in backends
            ],
        )


def _failure(backends: Sequence[Backend]) -> Test | None:
    if fails_monitors(backends):
        return "monitor"
    return None if any(backend.serves for backend in backends) else "balancer"


def _backends_by_server(project: Project) -> dict[str, list[Backend]]:
    found = defaultdict(list)
    for balancer in project.balancers:
        for backend in balancer.backends:
            if backend.server_id in project.servers:
                found[backend.server_id].append(backend)
    return found
