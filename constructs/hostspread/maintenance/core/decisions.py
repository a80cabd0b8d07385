"""All that `decide` can answer."""

from collections.abc import Collection

from attrs import field, frozen

from hostspread.findings import Finding
from hostspread.maintenance.core.goal import Step


@frozen
class Look:
    """Observe these members, and run their tests."""

    members: Collection[str]


@frozen
class Wait:
    """Pause, and then look."""

    reason: str
    """Completes "waiting for …"."""
    members: Collection[str] = field(eq=False)
    unbroken: bool = False
    """Whether its time starts anew after any other decision."""


@frozen
class Action:
    """One thing that changes the cloud or runs a command, and that is safe to repeat."""

    members: tuple[str, ...] = ()


class Lock(Action):
    """Try to become the only run on these members."""


class AddRules(Action):
    """Apply the new security group rules, which a changed member may need."""


@frozen
class StepAction(Action):
    step: Step = ()


class Prepare(StepAction):
    """Save Terraform's plan. That is done while the members run, so that it does not start them again."""


class Begin(StepAction):
    """Run `before`, and record that the members are begun."""


class Drain(StepAction):
    """Take them out of their load balancers."""


class Leave(StepAction):
    """Run the policy's `leave`."""


class ShutDown(StepAction):
    """Ask Nova to stop them."""


class Change(StepAction):
    """Carry the tasks out."""


class ConfirmResize(Action):
    """Do what an interrupted apply did not."""


class Start(Action):
    """Ask Nova to start them. A rebuild or a resize leaves a stopped server stopped."""


class Join(Action):
    """Try the policy's `join`."""


class Restore(Action):
    """Put them back in their load balancers."""


@frozen
class Finish(Action):
    """Run `after`, and record that the members are no longer begun."""

    unproved: frozenset[str] = frozenset()
    """Those put back unchanged, with no test of that. They stay begun, so that a rerun takes them first."""


@frozen
class GiveUp(Action):
    """Leave these members as they are, and skip these tasks."""

    tasks: Step = ()
    findings: tuple[Finding, ...] = ()
    unreached: bool = False
    """Whether the members are out of reach. That holds nothing else up."""


class ApplyRest(Action):
    """Apply what takes no server down. The members are those whose tasks were skipped."""


class Forget(Action):
    """Clear the record of `--replace` and `--restart`, so that the same command starts afresh."""


@frozen
class End:
    findings: tuple[Finding, ...]
    """With no error among them, the goal is reached."""


Decision = Look | Wait | Action | End
