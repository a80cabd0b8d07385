"""A project's servers, each with its name for SSH and the way to it."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import frozen

from hostspread.access.bastions import Route, find_routes
from hostspread.access.names import ansible_groups, host_aliases
from hostspread.cloud.connection import Place
from hostspread.findings import Finding, in_order, new_finding
from hostspread.findings.finding import read_in_part
from hostspread.model.pool import Pool, find_pools
from hostspread.model.project import Project, require_stack
from hostspread.model.server import Server


@frozen
class Host:
    server: Server
    alias: str
    """Its name for Ansible and SSH: unique, and of characters that mean nothing to them."""
    route: Route | None


@frozen(kw_only=True)
class Listing:
    place: Place
    hosts: Sequence[Host]
    """Those that were asked for."""
    all_hosts: Mapping[str, Host]
    """By id. A bastion may be in another stack."""
    pools: Sequence[Pool]
    groups: Mapping[str, Sequence[Server]]
    """By their names for Ansible."""
    findings: tuple[Finding, ...]

    def bastion_of(self, host: Host) -> Host | None:
        return self.all_hosts[host.route.bastion.id] if host.route and host.route.bastion else None


def list_servers(
    project: Project, place: Place, *, stack: str | None = None, bastion: str | bool = True
) -> Listing:
    """`bastion` is a server's name or id, or whether to look for one."""
    if project.unread:  # a tool would take part of the project for the whole
        raise read_in_part(f"the project could not be read in full: {'; '.join(project.unread)}")
    servers = sorted(project.servers.values(), key=lambda server: (in_order(server.name), server.id))
    pools = find_pools(servers)
    groups = ansible_groups(servers, pools)
    aliases = host_aliases(servers, reserved=groups)
    routes = find_routes(servers, bastion)
    hosts = {server.id: Host(server, aliases[server.id], routes.get(server.id)) for server in servers}
    if stack is not None:
        require_stack([project], stack)
    chosen = [hosts[server.id] for server in servers if stack in (None, server.stack)]
    return Listing(
        place=place,
        hosts=chosen,
        all_hosts=hosts,
        pools=pools,
        groups=groups,
        findings=tuple(_unreachable(chosen, wants_bastion=bool(bastion))),
    )


def _unreachable(hosts: Sequence[Host], *, wants_bastion: bool) -> Iterator[Finding]:
    for host in hosts:
        if not host.route:
            summary = f"Nova shows no address for this server, which is {host.server.live.condition}"
            fix = "wait until it is built, or see `hostspread audit`"
            yield new_finding("no-address", summary, fix, host.alias)
    private = [
        host.alias for host in hosts if host.route and not (host.route.is_public or host.route.bastion)
    ]
    if private and wants_bastion:
        summary = (
            "these servers have no floating IP and no bastion, so they are listed by their fixed address"
        )
        fix = "name a server with --bastion, or pass --no-bastion if you can reach their network"
        yield new_finding("no-bastion", summary, fix, details=[", ".join(private)])
