"""Whether a step may begin, or go on. Nothing that lowers a pool's health is decided without asking here."""

from collections.abc import Collection, Iterator

from attrs import evolve

from hostspread.findings import Finding
from hostspread.maintenance.core import verdicts
from hostspread.maintenance.core.goal import Goal, Step, addresses_of
from hostspread.maintenance.core.progress import Progress
from hostspread.maintenance.core.view import View
from hostspread.model.availability import can_spare, must_stay_up
from hostspread.model.live_server import LiveServer
from hostspread.model.pool import Pool


def refusals(step: Step, view: View, goal: Goal, progress: Progress) -> list[Finding]:
    going = {task.address for task in step if task.puts_at_risk}
    found = (
        finding
        for pool in goal.pools_of(going)
        for finding in _objections(_as_it_is(pool, going, view, progress), step, going, view, goal, progress)
    )
    return [finding for finding in found if not goal.is_waived(finding)]


def _as_it_is(pool: Pool, going: Collection[str], view: View, progress: Progress) -> Pool:
    """A member that was begun and not finished is not counted on, however it looks."""
    servers = (
        evolve(each.server, live=LiveServer())
        if each.record.begun and each.live.up and each.address not in going
        else each.server
        for each in verdicts.members_of(pool, view, progress)
    )
    return evolve(pool, members=tuple(servers))


def _objections(
    pool: Pool, step: Step, going: Collection[str], view: View, goal: Goal, progress: Progress
) -> Iterator[Finding]:
    members = {member.address for member in pool.members}
    own = [task for task in step if task.address in members and task.address in going]
    if all(task.effect == "moves" for task in own) and all(each.live.reliable for each in pool.members):
        return  # a whole pool with none to spare has no other way to move than live
    doomed = {task.address for task in progress.waiting if task.effect == "removes" and task.may_destroy}
    if members <= doomed:
        return
    if leaving := doomed.intersection(going):  # a majority is then one of the pool that is left
        smaller = evolve(pool, members=tuple(each for each in pool.members if each.address not in leaving))
        pool = evolve(pool, quorums=frozenset({smaller.needed}), flagged=pool.quorum_is_stated)
    serves = any(task.drains and view[task.address].live.may_serve for task in own)
    own_batch = goal.policy_of(own[0].address).own_batch
    if not can_spare(pool, going, own_batch=own_batch):
        yield verdicts.too_few(pool, going, must_stay_up(pool, going, own_batch=own_batch), view)
    elif serves and _has_unproved_member(members.difference(going), view, goal, progress):
        yield verdicts.no_test(pool)


def _has_unproved_member(others: set[str], view: View, goal: Goal, progress: Progress) -> bool:
    """Whether one of them boots, and only Nova would say that it came back. Nova says so of any bad image."""
    booting = others.intersection([*goal.resumed, *addresses_of(task for task in goal.tasks if task.boots)])
    balanced = any(view[address].monitored for address in goal.with_peers(list(others)))
    return not all(
        goal.policy_of(each.address).has_test
        or each.monitored
        or (balanced and each.live.existence != "exists")
        for each in (view[address] for address in booting - progress.left)
    )
