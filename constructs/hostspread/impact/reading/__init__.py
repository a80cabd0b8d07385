"""Reads from a plan what it does to running servers, their data and their traffic."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from attrs import evolve

from hostspread.impact.disruption import BalancerPool, Disruption
from hostspread.impact.reading import attachments, holders, storage
from hostspread.impact.reading.balancers import Balancers
from hostspread.impact.reading.in_use import security_groups_in_use, subnets_in_use
from hostspread.impact.reading.servers import with_outages
from hostspread.impact.reading.traffic import traffic_cuts
from hostspread.model.server import Server
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.groups import Groups
from hostspread.terraform.index import Index


def read_disruption(plan: Deployment) -> Disruption:
    index = Index(plan)
    groups = Groups(index)
    servers = list(with_outages(index, groups))
    balancers = Balancers(index, servers)
    balancer_pools = tuple(balancers.pools())
    return Disruption(
        plan=index,
        servers=_behind(balancer_pools, attachments.with_missing_volumes(servers, index)),
        groups=tuple(groups.all()),
        lost_groups=tuple(holders.lost_groups(index, groups)),
        subnets_in_use=tuple(subnets_in_use(index)),
        security_groups_in_use=tuple(security_groups_in_use(index)),
        not_judged=tuple(holders.not_judged(index)),
        other_providers=tuple(holders.other_providers(index)),
        lost_volumes=tuple(storage.lost_volumes(index)),
        lost_holders=tuple(holders.lost_holders(index)),
        wiped_local_disks=tuple(storage.wiped_local_disks(index, servers)),
        unplugged=tuple(attachments.unplugged(index)),
        lost_balancers=tuple(balancers.losses()),
        balancer_pools=balancer_pools,
        traffic_cuts=tuple(traffic_cuts(index, servers, balancers.down)),
    )


def _behind(pools: Sequence[BalancerPool], servers: Iterable[Server]) -> tuple[Server, ...]:
    fronts = defaultdict(list)
    for pool in pools:
        for server in dict.fromkeys(backend.server for backend in pool.backends):
            fronts[server].append(pool.address)
    return tuple(evolve(s, balancers=tuple(fronts[s.address])) if s.address in fronts else s for s in servers)
