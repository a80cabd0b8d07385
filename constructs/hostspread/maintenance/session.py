"""What `roll` and `repair` do once they have their goals: rehearse, ask, and run."""

from collections.abc import Collection, Iterator, Sequence

from attrs import evolve, frozen

from hostspread.findings import Finding, new_finding
from hostspread.findings.waivers import mark_waived
from hostspread.maintenance.act import Actor
from hostspread.maintenance.core.decide import decide
from hostspread.maintenance.core.decisions import End
from hostspread.maintenance.core.goal import Goal, Task, addresses_of, describe
from hostspread.maintenance.core.progress import Progress
from hostspread.maintenance.core.rehearsal import Rehearsal, rehearse
from hostspread.maintenance.core.view import View
from hostspread.maintenance.loop import Run
from hostspread.maintenance.reports import RunReport, RunStep
from hostspread.maintenance.settings import Settings
from hostspread.maintenance.stops import Interrupted, Stopped


@frozen
class Job:
    """The work in one project."""

    actor: Actor
    view: View
    rehearsal: Rehearsal

    @classmethod
    def of(cls, actor: Actor, view: View) -> "Job":
        """Raise `Stopped` if another run is at work there, as whatever else the view shows may then pass."""
        goal = actor.goal
        if goal.touched and isinstance(busy := decide(view, goal, Progress(waiting=())), End):
            raise Stopped(*busy.findings)
        job = cls(actor, view, rehearse(view, goal))
        if not job.acts:  # then it only judges, and needs no lock
            actor.goal = evolve(goal, tasks=())
        return job

    @property
    def acts(self) -> bool:
        goal = self.actor.goal
        return bool(self.rehearsal.steps or goal.resumed or goal.done_earlier or goal.has_rest)

    def start(self, *, stale: bool) -> Run:
        view = self.actor.observer.view() if stale else self.view
        return Run(self.actor, view, self.rehearsal.start, len(self.rehearsal.steps))


def with_tasks(goal: Goal, view: View, tasks: Sequence[Task], own: Collection[str]) -> Goal:
    """Add the tasks, and what the first view says. Only `own` members are ever resumed."""
    members = [view[address] for address in view.members if address in own]
    tested = (each for each in members if each.live.up and goal.policy_of(each.address).ready)
    settled = (backend for member in tested if not member.record.begun for backend in member.backends)
    return evolve(
        goal,
        tasks=tasks,
        resumed=[each.address for each in members if each.record.begun],
        leader_only=frozenset(backend.pool.id for backend in settled if backend.status == "ERROR"),
    )


def propose(jobs: Sequence[Job], findings: Sequence[Finding], settings: Settings) -> RunReport:
    steps = [step for job in jobs for step in job.rehearsal.steps]
    stepped = {task.address for step in steps for task in step}
    skipped = (finding for job in jobs for finding in job.rehearsal.start.findings)
    return RunReport(
        findings=tuple(mark_waived([*findings, *skipped], settings.waivers)),
        resumed=tuple(each for job in jobs for each in job.actor.goal.resumed if each not in stepped),
        steps=tuple(RunStep(members=addresses_of(step), description=describe(step)) for step in steps),
        own_tests=tuple(pool for job in jobs for pool in _with_own_tests(job.actor.goal)),
    )


def carry_out(jobs: Sequence[Job], proposal: RunReport, settings: Settings) -> RunReport:
    """Nothing is changed before this has the approval."""
    acts = any(job.acts for job in jobs)
    if acts and settings.dry_run:
        return proposal
    if acts and settings.approve and not settings.approve(proposal):
        return not_approved(proposal)
    report = evolve(proposal, acted=acts)
    for job in jobs:
        run = job.start(stale=acts)
        try:
            report = _joined(report, run.to_the_end(), settings)
        except KeyboardInterrupt:
            raise Interrupted(_joined(report, run.report(), settings)) from None
    return report


def not_approved(proposal: RunReport) -> RunReport:
    refusal = new_finding("not-approved", "nothing was changed", "answer yes, or pass --auto-approve")
    return evolve(proposal, findings=(*proposal.findings, refusal))


def _with_own_tests(goal: Goal) -> Iterator[str]:
    for pool in (each for each in goal.pools if each.kind == "pool"):
        if any(goal.policy_of(member.address).has_own_test for member in pool.members):
            yield pool.name


def _joined(report: RunReport, more: RunReport, settings: Settings) -> RunReport:
    return evolve(
        report,
        findings=tuple(dict.fromkeys([*report.findings, *mark_waived(more.findings, settings.waivers)])),
        finished=report.finished + more.finished,
        unfinished={**report.unfinished, **more.unfinished},
        unchanged=report.unchanged + more.unchanged,
    )
