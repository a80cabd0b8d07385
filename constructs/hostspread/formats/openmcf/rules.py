"""Security group rules, whether inline or manifests of their own."""

from constructs import Construct

from hostspread.files import Problems
from hostspread.formats.openmcf.kinds.security import RuleFields
from hostspread.formats.openmcf.manifests import Manifest
from hostspread.formats.openmcf.resolving import Links
from hostspread.model.limits import PROTOCOLS
from hostspread.model.security_rule import Rule
from hostspread.network.rules import RuleSet
from hostspread.provider import Resource

_KNOWN_PROTOCOLS = {None, *PROTOCOLS, *map(str, range(256))}


class Rules:
    """The rules of every group, by the group's id."""

    def __init__(self, scope: Construct, links: Links, problems: Problems) -> None:
        self._scope, self._links, self._problems = scope, links, problems
        self._sets: dict[str, RuleSet] = {}

    def new_group(self, group_id: str, *, default_egress: bool) -> None:
        self._sets[group_id] = RuleSet(group_id, default_egress=default_egress)

    def add(self, group_id: str, given: RuleFields, manifest: Manifest, part: str) -> Resource | None:
        """The rule's resource, or none for a rule that Neutron makes itself."""
        rule = Rule(
            **given.arguments(
                lambda link: self._links.text(link, manifest), without=("security_group_id", "region")
            )
        )
        if rule.normalised().protocol not in _KNOWN_PROTOCOLS:
            fix = "use a name such as tcp, udp or icmp, or a number from 0 to 255"
            self._problems.add(
                given.refusal("protocol", f"Neutron knows no protocol {given.protocol!r}", fix)
            )
        rules = self._sets.setdefault(group_id, RuleSet(group_id, default_egress=False))
        if rule in rules:
            summary = "the group has this rule already, from another entry or as Neutron's default egress"
            self._problems.warn(
                given.origin, summary, "remove it: it is made only once", rule="repeated-rule"
            )
        return rules.add(self._scope, rule, part=part, region=manifest.spec.region or None)
