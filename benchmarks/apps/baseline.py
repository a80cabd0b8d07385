"""What a user writes without this library: one typed port and instance for each server."""

import sys

from cdktf import App, TerraformStack
from cdktf_cdktf_provider_openstack import compute_instance_v2 as instance
from cdktf_cdktf_provider_openstack import compute_servergroup_v2 as servergroup
from cdktf_cdktf_provider_openstack import networking_network_v2 as network
from cdktf_cdktf_provider_openstack import networking_port_v2 as port
from cdktf_cdktf_provider_openstack import networking_secgroup_v2 as secgroup
from cdktf_cdktf_provider_openstack import networking_subnet_v2 as subnet
from cdktf_cdktf_provider_openstack import provider


def main(count: str, outdir: str, policy: str | None = None, *zones: str) -> None:
    zones = zones or ("az1", "az2", "az3")
    app = App(outdir=outdir)
    stack = TerraformStack(app, "bench")
    provider.OpenstackProvider(stack, "openstack")
    stack.add_override("terraform.required_providers.openstack.version", "~> 3.4")  # the one we plan with
    net = network.NetworkingNetworkV2(stack, "net", name="net")
    private = subnet.NetworkingSubnetV2(stack, "private", network_id=net.id, cidr="10.0.0.0/16")
    firewall = secgroup.NetworkingSecgroupV2(stack, "firewall", name="web")
    network_id, subnet_id, firewall_id = net.id, private.id, firewall.id
    hints = None
    if policy:
        group = servergroup.ComputeServergroupV2(stack, "hosts", name="web", policies=[policy])
        hints = [instance.ComputeInstanceV2SchedulerHints(group=group.id)]
    for index in range(int(count)):
        name = f"web-{index}"
        nic = port.NetworkingPortV2(
            stack,
            f"{name}-port",
            name=name,
            network_id=network_id,
            security_group_ids=[firewall_id],
            fixed_ip=[port.NetworkingPortV2FixedIp(subnet_id=subnet_id)],
        )
        instance.ComputeInstanceV2(
            stack,
            name,
            name=name,
            flavor_name="m1.small",
            image_name="linux",
            availability_zone=zones[index % len(zones)],
            scheduler_hints=hints,
            network=[instance.ComputeInstanceV2Network(port=nic.id)],
        )
    app.synth()


if __name__ == "__main__":
    main(*sys.argv[1:])
