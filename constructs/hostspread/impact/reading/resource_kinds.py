"""Every resource type of the provider, by what its loss means. A test holds this to the provider's schema.

Types are written without `openstack_`. One that is missing here is reported as not judged.
"""

from hostspread.terraform import resource_types as types

PREFIX = "openstack_"


def _by_type(groups: dict[str, str]) -> dict[str, str]:
    return {PREFIX + name: meaning for meaning, names in groups.items() for name in names.split()}


READ_IN_FULL = frozenset(
    {types.SERVER, types.GROUP, types.VOLUME_ATTACHMENT, types.PORT_ATTACHMENT, *types.VOLUMES}
    | {types.NETWORK, types.SUBNET, types.PORT}
    | {types.BALANCER, types.LISTENER, types.BALANCER_POOL, types.BALANCER_MEMBER, types.BALANCER_MEMBERS}
)
"""Another module here judges their destruction. Neutron refuses to delete a network that is in use."""

HOLDERS = _by_type(
    {
        "a container cluster, with its servers,": "containerinfra_cluster_v1",
        "a node group, with its servers,": "containerinfra_nodegroup_v1",
        "a database server, with its data,": "db_instance_v1",
        "a database": "db_database_v1",
        "a DNS zone, with its records,": "dns_zone_v2",
        "a project, which owns servers and data,": "identity_project_v3",
        "an image that has no source to be made again from": "images_image_v2",
        "a secret, which may be the key to data,": "keymanager_secret_v1 keymanager_order_v1",
        "an object store account": "objectstorage_account_v1",
        "a container of objects": "objectstorage_container_v1",
        "a stored object": "objectstorage_object_v1",
        "a Heat stack, with all that it made,": "orchestration_stack_v1",
        "a file share, with its files,": "sharedfilesystem_share_v2",
    }
)
"""What holds data or servers of its own."""

CARRIERS = _by_type(
    {
        "what security groups let through": "networking_secgroup_rule_v2 networking_secgroup_v2 "
        "networking_port_secgroup_associate_v2 networking_address_group_v2 compute_instance_v2",
        "what a firewall lets through": "fw_group_v2 fw_policy_v2 fw_rule_v2",
        "traffic that is routed": "networking_router_v2 networking_router_interface_v2 "
        "networking_router_route_v2 networking_router_routes_v2 networking_subnet_route_v2 "
        "networking_bgp_peer_v2 networking_bgp_speaker_v2",
        "traffic to a floating IP": "networking_floatingip_v2 networking_floatingip_associate_v2 "
        "networking_portforwarding_v2",
        "traffic on a port": "networking_port_v2 networking_trunk_v2",
        "traffic on a network": "networking_network_v2 networking_segment_v2 networking_rbac_policy_v2",
        "the addresses, routes or name servers that a subnet gives its servers": "networking_subnet_v2",
        "traffic through a load balancer": "lb_loadbalancer_v2 lb_listener_v2 lb_pool_v2 lb_member_v2 "
        "lb_members_v2 lb_monitor_v2 lb_l7policy_v2 lb_l7rule_v2 keymanager_container_v1",
        "traffic through a VPN": "vpnaas_service_v2 vpnaas_site_connection_v2 vpnaas_endpoint_group_v2 "
        "vpnaas_ike_policy_v2 vpnaas_ipsec_policy_v2 bgpvpn_v2 bgpvpn_network_associate_v2 "
        "bgpvpn_port_associate_v2 bgpvpn_router_associate_v2",
        "clients that find the service by name": "dns_recordset_v2",
        "access to a file share": "sharedfilesystem_share_access_v2 sharedfilesystem_sharenetwork_v2 "
        "sharedfilesystem_securityservice_v2",
    }
)
"""What carries or admits traffic, and what a change to it may cut off."""

HARMLESS = frozenset(
    _by_type(
        {
            "limits only what is made later": "blockstorage_quotaset_v3 compute_quotaset_v2 dns_quota_v2 "
            "lb_quota_v2 networking_quota_v2 identity_limit_v3 identity_registered_limit_v3",
            "is read only when something is made": "compute_flavor_v2 compute_flavor_access_v2 "
            "compute_keypair_v2 compute_aggregate_v2 images_image_access_v2 images_image_access_accept_v2 "
            "blockstorage_volume_type_access_v3 blockstorage_qos_v3 blockstorage_qos_association_v3",
            "cannot be deleted while in use": "blockstorage_volume_type_v3 containerinfra_clustertemplate_v1 "
            "lb_flavor_v2 lb_flavorprofile_v2 networking_addressscope_v2 networking_subnetpool_v2 "
            "networking_qos_policy_v2",
            "carries none of the service's traffic": "taas_tap_mirror_v2 objectstorage_tempurl_v1 "
            "dns_transfer_request_v2 dns_transfer_accept_v2",
        }
    )
)
"""What runs goes on running, whatever happens to these."""

JUDGED = READ_IN_FULL | HARMLESS | CARRIERS.keys() | {types.IMAGE}

NOT_JUDGED = _by_type(
    {
        "software may log in with it": "identity_application_credential_v3 identity_ec2_credential_v3 "
        "identity_user_v3 db_user_v1",
        "software may need the rights that it gives": "identity_group_v3 identity_user_membership_v3 "
        "identity_role_v3 identity_role_assignment_v3 identity_inherit_role_assignment_v3 dns_zone_share_v2",
        "software may find an API through it": "identity_endpoint_v3 identity_service_v3",
        "a database may restart or behave differently": "db_configuration_v1",
        "a host outside Nova may be using the volume": "blockstorage_volume_attach_v3",
        "traffic may get less bandwidth or priority": "networking_qos_bandwidth_limit_rule_v2 "
        "networking_qos_dscp_marking_rule_v2 networking_qos_minimum_bandwidth_rule_v2",
    }
)
"""A plan does not show who depends on these. Each has what the user should think of."""
