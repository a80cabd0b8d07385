"""The way of a step, up to its change."""

from collections.abc import Sequence

from hostspread.findings import Finding
from hostspread.maintenance.core import decisions as do
from hostspread.maintenance.core import verdicts
from hostspread.maintenance.core.choosing import candidates, next_step
from hostspread.maintenance.core.goal import Goal, Step, Task, addresses_of
from hostspread.maintenance.core.progress import Progress
from hostspread.maintenance.core.sparing import refusals
from hostspread.maintenance.core.view import View


def take_down(view: View, goal: Goal, progress: Progress) -> do.Decision:
    if making_way := _make_way_for_successors(view, goal, progress):
        return making_way
    if lost := [task.address for task in progress.waiting if view[task.address].out_of_reach]:
        return give_up_on(lost, "its host does not answer", view, progress)
    if held_up := _held_up(goal, progress):
        return do.GiveUp((), held_up, (verdicts.held_up(held_up),))
    step = progress.step if progress.begun else next_step(view, goal, progress)
    if not step:
        return _await_spare(list(candidates(view, progress)), view, goal, progress)
    if goal.has_rest and not progress.rules_added:
        return do.AddRules()
    if step != progress.step or not progress.prepared:
        return do.Prepare(addresses_of(step), step)

    members = addresses_of(step)
    if not view.fresh.issuperset(members):
        return do.Look(_concerned(step, view, goal))
    decision = _next_in(step, view, goal, progress)
    if isinstance(decision, do.StepAction):
        if not view.fresh >= (concerned := _concerned(step, view, goal)):
            return do.Look(concerned)
        if refusals(step, view, goal, progress):
            return _await_spare([step], view, goal, progress)
    return decision


def _make_way_for_successors(view: View, goal: Goal, progress: Progress) -> do.Decision | None:
    """A member that is down leaves before another joins, since etcd, for one, takes no member until then."""
    joining = [task.address for task in progress.waiting if task.joins]
    if not joining or progress.begun:
        return None
    growing = goal.with_peers(joining)
    for task in goal.tasks:
        if task.address in growing and _must_leave(task, view, goal) and not view[task.address].live.up:
            if not view.fresh >= (pool := goal.with_peers([task.address])):
                return do.Look(pool)
            if not refusals((task,), view, goal, progress):
                return do.Leave((task.address,), (task,))
    return None


def _must_leave(task: Task, view: View, goal: Goal) -> bool:
    has_left = view[task.address].record.membership == "left"
    return task.effect == "removes" and bool(goal.policy_of(task.address).leave) and not has_left


def _next_in(step: Step, view: View, goal: Goal, progress: Progress) -> do.Decision:
    members, now, limits = addresses_of(step), view.now, goal.limits
    if not progress.begun:
        return do.Begin(members, step)

    to_drain = [view[task.address] for task in step if task.drains]
    stuck = do.GiveUp((), progress.waiting, tuple(map(verdicts.balancer_is_stuck, members)))
    if any(not backend.settled for member in to_drain for backend in member.backends):
        wait = do.Wait("the load balancer to take a change", members)
        return progress.patiently(wait, now, limits.cloud, stuck)
    if serving := tuple(member.address for member in to_drain if member.to_drain):
        return progress.patiently(do.Drain(serving, step), now, limits.cloud, stuck)

    running = tuple(task.address for task in step if task.drains and view[task.address].live.may_run)
    pause = do.Wait("connections to end", members)
    if any(view[each].record.drained for each in running) and progress.spent_on(pause, now) < limits.drain:
        return pause

    if leaving := tuple(task.address for task in step if _must_leave(task, view, goal)):
        return do.Leave(leaving, step)

    if running := tuple(task.address for task in step if task.shuts_down and task.address in running):
        idle = tuple(address for address in running if not view[address].live.task)
        attempt = do.ShutDown(idle, step) if idle else do.Wait("the shutdown", members)
        reason = f"it is not off after {limits.cloud:g} s; its host may be dead"
        return progress.patiently(attempt, now, limits.cloud, give_up_on(running, reason, view, progress))

    return do.Change(members, step)


def _concerned(step: Step, view: View, goal: Goal) -> frozenset[str]:
    """The peers matter for as long as there is something to take from them."""
    serving = [task.address for task in step if task.puts_at_risk and view[task.address].live.may_serve]
    return goal.with_peers(serving).union(addresses_of(step))


def _await_spare(steps: list[Step], view: View, goal: Goal, progress: Progress) -> do.Decision:
    tasks = tuple(task for step in steps for task in step)
    members = goal.with_peers(addresses_of(tasks))
    if not view.fresh >= members:
        return do.Look(members)
    found: dict[str | None, Finding] = {}
    for step in reversed(steps):
        found |= {each.place: verdicts.about(step, each) for each in refusals(step, view, goal, progress)}
    wait = do.Wait("the pool to have a member to spare", members)
    return progress.patiently(wait, view.now, goal.limits.brief, do.GiveUp((), tasks, tuple(found.values())))


def give_up_on(members: Sequence[str], reason: str, view: View, progress: Progress) -> do.GiveUp:
    tasks = tuple(task for task in progress.waiting if task.address in members)
    findings = tuple(verdicts.out_of_reach(view[address], reason) for address in dict.fromkeys(members))
    return do.GiveUp(tuple(members), tasks, findings, unreached=True)


def _held_up(goal: Goal, progress: Progress) -> Step:
    """The tasks that would change a skipped member too, and removals whose successors do not serve."""
    skipped = {*addresses_of(progress.skipped), *progress.left}
    if not skipped:
        return ()
    successors = [task.address for task in goal.tasks if task.effect == "adds" and task.address in skipped]
    without_successor = goal.with_peers(successors)
    return tuple(
        task
        for task in progress.waiting
        if task.pulls & skipped or (task.effect == "removes" and task.address in without_successor)
    )
