"""Servers as instances and pools, with their groups, key pairs, ports and virtual IPs."""

from collections import defaultdict
from collections.abc import Sequence
from os.path import commonprefix

from hostspread.findings import listed
from hostspread.model.adoption import ignoring_metadata
from hostspread.model.intent import PREFIX, members_needed
from hostspread.model.key_pairs import key_name_refusal, public_key_refusal
from hostspread.operations.importing import volumes
from hostspread.operations.importing.draft import Draft, is_plain, set_in, variable_for
from hostspread.operations.importing.machines import Machine, address_pairs, into_sets
from hostspread.operations.importing.members import Members
from hostspread.operations.importing.metadata import Metadata
from hostspread.operations.importing.networks import Networks
from hostspread.operations.importing.security import Security
from hostspread.operations.importing.selection import group_record
from hostspread.operations.importing.virtual_ips import Address, declare_virtual_ips, unsaid_of_port
from hostspread.projects.source import Call, Code, flat
from hostspread.provider.text import resembles_token
from hostspread.terraform.resource_types import GROUP, KEY_PAIR, PORT, SERVER

_NO_IMAGE = "00000000-0000-0000-0000-000000000000"


class Servers:
    def __init__(
        self,
        draft: Draft,
        networks: Networks,
        security: Security,
        machines: Sequence[Machine],
        metadata: Metadata,
    ) -> None:
        self._draft, self._cloud, self._networks, self._security = draft, draft.cloud, networks, security
        self._machines, self._metadata = machines, metadata
        self._virtual_ips: dict[Address, Code] = {}
        self._declared_pools: dict[tuple[str, str], Code] = {}
        # The sets choose their ids first, as those are what people will read.
        self.sets = [self._members(each) for each in into_sets(machines)]

    def write(self) -> None:
        self._key_pairs()
        self._note_others_keys()
        self._groups()
        self._virtual_ips = declare_virtual_ips(self._draft, self._networks, self._machines)
        self._draft.paragraph()
        if self.sets:
            self._draft.comment(
                "A tenant cannot read user data. Add user_data=... to each server or pool below that was "
                "booted with some, or its replacement will have none. If you add it before the first deploy, "
                "nothing is replaced. Add quorum=True to a pool that needs a majority up."
            )
        for members in self.sets:
            self._declare(members)

    def _members(self, machines: Sequence[Machine]) -> Members:
        first, is_pool = machines[0], len(machines) > 1 or bool(machines[0].server.intent)
        name = first.name
        if is_pool:
            shared = commonprefix([each.name for each in machines]).rstrip("0123456789")  # noqa: RUF071
            name = shared if len(shared) > 1 or not first.group else first.group.name
        own = first.server.intent and first.server.intent.pool
        exact = bool(own and name.rstrip("-").endswith(own))
        id = self._draft.new_id(own if own and exact else name, "pool" if is_pool else "server", exact=exact)
        return Members(id, machines, is_pool=is_pool)

    def _key_pairs(self) -> None:
        draft = self._draft
        for name, pair in self._cloud.key_pairs.items():
            users = [key for key, server in self._cloud.servers.items() if server.key_name == name]
            key = pair.public_key.strip()
            if not users or not draft.selection.takes(pair, users):
                continue
            refused = public_key_refusal(key) or key_name_refusal(name)
            if refused or resembles_token(key) or not is_plain(name):
                draft.leave("key pair", pair, "Terraform could not make it again")
                continue
            id = draft.new_id(name, "key")
            draft.declare("KeyPair", id, f"key {name}", public_key=key, name=draft.name(id, name))
            if key == pair.public_key:
                draft.adopt(KEY_PAIR, id, name)
            else:  # Nova has kept the spaces around it
                draft.adopt(KEY_PAIR, id, name, ignore=("public_key",), only_if={"public_key": key})

    def _note_others_keys(self) -> None:
        """Key pairs belong to users, and Nova looks a name up among those of whoever makes the server."""
        names = defaultdict(list)
        for machine in self._machines:
            key, maker = machine.server.key_name, machine.server.user_id
            if key and key not in self._cloud.key_pairs:
                note = f"you have no key pair {key}, so you cannot make it again; add one, or name another"
            elif key and maker != self._cloud.user_id:
                note = f"it has another user's key pair {key}, and a replacement would get yours"
            else:
                continue
            names[note].append(machine.name)
        self._draft.notes += (f"{listed(servers)}: {note}" for note, servers in names.items())

    def _groups(self) -> None:
        draft = self._draft
        for group in sorted(self._cloud.groups.values(), key=lambda each: (each.name, each.key)):
            record = group_record(group)
            if not draft.selection.takes(record, group.members):
                continue
            zones = {each.zone for each in self._machines if each.group is group}
            if not is_plain(group.name) or (group.policy == "affinity" and len(zones - {None}) > 1):
                draft.leave("server group", record, "Terraform could not make it again as it is")
                continue
            id, most = draft.new_id(group.name, "group"), group.max_per_host
            draft.declare(
                "ServerGroup",
                id,
                group.key,
                policy=group.policy,
                max_server_per_host=most if most > 1 else None,
                name=draft.name(id, group.name),
            )
            draft.adopt(GROUP, id, group.key)

    def _declare(self, members: Members) -> None:
        draft, cloud, first = self._draft, self._cloud, members.machines[0]
        root, data = volumes.root_volume(draft, members), volumes.data_volumes(draft, members)
        main = self._port(members, 0)
        if members.is_pool:
            place = members.roster(draft.stack)
        else:
            place = {"name": draft.name(members.id, first.name), "zone": first.zone}
        variable = draft.declare(
            "ServerPool" if members.is_pool else "Instance",
            members.id,
            first.id,
            subnet=main.pop("subnet"),
            flavor=members.each(lambda each: cloud.flavors[each.server.flavor_id].name),
            image=members.each(self._image),
            **place,
            server_group=members.each(self._group),
            quorum=self._quorum(members),
            key_pair=members.each(self._key_pair),
            metadata=members.each(lambda each: self._metadata.written(each) or None),
            tags=members.each(_users_tags) or None,
            config_drive=first.server.config_drive or None,
            **main,
            security_groups=self._security.references(first.ports[0].security_groups) or None,
            floating_ip=members.each(lambda each: self._floating_ip(members, each)) or None,
            extra_ports=self._extra_ports(members) or None,
            root_volume=root,
            data_volumes=data or None,
            separate_resources=members.needs_separating or None,
        )
        for machine in members.stopped:
            owner = f"{variable}.members[{flat(members.key(machine))}]" if members.is_pool else variable
            state = str(machine.server.live.status).lower()
            draft.statement(Call(f"{owner}.resource.add_override", "power_state", state))
        for machine in members.machines:
            self._adopt(members, machine)

    def _adopt(self, members: Members, machine: Machine) -> None:
        """What is known to be absent is not ignored, so that adding it replaces the server as usual."""
        ignore = ["user_data", "network", "block_device", *set_in(machine.server, "config_drive")]
        if machine.group:
            ignore.append("scheduler_hints")
        if machine.hides_image:
            ignore.append("image_id")
        ignore += map(ignoring_metadata, self._metadata.kept(machine))
        label = members.label(machine, members.shapes.replaceable)
        self._draft.adopt(SERVER, label, machine.id, ignore=tuple(ignore), while_server=machine.id)

    def _port(self, members: Members, number: int) -> dict[str, object]:
        """Adopt each member's port at this position, and give the arguments for it."""
        first, main = members.machines[0].ports[number], members.machines[0].ports[0]
        part = f"port{number}" if number else ""
        for machine in members.machines:
            port = machine.ports[number]
            usual_name = f"{machine.name}-{part}" if part else machine.name
            ignore = unsaid_of_port(port)
            if port.name not in ("", usual_name):
                ignore += ("name",)
            if address_pairs(port) is None:
                ignore += ("allowed_address_pairs",)
            self._draft.adopt(
                PORT,
                members.label(machine, members.shapes.lasting, part),
                port.id,
                ignore=ignore,
                while_port=port.id,
                subnet=port.fixed_ips[0].subnet_id,
            )
        address = None
        if any(self._networks.needs_address(each.ports[number]) for each in members.machines):
            address = members.each(lambda each: each.ports[number].fixed_ips[0].ip_address, unique=True)
        secured = bool(first.security_groups) and set(first.security_groups) == set(main.security_groups)
        pairs, virtual_ips = [], []
        for pair in address_pairs(first) or ():
            if secured and first is main and (held := self._virtual_ips.get((first.network_id, pair))):
                virtual_ips.append(held)
            else:
                pairs.append(pair)
        return {
            "subnet": self._networks.link(first),
            "address": address,
            "allowed_address_pairs": pairs or None,
            "virtual_ips": virtual_ips or None,
            "secured": None if secured else False,
        }

    def _extra_ports(self, members: Members) -> dict[str, Call]:
        numbers = range(1, len(members.machines[0].ports))
        return {f"port{n}": self._draft.call("Port", **self._port(members, n)) for n in numbers}

    def _group(self, machine: Machine) -> str | None:
        return self._draft.variables.get(machine.group.key, machine.group.key) if machine.group else None

    def _key_pair(self, machine: Machine) -> str | None:
        return self._draft.variables.get(f"key {machine.server.key_name}", machine.server.key_name)

    def _floating_ip(self, members: Members, machine: Machine) -> bool | str:
        return self._networks.floating_ip(machine.ports[0], members.label(machine, members.shapes.lasting))

    def _image(self, machine: Machine) -> str:
        id = (machine.root or machine.server).image_id
        if not id:
            self._draft.notes.append(f"{machine.name}: its boot volume was not made from an image")
        elif id not in self._cloud.images or self._cloud.images[id].status != "active":
            self._draft.notes.append(f"{machine.name}: its image {id} is not on offer, and may be gone")
        return self._draft.refer("image", self._cloud.images, id or _NO_IMAGE)

    def _quorum(self, members: Members) -> object:
        """Sets that were one pool count towards the first one's quorum."""
        if not (pool := members.machines[0].server.pool):
            return None
        own = variable_for(members.id)
        if (first := self._declared_pools.setdefault(pool, own)) != own:
            return first
        servers = [each.server for each in self._machines if each.server.pool == pool]
        quorums = [each.intent.quorum for each in servers if each.intent]
        size, count = len(quorums), len(members.machines)
        quorum = max(quorums, key=lambda each: members_needed(each, size))
        if quorum == "majority":
            whole = sum(each.pool == pool for each in self._cloud.servers.values())
            if whole > size:
                note = f"its majority is now of the {size} members that are imported, and not of all {whole}"
                self._draft.notes.append(f"pool {members.id}: {note}")
            return True
        if quorum <= count:
            return None if quorum == 1 else quorum
        majority = members_needed("majority", size)
        self._draft.notes.append(
            f"pool {members.id}: {quorum} members had to stay up, but a quorum cannot exceed its count of "
            f"{count}; now {max(majority, count)} of {size} must"
        )
        return True if majority > count else count


def _users_tags(machine: Machine) -> list[str]:
    return sorted(tag for tag in machine.server.tags if not tag.startswith(PREFIX))
