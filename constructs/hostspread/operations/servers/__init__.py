"""`servers`: the live project's servers, and how to reach each, for Ansible, SSH and other tools."""

from collections.abc import Iterator, Sequence

from hostspread.cloud.connection import Place, connect, place_of
from hostspread.cloud.nova import Nova
from hostspread.findings import Finding, in_order, input_error, new_finding, suggest
from hostspread.findings.finding import read_in_part
from hostspread.model.pool import find_pools
from hostspread.model.project import Project
from hostspread.model.server import Server
from hostspread.operations.servers.bastions import find_routes
from hostspread.operations.servers.listing import Host, Listing
from hostspread.operations.servers.names import ansible_groups, host_aliases


def read_project(cloud: str | None) -> tuple[Project, Place]:
    with connect(cloud) as connection:
        return Nova(connection).project(), place_of(connection)


def list_servers(
    project: Project, place: Place, *, stack: str | None = None, bastion: str | bool = True
) -> Listing:
    """`bastion` is a server's name or id, or whether to look for one."""
    if project.unread:  # a tool would take part of the project for the whole
        summary = f"the project could not be read in full: {'; '.join(project.unread)}"
        raise read_in_part(summary)
    servers = sorted(project.servers.values(), key=lambda server: (in_order(server.name), server.id))
    pools = find_pools(servers)
    groups = ansible_groups(servers, pools)
    aliases = host_aliases(servers, reserved=groups)
    routes = find_routes(servers, bastion)
    hosts = {server.id: Host(server, aliases[server.id], routes.get(server.id)) for server in servers}
    chosen = [hosts[server.id] for server in _of_stack(servers, stack)]
    return Listing(
        place=place,
        hosts=chosen,
        all_hosts=hosts,
        pools=pools,
        groups=groups,
        findings=tuple(_unreachable(chosen, wants_bastion=bool(bastion))),
    )


def _of_stack(servers: Sequence[Server], stack: str | None) -> Sequence[Server]:
    stacks = sorted({server.stack for server in servers if server.stack})
    if stack is not None and stack not in stacks:
        fix = suggest(stack, stacks) if stacks else "leave out --stack: no server here names its stack"
        raise input_error("--stack", f"no server belongs to the stack {stack!r}", fix)
    return [server for server in servers if stack in (None, server.stack)]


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
