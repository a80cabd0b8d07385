"""Places servers one at a time, each on the host that Nova's default weighers would rank first."""

from collections.abc import Sequence

import numpy as np

from hostspread.placement.inventory import DISK, RAM, VCPUS, Supply
from hostspread.placement.order import bits
from hostspread.placement.scheduler.problem import Placement, Problem, Stranding
from hostspread.placement.scheduler.state import State

_WEIGHED = {"ram": RAM, "cpu": VCPUS, "disk": DISK}
_SOFT = {"soft-affinity": ("soft_affinity", 1), "soft-anti-affinity": ("soft_anti_affinity", -1)}


def simulate(problem: Problem, order: Sequence[int] | None = None) -> Placement | Stranding:
    """The default order is one that Terraform may take. Of hosts that tie, the first listed wins."""
    state, hosts, settings = State(problem), problem.cloud.hosts, problem.cloud.settings
    multipliers = {
        name: np.array([h.multiplier(name, settings) for h in hosts]) for name in settings.weighers
    }
    # A weigher sees other free amounts than Placement does, but the two fall together.
    offsets = {
        weigher: np.array([_unseen(host.supplies.get(name), name) for host in hosts])
        for weigher, name in _WEIGHED.items()
        if name in problem.classes and weigher in multipliers
    }
    lingering = 0
    for index in [request.frees for request in problem.requests if request.frees is not None]:
        state.add(index, problem.requests[index].shape.hosts[0])
        lingering |= 1 << index
    for index in problem.indexes("running", "new") if order is None else order:
        request = problem.requests[index]
        for old in bits(request.gone & lingering):
            state.remove(old)
        lingering &= ~request.gone
        candidates = state.open_hosts(index)
        if not len(candidates):
            return Stranding(victim=index, placement=state.placement)
        score = np.zeros(len(candidates))
        for weigher, offset in offsets.items():
            free = state.free[problem.classes.index(_WEIGHED[weigher])]
            raw = np.maximum(free[candidates] + offset[candidates], 0)
            score += multipliers[weigher][candidates] * raw / (raw.max() or 1)
        if request.team and request.team.group.policy in _SOFT:
            weigher, sign = _SOFT[request.team.group.policy]
            raw = sign * state.members(request.team)[candidates]
            if weigher in multipliers:
                score += multipliers[weigher][candidates] * (raw - raw.min()) / (np.ptp(raw) or 1)
        state.add(index, int(candidates[score.argmax()]))
    return {
        index: host for index, host in state.placement.items() if problem.requests[index].role != "leaving"
    }


def _unseen(supply: Supply | None, name: str) -> float:
    """The RAM and disk weighers ignore overcommit; the CPU weigher applies it before the reservation."""
    if supply is None:
        return 0
    seen = supply.total * (supply.ratio if name == VCPUS else 1) - supply.reserved - supply.used
    return seen - supply.free
