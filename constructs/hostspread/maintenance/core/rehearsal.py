"""Runs `decide` on an imagined view in which all goes well. That gives the steps to show, and a dry run."""

from attrs import evolve, frozen

from hostspread.findings import Finding
from hostspread.maintenance.core import decisions as do
from hostspread.maintenance.core.bringing_back import returning_members
from hostspread.maintenance.core.decide import decide
from hostspread.maintenance.core.goal import Goal, Step
from hostspread.maintenance.core.progress import Progress
from hostspread.maintenance.core.view import Member, View
from hostspread.model.live_server import LiveServer

_LONGER_THAN_ANY_LIMIT = 1e6


@frozen
class Rehearsal:
    steps: list[Step]
    start: Progress
    """For the real run, which tries nothing that was not shown. Its findings say why tasks are skipped."""
    excused: frozenset[Finding]
    """Those about members that cannot be reached, and about what they hold up. They refuse nothing else."""


def rehearse(view: View, goal: Goal) -> Rehearsal:
    view = evolve(view, fresh=frozenset(view.members), locked=True).with_members(
        evolve(each, backends=tuple(evolve(backend, settled=True) for backend in each.backends))
        for each in view.members.values()
    )
    progress, steps, unreached = Progress(waiting=tuple(goal.tasks)), [], set[str]()
    while progress.waiting:
        returning = (view[address] for address in returning_members(view, goal, progress))
        view = view.with_members(_serving(each, view, goal) for each in returning if not each.out_of_reach)
        decision = decide(view, goal, progress)
        assert not isinstance(decision, do.End)
        progress = progress.after(decision, view.now)
        members = [view[address] for address in decision.members]
        match decision:
            case do.Wait():
                view = evolve(view, now=view.now + _LONGER_THAN_ANY_LIMIT)
            case do.Drain():
                view = view.with_members(map(_drained, members))
            case do.Leave():
                view = view.with_members(map(_left, members))
            case do.ShutDown():
                view = view.with_members(_as(each, LiveServer(status="SHUTOFF")) for each in members)
            case do.Change():
                steps.append(decision.step)
            case do.GiveUp(unreached=True):
                unreached.update(decision.members)
    start = Progress(
        waiting=tuple(task for task in goal.tasks if task not in progress.skipped),
        skipped=progress.skipped,
        left=frozenset(unreached),
        findings=progress.findings,
    )
    places = {None, *unreached, *map(str, goal.pools_of(unreached))} if unreached else set()
    excused = (each for each in progress.findings if each.place in places and each.rule != "no-test")
    return Rehearsal(steps, start, frozenset(excused))


def _left(member: Member) -> Member:
    return evolve(member, record=evolve(member.record, membership="left"))


def _drained(member: Member) -> Member:
    return evolve(member, backends=tuple(evolve(each, enabled=False) for each in member.backends))


def _serving(member: Member, view: View, goal: Goal) -> Member:
    """A new member is taken to join the load balancers of its peers."""
    backends = member.backends
    if not backends and member.live.existence != "exists":
        backends = max((view[peer].backends for peer in goal.with_peers([member.address])), key=len)
    online = tuple(evolve(each, enabled=True, status="ONLINE") for each in backends)
    return Member(server=member.server.applied(), backends=online)


def _as(member: Member, live: LiveServer) -> Member:
    return evolve(member, server=evolve(member.server, live=live))
