"""Builds Kubernetes workloads as pools."""

from collections.abc import Mapping, Sequence

from constructs import Construct

from hostspread.compute.outputs import address_in_stack
from hostspread.compute.pool import ServerPool
from hostspread.compute.server_group import ServerGroup
from hostspread.compute.volumes import Volume
from hostspread.formats.conversion import built, checked, inputs_for
from hostspread.formats.inputs import Files, Inputs
from hostspread.model.addresses import ROOT
from hostspread.network.network import Network
from hostspread.network.security_group import SecurityGroup
from hostspread.provider import Component, output

from .placement import Group
from .reading import Pool, read


class KubernetesWorkloads(Component):
    """A pool for each StatefulSet and Deployment of some manifests, as part of a larger stack.

    Args:
        scope: A stack, or a construct within one.
        id: Leads the address of every resource, and the name of every output.
        files: A file or a folder, or a list of them.
        parameters: `flavor`, `image` and `network`, and the others of `hostspread synth`. Here `network`
            may be a `Subnet`, and any other name a construct or a token.

    Attributes:
        pools: Each workload's `ServerPool`, by name. Nothing gets in until its `allow_from`.
        findings: The conversion's warnings, which `cdktf` also prints.
    """

    def __init__(
        self, scope: Construct, id: str, files: Files, *, parameters: Mapping[str, object] | None = None
    ) -> None:
        inputs = inputs_for(scope, files, parameters)
        pools = checked(read, inputs)
        super().__init__(scope, id)
        self.pools: Mapping[str, ServerPool] = built(build, self, pools, inputs)
        self.findings = inputs.problems.warnings


def build(scope: Construct, pools: Sequence[Pool], inputs: Inputs) -> dict[str, ServerPool]:
    groups: dict[Group | None, ServerGroup | None] = {None: None}
    made = {}
    # One group for all, as the default quota is ten. A pool gets its own once a rule needs one. No
    # workload's name has an underscore, so the ids here are free.
    closed = []
    if not all(pool.machine.security_groups for pool in pools):
        closed.append(SecurityGroup(scope, "shared_security"))
    for pool in pools:
        name = pool.workload.name
        with inputs.problems.gathered(at=pool.workload.origin):
            if pool.group and pool.group not in groups:
                groups[pool.group] = ServerGroup(scope, f"{name}_group", policy=pool.group.policy, name=name)
            made[name] = _server_pool(scope, pool, groups[pool.group], closed)
    members = (member for servers in made.values() for member in servers.members.values())
    output(scope, "addresses", {member.server_name: address_in_stack(member) for member in members})
    return made


def _server_pool(
    scope: Construct, pool: Pool, group: ServerGroup | None, closed: Sequence[SecurityGroup]
) -> ServerPool:
    name, numbers, machine = pool.workload.name, pool.workload.numbers, pool.machine
    network, root_gb = machine.network, machine.root_disk_gb
    return ServerPool(
        scope,
        name,
        name=name,
        count=len(numbers),
        first_number=numbers.start,
        member_zones={f"{name}-{number}": zone for number, zone in zip(numbers, pool.zones, strict=False)},
        server_group=group,
        quorum=False if pool.quorum is None else pool.quorum,
        subnet=Network.existing(scope, network) if isinstance(network, str) else network,
        flavor=machine.flavor,
        image=machine.image,
        key_pair=machine.key_pair,
        security_groups=machine.security_groups or closed,
        root_volume=Volume(size_gb=root_gb, storage_zone=pool.storage_zones) if root_gb else None,
        data_volumes={
            f"{claim}_claim" if claim == ROOT else claim: Volume(
                size_gb=disk.size_gb, type=disk.type, storage_zone=pool.storage_zones, name=f"{claim}-{name}"
            )
            for claim, disk in pool.disks.items()
        },
    )
