"""Security groups, described by who may talk to whom."""

from typing import Literal

from constructs import Construct

from hostspread.provider import (
    Component,
    Element,
    Resource,
    Site,
    checks,
    expression,
    quote,
    resolved,
)

from .addresses import is_ipv6, read_cidr
from .rules import DEFAULT_EGRESS, Rule, RuleSet
from .traffic import Traffic

Direction = Literal["ingress", "egress"]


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
        for rule in () if restrict_egress else DEFAULT_EGRESS:
            self._add(rule, f"anywhere-{rule.ethertype.lower()}")

    def allow_group(self, direction: Direction, peer: "Firewall", traffic: Traffic) -> None:
        # The peer's first name, so that renaming the peer leaves this rule where it is.
        foreign = () if peer.site.ledger is self.site.ledger else (peer.site.ledger.stack_name,)
        name = "_".join([*foreign, *peer.site.first_path])
        for ethertype in ("IPv4", "IPv6"):
            rule = _rule(direction, traffic, ethertype, group_id=peer.group.id)
            self._add(rule, f"{name}-{ethertype.lower()}")

    def allow_cidr(self, direction: Direction, text: str, traffic: Traffic) -> None:
        if cidr := read_cidr(self.site, "peer", text):
            rule = _rule(direction, traffic, f"IPv{cidr.version}", prefix=str(cidr))
            self._add(rule, str(cidr) if cidr.prefixlen else f"anywhere-ipv{cidr.version}")
            return
        # Equal tokens differ as strings, so the expression stands for them.
        spelled = resolved(self.site.scope, text)
        first = self.site.ledger.shared(("peer", spelled), lambda: text)
        ethertype = self.site.ledger.shared(
            ("ethertype", spelled), lambda: expression(f'({is_ipv6(quote(first))} ? "IPv6" : "IPv4")')
        )
        self._add(_rule(direction, traffic, ethertype, prefix=first), spelled.strip("${}"))

    def _add(self, rule: Rule, peer: str) -> None:
        plain = rule.normalised()
        ports = dict.fromkeys(str(port) for port in (plain.port_range_min, plain.port_range_max) if port)
        words = [plain.protocol or "all", *ports, "from" if rule.direction == "ingress" else "to", peer]
        self._rules.add(self.site.scope, rule, part="-".join(words))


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


class Protected(Component):
    """A construct behind a security group: the group itself, an instance or a pool."""

    @property
    def _firewall(self) -> Firewall:
        raise NotImplementedError

    def allow_from(self, peer: "Protected | str", traffic: Traffic) -> None:
        """Let traffic in. Asking twice is harmless.

        Args:
            peer: A CIDR, or a security group, instance or pool, this one included. If that peer restricts
                its egress, it gets the matching rule.
            traffic: Such as `tcp(22)`.
        """
        self._check(peer, traffic)
        if isinstance(peer, Protected):
            self._firewall.allow_group("ingress", peer._firewall, traffic)
            if peer._firewall.restrict_egress:
                peer._firewall.allow_group("egress", self._firewall, traffic)
        else:
            self._firewall.allow_cidr("ingress", peer, traffic)

    def allow_to(self, peer: "Protected | str", traffic: Traffic) -> None:
        """Let traffic out to a CIDR, or through to another construct as its `allow_from` would.

        A CIDR needs this only with `restrict_egress`.
        """
        self._check(peer, traffic)
        if isinstance(peer, Protected):
            peer.allow_from(self, traffic)
        else:
            self._firewall.allow_cidr("egress", peer, traffic)

    def _check(self, peer: object, traffic: object) -> None:
        if not isinstance(traffic, Traffic):
            raise self._site.refusal(
                f"traffic is {traffic!r}", "describe it with tcp(), udp() or protocol(), as in tcp(22)"
            )
        if not isinstance(peer, Protected | str):
            raise self._site.refusal(
                f"the peer is of type {type(peer).__name__}",
                "give one CIDR, such as a subnet's .cidr, or a SecurityGroup, Instance or ServerPool",
            )


class SecurityGroup(Protected):
    """A security group for several instances or pools to share. It lets nothing in until `allow_from`.

    Args:
        restrict_egress: Let nothing out until `allow_to`. Left out, everything may leave.
        name: Its name in the cloud. Left out, the stack's name and the ids make one.
    """

    def __init__(
        self, scope: Construct, id: str, *, restrict_egress: bool = False, name: str | None = None
    ) -> None:
        super().__init__(scope, id)
        self._own = Firewall(self._site, checks.name(self._site, name), restrict_egress=restrict_egress)

    @property
    def _firewall(self) -> Firewall:
        return self._own

    @property
    def id(self) -> str:
        return self._own.group.id

    @property
    def resource(self) -> Element:
        """The typed `NetworkingSecgroupV2` beneath."""
        return self._own.group.element
