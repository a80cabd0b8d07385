"""Grants as many rules as Nova can hold, the strongest first, and says what became of the rest.

A server joins one group, which has one policy and knows only hosts. Zones are assigned here, once.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeVar

from attrs import define

from hostspread.files import Problems
from hostspread.model.group import Policy
from hostspread.model.zones import zone_of

from .nodes import ZoneChoice
from .rules import REQUIRED, Rule
from .workloads import Workload, names_of

GROUP_QUOTA = 10

_CHECK = "see with `hostspread check` that it fits, and with `hostspread audit` where the servers landed"
_MAKE_ROOM = "add zones, lower replicas, or ask only for an even spread, with a maxSkew and no minDomains"


@define(eq=False)
class Group:
    policy: Policy
    workloads: list[Workload]
    """By name; the first gives the group its own."""


@define(eq=False)
class _OneZone:
    """Workloads that go to one zone, and the zones that all of them may use."""

    workloads: list[Workload]
    zones: frozenset[str]


_Set = TypeVar("_Set", bound=Group | _OneZone)


def _merge(sets: dict[Workload, _Set], workloads: Sequence[Workload], empty: _Set) -> _Set:
    """Join some workloads, and all in a set with one of them. The largest set stays, so that few move."""
    existing = dict.fromkeys(sets[one] for one in workloads if one in sets)
    kept = max(existing, key=lambda each: len(each.workloads), default=empty)
    for workload in (*workloads, *(one for each in existing if each is not kept for one in each.workloads)):
        if sets.get(workload) is not kept:
            sets[workload] = kept
            kept.workloads.append(workload)
    return kept


class Placement:
    """Each workload's server group, if it has one, and the zone of each of its replicas."""

    def __init__(self, choices: Mapping[Workload, ZoneChoice], rules: Sequence[Rule], problems: Problems):
        self.groups: dict[Workload, Group] = {}
        self._choices, self._problems = choices, problems
        self._in_one_zone: dict[Workload, _OneZone] = {}
        self._turns: dict[Workload, int] = {}
        """For each workload that must spread, the zone that it starts from."""

        self._spreading: list[Rule] = []
        for rule in sorted(rules, key=_strength, reverse=True):
            if rule.domain == "host":
                self._grant_on_hosts(rule)
            elif not choices[rule.owner].allowed:
                self._report_missing_zones(rule)
            elif rule.together:
                self._keep_together(rule)
            else:
                self._keep_apart(rule)
        for group in dict.fromkeys(self.groups.values()):
            group.workloads.sort(key=lambda workload: workload.name)
        for together in dict.fromkeys(self._in_one_zone.values()):
            together.zones = frozenset(sorted(self._best(together.zones, together.workloads))[:1])
        self.zones = {workload: self._zones_of(workload) for workload in choices}
        """In the order of the replicas' numbers; empty where Nova chooses."""
        self._counts = {workload: Counter(zones) for workload, zones in self.zones.items()}
        for rule in self._spreading:
            self._verify(rule)
        for group in dict.fromkeys(self.groups.values()):
            self._note_quota(group)

    def _grant_on_hosts(self, rule: Rule) -> None:
        # No policy bounds a skew, and the hard one would fail once replicas outnumber hosts.
        policy: Policy = "soft-affinity" if rule.together else "soft-anti-affinity"
        if rule.hard and not rule.spread:
            policy = "affinity" if rule.together else "anti-affinity"
        shared = bool(rule.others) and self._join([rule.owner, *rule.others], policy, rule)
        if not shared and not (rule.on_itself and self._join([rule.owner], policy, rule)):
            self._lose(rule, self._obstacle(rule, policy))
            return
        group, others = self.groups[rule.owner], names_of(rule.others)
        if rule.others and not shared:
            self._lose(rule, self._obstacle(rule, policy), toward=rule.others)
        elif rule.others and (rule.together or not rule.on_itself):
            effect = f"which also {'joins' if rule.together else 'separates'} each workload's own replicas"
            self._approximate(rule, f"becomes one {group.policy} group with {others}, {effect}")
        elif rule.others:
            self._approximate(rule, f"becomes one {group.policy} group, which also binds {others}")
        if group.policy == policy and rule.spread:
            self._approximate(rule, f"becomes {policy}: maxSkew is lost, and nothing bounds the imbalance")
        elif group.policy == policy and not rule.hard:
            self._approximate(rule, f"becomes {policy}: its weight is lost")

    def _join(self, workloads: Sequence[Workload], policy: Policy, rule: Rule) -> bool:
        groups = {self.groups.get(workload) for workload in workloads}
        only = next(iter(groups)) if len(groups) == 1 else None
        if only and only.policy in (policy, policy.removeprefix("soft-")):
            return True
        if any(group and group.policy != policy for group in groups):
            return False
        if rule.together and not self._share_zone(workloads):  # a host is in one zone
            return False
        _merge(self.groups, workloads, Group(policy, []))
        return True

    def _obstacle(self, rule: Rule, policy: Policy) -> str:
        for workload in (rule.owner, *rule.others):
            if (group := self.groups.get(workload)) and group.policy != policy:
                return f"a server joins one group, and {workload.name}'s has the policy {group.policy}"
        return "a host is in one zone, and stronger rules put these servers in several"

    def _report_missing_zones(self, rule: Rule) -> None:
        node, fix = rule.term.origin, "give the cloud's zones with -p zones=A,B"
        if rule.hard:
            self._problems.error(node, f"{rule.title} needs zones", fix, rule="missing-parameter")
        else:
            self._problems.warn(node, f"{rule.title} is lost: no zones are given", fix, rule="rule-lost")

    def _keep_together(self, rule: Rule) -> None:
        if not self._share_zone([rule.owner, *rule.others]):
            self._lose(rule, "stronger rules put these servers in several zones")
        elif rule.others:
            self._approximate(rule, f"puts all of it, and all of {names_of(rule.others)}, in one zone")
        elif not rule.hard:
            self._approximate(rule, "puts every replica in one zone: none moves to another when that is full")

    def _share_zone(self, workloads: Sequence[Workload]) -> bool:
        sets, choices = self._in_one_zone, self._choices
        known = {sets[one].zones if one in sets else choices[one].allowed for one in workloads}
        known.discard(frozenset())
        zones = frozenset.intersection(*known) if known else frozenset()
        if (known and not zones) or any(one in self._turns and len(one.numbers) > 1 for one in workloads):
            return False
        _merge(sets, workloads, _OneZone([], zones)).zones = zones
        return True

    def _keep_apart(self, rule: Rule) -> None:
        """Workloads that avoid each other start from different zones, so that small ones do not pile up."""
        self._spreading.append(rule)
        for turn, workload in enumerate(sorted({rule.owner, *rule.selected}, key=lambda one: one.name)):
            if workload not in self._in_one_zone:
                self._turns[workload] = self._turns.get(workload) or turn

    def _zones_of(self, workload: Workload) -> list[str]:
        choice, together = self._choices[workload], self._in_one_zone.get(workload)
        if together:
            zones = together.zones
        else:
            zones = choice.allowed if workload in self._turns else self._best(choice.allowed, [workload])
        for node in choice.preferences:
            outcome = f"its replicas go to {', '.join(sorted(zones)) or 'whichever zones Nova picks'}"
            summary = f"{workload.name}'s preference for zones is settled now, with no fallback: {outcome}"
            self._problems.warn(node, summary, _CHECK, rule="approximated")
        turn = self._turns.get(workload, 0)
        return [zone_of(number + turn, zones) for number in workload.numbers] if zones else []

    def _best(self, zones: frozenset[str], workloads: Sequence[Workload]) -> frozenset[str]:
        """The zones that score highest by the workloads' preferences."""
        scores = {zone: sum(self._choices[one].scores.get(zone, 0) for one in workloads) for zone in zones}
        highest = max(scores.values(), default=0)
        return frozenset(zone for zone in zones if scores[zone] == highest)

    def _verify(self, rule: Rule) -> None:
        """Hold a rule to keep apart by zone against the zones that were really assigned."""
        own, allowed, counted = self._counts[rule.owner], self._choices[rule.owner].allowed, Counter[str]()
        for workload in rule.selected:
            counted.update(self._counts[workload])
        fullest = max((counted[zone] for zone in own), default=0)
        if spread := rule.spread:
            enough = len(allowed) >= spread.min_domains
            room = None if enough else spread.max_skew
            met = fullest <= spread.max_skew + (min(counted[zone] for zone in allowed) if enough else 0)
        else:
            room, met = 1, fullest <= (1 if rule.on_itself else 0)
        replicas = len(rule.owner.numbers)

        if rule.hard and rule.on_itself and room and replicas > room * len(allowed):
            cause = f", while there are fewer than minDomains, {spread.min_domains}," if spread else ""
            summary = (
                f"{rule.title} allows {room} in each zone{cause} so {replicas} replicas cannot fit in "
                f"{len(allowed)}: {', '.join(sorted(allowed))}"
            )
            self._problems.error(rule.term.origin, summary, _MAKE_ROOM, rule="unsatisfiable")
        elif not met and (rule.hard or rule.owner in self._in_one_zone):
            split = " + ".join(f"{counted[zone]} in {zone}" for zone in sorted(counted))
            self._lose(rule, f"beside the other rules, the pods that it counts end up as {split}")
        elif not rule.hard:
            self._approximate(rule, "fixes each replica's zone now: none moves when its zone is full or down")

    def _note_quota(self, group: Group) -> None:
        if (size := sum(len(workload.numbers) for workload in group.workloads)) > GROUP_QUOTA:
            summary = f"the group of {names_of(group.workloads)} has {size} members, "
            summary += f"and Nova allows {GROUP_QUOTA} by default"
            fix = f"have the project's server_group_members quota raised to {size}"
            self._problems.warn(group.workloads[0].origin, summary, fix, rule="group-quota")

    def _lose(self, rule: Rule, reason: str, *, toward: Sequence[Workload] = ()) -> None:
        toward = toward or ([] if rule.on_itself else rule.others)
        part = f" toward {names_of(toward)}" if toward else ""
        fix = "keep the rule that matters more, and remove the other"
        self._problems.warn(rule.term.origin, f"{rule.title}{part} is lost: {reason}", fix, rule="rule-lost")

    def _approximate(self, rule: Rule, outcome: str) -> None:
        self._problems.warn(rule.term.origin, f"{rule.title} {outcome}", _CHECK, rule="approximated")


def _strength(rule: Rule) -> tuple[bool, bool, int]:
    """Hard before soft, then a workload's own replicas before other workloads, then by weight."""
    only_soft = rule.hard and rule.spread and rule.domain == "host"
    return rule.hard, rule.on_itself and not only_soft, REQUIRED - 1 if only_soft else rule.weight
