"""Reads from a plan what it does to running servers and their data."""

from hostspread.placement.disruption import Disruption
from hostspread.terraform.disruption.resources import Resources
from hostspread.terraform.disruption.servers import planned_groups, planned_servers
from hostspread.terraform.disruption.storage import lost_volumes
from hostspread.terraform.disruption.subnets import stuck_subnets
from hostspread.terraform.plan import Plan


def read_disruption(plan: Plan) -> Disruption:
    resources = Resources(plan)
    return Disruption(
        servers=tuple(planned_servers(resources)),
        groups=planned_groups(resources),
        lost_volumes=tuple(lost_volumes(resources)),
        stuck_subnets=tuple(stuck_subnets(resources)),
    )
