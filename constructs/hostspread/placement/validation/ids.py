"""An argument that takes an id is given a name, or the id of something else."""

from collections.abc import Iterator

from hostspread.model.inventory import Inventory
from hostspread.model.limits import UUID, Refusal
from hostspread.placement.validation.arguments import Fault, pending
from hostspread.terraform import resource_types as types
from hostspread.terraform.attributes import Attributes, Reference
from hostspread.terraform.index import Index

_NETWORK = {"network_id": types.NETWORK}
_SUBNET = {"subnet_id": types.SUBNET}
_PORT = {"port_id": types.PORT}
_POOL = {"pool_id": types.BALANCER_POOL}
_SNAPSHOT = "snapshot"
# What each argument takes the id of. A dot leads into a block.
_TAKES = {
    types.SERVER: {
        "network.uuid": types.NETWORK,
        "network.port": types.PORT,
        "scheduler_hints.group": types.GROUP,
    },
    types.VOLUME: {"source_vol_id": types.VOLUME, "snapshot_id": _SNAPSHOT},
    types.VOLUME_ATTACHMENT: {"instance_id": types.SERVER, "volume_id": types.VOLUME},
    types.PORT_ATTACHMENT: {"instance_id": types.SERVER, **_NETWORK, **_PORT},
    types.SUBNET: _NETWORK,
    types.SUBNET_ROUTE: _SUBNET,
    types.PORT: {**_NETWORK, "fixed_ip.subnet_id": types.SUBNET, "security_group_ids": types.SECURITY_GROUP},
    types.ROUTER: {"external_network_id": types.NETWORK},
    types.ROUTER_INTERFACE: {"router_id": types.ROUTER, **_SUBNET, **_PORT},
    types.FLOATING_IP: _PORT,
    types.FLOATING_IP_ASSOCIATION: _PORT,
    types.SECURITY_RULE: dict.fromkeys(("security_group_id", "remote_group_id"), types.SECURITY_GROUP),
    types.BALANCER: {
        "vip_subnet_id": types.SUBNET,
        "vip_network_id": types.NETWORK,
        "vip_port_id": types.PORT,
    },
    types.LISTENER: {"loadbalancer_id": types.BALANCER, "default_pool_id": types.BALANCER_POOL},
    types.BALANCER_POOL: {"loadbalancer_id": types.BALANCER, "listener_id": types.LISTENER},
    types.BALANCER_MEMBER: {**_POOL, **_SUBNET},
    types.BALANCER_MEMBERS: {**_POOL, "member.subnet_id": types.SUBNET},
    types.MONITOR: _POOL,
}
_WITH_OWN_IDS = {kind for arguments in _TAKES.values() for kind in arguments.values()}


def faults(index: Index, inventory: Inventory | None) -> Iterator[Fault]:
    """An inventory that a person wrote may use any text for ids. Then only a known name is refused."""
    cloud = inventory or Inventory()
    networks = cloud.networks or ()
    uses_uuids = any(UUID.fullmatch(each.id or "") for each in networks)
    names = {
        "default",
        *(each.name for each in networks),
        *(name for some in cloud.existing.values() for name in some),
    }
    ids = {each.id for each in networks} | {each.id for each in cloud.groups or ()}
    for kind, arguments in _TAKES.items():
        for resource in pending(index, kind):
            for path, wanted in arguments.items():
                key, fix = path.partition(".")[0], f"give the `id` of the {wanted}"
                for value in _values(resource.after, path):
                    if isinstance(value, Reference) and value.id_of in _WITH_OWN_IDS - {wanted}:
                        yield Fault(
                            resource, key, Refusal(f"`{path}` is given the id of an {value.id_of}", fix)
                        )
                    elif isinstance(value, str) and value and not UUID.fullmatch(value):
                        is_id = value in ids or index.owner(value, wanted)
                        if not is_id and (uses_uuids or value in names or index.named(value, wanted)):
                            yield Fault(
                                resource, key, Refusal(f"`{path}` takes an id, and {value!r} is none", fix)
                            )


def _values(values: Attributes, path: str) -> list[object]:
    key, _, inner = path.partition(".")
    if key not in values:
        return []
    if inner:
        return [block.text(inner) for block in values.known_blocks(key)]
    return list(values.known_texts(key)) if key.endswith("_ids") else [values.text(key)]
