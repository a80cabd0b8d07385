"""Resource types. To add one, write a function from a `Request` to an `Outcome`, and list it in `TYPES`."""

from collections.abc import Callable, Mapping, Sequence

from hostspread.files import Node, Problems
from hostspread.formats.heat.language.values import Value, is_broken, texts_in
from hostspread.formats.heat.plan import Entry, Planned
from hostspread.formats.heat.request import Outcome, Request, failed
from hostspread.formats.heat.types import (
    cinder,
    configs,
    external,
    floating,
    networks,
    nova,
    octavia,
    ports,
    security,
    server,
    unsupported,
    values,
)
from hostspread.formats.heat.types.unsupported import AUTOSCALING
from hostspread.model.intent import PROTECTED

__all__ = ["AUTOSCALING", "TYPES", "apply_settings", "convert", "current_name"]

TYPES: dict[str, Callable[[Request], Outcome]] = {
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
    "OS::Cinder::Volume": cinder.volume,
    "OS::Cinder::VolumeAttachment": cinder.volume_attachment,
    "OS::Octavia::LoadBalancer": octavia.load_balancer,
    "OS::Octavia::Listener": octavia.listener,
    "OS::Octavia::Pool": octavia.pool,
    "OS::Octavia::PoolMember": octavia.pool_member,
    "OS::Octavia::HealthMonitor": octavia.health_monitor,
    "OS::Octavia::L7Policy": octavia.l7_policy,
    "OS::Octavia::L7Rule": octavia.l7_rule,
    "OS::Heat::CloudConfig": configs.cloud_config,
    "OS::Heat::SoftwareConfig": configs.software_config,
    "OS::Heat::MultipartMime": configs.multipart_mime,
    "OS::Heat::RandomString": values.random_string,
    "OS::Heat::Value": values.value,
    "OS::Heat::None": values.none,
}


def current_name(name: str) -> str:
    """Today's name for a type. Octavia serves the API that LBaaS had."""
    name = name.replace("OS::Quantum::", "OS::Neutron::", 1)
    successor = name.replace("OS::Neutron::LBaaS::", "OS::Octavia::", 1)
    return successor if successor in TYPES else name


def convert(name: str, request: Request, settings: Mapping[str, Value], *, initial_size: bool) -> Outcome:
    if initial_size and unsupported.drives_scaling(name):
        summary = f"{name} is left out, as groups keep their initial size"
        request.problems.warn(request.node, summary, "remove it, and what reads it", rule="fixed-size")
        return Outcome(request.stand_in_id, other=lambda *_: "")
    if name not in TYPES:
        raise unsupported.refusal(name, request.node, TYPES)
    if name == "OS::Heat::None":
        return values.none(request)
    if is_broken([request.properties.values, settings.get("external_id")]):
        return failed()
    if "external_id" in settings:
        return external.existing(name, request, settings["external_id"])
    outcome = TYPES[name](request)
    request.properties.finish()
    _warn_of_left_out(request)
    outcome.done = [*request.made, *outcome.done]
    if "metadata" in settings:
        summary = "a resource's own metadata is served by Heat, and has no effect"
        fix = "remove it; for Nova's metadata, move it under properties"
        request.problems.warn(request.node.at("metadata"), summary, fix, rule="not-converted")
    return outcome


def _warn_of_left_out(request: Request) -> None:
    """The plan would pass, and the apply fail or the server boot with an id for its user data."""
    left_out, properties = request.plan.left_out, request.properties
    for key, value in properties.values.items() if left_out else ():
        for id in filter(left_out.__contains__, texts_in(value)):
            summary = f"{key} holds a made-up id, as {left_out[id][-1]!r} is of the type OS::Heat::None"
            properties.warn(key, summary, "remove the reference, or name something that exists", "made-up-id")


def apply_settings(
    made: Sequence[Entry], settings: Mapping[str, Value], node: Node, problems: Problems
) -> None:
    if "update_policy" in settings:
        summary = (
            "Terraform does not work in batches: of update_policy, only a group's min_in_service is kept"
        )
        fix = "apply disruptive changes with `hostspread roll`"
        problems.warn(node.at("update_policy"), summary, fix, rule="not-converted")
    policy = str(settings.get("deletion_policy", "delete")).lower()
    if policy in ("retain", "snapshot"):
        for planned in made:
            if isinstance(planned, Planned) and not planned.data and planned.kind != "terraform_data":
                planned.lifecycle["prevent_destroy"] = True
                if planned.kind == "blockstorage_volume_v3":  # this mark outlasts the volume's definition
                    own = planned.arguments.get("metadata", {})
                    planned.arguments["metadata"] = {PROTECTED: "true", **own}
        summary = f"Terraform cannot {policy} a resource on deletion, so it will refuse to destroy this one"
        fix = "before a destroy, take it out of the state with `terraform state rm`"
        problems.warn(node.at("deletion_policy"), summary, fix, rule="kept-resource")
    elif policy != "delete" and not is_broken(settings["deletion_policy"]):
        problems.error(
            node.at("deletion_policy"), "this is not a deletion policy", "use Delete, Retain or Snapshot"
        )
