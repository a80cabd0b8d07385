"""Imports what already runs to a stack's addresses, in such a way that nothing is replaced."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from constructs import Construct

from hostspread.model.adoption import Adoption
from hostspread.model.intent import BOOT, BOOT_ARGUMENTS

from .naming import site_of
from .outputs import local
from .resource import Resource
from .text import Raw, escape, quote

FIRST_PORT = "(the server's port)"
"""Stands for the id of the only port of `while_server`."""
_SERVER, _PORT, _SUBNET = "compute_instance_v2", "networking_port_v2", "networking_subnet_v2"
_IDS_IN = {"scheduler_hints": ("group",), "network": ("port", "uuid"), "block_device": ("uuid",)}


def adopt_resources(scope: Construct, adoptions: Mapping[str, Adoption]) -> None:
    """What has moved is followed, and what the program no longer has is passed over."""
    ledger = site_of(scope).ledger
    adopter, moves = ledger.shared(_Adopter, lambda: _Adopter(ledger.stack)), ledger.moves()
    found: dict[str, Adoption] = {}
    for address, adoption in adoptions.items():
        while address in moves and address not in ledger.instances:
            address = moves.pop(address)
        if address in ledger.instances:
            found[address] = adoption
    anything = adopter.anything_left(adoptions)
    for address, adoption in found.items():
        adopter.adopt(address, adoption, anything)


class _Adopter:
    """An `import` block fails the plan once its resource is gone, so each first asks whether that is so.

    Only the lists of ports and subnets can be asked without failing, and they answer for the rest.
    """

    def __init__(self, stack: Construct) -> None:
        self._stack, self._ledger = stack, site_of(stack).ledger
        self._adopted: set[str] = set()
        self._written: dict[Resource, dict[str, Any]] = {}
        self._ignored: dict[Resource, dict[str, None]] = defaultdict(dict)
        self._lists: dict[tuple[str, str | None], str] = {}

    def anything_left(self, adoptions: Mapping[str, Adoption]) -> str | None:
        tests = [
            f"length(setintersection({self._listed(kind)}, {quote(ids)})) > 0"
            for kind in (_PORT, _SUBNET)
            if (ids := [one.id for at, one in adoptions.items() if at.startswith(f"openstack_{kind}.")])
        ]
        if not tests or all(each.while_server or each.while_port for each in adoptions.values()):
            return None
        return local(self._stack, f"adopted_exist_{len(self._adopted)}", Raw(f"${{{' || '.join(tests)}}}"))

    def adopt(self, address: str, adoption: Adoption, anything: str | None) -> None:
        resource = self._ledger.instances[address]
        if address in self._adopted:
            raise resource.site.refusal(f"{address} is adopted twice", "keep one of the two calls")
        self._adopted.add(address)
        self._import(address, adoption, anything)
        if adoption.ignore and all(
            self._arguments(resource).get(k) == escape(v) for k, v in adoption.only_if.items()
        ):
            self._ignore(resource, adoption.ignore)
        if resource.kind == _PORT:
            self._keep_address(address, resource, adoption)
        if resource.kind == _SERVER:
            self._warn_of_edits(address, resource)

    def _import(self, address: str, adoption: Adoption, exists: str | None) -> None:
        ids = quote([adoption.id])
        if adoption.while_server:
            ports = self._listed(_PORT, adoption.while_server)
            exists = f"length({ports}) > 0"
            ids = f"slice({ports}, 0, 1)" if adoption.id == FIRST_PORT else ids
        elif adoption.while_port:
            exists = f"contains({self._listed(_PORT)}, {quote(adoption.while_port)})"
        if exists:
            self._ledger.import_to(address, "${each.value}", for_each=f"${{toset({exists} ? {ids} : [])}}")
        else:
            self._ledger.import_to(address, escape(adoption.id))

    def _listed(self, kind: str, server_id: str | None = None) -> str:
        if (kind, server_id) not in self._lists:
            part, source = f"adopted-{len(self._lists)}", kind.replace("_v2", "_ids_v2")
            found = Resource(self._stack, source, {"device_id": server_id}, part=part, data=True)
            self._lists[kind, server_id] = f"{found.address}.ids"
        return self._lists[kind, server_id]

    def _arguments(self, resource: Resource) -> dict[str, Any]:
        """As they were before the adoption."""
        if resource not in self._written:
            self._written[resource] = resource.written()
        return self._written[resource]

    def _ignore(self, resource: Resource, names: Iterable[str]) -> None:
        own = self._arguments(resource).get("lifecycle", {}).get("ignore_changes", [])
        self._ignored[resource] |= dict.fromkeys([*own, *names])
        resource.set("lifecycle.ignore_changes", [Raw(name) for name in self._ignored[resource]])

    def _keep_address(self, address: str, port: Resource, adoption: Adoption) -> None:
        """Neutron refuses to be told a subnet alone for a port that has a floating IP."""
        wanted = self._arguments(port).get("fixed_ip") or []
        if not all(isinstance(each, dict) and each.get("ip_address") for each in wanted):
            self._ignore(port, ["fixed_ip"])
            if adoption.subnet and (subnet := re.fullmatch(r"\$\{(.*)\}", wanted[0].get("subnet_id", ""))):
                self._check(
                    f"{address}.id != {quote(adoption.id)} || {subnet[1]} == {quote(adoption.subnet)}",
                    f"{address} was adopted, and stays on its old subnet. To move it, give it an "
                    f"address too.",
                )

    def _check(self, condition: str, warning: str) -> None:
        assertion = {"condition": f"${{{condition}}}", "error_message": escape(warning)}
        self._ledger.checks[f"adopted_{len(self._ledger.checks)}"] = {"assert": [assertion]}

    def _warn_of_edits(self, address: str, server: Resource) -> None:
        """A tag holds a digest of what is ignored. `guard` and `roll` see it change, and so does a check."""
        self._ledger.shared((BOOT, server), lambda: self._tag(server))
        old = f"[for tag in {address}.all_tags : tag if startswith(tag, {json.dumps(BOOT)})]"
        message = (
            f"{address} was adopted, so an apply cannot change its user data, group, ports or boot disk. "
            "Run `hostspread roll` instead, which replaces it."
        )
        self._check(f"length(setsubtract({old}, {address}.tags)) == 0", message)

    def _tag(self, server: Resource) -> None:
        """The digest is stored in users' clouds, so what goes into it must stay as it is."""
        written, values = self._arguments(server), list[Any]()
        for name in BOOT_ARGUMENTS:
            value = written.get(name)
            blocks = value if isinstance(value, list) else [value] if isinstance(value, dict) else None
            ids = [block[key] for block in blocks or () for key in _IDS_IN[name] if key in block]
            values += ids if name in _IDS_IN else [value]
        parts = [self._expression(server, number, value) for number, value in enumerate(values)]
        digest = f"substr(nonsensitive(sensitive(sha1(jsonencode([{', '.join(parts)}])))), 0, 8)"
        own = self._expression(server, len(values), written.get("tags") or [])
        server.set(
            "tags",
            Raw(f'${{concat([for own in [{own}] : own == null ? [] : own][0], ["{BOOT}${{{digest}}}"])}}'),
        )

    def _expression(self, server: Resource, number: int, value: object) -> str:
        """What is written as a template. A local cannot read `each`, so that part stays outside."""
        label = f"{server.label}_boot_{number}"
        if isinstance(value, str) and (
            parts := re.fullmatch(r"(.*)\$\{([^{}]*\beach\.[^{}]*)\}", value, re.S)
        ):
            return (
                f'"${{{local(self._stack, label, Raw(parts[1]))}}}${{{parts[2]}}}"' if parts[1] else parts[2]
            )
        if not value or value is True:
            return json.dumps(value)
        return local(self._stack, label, list(map(Raw, value)) if isinstance(value, list) else Raw(value))
