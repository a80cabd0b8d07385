"""The networks that a project sees, and its ports, which outlive their servers."""

from collections.abc import Collection
from contextlib import suppress
from urllib.parse import quote

from attrs import frozen

from hostspread.cloud.api import Json, Service
from hostspread.cloud.errors import NotFound

_SERVICE = "network"
_IN_ONE_URL = 50
_PORT_FIELDS = ["id", "name", "description", "device_id", "device_owner", "project_id", "tags", "fixed_ips"]


@frozen(kw_only=True)
class Port:
    id: str
    name: str
    project_id: str = ""
    server_id: str = ""
    """Empty if nothing holds it."""
    owner: str = ""
    description: str = ""
    tags: frozenset[str] = frozenset()
    addresses: tuple[tuple[str, str], ...] = ()
    """Each is a subnet's id, and an address in it."""


@frozen(kw_only=True)
class LiveNetwork:
    id: str
    name: str
    external: bool = False
    shared: bool = False
    is_default: bool = False
    has_subnets: bool = True
    secured: bool = True
    """Whether its ports can have security groups."""


class Neutron(Service):
    def networks(self) -> list[LiveNetwork]:
        return [
            LiveNetwork(
                id=each["id"],
                name=each["name"],
                external=each.get("router:external", False),
                shared=each.get("shared", False),
                is_default=bool(each.get("is_default")),
                has_subnets=bool(each["subnets"]),
                secured=each.get("port_security_enabled", True),
            )
            for each in self._api.items(_SERVICE, "/networks", "networks")
        ]

    def ports(self, project_id: str | None) -> list[Port]:
        """Those that a server has or could have. With no project, all that the credentials see."""
        records = self._api.items(_SERVICE, "/ports", "ports", fields=_PORT_FIELDS, project_id=project_id)
        return [_port(each) for each in records if each["device_owner"].partition(":")[0] in ("", "compute")]

    def ports_of(self, server_ids: Collection[str]) -> list[Port]:
        return self._matching("device_id", sorted(server_ids))

    def ports_with_ids(self, port_ids: Collection[str]) -> list[Port]:
        return self._matching("id", sorted(port_ids))

    def _matching(self, field: str, values: list[str]) -> list[Port]:
        queries = (
            {field: values[start : start + _IN_ONE_URL]} for start in range(0, len(values), _IN_ONE_URL)
        )
        lists = (
            self._api.items(_SERVICE, "/ports", "ports", fields=_PORT_FIELDS, **each) for each in queries
        )
        return [_port(record) for records in lists for record in records]

    def tag(self, port_id: str, tag: str) -> None:
        """It also succeeds if the port has that tag."""
        self._api.send(_SERVICE, "PUT", f"/ports/{port_id}/tags/{quote(tag, safe='')}")

    def untag(self, port_id: str, tag: str) -> None:
        """It also succeeds if the tag or the port is gone."""
        with suppress(NotFound):
            self._api.send(_SERVICE, "DELETE", f"/ports/{port_id}/tags/{quote(tag, safe='')}")

    def set_holder(self, port: Port, *, held: bool) -> None:
        """Nova deletes the ports that it made along with their server, but finds them by its id alone."""
        holder = {"device_id": port.server_id if held else "", "device_owner": port.owner if held else ""}
        self._api.send(_SERVICE, "PUT", f"/ports/{port.id}", {"port": holder})


def _port(record: Json) -> Port:
    return Port(
        id=record["id"],
        name=record["name"],
        project_id=record["project_id"],
        server_id=record["device_id"],
        owner=record["device_owner"],
        description=record.get("description") or "",
        tags=frozenset(record.get("tags") or ()),
        addresses=tuple((each["subnet_id"], each["ip_address"]) for each in record["fixed_ips"]),
    )
