"""One plain apply: each server in turn goes to the host that Nova's weighers rank first."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hostspread.model.inventory import DISK, RAM, VCPUS, Supply
from hostspread.placement.creation_order import mask_of
from hostspread.placement.scheduler.problem import Placement, Problem, Stranding
from hostspread.placement.scheduler.state import State

_WEIGHED = {"ram": RAM, "cpu": VCPUS, "disk": DISK}


def simulate(problem: Problem, order: Sequence[int]) -> Placement | Stranding:
    """No builds overlap. Of hosts that tie, the first listed wins."""
    hosts, settings = problem.cloud.hosts, problem.cloud.settings
    multipliers = {
        name: np.array([host.multiplier(name, settings) for host in hosts]) for name in settings.weighers
    }
    weighed = [
        (weigher, problem.classes.index(name), np.array([_unseen(h.supplies.get(name), name) for h in hosts]))
        for weigher, name in _WEIGHED.items()
        if name in problem.classes and weigher in multipliers
    ]
    state = State(problem, mask_of(each.frees for each in problem.requests if each.frees is not None))
    for index in order:
        state.make_way_for(index)
        if not len(candidates := state.open_hosts(index)):
            return Stranding(victim=index, placement=state.placement)
        score = np.zeros(len(candidates))
        for weigher, kind, unseen in weighed:
            free = state.free[kind][candidates] + unseen[candidates]
            score += multipliers[weigher][candidates] * _scaled(np.maximum(free, 0))
        team = problem.requests[index].team
        if team and (weigher := str(team.group.policy).replace("-", "_")) in multipliers:
            members = state.members(team)[candidates] * (-1 if team.group.apart else 1)
            score += multipliers[weigher][candidates] * _scaled(members - members.min())
        state.add(index, int(candidates[score.argmax()]))
    return {index: state.placement[index] for index in order}


def _scaled(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Nova scales each weigher's values to the range from 0 to 1."""
    return np.asarray(values / (values.max() or 1))


def _unseen(supply: Supply | None, name: str) -> float:
    """How much more room a weigher sees than Placement does.

    The RAM and disk weighers ignore overcommit; the CPU weigher applies it before the reservation.
    """
    if supply is None:
        return 0
    seen = supply.total * (supply.ratio if name == VCPUS else 1) - supply.reserved - supply.used
    return seen - supply.free
