"""Reads what `audit` and `repair` judge: the servers that there are, and those that there should be."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from attrs import evolve

from hostspread.cloud.cinder import Cinder, LiveVolume
from hostspread.cloud.connection import place_of
from hostspread.cloud.errors import CloudError, Forbidden, NoService
from hostspread.cloud.keystone import project_names
from hostspread.cloud.neutron import Neutron, Port
from hostspread.cloud.nova import Nova
from hostspread.cloud.octavia import Octavia
from hostspread.files import FilePath
from hostspread.findings import in_order, input_error
from hostspread.health.balancers import with_balancers
from hostspread.health.leftovers import numbered_members, with_missing_members, with_missing_volumes
from hostspread.model.backends import Balancer
from hostspread.model.project import Project, require_stack
from hostspread.model.server import Server, by_group
from hostspread.terraform.groups import Groups
from hostspread.terraform.index import Index
from hostspread.terraform.plan import read_state
from hostspread.terraform.resource_types import VOLUME_ATTACHMENT
from hostspread.terraform.servers import read_servers

if TYPE_CHECKING:
    from openstack.connection import Connection

Part = TypeVar("Part", Port, LiveVolume, Balancer)
_BALANCERS = "load balancers"


def read_projects(
    connection: "Connection",
    managed: Sequence[Server] = (),
    *,
    stack: str | None = None,
    all_projects: bool = False,
) -> list[Project]:
    if all_projects:
        projects = _every_project(connection)
    else:
        place = place_of(connection)
        here = [server for server in managed if not place.region or server.region in ("", place.region)]
        projects = {"": evolve(Nova(connection).project().with_state(here), name=place.project)}
    own = None if all_projects else connection.current_project_id
    members = [member for project in projects.values() for member in numbered_members(project)]
    ports = cache(partial(Neutron(connection).ports, own))
    if members:
        projects = _searched(projects, "ports", ports, with_missing_members)
    if any(member.live.attached for member in members):
        volumes = partial(Cinder(connection).volumes, everyone=all_projects)
        projects = _searched(projects, "volumes", volumes, with_missing_volumes)
    balancers = partial(Octavia(connection).balancers, own, ports)
    projects = _searched(projects, _BALANCERS, balancers, with_balancers)
    found = sorted(projects.values(), key=lambda project: in_order(project.name))
    return found if stack is None else of_stack(found, stack)


def servers_in_state(file: FilePath) -> list[Server]:
    return managed_servers(Index(read_state(Path(file))))


def managed_servers(index: Index) -> list[Server]:
    """The servers that Terraform has made, each with the volumes that it has attached."""
    attached: dict[str, list[str]] = defaultdict(list)
    for attachment in (each.before for each in index.of(VOLUME_ATTACHMENT) if each.before):
        attached[attachment.known_text("instance_id")].append(attachment.known_text("volume_id"))
    servers = (server for _, server in read_servers(index, Groups(index)))
    return [
        evolve(server, spec=evolve(server.spec, attachments=tuple(attached[server.id]))) for server in servers
    ]


def _every_project(connection: "Connection") -> dict[str, Project]:
    """By id. Pools are found in each alone, as two projects may use the same names."""
    try:
        whole = Nova(connection).project(everyone=True)
    except Forbidden:
        summary = "these credentials may not list the servers of other projects"
        raise input_error("--all-projects", summary, "use an administrator's, or leave it out") from None
    owned = defaultdict(list)
    for server in whole.servers.values():
        owned[_owner(server, whole)].append(server)
    names = project_names(connection)
    by_name = {names[key]: key for key in owned if key in names}  # projects of two domains may share a name
    labels = {key: name for name, key in by_name.items()}
    projects = {
        key: Project(
            name=labels.get(key) or key or "unknown",
            servers={server.id: server for server in servers},
            groups={group.key: group for group in by_group(servers)},
            unread=whole.unread,
        )
        for key, servers in owned.items()
    }
    return projects or {"": whole}


def _owner(server: Server, whole: Project) -> str:
    """A member that Nova did not list belongs to the project of the others in its group."""
    if server.other_project or not server.known_group:
        return server.other_project or ""
    return next((peer.other_project for peer in whole.members(server.known_group) if peer.other_project), "")


def _searched(
    projects: dict[str, Project],
    what: str,
    read: Callable[[], Iterable[Part]],
    search: Callable[[Project, Sequence[Part]], Project],
) -> dict[str, Project]:
    """Nova's answer is worth having even if another service gives none."""
    parts = defaultdict(list)
    try:
        for part in read():
            parts[part.project_id if part.project_id in projects else ""].append(part)
    except CloudError as error:
        return {key: _unchecked(each, what, error) for key, each in projects.items()}
    return {key: search(each, parts[key]) for key, each in projects.items()}


def _unchecked(project: Project, what: str, error: CloudError) -> Project:
    if what == _BALANCERS and isinstance(error, NoService | Forbidden):
        return evolve(project, octavia="absent" if isinstance(error, NoService) else "forbidden")
    if isinstance(error, NoService):
        return project
    return evolve(project, unchecked=(*project.unchecked, f"the list of {what} failed: {error}"))


def of_stack(projects: Sequence[Project], stack: str) -> list[Project]:
    if all(project.complete for project in projects):
        require_stack(projects, stack)
    return [project.of_stack(stack) for project in projects]
