"""Which of the waiting tasks come next."""

from collections.abc import Iterator

from hostspread.maintenance.core.goal import Goal, Step, Task
from hostspread.maintenance.core.progress import Progress
from hostspread.maintenance.core.sparing import refusals
from hostspread.maintenance.core.view import View


def next_step(view: View, goal: Goal, progress: Progress) -> Step:
    """The first that its pools can spare, with as many more of its kind as its batch allows. Or none."""
    step: Step = ()
    for candidate in candidates(view, progress):
        if step and not _may_join(step, candidate, view, goal):
            break
        joined = tuple(dict.fromkeys(step + candidate))
        if not refusals(joined, view, goal, progress):
            step = joined
    return step


def candidates(view: View, progress: Progress) -> Iterator[Step]:
    """Each has one task, unless Terraform cannot change one member without others."""
    waiting = {task.address: task for task in reversed(progress.waiting)}
    in_turn = sorted(progress.waiting, key=lambda task: _turn(task, view))
    pulled = {task.address: _with_pulled(task, waiting) for task in in_turn if task.pulls}
    if founding := tuple(task for task in progress.waiting if task.founds):
        yield founding
        return
    steps: list[Step] = []
    for task in (each for each in in_turn if waiting[each.address] is each):
        together = pulled.get(task.address, {task.address})
        if len(together) == 1:
            steps.append((task,))
        elif all(pulled.get(other) == together for other in together):  # or else some can go before it
            steps.append(tuple(each for each in in_turn if each.address in together))
    adding = [step for step in steps if any(task.effect == "adds" for task in step)]
    for step in dict.fromkeys(steps):
        if not adding or step in adding or all(task.effect != "removes" for task in step):
            yield step


def _turn(task: Task, view: View) -> tuple[bool, ...]:
    """First what is begun, then what brings a member up. Removals come late, and a leader last."""
    member = view[task.address]
    goes_down = member.live.up and task.puts_at_risk
    return (
        task.way != "revive",
        not member.record.begun,
        goes_down and task.last,
        task.effect == "removes",
        member.live.up,
        goes_down,
    )


def _may_join(step: Step, more: Step, view: View, goal: Goal) -> bool:
    tasks = step + more
    batch = min(goal.policy_of(task.address).batch for task in tasks)
    alike = len({(task.way, _turn(task, view)) for task in tasks}) == 1
    return len(tasks) <= batch and alike and not any(task.alone for task in tasks)


def _with_pulled(task: Task, waiting: dict[str, Task]) -> set[str]:
    found, fresh = {task.address}, {task.address}
    while fresh := {other for each in fresh for other in waiting[each].pulls if other in waiting} - found:
        found |= fresh
    return found
