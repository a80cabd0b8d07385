"""Which network, subnets and ports a resource is joined to, as far as the configuration shows it."""

from collections import defaultdict

from hostspread.placement.validation.arguments import as_cidr
from hostspread.terraform.attributes import Attributes, Reference, Text
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import BALANCER, NETWORK, PORT, SUBNET


class Layout:
    """It gives only what the configuration manages, and None or nothing where it is not sure."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._subnets: dict[Resource | None, list[Resource]] = defaultdict(list)
        self._sees_all = not index.deployment.unread
        for subnet in index.made(SUBNET):
            given = subnet.after.text("network_id")
            self._subnets[self.find(given, NETWORK)].append(subnet)
            self._sees_all &= bool(index.identity(given, NETWORK))

    def find(self, given_id: Text, kind: str) -> Resource | None:
        is_guessed = isinstance(given_id, Reference) and not given_id.traced
        found = None if is_guessed else self.index.owner(given_id, kind)
        return found if found and found.managed else None

    def network(self, given_id: Text) -> Resource | None:
        """A plan shows `subnet.network_id` only as a reference to the subnet."""
        if isinstance(given_id, Reference) and not given_id.id_of and (subnet := self.find(given_id, SUBNET)):
            given_id = subnet.after.text("network_id")
        return self.find(given_id, NETWORK)

    def network_of_block(self, block: Attributes) -> Resource | None:
        """For a server's `network` block that gives no port."""
        named = self.index.named(block.text("name"), NETWORK)
        return self.network(block.text("uuid")) or (named if named and named.managed else None)

    def subnets(self, network: Resource | None) -> list[Resource] | None:
        """A network that exists may have subnets that are managed elsewhere."""
        return self._subnets[network] if network and network.action != "keep" and self._sees_all else None

    def subnets_of(self, user: Resource) -> list[Resource] | None:
        """Those from which a port or a load balancer may take its addresses."""
        values = user.after
        if user.type == BALANCER:
            if port := self.find(values.text("vip_port_id"), PORT):
                return self.subnets_of(port)
            given, network = [values.text("vip_subnet_id")], values.text("vip_network_id")
        elif values.flag("no_fixed_ip") is True:
            return []
        elif isinstance(blocks := values.blocks("fixed_ip"), list):
            given, network = [each.text("subnet_id") for each in blocks], values.text("network_id")
        else:
            return None
        if not any(given):
            return self.subnets(self.network(network))
        found = [subnet for each in given if (subnet := self.find(each, SUBNET))]
        return found if len(found) == len(given) else None


def ip_version(subnet: Resource) -> int | None:
    return cidr.version if (cidr := as_cidr(subnet.after.known_text("cidr"))) else None
