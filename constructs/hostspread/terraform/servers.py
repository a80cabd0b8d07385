"""The servers of a deployment: their names, their statuses, and the pools and groups that they are in."""

from collections.abc import Iterator

from attrs import evolve

from hostspread.model.catalog import Lookup
from hostspread.model.intent import POOL, POWERED_OFF, STACK, Intent
from hostspread.model.live_server import LiveServer
from hostspread.model.server import Server, ServerChange, ServerSpec
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.groups import Groups
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import SERVER


def read_servers(index: Index, groups: Groups) -> Iterator[tuple[Resource, Server]]:
    """Each command adds more from the resource: `check` the flavor and disks, `guard` the outages."""
    hidden = _hidden_pools(index)

    def intent(values: Attributes) -> Intent | None:
        found = _intent(values)
        address = found and hidden.get((found.stack, found.pool))
        return evolve(found, stack="", pool=f"of {address}") if found and address else found

    for resource in index.of(SERVER):
        drift = index.drift.get(resource.address)
        vanished = drift if drift and drift.destroyed and not resource.before else None
        old, new, action = (vanished or resource).before, resource.latest, resource.action
        before = Server(
            address=resource.label,
            name=old.known_text("name"),
            spec=ServerSpec(flavor=named_flavor(old)),
            intent=intent(old),
            group=groups.before(old),
        )
        server = Server(
            address=resource.label,
            name=new.known_text("name"),
            id=old.known_text("id"),
            region=old.known_text("region"),
            stack=stack if isinstance(stack := new.known_mapping("metadata").get(STACK), str) else None,
            intent=intent(new),
            group=before.group if before.group and action in ("keep", "delete") else groups.joined_by(new),
            grouped=bool(before.group),
            spec=ServerSpec(stays_off=resource.after.known_text("power_state").lower() in POWERED_OFF),
            live=LiveServer(existence="missing") if vanished else _recorded(old),
            change=ServerChange(action=action, before=before if old else None),
        )
        yield resource, server


def named_flavor(values: Attributes) -> Lookup:
    return Lookup(name=values.known_text("flavor_name") or None, id=values.known_text("flavor_id") or None)


def _recorded(values: Attributes) -> LiveServer:
    """The provider records Nova's status as `power_state`, whose default is `active`."""
    if not values:
        return LiveServer(existence="planned")
    return LiveServer(status=(values.known_text("power_state") or "active").upper())


def _intent(values: Attributes) -> Intent | None:
    return Intent.from_metadata(values.known_mapping("metadata"))


def _hidden_pools(index: Index) -> dict[tuple[str, str], str]:
    """A pool whose name is sensitive on any member goes by that member's address."""
    return {
        (intent.stack, intent.pool): server.address
        for server in reversed(index.of(SERVER))
        if server.is_sensitive("metadata", POOL) or server.is_sensitive("metadata", STACK)
        for intent in filter(None, map(_intent, (server.before, server.after)))
    }
