"""Finds the ordering or pins that remove the risk of a stranding. Advice that is not proved says so."""

from attrs import evolve

from hostspread.placement.creation_order import bits, mask_of
from hostspread.placement.scheduler.problem import Placement, Problem, Request, Shape, Stranding
from hostspread.placement.scheduler.search import find_stranding, shortened
from hostspread.placement.scheduler.solver import Undecided

_MOST_ORDERINGS = 4


def remedy(problem: Problem, stranding: Stranding, placement: Placement, deadline: float) -> str:
    """`placement` is one that works. Pinning every server to its host there always does, so it comes last."""
    if old := problem.addresses(n for n in stranding.placement if problem.requests[n].role == "leaving"):
        return f"apply the change to {', '.join(old)} first, with -target, or add a host"
    out_of_time = False
    try:
        if orderings := _orderings(problem, stranding, deadline):
            return "; ".join(orderings)
        pinned, pins = _pinned_to_zones(problem, placement)
        if pins:
            left = find_stranding(pinned, deadline)
            if (orderings := _orderings(pinned, left, deadline)) is not None:
                return "; ".join([f"pin {', '.join(pins)}", *orderings])
    except Undecided:
        out_of_time = True
    hosts, requests = problem.cloud.hosts, problem.requests
    pins = [f"{requests[n].server.address} to {hosts[placement[n]].name}" for n in problem.indexes("new")]
    advice = _largest_first(problem)
    if out_of_time:
        advice.append("the search for a sure fix that a tenant can follow ran out of time")
    return "; ".join([*advice, f"to be sure, add capacity, or as an administrator pin {', '.join(pins)}"])


def _largest_first(problem: Problem) -> list[str]:
    """What needs no administrator, and is not proved."""
    new = problem.indexes("new")
    room = [max(column) or 1 for column in zip(*problem.free, strict=True)]

    def share(index: int) -> float:
        shape = problem.requests[index].shape
        return max((a / b for a, b in zip(shape.demand, room, strict=True)), default=0)

    largest = max(map(share, new))
    first = mask_of([index for index in new if share(index) == largest])
    for index in bits(first):
        first |= problem.requests[index].before & mask_of(new)
    if first == mask_of(new):
        return []
    names = ", ".join(problem.addresses(bits(first)))
    return [f"creating the largest servers first may help, which is no proof: apply with -target for {names}"]


def _orderings(problem: Problem, stranding: Stranding | None, deadline: float) -> list[str] | None:
    """Put each victim ahead of those that stranded it, until there is no victim. None if that fails."""
    ahead: dict[int, int] = {}
    for _ in range(_MOST_ORDERINGS * 2):
        if stranding is None:
            return [_wording(problem, first, later) for first, later in ahead.items()]
        victim, request = stranding.victim, problem.requests[stranding.victim]
        culprits = mask_of(shortened(problem, stranding).placement) & ~request.before
        alike = {problem.requests[index].shape for index in bits(culprits)} - {request.shape}
        later = culprits | mask_of([n for n in problem.indexes("new") if problem.requests[n].shape in alike])
        later &= mask_of(problem.indexes("new")) & ~request.before
        if not later or len(ahead.keys() | {victim}) > _MOST_ORDERINGS:
            break
        ahead[victim] = ahead.get(victim, 0) | later
        problem = problem.ordered(victim, later)
        stranding = find_stranding(problem, deadline)
    return None


def _wording(problem: Problem, first: int, later: int) -> str:
    names = problem.addresses(bits(later))
    return f"make {', '.join(names)} depend on {problem.requests[first].server.address}"


def _pinned_to_zones(problem: Problem, placement: Placement) -> tuple[Problem, list[str]]:
    hosts, pins = problem.cloud.hosts, []
    shapes: dict[tuple[Shape, str], Shape] = {}

    def pinned(index: int, request: Request) -> Request:
        if request.role != "new" or not (zone := hosts[placement[index]].zone):
            return request
        if (request.shape, zone) not in shapes:
            within = tuple(host for host in request.shape.hosts if hosts[host].zone == zone)
            shapes[request.shape, zone] = evolve(request.shape, hosts=within)
        if len(shapes[request.shape, zone].hosts) < len(request.shape.hosts):
            pins.append(f"{request.server.address} to zone {zone}")
        return evolve(request, shape=shapes[request.shape, zone])

    return evolve(problem, requests=tuple(pinned(*each) for each in enumerate(problem.requests))), pins
