"""Picks what a first cluster needs from what a cloud offers."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from attrs import evolve, frozen

from hostspread.cloud.neutron import LiveNetwork
from hostspread.findings import in_order, input_error, suggest
from hostspread.model.catalog import Flavor, Image
from hostspread.model.extra_specs import not_modelled
from hostspread.model.group import Policy
from hostspread.model.inventory import Inventory

FILL_IN = "FILL-IN"
MEMBERS = 3
Ask = Callable[[str, str], str]
"""Takes what is asked for and the proposal, and gives the answer."""
Named = TypeVar("Named", Image, Flavor)

_LIKED = "ubuntu", "debian", "rocky", "alma", "centos", "linux", "fedora"
_SPECIAL = re.compile(
    r"windows|amphora|rescue|gpu|nvidia|cuda|snap|backup|coreos|flatcar|talos|kube|arm64|aarch|\.iso|manila|trove"
)


@frozen(kw_only=True)
class Choices:
    """As they stand, these are for a cloud that has not been read."""

    image: str = FILL_IN
    flavor: str = FILL_IN
    zones: Sequence[str] = ()
    policy: Policy = "anti-affinity"
    external_network: str | None = FILL_IN
    shared_network: str | None = None
    """On a cloud with no routers, the one that servers join."""
    secured: bool = True
    key_pair: str | None = None
    root_volume_gb: int | None = None
    has_volumes: bool = True
    storage_zones: dict[str, str] | None = None


def choose(cloud: Inventory, networks: Sequence[LiveNetwork], ask: Ask) -> Choices:
    images = sorted(cloud.images or (), key=lambda each: in_order(each.name), reverse=True)
    image = _chosen("image", sorted(images, key=_dislike), ask)
    fitting = [each for each in cloud.flavors or () if each.ram_mb >= image.min_ram]
    has_volumes = bool(cloud.volume_zones)
    usable = [each for each in fitting if each.disk_gb >= max(image.min_disk, 1) or has_volumes]
    flavor = _chosen("flavor", sorted(usable, key=lambda each: _cost(each, image)), ask)
    zones = sorted(cloud.zones or (), key=in_order)[:MEMBERS]
    hosts = None if cloud.hosts is None else [host for host in cloud.hosts if host.enabled]
    choices = Choices(
        image=image.name if sum(each.name == image.name for each in images) == 1 else image.id or image.name,
        flavor=flavor.name,
        zones=zones,
        policy="soft-anti-affinity" if hosts is not None and len(hosts) < MEMBERS else "anti-affinity",
        key_pair=next(iter(cloud.existing.get("key_pairs", ())), None),
        root_volume_gb=None if flavor.disk_gb >= max(image.min_disk, 1) else max(image.min_disk, 20),
        has_volumes=has_volumes,
        storage_zones=_storage_zones(zones, sorted(cloud.volume_zones or (), key=in_order)),
    )
    return _with_network(choices, cloud, networks)


def _chosen(what: str, best_first: Sequence[Named], ask: Ask) -> Named:
    if not best_first:
        fix = "ask the operator for one; with no credentials, init writes a project for you to fill in"
        raise input_error(None, f"the cloud offers no {what} that a server could boot with", fix)
    answer = ask(what, best_first[0].name)
    if found := next((each for each in best_first if answer in (each.name, each.id)), None):
        return found
    raise input_error(
        None,
        f"the cloud has no usable {what} {answer!r}",
        suggest(answer, [each.name for each in best_first]),
    )


def _dislike(image: Image) -> tuple[bool, int]:
    words = (
        f"{image.name} {image.properties.get('os_type', '')} {image.properties.get('os_distro', '')}".lower()
    )
    special = bool(_SPECIAL.search(words) or image.root_volume_gb is not None or image.name == image.id)
    return special, next((rank for rank, name in enumerate(_LIKED) if name in words), len(_LIKED))


def _cost(flavor: Flavor, image: Image) -> tuple[object, ...]:
    """The smallest ordinary one with 2 GiB, where there is such a one."""
    special = any(not_modelled(flavor.extra_specs)) or any(
        key.startswith(("resources:", "trait:")) for key in flavor.extra_specs
    )
    return (
        special,
        flavor.ram_mb < 2048,
        flavor.ram_mb,
        flavor.vcpus,
        flavor.disk_gb < max(image.min_disk, 1),
        flavor.disk_gb,
    )


def _storage_zones(zones: Sequence[str], storage: Sequence[str]) -> dict[str, str] | None:
    """Those of the same name, or else in the same order."""
    if len(storage) < 2 or not zones:
        return None
    return {zone: zone if zone in storage else storage[n % len(storage)] for n, zone in enumerate(zones)}


def _with_network(choices: Choices, cloud: Inventory, networks: Sequence[LiveNetwork]) -> Choices:
    names = [each.name for each in networks]
    usable = sorted(
        (each for each in networks if each.has_subnets),
        key=lambda each: (not each.is_default, in_order(each.name)),
    )

    def named(network: LiveNetwork) -> str:
        return network.name if network.name and names.count(network.name) == 1 else network.id

    def has_room(what: str) -> bool:
        quota = cloud.quotas.get(f"neutron.{what}")
        return quota is None or quota.limit < 0 or quota.used < quota.limit

    if has_room("router") and has_room("network") and (outside := [each for each in usable if each.external]):
        return evolve(choices, external_network=named(outside[0]))
    if shared := [each for each in usable if each.shared or not each.external]:
        secured = shared[0].secured
        return evolve(choices, external_network=None, shared_network=named(shared[0]), secured=secured)
    return evolve(choices, external_network=None)
