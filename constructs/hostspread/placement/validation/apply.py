"""One apply as the rules see it: its resources, what each is joined to, and what exists already."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from hostspread.findings import Finding
from hostspread.model.inventory import Inventory
from hostspread.placement.creation_order import bit_for_each
from hostspread.placement.validation.faults import fault
from hostspread.placement.workload import Workload
from hostspread.terraform import resource_types as types
from hostspread.terraform.attributes import Attributes, Reference
from hostspread.terraform.resource import Resource

ID_OF = {
    **dict.fromkeys(("network_id", "vip_network_id", "external_network_id", "uuid"), types.NETWORK),
    **dict.fromkeys(("subnet_id", "vip_subnet_id"), types.SUBNET),
    **dict.fromkeys(("port_id", "vip_port_id", "port"), types.PORT),
    **dict.fromkeys(("security_group_id", "security_group_ids", "remote_group_id"), types.SECURITY_GROUP),
    **dict.fromkeys(("volume_id", "source_vol_id"), types.VOLUME),
    **dict.fromkeys(("pool_id", "default_pool_id"), types.BALANCER_POOL),
    "router_id": types.ROUTER,
    "instance_id": types.SERVER,
    "group": types.GROUP,
    "snapshot_id": "snapshot",
    "loadbalancer_id": types.BALANCER,
    "listener_id": types.LISTENER,
    "zone_id": types.DNS_ZONE,
}
"""The type whose id an argument takes. `uuid` and `port` are those of a server's `network` block."""


class Apply:
    """Each method gives None, or nothing, where the configuration leaves the answer open."""

    def __init__(self, workload: Workload, inventory: Inventory) -> None:
        self.workload, self.inventory, self.index = workload, inventory, workload.index
        self.existing = {claim.address for claim in workload.claims if claim.action == "keep"}
        """The addresses of what is there before the apply. For a configuration, the inventory tells."""
        self.existing |= {server.address for server in workload.servers if server.change.action == "keep"}
        self._subnets: dict[Resource | None, list[Resource]] = defaultdict(list)
        self._sees_all_subnets = not self.index.deployment.unread
        for subnet in self.index.made(types.SUBNET):
            self._subnets[self.managed(subnet.after, "network_id")].append(subnet)
            self._sees_all_subnets &= bool(self.identity(subnet.after, "network_id"))

    def pending(self, kind: str) -> list[Resource]:
        """The resources that it creates or updates."""
        return [resource for resource in self.index.made(kind) if resource.pending]

    def new(self, kind: str) -> list[Resource]:
        return self.index.made(kind, only_new=True)

    def owner(self, values: Attributes, key: str) -> Resource | None:
        """The resource or data source whose id an argument gives."""
        return self.index.owner(values.text(key), ID_OF[key])

    def managed(self, values: Attributes, key: str, kind: str | None = None) -> Resource | None:
        """The same, but only a resource of this configuration, and only if the reference is sure."""
        given = values.text(key)
        is_guessed = isinstance(given, Reference) and not given.traced
        found = None if is_guessed else self.index.owner(given, kind or ID_OF[key])
        return found if found and found.managed else None

    def identity(self, values: Attributes, key: str) -> str | None:
        """Equal for two arguments that are sure to be equal after the apply."""
        if key in ID_OF:
            return self.index.identity(values.text(key), ID_OF[key])
        return values.known_text(key) or None

    def keyed(self, kind: str, *keys: str) -> Iterator[tuple[tuple[str | None, ...], Resource]]:
        """Each resource of a type, after the identities of these arguments: the input of `repeats`."""
        for resource in self.index.made(kind):
            yield tuple(self.identity(resource.after, key) for key in keys), resource

    def network(self, values: Attributes, key: str = "network_id") -> Resource | None:
        """A plan shows `subnet.network_id` only as a reference to the subnet."""
        is_indirect = isinstance(given := values.text(key), Reference) and not given.id_of
        if is_indirect and (subnet := self.managed(values, key, types.SUBNET)):
            return self.managed(subnet.after, "network_id")
        return self.managed(values, key)

    def subnets(self, network: Resource | None) -> list[Resource] | None:
        """A network that exists may have subnets that are managed elsewhere."""
        is_known = network and network.action != "keep" and self._sees_all_subnets
        return self._subnets[network] if is_known else None

    def subnets_of(self, user: Resource) -> list[Resource] | None:
        """Those from which a port or a load balancer may take its addresses."""
        values = user.after
        if user.type == types.BALANCER:
            if port := self.managed(values, "vip_port_id"):
                return self.subnets_of(port)
            blocks, subnet_key, network_key = [values], "vip_subnet_id", "vip_network_id"
        elif values.flag("no_fixed_ip") is True:
            return []
        elif isinstance(fixed_ips := values.blocks("fixed_ip"), list):
            blocks, subnet_key, network_key = fixed_ips, "subnet_id", "network_id"
        else:
            return None
        if not any(block.text(subnet_key) for block in blocks):
            return self.subnets(self.network(values, network_key))
        found = [subnet for block in blocks if (subnet := self.managed(block, subnet_key))]
        return found if len(found) == len(blocks) else None

    def races(self, waits: Iterable[tuple[Resource, Sequence[Resource]]], reason: str) -> Iterator[Finding]:
        """Each resource must wait for one of its needs, though no argument has to refer to that."""
        open_waits = [
            (user, [need.address for need in needs])
            for user, needs in waits
            if needs and user.address not in self.existing and not any(map(self._is_there, needs))
        ]
        bit = bit_for_each(need for _, needs in open_waits for need in needs)
        awaited = self.workload.order.before(bit)
        for user, needs in open_waits:
            if not any(awaited[user.address] & bit[need] for need in needs):
                summary = f"it may be created before {needs[0]}: {reason}"
                yield fault(user, summary, f"make it depend on {needs[0]}", rule="creation-race")

    def _is_there(self, resource: Resource) -> bool:
        return resource.action == "keep" or resource.address in self.existing
