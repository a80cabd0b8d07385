"""The rules about servers that are in no group, and perhaps should be."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from hostspread.findings import Finding, in_order, new_finding
from hostspread.health.commands import Commands
from hostspread.health.rules import by_host, names
from hostspread.model.project import Project
from hostspread.model.server import Server
from hostspread.model.siblings import family


def judge_grouping(project: Project, run: Commands) -> Iterator[Finding]:
    if project.unread:
        return
    loose = [each for each in project.servers.values() if not each.group and each.live.status != "BUILD"]
    loose = [server for server in loose if not server.live.missing]
    alike = _alike([server for server in loose if not server.grouped])
    yield from _out_of_their_group([server for server in loose if server.grouped], project, run)
    yield from _empty_groups(project, [each for some in alike for each in some if not each.stack], run)
    for servers in alike:
        for host, guests in by_host(servers).items():
            if len(guests) > 1:
                summary = f"{names(guests)} have like names, share host {host}, and are in no server group"
                fix = f"if they stand in for each other, {run.regroup()}"
                yield new_finding("shared-host", summary, fix, f"host {host}")


def _out_of_their_group(servers: Sequence[Server], project: Project, run: Commands) -> Iterator[Finding]:
    """Nova keeps no trace of a deleted group, so it is blamed only if no group that exists may be theirs."""
    if not servers:
        return
    intents = {server.intent for server in servers} - {None}
    theirs = [
        group.name
        for group in project.groups.values()
        if not group.members or any(member.intent in intents for member in project.members(group))
    ]
    if theirs:
        summary = f"{names(servers)} should be in a server group, and no group lists them"
        details = [f"they may have been created before {' or '.join(theirs)}, or without it"]
    else:
        summary, details = f"the server group of {names(servers)} was deleted", []
    fix = f"a server joins a group only when it is created: run {_replace(servers, run)}"
    yield new_finding("group-gone", f"{summary}, so no policy guards their next move", fix, details=details)


def _empty_groups(project: Project, suspects: Sequence[Server], run: Commands) -> Iterator[Finding]:
    for group in (group for group in project.groups.values() if not group.members):
        yield new_finding(
            "empty-group",
            f"{group.policy} group {group.name} has no members, so it guards nothing",
            f"if servers belong in it, run {run.roll('--replace', 'NAME')} for each; "
            f"if not, run `openstack server group delete {group.id}`",
            f"group {group.id}",
            details=[f"these have like names and no group: {names(suspects)}"] if suspects else [],
            severity="warning" if suspects else "info",
        )


def _replace(servers: Sequence[Server], run: Commands) -> str:
    ordered = sorted((server.name for server in servers), key=in_order)
    return run.roll(*(word for name in ordered for word in ("--replace", name)))


def _alike(servers: Sequence[Server]) -> list[list[Server]]:
    """Sets of servers that are in one pool, or whose names differ only in a number or a last letter."""
    sets: dict[Hashable, list[Server]] = defaultdict(list)
    for server in servers:
        sets[server.intent or family(server.name)].append(server)
    return [each for each in sets.values() if len(each) > 1]
