"""The guard's rules about load balancers and the network."""

from collections import defaultdict
from collections.abc import Iterator

from hostspread.findings import Finding, counted, new_finding
from hostspread.impact.disruption import BalancerPool, Change, Disruption
from hostspread.impact.in_use import security_groups_in_use, subnets_in_use
from hostspread.impact.options import GuardOptions


def losses(disruption: Disruption, options: GuardOptions) -> Iterator[Finding]:
    yield from subnets_in_use(disruption.plan)
    yield from security_groups_in_use(disruption.plan)
    for lost in disruption.lost_balancers:
        advice = "undo that, or add a second one and move the clients first; to accept the outage,"
        fix, severity = options.verdict(lost.address, lost.names, advice)
        yield new_finding("balancer-down", lost.summary, fix, lost.address, severity=severity)
    cuts = list(disruption.traffic_cuts)
    for pool in disruption.balancer_pools:
        if pool.backends and all(backend.loss for backend in pool.backends):
            yield _emptied(pool, options)
            continue
        for backend in pool.backends:
            if backend.loss:
                what = "traffic to a load balancer's member"
                cuts.append(Change(address=backend.address, names=pool.names, what=what, cause=backend.loss))
    yield from _cuts(cuts, options)


def emptied_with_servers(disruption: Disruption, options: GuardOptions) -> Iterator[Finding]:
    """Some members are taken out, and the servers of all the others are down or go down."""
    down = {each.address for each in disruption.servers if each.change.outages or not each.live.reliable}
    for pool in disruption.balancer_pools:
        staying = [backend for backend in pool.backends if not backend.loss]
        is_serving = any(backend.server not in down for backend in pool.backends)
        loses_some = 0 < len(staying) < len(pool.backends)
        if loses_some and is_serving and all(backend.server in down for backend in staying):
            yield _emptied(pool, options)


def _emptied(pool: BalancerPool, options: GuardOptions) -> Finding:
    members = [backend.address for backend in pool.backends]
    advice = "add the new members in one apply and remove the old in the next; to accept the outage,"
    fix, severity = options.verdict(pool.address, pool.names, advice)
    if all(map(options.allows, members)):
        fix, severity = options.verdict(members[0], (), advice)
    summary = f"the plan leaves a load balancer's pool with 0 of {len(members)} members"
    details = (f"{each.address}: {each.loss or 'its server is down, or goes down'}" for each in pool.backends)
    return new_finding("balancer-down", summary, fix, pool.address, details, severity)


def _cuts(cuts: list[Change], options: GuardOptions) -> Iterator[Finding]:
    """One finding for each kind of traffic, as a plan can replace hundreds of rules."""
    by_kind: dict[tuple[str, bool], list[Change]] = defaultdict(list)
    for cut in cuts:
        by_kind[cut.what, options.allows(cut.address, *cut.names)].append(cut)
    for (what, allowed), some in by_kind.items():
        fix = "check that nothing needs it, and add whatever replaces it in an earlier apply"
        yield new_finding(
            "traffic-cut",
            f"{counted(len(some), 'change')} may cut off {what}",
            "nothing to do: it is allowed" if allowed else fix,
            some[0].address if len(some) == 1 else None,
            (cut.cause if len(some) == 1 else f"{cut.address}: {cut.cause}" for cut in some),
            "info" if allowed else "warning",
        )
