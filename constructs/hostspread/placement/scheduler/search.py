"""Looks for a placement, and for a way to strand a server: first greedily, then with the solver."""

import time

import numpy as np

from hostspread.placement.creation_order import mask_of
from hostspread.placement.scheduler import solver
from hostspread.placement.scheduler.counting import unproved
from hostspread.placement.scheduler.problem import Placement, Problem, Stranding
from hostspread.placement.scheduler.solver import Undecided
from hostspread.placement.scheduler.state import State

_GREEDY_TRIES = 10


def find_placement(problem: Problem, deadline: float) -> Placement | None:
    """None is a proof that there is none. Raises `Undecided`."""
    state, requests = State(problem), problem.requests

    def hardest_first(index: int) -> tuple[int, list[int]]:
        return len(requests[index].shape.hosts), [-amount for amount in requests[index].shape.demand]

    for index in sorted(problem.indexes("running", "new"), key=hardest_first):
        if not len(hosts := state.open_hosts(index)):
            return solver.pack(problem, deadline)
        state.add(index, int(hosts[state.slack(index, hosts).argmin()]))
    return state.placement


def find_stranding(problem: Problem, deadline: float) -> Stranding | None:
    """None is a proof that every server always finds a host. Raises `Undecided`."""
    alike = {}
    for index in unproved(problem):
        request = problem.requests[index]
        alike[request.shape, request.hard_team, request.before, request.after, request.gone] = index
    victims = sorted(alike.values(), key=lambda n: (len(problem.requests[n].shape.hosts), -n))
    for victim in victims[:_GREEDY_TRIES]:
        if time.monotonic() > deadline:
            raise Undecided
        if found := _crowd_out(problem, victim):
            return found
    for victim in victims:
        if (placement := solver.strand(problem, victim, deadline)) is not None:
            return Stranding(victim=victim, placement=placement)
    return None


def shortened(problem: Problem, stranding: Stranding) -> Stranding:
    """Leave out each step that the stranding does not depend on."""
    state, needed = State(problem), problem.requests[stranding.victim].before
    for index, host in stranding.placement.items():
        state.add(index, host)
    for index, host in reversed(stranding.placement.items()):
        if not needed >> index & 1:
            state.remove(index)
            if len(state.open_hosts(stranding.victim)):
                state.add(index, host)
                needed |= problem.requests[index].before
    kept = {index: host for index, host in stranding.placement.items() if index in state.placement}
    return Stranding(victim=stranding.victim, placement=kept)


def _crowd_out(problem: Problem, victim: int) -> Stranding | None:
    """Send each rival to the victim's tightest host, until it has none."""
    rivals, requests = problem.rivals(victim), problem.requests
    state = State(problem, mask_of(problem.indexes("leaving")) & rivals)
    waiting, team = requests[victim].before, requests[victim].hard_team
    for index in problem.indexes("running", "new"):
        if not rivals >> index & 1:
            continue
        if not len(targets := state.open_hosts(victim)) and not waiting:
            break
        state.make_way_for(index)
        if not len(hosts := state.open_hosts(index)):
            is_new = requests[index].role == "new"
            return Stranding(victim=index, placement=state.placement) if is_new else None
        useful = np.isin(hosts, targets, kind="table")
        if team and team.together and requests[index].hard_team is team and not useful.all():
            useful = ~useful  # under affinity, a peer does most harm where the victim cannot follow
        hosts = hosts[useful] if useful.any() else hosts
        state.add(index, int(hosts[state.slack(victim, hosts).argmin()]))
        waiting &= ~(1 << index)
    return None if len(state.open_hosts(victim)) else Stranding(victim=victim, placement=state.placement)
