"""Says what an audit could not see."""

from collections.abc import Iterator, Sequence

from hostspread.findings import Finding, new_finding
from hostspread.health.rules import names
from hostspread.model.project import Project

_STATE = "run `terraform show -json > state.json`, then `hostspread audit --state state.json`"
_TEST = "test the service itself, by giving `hostspread audit` the project's folder or --ready"


def blind_spots(projects: Sequence[Project], *, sizes_known: bool) -> Iterator[Finding]:
    if not all(project.complete for project in projects):
        unseen = [server for project in projects for server in project.unseen]
        unread = dict.fromkeys(reason for project in projects for reason in project.unread)
        yield new_finding(
            "partial-audit",
            "this audit is partial: the cloud did not answer for everything",
            "run `hostspread audit` again; if it stays partial, tell the operator that a cell or a host may "
            "be unreachable",
            details=(*unread, *([f"the status or host of {names(unseen)} is unknown"] if unseen else [])),
        )
    if failed := dict.fromkeys(reason for project in projects for reason in project.unchecked):
        summary = "the audit may have missed pools, deleted members, detached volumes or an outage"
        yield new_finding("limited-view", summary, _STATE, details=failed, severity="warning")
    if any(
        each.live.host and not each.live.host_state
        for project in projects
        for each in project.servers.values()
    ):
        yield new_finding(
            "limited-view",
            "these credentials cannot see whether hosts are alive or disabled",
            f"{_TEST}, or use credentials that may read host_status",
            details=["a server on a dead host stays ACTIVE, so only a balancer or a test can tell"],
        )
    if any(project.octavia == "forbidden" for project in projects):
        yield new_finding(
            "limited-view",
            "these credentials may not see load balancers, so servers that share only one form no pool",
            "name such servers with --quorum, or ask for a role in Octavia",
            details=["a server that fails its balancer's check is counted as up here"],
        )
    if any(project.octavia == "absent" for project in projects):
        summary = "this cloud has no Octavia, so no load balancer says which servers answer"
        yield new_finding("limited-view", summary, _TEST)
    if not sizes_known:
        summary = "a deleted member is seen only while its port remains, and a deleted pool not at all"
        yield new_finding("limited-view", summary, _STATE)
