"""The pools of `unlike_pools`, written by hand. They have one rule each, and no outputs, ordering or gate."""

import sys

from cdktf import App, TerraformStack
from cdktf_cdktf_provider_openstack import blockstorage_volume_v3 as volume
from cdktf_cdktf_provider_openstack import compute_instance_v2 as instance
from cdktf_cdktf_provider_openstack import compute_servergroup_v2 as servergroup
from cdktf_cdktf_provider_openstack import compute_volume_attach_v2 as attach
from cdktf_cdktf_provider_openstack import networking_network_v2 as network
from cdktf_cdktf_provider_openstack import networking_port_v2 as port
from cdktf_cdktf_provider_openstack import networking_secgroup_rule_v2 as rule
from cdktf_cdktf_provider_openstack import networking_secgroup_v2 as secgroup
from cdktf_cdktf_provider_openstack import networking_subnet_v2 as subnet
from cdktf_cdktf_provider_openstack import provider


def main(count: str, outdir: str, find_all: str = "") -> None:
    app = App(outdir=outdir)
    stack = TerraformStack(app, "bench")
    provider.OpenstackProvider(stack, "openstack")
    network_id = network.NetworkingNetworkV2(stack, "net", name="net").id
    subnet_id = subnet.NetworkingSubnetV2(stack, "private", network_id=network_id, cidr="10.0.0.0/16").id
    previous_id = None
    for number in range(int(count)):
        pool = f"pool{number}"
        group_id = servergroup.ComputeServergroupV2(
            stack, f"{pool}-apart", name=pool, policies=["anti-affinity"]
        ).id
        firewall_id = secgroup.NetworkingSecgroupV2(stack, f"{pool}-firewall", name=pool).id
        if previous_id:
            rule.NetworkingSecgroupRuleV2(
                stack,
                f"{pool}-rule",
                direction="ingress",
                ethertype="IPv4",
                protocol="tcp",
                port_range_min=8000 + number,
                port_range_max=8000 + number,
                remote_group_id=previous_id,
                security_group_id=firewall_id,
            )
        previous_id = firewall_id
        for index, zone in enumerate(["az1", "az2", "az3"]):
            name = f"{pool}-{index}"
            nic = port.NetworkingPortV2(
                stack,
                f"{name}-port",
                name=name,
                network_id=network_id,
                security_group_ids=[firewall_id],
                fixed_ip=[port.NetworkingPortV2FixedIp(subnet_id=subnet_id)],
            )
            server = instance.ComputeInstanceV2(
                stack,
                name,
                name=name,
                flavor_name="m1.small",
                image_name="linux",
                availability_zone=zone,
                scheduler_hints=[instance.ComputeInstanceV2SchedulerHints(group=group_id)],
                network=[instance.ComputeInstanceV2Network(port=nic.id)],
            )
            if number % 2:
                disk = volume.BlockstorageVolumeV3(stack, f"{name}-data", name=f"{name}-data", size=10)
                attach.ComputeVolumeAttachV2(
                    stack, f"{name}-attach", instance_id=server.id, volume_id=disk.id
                )
    if find_all:
        app.node.find_all()
    app.synth()


if __name__ == "__main__":
    main(*sys.argv[1:])
