"""The servers of `lone_servers`, written by hand. They have no outputs, egress rules or gate."""

import sys

from cdktf import App, TerraformStack
from cdktf_cdktf_provider_openstack import blockstorage_volume_v3 as volume
from cdktf_cdktf_provider_openstack import compute_instance_v2 as instance
from cdktf_cdktf_provider_openstack import data_openstack_images_image_v2 as image
from cdktf_cdktf_provider_openstack import data_openstack_networking_network_v2 as found
from cdktf_cdktf_provider_openstack import networking_floatingip_v2 as floating
from cdktf_cdktf_provider_openstack import networking_network_v2 as network
from cdktf_cdktf_provider_openstack import networking_port_v2 as port
from cdktf_cdktf_provider_openstack import networking_router_interface_v2 as interface
from cdktf_cdktf_provider_openstack import networking_router_v2 as router
from cdktf_cdktf_provider_openstack import networking_secgroup_rule_v2 as rule
from cdktf_cdktf_provider_openstack import networking_secgroup_v2 as secgroup
from cdktf_cdktf_provider_openstack import networking_subnet_v2 as subnet
from cdktf_cdktf_provider_openstack import provider


def main(count: str, outdir: str) -> None:
    app = App(outdir=outdir)
    stack = TerraformStack(app, "bench")
    provider.OpenstackProvider(stack, "openstack")
    image_id = image.DataOpenstackImagesImageV2(stack, "linux", name="linux").id
    public_id = found.DataOpenstackNetworkingNetworkV2(stack, "public", name="public").id
    router_id = router.NetworkingRouterV2(stack, "router", external_network_id=public_id).id
    network_id = network.NetworkingNetworkV2(stack, "net", name="net").id
    subnet_id = subnet.NetworkingSubnetV2(stack, "private", network_id=network_id, cidr="10.0.0.0/16").id
    route = interface.NetworkingRouterInterfaceV2(stack, "route", router_id=router_id, subnet_id=subnet_id)
    for number in range(int(count)):
        name = f"desk{number}"
        firewall_id = secgroup.NetworkingSecgroupV2(stack, f"{name}-firewall", name=name).id
        rule.NetworkingSecgroupRuleV2(
            stack,
            f"{name}-ssh",
            direction="ingress",
            ethertype="IPv4",
            protocol="tcp",
            port_range_min=22,
            port_range_max=22,
            remote_ip_prefix="192.0.2.0/24",
            security_group_id=firewall_id,
        )
        port_id = port.NetworkingPortV2(
            stack,
            f"{name}-port",
            name=name,
            network_id=network_id,
            security_group_ids=[firewall_id],
            fixed_ip=[port.NetworkingPortV2FixedIp(subnet_id=subnet_id)],
        ).id
        floating.NetworkingFloatingipV2(
            stack, f"{name}-ip", pool="public", port_id=port_id, depends_on=[route]
        )
        root = volume.BlockstorageVolumeV3(stack, f"{name}-root", name=name, size=20, image_id=image_id)
        disk = instance.ComputeInstanceV2BlockDevice(
            uuid=root.id, source_type="volume", destination_type="volume", boot_index=0
        )
        instance.ComputeInstanceV2(
            stack,
            name,
            name=name,
            flavor_name="m1.small",
            user_data=f"#!/bin/sh\nuseradd user{number}\n",
            block_device=[disk],
            network=[instance.ComputeInstanceV2Network(port=port_id)],
        )
    app.synth()


if __name__ == "__main__":
    main(*sys.argv[1:])
