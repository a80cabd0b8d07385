"""The steps of a roll, judged on paper before the user is asked."""

from collections.abc import Sequence

from attrs import frozen

from hostspread.findings import Finding
from hostspread.findings.waivers import waive
from hostspread.impact.disruption import Disruption
from hostspread.impact.rules import other_harm
from hostspread.model.pool import find_pools
from hostspread.operations.roll.engine import Settings, Step
from hostspread.operations.roll.first_plan import named
from hostspread.operations.roll.security_rules import new_rules
from hostspread.operations.roll.steps import Work, arrange, in_batches, rehearse
from hostspread.operations.roll.stops import stop_on_errors
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.resource import Resource


@frozen(kw_only=True)
class Proposal:
    steps: Sequence[Step]
    findings: Sequence[Finding]
    """What the user should know before agreeing. None is an error."""
    new_rules: Sequence[str] = ()
    """The security group rules to add before the first step."""
    others: Sequence[Resource] = ()
    """What changes without being any step's target."""


def propose(
    plan: Deployment, whole: Disruption, work: dict[str, Work], settings: Settings, known: Sequence[Finding]
) -> Proposal:
    """Raise `Stopped` if the guard would refuse any step, or if what is `known` already holds an error."""
    options = settings.options
    last = {address for some in named(settings.last, whole.servers).values() for address in some}
    steps = arrange(whole, work, last)
    first_refusals = {finding.place: finding for finding in reversed([*rehearse(whole, steps, options)])}
    harm = other_harm(whole, options, find_pools(whole.servers, options.minimums))
    findings = [*known, *harm, *first_refusals.values()]
    stop_on_errors(findings, settings.waivers)
    rules = new_rules(plan) if steps else []
    targeted = {*rules, *(target for step in steps for target in step.targets)}
    return Proposal(
        steps=in_batches(whole, steps, settings.batch, last, options) if settings.batch > 1 else steps,
        findings=waive(findings, settings.waivers),
        new_rules=rules,
        others=[each for each in plan.resources if each.pending and each.address not in targeted],
    )
