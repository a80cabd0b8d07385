"""The audit's rules: where servers really are, against their groups and their intent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from hostspread.findings import Finding, Severity, in_order, new_finding
from hostspread.health.audited import AuditedPool, Loss
from hostspread.health.balancers import judge_balancers
from hostspread.health.commands import Commands
from hostspread.model.group import Group
from hostspread.model.project import Project
from hostspread.model.server import Server
from hostspread.model.status_advice import explain


def judge(project: Project, pools: Sequence[AuditedPool], run: Commands) -> list[Finding]:
    members = {member for pool in pools for member in pool.members}
    servers = sorted(project.servers.values(), key=lambda server: in_order(server.name))
    return [
        *(finding for group in project.groups.values() for finding in _policy(group, project, run)),
        *(finding for server in servers for finding in _health(server, server.key in members, project, run)),
        *_disabled_hosts(servers, run),
        *_old_keys(servers, run),
        *judge_balancers(project),
        *(finding for pool in pools for finding in _survival(pool, project, run)),
    ]


def misplaced(group: Group, project: Project) -> list[list[Server]]:
    """The members of each host that goes against the group's policy."""
    hosts = list(by_host(project.members(group)).values())
    if group.policy in ("affinity", "soft-affinity"):
        return hosts if len(hosts) > 1 else []
    if group.apart:
        return [servers for servers in hosts if len(servers) > group.max_per_host]
    return []


def _policy(group: Group, project: Project, run: Commands) -> Iterator[Finding]:
    if not (hosts := misplaced(group, project)):
        return
    details = [f"host {servers[0].live.host_label}: {names(servers)}" for servers in hosts]
    if group.apart:
        fault = f"has {max(map(len, hosts))} members on one host"
    else:
        fault = f"is spread over {len(hosts)} hosts"
    if group.policy == "anti-affinity":
        fault += f", and allows {group.max_per_host}"
        if group.max_is_assumed:
            details.append("this API is too old to show max_server_per_host, so 1 is assumed")
    soft = not group.hard
    yield new_finding(
        "soft-policy-unmet" if soft else "policy-broken",
        f"{group.policy} group {group.name} {fault}",
        f"run {run.repair()} to move members one at a time; "
        + ("only a hard policy is a guarantee" if soft else "Nova never repairs this"),
        f"group {group.id}",
        details=tuple(details),
    )


def _health(server: Server, is_member: bool, project: Project, run: Commands) -> Iterator[Finding]:
    live = server.live
    well = live.up and live.status in ("ACTIVE", "MIGRATING")
    if well or (live.health == "unknown" and not live.host_is_down):  # the audit is then called partial
        return
    if live.failed_test:  # the balancer's rule or the test's says more
        return
    details, fix = explain(server)
    summary = f"{server.name} is in status {live.condition}"
    severity: Severity = "warning"
    if live.missing:
        rule, summary = "server-missing", f"{server.name} does not exist"
        details = (f"it is known from {server.address}",)
        fix = f"run {run.repair(folder=True)}; if it was removed on purpose, apply its stack again"
    elif live.status == "ERROR" and not live.going_down:
        rule, severity = "server-error", "error"
    elif live.up:
        rule = "server-busy"
    elif server.spec.stays_off:
        rule, severity, fix = "server-down", "info", "nothing to do: it is declared to be off"
    else:
        is_declared = is_member or server.stack or server.key in project.in_state
        rule, severity = "server-down", "warning" if is_declared else "info"
    if is_member and severity != "info" and rule in ("server-error", "server-down"):
        fix = f"run {run.repair(folder=live.failed_to_boot)}, or by hand: {fix}"
    place = f"server {server.id}" if server.id else server.address
    yield new_finding(rule, summary, fix, place, severity=severity, details=details)


def _disabled_hosts(servers: Iterable[Server], run: Commands) -> Iterator[Finding]:
    for host, guests in by_host(each for each in servers if each.live.host_state == "disabled").items():
        yield new_finding(
            "host-disabled",
            f"host {host} is disabled, and holds {names(guests)}",
            f"it may be due for maintenance: run {run.repair('--drain', host)}",
            f"host {host}",
        )


def _old_keys(servers: Iterable[Server], run: Commands) -> Iterator[Finding]:
    if holders := [server for server in servers if server.old_key]:
        summary = f"an SSH key that the program has replaced still opens {names(holders)}"
        yield new_finding(
            "old-key", summary, f"run {run.roll()}: a server gets a key only when it is created"
        )


def _survival(pool: AuditedPool, project: Project, run: Commands) -> Iterator[Finding]:
    size, needed, place = len(pool.members), pool.needed, f"{pool.kind} {pool.name}"
    members = [project.servers[key] for key in pool.members]
    summary = f"{place} has {pool.up} of {size} members up, and its quorum is {needed}"
    if pool.up < needed and pool.complete and not all(each.spec.stays_off for each in members):
        yield new_finding(
            "below-minimum",
            summary,
            f"run {run.repair()} to bring members back, and change no other until then",
            place,
            details=tuple(f"{each.name}: {each.live.condition}" for each in members if not each.live.up),
        )
        return
    host, zone = pool.worst_host, pool.worst_zone
    together = any(not policy.endswith("anti-affinity") for policy in pool.policies)
    if host and not host.survives and 1 < needed < size and not together:
        yield new_finding(
            "one-host-from-outage",
            f"losing host {host.where} leaves {place} with {host.left}, and its quorum is {needed}",
            f"run {run.repair()}" if pool.policies or pool.up < size else run.regroup(),
            place,
        )
    safe = host and zone and host.survives and zone.survives
    yield new_finding(
        "survival",
        summary,
        "nothing to do"
        if safe
        else f"to survive more, spread more members over more hosts and zones, and run {run.roll()}",
        place,
        details=(_loss("host", host), _loss("zone", zone)),
    )


def _loss(kind: str, loss: Loss | None) -> str:
    if loss is None:
        return f"what the loss of a {kind} would leave is unknown"
    return f"losing {kind} {loss.where} leaves {loss.left}: {'enough' if loss.survives else 'too few'}"


def by_host(servers: Iterable[Server]) -> dict[str, list[Server]]:
    """By the host's label. A stopped server holds its place."""
    hosts = defaultdict(list)
    for server in servers:
        if server.live.host:
            hosts[server.live.host_name or server.live.host].append(server)
    return {guests[0].live.host_label: guests for guests in hosts.values()}


def names(servers: Iterable[Server]) -> str:
    return ", ".join(sorted((server.name for server in servers), key=in_order))
