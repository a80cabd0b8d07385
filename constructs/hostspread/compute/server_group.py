"""A Nova server group."""

from functools import cached_property
from typing import Literal, TypeAlias, get_args

from constructs import Construct

from hostspread.provider import (
    Resource,
    ResourceComponent,
    Site,
    checks,
    growing_list,
    id_of,
    is_token,
    output,
    region_of,
    resolved,
    typed,
)

from .ordering import CreationOrder

Policy = Literal["anti-affinity", "soft-anti-affinity", "affinity", "soft-affinity"]


class Membership:
    """The servers that join one group, new or existing."""

    def __init__(
        self,
        site: Site,
        group: Resource | str,
        *,
        policy: Policy | None,
        at_once: int | None,
        region: str | None,
    ) -> None:
        self._group = group
        self.servers: list[Resource] = []
        self.server_ids: list[str] = []
        """For the group's own stack."""
        self._site, self._policy, self._region = site, policy, region
        self._place = f"group {site.place}"
        self._order = CreationOrder(policy, at_once)
        self._zone: str | None = None
        self._checked: set[Site] = set()

    def id_for(self, user: Site) -> str:
        return self._group if isinstance(self._group, str) else self._group.id_for(user)

    def admit(self, site: Site, zone: str | None) -> None:
        """Refuse a member that could never boot."""
        if self._policy == "affinity" and zone and not is_token(zone):
            self._zone = self._zone or zone
            if zone != self._zone:
                raise site.refusal(
                    f"{self._place} needs one host for members in zones {self._zone} and {zone}",
                    "hard affinity cannot span zones: use one zone, or the policy 'soft-affinity'",
                )
        if self._region and site not in self._checked:
            self._checked.add(site)
            self._check_region(site, self._region)

    def _check_region(self, site: Site, wanted: str) -> None:
        actual = region_of(site.scope)
        fix = f"give the stack region={wanted!r}, or leave the group's region out"
        if actual is None:
            summary = f"{self._place} is in region {wanted}, but its servers go wherever the credentials say"
            site.warn("region-unstated", summary, fix)
        elif actual != wanted and not is_token(actual + wanted):
            raise site.refusal(f"{self._place} is in region {wanted}, but this stack is in {actual}", fix)

    def join(self, server: Resource, zone: str | None) -> None:
        self._order.join(server, zone)
        if server.site.ledger is self._site.ledger:  # listing another stack's would make the two a cycle
            self.servers.append(server)
            self.server_ids.append(server.raw("id"))


class ServerGroup(ResourceComponent):
    """Tells Nova to keep servers apart or together, and has Terraform create them in turn so that it can.

    It adds the outputs `<id>_id`, `<id>_name`, `<id>_members` and `<id>_region`. Changing any argument but
    `create_at_once` replaces the group, and with it every member.

    Args:
        policy: `anti-affinity` (each on its own host) and `affinity` (all on one) fail a server that does
            not fit. `soft-anti-affinity` and `soft-affinity` only prefer, and guarantee nothing.
        max_server_per_host: For `anti-affinity`, how many members may share a host. Left out, one.
        create_at_once: How many members of a zone Terraform may create together, or `None` for no limit.
            More than one is faster, and lets members race for a host.
        region: Left out, the stack's region.
        name: Its name in the cloud. Left out, the stack's name and the ids make one.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        policy: Policy,
        max_server_per_host: int | None = None,
        create_at_once: int | None = 1,
        region: str | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(scope, id)
        site = self._site
        checks.intact(site, "policy", policy)
        known = None if is_token(policy) else checks.choice(site, "policy", policy, get_args(Policy))
        rules = None
        if max_server_per_host is not None:
            rules = {
                "max_server_per_host": checks.whole(site, "max_server_per_host", max_server_per_host, least=1)
            }
            if known not in ("anti-affinity", None):
                raise site.refusal(
                    f"max_server_per_host is {max_server_per_host}, but the policy {policy!r} takes no cap",
                    "leave it out, or use 'anti-affinity', the one policy that does",
                )
        if create_at_once is not None:
            checks.whole(site, "create_at_once", create_at_once, least=1)
        if region is not None:
            checks.text(site, "region", region)

        arguments = {"name": checks.name(site, name), "policies": [policy], "rules": rules, "region": region}
        self._resource = Resource(self, "compute_servergroup_v2", arguments)
        self._membership = Membership(
            site, self._resource, policy=known, at_once=create_at_once, region=region
        )
        # A server that is given only the group's id joins the same chains.
        site.ledger.shared((Membership, self._resource.raw("id")), lambda: self._membership)
        output(self, "members", self._membership.server_ids)
        for attribute in ("id", "name", "region"):
            output(self, attribute, self._resource.raw(attribute))

    @cached_property
    def members(self) -> list[str]:
        """The ids of its servers in this stack. The group's own attribute is read before they exist."""
        return growing_list(lambda: [server.id for server in self._membership.servers])

    @property
    def name(self) -> str:
        return self._resource.ref("name")

    @property
    def region(self) -> str:
        return self._resource.ref("region")

    @property
    def resource(self) -> typed.ComputeServergroupV2:
        """The typed `ComputeServergroupV2` beneath."""
        return self._resource.as_typed(typed.ComputeServergroupV2)


ServerGroupLike: TypeAlias = ServerGroup | typed.ComputeServergroupV2 | str
"""A server group, or the name or id of one."""


def membership_of(site: Site, group: ServerGroupLike) -> Membership:
    """Members of an existing group are created in turn too, across everything in the stack that names it."""
    if isinstance(group, ServerGroup):
        return group._membership

    checks.intact(site, "server_group", group)

    def existing() -> Membership:
        id = id_of(site, "server group", group)
        return Membership(site, id, policy=None, at_once=1, region=None)

    key = resolved(site.scope, group if isinstance(group, str) else id_of(site, "server group", group))
    return site.ledger.shared((Membership, key), existing)
