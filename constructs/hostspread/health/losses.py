"""`--lose`: what pools would have left without some hosts or zones."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from attrs import frozen

from hostspread.findings import Finding, in_order, input_error, new_finding, suggest
from hostspread.health.audited import AuditedPool
from hostspread.health.commands import Commands
from hostspread.health.rules import by_host, names
from hostspread.model.project import Project
from hostspread.model.server import Server


@frozen
class Lost:
    names: tuple[str, ...] = ()
    """Of zones, and of hosts as the map labels them."""

    def __bool__(self) -> bool:
        return bool(self.names)

    def __str__(self) -> str:
        return " and ".join(self.names)

    def takes(self, server: Server) -> bool:
        return bool(server.live.host) and (
            server.live.host_label in self.names or server.live.zone in self.names
        )


def find_places(
    flag: str, given: Iterable[str], projects: Sequence[Project], others: Callable[[], set[str]] = set
) -> Lost:
    """Refuse a mistyped name, which would pass. `others` gives places that may hold none of these servers.

    An administrator can also use the label that a tenant's map shows.
    """
    labels: dict[str | None, str] = {}
    for server in (each for project in projects for each in project.servers.values() if each.live.host):
        labels |= dict.fromkeys(
            (server.live.host, (server.live.host or "")[:8], server.live.host_name), server.live.host_label
        )
        if zone := server.live.zone:
            labels[zone] = zone
    found = []
    for name in given:
        if name not in labels and name not in others():
            known = sorted({*labels.values(), *others()}, key=in_order)
            raise input_error(flag, f"these credentials see no host or zone {name!r}", suggest(name, known))
        found.append(labels.get(name, name))
    return Lost(tuple(dict.fromkeys(found)))


def judge_loss(
    project: Project, pools: Sequence[AuditedPool], lost: Lost, run: Commands
) -> Iterator[Finding]:
    taken = {key: server for key, server in project.servers.items() if lost.takes(server)}
    for pool in pools:
        members = [taken[key] for key in pool.members if key in taken]
        if members and pool.after_loss and not pool.after_loss.survives:
            place = f"{pool.kind} {pool.name}"
            yield new_finding(
                "loss-breaks-pool",
                f"losing {lost} leaves {place} with {pool.after_loss.left}, and its quorum is {pool.needed}",
                _way_out(members, lost, run),
                place,
                details=[f"it takes {names(members)}"],
            )
    pooled = {key for pool in pools for key in pool.members}
    if alone := [server for key, server in taken.items() if key not in pooled and server.live.up]:
        summary = f"losing {lost} takes down servers that have no replica: {names(alone)}"
        yield new_finding("loss-takes-servers", summary, _way_out(alone, lost, run))


def _way_out(servers: Sequence[Server], lost: Lost, run: Commands) -> str:
    if hosts := [word for host in by_host(servers) if host in lost.names for word in ("--drain", host)]:
        return f"first run {run.repair(*hosts)}"
    return f"add members in other zones, and run {run.roll()}"
