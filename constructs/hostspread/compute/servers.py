"""What an instance and a pool have in common: turning members and settings into resources."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Literal

from attrs import frozen
from constructs import Construct

from hostspread.model.addresses import Shape, shapes_for
from hostspread.model.intent import GROUPED
from hostspread.model.ssh_keys import BOOT_KEY
from hostspread.network.security_group import Firewall, Secured, SecurityGroupLike
from hostspread.network.virtual_ip import VirtualIP
from hostspread.provider import checks, gathered, id_of, name_or_id

from . import limits, volumes
from .aggregate import await_aggregates
from .attachments import DATA_DISK, attach_data_volumes, image_device, volume_device
from .batch import Batch
from .flavor import FlavorLike
from .image import ImageLike
from .key_pair import KeyPair, keep_boot_key
from .member import MAIN, Member, Parts, PerMember, value_for, values_for
from .outputs import offer_addresses
from .ports import Port, declare_floating_ips, declare_ports
from .server_group import Membership, ServerGroupLike, membership_of
from .user_data import UserData, mount_points, user_data_for
from .volumes import Volume


@frozen(kw_only=True)
class Settings:
    """The arguments that `Instance` documents, but for those of its first port."""

    extra_ports: Mapping[str, Port] | None
    floating_ip: PerMember[bool | str | Sequence[str]]
    virtual_ips: Sequence[VirtualIP]
    security_groups: Sequence[SecurityGroupLike]
    restrict_egress: bool
    flavor: PerMember[FlavorLike]
    image: PerMember[ImageLike]
    server_group: PerMember[ServerGroupLike | None]
    key_pair: PerMember[KeyPair | str | None]
    user_data: PerMember[UserData | None]
    metadata: PerMember[Mapping[str, str] | None]
    tags: PerMember[Sequence[str]]
    config_drive: bool
    root_volume: Volume | None
    data_volumes: Mapping[str, Volume] | None


class Servers(Secured):
    """One or more servers behind one security group."""

    def __init__(self, scope: Construct, id: str, arguments: Mapping[str, Any], *, single: bool) -> None:
        """`arguments` are those of the public constructor, by name."""
        super().__init__(scope, id)
        self._name = checks.name(self._site, arguments["name"])
        self._settings = settings = gathered(Settings, arguments)
        self._parts = Parts(self._site, single=single)
        extra_ports = checks.mapping(self._site, "extra_ports", settings.extra_ports, Port)
        self._ports = {MAIN: gathered(Port, arguments)} | extra_ports
        given = checks.listed(self._site, "security_groups", settings.security_groups)
        self._shared = [group._firewall for group in given if isinstance(group, Secured)]
        self._group_ids = list(dict.fromkeys(map(self._group_id, given)))
        self._sources: dict[tuple[str, object], dict[str, str | None]] = {}

    def _group_id(self, group: SecurityGroupLike) -> str:
        if isinstance(group, Secured):
            return group._firewall.group.id_for(self._site)
        id = id_of(self._site, "security group", group)
        owner = self._site.ledger.instances.get(self._site.ledger.id_owners.get(id, ""))
        return owner.raw("id") if owner and not owner.address.startswith("data.") else id

    def _secured_ports(self, what: str) -> list[str]:
        if secured := [key for key, port in self._ports.items() if port.secured]:
            return secured
        raise self._site.refusal(
            f"none of its ports is secured, so {what} would do nothing", "drop secured=False"
        )

    @cached_property
    def _firewall(self) -> Firewall:
        """Its own group. Beside shared ones it is made only on demand: the default quota is ten."""
        secured = self._secured_ports("restrict_egress and other rules")
        # Rules add up, so an open group here would undo a shared one that restricts egress.
        restricted = self._settings.restrict_egress or any(group.restrict_egress for group in self._shared)
        if self._settings.restrict_egress and (
            wide := [one for one in self._shared if not one.restrict_egress]
        ):
            raise self._site.refusal(
                f"restrict_egress is set, but the group of {wide[0].site.place} lets everything out",
                "set restrict_egress there too: the rules of a server's groups add up",
            )
        firewall = Firewall(self._site, self._name, restrict_egress=restricted)
        self._group_ids.append(firewall.group.raw("id"))
        for key, ports in self._parts.ports.items():
            for port in ports.resources if key in secured else ():
                port.update("security_group_ids", self._group_ids)
        return firewall

    def _declare(
        self,
        members: Sequence[Member],
        *,
        intent: Mapping[str, str],
        absent: Sequence[Member] = (),
        separate: bool = False,
    ) -> None:
        """Declare everything for these members, and only ports for the absent ones."""
        site, settings, parts = self._site, self._settings, self._parts
        single = parts.single
        data_volumes = checks.mapping(site, "data_volumes", settings.data_volumes, Volume)
        self._mounts = mount_points(site, data_volumes)
        given = checks.listed(site, "virtual_ips", settings.virtual_ips)
        virtual_ips = [checks.instance(site, "an entry of virtual_ips", one, VirtualIP) for one in given]
        groups = {member: self._group_for(member) for member in members}
        has_volumes = settings.root_volume is not None or bool(data_volumes)
        lasting, replaceable = shapes_for(
            single=single, separate=separate, grouped=any(groups.values()), has_volumes=has_volumes
        )

        if self._group_ids:
            self._secured_ports("security_groups")
        # A secured port with no group would get the project's default one.
        bare = not self._group_ids and any(port.secured for port in self._ports.values())
        if settings.restrict_egress or bare:
            _ = self._firewall
        declare_ports(
            parts,
            members,
            self._ports,
            lasting,
            absent=absent,
            group_ids=self._group_ids,
            virtual_ips=virtual_ips,
        )
        for virtual_ip in virtual_ips:
            virtual_ip._held_by(self, self._shared)
        self._allow_metadata()
        declare_floating_ips(parts, members, settings.floating_ip, lasting)
        volumes.declare_data_volumes(parts, members, data_volumes, lasting, owner=self._name)

        common, disks = self._common_arguments(members), self._disks(members, data_volumes, replaceable)
        rows = {
            member: common[member]
            | disks[member]
            | self._own_arguments(member, groups[member], intent, replaceable)
            for member in members
        }
        servers = parts.servers = Batch(
            site, "compute_instance_v2", rows, shape=replaceable, reshapes=not single
        )
        for member, group in groups.items():
            if group:
                group.join(servers.resource(member), member.zone)
        for server in servers.resources:
            parts.links[MAIN].await_route(server)  # cloud-init needs the way out at first boot
            await_aggregates(server)
            if any(BOOT_KEY in row["metadata"] for row in server.rows.values()):
                keep_boot_key(server)
        attach_data_volumes(parts, members, data_volumes, servers, replaceable)
        offer_addresses(parts, members)

    def _allow_metadata(self) -> None:
        """With no config drive, a guest whose egress is restricted would get no key and no user data."""
        groups = [self._firewall] if self._settings.restrict_egress else self._shared
        if groups and all(one.restrict_egress for one in groups) and not self._settings.config_drive:
            cidr = self._parts.links[MAIN].cidr
            groups[0].allow_metadata(cidr.version if cidr else 4)

    def _group_for(self, member: Member) -> Membership | None:
        group = value_for(member, self._settings.server_group)
        if group is None:
            return None
        membership = membership_of(self._site, group)
        membership.admit(self._site, member.zone)
        return membership

    def _common_arguments(self, members: Sequence[Member]) -> dict[Member, dict[str, Any]]:
        """Those that members seldom differ in."""
        site, settings = self._site, self._settings
        key_pairs = values_for(members, settings.key_pair, self._key_name)
        tags = values_for(members, settings.tags, partial(limits.tags, site))
        config_drive = checks.flag(site, "config_drive", settings.config_drive) or None
        return {
            one: {"key_pair": key_pairs[one], "tags": tags[one] or None, "config_drive": config_drive}
            for one in members
        }

    def _key_name(self, key_pair: KeyPair | str | None) -> str | None:
        if isinstance(key_pair, KeyPair):
            return key_pair.name
        return None if key_pair is None else checks.text(self._site, "key_pair", key_pair)

    def _own_arguments(
        self, member: Member, group: Membership | None, intent: Mapping[str, str], shape: Shape
    ) -> dict[str, Any]:
        site, settings = self._site, self._settings
        flavor: Any = value_for(member, settings.flavor)
        mounted = {
            path: self._parts.data_volumes[key].ref(member, "id") for path, key in self._mounts.items()
        }
        marks = {**intent, GROUPED: "true"} if group else dict(intent)
        if isinstance(key_pair := value_for(member, settings.key_pair), KeyPair):
            marks |= key_pair._marks
        return self._source("flavor", flavor) | {
            "name": member.server_name,
            "availability_zone": member.zone,
            "network": [{"port": ports.id_for(member, shape)} for ports in self._parts.ports.values()],
            "scheduler_hints": [{"group": group.id_for(site)}] if group else None,
            "user_data": user_data_for(site, value_for(member, settings.user_data), mounted),
            "metadata": limits.metadata(site, value_for(member, settings.metadata)) | marks,
        }

    def _disks(
        self, members: Sequence[Member], data_volumes: Mapping[str, Volume], shape: Shape
    ) -> dict[Member, dict[str, Any]]:
        """A server with a boot volume names no image itself: that would be a diff on every plan."""
        site, parts, root = self._site, self._parts, self._settings.root_volume
        images: dict[Member, Any] = {member: value_for(member, self._settings.image) for member in members}
        at_boot = [(parts.data_volumes[key], one) for key, one in data_volumes.items() if one.attach_at_boot]
        if root is None and not at_boot:
            return {member: self._source("image", image) for member, image in images.items()}
        image_ids = {member: id_of(site, "image", image) for member, image in images.items()}
        if root is None:
            boot = {member: image_device(id) for member, id in image_ids.items()}
        else:
            checks.instance(site, "root_volume", root, Volume)
            roots = volumes.declare_root_volumes(parts, image_ids, root, shape)
            boot = {member: volume_device(roots.id_for(member, shape), root, 0) for member in members}
        return {
            member: {
                "image_id": None if root else image_ids[member],
                "stop_before_destroy": bool(at_boot) or None,  # so that the guest unmounts them
                "block_device": [
                    boot[member],
                    *(volume_device(batch.id_for(member, shape), one, DATA_DISK) for batch, one in at_boot),
                ],
            }
            for member in members
        }

    def _source(self, kind: Literal["flavor", "image"], given: FlavorLike | ImageLike) -> dict[str, Any]:
        """The arguments that name a flavor or an image."""
        checks.intact(self._site, kind, given)
        if not isinstance(given, str | Construct):
            raise self._site.refusal(f"{kind} is {given!r}", "give its name or id as text")
        if (kind, given) not in self._sources:
            if isinstance(given, str):
                name, id = name_or_id(self, checks.text(self._site, kind, given))
            else:
                name, id = None, id_of(self._site, kind, given)
            self._sources[kind, given] = {f"{kind}_name": name, f"{kind}_id": id}
        return self._sources[kind, given]
