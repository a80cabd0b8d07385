"""The guard's rules: whether what a plan takes down leaves enough."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from shlex import quote

from attrs import evolve

from hostspread.findings import Finding, Severity, counted, new_finding
from hostspread.impact import adopted, data_rules, old_keys, place, traffic_rules
from hostspread.impact.disruption import Disruption
from hostspread.impact.options import GuardOptions
from hostspread.model.availability import can_spare, left_without
from hostspread.model.intent import members_needed
from hostspread.model.outage import CloudChange
from hostspread.model.pool import Pool, find_pools
from hostspread.model.server import Server


def judge(
    disruption: Disruption, options: GuardOptions, pools: Sequence[Pool] | None = None
) -> list[Finding]:
    """`pools` are those of the disruption's servers, for a caller that has found them already."""
    pools = find_pools(disruption.servers, options.quorums) if pools is None else pools
    return [*outages(disruption, options, pools), *other_harm(disruption, options, pools)]


def outages(disruption: Disruption, options: GuardOptions, pools: Sequence[Pool]) -> list[Finding]:
    """Judge how many servers are down at once. Smaller steps can cure these findings, and only these."""
    judged = staying(disruption, options, pools)
    findings = [_too_few(pool) for pool in judged if _is_refused(pool)]
    told = {member.address for pool in judged if _is_refused(pool) for member in pool.members}
    for pool in judged:
        if any(member.change.outages and member.address not in told for member in pool.members):
            findings.append(_enough(pool))
            told.update(member.address for member in pool.members)
    going = _going(disruption, options, pools)
    rest = [server for server in disruption.servers if server.change.outages and server.address not in told]
    if alone := [server for server in rest if server.address not in going]:
        summary = f"the plan takes down {counted(len(alone), 'server')} with no replica"
        fix = "choose a quiet time; to have this refused, pass --quorum NAME=1"
        findings.append(new_finding("lone-outage", summary, fix, details=_causes(alone)))
    if gone := [server for server in rest if server.address in going]:
        summary, fix = f"the plan deletes {counted(len(gone), 'server')}, as allowed", "nothing to do"
        findings.append(new_finding("teardown", summary, fix, details=_causes(gone)))
    return [*findings, *traffic_rules.emptied_with_servers(disruption, options)]


def other_harm(disruption: Disruption, options: GuardOptions, pools: Sequence[Pool]) -> Iterator[Finding]:
    """What is lost however small the steps are."""
    yield from place.misplaced(disruption, options)
    yield from _cloud_changes(disruption.servers)
    yield from data_rules.losses(disruption, options)
    yield from data_rules.wiped_disks(disruption, _going(disruption, options, pools))
    yield from traffic_rules.losses(disruption, options)
    yield from adopted.without_user_data(disruption.plan)
    yield from adopted.without_metadata(disruption.plan)
    yield from old_keys.on_kept_disks(disruption.plan)
    if changes := disruption.not_judged:
        yield new_finding(
            "not-judged",
            f"guard cannot tell what {counted(len(changes), 'change')} will do to the service",
            "read these in the plan before you apply it",
            details=map(str, changes),
            severity="info" if all(options.allows(*change.names) for change in changes) else "warning",
        )


def plain_apply(disruption: Disruption, options: GuardOptions, pools: Sequence[Pool]) -> Iterator[Finding]:
    """What harms a server only under `terraform apply`, as `roll` shuts each one down first."""
    yield from data_rules.unplugged_disks(disruption, _going(disruption, options, pools))
    yield from adopted.plain_apply(disruption.plan)
    yield from old_keys.plain_apply(disruption.plan)
    yield from place.stopped(disruption.plan.deployment)


def staying(disruption: Disruption, options: GuardOptions, pools: Sequence[Pool]) -> list[Pool]:
    """Each pool with only the members that exist and may not be destroyed. Those with none are left out."""
    going = _going(disruption, options, pools)
    judged = []
    for pool in pools:
        if members := [each for each in pool.members if not each.live.planned and each.address not in going]:
            judged.append(evolve(pool, members=tuple(members)))
    return judged


def left_up(pool: Pool) -> int:
    """The members that can be counted on, and that the plan does not take down."""
    return left_without(pool, _taken_down(pool))


def _is_refused(pool: Pool) -> bool:
    """The plan's author chose its batch, so a lost majority that nobody declared is only a warning."""
    return not can_spare(pool, _taken_down(pool), own_batch=pool.size)


def _taken_down(pool: Pool) -> set[str]:
    return {member.address for member in pool.members if member.change.outages}


def _going(disruption: Disruption, options: GuardOptions, pools: Iterable[Pool]) -> set[str]:
    """The servers whose deletion is allowed, by a name of their own or of their pool."""
    allowed = (pool for pool in pools if any(pattern.names(pool.names) for pattern in options.may_destroy))
    named = {member.address for pool in allowed for member in pool.members}
    deleted = (server for server in disruption.servers if server.change.deleted)
    return {s.address for s in deleted if s.address in named or options.allows(s.address, s.now.name)}


def _too_few(pool: Pool) -> Finding:
    name, spare = pool.name, sum(member.live.reliable for member in pool.members) - pool.needed
    harmed = [member for member in pool.members if member.change.outages]
    accept = f"accept the outage with --quorum {quote(name + '=0')}"
    if all(member.change.deleted for member in harmed):
        allow = f"pass --allow-destroy {quote(name)}"
        fix = f"remove fewer, or add a moved block for a rename; for a teardown, {allow}"
    elif all(member.spec.stays_off for member in harmed):
        fix = f"stop fewer, or {accept}"
    elif spare > 0:
        fix = f"change at most {spare} at a time: `hostspread roll` applies this in steps"
    else:
        well = all(each.live.reliable for each in pool.members)
        first = "add a member" if well else "bring back those that are down"
        fix = f"none can be spared: {first} first, or {accept}"
    return evolve(_enough(pool), rule="too-few-up", severity="error", fix=fix)


def _enough(pool: Pool) -> Finding:
    size, fix = len(pool.members), _warning(pool)
    down = [_not_counted(member) for member in pool.members if not member.live.reliable]
    return new_finding(
        "outage",
        f"the plan leaves {pool} with {left_up(pool)} of {size} up, and its quorum is {pool.needed}",
        fix or "nothing to do",
        str(pool),
        severity="warning" if fix else "info",
        details=(*down, *_causes(pool.members)),
    )


def _not_counted(member: Server) -> str:
    verdict = "not counted on" if member.live.up else "already down"
    return f"{member.address}: {verdict} ({member.live.condition})"


def _warning(pool: Pool) -> str | None:
    """What to do about a change that is not refused, and yet may not be safe."""
    harmed, size = [member for member in pool.members if member.change.outages], len(pool.members)
    if left_up(pool) < pool.needed:
        if any(member.live.status == "ERROR" and member.live.guest is None for member in harmed):
            return "a server in ERROR may still be running: run guard with credentials to find out"
        return "apply it: only members that are down change"
    loses_majority = size > 2 and left_up(pool) < members_needed("majority", size) <= pool.up
    if loses_majority and not pool.quorum_is_stated:
        quorum, one = quote(pool.name), quote(f"{pool.name}=1")
        return f"no majority is left: if they need one, pass --quorum {quorum}; if not, --quorum {one}"
    return None


def _cloud_changes(servers: Iterable[Server]) -> Iterator[Finding]:
    affected: dict[CloudChange, list[str]] = defaultdict(list)
    for server in servers:
        for change in server.change.cloud_changes:
            affected[change].append(server.address)
    for change, addresses in affected.items():
        if change.certain:
            summary = f"the cloud changed, not the code: {change.what}"
            fix = f"{change.fix}; to go ahead, pass --waive cloud-changed REASON"
        else:
            summary, fix = f"the cloud may have changed, not the code: {change.what}", f"if so, {change.fix}"
        severity: Severity = "error" if change.certain else "warning"
        yield new_finding("cloud-changed", summary, fix, details=addresses, severity=severity)


def _causes(servers: Iterable[Server]) -> tuple[str, ...]:
    return tuple(f"{server.address}: {outage}" for server in servers for outage in server.change.outages)
