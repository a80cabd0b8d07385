"""Which new members found a pool, and which join one that runs."""

from collections.abc import Sequence

from attrs import evolve

from hostspread.maintenance.core.goal import Goal, Task
from hostspread.maintenance.core.view import Member, Membership, View
from hostspread.model.pool import Pool


def with_membership(tasks: Sequence[Task], view: View, goal: Goal) -> list[Task]:
    """Founders come first."""
    founders = _founders(view, goal)
    marked = []
    for task in tasks:
        member, policy = view[task.address], goal.policy_of(task.address)
        if task.address in founders and task.effect != "removes" and not task.pulls - founders:
            task = evolve(task, founds=True)
        elif task.effect == "adds" and policy.join and _is_new(member):
            task = evolve(task, joins=True, alone=True)
        elif task.effect == "removes" and policy.leave:
            task = evolve(task, alone=True)
        marked.append(task)
    return sorted(marked, key=lambda task: not task.founds)


def membership_from_now(task: Task, member: Member) -> Membership:
    """For the record of a member that is begun."""
    record = member.record
    if task.joins:
        return "joining"
    if task.founds and not record.begun:
        return "founding"
    is_back = record.membership == "left" and (member.live.up or task.effect != "removes")
    return "" if is_back else record.membership


def is_first_deployment(view: View) -> bool:
    return all(map(_may_found, view.members.values()))


def _founders(view: View, goal: Goal) -> set[str]:
    """A server's own pool is the first that it is in. It may share a group with another that runs."""
    if is_first_deployment(view):
        return {address for address, member in view.members.items() if _may_found(member)}
    new = {id(pool) for pool in goal.pools if _is_unfounded(pool, view)}
    own_pools = {address: goal.pools_of([address])[:1] for address in view.members}
    return {
        address
        for address, pools in own_pools.items()
        if pools and id(pools[0]) in new and _may_found(view[address])
    }


def _is_unfounded(pool: Pool, view: View) -> bool:
    """Also one that a plain apply left with a minority, which cannot serve."""
    others = [view[each.address] for each in pool.members if not _may_found(view[each.address])]
    return 2 * len(others) < len(pool.members) and not any(each.live.up for each in others)


def _may_found(member: Member) -> bool:
    """A founder that serves is no longer shut down together with others."""
    is_unfinished = member.record.membership == "founding" and not member.live.up
    return member.live.existence != "exists" or is_unfinished


def _is_new(member: Member) -> bool:
    """Not one that was deleted by hand, or whose replacement was interrupted."""
    record = member.record
    return record.membership == "joining" or (member.live.planned and not record.begun)
