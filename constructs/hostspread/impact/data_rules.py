"""The guard's rules about data, and about what holds servers."""

from collections.abc import Iterator, Sequence, Set
from shlex import quote

from hostspread.findings import Finding, counted, new_finding
from hostspread.impact.disruption import Change, Disruption, LostGroup
from hostspread.impact.options import GuardOptions
from hostspread.model.server import Server


def losses(disruption: Disruption, options: GuardOptions) -> Iterator[Finding]:
    yield from (_lost_data("data-volume-destroyed", each, options) for each in disruption.lost_volumes)
    yield from (_lost_data("data-destroyed", each, options) for each in disruption.lost_holders)
    for group in disruption.lost_groups:
        yield from _lost_group(group, disruption.servers, options)


def wiped_disks(disruption: Disruption, going: Set[str]) -> Iterator[Finding]:
    """`going` holds the servers whose deletion is allowed."""
    fix = "copy off whatever must be kept; data on a volume of its own outlives the server"
    if roots := [
        (server.address, server.change.root_disk) for server in disruption.servers if server.change.root_disk
    ]:
        yield _about(
            "root-disk-wiped", f"the plan wipes {counted(len(roots), 'root disk')}", fix, roots, going
        )
    if disks := disruption.wiped_local_disks:
        summary = f"the plan wipes {counted(len(disks), 'ephemeral disk')}"
        yield _about("local-disk-wiped", summary, fix, disks, going)


def unplugged_disks(disruption: Disruption, going: Set[str]) -> Iterator[Finding]:
    running = {
        server.address for server in disruption.servers if server.live.up or server.live.guest == "running"
    }
    if disks := [(server, f"{part} goes") for server, part in disruption.unplugged if server in running]:
        summary = f"a plain apply unplugs {counted(len(disks), 'volume')} while the server is running"
        fix = "use `hostspread roll`, which shuts each server down first; or unmount them yourself"
        yield _about("disk-unplugged", summary, fix, disks, going)


def _about(rule: str, summary: str, fix: str, disks: Sequence[tuple[str, str]], going: Set[str]) -> Finding:
    allowed = all(server in going for server, _ in disks)
    return new_finding(rule, summary, fix, None, map(": ".join, disks), "info" if allowed else "warning")


def _lost_data(rule: str, lost: Change, options: GuardOptions) -> Finding:
    fix, severity = options.verdict(lost.address, lost.names, "undo that, or back it up and")
    if lost.protected and not any(each.text in lost.names for each in options.may_destroy):
        fix = f"undo that; only its whole address lets it go: --allow-destroy {quote(lost.address)}"
        severity = "error"
    return new_finding(rule, lost.summary, fix, lost.address, severity=severity)


def _lost_group(lost: LostGroup, servers: Sequence[Server], options: GuardOptions) -> Iterator[Finding]:
    """Nova lets a group go while it has members, and no server can join one after it is created."""
    group, change = lost.group, lost.change
    members = [each for each in servers if each.now.group_key == group.key and not each.live.missing]
    staying = [member.address for member in members if member.change.action == "keep"]
    known = {server.id for server in servers}
    staying += [f"server {key}" for key in group.members if key not in known]
    if staying:
        advice = "add a second group, roll the members into it, and only then remove this one; or"
        fix, severity = options.verdict(change.address, change.names, advice)
        summary = f"{change.what} under {counted(len(staying), 'running member')}, because {change.cause}"
        details = ("they would be in no group, and Nova could then move them onto any host", *staying)
        yield new_finding("group-destroyed", summary, fix, change.address, details, severity)
