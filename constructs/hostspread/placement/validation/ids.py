"""An argument that takes an id is given a name, or the id of something else."""

from collections.abc import Iterator
from itertools import chain, product

from hostspread.findings import Finding
from hostspread.model.limits import UUID
from hostspread.placement.validation.apply import ID_OF, Apply
from hostspread.placement.validation.faults import fault
from hostspread.terraform import resource_types as types
from hostspread.terraform.attributes import Attributes, Reference

# A dot leads into a block.
_ARGUMENTS = {
    types.SERVER: ["network.uuid", "network.port", "scheduler_hints.group"],
    types.VOLUME: ["source_vol_id", "snapshot_id"],
    types.VOLUME_ATTACHMENT: ["instance_id", "volume_id"],
    types.PORT_ATTACHMENT: ["instance_id", "network_id", "port_id"],
    types.SUBNET: ["network_id"],
    types.SUBNET_ROUTE: ["subnet_id"],
    types.PORT: ["network_id", "fixed_ip.subnet_id", "security_group_ids"],
    types.ROUTER: ["external_network_id"],
    types.ROUTER_INTERFACE: ["router_id", "subnet_id", "port_id"],
    types.FLOATING_IP: ["port_id"],
    types.FLOATING_IP_ASSOCIATION: ["port_id"],
    types.SECURITY_RULE: ["security_group_id", "remote_group_id"],
    types.BALANCER: ["vip_subnet_id", "vip_network_id", "vip_port_id"],
    types.LISTENER: ["loadbalancer_id", "default_pool_id"],
    types.BALANCER_POOL: ["loadbalancer_id", "listener_id"],
    types.BALANCER_MEMBER: ["pool_id", "subnet_id"],
    types.BALANCER_MEMBERS: ["pool_id", "member.subnet_id"],
    types.MONITOR: ["pool_id"],
}
_TAKES = {path: ID_OF[path.rpartition(".")[2]] for path in chain(*_ARGUMENTS.values())}


def faults(apply: Apply) -> Iterator[Finding]:
    """An inventory that a person wrote may use any text for ids. Then only a known name is refused."""
    index, inventory, networks = apply.index, apply.inventory, apply.inventory.networks or ()
    uses_uuids = any(UUID.fullmatch(each.id or "") for each in networks)
    names = {"default", *(each.name for each in networks), *chain(*inventory.existing.values())}
    ids = {each.id for each in networks} | {each.id for each in inventory.groups or ()}
    for kind, paths in _ARGUMENTS.items():
        for resource, path in product(apply.pending(kind), paths):
            wanted, (key, _, inner) = _TAKES[path], path.partition(".")
            fix = f"give the `id` of the {wanted}"
            for value in _values(resource.after, key, inner):
                if isinstance(value, Reference) and value.id_of != wanted and value.id_of in _TAKES.values():
                    yield fault(resource, f"`{path}` is given the id of an {value.id_of}", fix, key)
                elif isinstance(value, str) and value and not UUID.fullmatch(value):
                    is_id = value in ids or index.owner(value, wanted)
                    if not is_id and (uses_uuids or value in names or index.named(value, wanted)):
                        yield fault(resource, f"`{path}` takes an id, and {value!r} is none", fix, key)


def _values(values: Attributes, key: str, inner: str) -> list[object]:
    if key not in values:
        return []
    if inner:
        return [block.text(inner) for block in values.known_blocks(key)]
    return list(values.known_texts(key)) if key.endswith("_ids") else [values.text(key)]
