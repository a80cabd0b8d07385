"""Each server with its ports and volumes, and the sets of them that become pools."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from attrs import frozen

from hostspread.cloud.cinder import LiveVolume
from hostspread.cloud.neutron import FixedIp, Port
from hostspread.cloud.resource_records import (
    ServerRecord,
)
from hostspread.model.addresses import ROOT
from hostspread.model.group import Group
from hostspread.model.siblings import Numbered, numbering
from hostspread.operations.importing.draft import Draft, is_plain
from hostspread.provider.text import resembles_token

_TAKEN = "ACTIVE", "SHUTOFF", "PAUSED"
"""In other states the provider cannot read a server, or Nova refuses the tag and metadata that it gets."""
_MOST_DIGITS = 6


@frozen(kw_only=True, eq=False)
class Machine:
    server: ServerRecord
    group: Group | None
    ports: Sequence[Port]
    """In the order that the guest sees them."""
    root: LiveVolume | None
    volumes: dict[str, LiveVolume]
    """By the key for `data_volumes`."""
    hides_image: bool
    """The provider takes a server with any bootable volume to have no image, and would rebuild it."""

    @property
    def id(self) -> str:
        return self.server.id

    @property
    def name(self) -> str:
        return self.server.name

    @property
    def zone(self) -> str | None:
        return self.server.live.zone

    @property
    def first_address(self) -> FixedIp:
        return self.ports[0].fixed_ips[0]

    @property
    def numbering(self) -> Numbered | None:
        """Of a long number, such as a date, only the end can be a member's."""
        if not (split := numbering(self.name)):
            return None
        start, end = split.number[:-_MOST_DIGITS], split.number[-_MOST_DIGITS:]
        return Numbered(split.before + start, end, split.after)

    @property
    def build(self) -> Hashable:
        """What all members of a pool must have in common."""
        ports = tuple(
            (
                port.network_id,
                frozenset(each.subnet_id for each in port.fixed_ips),
                len(port.fixed_ips),
                frozenset(port.security_groups),
                frozenset(address_pairs(port) or ()),
            )
            for port in self.ports
        )
        volumes = tuple((key, one.multiattach, one.is_shared and one.id) for key, one in self.volumes.items())
        root = self.root.multiattach if self.root else None
        return ports, volumes, root, self.server.config_drive, bool(self.zone)


def read_machines(draft: Draft) -> Iterator[Machine]:
    cloud = draft.cloud
    group_of = {member: group for group in cloud.groups.values() for member in group.members}
    for server in draft.selection.servers.values():
        ports = cloud.ports_in_order(server)
        attached = (cloud.volumes[id] for id in server.live.attached or () if id in cloud.volumes)
        volumes = sorted(attached, key=lambda volume: _device(volume, server.id))
        root = _root(server, volumes)
        if reason := _obstacle(server, ports, draft) or _root_obstacle(server, root, draft):
            draft.leave("server", server, reason)
            continue
        keyed: dict[str, LiveVolume] = {}
        for volume in (each for each in volumes if each is not root):
            if reason := draft.selection.why_not(volume):
                draft.leave("volume", volume, reason)
            else:
                keyed[_key(volume, server.name, keyed)] = volume
        yield Machine(
            server=server,
            group=group_of.get(server.id),
            ports=ports,
            root=root,
            volumes=keyed,
            hides_image=not root and any(map(_is_bootable, volumes)),
        )


def into_sets(machines: Sequence[Machine]) -> list[list[Machine]]:
    """Those of one pool of ours, of one group, or of one flavor with names that differ in a number."""
    sets: dict[Hashable, list[Machine]] = defaultdict(list)
    for machine in machines:
        kin: Hashable = machine.id
        if machine.server.intent:
            kin = machine.server.intent, machine.numbering and machine.numbering.before
        elif machine.group:
            kin = machine.group.key
        elif machine.numbering:
            kin = machine.numbering.shape, machine.server.flavor_id
        sets[kin, machine.build].append(machine)
    # Of the sets that were one pool, the largest comes first: it keeps the pool's name, and holds its quorum.
    families: dict[Hashable, list[list[Machine]]] = defaultdict(list)
    for each in sets.values():
        families[each[0].server.pool or each[0].id].append(each)
    return [each for family in families.values() for each in sorted(family, key=len, reverse=True)]


def address_pairs(port: Port) -> list[str] | None:
    """None if one has a MAC address of its own, which no construct can say."""
    pairs = port.allowed_address_pairs
    if any(each.mac_address != port.mac_address for each in pairs):
        return None
    return sorted(each.ip_address for each in pairs)


def _obstacle(server: ServerRecord, ports: Sequence[Port], draft: Draft) -> str | None:
    live = server.live
    if live.status not in _TAKEN or live.task:
        return f"Terraform cannot take it while it is {live.task or live.status}"
    if server.flavor_id not in draft.cloud.flavors:
        return "its flavor no longer exists, so Terraform would replace it; resize it first"
    if not ports or not all(port.fixed_ips for port in ports):
        return "it has no port, or a port with no address"
    for name in server.addresses:  # the provider finds a server's networks by name when it imports it
        if not name or draft.cloud.networks.names[name] != 1:
            return (
                f"Terraform cannot tell its network {name!r} from others that these credentials see; "
                "give it a name of its own first"
            )
        if not unicodedata.is_normalized("NFC", name):
            return f"Terraform would respell the accents of its network {name!r}; rename that first"
    if any(id not in draft.cloud.volumes for id in live.attached or ()):
        return "one of its volumes cannot be read"
    if not is_plain(server.name) or resembles_token(str(server.tags)):
        return "its name or tags hold characters that a program cannot pass on"
    if live.locked:
        return "it is locked, so Terraform could not mark it as imported"
    return None


def _root(server: ServerRecord, volumes: Sequence[LiveVolume]) -> LiveVolume | None:
    """A server that was given both an image and a boot volume shows the image, and boots from the volume."""
    bootable = list(filter(_is_bootable, volumes))
    first_disks = [each for each in bootable if _device(each, server.id) == (1, "a")]
    candidates = first_disks if server.image_id else [*first_disks, *bootable, *volumes]
    return candidates[0] if candidates else None


def _root_obstacle(server: ServerRecord, root: LiveVolume | None, draft: Draft) -> str | None:
    if root is None:
        return None if server.image_id else "it has neither an image nor a volume"
    reason = draft.selection.why_not(root)
    return reason and f"its boot volume is left alone, as {reason}"


def _is_bootable(volume: LiveVolume) -> bool:
    return volume.bootable == "true"


def _device(volume: LiveVolume, server_id: str) -> tuple[int, str]:
    """The letters that number the disk, after how many they are: `/dev/vda` and `sda` are both `(1, "a")`."""
    devices = (each.device for each in volume.disks if each.server_id == server_id)
    letters = re.sub(r"^(/dev/)?(xv|[vsh])d", "", next(devices, ""))
    return len(letters), letters


def _key(volume: LiveVolume, server_name: str, taken: dict[str, LiveVolume]) -> str:
    """`db-0-logs` on `db-0` is `logs`."""
    own = volume.name.removeprefix(f"{server_name}-") if volume.name.startswith(f"{server_name}-") else ""
    if re.fullmatch(r"[a-z][a-z0-9_]*", own) and own not in (ROOT, *taken):
        return own
    return next(key for n in range(1, len(taken) + 2) if (key := f"data{n if n > 1 else ''}") not in taken)
