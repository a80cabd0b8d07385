"""Reads a project's servers and groups from Nova: a request for each page, never one for each server."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast

from hostspread.cloud.api import Api
from hostspread.findings import input_error
from hostspread.placement.census import UNKNOWN, Census, LiveGroup, LiveServer
from hostspread.placement.disruption import MISSING, Disruption
from hostspread.placement.intent import GROUPED, STACK, Intent

if TYPE_CHECKING:
    from openstack.connection import Connection

NEWEST_VERSION = (2, 69)
"""The newest microversion that is asked for. It lists the servers of a cell that does not answer."""

_GOING_DOWN = {"deleting": "DELETING", "soft-deleting": "DELETING", "powering-off": "STOPPING"}


class Nova:
    """The compute API of one region: the connection's own unless another is named."""

    def __init__(self, connection: "Connection", region: str | None = None) -> None:
        config = connection.config
        if region and region != config.get_region_name("compute"):
            interface = config.get_interface("compute")
            connection = type(connection)(session=connection.session, region_name=region, interface=interface)
        self._api = Api(connection, {"compute": NEWEST_VERSION})

    def census(self) -> Census:
        gaps: list[str] = []
        servers = self._servers(gaps)
        groups = {group.id: group for group in self.groups(gaps)}
        members = [member for group in groups.values() for member in group.members]
        if not gaps and not servers.keys() >= set(members):  # perhaps created between the two lists
            again = self._servers(gaps)
            servers |= {member: again[member] for member in members if member in again}
        unseen = {each: LiveServer(id=each, name=each, status=UNKNOWN) for each in members}
        return Census(servers=unseen | servers, groups=groups, gaps=tuple(gaps))

    def server(self, server_id: str) -> LiveServer:
        return _server(self._get(f"/servers/{server_id}")["server"])

    def _servers(self, gaps: list[str]) -> dict[str, LiveServer]:
        from keystoneauth1.exceptions import ClientException

        servers = {}
        try:
            for record in self._api.items("compute", "/servers/detail", "servers"):
                servers[record["id"]] = _server(record)
        except ClientException as error:
            if not servers:
                raise
            gaps.append(f"the list of servers broke off after {len(servers)}: {error}")
        return servers

    def groups(self, gaps: list[str], **query: object) -> Iterator[LiveGroup]:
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
            gaps.append(f"the list of server groups broke off after {len(seen)}: {error}")

    def _get(self, path: str, **query: object) -> Any:
        return self._api.get("compute", path, **query)


def project_name(connection: "Connection") -> str:
    """The name in the token, as credentials may give only an id, or no project at all."""
    access = cast(Any, connection.session.auth).get_access(connection.session)
    return str(access.project_name or access.project_id)


def with_statuses(disruption: Disruption, connection: "Connection") -> Disruption:
    """Ask each region that a plan has servers in which of them are up."""
    expected = [server for server in disruption.servers if server.id and server.status != MISSING]
    census = Census()
    for region in sorted({server.region for server in expected}):
        census |= Nova(connection, region).census()
    if census.gaps:
        raise input_error(None, census.gaps[0], "try again when the cloud is well", rule="cloud-error")
    if expected and not any(server.id in census.servers for server in expected):
        summary = "these credentials see none of the plan's servers"
        fix = "use credentials for the project that Terraform deploys to, or make a fresh plan"
        raise input_error(None, summary, fix, rule="wrong-project")
    return disruption.seen_in(census)


def _server(record: Mapping[str, Any]) -> LiveServer:
    """Only the id is sure to be there: a server in an unreachable cell comes with little else."""
    metadata = record.get("metadata") or {}
    addresses = [each for network in (record.get("addresses") or {}).values() for each in network]
    floating = [each["addr"] for each in addresses if each.get("OS-EXT-IPS:type") == "floating"]
    return LiveServer(
        id=record["id"],
        name=record.get("name") or record["id"],
        status=_status(record),
        host=record.get("hostId") or None,
        host_name=record.get("OS-EXT-SRV-ATTR:host"),
        zone=record.get("OS-EXT-AZ:availability_zone") or None,
        stack=metadata.get(STACK),
        intent=Intent.from_metadata(metadata),
        grouped=GROUPED in metadata,
        fault=(record.get("fault") or {}).get("message"),
        fixed_ips=tuple(each["addr"] for each in addresses if each["addr"] not in floating),
        floating_ips=tuple(floating),
    )


def _status(record: Mapping[str, Any]) -> str:
    status: str = record.get("status") or UNKNOWN
    if status != "ACTIVE":
        return status
    if record.get("host_status") == "DOWN":
        return "HOST_DOWN"
    if record.get("host_status") == UNKNOWN:
        return UNKNOWN
    return _GOING_DOWN.get(record.get("OS-EXT-STS:task_state") or "", status)


def _group(record: Mapping[str, Any]) -> LiveGroup:
    """Microversion 2.64 turned `policies` into `policy` and added `rules`."""
    return LiveGroup(
        id=record["id"],
        name=record["name"],
        policy=record.get("policy") or next(iter(record.get("policies") or ()), "none"),
        max_server_per_host=int(record["rules"].get("max_server_per_host", 1)) if "rules" in record else None,
        members=tuple(record.get("members") or ()),
    )
