"""The networks that a project sees, and its ports, which outlive their servers."""

from collections.abc import Collection
from contextlib import suppress
from urllib.parse import quote

from attrs import frozen

from hostspread.cloud.api import Service
from hostspread.cloud.errors import NotFound
from hostspread.cloud.records import Record, sent_as

_SERVICE = "network"
_IN_ONE_URL = 50
_PORT_FIELDS = ["id", "name", "description", "device_id", "device_owner", "project_id", "tags", "fixed_ips"]


@frozen(kw_only=True)
class FixedIp:
    subnet_id: str
    ip_address: str


@frozen(kw_only=True)
class AddressPair:
    ip_address: str
    mac_address: str = ""


@frozen(kw_only=True)
class Port(Record):
    server_id: str = sent_as("device_id", default="")
    """Of the server, router or load balancer that holds it. Empty if nothing does."""
    owner: str = sent_as("device_owner", default="")
    tags: frozenset[str] = frozenset()
    fixed_ips: tuple[FixedIp, ...] = ()
    # To keep its lists small, `Neutron` does not ask for the rest.
    network_id: str = ""
    mac_address: str = ""
    security_groups: tuple[str, ...] = ()
    allowed_address_pairs: tuple[AddressPair, ...] = ()
    has_dhcp_options: bool = sent_as("extra_dhcp_opts", default=False)


@frozen(kw_only=True)
class LiveNetwork(Record):
    external: bool = sent_as("router:external", default=False)
    shared: bool = False
    is_default: bool = False
    has_subnets: bool = sent_as("subnets", default=True)
    secured: bool = sent_as("port_security_enabled", default=True)
    """Whether its ports can have security groups."""
    admin_state_up: bool = True
    dns_domain: str = ""


class Neutron(Service):
    def networks(self) -> list[LiveNetwork]:
        return list(self._api.records(LiveNetwork, _SERVICE, "/networks"))

    def ports(self, project_id: str | None) -> list[Port]:
        """Those that a server has or could have. With no project, all that the credentials see."""
        ports = self._api.records(Port, _SERVICE, "/ports", fields=_PORT_FIELDS, project_id=project_id)
        return [each for each in ports if each.owner.partition(":")[0] in ("", "compute")]

    def ports_of(self, server_ids: Collection[str]) -> list[Port]:
        return self._matching("device_id", sorted(server_ids))

    def ports_with_ids(self, port_ids: Collection[str]) -> list[Port]:
        return self._matching("id", sorted(port_ids))

    def _matching(self, field: str, values: list[str]) -> list[Port]:
        ports: list[Port] = []
        for start in range(0, len(values), _IN_ONE_URL):
            query = {field: values[start : start + _IN_ONE_URL]}
            ports += self._api.records(Port, _SERVICE, "/ports", fields=_PORT_FIELDS, **query)
        return ports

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
