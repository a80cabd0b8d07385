"""Security groups, described by who may talk to whom."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from attrs import frozen
from constructs import Construct

from hostspread.model.limits import security_group_name_refusal
from hostspread.model.security_rule import DEFAULT_EGRESS, Rule, peer_name
from hostspread.provider import (
    Component,
    Resource,
    Site,
    checks,
    cloud_of,
    comes_after,
    expression,
    is_id,
    is_token,
    quote,
    region_of,
    regions_differ,
    resolved,
    typed,
)

from .addresses import is_ipv6, read_cidr
from .own_addresses import name_of, peer_names
from .rules import KIND, RuleSet
from .traffic import Traffic, tcp
from .wiring import Watchlist

Direction = Literal["ingress", "egress"]
IpVersion = Literal[4, 6] | None

_METADATA_SERVICE = {4: "169.254.169.254/32", 6: "fe80::a9fe:a9fe/128"}


@frozen
class VirtualPeer:
    """A virtual IP. On OVN, a rule that names a group does not cover one that its ports may hold."""

    site: Site
    cidr: str
    version: int | None
    """None if only Terraform will know it."""


def virtual_peers_of(group_owner: Site) -> Watchlist[VirtualPeer]:
    return group_owner.ledger.shared((VirtualPeer, group_owner), Watchlist[VirtualPeer])


class Firewall:
    """The security group of one construct, and its rules, each addressed by what it allows."""

    def __init__(self, site: Site, name: str, *, restrict_egress: bool) -> None:
        self.site = site
        self.restrict_egress = checks.flag(site, "restrict_egress", restrict_egress)
        # Egress is always stated in rules, because switching this flag later would replace the group.
        self.group = Resource(
            site.scope, "networking_secgroup_v2", {"name": name, "delete_default_rules": True}
        )
        self._rules = RuleSet(self.group.raw("id"), default_egress=False)
        self._moved: set[str] = set()
        self._reachable = {site.ledger}
        site.ledger.shared((Firewall, self.group.address), lambda: self)
        for rule in () if restrict_egress else DEFAULT_EGRESS:
            self._add(rule, f"anywhere-{rule.ethertype.lower()}")

    def allow_group(
        self, direction: Direction, peer: "Firewall | str", traffic: Traffic, ip_version: int | None
    ) -> None:
        """A group that is given by its id is called as it would be if it were given itself."""
        ledger = self.site.ledger
        known = peer
        if isinstance(peer, str):
            known = ledger.shared((Firewall, ledger.id_owners.get(peer)), lambda: None) or peer
        if isinstance(known, Firewall):
            self._check_reach(known.site)
            name, id = name_of(known.site, seen_from=self.site), known.group.id_for(self.site)
        else:
            name, id = resolved(self.site.scope, known).strip("${}"), known
        for version in [ip_version] if ip_version else (4, 6):
            rule = _rule(direction, traffic, f"IPv{version}", group_id=id)
            if isinstance(known, Firewall) and comes_after(known.site, self.site):
                self._add_in_stack_of(known.site, rule, f"it-ipv{version}")
            else:
                self._add(rule, f"{name}-ipv{version}")

    def _check_reach(self, peer: Site) -> None:
        """Each region has a Neutron of its own, which knows no other's groups."""
        if peer.ledger in self._reachable:
            return
        here, there = region_of(self.site.scope), region_of(peer.scope)
        by_address = 'give the peer by address, as in allow_from(f"{peer.floating_ip}/32", …), or by its CIDR'
        if regions_differ(here, there):
            summary = f"it is in region {here}, where a rule cannot name the group of {peer.place} in {there}"
            raise self.site.refusal(summary, by_address)
        self._reachable.add(peer.ledger)
        if here != there or cloud_of(self.site.scope) != cloud_of(peer.scope):
            self.site.warn(
                "region-unstated",
                f"a rule names the group of {peer.place}, whose stack may be in another cloud or region",
                f"give both stacks the same cloud and region, or {by_address}",
            )

    def _add_in_stack_of(self, peer: Site, rule: Rule, peer_name: str) -> None:
        """That stack depends on this one, so the rule would make a cycle here."""
        part = f"{name_of(self.site, seen_from=peer)}-{rule.part(peer_name)}"
        self._rules.add(peer.scope, rule, part=part, security_group_id=self.group.id)

    def allow_cidr(self, direction: Direction, text: str, traffic: Traffic) -> None:
        if cidr := read_cidr(self.site, "peer", text):
            rule = _rule(direction, traffic, f"IPv{cidr.version}", prefix=str(cidr))
            self._add(rule, peer_name(cidr))
            return
        # Equal tokens differ as strings, so a name or the expression stands for them.
        name, earlier = peer_names(self.site, text)
        first = self.site.ledger.shared(("peer", name, *earlier), lambda: text)
        ethertype = self.site.ledger.shared(("ethertype", first), lambda: _ethertype_of(first))
        self._add(_rule(direction, traffic, ethertype, prefix=first), name, earlier)

    def allow_virtual_ips(self, target: "Firewall", traffic: Traffic, ip_version: int | None) -> None:
        """Let restricted egress reach the virtual IPs of the servers that it may reach."""

        def allow(peer: VirtualPeer) -> None:
            if traffic.protocol == "vrrp" or {ip_version, peer.version} == {4, 6}:
                return
            if is_token(peer.cidr) and comes_after(peer.site, self.site):
                rule = _rule("egress", traffic, _ethertype_of(peer.cidr), prefix=peer.cidr)
                self._add_in_stack_of(peer.site, rule, "it")
            else:
                self.allow_cidr("egress", peer.cidr, traffic)

        virtual_peers_of(target.site).watch(allow)

    def allow_metadata(self, ip_version: int) -> None:
        """Neutron makes no exception for the service that gives a guest its key and user data."""
        self.allow_cidr("egress", _METADATA_SERVICE[ip_version], tcp(80))

    def _add(self, rule: Rule, peer: str, earlier_peers: Sequence[str] = ()) -> None:
        if rule in self._rules:
            return
        labels = (label for old in earlier_peers for label in self.site.labels(rule.part(old)))
        # Two stacks' constructs can share one expression, and only one rule can have had its address.
        earlier = [f"openstack_{KIND}.{label}" for label in labels if label not in self._moved]
        self._moved |= {address.partition(".")[2] for address in earlier}
        self._rules.add(self.site.scope, rule, part=rule.part(peer), earlier=earlier)


def _ethertype_of(token: str) -> str:
    return expression(f'({is_ipv6(quote(token))} ? "IPv6" : "IPv4")')


def _rule(
    direction: Direction,
    traffic: Traffic,
    ethertype: str,
    *,
    prefix: str | None = None,
    group_id: str | None = None,
) -> Rule:
    return Rule(
        direction=direction,
        ethertype=ethertype,
        protocol=traffic.protocol,
        port_range_min=traffic.first_port,
        port_range_max=traffic.last_port,
        remote_ip_prefix=prefix,
        remote_group_id=group_id,
    )


class Secured(Component):
    """A construct behind a security group: the group itself, an instance or a pool."""

    @property
    def _firewall(self) -> Firewall:
        raise NotImplementedError

    def allow_from(self, peer: "Secured | str", traffic: Traffic, *, ip_version: IpVersion = None) -> None:
        """Let traffic in. Asking twice is harmless.

        Args:
            peer: A CIDR, or a security group, instance or pool, this one included. If that peer restricts
                its egress, it gets the matching rule. A security group that is given by its id gets none.
            traffic: Such as `tcp(22)` or `tcp([80, 443])`.
            ip_version: For a peer that is no CIDR, 4 or 6. Left out, both.
        """
        self._allow("ingress", peer, traffic, ip_version)

    def allow_to(self, peer: "Secured | str", traffic: Traffic, *, ip_version: IpVersion = None) -> None:
        """Let traffic out to a CIDR, or through to another construct as its `allow_from` would.

        A CIDR needs this only with `restrict_egress`.
        """
        self._allow("egress", peer, traffic, ip_version)

    def _allow(
        self, direction: Direction, peer: "Secured | str", traffic: Traffic, version: IpVersion
    ) -> None:
        if version not in (4, 6, None):
            checks.known(self._site, "ip_version", version, "4 or 6")
            raise self._site.refusal(f"ip_version is {version!r}", "give 4 or 6, or leave it out")
        for each in self._entries(peer, traffic):
            if isinstance(peer, Secured):
                target, source = (self, peer) if direction == "ingress" else (peer, self)
                target._firewall.allow_group("ingress", source._firewall, each, version)
                if source._firewall.restrict_egress:
                    source._firewall.allow_group("egress", target._firewall, each, version)
                    source._firewall.allow_virtual_ips(target._firewall, each, version)
            elif is_id(self, peer):
                self._firewall.allow_group(direction, peer, each, version)
            elif version:
                raise self._site.refusal("ip_version is set, but a CIDR has its own", "leave it out")
            else:
                self._firewall.allow_cidr(direction, peer, each)

    def _entries(self, peer: object, traffic: object) -> list[Traffic]:
        """Check a rule's arguments, and split a list of ports."""
        checks.intact(self._site, "the peer", peer)
        if not isinstance(traffic, Traffic):
            checks.known(self._site, "traffic", traffic, "tcp(), udp() or protocol()")
            raise self._site.refusal(
                f"traffic is {traffic!r}", "describe it with tcp(), udp() or protocol(), as in tcp(22)"
            )
        if not isinstance(peer, Secured | str):
            raise self._site.refusal(
                f"the peer is of type {type(peer).__name__}",
                "give one CIDR, such as a subnet's .cidr, or a SecurityGroup, Instance or ServerPool",
            )
        return [traffic, *traffic._others]


class SecurityGroup(Secured):
    """A security group for several instances or pools to share. It lets nothing in until `allow_from`.

    Args:
        restrict_egress: Let nothing out until `allow_to`, but requests to the metadata service once a
            server that needs it joins. Left out, everything may leave.
        name: Its name in the cloud. Left out, the stack's name and the ids make one.
    """

    def __init__(
        self, scope: Construct, id: str, *, restrict_egress: bool = False, name: str | None = None
    ) -> None:
        super().__init__(scope, id)
        name = checks.name(self._site, name)
        if refused := security_group_name_refusal(name):
            raise self._site.refusal(*refused)
        self._own = Firewall(self._site, name, restrict_egress=restrict_egress)

    @property
    def _firewall(self) -> Firewall:
        return self._own

    @property
    def id(self) -> str:
        return self._own.group.id

    @property
    def resource(self) -> typed.NetworkingSecgroupV2:
        """The typed `NetworkingSecgroupV2` beneath."""
        return self._own.group.as_typed(typed.NetworkingSecgroupV2)


SecurityGroupLike: TypeAlias = (
    Secured | typed.NetworkingSecgroupV2 | typed.DataOpenstackNetworkingSecgroupV2 | str
)
"""A security group, the name or id of one, or an instance or pool for that one's own group."""
