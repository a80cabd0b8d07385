"""A project's servers and groups. A list takes a request for each page, never one for each server."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from os.path import commonprefix
from typing import Any, Literal

from attrs import evolve

from hostspread.cloud.api import Json, Service
from hostspread.cloud.errors import CloudError, Forbidden, NotFound
from hostspread.model.catalog import Flavor, Lookup
from hostspread.model.group import Group
from hostspread.model.intent import GROUPED, POWER_STATE, POWERED_OFF, STACK, Intent
from hostspread.model.live_server import Guest, HostState, LiveServer
from hostspread.model.project import Project
from hostspread.model.server import Server, ServerSpec
from hostspread.model.ssh_keys import holds_old_key

Verb = Literal[
    "start",
    "stop",
    "reboot",
    "unpause",
    "resume",
    "migrate live",
    "migrate",
    "confirm resize",
    "evacuate",
    "shelve",
    "offload",
    "unshelve",
    "force delete",
]
_ACTIONS: dict[Verb, Json] = {
    "start": {"os-start": None},
    "stop": {"os-stop": None},
    "reboot": {"reboot": {"type": "HARD"}},
    "unpause": {"unpause": None},
    "resume": {"resume": None},
    "migrate live": {"os-migrateLive": {"host": None, "block_migration": "auto"}},
    "migrate": {"migrate": None},
    "confirm resize": {"confirmResize": None},
    "evacuate": {"evacuate": {}},
    "shelve": {"shelve": None},
    "offload": {"shelveOffload": None},
    "unshelve": {"unshelve": None},
    "force delete": {"forceDelete": None},
}
_FEW = 3
_GUESTS: dict[int, Guest] = {0: "gone", 1: "running", 3: "paused", 4: "stopped", 6: "crashed", 7: "suspended"}
_HOSTS: dict[str, HostState] = {"UP": "up", "UNKNOWN": "silent", "DOWN": "fenced", "MAINTENANCE": "silent"}
"""Nova says MAINTENANCE of any disabled host, alive or dead. Only the list of services tells which."""


class Nova(Service):
    def project(self, *, everyone: bool = False) -> Project:
        """With `everyone`, which is for administrators, all projects as one."""
        unread: list[str] = []
        servers = self._servers(unread, everyone)
        groups: list[Group] = []
        try:
            groups.extend(self.groups(everyone=everyone))
        except CloudError as error:
            unread.append(f"the list of server groups broke off after {len(groups)}: {error}")
        members = [member for group in groups for member in group.members]
        if not unread and not servers.keys() >= set(members):  # perhaps created between the two lists
            again = self._servers(unread, everyone)
            servers |= {member: again[member] for member in members if member in again}
        return Project.of(servers.values(), groups, unread)

    def servers(self, other_project: str | None = None, *, everyone: bool = False) -> dict[str, Server]:
        """By id. It fails if the list breaks off. Only an administrator can ask for other projects'."""
        return {server.id: server for server in self._listed(other_project, everyone)}

    def some(self, servers: Sequence[Server], other_project: str | None = None) -> dict[str, Server]:
        """Those that exist, by id. Nova cannot list by ids, so many are listed by how their names begin."""
        shared = commonprefix([server.name for server in servers])  # noqa: RUF071
        stem = re.split(r"[^\w-]", shared)[0]
        listed = self._listed(other_project, False, name=f"^{stem}") if len(servers) > _FEW else ()
        found: dict[str, Server | None] = {server.id: server for server in listed}
        return {each.id: server for each in servers if (server := found.get(each.id) or self.find(each.id))}

    def find(self, server_id: str) -> Server | None:
        try:
            return parse_server(self._get(f"/servers/{server_id}")["server"], self._live_hosts)
        except NotFound:
            return None

    def act(self, server_id: str, verb: Verb) -> None:
        """Nova answers before it is done. It chooses the host for a move, so that a group's policy holds."""
        self._api.send("compute", "POST", f"/servers/{server_id}/action", _ACTIONS[verb])

    def delete(self, server_id: str) -> None:
        """It also succeeds if the server is gone. A cloud may keep it as `SOFT_DELETED`, with its ports."""
        with suppress(NotFound):
            self._api.send("compute", "DELETE", f"/servers/{server_id}")

    def attach_volume(self, server_id: str, volume_id: str) -> None:
        body = {"volumeAttachment": {"volumeId": volume_id}}
        self._api.send("compute", "POST", f"/servers/{server_id}/os-volume_attachments", body)

    def keep_volume(self, server_id: str, volume_id: str) -> None:
        """Switch off `delete_on_termination`, which Nova allows from microversion 2.85."""
        body = {"volumeAttachment": {"volumeId": volume_id, "delete_on_termination": False}}
        path = f"/servers/{server_id}/os-volume_attachments/{volume_id}"
        self._api.up_to("compute", (2, 85)).send("compute", "PUT", path, body)

    def _listed(self, other_project: str | None, everyone: bool, **filters: str) -> Iterator[Server]:
        query = {"all_tenants": True, "project_id": other_project} if other_project or everyone else {}
        live_hosts = cache(self._live_hosts)
        for record in self._api.items("compute", "/servers/detail", **query, **filters):
            server = parse_server(record, live_hosts)
            yield evolve(server, other_project=record.get("tenant_id")) if query else server

    def _servers(self, unread: list[str], everyone: bool) -> dict[str, Server]:
        servers = {}
        try:
            for server in self._listed(None, everyone):
                servers[server.id] = server
        except CloudError as error:
            if not servers:
                raise
            unread.append(f"the list of servers broke off after {len(servers)}: {error}")
        return servers

    def groups(self, *, everyone: bool = False) -> Iterator[Group]:
        """They come with no link and the page size is the operator's, so read until nothing is new."""
        seen: set[str] = set()
        while True:
            reply = self._get("/os-server-groups", offset=len(seen), all_projects=everyone or None)
            if not (fresh := [record for record in reply["server_groups"] if record["id"] not in seen]):
                return
            seen.update(record["id"] for record in fresh)
            yield from map(_group, fresh)

    def places(self) -> set[str]:
        """The names of the zones and, for an administrator, of the hosts."""
        zones = self._get("/os-availability-zone")["availabilityZoneInfo"]
        return {zone["zoneName"] for zone in zones} | {service["host"] for service in self._services()}

    def _live_hosts(self) -> set[str]:
        return {service["host"] for service in self._services() if service.get("state") == "up"}

    def _services(self) -> list[Json]:
        try:
            return list(self._get("/os-services", binary="nova-compute")["services"])
        except (Forbidden, NotFound):
            return []

    def _get(self, path: str, **query: object) -> Any:
        return self._api.get("compute", path, **query)


def parse_server(record: Mapping[str, Any], live_hosts: Callable[[], set[str]] = set) -> Server:
    """Only the id is sure to be there: a server in an unreachable cell comes with little else."""
    metadata = record.get("metadata") or {}
    addresses = [each for network in (record.get("addresses") or {}).values() for each in network]
    floating = [each["addr"] for each in addresses if each.get("OS-EXT-IPS:type") == "floating"]
    host_name, host_state = record.get("OS-EXT-SRV-ATTR:host"), _HOSTS.get(record.get("host_status", ""))
    if record.get("host_status") == "MAINTENANCE" and host_name in live_hosts():
        host_state = "disabled"
    attached = None
    if (volumes := record.get("os-extended-volumes:volumes_attached")) is not None:
        attached = {each["id"]: bool(each.get("delete_on_termination")) for each in volumes}
    live = LiveServer(
        status=record.get("status"),
        locked=bool(record.get("locked")),
        launched_at=record.get("OS-SRV-USG:launched_at") or "",
        task=record.get("OS-EXT-STS:task_state"),
        guest=_GUESTS.get(record.get("OS-EXT-STS:power_state", -1)),
        host=record.get("hostId") or None,
        host_name=host_name,
        node=record.get("OS-EXT-SRV-ATTR:hypervisor_hostname"),
        host_state=host_state,
        attached=attached,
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
        old_key=holds_old_key(metadata),
        spec=ServerSpec(
            flavor=_flavor(record.get("flavor") or {}),
            image=Lookup(id=record["image"].get("id")) if record.get("image") else None,
            stays_off=metadata.get(POWER_STATE, "").lower() in POWERED_OFF,
        ),
        live=live,
    )


def _flavor(record: Json) -> Flavor | Lookup:
    """Before microversion 2.47, a server shows only the id of its flavor. From then on, all but that."""
    if "original_name" not in record:
        return Lookup(id=record.get("id"))
    return Flavor(
        name=record["original_name"],
        vcpus=record["vcpus"],
        ram_mb=record["ram"],
        disk_gb=record["disk"],
        ephemeral_gb=record["ephemeral"],
        swap_mb=record["swap"] or 0,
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
