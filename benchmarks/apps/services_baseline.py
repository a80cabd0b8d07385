"""The services of `services`, written by hand. They have no outputs, egress rules or gate."""

import sys

from cdktf import App, Fn, TerraformStack
from cdktf_cdktf_provider_openstack import compute_instance_v2 as instance
from cdktf_cdktf_provider_openstack import lb_listener_v2 as listener
from cdktf_cdktf_provider_openstack import lb_loadbalancer_v2 as balancer
from cdktf_cdktf_provider_openstack import lb_member_v2 as member
from cdktf_cdktf_provider_openstack import lb_monitor_v2 as monitor
from cdktf_cdktf_provider_openstack import lb_pool_v2 as pool
from cdktf_cdktf_provider_openstack import networking_network_v2 as network
from cdktf_cdktf_provider_openstack import networking_port_v2 as port
from cdktf_cdktf_provider_openstack import networking_secgroup_rule_v2 as rule
from cdktf_cdktf_provider_openstack import networking_secgroup_v2 as secgroup
from cdktf_cdktf_provider_openstack import networking_subnet_v2 as subnet
from cdktf_cdktf_provider_openstack import provider


def main(count: str, outdir: str) -> None:
    app = App(outdir=outdir)
    stack = TerraformStack(app, "bench")
    provider.OpenstackProvider(stack, "openstack")
    network_id = network.NetworkingNetworkV2(stack, "net", name="net").id
    subnet_id = subnet.NetworkingSubnetV2(stack, "private", network_id=network_id, cidr="10.0.0.0/16").id
    for number in range(int(count)):
        web = f"web{number}"
        firewall_id = secgroup.NetworkingSecgroupV2(stack, f"{web}-firewall", name=web).id
        rule.NetworkingSecgroupRuleV2(
            stack,
            f"{web}-http",
            direction="ingress",
            ethertype="IPv4",
            protocol="tcp",
            port_range_min=80,
            port_range_max=80,
            remote_ip_prefix="10.0.0.0/16",
            security_group_id=firewall_id,
        )
        front = balancer.LbLoadbalancerV2(stack, f"{web}-front", name=web, vip_subnet_id=subnet_id)
        http = listener.LbListenerV2(
            stack, f"{web}-listener", loadbalancer_id=front.id, protocol="HTTP", protocol_port=80
        )
        pool_id = pool.LbPoolV2(
            stack, f"{web}-pool", listener_id=http.id, protocol="HTTP", lb_method="ROUND_ROBIN"
        ).id
        monitor.LbMonitorV2(
            stack, f"{web}-monitor", pool_id=pool_id, type="HTTP", delay=5, timeout=3, max_retries=2
        )
        for index, zone in enumerate(["az1", "az2"] * 2):
            name = f"{web}-{index}"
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
                availability_zone=zone,
                network=[instance.ComputeInstanceV2Network(port=nic.id)],
            )
            member.LbMemberV2(
                stack,
                f"{name}-member",
                pool_id=pool_id,
                address=Fn.element(nic.all_fixed_ips, 0),
                protocol_port=80,
                subnet_id=subnet_id,
            )
    app.synth()


if __name__ == "__main__":
    main(*sys.argv[1:])
