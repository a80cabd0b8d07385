"""Servers as instances and pools, with their groups, key pairs, ports and virtual IPs."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from hostspread.cloud.api import Json
from hostspread.model.intent import BOOT, PREFIX, Intent
from hostspread.model.limits import NOT_IN_KEY_NAMES, PUBLIC_KEY
from hostspread.operations.importing import volumes
from hostspread.operations.importing.draft import Draft, is_plain, set_in
from hostspread.operations.importing.machines import Machine, address_pairs, into_sets
from hostspread.operations.importing.members import Members
from hostspread.operations.importing.networks import Networks
from hostspread.operations.importing.security import Security
from hostspread.projects.source import Call, Code, flat
from hostspread.terraform.resource_types import GROUP, KEY_PAIR, PORT, SERVER

_SECRET_KEY = re.compile(r"pass|pwd|secret|token|credential|(api|private|access).?key", re.IGNORECASE)
_SECRET_VALUE = re.compile(r"PRIVATE KEY|://[^/@\s]*:[^/@\s]*@")
_NO_IMAGE = "00000000-0000-0000-0000-000000000000"


class Servers:
    def __init__(
        self, draft: Draft, networks: Networks, security: Security, machines: Sequence[Machine]
    ) -> None:
        self._draft, self._cloud, self._networks, self._security = draft, draft.cloud, networks, security
        self._machines = machines
        self._virtual_ips: dict[tuple[str, str], Code] = {}
        """By network and address."""
        self._declared_pools: dict[Intent, Code] = {}
        # The sets choose their ids first, as those are what people will read.
        self.sets = [self._members(each) for each in into_sets(machines)]

    def write(self) -> None:
        self._key_pairs()
        self._groups()
        self._declare_virtual_ips()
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
        first, is_pool = machines[0], len(machines) > 1 or bool(machines[0].intent)
        name = first.name
        if is_pool:
            columns = takewhile(
                lambda signs: len(set(signs)) == 1, zip(*(each.name for each in machines), strict=False)
            )
            shared = "".join(signs[0] for signs in columns).rstrip("0123456789")
            name = shared if len(shared) > 1 or not first.group else first.group.name
        own = first.intent and first.intent.pool
        exact = bool(own and name.rstrip("-").endswith(own))
        id = self._draft.new_id(own if own and exact else name, "pool" if is_pool else "server", exact=exact)
        return Members(id, machines, is_pool=is_pool)

    def _key_pairs(self) -> None:
        draft = self._draft
        for name, pair in self._cloud.key_pairs.items():
            users = [key for key, server in self._cloud.servers.items() if server["key_name"] == name]
            key = pair["public_key"].strip()
            if not users or not draft.selection.takes(pair, users):
                continue
            if not (PUBLIC_KEY.fullmatch(key) and not NOT_IN_KEY_NAMES.search(name) and is_plain(name)):
                draft.leave("key pair", pair | {"id": name}, "Terraform could not make it again")
                continue
            id = draft.new_id(name, "key")
            draft.declare("KeyPair", id, f"key {name}", public_key=key, name=draft.name(id, name))
            spaced: Json = (
                {"ignore": ("public_key",), "only_if": {"public_key": key}}
                if key != pair["public_key"]
                else {}
            )
            draft.adopt(KEY_PAIR, id, name, **spaced)

    def _groups(self) -> None:
        draft = self._draft
        for group in sorted(self._cloud.groups.values(), key=lambda each: (each.name, each.key)):
            record = {"name": group.name, "id": group.key}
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

    def _declare_virtual_ips(self) -> None:
        """A port that nothing is plugged into, whose address servers may hold."""
        draft = self._draft
        ports = (port for machine in self._machines for port in machine.ports[:1] if port["security_groups"])
        held = {(port["network_id"], address) for port in ports for address in address_pairs(port) or ()}
        for port in self._cloud.ports_of[""]:
            place = (
                port["network_id"],
                port["fixed_ips"][0]["ip_address"] if len(port["fixed_ips"]) == 1 else "",
            )
            if place in held:
                id = draft.new_id(port["name"], "vip")
                self._virtual_ips[place] = draft.declare(
                    "VirtualIP",
                    id,
                    port["id"],
                    subnet=self._networks.link(port),
                    address=place[1],
                    floating_ip=self._networks.floating_ip(port, id) or None,
                    vrrp=False,
                    name=draft.name(id, port["name"]),
                )
                ignore = _unsaid(port) + ("no_security_groups",) * bool(port["security_groups"])
                draft.adopt(PORT, id, port["id"], ignore=ignore, while_port=port["id"])

    def _declare(self, members: Members) -> None:
        draft, cloud, first = self._draft, self._cloud, members.machines[0]
        disks = {
            "root_volume": volumes.root_volume(draft, members),
            "data_volumes": volumes.data_volumes(draft, members) or None,
        }
        main = self._port(members, 0)
        place = (
            members.roster(draft.stack)
            if members.is_pool
            else {"name": draft.name(members.id, first.name), "zone": first.zone}
        )
        variable = draft.declare(
            "ServerPool" if members.is_pool else "Instance",
            members.id,
            first.id,
            subnet=main.pop("subnet"),
            flavor=members.each(lambda each: cloud.flavors[each.server["flavor"]["id"]]["name"]),
            image=members.each(self._image),
            **place,
            server_group=members.each(
                lambda each: each.group and draft.variables.get(each.group.key, each.group.key)
            ),
            quorum=self._quorum(members),
            key_pair=members.each(
                lambda each: draft.variables.get(f"key {each.server['key_name']}", each.server["key_name"])
            ),
            metadata=members.each(
                lambda each: (
                    {k: v for k, v in sorted(_own_metadata(each).items()) if k not in _secrets(each)} or None
                )
            ),
            tags=members.each(
                lambda each: sorted(tag for tag in each.server.get("tags", ()) if not tag.startswith(BOOT))
            )
            or None,
            config_drive=bool(first.server["config_drive"]) or None,
            **main,
            security_groups=self._security.references(first.ports[0]["security_groups"]) or None,
            floating_ip=members.each(lambda each: self._floating_ip(members, each)) or None,
            extra_ports={
                f"port{n}": draft.call("Port", **self._port(members, n)) for n in range(1, len(first.ports))
            }
            or None,
            **disks,
            separate_resources=members.needs_separating or None,
        )
        for machine in members.stopped:
            owner = f"{variable}.members[{flat(members.key(machine))}]" if members.is_pool else variable
            draft.statement(
                Call(f"{owner}.resource.add_override", "power_state", machine.server["status"].lower())
            )
        for machine in members.machines:
            self._adopt(members, machine)

    def _adopt(self, members: Members, machine: Machine) -> None:
        """What is known to be absent is not ignored, so that adding it replaces the server as usual."""
        ignore = ["user_data", "network", "block_device", *set_in(machine.server, ("config_drive",))]
        ignore += ["scheduler_hints"] * bool(machine.group)
        if secrets := _secrets(machine):
            ignore += (f"metadata[{json.dumps(key)}]" for key in secrets)
            self._draft.notes.append(
                f"{machine.name}: metadata {', '.join(secrets)} may be secret, and is not written"
            )
        label = members.label(machine, members.shapes.replaceable)
        self._draft.adopt(SERVER, label, machine.id, ignore=tuple(ignore), while_server=machine.id)

    def _port(self, members: Members, number: int) -> dict[str, object]:
        """Adopt each member's port at this position, and give the arguments for it."""
        first, main = members.machines[0].ports[number], members.machines[0].ports[0]
        part = f"port{number}" if number else ""
        for machine in members.machines:
            port = machine.ports[number]
            usual_name = f"{machine.name}-{part}" if part else machine.name
            ignore = _unsaid(port) + ("name",) * (port["name"] not in ("", usual_name))
            ignore += ("allowed_address_pairs",) * (address_pairs(port) is None)
            self._draft.adopt(
                PORT,
                members.label(machine, members.shapes.lasting, part),
                port["id"],
                ignore=ignore,
                while_port=port["id"],
                subnet=port["fixed_ips"][0]["subnet_id"],
            )
        pinned = any(self._networks.needs_address(each.ports[number]) for each in members.machines)
        secured = bool(first["security_groups"]) and set(first["security_groups"]) == set(
            main["security_groups"]
        )
        pairs = address_pairs(first) or []
        held = {
            each: self._virtual_ips.get((first["network_id"], each))
            for each in pairs
            if secured and not number
        }
        return {
            "subnet": self._networks.link(first),
            "address": members.each(
                lambda each: each.ports[number]["fixed_ips"][0]["ip_address"], unique=True
            )
            if pinned
            else None,
            "allowed_address_pairs": [each for each in pairs if not held.get(each)] or None,
            **({} if number else {"virtual_ips": list(filter(None, held.values())) or None}),
            "secured": None if secured else False,
        }

    def _floating_ip(self, members: Members, machine: Machine) -> bool | str:
        return self._networks.floating_ip(machine.ports[0], members.label(machine, members.shapes.lasting))

    def _image(self, machine: Machine) -> str:
        id = volumes.image_of(machine.root) if machine.root else machine.server["image"]["id"]
        if id not in self._cloud.images and not (machine.root and not id):
            self._draft.notes.append(f"{machine.name}: its image {id} is not listed, and may be gone")
        usable = self._cloud.images.get(id or "", {}).get("status") == "active"
        return self._cloud.images.name_or_id(id) if id and usable else id or _NO_IMAGE

    def _quorum(self, members: Members) -> object:
        """Sets that were one pool count towards the first one's quorum."""
        if not (intent := members.machines[0].intent):
            return None
        own = Code(members.id.replace("-", "_"))
        if (first := self._declared_pools.setdefault(intent, own)) != own:
            return first
        return (
            True
            if intent.min_up == "majority"
            else None
            if intent.min_up == 1
            else min(intent.min_up, len(members.machines))
        )


def crowding(members: Members) -> tuple[int, int]:
    """How many hosts a set is on, and the most members that one holds."""
    hosts = Counter(each.server["hostId"] for each in members.machines if each.server["hostId"])
    return len(hosts), max(hosts.values(), default=0)


def _own_metadata(machine: Machine) -> dict[str, str]:
    return {key: value for key, value in machine.server["metadata"].items() if not key.startswith(PREFIX)}


def _secrets(machine: Machine) -> list[str]:
    items = sorted(_own_metadata(machine).items())
    return [key for key, value in items if _SECRET_KEY.search(key) or _SECRET_VALUE.search(value)]


def _unsaid(port: Json) -> tuple[str, ...]:
    return set_in(port, ("description",)) + ("extra_dhcp_option",) * bool(port.get("extra_dhcp_opts"))
