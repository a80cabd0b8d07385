"""The types that can be converted. For any other, why it cannot, and how to go on."""

import re
from collections.abc import Callable
from difflib import get_close_matches

from hostspread.files import Node
from hostspread.findings import InputError
from hostspread.formats.heat.resource import HeatResource, Outcome

from . import floating, networks, nova, octavia, ports, security, server, values, volumes

TYPES: dict[str, Callable[[HeatResource], Outcome]] = {
    "OS::Nova::Server": server.server,
    "OS::Nova::ServerGroup": nova.server_group,
    "OS::Nova::KeyPair": nova.key_pair,
    "OS::Nova::Flavor": nova.flavor,
    "OS::Nova::HostAggregate": nova.host_aggregate,
    "OS::Nova::FloatingIP": floating.nova_floating_ip,
    "OS::Nova::FloatingIPAssociation": floating.nova_association,
    "OS::Neutron::FloatingIP": floating.floating_ip,
    "OS::Neutron::FloatingIPAssociation": floating.association,
    "OS::Neutron::Net": networks.network,
    "OS::Neutron::ProviderNet": networks.provider_network,
    "OS::Neutron::Subnet": networks.subnet,
    "OS::Neutron::SubnetPool": networks.subnet_pool,
    "OS::Neutron::Router": networks.router,
    "OS::Neutron::RouterInterface": networks.router_interface,
    "OS::Neutron::RouterGateway": networks.router_gateway,
    "OS::Neutron::ExtraRoute": networks.extra_route,
    "OS::Neutron::ExtraRouteSet": networks.extra_route_set,
    "OS::Neutron::Port": ports.port,
    "OS::Neutron::Trunk": ports.trunk,
    "OS::Neutron::SecurityGroup": security.security_group,
    "OS::Neutron::SecurityGroupRule": security.security_group_rule,
    "OS::Cinder::Volume": volumes.volume,
    "OS::Cinder::VolumeAttachment": volumes.volume_attachment,
    "OS::Octavia::LoadBalancer": octavia.load_balancer,
    "OS::Octavia::Listener": octavia.listener,
    "OS::Octavia::Pool": octavia.pool,
    "OS::Octavia::PoolMember": octavia.pool_member,
    "OS::Octavia::HealthMonitor": octavia.health_monitor,
    "OS::Octavia::L7Policy": octavia.l7_policy,
    "OS::Octavia::L7Rule": octavia.l7_rule,
    "OS::Heat::CloudConfig": values.cloud_config,
    "OS::Heat::SoftwareConfig": values.software_config,
    "OS::Heat::MultipartMime": values.multipart_mime,
    "OS::Heat::RandomString": values.random_string,
    "OS::Heat::Value": values.value,
    "OS::Heat::None": values.none,
}
AUTOSCALING = "OS::Heat::AutoScalingGroup"

_SCALING = re.compile(r".*::ScalingPolicy|OS::(Aodh|Ceilometer|Metering|Monasca)::.*|AWS::CloudWatch::Alarm")
_FIRST_LBAAS = [f"OS::Neutron::{name}" for name in ("LoadBalancer", "Pool", "PoolMember", "HealthMonitor")]
_NEEDS_HEAT = {
    r"OS::Heat::(Software(Deployment|Component)|Structured|DeployedServer).*": "its agents poll Heat",
    r".*::(Update)?WaitCondition(Handle)?|OS::Heat::SwiftSignal.*": "servers signal it through Heat",
    r"OS::Heat::InstanceGroup|.*::AutoScaling(Group|::.*)|" + _SCALING.pattern: "Heat does the scaling",
    r"OS::Heat::Stack|AWS::CloudFormation::Stack": "it asks another Heat to make a stack",
    r"OS::Heat::(TestResource|Delay|HARestarter|AccessPolicy)": "it exists only within Heat",
}


def current_name(name: str) -> str:
    """Today's name for a type. Octavia serves the API that LBaaS had."""
    name = name.replace("OS::Quantum::", "OS::Neutron::", 1)
    successor = name.replace("OS::Neutron::LBaaS::", "OS::Octavia::", 1)
    return successor if successor in TYPES else name


def drives_scaling(name: str) -> bool:
    return _SCALING.fullmatch(name) is not None


def refusal(name: str, resource: Node) -> InputError:
    node, name = resource.at("type"), name[:200]
    mapping = f'resource_registry: {{"{name}": OS::Heat::None}}'
    fix = f"to leave it out, map it in an environment file: {mapping}"
    if why := next((why for pattern, why in _NEEDS_HEAT.items() if re.fullmatch(pattern, name)), None):
        if name == AUTOSCALING or drives_scaling(name):
            fix = f"add --initial-size to build groups at their initial size; or {fix}"
        elif name.endswith("::Stack"):
            fix = f"convert its template as a stack of its own, or name the file as the type; or {fix}"
        return node.error(f"{name} needs a running Heat: {why}", fix, rule="needs-heat")
    if name in _FIRST_LBAAS:
        fix = f"Neutron has dropped this API: rewrite it with the OS::Octavia:: types; or {fix}"
    else:
        fix = f"if an environment file defines it, give that with -e; or {fix}"
        if nearest := get_close_matches(name, [*TYPES, "OS::Heat::ResourceGroup"], n=1, cutoff=0.93):
            fix = f"did you mean {nearest[0]}? {fix}"
    return node.error(f"{name} is not a type that can be converted", fix, rule="unsupported-type")
