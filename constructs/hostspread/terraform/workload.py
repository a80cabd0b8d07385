"""Reads the servers, groups, volumes and aggregates of a deployment, by the provider's argument names."""

from collections import defaultdict
from typing import Any, get_args

from attrs import evolve

from hostspread.findings import Finding, suggest
from hostspread.placement.gaps import gap
from hostspread.placement.intent import Intent
from hostspread.placement.topology import Flavor, Group, Image, Lookup, Policy, Server, Unknown, Volume
from hostspread.placement.workload import Aggregate, Workload
from hostspread.terraform import claims
from hostspread.terraform.catalog import defined_or_looked_up, flavor_of, image_of, lookup, wholly
from hostspread.terraform.deployment import Attributes, Deployment, Resource
from hostspread.terraform.index import (
    AGGREGATE,
    ATTACHMENT,
    FLAVOR,
    GROUP,
    IMAGE,
    PORT,
    SERVER,
    VOLUME,
    Index,
)

_HINTS = ("different_host", "same_host", "query", "target_cell", "different_cell", "build_near_host_ip")
_NO_DEVICE = ("normal", "virtio-forwarder")


def read_workload(deployment: Deployment) -> Workload:
    return _Reader(deployment).workload()


class _Reader:
    def __init__(self, deployment: Deployment) -> None:
        self._deployment, self._index = deployment, Index(deployment)
        self._findings = list(deployment.gaps)
        self._read: dict[str, Any] = {}
        self._attached: dict[str, list[Volume]] = defaultdict(list)

    def workload(self) -> Workload:
        index = self._index
        for attachment in index.made(ATTACHMENT):
            if server := index.owner(attachment.after.text("instance_id"), SERVER):
                volume = self._volume_by_id(attachment.after.text("volume_id"), attachment.address)
                self._attached[server.address].append(volume)
        servers = tuple(map(self._server, index.managed(SERVER)))
        for port in index.made(PORT, only_new=True):
            bindings = port.after.blocks("binding")
            if any(each.text("vnic_type") not in (None, *_NO_DEVICE) for each in _known(bindings)):
                what, fix = "where this port's PCI device is free", "try one server on the cloud itself"
                self._findings.append(
                    gap(port.address, what, "PCI is not modelled", fix, rule="not-modelled")
                )
        if (
            len(
                {
                    (each.provider, each.after.known_text("region"))
                    for each in index.made(SERVER, only_new=True)
                }
            )
            > 1
        ):
            reason, fix = "they use several providers or regions", "check one region at a time"
            self._findings.append(gap(None, "which servers share a cloud", reason, fix, rule="not-modelled"))
        aggregates = tuple(map(self._aggregate, index.managed(AGGREGATE)))
        volumes = tuple(map(self._volume, index.made(VOLUME, only_new=True)))
        return Workload(
            name=self._deployment.name,
            planned=self._deployment.planned,
            servers=servers,
            volumes=volumes,
            aggregates=aggregates,
            claims=tuple(claims.claims(self._deployment)),
            networks=tuple(claims.networks(index)),
            key_pairs=claims.key_pairs(index),
            dependencies=self._deployment.dependencies,
            findings=tuple(self._findings),
        )

    def _server(self, resource: Resource) -> Server:
        before, address = resource.before, resource.address
        values = before if resource.action == "delete" else resource.after
        zone, host = values.text("availability_zone_hints") or values.text("availability_zone"), None
        if isinstance(zone, str) and ":" in zone:
            parts = zone.split(":")  # zone:host, zone:host:node or zone::node
            zone, host = parts[0] or None, parts[1] or parts[-1]
        hints, metadata = values.blocks("scheduler_hints"), values.mapping("metadata")
        devices = values.blocks("block_device")
        volumes = [
            self._device(each, f"{address}.block_device[{n}]") for n, each in enumerate(_known(devices))
        ]
        root = next(
            (
                n
                for n, each in enumerate(_known(devices))
                if each.number("boot_index") in (0, None) and each.text("source_type") != "blank"
            ),
            None,
        )
        image = self._image(values.text("image_id"), values.text("image_name"))
        if root is not None and volumes[root] is None:
            image = self._image(_known(devices)[root].text("uuid"), None)
        changed = [key for key in ("flavor_id", "flavor_name") if values.text(key) != before.text(key)]
        resized = resource.action == "keep" and bool(changed)
        flavor_keys = changed if resized else ["flavor_id", "flavor_name"]
        flavor_id, flavor_name = (
            values.text(k) if k in flavor_keys else None for k in ("flavor_id", "flavor_name")
        )
        return Server(
            address=address,
            name=values.known_text("name"),
            id=before.known_text("id"),
            block=resource.block,
            action=resource.action,
            zone=zone,
            host=host or values.text("hypervisor_hostname") if resource.action != "keep" else None,
            forced=bool(host),
            flavor=self._flavor(flavor_id, flavor_name),
            resized=resized,
            old_flavor=before.known_text("flavor_name"),
            image=devices if isinstance(devices, Unknown) else image,
            boot_volume=None if root is None else volumes[root],
            data_volumes=(*(v for n, v in enumerate(volumes) if v and n != root), *self._attached[address]),
            group=hints
            if isinstance(hints, Unknown)
            else self._group(hints[0].text("group") if hints else None),
            intent=Intent.from_metadata(metadata) if isinstance(metadata, dict) else None,
            metadata_items=len(metadata) if isinstance(metadata, dict) else 0,
            hints=tuple(
                key
                for each in _known(hints)
                for key in (*_HINTS, "additional_properties")
                if each.values.get(key)
            ),
        )

    def _flavor(
        self, flavor_id: str | Unknown | None, name: str | Unknown | None
    ) -> Flavor | Lookup | Unknown:
        source = self._index.owner(flavor_id, FLAVOR) or self._index.named(name, FLAVOR)
        if source is None:
            return lookup(flavor_id, name) or Unknown("no flavor is given")
        if source.address not in self._read:
            self._read[source.address] = defined_or_looked_up(source, flavor_of(source.after), "flavor_id")
        found: Flavor | Lookup | Unknown = self._read[source.address]
        return found

    def _image(
        self, image_id: str | Unknown | None, name: str | Unknown | None
    ) -> Image | Lookup | Unknown | None:
        source = self._index.owner(image_id, IMAGE) or self._index.named(name, IMAGE)
        if source is None:
            return lookup(image_id, name)
        if source.address not in self._read:
            self._read[source.address] = defined_or_looked_up(source, image_of(source.after), "id")
        found: Image | Lookup | Unknown = self._read[source.address]
        return found

    def _group(self, group_id: str | Unknown | None) -> Group | Unknown | None:
        if (source := self._index.owner(group_id, GROUP)) is None:
            return Group(key=group_id, name=group_id, id=group_id) if isinstance(group_id, str) else group_id
        if source.address not in self._read:
            self._read[source.address] = self._declared_group(source)
        found: Group | Unknown = self._read[source.address]
        return found

    def _declared_group(self, source: Resource) -> Group | Unknown:
        values = source.after
        policies, rules = values.texts("policies"), values.blocks("rules")
        most = rules if isinstance(rules, Unknown) else rules[0].number("max_server_per_host") if rules else 1
        group = Group(
            key=source.address, name=values.known_text("name") or source.address, id=values.known_text("id")
        )
        if isinstance(policies, Unknown) or isinstance(most, Unknown):
            return (
                policies
                if isinstance(policies, Unknown)
                else Unknown(f"the `rules` of {source.address} cannot be evaluated")
            )
        if not source.managed and not policies:
            return group
        for policy in get_args(Policy):
            if policies == [policy]:
                return evolve(
                    group, policy=policy, max_per_host=max(most or 1, 1) if policy == "anti-affinity" else 1
                )
        summary, fix = (
            "a server group takes exactly one of Nova's policies",
            suggest(policies, get_args(Policy)),
        )
        self._findings.append(
            Finding(rule="bad-policy", severity="error", summary=summary, fix=fix, place=source.address)
        )
        return Unknown("its policy is not valid")

    def _device(self, device: Attributes, address: str) -> Volume | None:
        """The volume behind a `block_device`; None for a local disk."""
        source, uuid = device.text("source_type"), device.text("uuid")
        if source == "volume":
            return self._volume_by_id(uuid, address)
        if device.text("destination_type") != "volume":
            return None
        image = self._image(uuid, None) if source == "image" else None
        return Volume(
            address=address,
            size_gb=device.number("volume_size"),
            type=device.text("volume_type"),
            image=image if source in ("image", "blank") else Unknown("the volume is made from a snapshot"),
            made_by_nova=True,
        )

    def _volume_by_id(self, volume_id: str | Unknown | None, address: str) -> Volume:
        if (source := self._index.owner(volume_id, VOLUME)) and source.managed:
            return self._volume(source)
        unknown = volume_id if isinstance(volume_id, Unknown) else Unknown("the volume is not managed here")
        return Volume(address=address, zone=unknown, image=unknown)

    def _volume(self, source: Resource) -> Volume:
        values = source.after
        copied = any(values.text(key) for key in ("snapshot_id", "source_vol_id", "backup_id"))
        return Volume(
            address=source.address,
            zone=values.text("availability_zone"),
            size_gb=values.number("size"),
            type=values.text("volume_type"),
            image=Unknown("the volume is a copy of another")
            if copied
            else self._image(values.text("image_id"), None),
        )

    def _aggregate(self, source: Resource) -> Aggregate:
        values = source.before if source.action == "delete" else source.after
        hosts, metadata, zone = values.texts("hosts"), wholly(values.mapping("metadata")), values.text("zone")
        for what, value in {"hosts": hosts, "metadata": metadata, "zone": zone}.items():
            if isinstance(value, Unknown):
                self._findings.append(gap(source.address, f"the aggregate's `{what}`", value.reason))
        return Aggregate(
            name=values.known_text("name") or source.address,
            address=source.address,
            hosts=tuple(hosts) if isinstance(hosts, list) else (),
            metadata=(metadata if isinstance(metadata, dict) else {})
            | ({"availability_zone": zone} if isinstance(zone, str) else {}),
            action=source.action,
        )


def _known(blocks: list[Attributes] | Unknown) -> list[Attributes]:
    return [] if isinstance(blocks, Unknown) else blocks
