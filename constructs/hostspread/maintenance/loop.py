"""The loop: observe, decide, act."""

from attrs import define, field

from hostspread.findings import Finding
from hostspread.maintenance.act import Actor
from hostspread.maintenance.core import decisions as do
from hostspread.maintenance.core.decide import decide
from hostspread.maintenance.core.goal import addresses_of, describe
from hostspread.maintenance.core.progress import Progress
from hostspread.maintenance.core.view import View
from hostspread.maintenance.reports import RunReport
from hostspread.maintenance.stops import Stopped, stopping_on_failure


@define
class Run:
    actor: Actor
    view: View
    progress: Progress
    shown_steps: int
    _steps: int = field(default=0, init=False)
    _last: do.Decision | None = field(default=None, init=False)

    def to_the_end(self) -> RunReport:
        try:
            while not (end := self.turn()):
                pass
        finally:
            self.actor.observer.lock.release()
        return self.report(end.findings)

    def turn(self) -> do.End | None:
        goal, observer, now = self.actor.goal, self.actor.observer, self.view.now
        if isinstance(decision := decide(self.view, goal, self.progress), do.End):
            return decision
        self._announce(decision)
        try:
            with stopping_on_failure(unless=()):
                if isinstance(decision, do.Wait) or self.progress.repeats(decision):
                    observer.waiter.pause(self.progress.spent_on(decision, now))
                if isinstance(decision, do.Action):
                    self.actor.act(decision)
                    self.view = observer.view()
                else:
                    self.view = observer.observe(decision.members, goal, self.progress.up_to_date(goal))
            self.progress = self.progress.after(decision, now)
        except Stopped as failure:
            if not isinstance(decision, do.Action):  # what cannot be seen cannot be put back
                return do.End((*self.progress.findings, *failure.findings))
            self.progress = self.progress.after_failure(decision, failure.findings, may_pass=failure.may_pass)
            self.view = observer.view()
            if not self.progress.halted:
                observer.waiter.note(f"trying again, after: {failure.findings[0].details[0]}")
        return None

    def report(self, findings: tuple[Finding, ...] = ()) -> RunReport:
        progress, view = self.progress, self.actor.observer.view()
        pending = dict.fromkeys(addresses_of((*progress.waiting, *progress.skipped)))
        unfinished = {}
        for member in (view[address] for address in self.actor.goal.touched):
            if member.record.begun:
                drained = ", and drained" if member.to_restore else ""
                unfinished[member.address] = f"is {member.live.condition}{drained}"
            elif member.address in progress.doubtful and member.address in pending:
                unfinished[member.address] = "serves again, and may or may not have its change"
        return RunReport(
            findings=(*self.actor.warnings, *findings),
            finished=tuple(each for each in dict.fromkeys(progress.finished) if each not in pending),
            unfinished=unfinished,
            unchanged=tuple(each for each in pending if each not in unfinished),
        )

    def _announce(self, decision: do.Decision) -> None:
        waiter = self.actor.observer.waiter
        match decision:
            case do.Prepare(step=step) if step != self.progress.step:
                number = self._steps + 1
                count = f"Step {number} of {max(self.shown_steps, number)}"
                waiter.stage(f"{count}: {describe(step)}", decision.members)
            case do.Change() if not self.progress.failures:
                self._steps += 1
            case do.Wait() if decision != self._last:
                waiter.awaits(decision.reason, sorted(decision.members))
            case do.GiveUp(unreached=True):
                for address in decision.members:
                    waiter.note("cannot be reached, and is left as it is", address)
        self._last = decision
