"""The next thing to do. Read this first."""

from hostspread.findings import new_finding
from hostspread.maintenance.core import verdicts
from hostspread.maintenance.core.bringing_back import bring_back, returning_members
from hostspread.maintenance.core.decisions import ApplyRest, Decision, End, Forget, Lock, Look, Wait
from hostspread.maintenance.core.goal import Goal, addresses_of
from hostspread.maintenance.core.progress import Progress
from hostspread.maintenance.core.taking_down import take_down
from hostspread.maintenance.core.view import View

LOCK_SECONDS = 60
"""How long a lock lasts after its holder last renewed it."""


def decide(view: View, goal: Goal, progress: Progress) -> Decision:
    if goal.touched and not view.locked:
        return End(progress.findings) if progress.halted else _lock(view, goal, progress)
    # A member may need its peers before it can serve, so founders and those to be started go first.
    if progress.waiting and (progress.waiting[0].way == "revive" or progress.waiting[0].founds):
        return take_down(view, goal, progress)
    if returning := returning_members(view, goal, progress):
        return bring_back(returning, view, goal, progress)
    if progress.waiting:
        return take_down(view, goal, progress)
    if progress.halted:
        return End(progress.findings)
    if goal.has_rest and not progress.rest_applied:
        return ApplyRest(addresses_of(progress.skipped))
    return _conclude(view, goal, progress)


def _lock(view: View, goal: Goal, progress: Progress) -> Decision:
    members = goal.with_peers(goal.touched)
    rivals = sorted(filter(None, (view[each].rival for each in members)), key=lambda rival: not rival.alive)
    holder = rivals[0].holder if rivals else "it takes the lock whenever this one tries"
    fix = f"wait for it to end; if it is killed, its lock expires within {LOCK_SECONDS} s"
    busy = new_finding("pool-locked", f"another run is at work on these servers: {holder}", fix)
    refusal = End((*progress.findings, busy))
    if rivals and rivals[0].alive:
        return refusal
    attempt = Wait(f"the lock of {holder} to expire", members) if rivals else Lock(tuple(sorted(members)))
    return progress.patiently(attempt, view.now, 2 * LOCK_SECONDS, refusal)


def _conclude(view: View, goal: Goal, progress: Progress) -> Decision:
    if not view.fresh >= view.members.keys():
        return Look(view.members.keys())
    findings = (*progress.findings, *verdicts.at_the_end(view, goal, progress))
    if any(each.severity == "error" and not goal.is_waived(each) for each in findings):
        limit = goal.limits.brief / 2 if progress.finished and not progress.skipped else 0
        wait = Wait("every pool to be well", view.members.keys())
        return progress.patiently(wait, view.now, limit, End(findings))
    records = {address: view[address].record for address in goal.touched}
    if requested := tuple(address for address, each in records.items() if each.replacing or each.restarted):
        return Forget(requested)
    return End(findings)
