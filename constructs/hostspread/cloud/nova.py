"""Reads a project's servers and groups from Nova: a request for each page, never one for each server."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from attrs import evolve

from hostspread.cloud.api import Api, Json
from hostspread.model.group import Group
from hostspread.model.intent import GROUPED, STACK, Intent
from hostspread.model.live_server import Guest, HostState, LiveServer
from hostspread.model.project import Project
from hostspread.model.server import Server

if TYPE_CHECKING:
    from openstack.connection import Connection

NEWEST_VERSION = (2, 69)
"""The newest microversion that is asked for. It lists the servers of a cell that does not answer."""

_GUESTS: dict[int, Guest] = {0: "gone", 1: "running", 3: "paused", 4: "stopped", 6: "crashed", 7: "suspended"}
_HOSTS: dict[str, HostState] = {"UP": "up", "UNKNOWN": "silent", "DOWN": "fenced", "MAINTENANCE": "silent"}
"""Nova says MAINTENANCE of any disabled host, alive or dead. Only the list of services tells which."""


class Nova:
    """The compute API of one region: the connection's own unless another is named."""

    def __init__(self, connection: "Connection", region: str | None = None) -> None:
        config = connection.config
        if region and region != config.get_region_name("compute"):
            interface = config.get_interface("compute")
            connection = type(connection)(session=connection.session, region_name=region, interface=interface)
        self.api = Api(connection, {"compute": NEWEST_VERSION})

    def project(self, *, everyone: bool = False) -> Project:
        """With `everyone`, which is for administrators, all projects as one."""
        unread: list[str] = []
        servers = self._servers(unread, everyone)
        groups = list(self.groups(unread, all_projects=everyone or None))
        members = [member for group in groups for member in group.members]
        if not unread and not servers.keys() >= set(members):  # perhaps created between the two lists
            again = self._servers(unread, everyone)
            servers |= {member: again[member] for member in members if member in again}
        return Project.of(servers.values(), groups, unread)

    def servers(self, other_project: str | None = None) -> dict[str, Server]:
        """By id. It fails if the list breaks off. Only an administrator can name another project."""
        query = {"all_tenants": True, "project_id": other_project} if other_project else {}
        records = self.api.items("compute", "/servers/detail", "servers", **query)
        live_hosts = cache(self._live_hosts)
        return {record["id"]: _server(record, live_hosts) for record in records}

    def server(self, server_id: str) -> Server:
        record = self._get(f"/servers/{server_id}")["server"]
        return _server(record, self._live_hosts)

    def find(self, server_id: str) -> Server | None:
        from keystoneauth1.exceptions import NotFound

        try:
            return self.server(server_id)
        except NotFound:
            return None

    def act(self, server_id: str, action: str, body: Json | None = None) -> None:
        """Ask for an action such as `os-stop`. Nova answers before it is done."""
        self.api.send("compute", "POST", f"/servers/{server_id}/action", {action: body})

    def _servers(self, unread: list[str], everyone: bool) -> dict[str, Server]:
        from keystoneauth1.exceptions import ClientException

        servers, live_hosts = {}, cache(self._live_hosts)
        try:
            for record in self.api.items(
                "compute", "/servers/detail", "servers", all_tenants=everyone or None
            ):
                server = _server(record, live_hosts)
                servers[server.id] = (
                    evolve(server, other_project=record.get("tenant_id")) if everyone else server
                )
        except ClientException as error:
            if not servers:
                raise
            unread.append(f"the list of servers broke off after {len(servers)}: {error}")
        return servers

    def groups(self, unread: list[str], **query: object) -> Iterator[Group]:
        from keystoneauth1.exceptions import ClientException

        seen: set[str] = set()
        try:
            # Groups come with no link and the page size is the operator's, so read until nothing is new.
            while page := self._get("/os-server-groups", offset=len(seen), **query)["server_groups"]:
                if seen.issuperset(ids := [record["id"] for record in page]):
                    break
                seen.update(ids)
                yield from map(_group, page)
        except ClientException as error:
            unread.append(f"the list of server groups broke off after {len(seen)}: {error}")

    def places(self) -> set[str]:
        """The names of the zones and, for an administrator, of the hosts."""
        zones = self._get("/os-availability-zone")["availabilityZoneInfo"]
        return {zone["zoneName"] for zone in zones} | {service["host"] for service in self._services()}

    def _live_hosts(self) -> set[str]:
        return {service["host"] for service in self._services() if service.get("state") == "up"}

    def _services(self) -> list[Json]:
        from keystoneauth1.exceptions import Forbidden, NotFound

        try:
            return list(self._get("/os-services", binary="nova-compute")["services"])
        except (Forbidden, NotFound):
            return []

    def _get(self, path: str, **query: object) -> Any:
        return self.api.get("compute", path, **query)


def project_name(connection: "Connection") -> str:
    """The name in the token, as credentials may give only an id, or no project at all."""
    return str((access := _access(connection)).project_name or access.project_id)


def roles(connection: "Connection") -> set[str]:
    return {name.lower() for name in _access(connection).role_names}


def _access(connection: "Connection") -> Any:
    return cast(Any, connection.session.auth).get_access(connection.session)


def _server(record: Mapping[str, Any], live_hosts: Callable[[], set[str]]) -> Server:
    """Only the id is sure to be there: a server in an unreachable cell comes with little else."""
    metadata = record.get("metadata") or {}
    addresses = [each for network in (record.get("addresses") or {}).values() for each in network]
    floating = [each["addr"] for each in addresses if each.get("OS-EXT-IPS:type") == "floating"]
    host_name, host_state = record.get("OS-EXT-SRV-ATTR:host"), _HOSTS.get(record.get("host_status", ""))
    if record.get("host_status") == "MAINTENANCE" and host_name in live_hosts():
        host_state = "disabled"
    volumes = record.get("os-extended-volumes:volumes_attached")
    live = LiveServer(
        status=record.get("status"),
        locked=bool(record.get("locked")),
        task=record.get("OS-EXT-STS:task_state"),
        guest=_GUESTS.get(record.get("OS-EXT-STS:power_state", -1)),
        host=record.get("hostId") or None,
        host_name=host_name,
        host_state=host_state,
        attached=None
        if volumes is None
        else {v["id"]: bool(v.get("delete_on_termination")) for v in volumes},
        ephemeral_gb=(record.get("flavor") or {}).get("ephemeral") or 0,
        zone=record.get("OS-EXT-AZ:availability_zone") or None,
        fault=(record.get("fault") or {}).get("message"),
        fixed_ips=tuple(each["addr"] for each in addresses if each["addr"] not in floating),
        floating_ips=tuple(floating),
    )
    return Server(
        address=record["id"],
        id=record["id"],
        name=record.get("name") or record["id"],
        stack=metadata.get(STACK),
        intent=Intent.from_metadata(metadata),
        grouped=GROUPED in metadata,
        live=live,
    )


def _group(record: Mapping[str, Any]) -> Group:
    """Microversion 2.64 turned `policies` into `policy` and added `rules`."""
    return Group(
        key=record["id"],
        id=record["id"],
        name=record["name"],
        policy=record.get("policy") or next(iter(record.get("policies") or ()), None),
        max_per_host=int((record.get("rules") or {}).get("max_server_per_host", 1)),
        max_is_assumed="rules" not in record,
        members=tuple(record.get("members") or ()),
    )
