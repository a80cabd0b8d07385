"""The fields that take a value or a reference, by what they refer to unless told otherwise."""

from typing import Annotated

from hostspread.formats.openmcf.fields import Default, Link

FloatingAddress = Annotated[Link, Default("OpenStackFloatingIp", "address")]
ImageId = Annotated[Link, Default("OpenStackImage", "image_id")]
InstanceId = Annotated[Link, Default("OpenStackInstance", "instance_id")]
KeypairName = Annotated[Link, Default("OpenStackKeypair", "name")]
ListenerId = Annotated[Link, Default("OpenStackLoadBalancerListener", "listener_id")]
LoadBalancerId = Annotated[Link, Default("OpenStackLoadBalancer", "loadbalancer_id")]
NetworkId = Annotated[Link, Default("OpenStackNetwork", "network_id")]
PoolId = Annotated[Link, Default("OpenStackLoadBalancerPool", "pool_id")]
PortId = Annotated[Link, Default("OpenStackNetworkPort", "port_id")]
ProjectId = Annotated[Link, Default("OpenStackProject", "project_id")]
RouterId = Annotated[Link, Default("OpenStackRouter", "router_id")]
SecurityGroupId = Annotated[Link, Default("OpenStackSecurityGroup", "security_group_id")]
SecurityGroupName = Annotated[Link, Default("OpenStackSecurityGroup", "name")]
ServerGroupId = Annotated[Link, Default("OpenStackServerGroup", "server_group_id")]
SubnetId = Annotated[Link, Default("OpenStackSubnet", "subnet_id")]
VolumeId = Annotated[Link, Default("OpenStackVolume", "volume_id")]
ZoneId = Annotated[Link, Default("OpenStackDnsZone", "zone_id")]
