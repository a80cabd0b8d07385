"""The classes of the generated bindings that constructs take and give.

At run time each is its base class: loading the bindings takes a quarter of a small synthesis, and cdktn has
none.
"""

from typing import TYPE_CHECKING

from .cdk import TerraformDataSource, TerraformResource

if TYPE_CHECKING:
    from cdktf_cdktf_provider_openstack.compute_aggregate_v2 import ComputeAggregateV2
    from cdktf_cdktf_provider_openstack.compute_flavor_v2 import ComputeFlavorV2
    from cdktf_cdktf_provider_openstack.compute_instance_v2 import ComputeInstanceV2
    from cdktf_cdktf_provider_openstack.compute_keypair_v2 import ComputeKeypairV2
    from cdktf_cdktf_provider_openstack.compute_servergroup_v2 import ComputeServergroupV2
    from cdktf_cdktf_provider_openstack.data_openstack_compute_flavor_v2 import DataOpenstackComputeFlavorV2
    from cdktf_cdktf_provider_openstack.data_openstack_dns_zone_v2 import DataOpenstackDnsZoneV2
    from cdktf_cdktf_provider_openstack.data_openstack_images_image_v2 import DataOpenstackImagesImageV2
    from cdktf_cdktf_provider_openstack.data_openstack_networking_network_v2 import (
        DataOpenstackNetworkingNetworkV2,
    )
    from cdktf_cdktf_provider_openstack.data_openstack_networking_router_v2 import (
        DataOpenstackNetworkingRouterV2,
    )
    from cdktf_cdktf_provider_openstack.data_openstack_networking_secgroup_v2 import (
        DataOpenstackNetworkingSecgroupV2,
    )
    from cdktf_cdktf_provider_openstack.dns_recordset_v2 import DnsRecordsetV2
    from cdktf_cdktf_provider_openstack.dns_zone_v2 import DnsZoneV2
    from cdktf_cdktf_provider_openstack.images_image_v2 import ImagesImageV2
    from cdktf_cdktf_provider_openstack.lb_listener_v2 import LbListenerV2
    from cdktf_cdktf_provider_openstack.lb_loadbalancer_v2 import LbLoadbalancerV2
    from cdktf_cdktf_provider_openstack.networking_network_v2 import NetworkingNetworkV2
    from cdktf_cdktf_provider_openstack.networking_port_v2 import NetworkingPortV2
    from cdktf_cdktf_provider_openstack.networking_router_interface_v2 import NetworkingRouterInterfaceV2
    from cdktf_cdktf_provider_openstack.networking_router_v2 import NetworkingRouterV2
    from cdktf_cdktf_provider_openstack.networking_secgroup_v2 import NetworkingSecgroupV2
    from cdktf_cdktf_provider_openstack.networking_subnet_v2 import NetworkingSubnetV2

__all__ = [
    "ComputeAggregateV2",
    "ComputeFlavorV2",
    "ComputeInstanceV2",
    "ComputeKeypairV2",
    "ComputeServergroupV2",
    "DataOpenstackComputeFlavorV2",
    "DataOpenstackDnsZoneV2",
    "DataOpenstackImagesImageV2",
    "DataOpenstackNetworkingNetworkV2",
    "DataOpenstackNetworkingRouterV2",
    "DataOpenstackNetworkingSecgroupV2",
    "DnsRecordsetV2",
    "DnsZoneV2",
    "ImagesImageV2",
    "LbListenerV2",
    "LbLoadbalancerV2",
    "NetworkingNetworkV2",
    "NetworkingPortV2",
    "NetworkingRouterInterfaceV2",
    "NetworkingRouterV2",
    "NetworkingSecgroupV2",
    "NetworkingSubnetV2",
]

if not TYPE_CHECKING:
    globals().update(
        {name: TerraformDataSource if name.startswith("Data") else TerraformResource for name in __all__}
    )
