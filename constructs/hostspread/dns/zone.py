"""A Designate zone, new or existing."""

import re
from typing import TypeAlias

from attrs import frozen
from constructs import Construct

from hostspread.model.dns import LONGEST_TTL, name_refusal
from hostspread.provider import (
    Element,
    Resource,
    ResourceComponent,
    Site,
    checks,
    expression,
    is_id,
    is_token,
    quote,
    resolved,
    typed,
)


@frozen(kw_only=True)
class Zone:
    """What a record needs to know of its zone."""

    id: str
    name: str | None
    """With no final dot. It is unknown for a zone that is given by id."""


class DnsZone(ResourceComponent):
    """A zone in Designate. For one that exists, give a `DnsRecord` its name instead.

    Args:
        name: Its domain, such as `"example.com"`. Changing it replaces the zone.
        email: Who answers for it. Left out, `hostmaster` at that domain.
        ttl_seconds: How long resolvers may keep its records. Left out, the cloud's default, often an hour.
            Once given, it stays when taken out.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        name: str,
        email: str | None = None,
        ttl_seconds: int | None = None,
    ) -> None:
        super().__init__(scope, id)
        site = self._site
        self.name = _domain(site, name)
        """Its domain, with no final dot."""
        email = f"hostmaster@{self.name}" if email is None else checks.text(site, "email", email)
        if not is_token(email) and not re.fullmatch(r"[^@\s]+@[^@\s]+", email):
            raise site.refusal(f"email {email!r} is not an address", f'write "hostmaster@{self.name}"')
        arguments = {"name": f"{self.name}.", "email": email, "ttl": ttl(site, ttl_seconds)}
        self._resource = Resource(self, "dns_zone_v2", arguments)
        self._zone = Zone(id=self.id, name=self.name)
        # A record that gives only the zone's name then finds this one, which a look-up could not yet.
        if (
            site.ledger.shared((Zone, resolved(self, name).rstrip(".").lower()), lambda: self._zone)
            is not self._zone
        ):
            raise site.refusal(
                f"the zone {self.name} is already declared or used in this stack",
                "declare it once, before its records",
            )

    @property
    def resource(self) -> typed.DnsZoneV2:
        """The typed `DnsZoneV2` beneath."""
        return self._resource.as_typed(typed.DnsZoneV2)


ZoneLike: TypeAlias = DnsZone | typed.DnsZoneV2 | typed.DataOpenstackDnsZoneV2 | str


def zone_of(site: Site, given: ZoneLike) -> Zone:
    if isinstance(given, DnsZone):
        return given._zone
    if isinstance(given, Element) and given.terraform_resource_type == "openstack_dns_zone_v2":
        return Zone(
            id=given.get_string_attribute("id"), name=_domain(site, given.get_string_attribute("name"))
        )
    checks.intact(site, "zone", given)
    if not isinstance(given, str):
        raise site.refusal(
            f"zone is of type {type(given).__name__}", "give a DnsZone, or a zone's name or id"
        )
    if is_id(site.scope, given):
        return Zone(id=given, name=None)
    name, spelled = _domain(site, given), resolved(site.scope, given).rstrip(".").lower()

    def look_up() -> Zone:
        found = Resource(site.scope, "dns_zone_v2", {"name": f"{name}."}, data=True)
        return Zone(id=found.id, name=name)

    return site.ledger.shared((Zone, spelled), look_up)


def ttl(site: Site, seconds: int | None) -> int | None:
    return None if seconds is None else checks.whole(site, "ttl_seconds", seconds, least=1, most=LONGEST_TTL)


def _domain(site: Site, name: str) -> str:
    if is_token(checks.text(site, "the zone's name", name)):
        return expression(f'trimsuffix({quote(name)}, ".")')
    if refused := name_refusal(name.removesuffix("."), of_zone=True):
        raise site.refusal(*refused)
    return name.removesuffix(".")
