"""Says why a type cannot be converted, and how to go on."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from hostspread.files import Node
from hostspread.findings import InputError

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


def drives_scaling(name: str) -> bool:
    return _SCALING.fullmatch(name) is not None


def refusal(name: str, resource: Node, supported: Iterable[str]) -> InputError:
    node, name = resource.at("type"), name[:200]
    leave_out = (
        f'to leave it out, map it in an environment file: resource_registry: {{"{name}": OS::Heat::None}}'
    )
    why = next((why for pattern, why in _NEEDS_HEAT.items() if re.fullmatch(pattern, name)), None)
    if why:
        if name == AUTOSCALING or drives_scaling(name):
            leave_out = f"add --initial-size to build groups at their initial size; or {leave_out}"
        elif name.endswith("::Stack"):
            leave_out = (
                f"convert its template as a stack of its own, or name the file as the type; or {leave_out}"
            )
        return node.error(f"{name} needs a running Heat: {why}", leave_out, rule="needs-heat")
    nearest = get_close_matches(name, [*supported, "OS::Heat::ResourceGroup"], n=1, cutoff=0.93)
    lead = f"did you mean {nearest[0]}? " if nearest else ""
    if name in _FIRST_LBAAS:
        lead = "Neutron has dropped this API: rewrite it with the OS::Octavia:: types; or "
    else:
        lead += "if an environment file defines it, give that with -e; or "
    return node.error(
        f"{name} is not a type that can be converted", lead + leave_out, rule="unsupported-type"
    )
