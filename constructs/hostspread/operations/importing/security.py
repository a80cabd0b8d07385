"""Security groups, and their rules as `allow_from` and `allow_to`."""

from collections import defaultdict
from collections.abc import Sequence
from ipaddress import ip_network

from attrs import evolve

from hostspread.cloud.resource_records import (
    RuleRecord,
    SecurityGroup,
)
from hostspread.model.addresses import label_of
from hostspread.model.limits import PROTOCOLS
from hostspread.model.security_rule import DEFAULT_EGRESS, Rule, peer_name
from hostspread.operations.importing.draft import Draft
from hostspread.projects.source import Call, Code
from hostspread.terraform.resource_types import SECURITY_GROUP, SECURITY_RULE


class Security:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._cloud = draft, draft.cloud
        self._restricted: set[str] = set()

    def write(self) -> None:
        draft, users = self._draft, defaultdict(list)
        for port in (each for each in self._cloud.ports.values() if each.server_id in self._cloud.servers):
            for group_id in port.security_groups:
                users[group_id].append(port.server_id)
        # Neutron never deletes the default group, and so Terraform could not.
        groups = [each for each in self._cloud.security_groups.values() if each.name != "default"]
        ids = {}
        for group in (each for each in groups if draft.selection.takes(each, users[each.id])):
            id = ids[group.id] = draft.new_id(f"{group.name} rules" if group.name else "", "rules")
            rules = {each.rule.key() for each in group.rules}
            if restricted := not rules.issuperset(DEFAULT_EGRESS):
                self._restricted.add(group.id)
            name = draft.name(id, group.name)
            draft.declare("SecurityGroup", id, group.id, restrict_egress=restricted or None, name=name)
            ignore = ("delete_default_rules", "description", *draft.keep(id, group, "stateful"))
            draft.adopt(SECURITY_GROUP, id, group.id, ignore=ignore)
        for group_id, id in ids.items():
            self._rules(id, self._cloud.security_groups[group_id])

    def references(self, group_ids: Sequence[str]) -> list[str]:
        """For `security_groups`. Given themselves, groups that all restrict egress would gain a rule."""
        variables, groups = self._draft.variables, self._cloud.security_groups
        own = [each for each in group_ids if each in variables]
        ending = ".id" if self._restricted.issuperset(own) else ""
        return sorted(
            Code(variables[each] + ending) if each in own else self._draft.refer("rules", groups, each)
            for each in group_ids
        )

    def _rules(self, id: str, group: SecurityGroup) -> None:
        versions: dict[tuple[str, str, Rule], set[int]] = defaultdict(set)
        for record in group.rules:
            rule = record.rule
            plain, version = rule.key(), int(rule.ethertype[-1])
            if reason := _inexpressible(plain, record):
                self._draft.leave("rule", evolve(record, name=f"{record.id} of {group.name}"), reason)
                continue
            peer, name = self._peer(plain, version)
            usual = plain in DEFAULT_EGRESS and group.id not in self._restricted
            prefix = None if usual or plain.remote_group_id else peer
            said = evolve(plain, remote_ip_prefix=prefix, description=None).arguments()
            ignore = tuple(key for key in said if (getattr(rule, key) or None) != (said[key] or None))
            self._draft.adopt(SECURITY_RULE, label_of([id], plain.part(name)), record.id, ignore=ignore)
            if not usual:
                protocol = "icmp" if plain.protocol == "ipv6-icmp" and version == 6 else plain.protocol
                versions[rule.direction, peer, evolve(plain, ethertype="", protocol=protocol)].add(version)
        calls: dict[tuple[str, str, str | None, int | None], list[Rule]] = defaultdict(list)
        for (direction, peer, rule), both in versions.items():
            only = min(both) if rule.remote_group_id and len(both) == 1 else None
            calls[direction, peer, rule.protocol, only].append(rule)
        for (direction, peer, protocol, only), rules in sorted(calls.items(), key=str):
            method = "allow_from" if direction == "ingress" else "allow_to"
            self._draft.statement(
                Call(f"{id}.{method}", peer, self._traffic(protocol, rules), ip_version=only)
            )

    def _peer(self, rule: Rule, version: int) -> tuple[str, str]:
        """The argument, and what the rule's address calls it. Given by id, a group gains no rule itself."""
        if not (remote := rule.remote_group_id):
            cidr = ip_network(rule.remote_ip_prefix or ("0.0.0.0/0" if version == 4 else "::/0"))
            return str(cidr), peer_name(cidr)
        if not (variable := self._draft.variables.get(remote)):
            return remote, f"{remote}-ipv{version}"
        by_id = rule.direction == "egress" or remote in self._restricted
        return Code(f"{variable}.id" if by_id else variable), f"{variable}-ipv{version}"

    def _traffic(self, protocol: str | None, rules: Sequence[Rule]) -> Call:
        if protocol not in ("tcp", "udp"):
            return self._draft.call("protocol", protocol) if protocol else self._draft.call("all_traffic")
        spans = sorted(
            (each.port_range_min or 1, each.port_range_max or each.port_range_min or 65535) for each in rules
        )
        ports = [first if first == last else Call("range", first, last + 1) for first, last in spans]
        return self._draft.call(protocol, ports if len(ports) > 1 else ports[0])


def _inexpressible(rule: Rule, record: RuleRecord) -> str | None:
    if record.remote_address_group_id:
        return "it names an address group"
    has_ports = rule.port_range_min is not None or rule.port_range_max is not None
    if has_ports and (rule.protocol not in ("tcp", "udp") or not rule.port_range_min):
        return "it has an ICMP type, or ports of another protocol than TCP and UDP"
    if rule.protocol and rule.protocol not in PROTOCOLS and rule.protocol not in map(str, range(1, 256)):
        return f"its protocol is {rule.protocol}"
    return None
