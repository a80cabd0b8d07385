"""What one run has done so far. A rerun starts with none of it, and needs only the view."""

from collections.abc import Mapping, Sequence

from attrs import evolve, field, frozen

from hostspread.findings import Finding
from hostspread.maintenance.core import decisions as do
from hostspread.maintenance.core.decisions import Action, Decision, Look, Wait
from hostspread.maintenance.core.goal import Goal, Step, Task, addresses_of

TRIES = 3


@frozen(kw_only=True)
class Progress:
    waiting: tuple[Task, ...]
    done: tuple[Task, ...] = ()
    skipped: tuple[Task, ...] = ()

    step: Step = ()
    """The waiting tasks that are in hand."""
    prepared: bool = False
    begun: bool = False
    failures: int = 0

    changed: frozenset[str] = frozenset()
    """The members that have had a task carried out, and are not finished yet."""
    finished: tuple[str, ...] = ()
    relapses: int = 0
    """How often they have failed during their hold."""
    left: frozenset[str] = frozenset()
    """The members that the run has given up on."""
    doubtful: frozenset[str] = frozenset()
    """Those whose change failed. A request can take effect even though its reply is an error."""

    rules_added: bool = False
    rest_applied: bool = False
    halted: bool = False
    """Whether an action has failed. The run then only puts back in service what it can."""
    findings: tuple[Finding, ...] = ()
    since: Mapping[Decision, float] = field(factory=dict)
    """When each was first decided, since the last task or member ended."""

    def repeats(self, decision: Decision) -> bool:
        """Whether a request has had no effect yet."""
        return isinstance(decision, Action) and decision in self.since

    def spent_on(self, decision: Decision, now: float) -> float:
        return now - self.since.get(decision, now)

    def patiently(self, decision: Wait | Action, now: float, limit: float, otherwise: Decision) -> Decision:
        """Whatever is repeated goes through here, so that every run ends."""
        return decision if self.spent_on(decision, now) < limit else otherwise

    def after(self, decision: Look | Wait | Action, now: float) -> "Progress":
        if isinstance(decision, Look):
            return self
        timed = evolve(self, since={decision: now, **self.since})
        if any(_is_broken_off(each, decision) for each in self.since):  # no time limit counts a hold
            timed = evolve(self, since={decision: now}, relapses=self.relapses + 1)
        match decision:
            case do.AddRules():
                return evolve(timed, rules_added=True)
            case do.Prepare(step=step):
                return evolve(timed, step=step, prepared=True)
            case do.Begin():
                return evolve(timed, begun=True)
            case do.Change(members=members, step=step):
                return evolve(
                    self._without(step), done=(*self.done, *step), changed=self.changed.union(members)
                )
            case do.Finish(members=members, unproved=unproved):
                finished, changed = (*self.finished, *members), self.changed.difference(members)
                left = self.left | unproved
                return evolve(self, changed=changed, finished=finished, left=left, since={}, relapses=0)
            case do.GiveUp():
                return self._given_up(decision)
            case do.ApplyRest():
                return evolve(timed, rest_applied=True)
        return timed

    def after_failure(self, action: Action, findings: Sequence[Finding], *, may_pass: bool) -> "Progress":
        """A step that is tried again takes the same way as at first, past every safeguard."""
        doubtful = self.doubtful.union(action.members if isinstance(action, do.Change) else ())
        if may_pass and self.failures + 1 < TRIES:
            return evolve(self, doubtful=doubtful, prepared=False, failures=self.failures + 1, since={})
        left = () if isinstance(action, do.StepAction) else action.members
        given_up = self._given_up(do.GiveUp(left, self.waiting, tuple(findings)))
        return evolve(given_up, doubtful=doubtful, halted=True)

    def up_to_date(self, goal: Goal) -> frozenset[str]:
        """The members that this run, or an earlier one, has changed."""
        pending = addresses_of((*self.waiting, *self.skipped))
        return goal.unrecorded.union(goal.touched).difference(pending) | self.changed

    def _given_up(self, what: do.GiveUp) -> "Progress":
        return evolve(
            self._without(what.tasks),
            skipped=(*self.skipped, *what.tasks),
            left=self.left.union(what.members),
            findings=(*self.findings, *what.findings),
            relapses=0,
            halted=self.halted or (bool(what.members) and not what.unreached),
        )

    def _without(self, tasks: Step) -> "Progress":
        """What remains of a step that loses a task is chosen and planned anew."""
        gone = set(tasks)
        waiting = tuple(task for task in self.waiting if task not in gone)
        return evolve(self, waiting=waiting, step=(), prepared=False, begun=False, failures=0, since={})


def _is_broken_off(earlier: Decision, decision: Wait | Action) -> bool:
    return isinstance(earlier, Wait) and earlier.unbroken and earlier != decision
