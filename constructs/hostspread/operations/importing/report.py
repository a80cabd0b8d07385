"""What `import` tells its user: what it left alone, who else may own the rest, and what is not protected."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hostspread.findings import Finding, Severity, counted, listed, new_finding
from hostspread.model.intent import STACK
from hostspread.operations.importing.draft import Draft
from hostspread.operations.importing.members import Members
from hostspread.operations.importing.selection import EXCLUDED

_SHARED = "something that is not imported uses it"


def findings_of(draft: Draft, sets: Sequence[Members]) -> list[Finding]:
    return [*_not_read(draft), *_left_alone(draft), *_other_owners(draft), *_unprotected(sets, draft.stack)]


def _not_read(draft: Draft) -> Iterator[Finding]:
    if draft.cloud.unread:
        summary = "a part of the project could not be read, so it is neither imported nor listed"
        fix = "if you use that part, mend the cause, and import again before you deploy"
        yield new_finding("not-read", summary, fix, details=draft.cloud.unread)


def _left_alone(draft: Draft) -> Iterator[Finding]:
    cloud, adopted = draft.cloud, draft.adopted_ids()
    if draft.selection.is_whole:
        _leave_the_rest(draft, adopted)
    for record in (*cloud.routers.values(), *cloud.subnets.values()):
        if record["id"] in adopted and (record.get("routes") or record.get("host_routes")):
            draft.leave("the static routes of", record, "no construct has routes")
    if draft.left:
        summary = f"Terraform will not manage {counted(len(draft.left), 'resource')}"
        important = any(each.startswith(("server ", "load balancer ")) for each in draft.left.values())
        fix = "nothing to do, unless you want Terraform to manage one: then declare it yourself"
        severity: Severity = "warning" if important else "info"
        yield new_finding("not-imported", summary, fix, details=draft.left.values(), severity=severity)
    if draft.notes:
        summary = "some servers could not be made again as they are"
        fix = "complete main.py before one of these is replaced"
        yield new_finding("incomplete-import", summary, fix, details=dict.fromkeys(draft.notes))


def _leave_the_rest(draft: Draft, adopted: set[str]) -> None:
    cloud = draft.cloud
    floating_ips = [each | {"name": each["floating_ip_address"]} for each in cloud.floating_ips.values()]
    groups = [{"id": each.key, "name": each.name} for each in cloud.groups.values()]
    record_sets = [
        each | {"name": f"{each['name']} {each['type']}"}
        for each in cloud.record_sets.values()
        if each["type"] not in ("SOA", "NS") or each["name"] != each["zone_name"]
    ]
    for what, records, reason in (
        ("volume", cloud.volumes.values(), "no imported server has it attached"),
        ("floating IP", floating_ips, "it is not on the first port of what is imported"),
        ("port", cloud.ports_of[""], "no imported server has it, or may hold its address"),
        ("trunk", cloud.trunks.values(), "Terraform cannot import a trunk"),
        (
            "load balancer",
            cloud.balancers.values(),
            "none of its listeners leads to exactly one imported pool",
        ),
        ("listener", cloud.listeners.values(), "no construct describes it as it is, with an imported pool"),
        ("L7 policy", cloud.policies.values(), "only a redirect of every path can be imported"),
        ("network", filter(cloud.is_own, cloud.networks.values()), _SHARED),
        ("subnet", filter(cloud.is_own, cloud.subnets.values()), _SHARED),
        ("router", cloud.routers.values(), _SHARED),
        (
            "security group",
            [one for one in cloud.security_groups.values() if one["name"] != "default"],
            _SHARED,
        ),
        ("server group", groups, _SHARED),
        ("DNS zone", cloud.zones.values(), "DNS is not imported"),
        ("DNS record", record_sets, "DNS is not imported"),
    ):
        for record in (each for each in records if each["id"] not in adopted):
            draft.leave(what, record, EXCLUDED if draft.selection.excludes(record) else reason)


def _other_owners(draft: Draft) -> Iterator[Finding]:
    """A stack of the same name counts too, as its state may not be lost after all."""
    servers = draft.selection.servers.values()
    stacks = {each["metadata"][STACK] for each in servers if STACK in each["metadata"]}
    owners = [f"Heat stack {each['stack_name']}" for each in draft.cloud.heat_stacks.values()]
    owners += (f"hostspread stack {name}" for name in sorted(stacks))
    if owners:
        summary = f"some of this may belong to {listed(owners)}, which could still change or delete it"
        fix = "leave those servers out with --exclude, or never deploy or destroy the old owner again"
        yield new_finding("other-owner", summary, fix)


def _unprotected(sets: Sequence[Members], stack: str) -> Iterator[Finding]:
    for members in (each for each in sets if len(each.machines) > 1):
        hosts, most = _crowding(members)
        groups = [each.group for each in members.machines]
        summary = f"{len(members.machines)} servers are on {counted(hosts, 'host')}"
        if not all(groups):
            fix = (
                f'deploy first; then give the pool server_group=ServerGroup(stack, "{members.id}_apart", '
                f'policy="anti-affinity"), and run `hostspread roll cdktf.out/stacks/{stack}`'
            )
            summary += ", and no server group keeps them apart"
        elif groups[0] and groups[0].apart and most > groups[0].max_per_host:
            summary, fix = f"{summary}, against their group's policy", "run `hostspread repair`"
        else:
            continue
        yield new_finding(
            "unprotected",
            summary,
            fix,
            f"pool {members.id}",
            [listed([m.name for m in members.machines], 10)],
        )


def _crowding(members: Members) -> tuple[int, int]:
    """How many hosts a set is on, and the most members that one holds."""
    hosts = Counter(each.live.host for each in members.machines if each.live.host)
    return len(hosts), max(hosts.values(), default=0)
