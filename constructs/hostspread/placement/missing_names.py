"""Reports what a resolved workload names that the cloud does not have, or that is not known."""

from collections.abc import Iterator, Sequence
from typing import Any

from hostspread.findings import Finding, new_finding, not_known, suggest
from hostspread.model.catalog import Lookup
from hostspread.model.inventory import Inventory
from hostspread.model.limits import UUID
from hostspread.model.unknown import Unknown
from hostspread.placement.name_resolution import undescribed_group
from hostspread.placement.workload import Workload
from hostspread.terraform import resource_types as types
from hostspread.terraform.attributes import Text

_LIST_IT = "add it to the inventory, or write one with `hostspread inventory`"
_OWN_ZONES = "; or list Cinder's zones under volume_zones, if they differ from Nova's"


def missing_names(workload: Workload, inventory: Inventory) -> list[Finding]:
    """One finding for each name, at its first mention."""
    names = _Names(workload, inventory)
    names.of_servers()
    names.of_volumes()
    names.of_keys_and_security_groups()
    names.of_networks()
    return [*names.findings.values(), *_retired_images(workload)]


def unknown_values(workload: Workload) -> Iterator[Finding]:
    """What could not be resolved, of all that decides where a server can go."""
    for server in workload.scheduled:
        values = {
            "availability zone": server.spec.zone,
            "host": server.spec.wanted_host,
            "flavor": server.spec.flavor,
            "image": server.spec.boot_image,
            "server group": server.group,
        }
        for what, value in values.items():
            if isinstance(value, Unknown):
                yield value.finding(server.address, f"the {what}")
    for volume in workload.new_volumes:
        for what, given in {"zone": volume.zone, "size": volume.size_gb, "type": volume.type}.items():
            if isinstance(given, Unknown):
                yield given.finding(volume.address, f"the volume's {what}")


class _Names:
    def __init__(self, workload: Workload, inventory: Inventory) -> None:
        self._workload, self._inventory, self._index = workload, inventory, workload.index
        self.findings: dict[tuple[str, str], Finding] = {}

    def of_servers(self) -> None:
        workload, inventory = self._workload, self._inventory
        scheduled = {server.address for server in workload.scheduled}
        for server in workload.remaining:
            needs_host = server.address in scheduled
            for kind, wanted, among, needed in (
                ("flavor", server.spec.flavor, inventory.flavors, needs_host),
                ("image", server.spec.image, inventory.images, needs_host and not server.change.resized),
                ("server group", undescribed_group(server), inventory.groups, needs_host),
            ):
                # A running server is none the worse for a retired id, but a name is looked up at every plan.
                if isinstance(wanted, Lookup) and (needed or (wanted.name and not workload.planned)):
                    self._explain(kind, wanted, among, server.address)
        hosts = None if inventory.hosts is None else [host.name for host in inventory.hosts]
        for server in workload.scheduled:
            if not server.spec.forced:
                self._require("availability zone", server.spec.zone, inventory.zones, server.address)
            self._require("host", server.spec.wanted_host, hosts, server.address)
        for aggregate in (each for each in workload.aggregates if each.action != "delete"):
            for host in aggregate.hosts:
                self._require("host", host, hosts, aggregate.address or "")

    def of_volumes(self) -> None:
        inventory, volume_types = self._inventory, None
        or_list = _OWN_ZONES if inventory.volume_zones == inventory.zones else ""
        if inventory.volume_types is not None:
            volume_types = [word for each in inventory.volume_types for word in (each.name, each.id) if word]
            volume_types += [each.after.known_text("name") for each in self._index.made(types.VOLUME_TYPE)]
        for volume in self._workload.new_volumes:
            if isinstance(volume.image, Lookup):
                self._explain("image", volume.image, inventory.images, volume.address)
            self._require("volume zone", volume.zone, inventory.volume_zones, volume.address, or_list)
            self._require("volume type", volume.type, volume_types, volume.address)

    def of_keys_and_security_groups(self) -> None:
        """A server gives these by name. The configuration may make them itself."""
        index, existing = self._index, self._inventory.existing
        servers = index.made(types.SERVER, only_new=True)
        keys = {each.after.text("name") for each in index.made(types.KEY_PAIR)}
        for name, place in {each.after.known_text("key_pair"): each.address for each in servers}.items():
            if name and name not in keys:
                self._require("key pair", name, existing.get("key_pairs"), place)
        groups = {each.after.text("name") for each in index.made(types.SECURITY_GROUP)}
        if any(isinstance(name, Unknown) for name in groups):
            return
        groups |= {"default", *(each.after.text("name") for each in index.data_sources(types.SECURITY_GROUP))}
        wanted = {
            name: each.address for each in servers for name in each.after.known_texts("security_groups")
        }
        for name, place in wanted.items():
            if name not in groups and not UUID.fullmatch(name):
                self._require("security group", name, existing.get("security_groups"), place)

    def of_networks(self) -> None:
        if self._inventory.networks is None:
            return
        for router in self._index.made(types.ROUTER, only_new=True):
            self._network(router.address, router.after.text("external_network_id"), None, external=True)
        for port in self._index.made(types.PORT, only_new=True):
            self._network(port.address, port.after.text("network_id"), None, external=False)
        for floating_ip in self._index.made(types.FLOATING_IP, only_new=True):
            self._network(floating_ip.address, None, floating_ip.after.text("pool"), external=True)
        for server in self._index.made(types.SERVER, only_new=True):
            for block in server.after.known_blocks("network"):
                self._network(server.address, block.text("uuid"), block.text("name"), external=False)

    def _network(self, place: str, network_id: Text, name: Text, *, external: bool) -> None:
        index, inventory = self._index, self._inventory
        if source := index.owner(network_id, types.NETWORK) or index.named(name, types.NETWORK):
            network_id, name = source.after.text("network_id"), source.after.text("name")
            made = index.named(name, types.NETWORK)
            if source.managed or source.after.known_text("id") or (made and made.managed):
                return  # the apply makes it, or a plan has found it
        if not external and inventory.only_external_networks:
            return
        among = [each for each in inventory.networks or () if each.external or not external]
        kind = "external network" if external else "network"
        if isinstance(network_id, str):
            if all(each.id for each in among) and not Lookup(id=network_id).matches(among):
                self._explain(kind, Lookup(id=network_id), among, place)
        elif isinstance(name, str) and not Lookup(name=name).matches(among):
            self._explain(kind, Lookup(name=name), among, place)

    def _require(
        self, kind: str, name: Text, among: Sequence[str] | None, place: str, more: str = ""
    ) -> None:
        """`more` ends the fix."""
        if not isinstance(name, str) or among is None or (kind, name) in self.findings:
            return
        if name not in among:
            summary, fix = f"the cloud has no {kind} {name!r}", suggest(name, among) if among else "create it"
            self.findings[kind, name] = new_finding("unknown-name", summary, fix + more, place)

    def _explain(self, kind: str, wanted: Lookup, among: Sequence[Any] | None, place: str) -> None:
        """Say why a lookup found nothing."""
        if (kind, str(wanted)) in self.findings:
            return
        if among is None:
            reason, fix = f"the inventory lists no {kind}s", _LIST_IT
        elif (found := wanted.matches(among)) or wanted.like:
            reason, fix = f"the inventory has {len(found)} that match", "give its id"
        elif {wanted.name, wanted.id} & self._inventory.private:
            reason = "it is private to another project, so only an administrator can use it"
            fix = "have it shared with this project, or choose another"
        elif not wanted.name and not all(each.id for each in among):
            reason, fix = f"the inventory does not give every {kind}'s id", _LIST_IT
        elif wanted.name:
            self._require(kind, wanted.name, [each.name for each in among], place)
            return
        else:
            self._require(f"{kind} with the id", wanted.id, [each.id for each in among], place)
            return
        what = f"{kind} {str(wanted)!r}"
        self.findings[kind, str(wanted)] = not_known(place, what, reason, fix, rule="missing-fact")


def _retired_images(workload: Workload) -> Iterator[Finding]:
    """A volume that exists keeps the properties of its image, whatever has become of that."""
    new = {volume.address for volume in workload.new_volumes}
    for server in workload.scheduled:
        if (root := server.spec.boot_volume) and root.address not in new and isinstance(root.image, Lookup):
            what, fix = f"image {str(root.image)!r}", "add it there, with the properties that it had"
            reason = "the volume that was made from it exists, but the inventory does not list it"
            yield not_known(root.address, what, reason, fix, rule="missing-fact")
