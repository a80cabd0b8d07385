"""The guard's rules about data, and about what holds servers."""

from collections.abc import Iterator, Sequence, Set
from shlex import quote

from hostspread.findings import Finding, counted, new_finding
from hostspread.impact.disruption import Change, Disruption
from hostspread.impact.options import GuardOptions
from hostspread.impact.reading.causes import destruction
from hostspread.impact.reading.resource_kinds import HOLDERS
from hostspread.impact.reading.storage import wiped_local_disks
from hostspread.model.group import Group
from hostspread.terraform.resource_types import IMAGE, VOLUME_ATTACHMENT


def losses(disruption: Disruption, options: GuardOptions) -> Iterator[Finding]:
    yield from (_lost_data("data-volume-destroyed", each, options) for each in disruption.lost_volumes)
    for holder in disruption.plan.of(*HOLDERS):
        # An image that was uploaded from a file or URL is only a copy, and its servers do not need it.
        source = holder.before.get("image_source_url") or holder.before.get("local_file_path")
        if holder.destroyed and not (holder.type == IMAGE and source):
            yield _lost_data("data-destroyed", destruction(holder, HOLDERS[holder.type]), options)
    deployment = disruption.plan.deployment
    for kept in deployment.resources:
        if kept.action == "delete" and kept.address in deployment.gate.retained:
            yield _lost_data(
                "data-destroyed", destruction(kept, "a resource that Heat would retain"), options
            )
    for group in disruption.lost_groups:
        yield from _lost_group(group, disruption, options)


def wiped_disks(disruption: Disruption, going: Set[str]) -> Iterator[Finding]:
    """`going` holds the servers whose deletion is allowed."""
    fix = "copy off whatever must be kept; data on a volume of its own outlives the server"
    roots = [(each.address, each.change.root_disk) for each in disruption.servers if each.change.root_disk]
    if roots:
        summary = f"the plan wipes {counted(len(roots), 'root disk')}"
        yield _about("root-disk-wiped", summary, fix, roots, going)
    if disks := list(wiped_local_disks(disruption.plan, disruption.servers)):
        summary = f"the plan wipes {counted(len(disks), 'ephemeral disk')}"
        yield _about("local-disk-wiped", summary, fix, disks, going)


def unplugged_disks(disruption: Disruption, going: Set[str]) -> Iterator[Finding]:
    """Terraform detaches a volume before it touches the server, even with `stop_before_destroy`."""
    running = {each.address for each in disruption.servers if each.live.up or each.live.guest == "running"}
    disks = []
    for attachment in disruption.plan.of(VOLUME_ATTACHMENT):
        server = disruption.plan.by_id.get(attachment.before.known_text("instance_id"))
        if attachment.destroyed and server and server.label in running:
            disks.append((server.label, f"{attachment.label} goes"))
    if disks:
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


def _lost_group(group: Group, disruption: Disruption, options: GuardOptions) -> Iterator[Finding]:
    """Nova lets a group go while it has members, and no server can join one after it is created."""
    servers, change = disruption.servers, destruction(disruption.plan.at(group.key), "a server group")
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
