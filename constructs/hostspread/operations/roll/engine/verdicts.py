"""Whether a pool can spare some members, and whether it is well at the end."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from shlex import quote

from hostspread.findings import Finding, new_finding
from hostspread.model.availability import can_spare, left_without
from hostspread.model.pool import Pool
from hostspread.model.server import Server
from hostspread.operations.roll.engine.commands import Failures
from hostspread.operations.roll.engine.serving import FAILS_HEALTH, FAILS_MONITOR, FAILS_READY
from hostspread.operations.roll.stops import not_active


def at_risk(pools: Sequence[Pool], *, keeps_running: bool) -> list[Pool]:
    """A whole pool with none to spare has no other way to move than live, so that is let through."""
    return [
        pool for pool in pools if not (keeps_running and all(each.live.reliable for each in pool.members))
    ]


def cannot_spare(pools: Sequence[Pool], going: Collection[str], failures: Failures) -> Iterator[Finding]:
    """`going` are members whose guests may run. One that fails a test may still be holding up a quorum."""
    for pool in pools:
        if not can_spare(pool, going, own_batch=pool.size):
            left = left_without(pool, going)
            yield _too_few(pool, f"the step would leave {pool} with {left}", failures)


def at_the_end(
    pools: Sequence[Pool], servers: Mapping[str, Server], touched: Collection[str], failures: Failures
) -> Iterator[Finding]:
    """A member that is down is an error if it fails the user's test, or if the roll changed it."""
    for pool in pools:
        left = sum(member.live.reliable for member in pool.members)
        if left < pool.needed and not all(member.spec.stays_off for member in pool.members):
            yield _too_few(pool, f"{pool} is left with {left}", failures)
    for address in dict.fromkeys([*(each.address for pool in pools for each in pool.members), *touched]):
        server = servers.get(address)
        if not server or server.live.reliable or server.spec.stays_off:
            continue
        if server.live.shown_status in (FAILS_HEALTH, FAILS_READY):
            yield failed_test(server.live.shown_status, address, failures[address])
        elif address in touched and server.live.shown_status != FAILS_MONITOR:
            yield not_active(server, address)
        else:
            fix = "`hostspread audit` says what brings it back"
            yield new_finding("member-left-down", f"a member is down ({server.live.condition})", fix, address)


def failed_test(which: str, address: str, lines: Sequence[str], within: str = "") -> Finding:
    rule, name = ("health-failed", "health") if which == FAILS_HEALTH else ("not-ready", "--ready")
    fix = "repair the member, undo the change or raise --time-limit, and run roll again"
    return new_finding(rule, f"the {name} command did not pass{within}", fix, address, lines)


def _too_few(pool: Pool, lead: str, failures: Failures) -> Finding:
    down = [member for member in pool.members if not member.live.reliable]
    details = [
        line
        for member in down
        for line in (
            f"{member.address}: down ({member.live.condition})",
            *(f"  {said}" for said in failures.get(member.address, ())),
        )
    ]
    fix = f"bring back those that are down, or accept the outage with --quorum {quote(pool.name + '=0')}"
    if any(member.live.shown_status == FAILS_MONITOR for member in down):
        fix += "; if the balancer passes only a leader, give --ready"
    summary = f"{lead} of {len(pool.members)} up, and it needs {pool.needed}"
    return new_finding("too-few-up", summary, fix, str(pool), details, "error")
