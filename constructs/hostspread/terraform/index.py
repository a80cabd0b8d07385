"""Finds a deployment's resources by type, and the resource that an id belongs to."""

from collections import defaultdict

from hostspread.terraform.deployment import Deployment, Reference, Resource, Text

SERVER = "openstack_compute_instance_v2"
GROUP = "openstack_compute_servergroup_v2"
FLAVOR = "openstack_compute_flavor_v2"
AGGREGATE = "openstack_compute_aggregate_v2"
ATTACHMENT = "openstack_compute_volume_attach_v2"
KEY_PAIR = "openstack_compute_keypair_v2"
IMAGE = "openstack_images_image_v2"
VOLUME = "openstack_blockstorage_volume_v3"
NETWORK = "openstack_networking_network_v2"
PORT = "openstack_networking_port_v2"
ROUTER = "openstack_networking_router_v2"
FLOATING_IP = "openstack_networking_floatingip_v2"
# Version 3 of the provider dropped these.
OLD_VOLUME = "openstack_blockstorage_volume_v2"
OLD_SECURITY_GROUP = "openstack_compute_secgroup_v2"
OLD_FLOATING_IP = "openstack_compute_floatingip_v2"


class Index:
    def __init__(self, deployment: Deployment) -> None:
        self._by_address = {resource.address: resource for resource in deployment.resources}
        self._by_type: dict[str, list[Resource]] = defaultdict(list)
        for resource in deployment.resources:
            self._by_type[resource.type].append(resource)
        self._by_value: dict[tuple[str, str], dict[str | None, Resource]] = {}

    def managed(self, kind: str) -> list[Resource]:
        return [resource for resource in self._by_type[kind] if resource.managed]

    def made(self, kind: str, *, only_new: bool = False) -> list[Resource]:
        """The managed resources that there are after the apply."""
        skipped = ("delete", "keep") if only_new else ("delete",)
        return [resource for resource in self.managed(kind) if resource.action not in skipped]

    def owner(self, given_id: Text, kind: str) -> Resource | None:
        """The resource or data source that an id belongs to, if only one can."""
        if isinstance(given_id, Reference):
            addresses = given_id.among(kind)
            return self._by_address.get(addresses[0]) if len(addresses) == 1 else None
        return self._with(kind, "id", given_id) or self._with(kind, "flavor_id", given_id)

    def named(self, name: Text, kind: str) -> Resource | None:
        return self._with(kind, "name", name)

    def _with(self, kind: str, key: str, value: Text) -> Resource | None:
        if not isinstance(value, str):
            return None
        if (kind, key) not in self._by_value:
            left = [resource for resource in self._by_type[kind] if resource.action != "delete"]
            managed_last = sorted(left, key=lambda resource: resource.managed)
            self._by_value[kind, key] = {each.after.known_text(key): each for each in managed_last}
        return self._by_value[kind, key].get(value)
