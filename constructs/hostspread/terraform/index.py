"""Finds a deployment's resources by type, by id, and by the server that they belong to."""

from collections import defaultdict
from functools import cached_property

from hostspread.terraform.attributes import Reference, Text
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    GROUP,
    NETWORK,
    PORT,
    PORT_ATTACHMENT,
    SERVER,
    SUBNET,
    VOLUME_ATTACHMENT,
    VOLUMES,
)

_IDS_IN = {"network": ("port", "uuid"), "block_device": ("uuid",), "scheduler_hints": ("group",)}


def ids_in(server: Resource, argument: str) -> list[str]:
    """The ids that one kind of a server's blocks holds before the apply."""
    return [key for inner in _IDS_IN.get(argument, ()) for key in server.before.of_blocks(argument, inner)]


class Index:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.drift = {each.address: each for each in deployment.drift if not each.deposed}
        self._by_label = {resource.label: resource for resource in deployment.resources}
        self._by_type: dict[tuple[str, bool], list[Resource]] = defaultdict(list)
        for resource in deployment.resources:
            self._by_type[resource.type, resource.managed].append(resource)
        self._by_value: dict[tuple[str, str], dict[str, Resource]] = {}

    def at(self, address: str) -> Resource:
        return self._by_label[address]

    def of(self, *kinds: str) -> list[Resource]:
        """The managed resources of these types."""
        return [resource for kind in kinds for resource in self._by_type[kind, True]]

    def data_sources(self, kind: str) -> list[Resource]:
        return self._by_type[kind, False]

    def made(self, kind: str, *, only_new: bool = False) -> list[Resource]:
        """The managed resources that there are after the apply."""
        skipped = ("delete", "keep") if only_new else ("delete",)
        return [resource for resource in self.of(kind) if resource.action not in skipped]

    def owner(self, given_id: Text, kind: str) -> Resource | None:
        """The resource or data source that an id belongs to after the apply, if only one can."""
        if isinstance(given_id, Reference):
            addresses = given_id.among(kind)
            return self._by_label.get(addresses[0]) if len(addresses) == 1 else None
        return self._with(kind, "id", given_id) or self._with(kind, "flavor_id", given_id)

    def candidates(self, given_id: Text, kind: str) -> list[Resource]:
        """All that an id may belong to."""
        if isinstance(given_id, Reference):
            return [self._by_label[each] for each in given_id.among(kind) if each in self._by_label]
        return [owner] if (owner := self.owner(given_id, kind)) else []

    def identity(self, given_id: Text, kind: str) -> str | None:
        """Equal for two ids that are sure to be equal after the apply. None if that cannot be told."""
        if isinstance(given_id, Reference):
            owner = self.owner(given_id, kind) if given_id.traced else None
            return owner.label if owner else None
        return given_id if isinstance(given_id, str) else None

    def named(self, name: Text, kind: str) -> Resource | None:
        return self._with(kind, "name", name)

    @cached_property
    def by_id(self) -> dict[str, Resource]:
        """By the id before the apply. Associations are left out, as they borrow the ids of others."""
        kinds = SERVER, GROUP, PORT, NETWORK, SUBNET, *VOLUMES
        return {key: each for each in self.of(*kinds) if (key := each.before.known_text("id"))}

    @cached_property
    def vanished(self) -> dict[str, Resource]:
        """By id, what was deleted outside Terraform."""
        gone = (each for each in self.drift.values() if each.type.startswith("openstack_") and each.destroyed)
        return {each.before.known_text("id"): each for each in gone}

    def named_in(self, server: Resource, argument: str) -> list[Resource]:
        """The resources whose ids are in one kind of a server's blocks."""
        return [self.by_id[key] for key in ids_in(server, argument) if key in self.by_id]

    def parts(self, server: Resource) -> list[Resource]:
        """A server's ports, networks, volumes and attachments before the apply."""
        named = [*self.named_in(server, "network"), *self.named_in(server, "block_device")]
        return list(dict.fromkeys([*named, *self._attached.get(server.before.known_text("id"), ())]))

    @cached_property
    def _attached(self) -> dict[str, list[Resource]]:
        attached = defaultdict(list)
        for attachment in self.of(VOLUME_ATTACHMENT, PORT_ATTACHMENT):
            attached[attachment.before.known_text("instance_id")].append(attachment)
        for port in self.of(PORT):
            attached[port.before.known_text("device_id")].append(port)
        for volume in self.of(*VOLUMES):
            for server in volume.before.of_blocks("attachment", "instance_id"):
                attached[server].append(volume)
        attached.pop("", None)
        return attached

    def _with(self, kind: str, key: str, value: Text) -> Resource | None:
        if not isinstance(value, str):
            return None
        if (kind, key) not in self._by_value:
            managed_last = [*self.data_sources(kind), *self.made(kind)]
            self._by_value[kind, key] = {each.after.known_text(key): each for each in managed_last}
        return self._by_value[kind, key].get(value)
