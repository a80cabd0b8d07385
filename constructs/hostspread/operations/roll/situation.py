"""Compares the first plan with the cloud, before anything is proposed."""

from typing import TYPE_CHECKING

from attrs import evolve

from hostspread.cloud.neutron import Neutron
from hostspread.cloud.nova import Nova
from hostspread.findings import Finding
from hostspread.impact.disruption import Disruption
from hostspread.impact.reading import read_disruption
from hostspread.impact.statuses import with_statuses
from hostspread.operations.roll.engine import Waiter, power
from hostspread.operations.roll.strays import namesakes, stray_servers
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.index import Index

if TYPE_CHECKING:
    from openstack.connection import Connection


def read_situation(plan: Deployment, cloud: "Connection", waiter: Waiter) -> tuple[Disruption, list[Finding]]:
    """What the plan does to the servers as they run now, and the findings about servers in no state file."""
    disruption, findings = read_disruption(plan), list[Finding]()
    with waiter.awaiting("Nova's list of servers"):
        if any(server.change.action == "create" for server in disruption.servers):
            nova = Nova(cloud)
            strays = stray_servers(Index(plan), Neutron(cloud).ports(cloud.current_project_id))
            ours = {stray.address: stray for stray in strays if stray.ours}
            for stray in ours.values():
                power.settle(nova, stray.server_id, waiter)
            servers = [ours[s.address].as_member(s) if s.address in ours else s for s in disruption.servers]
            disruption = evolve(disruption, servers=tuple(servers))
            findings = [stray.refusal() for stray in strays if not stray.ours]
            findings = findings or list(namesakes(servers, nova.servers()))
        return with_statuses(disruption, cloud), findings
