"""Requests that Nova or Cinder turn down whatever the hosts have free."""

from collections.abc import Iterator

from hostspread.findings import Finding, listed, new_finding, not_known
from hostspread.model.catalog import Flavor, Image
from hostspread.model.inventory import Inventory, Settings
from hostspread.model.server import Server, by_group
from hostspread.placement.workload import Workload

_POLICY_FILTERS = {"affinity": "ServerGroupAffinityFilter", "anti-affinity": "ServerGroupAntiAffinityFilter"}


def refusals(workload: Workload, inventory: Inventory) -> Iterator[Finding]:
    # Only an administrator can manage aggregates or name a host.
    administrator = bool(workload.aggregates) or any(server.spec.wanted_host for server in workload.servers)
    flavors = {flavor.name: flavor for flavor in inventory.flavors or ()}
    for server in workload.scheduled:
        if isinstance(flavor := server.spec.flavor, Flavor):
            yield from _too_small(server, flavor, administrator=administrator)
            if server.change.resized and (old := flavors.get(server.now.spec.flavor_name or "")):
                yield from _shrinks(server, flavor, old)
        yield from _boot_order(server)
        if not inventory.settings.cross_az_attach:
            yield from _volume_zones(server)
    yield from _volume_sizes(workload)
    yield from _policies(workload, inventory.settings)


def _too_small(server: Server, flavor: Flavor, *, administrator: bool) -> Iterator[Finding]:
    image, place = server.spec.boot_image, server.address
    if server.spec.image and not server.change.resized and not flavor.disk_gb and not administrator:
        summary = f"flavor {flavor.name} has no disk, so only an administrator may boot it from an image"
        fix = "boot from a volume, or choose a flavor with a disk"
        yield new_finding("needs-boot-volume", summary, fix, place)
    if not isinstance(image, Image):
        return
    lacks = f"image {image.name} needs "
    if flavor.ram_mb < image.min_ram:
        summary = f"{lacks}{image.min_ram} MiB of RAM, but flavor {flavor.name} has {flavor.ram_mb}"
        yield new_finding("below-image-minimum", summary, "choose a larger flavor", place)
    if not server.spec.boot_volume and 0 < flavor.disk_gb < image.min_disk:
        summary = f"{lacks}{image.min_disk} GiB of disk, but flavor {flavor.name} has {flavor.disk_gb}"
        fix = "choose a larger flavor, or boot from a volume"
        yield new_finding("below-image-minimum", summary, fix, place)


def _shrinks(server: Server, flavor: Flavor, old: Flavor) -> Iterator[Finding]:
    smaller_root = flavor.disk_gb < old.disk_gb and not server.spec.boot_volume
    if smaller_root or flavor.ephemeral_gb < old.ephemeral_gb:
        summary = f"a resize cannot shrink a local disk, and {flavor.name} has a smaller one than {old.name}"
        yield new_finding("disk-shrinks", summary, "keep the disk's size, or use -replace", server.address)


def _boot_order(server: Server) -> Iterator[Finding]:
    order = sorted(index for index in server.spec.boot_indexes if index >= 0)
    if server.spec.boot_indexes and not server.change.resized and order != list(range(len(order) or 1)):
        given = ", ".join(map(str, server.spec.boot_indexes))
        summary = f"the block devices have boot_index {given}, but Nova needs 0, 1, 2… with no gap or repeat"
        fix = "give the root disk a block_device with boot_index 0, and data disks -1; left out, it is 0"
        yield new_finding("bad-boot-order", summary, fix, server.address)


def _volume_zones(server: Server) -> Iterator[Finding]:
    """With `cross_az_attach` off, a volume must be in the zone of its server. Nova sees to those it makes."""
    zone, place = server.spec.known_zone, server.address
    for volume in (each for each in server.spec.volumes if not each.made_by_nova):
        if zone is None or not isinstance(volume.zone, str):
            what, reason = "whether the volume can be attached", "it or its server has no known zone"
            yield not_known(place, what, reason, "give both the same zone: cross_az_attach is off")
        elif volume.zone != zone:
            summary = f"the server is in {zone} and its volume in {volume.zone}, and cross_az_attach is off"
            yield new_finding("volume-zone-mismatch", summary, f"put {volume.address} in {zone}", place)


def _volume_sizes(workload: Workload) -> Iterator[Finding]:
    for volume in workload.new_volumes:
        image, size = volume.image, volume.size_gb
        if isinstance(image, Image) and isinstance(size, int) and size < image.min_disk:
            summary = f"image {image.name} needs {image.min_disk} GiB of disk, but the volume has {size}"
            yield new_finding("below-image-minimum", summary, "make the volume larger", volume.address)
    for address, old, new in workload.resized_volumes:
        if new < old:
            fix = f"give it {old} GiB or more, or add a new volume"
            yield new_finding("disk-shrinks", f"a volume cannot shrink from {old} GiB to {new}", fix, address)


def _policies(workload: Workload, settings: Settings) -> Iterator[Finding]:
    scheduled = by_group(workload.scheduled)
    for group, members in by_group(workload.remaining).items():
        if group not in scheduled or group.policy is None:
            continue
        pinned = {zone for each in members if (zone := each.spec.known_zone)}
        if group.policy == "affinity" and len(zones := sorted(pinned - {settings.default_zone})) > 1:
            summary = f"{group.name} must share one host, but its members are pinned to {listed(zones)}"
            fix = "pin them to one zone, or use soft-affinity"
            yield new_finding("affinity-impossible", summary, fix, group.key)
        weigher = group.policy.replace("-", "_")
        if _POLICY_FILTERS.get(group.policy, weigher) not in (*settings.filters, *settings.weighers):
            needed = _POLICY_FILTERS.get(group.policy, "its weigher")
            summary = f"the cloud cannot boot members of a group with {group.policy}: {needed} is not enabled"
            fix = "choose another policy, or ask the operator"
            yield new_finding("policy-disabled", summary, fix, group.key)
