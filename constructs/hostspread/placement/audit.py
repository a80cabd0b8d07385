"""The audit's rules: where servers really are, against their groups and their intent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from hostspread.findings import Finding, Severity
from hostspread.placement.census import UNKNOWN, Census, LiveGroup, LiveServer
from hostspread.placement.faults import explain
from hostspread.placement.standing import Loss, Standing, in_order

_MIGRATE = "have the operator migrate members without forcing a host, or replace them one at a time"


def audit(census: Census, standings: Sequence[Standing]) -> list[Finding]:
    members = {server.id for standing in standings for server in standing.servers}
    servers = sorted(census.servers.values(), key=lambda server: in_order(server.name))
    return [
        *_partial(census),
        *(finding for group in census.groups.values() for finding in _policy(group, census)),
        *(finding for server in servers for finding in _health(server, server.id in members)),
        *_lost_groups(census),
        *(finding for standing in standings for finding in _survival(standing)),
    ]


def misplaced(group: LiveGroup, census: Census) -> list[list[LiveServer]]:
    """The members of each host that goes against the group's policy. A stopped member holds its place."""
    by_host = defaultdict(list)
    for server in census.members(group):
        if server.host:
            by_host[server.host].append(server)
    hosts = list(by_host.values())
    if group.policy in ("affinity", "soft-affinity"):
        return hosts if len(hosts) > 1 else []
    if group.policy in ("anti-affinity", "soft-anti-affinity"):
        return [servers for servers in hosts if len(servers) > (group.max_server_per_host or 1)]
    return []


def _policy(group: LiveGroup, census: Census) -> Iterator[Finding]:
    if not (hosts := misplaced(group, census)):
        return
    details = [f"host {servers[0].host_label}: {_names(servers)}" for servers in hosts]
    if group.policy.endswith("anti-affinity"):
        fault = f"has {max(map(len, hosts))} members on one host"
    else:
        fault = f"is spread over {len(hosts)} hosts"
    if group.policy == "anti-affinity":
        fault += f", and allows {group.max_server_per_host or 1}"
        if group.max_server_per_host is None:
            details.append("this API is too old to show max_server_per_host, so 1 is assumed")
    soft = group.policy.startswith("soft-")
    yield Finding(
        rule="soft-policy-unmet" if soft else "policy-broken",
        severity="warning" if soft else "error",
        summary=f"{group.policy} group {group.name} {fault}",
        place=f"group {group.id}",
        details=tuple(details),
        fix=f"{_MIGRATE}; " + ("only a hard policy is a guarantee" if soft else "Nova never repairs this"),
    )


def _health(server: LiveServer, is_member: bool) -> Iterator[Finding]:
    if server.status in ("ACTIVE", "MIGRATING", UNKNOWN):
        return
    severity: Severity
    if server.status == "ERROR":
        rule, severity = "server-error", "error"
    elif server.up:
        rule, severity = "server-busy", "warning"
    else:
        rule, severity = "server-down", "warning" if is_member else "info"
    details, fix = explain(server)
    summary = f"{server.name} is in status {server.status}"
    yield Finding(
        rule=rule, severity=severity, summary=summary, place=f"server {server.id}", details=details, fix=fix
    )


def _lost_groups(census: Census) -> Iterator[Finding]:
    members = {member for group in census.groups.values() for member in group.members}
    settled = [server for server in census.servers.values() if server.status != "BUILD"]
    orphans = [server for server in settled if server.grouped and server.id not in members]
    if orphans and not census.gaps:
        yield Finding(
            rule="group-gone",
            severity="warning",
            summary=f"the server group of {_names(orphans)} was deleted, so no policy guards their next move",
            fix="a server joins a group only when it is created: make a new one and replace them in turn",
        )


def _survival(standing: Standing) -> Iterator[Finding]:
    cohort, size, needed = standing.cohort, len(standing.servers), standing.needed
    place = str(cohort)
    if standing.up < needed and not standing.unknown:
        yield Finding(
            rule="below-minimum",
            severity="error",
            summary=f"{cohort} has {standing.up} of {size} members up, and needs {needed}",
            place=place,
            details=tuple(f"{each.name}: {each.status}" for each in standing.servers if not each.up),
            fix="bring members back or add some, and change no other until then",
        )
        return
    host, zone = standing.worst_host, standing.worst_zone
    together = any(not policy.endswith("anti-affinity") for policy in standing.policies)
    if host and not host.survives and 1 < needed < size and not together:
        yield Finding(
            rule="one-host-from-outage",
            severity="warning",
            summary=f"losing host {host.where} leaves {cohort} with {host.left}, and it needs {needed}",
            place=place,
            fix="bring back members that are down, and keep members apart with an anti-affinity group",
        )
    safe = host and zone and host.survives and zone.survives
    yield Finding(
        rule="survival",
        severity="info",
        summary=f"{cohort} has {standing.up} of {size} members up, and needs {needed}",
        place=place,
        details=(_loss("host", host), _loss("zone", zone)),
        fix="nothing to do" if safe else "to survive more, spread more members over more hosts and zones",
    )


def _loss(kind: str, loss: Loss | None) -> str:
    if loss is None:
        return f"what the loss of a {kind} would leave is unknown"
    return f"losing {kind} {loss.where} leaves {loss.left}: {'enough' if loss.survives else 'too few'}"


def _partial(census: Census) -> Iterator[Finding]:
    if census.complete:
        return
    unseen = [f"the status or host of {_names(census.unseen)} is unknown"] if census.unseen else []
    yield Finding(
        rule="partial-audit",
        severity="error",
        summary="this audit is partial: the cloud did not answer for everything",
        details=(*census.gaps, *unseen),
        fix="run it again; if it stays partial, tell the operator that a cell or a host may be unreachable",
    )


def _names(servers: Iterable[LiveServer]) -> str:
    return ", ".join(sorted((server.name for server in servers), key=in_order))
