"""Asks `check` whether the changed servers can boot, before any old one is destroyed."""

from functools import partial

from attrs import evolve

from hostspread.cloud.connection import place_of
from hostspread.files import Node
from hostspread.findings import Finding, Verdict, new_finding
from hostspread.findings.rule_list import rules
from hostspread.impact.disruption import Disruption
from hostspread.maintenance.services import Services
from hostspread.terraform.deployment import Deployment


def fit(plan: Deployment, disruption: Disruption, services: Services) -> list[Finding]:
    """What proves that they cannot, or else a word that nothing proves that they can."""
    harms = {outage.harm for server in disruption.servers for outage in server.change.outages}
    if harms.isdisjoint(("replaced", "rebuilt", "resized")):
        return []
    region = place_of(services.connection).region
    if region and any(server.region not in ("", region) for server in disruption.servers):
        return [_not_proved("some servers are in another region than these credentials name")]
    services.waiter.awaits("the cloud's inventory")
    verdict, findings = _check(plan, services)
    if proofs := [each for each in findings if rules()[each.rule].verdict == "impossible"]:
        lead = "the change cannot succeed, so no member is touched"
        return [evolve(each, details=(*each.details, lead)) for each in proofs]
    # Steps create a group's members in turn, so they cannot race.
    doubts = [each for each in findings if rules()[each.rule].verdict != "fits" and each.rule != "group-race"]
    return [_not_proved(doubts[0].summary)] if verdict != "fits" and doubts else []


def _check(plan: Deployment, services: Services) -> tuple[Verdict, list[Finding]]:
    # These are slow to load, and a roll that replaces nothing has no use for them.
    from hostspread.cloud.inventory.reader import read_inventory
    from hostspread.placement.inventory.parsing import parse_inventory
    from hostspread.placement.reading import read_workload
    from hostspread.placement.verdict import assess

    quotas = ["nova", "neutron", "cinder"]
    if any(each.type.startswith("openstack_lb_") and each.pending for each in plan.resources):
        quotas.append("octavia")  # or else a roll needs no word from it
    found = services.waiter.retried(
        partial(read_inventory, services.connection, deploying=True, quotas=quotas)
    )
    inventory = parse_inventory(Node.of(found, "the inventory"))
    report, findings = assess(read_workload(plan), inventory, ())
    return report.verdict, findings


def _not_proved(reason: str) -> Finding:
    summary = "it cannot be proved that a host has room for each changed member"
    fix = "none is needed: the roll stops at the first member that does not boot"
    return new_finding("room-not-proved", summary, fix, details=[reason])
