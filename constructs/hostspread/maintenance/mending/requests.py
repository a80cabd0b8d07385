"""What only the cloud's operator can do, written out so that the user can send it as it is."""

from hostspread.findings import Finding, new_finding
from hostspread.model.project import Project
from hostspread.model.server import Server

_AGAIN = "then run repair again"


def to_fence(server: Server, project: Project) -> Finding:
    summary = f"the host of {server.name} does not answer, and its guest may still be writing to its disks"
    ask = (
        "Please bring its host back. If you cannot, power the host off, mark it with "
        f"`openstack compute service set --down {server.live.host_name or 'HOST'} nova-compute`, "
        "and evacuate the server."
    )
    return _request(summary, server, project, ask, _AGAIN)


def to_evacuate(server: Server, project: Project) -> Finding:
    summary = f"the host of {server.name} is dead, and these credentials may not evacuate it"
    ask = f"Its host is down. Please run `openstack server evacuate {server.id}`, without naming a host."
    return _request(
        summary, server, project, ask, "or replace the server with `hostspread repair STACK_FOLDER`"
    )


def to_look_at_host(server: Server, project: Project) -> Finding:
    if server.live.host_state:
        summary = f"{server.name} {server.live.shown_status}, though its guest runs and its host is alive"
        fix = "look at the software on it, or replace it with `hostspread repair STACK_FOLDER --replace NAME`"
        return new_finding("cannot-repair", summary, fix, server.address)
    status = server.live.shown_status
    summary = f"{server.name} {status}, and these credentials cannot see whether its host is alive"
    ask = (
        "It shows as ACTIVE, and does not answer. If its host is dead, "
        "please fence it and evacuate the server."
    )
    then = (
        "if the operator says that the host is off, "
        f"you can run `hostspread repair STACK_FOLDER --fenced {server.live.host_label}`"
    )
    return _request(summary, server, project, ask, then)


def to_migrate(server: Server, project: Project, reason: str) -> Finding:
    ask = "Please migrate it to another host. Let the scheduler choose, so that its group's policy holds."
    return _request(f"{server.name} should move: {reason}", server, project, ask, _AGAIN)


def _request(summary: str, server: Server, project: Project, ask: str, then: str) -> Finding:
    host = server.live.host_name or f"the host with hostId {server.live.host}"
    lines = f"> This is about server {server.id} of project {project.name}, on {host}.", f"> {ask}"
    fix = f"send the lines that start with > to the cloud's operator; {then}"
    return new_finding("needs-operator", summary, fix, server.address, lines)
