"""The way of a member back into service: after its change, or after a step that failed."""

from collections.abc import Iterable, Iterator, Sequence

from hostspread.findings import Finding
from hostspread.maintenance.core import decisions as do
from hostspread.maintenance.core import verdicts
from hostspread.maintenance.core.goal import Goal, Task, addresses_of
from hostspread.maintenance.core.progress import TRIES, Progress
from hostspread.maintenance.core.taking_down import give_up_on
from hostspread.maintenance.core.view import Member, View, can_be_drained
from hostspread.model.backends import Backend


def returning_members(view: View, goal: Goal, progress: Progress) -> tuple[str, ...]:
    waiting = set(addresses_of(progress.waiting))
    begun = {each for each in goal.touched if view[each].record.begun}
    due = progress.changed | (begun - waiting)
    if not progress.begun:
        testable = {each for each in begun if _is_testable(view[each], goal)}
        due |= _not_next([task for task in progress.waiting if task.address in testable], waiting, view)
    return tuple(address for address in goal.touched if address in due and address not in progress.left)


def _not_next(resumed: Sequence[Task], waiting: set[str], view: View) -> set[str]:
    """An earlier run began these. Any that cannot go on at once serves meanwhile, as its pool may need it."""
    held_back = (view[task.address] for task in resumed if task.pulls & waiting)
    behind = {each.address for each in held_back if _is_whole(each) and not each.live.failed_test}
    others = (view[task.address] for task in resumed if task.address not in behind)
    sick_first = sorted((each for each in others if each.live.may_serve), key=lambda each: each.live.up)
    return behind.union(each.address for each in sick_first[1:] if each.live.up)


def bring_back(addresses: tuple[str, ...], view: View, goal: Goal, progress: Progress) -> do.Decision:
    if not view.fresh.issuperset(addresses):
        return do.Look(addresses)
    removed, changed = verdicts.removed_members(progress), progress.up_to_date(goal)
    members = [view[address] for address in addresses if address not in removed]
    running = [each for each in members if not each.server.spec.stays_off]

    if lost := [each for each in members if each.out_of_reach or each.live.host_state == "fenced"]:
        return give_up_on(_addresses(lost), "its host does not answer", view, progress)
    if switching := _addresses(each for each in running if each.live.task in ("powering-on", "powering-off")):
        stuck = give_up_on(switching, "Nova cannot switch it on or off; its host may be dead", view, progress)
        return progress.patiently(do.Wait("Nova", switching), view.now, goal.limits.cloud, stuck)
    if broken := [each for each in members if each.address not in changed and not _is_whole(each)]:
        return do.GiveUp(_addresses(broken), progress.waiting)
    if dead := [each for each in running if each.live.missing or each.live.status == "ERROR"]:
        return do.GiveUp(_addresses(dead), progress.waiting, tuple(_not_active(dead)))

    for decision, limit, findings in _still_to_do(members, running, view, goal):
        if decision.members:
            give_up = do.GiveUp(tuple(decision.members), progress.waiting, tuple(findings))
            return progress.patiently(decision, view.now, limit, give_up)
    if progress.relapses >= TRIES:
        return do.GiveUp(addresses, progress.waiting, tuple(map(verdicts.not_steady, addresses)))
    asked = max((goal.policy_of(each.address).hold_seconds for each in running), default=0)
    reason = f"the hold of {asked:g} s" if asked else "the load balancer's monitor to have probed the member"
    hold = do.Wait(reason, addresses, unbroken=True)
    if progress.spent_on(hold, view.now) < max(asked, _probe_seconds(running, goal)):
        return hold
    unchanged = (each for each in running if each.address not in changed)
    return do.Finish(addresses, frozenset(each.address for each in unchanged if not _is_testable(each, goal)))


def _still_to_do(
    members: Sequence[Member], running: Sequence[Member], view: View, goal: Goal
) -> Iterator[tuple[do.Wait | do.Action, float, Iterable[Finding]]]:
    """In order, each with the members that need it, its limit, and what to say if that runs out."""
    limits = goal.limits
    resized = [each for each in members if each.live.status == "VERIFY_RESIZE" and not each.live.task]
    yield do.ConfirmResize(_addresses(resized)), limits.cloud, _not_active(resized)

    stopped = [each for each in running if each.live.status == "SHUTOFF" and not each.live.task]
    yield do.Start(_addresses(stopped)), limits.cloud, _not_active(stopped)

    starting = [each for each in running if not _is_active(each)]
    yield do.Wait("Nova to say ACTIVE", _addresses(starting)), limits.cloud, _not_active(starting)

    joining = [each for each in running if each.record.membership == "joining"]
    joining = [each for each in joining if goal.policy_of(each.address).join]
    yield do.Join(_addresses(joining)), limits.member, (verdicts.not_joined(each, goal) for each in joining)

    failing = [each for each in running if each.live.failed_test in ("ready", "health")]
    failures = (verdicts.failed_test(each, goal, limits.member) for each in failing)
    yield do.Wait("the member to pass its test", _addresses(failing)), limits.member, failures

    drained = _addresses(each for each in members if each.to_restore)
    yield do.Restore(drained), limits.cloud, map(verdicts.balancer_is_stuck, drained)

    offline = list(_offline(running, view, goal))
    yield do.Wait("the load balancer", {str(each.place) for each in offline}), limits.member, offline


def _is_testable(member: Member, goal: Goal) -> bool:
    """Before its change, that is. `--health` may be for the next version."""
    return bool(goal.policy_of(member.address).ready) or member.monitored


def _is_whole(member: Member) -> bool:
    """A step that failed may have left it half changed. Without its data it must stay off."""
    live = member.live
    return live.status in ("ACTIVE", "SHUTOFF") and not live.missing_volumes and not member.is_new


def _is_active(member: Member) -> bool:
    live = member.live
    return live.status == "ACTIVE" and not live.task and (live.up or bool(live.failed_test))


def _offline(members: Sequence[Member], view: View, goal: Goal) -> Iterable[Finding]:
    led = {each.pool.id for member in view.members.values() for each in member.backends if each.serves}

    def is_follower(member: Member, backend: Backend) -> bool:
        """Of a new pool, nothing yet shows whether its balancer passes only a leader."""
        is_tested_founder = member.record.membership == "founding" and goal.policy_of(member.address).ready
        return backend.pool.id in led and (backend.pool.id in goal.leader_only or bool(is_tested_founder))

    findings = (
        verdicts.not_online(member, backend, goal.limits.member)
        for member in members
        for backend in member.backends
        if backend.enabled and not backend.serves and not is_follower(member, backend)
    )
    return (finding for finding in findings if not goal.is_waived(finding))


def _probe_seconds(members: Sequence[Member], goal: Goal) -> float:
    """A balancer calls a member ONLINE before its first probe. Where that is all the proof, let it probe."""
    return max(
        (
            backend.pool.monitor_seconds or 0
            for member in members
            for backend in member.backends
            if backend.serves and not (goal.policy_of(member.address).has_test and can_be_drained(backend))
        ),
        default=0,
    )


def _not_active(members: Iterable[Member]) -> Iterable[Finding]:
    return (verdicts.not_active(member.server) for member in members)


def _addresses(members: Iterable[Member]) -> tuple[str, ...]:
    return tuple(member.address for member in members)
