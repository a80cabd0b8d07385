"""Node selectors and node affinity. Of a node's labels, OpenStack knows only the zone."""

from collections import Counter
from collections.abc import Mapping, Sequence

from attrs import frozen

from hostspread.files import Node, Problems

from .documents import BY_FLAVOR
from .rules import Domain
from .schema import NodeRequirement, NodeTerm, equal_to
from .workloads import Workload


@frozen(kw_only=True)
class ZoneChoice:
    allowed: frozenset[str]
    """Empty where no zones are known, and Nova chooses."""
    scores: Mapping[str, int]
    """The weight of the preferences that each zone meets."""
    preferences: Sequence[Node]


def zone_choice(
    workload: Workload, zones: Sequence[str] | None, keys: Mapping[str, Domain], problems: Problems
) -> ZoneChoice:
    def on_zones(term: NodeTerm | None, requirements: Sequence[NodeRequirement]) -> list[NodeRequirement]:
        fields = term.match_fields if term else ()
        kept = [one for one in requirements if keys.get(one.key) == "zone" and not one.compares_numbers]
        for lost in (*fields, *(one for one in requirements if one not in kept)):
            _note_lost(lost, "host" if lost in fields else keys.get(lost.key), problems)
        return kept

    affinity = workload.pod.affinity.node_affinity
    selector = on_zones(None, equal_to(workload.pod.node_selector))
    # Terms are alternatives, and an empty one matches no node.
    terms = affinity.required.node_selector_terms if affinity.required else ()
    alternatives = [
        selector + on_zones(term, term.match_expressions)
        for term in terms
        if term.match_expressions or term.match_fields
    ]
    alternatives = alternatives if terms else [selector]
    rules = [one for alternative in alternatives for one in alternative]

    known = set(zones or (value for one in rules if one.operator == "In" for value in one.values if value))
    allowed = frozenset(zone for zone in known if any(_passes(zone, one) for one in alternatives))
    if not allowed and (known or any(one.operator != "Exists" for one in rules)):
        at = rules[0].origin if rules else affinity.required.origin if affinity.required else workload.origin
        summary = f"{workload.name} is left with no zone: its node rules allow none of "
        summary += ", ".join(sorted(known)) or "the zones, as none is given"
        problems.error(at, summary, "name this cloud's zones, both here and in -p zones", rule="no-zone")

    scores, preferences = Counter[str](), []
    for weighted in affinity.preferred:
        if wanted := on_zones(weighted.preference, weighted.preference.match_expressions):
            scores.update({zone: weighted.weight for zone in allowed if _passes(zone, wanted)})
            preferences.append(weighted.preference.origin)
    return ZoneChoice(allowed=allowed, scores=scores, preferences=preferences)


def _passes(zone: str, requirements: Sequence[NodeRequirement]) -> bool:
    return all(one.admits(zone) for one in requirements)


def _note_lost(requirement: NodeRequirement, domain: Domain | None, problems: Problems) -> None:
    key = requirement.key
    if domain == "region":
        reason, fix = "every server goes to the stack's one region", "choose that with --region"
    elif domain == "host":
        reason, fix = "a server is not tied to a host", BY_FLAVOR
    elif domain == "zone":
        reason, fix = "zones are not compared as numbers", "list them with In"
    elif key.endswith(("kubernetes.io/os", "kubernetes.io/arch")):
        reason, fix = "the image decides that", "give a fitting one with -p image"
    else:
        reason, fix = "Nova's hosts have no such label", f"{BY_FLAVOR}, or give -p {key}=zone if it is one"
    problems.warn(requirement.origin, f"the rule on {key!r} is lost: {reason}", fix, rule="no-counterpart")
