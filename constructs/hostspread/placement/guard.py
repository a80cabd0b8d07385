"""The guard's rules: whether what a plan takes down leaves enough."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from shlex import quote

from attrs import evolve, frozen

from hostspread.findings import Finding
from hostspread.placement.cohorts import Cohort, Need, Pattern, settle
from hostspread.placement.disruption import NEW, CloudChange, Disruption, PlannedServer
from hostspread.placement.peers import cohorts_of


@frozen(kw_only=True)
class Terms:
    """What the user declares beside the plan."""

    needs: Sequence[Need] = ()
    may_destroy: Sequence[Pattern] = ()

    def allows(self, *names: str) -> bool:
        return any(pattern.covers(filter(None, names)) for pattern in self.may_destroy)

    def with_optional_names(self) -> "Terms":
        return evolve(self, needs=[evolve(need, must_match=False) for need in self.needs])


@frozen(kw_only=True)
class Tally:
    """A cohort at the worst moment of an apply: everything that the plan takes down is down at once."""

    cohort: Cohort
    members: tuple[PlannedServer, ...]
    """Those that exist, less those that may be destroyed."""

    @property
    def needed(self) -> int:
        return self.cohort.needed(len(self.members))

    @property
    def left(self) -> int:
        return sum(member.up and not member.outages for member in self.members)

    @property
    def refused(self) -> bool:
        """Work on members that are down already makes nothing worse, and may be the repair."""
        harmed = any(member.outages and (member.up or member.status in _UNSURE) for member in self.members)
        return harmed and self.left < self.needed


_UNSURE = ("UNKNOWN", "MISSING")


def guard(disruption: Disruption, terms: Terms) -> list[Finding]:
    return [*outages(disruption, terms), *other_harm(disruption, terms)]


def outages(disruption: Disruption, terms: Terms) -> list[Finding]:
    """Judge how many servers are down at once. Smaller steps can cure these findings, and only these."""
    counted = tallies(disruption, terms)
    findings = [_too_few(tally) for tally in counted if tally.refused]
    told = {member.address for tally in counted if tally.refused for member in tally.members}
    for tally in counted:
        if any(member.outages and member.address not in told for member in tally.members):
            findings.append(_enough(tally))
            told.update(member.address for member in tally.members)
    going = _going(disruption, terms, [tally.cohort for tally in counted])
    rest = [server for server in disruption.servers if server.outages and server.address not in told]
    allowed = {s.address: s for s in rest if s.address in going}
    if alone := [server for server in rest if server.address not in allowed]:
        summary = f"the plan takes down {_count(alone, 'server')} that no other stands in for"
        fix = "choose a quiet time; to have this refused, pass --quorum NAME=1"
        details = _causes(alone)
        findings.append(
            Finding(rule="lone-outage", severity="warning", summary=summary, details=details, fix=fix)
        )
    if gone := list(allowed.values()):
        summary, fix = f"the plan deletes {_count(gone, 'server')}, as allowed", "nothing to do"
        findings.append(
            Finding(rule="teardown", severity="info", summary=summary, details=_causes(gone), fix=fix)
        )
    return findings


def other_harm(disruption: Disruption, terms: Terms) -> Iterator[Finding]:
    yield from _cloud_changes(disruption.servers)
    for volume in disruption.lost_volumes:
        allowed = terms.allows(volume.address, volume.name)
        flag = f"--allow-destroy {quote(volume.address)}"
        yield Finding(
            rule="data-volume-destroyed",
            severity="info" if allowed else "error",
            summary=f"a data volume is destroyed, because {volume.cause}",
            place=volume.address,
            fix="nothing to do: it is allowed" if allowed else f"undo that, or back it up and pass {flag}",
        )
    for subnet in disruption.stuck_subnets:
        yield Finding(
            rule="subnet-in-use",
            severity="error",
            summary=f"a subnet is destroyed under ports that stay, because {subnet.cause}",
            place=subnet.address,
            details=("Neutron will refuse, and the apply will hang until it times out", *subnet.users),
            fix="add the new subnet beside this one, move the ports to it, and only then remove this one",
        )
    if wiped := [server for server in disruption.servers if server.root_disk]:
        going = _going(disruption, terms, cohorts_of(disruption)) if terms.may_destroy else set()
        yield Finding(
            rule="root-disk-wiped",
            severity="info" if all(server.address in going for server in wiped) else "warning",
            summary=f"the plan wipes {_count(wiped, 'root disk')}",
            details=tuple(f"{server.address}: {server.root_disk}" for server in wiped),
            fix="copy off whatever must be kept; data on a volume of its own outlives the server",
        )


def tallies(disruption: Disruption, terms: Terms) -> list[Tally]:
    servers = {server.address: server for server in disruption.servers}
    names = {address: tuple(filter(None, (address, s.name, s.id))) for address, s in servers.items()}
    cohorts = settle(cohorts_of(disruption), terms.needs, names)
    going = _going(disruption, terms, cohorts)
    staying = {key: server for key, server in servers.items() if server.status != NEW and key not in going}
    return [Tally(cohort=c, members=tuple(staying[m] for m in c.members if m in staying)) for c in cohorts]


def _going(disruption: Disruption, terms: Terms, cohorts: Iterable[Cohort]) -> set[str]:
    """The servers whose deletion is allowed, by a name of their own or of their cohort."""
    named = {
        member
        for cohort in cohorts
        if any(pattern.names((cohort.name, *cohort.aliases)) for pattern in terms.may_destroy)
        for member in cohort.members
    }
    deleted = (server for server in disruption.servers if server.deleted)
    return {s.address for s in deleted if s.address in named or terms.allows(s.address, s.name)}


def _too_few(tally: Tally) -> Finding:
    name, spare = tally.cohort.name, sum(member.up for member in tally.members) - tally.needed
    harmed = [member for member in tally.members if member.outages]
    accept = f"accept the outage with --quorum {quote(name + '=0')}"
    if all(member.deleted for member in harmed):
        allow = f"pass --allow-destroy {quote(name)}"
        fix = f"remove fewer, or add a moved block for a rename; for a teardown, {allow}"
    elif all(member.stays_off for member in harmed):
        fix = f"stop fewer, or {accept}"
    elif spare > 0:
        fix = f"change at most {spare} at a time: `hostspread roll` applies this in steps"
    else:
        first = "add a member" if all(each.up for each in tally.members) else "bring back those that are down"
        fix = f"none can be spared: {first} first, or {accept}"
    return evolve(_enough(tally), rule="too-few-up", severity="error", fix=fix)


def _enough(tally: Tally) -> Finding:
    size = len(tally.members)
    down = [f"{member.address}: already down ({member.status})" for member in tally.members if not member.up]
    return Finding(
        rule="outage",
        severity="info" if tally.left >= tally.needed else "warning",
        summary=f"the plan leaves {tally.cohort} with {tally.left} of {size} up, and it needs {tally.needed}",
        place=str(tally.cohort),
        details=(*down, *_causes(tally.members)),
        fix="nothing to do" if tally.left >= tally.needed else "apply it: only members that are down change",
    )


def _cloud_changes(servers: Iterable[PlannedServer]) -> Iterator[Finding]:
    affected: dict[CloudChange, list[str]] = defaultdict(list)
    for server in servers:
        for change in server.cloud_changes:
            affected[change].append(server.address)
    for change, addresses in affected.items():
        lead = (
            "the cloud changed, not the code"
            if change.certain
            else "the cloud may have changed, not the code"
        )
        yield Finding(
            rule="cloud-changed",
            severity="error" if change.certain else "warning",
            summary=f"{lead}: {change.what}",
            details=tuple(addresses),
            fix=f"{change.fix}; to go ahead, pass --waive cloud-changed REASON"
            if change.certain
            else f"if so, {change.fix}",
        )


def _causes(servers: Iterable[PlannedServer]) -> tuple[str, ...]:
    return tuple(f"{server.address}: {outage}" for server in servers for outage in server.outages)


def _count(things: Sequence[object], noun: str) -> str:
    return f"{len(things)} {noun}{'s' * (len(things) != 1)}"
