"""Why a run leaves a member, or stops, and what is still wrong at its end."""

from collections.abc import Collection, Iterator
from shlex import quote

from attrs import evolve

from hostspread.findings import Finding, new_finding
from hostspread.maintenance.core.goal import Goal, Step, addresses_of
from hostspread.maintenance.core.progress import TRIES, Progress
from hostspread.maintenance.core.view import Member, View
from hostspread.model.availability import left_without
from hostspread.model.backends import Backend
from hostspread.model.pool import Pool
from hostspread.model.server import Server
from hostspread.model.status_advice import explain

_AGAIN = "run the same command again"


def removed_members(progress: Progress) -> set[str]:
    return {task.address for task in progress.done if task.effect == "removes"}


def members_of(pool: Pool, view: View, progress: Progress) -> list[Member]:
    removed = removed_members(progress)
    return [view[each.address] for each in pool.members if each.address not in removed]


def at_the_end(view: View, goal: Goal, progress: Progress) -> Iterator[Finding]:
    """A member that is down is an error if it fails the user's test, or if the run has changed it."""
    judged = dict.fromkeys(progress.finished)
    for pool in goal.pools:
        members = members_of(pool, view, progress)
        if _test_is_for_another(members, view, goal):
            summary = f"--ready fails on every member of {pool}, which was not touched, and passes elsewhere"
            fix = "none is needed if the test was written for another pool"
            yield new_finding("member-left-down", summary, fix, str(pool))
            continue
        judged |= dict.fromkeys(each.address for each in members)
        pool = evolve(pool, members=tuple(each.server for each in members))
        if left_without(pool, ()) < pool.needed and not all(each.spec.stays_off for each in pool.members):
            yield too_few(pool, (), pool.needed, view)
    told = removed_members(progress) | progress.left
    for member in (view[address] for address in judged if address not in told):
        if member.live.reliable or member.live.planned or member.server.spec.stays_off:
            continue
        if member.live.failed_test in ("ready", "health"):
            yield failed_test(member, goal)
        elif member.address in progress.finished and not member.live.failed_test:
            yield not_active(member.server)
        else:
            summary = f"a member is down ({member.live.condition})"
            fix = "`hostspread audit` says what brings it back"
            yield new_finding("member-left-down", summary, fix, member.address)


def _test_is_for_another(members: list[Member], view: View, goal: Goal) -> bool:
    """Only a flag is for every pool alike."""
    fails = all(each.live.failed_test == "ready" and each.address not in goal.touched for each in members)
    tested = (view[member.address] for pool in goal.pools for member in pool.members)
    has_own = any(goal.policy_of(each.address).has_own_test for each in members)
    return bool(members) and not has_own and fails and any(each.live.up for each in tested)


def too_few(pool: Pool, going: Collection[str], needed: int, view: View) -> Finding:
    down = [view[each.address] for each in pool.members if not each.live.reliable and not each.live.planned]
    details = []
    for member in down:
        condition = "begun, and not finished" if member.live.reliable else member.live.condition
        details += [f"{member.address}: down ({condition})", *(f"  {line}" for line in member.test_output)]
    fix = "bring back those that are down" if down else "add a member"
    if going:
        fix += f", or accept the outage with --quorum {quote(pool.name + '=0')}"
    if any(member.live.failed_test == "monitor" for member in down):
        fix += "; if the balancer passes only a leader, give --ready"
    lead = f"the step would leave {pool} with" if going else f"{pool} is left with"
    limit = "its quorum" if needed == pool.needed else "a majority"
    summary = f"{lead} {left_without(pool, going)} of {pool.size} up, and {limit} is {needed}"
    return new_finding("too-few-up", summary, fix, str(pool), details, "error")


def no_test(pool: Pool) -> Finding:
    summary = f"nothing would tell that a member of {pool} has come back, before the next one goes down"
    details = ["Nova shows a server as ACTIVE even if its software never starts"]
    fix = (
        "give a test, such as --ready 'nc -z \"$HOSTSPREAD_IP\" 5432': in the pool's UpdatePolicy, as that "
        "flag, or as a load balancer's monitor; `--ready true` accepts the risk"
    )
    return new_finding("no-test", summary, fix, str(pool), details)


def about(step: Step, refusal: Finding) -> Finding:
    """Say which step a pool has refused."""
    details = [f"at the step for {', '.join(addresses_of(step))}", *refusal.details]
    if any(task.pulls for task in step) and len(step) > 1:
        details.insert(1, "-target cannot part these servers, as each depends on a change to the others")
        fix = "give each server resources of its own, or make the shared change separately"
        return evolve(refusal, details=tuple(details), fix=fix)
    if refusal.rule == "too-few-up" and all(task.effect == "removes" for task in step):
        fix = f"{refusal.fix}; to shrink it on purpose, pass --allow-destroy {quote(step[0].address)}"
        return evolve(refusal, details=tuple(details), fix=fix)
    return evolve(refusal, details=tuple(details))


def out_of_reach(member: Member, reason: str) -> Finding:
    summary = f"server {member.server.id} cannot be reached, so it was left as it is"
    fix = (
        "have the operator bring its host back or power it off; "
        f"if it is off, {_AGAIN} with --fenced {member.live.host_label or 'HOST'}"
    )
    return new_finding("not-shut-down", summary, fix, member.address, [reason])


def held_up(tasks: Step) -> Finding:
    summary = "these members can be changed only after one that was left as it is"
    return new_finding("held-up", summary, f"see to that one, and {_AGAIN}", details=addresses_of(tasks))


def locked(server: Server) -> Finding:
    """Nova would obey an administrator all the same."""
    summary = "the server is locked, which is somebody's decision, so it is left as it is"
    fix = f"if it may be changed, run `openstack server unlock {server.id}`"
    return new_finding("server-locked", summary, fix, server.address)


def not_active(server: Server) -> Finding:
    details, fix = explain(server)
    summary = f"a server is in status {server.live.condition}"
    if server.live.status != "ACTIVE":
        summary += ", not ACTIVE"
    return new_finding("member-not-active", summary, fix, server.address, details)


def failed_test(member: Member, goal: Goal, limit: float | None = None) -> Finding:
    test, policy = member.live.failed_test, goal.policy_of(member.address)
    summary = f"{policy.health if test == 'health' else policy.ready} did not pass"
    if limit:
        summary += f" within {limit:g} s"
    fix = f"repair the member, undo the change or raise --time-limit, and {_AGAIN}"
    rule = "health-failed" if test == "health" else "not-ready"
    return new_finding(rule, summary, fix, member.address, member.test_output)


def not_steady(address: str) -> Finding:
    summary = f"the member served, but failed again during its hold, {TRIES} times"
    return new_finding("not-ready", summary, f"repair the member or undo the change, and {_AGAIN}", address)


def not_joined(member: Member, goal: Goal) -> Finding:
    summary = f"{goal.policy_of(member.address).join} did not pass within {goal.limits.member:g} s"
    fix = f"remove the cause or raise --time-limit, and {_AGAIN}"
    return new_finding("hook-failed", summary, fix, member.address, member.join_output)


def not_online(member: Member, backend: Backend, limit: float) -> Finding:
    balancer = backend.pool.balancer
    summary = f"load balancer {balancer} still calls the member {backend.status} after {limit:g} s"
    fix = (
        "repair the member, undo the change or raise --time-limit; "
        "if the balancer passes only a leader, give --ready"
    )
    return new_finding("not-online", summary, fix, member.address)


def balancer_is_stuck(address: str) -> Finding:
    fix = "see its provisioning status with `openstack loadbalancer list`"
    return new_finding("not-online", "a load balancer did not turn the member off or on", fix, address)
