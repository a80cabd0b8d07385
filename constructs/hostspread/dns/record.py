"""A name for the addresses of a construct."""

from typing import TypeAlias

from attrs import frozen
from constructs import Construct

from hostspread.balancing.load_balancer import LoadBalancer
from hostspread.compute.instance import Instance
from hostspread.compute.member import MAIN, Member
from hostspread.compute.pool import ServerPool
from hostspread.model.dns import is_within, name_refusal
from hostspread.network.addresses import is_ipv6
from hostspread.network.endpoint import Endpoint
from hostspread.network.link import Link
from hostspread.network.virtual_ip import VirtualIP
from hostspread.provider import Component, Resource, Site, checks, expression, is_token, quote, typed

from .zone import Zone, ZoneLike, ttl, zone_of

Target: TypeAlias = LoadBalancer | VirtualIP | Instance | Member | ServerPool


class DnsRecord(Component):
    """An `A` or `AAAA` record. Addresses belong to ports, so replacing a server does not change it.

    Args:
        zone: A `DnsZone`, or the name or id of a zone that exists.
        target: A load balancer, a virtual IP, an instance, a pool's member, or a pool for all its members.
        name: Such as `"www"`, `"*.apps"`, `"@"` for the zone itself, or a whole name. A zone that is given
            by id needs the whole name, with a final dot. Left out, the record's id.
        floating: `False` for the target's address on its subnet, `True` for its floating IP. Left out, the
            floating IP if it has one.
        ttl_seconds: How long resolvers may keep it. Left out, the zone's.
            Once given, it stays when taken out.

    Attributes:
        name: The whole name, with no final dot, such as `www.example.com`.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        zone: ZoneLike,
        target: Target,
        name: str | None = None,
        floating: bool | None = None,
        ttl_seconds: int | None = None,
    ) -> None:
        super().__init__(scope, id)
        site = self._site
        found = zone_of(site, zone)
        self.name = _whole_name(site, found, site.first_path[-1] if name is None else name)
        holders, seconds = _holders(site, target), ttl(site, ttl_seconds)
        if floating is None:
            floating = any(one.has_floating_ip for one in holders)
        if checks.flag(site, "floating", floating):
            # With none to give, asking the first raises its own error.
            holders = [one for one in holders if one.has_floating_ip] or holders
        addresses = [one.source.floating_ip if floating else one.source.address for one in holders]
        self._record = None
        if not addresses:
            return
        kind = "A" if floating else _kind(holders[0].link, addresses[0])
        first = site.ledger.shared((DnsRecord, found.id, self.name.lower(), kind), lambda: site.place)
        if first != site.place:
            raise site.refusal(
                f"{self.name} already has an {kind} record, from {first}", "give one of the two another name"
            )
        arguments = {"zone_id": found.id, "name": f"{self.name}.", "type": kind, "ttl": seconds}
        self._record = Resource(self, "dns_recordset_v2", arguments | {"records": addresses})

    @property
    def resource(self) -> typed.DnsRecordsetV2:
        """The typed `DnsRecordsetV2` beneath."""
        if self._record is None:
            raise self._site.refusal("its pool is empty, so there is no record", "raise the pool's count")
        return self._record.as_typed(typed.DnsRecordsetV2)


@frozen
class _Holder:
    source: Endpoint | Member
    link: Link
    has_floating_ip: bool


def _holders(site: Site, target: Target) -> list[_Holder]:
    if isinstance(target, Endpoint):
        return [_Holder(target, target._link, target._floating is not None)]
    if isinstance(target, ServerPool):
        members = list(target.members.values())
    elif isinstance(target, Instance | Member):
        members = [target._member if isinstance(target, Instance) else target]
    else:
        raise site.refusal(
            f"target is of type {type(target).__name__}",
            "give a LoadBalancer, a VirtualIP, an Instance, a ServerPool or one of its members",
        )
    return [_Holder(one, one._parts.links[MAIN], one._floating is not None) for one in members]


def _kind(link: Link, address: str) -> str:
    if link.cidr:
        return "A" if link.cidr.version == 4 else "AAAA"
    return expression(f'({is_ipv6(quote(link.cidr_text() if link.cidr_text else address))} ? "AAAA" : "A")')


def _whole_name(site: Site, zone: Zone, name: str) -> str:
    bare = checks.text(site, "name", name).removesuffix(".")
    inside = zone.name is not None and is_within(bare, zone.name)
    if not (inside or name.endswith(".")):
        if zone.name is None:
            raise site.refusal(
                f"name {name!r} is relative, but the zone is given by id",
                "give the zone's name instead, or the record's whole name with a final dot",
            )
        bare = zone.name if name == "@" else f"{name}.{zone.name}"
    elif not inside and zone.name is not None and not is_token(zone.name + name):
        raise site.refusal(
            f"name {name!r} is outside the zone {zone.name}", f'write "www", or "www.{zone.name}."'
        )
    if not is_token(bare) and (refused := name_refusal(bare)):
        raise site.refusal(*refused)
    return bare
