"""Proves by counting that no placement exists, and says what is short."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import and_, ge, or_

from hostspread.findings import Finding, counted, listed, new_finding
from hostspread.placement.creation_order import bits
from hostspread.placement.scheduler.filters import UNITS
from hostspread.placement.scheduler.problem import Problem, Request, Shape, Team


def without_hosts(problem: Problem) -> Iterator[Finding]:
    for request in _placed(problem):
        if not request.shape.hosts:
            fix = "relax the last rule of the trail, or add a host that meets it"
            yield _error("no-host", "no host qualifies for this server", fix, problem, [request])


def of_groups(problem: Problem) -> Iterator[Finding]:
    teams: dict[Team, list[Request]] = defaultdict(list)
    for request in _placed(problem):
        if request.hard_team and request.shape.hosts:
            teams[request.hard_team].append(request)
    for team, members in teams.items():
        yield from _apart(problem, team, members) if team.apart else _together(problem, team, members)


def of_capacity(problem: Problem) -> Finding | None:
    """Only the first shortage, as the others tend to be the same one again."""
    for mask, within in _confined(_placed(problem)):
        hosts, shapes = list(bits(mask)), Counter(request.shape.demand for request in within)
        fix = "use fewer or smaller servers, allow them more hosts, or add capacity"
        for column, name in enumerate(problem.classes):
            wanted = sum(demand[column] * count for demand, count in shapes.items())
            if wanted > (free := sum(problem.free[host][column] for host in hosts)):
                summary = (
                    f"{counted(len(within), 'server')} need {wanted} {UNITS.get(name, name)},"
                    f" but {free} are free on the {counted(len(hosts), 'host')} that qualify"
                )
                return _error("too-little-capacity", summary, fix, problem, within)
        for demand in filter(any, shapes):
            large = [each for each in within if all(map(ge, each.shape.demand, demand))]
            slots = sum(problem.slots(host, demand) for host in hosts)
            if len(large) > slots:
                summary = f"there is room for {slots} of these {len(large)} servers on the hosts that qualify"
                return _error("too-little-capacity", summary, fix, problem, large)
    return None


def trail(problem: Problem, shape: Shape) -> str:
    return " -> ".join([counted(len(problem.cloud.hosts), "host"), *shape.trail])


def _apart(problem: Problem, team: Team, members: list[Request]) -> Iterator[Finding]:
    most, name, short = team.group.max_per_host, team.group.name, 0
    tight: list[tuple[int, str]] = []
    for mask, within in _confined(members):
        hosts = mask.bit_count()
        settled = sum(min(most, count) for host, count in team.settled.items() if mask >> host & 1)
        room, total = hosts * most - settled, len(within) + settled
        zones = {request.server.spec.known_zone for request in within}
        where = f" in {zone}" if len(zones) == 1 and (zone := zones.pop()) else ""
        if len(within) > room and not mask & short:
            short |= mask
            verb = "qualifies" if hosts == 1 else "qualify"
            summary = f"{name} needs {-(-total // most)} separate hosts{where}, but only {hosts} {verb}"
            if most > 1:
                summary += f", at {most} servers a host"
            cap = -(-total // hosts)
            fix = f"add a host or a zone, allow max_server_per_host: {cap}, or use soft-anti-affinity"
            yield _error("too-few-hosts", summary, fix, problem, within)
        elif len(within) > room - most and total > 1 and not any(mask & other for other, _ in tight):
            tight.append((mask, where))
    if tight and not short:
        places = listed([where.removeprefix(" in ") for _, where in tight if where])
        where = f" in {places}" if places else ""
        summary = f"{name} leaves no host spare{where}:"
        summary += " its members may boot, but not be migrated, resized or evacuated"
        fix = "keep one more qualifying host than the group needs, or raise max_server_per_host"
        yield new_finding("no-spare-host", summary, fix, team.group.key)


def _together(problem: Problem, team: Team, members: list[Request]) -> Iterator[Finding]:
    common = list(bits(reduce(and_, (request.shape.mask for request in members))))
    total = [sum(column) for column in zip(*(request.shape.demand for request in members), strict=True)]
    if not any(all(map(ge, problem.free[host], total)) for host in common):
        sizes = ", ".join(f"{t} {UNITS.get(n, n)}" for n, t in zip(problem.classes, total, strict=True) if t)
        cause = f"has {sizes} free" if common else "qualifies for them all"
        summary = f"the {len(members)} members of {team.group.name} must share a host, but none {cause}"
        fix = "make them fewer or smaller, or use soft-affinity"
        yield _error("affinity-impossible", summary, fix, problem, members)


def _placed(problem: Problem) -> list[Request]:
    return [request for request in problem.requests if request.role != "leaving"]


def _confined(requests: Sequence[Request]) -> Iterator[tuple[int, list[Request]]]:
    """Each set of hosts that some request has, smallest first, then all, with those that cannot leave it."""
    by_mask: dict[int, list[Request]] = defaultdict(list)
    for request in requests:
        by_mask[request.shape.mask].append(request)
    for mask in sorted({*by_mask, reduce(or_, by_mask, 0)}, key=lambda mask: (mask.bit_count(), mask)):
        yield mask, [request for other, some in by_mask.items() if other | mask == mask for request in some]


def _error(rule: str, summary: str, fix: str, problem: Problem, requests: Iterable[Request]) -> Finding:
    first, *others = requests
    trails = [*dict.fromkeys(trail(problem, request.shape) for request in (first, *others))][:4]
    more = [f"with {listed([request.server.address for request in others])}"] if others else []
    return new_finding(rule, summary, fix, first.server.address, details=(*more, *trails))
