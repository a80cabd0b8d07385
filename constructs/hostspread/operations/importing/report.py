"""What `import` tells its user: what it left alone, who else may own the rest, and what is not protected."""

from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import evolve

from hostspread.cloud.resource_records import (
    Router,
    Subnet,
)
from hostspread.findings import Finding, Severity, counted, listed, new_finding
from hostspread.operations.importing.draft import Draft
from hostspread.operations.importing.members import Members
from hostspread.operations.importing.selection import EXCLUDED, group_record

_SHARED = "something that is not imported uses it"
_NO_POOL = "none of its listeners leads to exactly one imported pool"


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
    routed: list[Router | Subnet] = [*cloud.routers.values(), *cloud.subnets.values()]
    for record in routed:
        if record.id in adopted and record.has_routes:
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
    security_groups = [each for each in cloud.security_groups.values() if each.name != "default"]
    record_sets = [
        evolve(each, name=f"{each.name} {each.type}")
        for each in cloud.record_sets.values()
        if each.type not in ("SOA", "NS") or each.name != each.zone_name
    ]
    for what, records, reason in (
        ("volume", cloud.volumes.values(), "no imported server has it attached"),
        ("floating IP", cloud.floating_ips.values(), "it is not on the first port of what is imported"),
        ("port", cloud.ports_of[""], "no imported server has it, or may hold its address"),
        ("trunk", cloud.trunks.values(), "Terraform cannot import a trunk"),
        ("load balancer", cloud.balancers.values(), _NO_POOL),
        ("listener", cloud.listeners.values(), "no construct describes it as it is, with an imported pool"),
        ("L7 policy", cloud.policies.values(), "only a redirect of every path can be imported"),
        ("network", filter(cloud.is_own, cloud.networks.values()), _SHARED),
        ("subnet", filter(cloud.is_own, cloud.subnets.values()), _SHARED),
        ("router", cloud.routers.values(), _SHARED),
        ("security group", security_groups, _SHARED),
        ("server group", map(group_record, cloud.groups.values()), _SHARED),
        ("DNS zone", cloud.zones.values(), "DNS is not imported"),
        ("DNS record", record_sets, "DNS is not imported"),
    ):
        for record in (each for each in records if each.id not in adopted):
            draft.leave(what, record, EXCLUDED if draft.selection.excludes(record) else reason)


def _other_owners(draft: Draft) -> Iterator[Finding]:
    """A stack of the same name counts too, as its state may not be lost after all."""
    stacks = {each.stack for each in draft.selection.servers.values() if each.stack is not None}
    owners = [f"Heat stack {each.name}" for each in draft.cloud.heat_stacks.values()]
    owners += (f"hostspread stack {name}" for name in sorted(stacks))
    if owners:
        summary = f"some of this may belong to {listed(owners)}, which could still change or delete it"
        fix = "leave those servers out with --exclude, or never deploy or destroy the old owner again"
        yield new_finding("other-owner", summary, fix)


def _unprotected(sets: Sequence[Members], stack: str) -> Iterator[Finding]:
    for members in (each for each in sets if len(each.machines) > 1):
        hosts = Counter(filter(None, (each.server.live.host for each in members.machines)))
        groups = [each.group for each in members.machines]
        summary = f"{len(members.machines)} servers are on {counted(len(hosts), 'host')}"
        if not all(groups):
            fix = (
                f'deploy first; then give the pool server_group=ServerGroup(stack, "{members.id}_apart", '
                f'policy="anti-affinity"), and run `hostspread roll cdktf.out/stacks/{stack}`'
            )
            summary += ", and no server group keeps them apart"
        elif groups[0] and groups[0].apart and max(hosts.values(), default=0) > groups[0].max_per_host:
            summary, fix = f"{summary}, against their group's policy", "run `hostspread repair`"
        else:
            continue
        names = listed([each.name for each in members.machines], 10)
        yield new_finding("unprotected", summary, fix, f"pool {members.id}", [names])
