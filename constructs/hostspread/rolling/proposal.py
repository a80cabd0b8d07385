"""The steps of a roll, judged on paper before the user is asked."""

from collections.abc import Sequence

from attrs import frozen

from hostspread.findings import Finding
from hostspread.placement.disruption import Disruption, PlannedServer
from hostspread.placement.guard import Terms, other_harm, tallies
from hostspread.placement.steps import Step, arrange, rehearse, relied_on
from hostspread.placement.waivers import Waiver, waive
from hostspread.rolling.rules import new_rules
from hostspread.rolling.stops import stop_on_errors
from hostspread.terraform.plan import Change, Plan
from hostspread.terraform.targets import is_pending, read_work


@frozen(kw_only=True)
class Proposal:
    whole: Disruption
    terms: Terms
    waivers: Sequence[Waiver]
    steps: list[Step]
    others: list[Change]
    """What changes without being any step's target."""
    new_rules: list[str]
    """The security group rules to add before the first step."""
    relied_on: list[PlannedServer]
    findings: list[Finding]
    """What the user should know before agreeing. None is an error."""


def propose(plan: Plan, whole: Disruption, terms: Terms, waivers: Sequence[Waiver]) -> Proposal:
    """Raise `Stopped` if the guard would refuse any step."""
    tallies(whole, terms)  # refuses a name that matches nothing; later, a step may have removed it
    terms = terms.with_optional_names()
    steps = arrange(whole, read_work(plan))
    first_refusals = {finding.place: finding for finding in reversed([*rehearse(whole, steps, terms)])}
    findings = [*other_harm(whole, terms), *first_refusals.values()]
    stop_on_errors(findings, waivers)
    rules = new_rules(plan) if steps else []
    targeted = {*rules, *(target for step in steps for target in step.targets)}
    return Proposal(
        whole=whole,
        terms=terms,
        waivers=waivers,
        steps=steps,
        others=[each for each in plan.changes if is_pending(each) and each.address not in targeted],
        new_rules=rules,
        relied_on=relied_on(whole, steps, terms),
        findings=waive(findings, waivers),
    )
