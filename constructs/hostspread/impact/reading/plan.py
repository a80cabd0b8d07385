"""Gathers what each reader finds in a plan, and the changes that none of them judges."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve

from hostspread.impact.disruption import BalancerPool, Change, Disruption
from hostspread.impact.reading import attachments, storage
from hostspread.impact.reading.balancers import Balancers
from hostspread.impact.reading.causes import destruction, edit
from hostspread.impact.reading.edits import risky_edits
from hostspread.impact.reading.resource_kinds import HOLDERS, JUDGED, NOT_JUDGED, PREFIX
from hostspread.impact.reading.servers import with_outages
from hostspread.impact.reading.traffic import traffic_cuts
from hostspread.model.server import Server
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.groups import Groups
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import GROUP


def read_disruption(plan: Deployment) -> Disruption:
    index = Index(plan)
    groups = Groups(index)
    servers = list(with_outages(index, groups))
    balancers = Balancers(index, servers)
    balancer_pools = tuple(balancers.pools())
    groups_by_id = {group.id: group for group in groups.all()}
    lost_group_ids = [each.before.known_text("id") for each in index.of(GROUP) if each.destroyed]
    altered = [each for each in plan.resources if each.destroyed or "update" in each.actions]
    return Disruption(
        plan=index,
        servers=_behind(balancer_pools, attachments.with_missing_volumes(servers, index)),
        groups=tuple(groups.all()),
        lost_groups=tuple(groups_by_id[key] for key in lost_group_ids if key in groups_by_id),
        lost_volumes=tuple(storage.lost_volumes(index)),
        lost_balancers=tuple(balancers.losses()),
        balancer_pools=balancer_pools,
        traffic_cuts=tuple(traffic_cuts(index, servers, balancers.down)),
        not_judged=tuple(_not_judged(altered)),
        other_providers=tuple(each.label for each in altered if not each.type.startswith(PREFIX)),
    )


def _not_judged(altered: Iterable[Resource]) -> Iterator[Change]:
    for change in altered:
        if change.type in JUDGED or not change.type.startswith(PREFIX):
            continue
        if is_holder := change.type in HOLDERS:
            concern = "that may restart it, or remove part of what it holds"
        else:
            concern = NOT_JUDGED.get(change.type, "this release does not know its type")
        if change.destroyed and not is_holder:
            yield destruction(change, "it", concern)
        elif not change.destroyed and (arguments := risky_edits(change)):
            yield edit(change, arguments, f"it is updated ({concern})")


def _behind(pools: Sequence[BalancerPool], servers: Iterable[Server]) -> tuple[Server, ...]:
    fronts = defaultdict(list)
    for pool in pools:
        for server in dict.fromkeys(backend.server for backend in pool.backends):
            fronts[server].append(pool.address)
    return tuple(evolve(s, balancers=tuple(fronts[s.address])) if s.address in fronts else s for s in servers)
