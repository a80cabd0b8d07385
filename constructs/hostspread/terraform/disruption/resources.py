"""A plan's resources by kind and by id, and their values with the types checked."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from hostspread.findings import input_error
from hostspread.terraform.plan import Change, Plan
from hostspread.terraform.references import References
from hostspread.terraform.shapes import each, optional

SERVER = "openstack_compute_instance_v2"
GROUP = "openstack_compute_servergroup_v2"
PORT = "openstack_networking_port_v2"
NETWORK = "openstack_networking_network_v2"
SUBNET = "openstack_networking_subnet_v2"
VOLUMES = tuple(f"openstack_blockstorage_volume_v{version}" for version in (1, 2, 3))
VOLUME_ATTACHMENT = "openstack_compute_volume_attach_v2"
PORT_ATTACHMENT = "openstack_compute_interface_attach_v2"

_ACTIONS = frozenset({"no-op", "read", "create", "update", "delete", "forget"})
_IDS_IN = {"network": ("port", "uuid"), "block_device": ("uuid",), "scheduler_hints": ("group",)}


class Values:
    """The attributes of a resource or of a block in it. One that is missing or null reads as empty."""

    def __init__(self, values: dict[str, Any], place: str) -> None:
        self.raw, self._place = values, place

    def text(self, key: str) -> str:
        return optional(self.raw, key, str, self._place)

    def texts(self, key: str) -> list[str]:
        return each(self.raw, key, str, self._place)

    def mapping(self, key: str) -> dict[str, Any]:
        return optional(self.raw, key, dict, self._place)

    def blocks(self, key: str) -> list["Values"]:
        return [Values(block, f"{self._place}.{key}") for block in each(self.raw, key, dict, self._place)]

    def of_blocks(self, key: str, inner: str) -> list[str]:
        return [text for block in self.blocks(key) if (text := block.text(inner))]


def before(change: Change) -> Values:
    return Values(change.before, f"{change.address}: before")


def after(change: Change) -> Values:
    return Values(change.after, f"{change.address}: after")


def label(change: Change) -> str:
    """An address that is unique in the plan."""
    return f"{change.address} (deposed {change.deposed})" if change.deposed else change.address


def is_destroyed(change: Change) -> bool:
    return "delete" in change.actions


def is_edited(change: Change, key: str) -> bool:
    """Whether an update in place changes an argument. The provider does not tell null from empty."""
    if change.actions != ("update",):
        return False
    return change.is_unknown(key) or (change.before.get(key) or None) != (change.after.get(key) or None)


def ids_in(server: Change, argument: str) -> list[str]:
    return [key for inner in _IDS_IN.get(argument, ()) for key in before(server).of_blocks(argument, inner)]


class Resources:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.drift = {change.address: change for change in plan.drift if not change.deposed}
        self.vanished = {
            before(change).text("id"): change
            for change in self.drift.values()
            if change.type.startswith("openstack_") and is_destroyed(change)
        }
        self.by_id: dict[str, Change] = {}
        self._by_type: dict[str, list[Change]] = defaultdict(list)
        self._attached: dict[str, list[Change]] = defaultdict(list)
        for change in plan.changes:
            if not change.type.startswith("openstack_"):
                continue
            if not change.actions or not _ACTIONS.issuperset(change.actions):
                summary = "its actions are not ones that this release can judge"
                raise input_error(change.address, summary, "write the plan again, or upgrade hostspread")
            self._by_type[f"data.{change.type}" if change.mode == "data" else change.type].append(change)
            if change.mode != "data" and change.type in (SERVER, GROUP, PORT, NETWORK, SUBNET, *VOLUMES):
                self.by_id[before(change).text("id")] = change
        self.by_id.pop("", None)
        for change in self.of(VOLUME_ATTACHMENT, PORT_ATTACHMENT):
            self._attached[before(change).text("instance_id")].append(change)
        for change in self.of(PORT):
            self._attached[before(change).text("device_id")].append(change)
        for change in self.of(*VOLUMES):
            for server in before(change).of_blocks("attachment", "instance_id"):
                self._attached[server].append(change)
        self._attached.pop("", None)

    @cached_property
    def references(self) -> References:
        return References(self._plan)

    @cached_property
    def steady_images(self) -> dict[str, set[str]]:
        """The ids under each image name, among the servers on which that name has not drifted."""
        images = defaultdict(set)
        for server in self.of(SERVER):
            name, drift = before(server).text("image_name"), self.drift.get(server.address)
            if name and (not drift or before(drift).text("image_name") == name):
                images[name].add(before(server).text("image_id"))
        return images

    def of(self, *types: str) -> Iterator[Change]:
        return (change for kind in types for change in self._by_type.get(kind, ()))

    def named_in(self, server: Change, argument: str) -> list[Change]:
        """The resources whose ids are in one of a server's blocks."""
        return [self.by_id[key] for key in ids_in(server, argument) if key in self.by_id]

    def parts(self, server: Change) -> list[Change]:
        """A server's ports, networks, volumes and attachments."""
        attached = self._attached.get(before(server).text("id"), [])
        return list(
            dict.fromkeys(
                [*self.named_in(server, "network"), *self.named_in(server, "block_device"), *attached]
            )
        )
