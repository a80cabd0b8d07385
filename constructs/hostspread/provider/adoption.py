"""Imports what already runs to a stack's addresses, in such a way that nothing is replaced."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

from constructs import Construct

from hostspread.findings import listed
from hostspread.model.adoption import Adoption, AdoptionFile, ignored_metadata, ignoring_metadata
from hostspread.model.intent import BOOT, BOOT_ARGUMENTS

from .block import Block
from .outputs import local
from .resource import Resource
from .site import site_of
from .text import Raw, escape, quote

FIRST_PORT = "(the server's port)"
"""Stands for the id of the only port of `while_server`."""
_SERVER, _PORT, _SUBNET = "compute_instance_v2", "networking_port_v2", "networking_subnet_v2"
_IDS_IN = {"scheduler_hints": ("group",), "network": ("port", "uuid"), "block_device": ("uuid",)}


def adopt_resources(scope: Construct, adoptions: Mapping[str, Adoption]) -> dict[str, Adoption]:
    """What has moved is followed. What the program no longer has is passed over, and given back."""
    ledger = site_of(scope).ledger
    adopter, moves = _adopter_of(scope), ledger.moves()
    found: dict[str, Adoption] = {}
    passed_over: dict[str, Adoption] = {}
    for address, adoption in adoptions.items():
        while address in moves and address not in ledger.instances:
            address = moves.pop(address)
        (found if address in ledger.instances else passed_over)[address] = adoption
    anything = adopter.anything_left(adoptions)
    for address, adoption in found.items():
        adopter.adopt(address, adoption, anything)
    return passed_over


def adopt_file(scope: Construct, file: AdoptionFile) -> None:
    """Also refuse the plans that would build a copy of what the file lists, where they should import it."""
    passed_over = adopt_resources(scope, file.resources)
    if file.project:
        _adopter_of(scope).require_place(file.project, file.region)
        _adopter_of(scope).refuse_early_renaming(passed_over, file.resources)


def _adopter_of(scope: Construct) -> "_Adopter":
    ledger = site_of(scope).ledger
    return ledger.shared(_Adopter, lambda: _Adopter(ledger.stack))


class _Adopter:
    """An `import` block fails the plan once its resource is gone, so each first asks whether that is so.

    Only the lists of ports and subnets can be asked without failing, and they answer for the rest.
    """

    def __init__(self, stack: Construct) -> None:
        self._stack, self._ledger = stack, site_of(stack).ledger
        self._adopted: set[str] = set()
        self._written: dict[Block, dict[str, Any]] = {}
        self._ignored: dict[Block, dict[str, None]] = defaultdict(dict)
        self._lists: dict[tuple[str, str | None], str] = {}
        self._numbers = count()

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
            raise site_of(resource.scope).refusal(f"{address} is adopted twice", "keep one of the two calls")
        self._adopted.add(address)
        self._import(address, adoption, anything)
        if adoption.ignore and all(
            self._arguments(resource).get(k) == escape(v) for k, v in adoption.only_if.items()
        ):
            self._ignore(resource, self._still_unsaid(address, resource, adoption))
        if resource.kind == _PORT:
            self._keep_address(address, resource, adoption)
        if resource.kind == _SERVER:
            self._warn_of_edits(address, resource)
            self._warn_of_lost_metadata(address, adoption)

    def require_place(self, project: str, region: str | None) -> None:
        """With other credentials the lists are empty, so nothing would be imported and everything made."""
        condition = f"self.project_id == {quote(project)}"
        if region:  # the provider has no region where the credentials name none
            condition += f" && contains({quote(['', region])}, self.region)"
        place = f"project {project}" + (f", region {region}" if region else "")
        self._refuse_unless(
            "identity_auth_scope_v3",
            {"name": "adopted"},
            f"length(self.service_catalog) == 0 || ({condition})",  # a mocked provider has no catalog
            f"This program was imported from {place}, but these credentials are for another place. Use the "
            "right ones. To build a copy here, synthesize it without imported.json.",
        )

    def refuse_early_renaming(
        self, passed_over: Mapping[str, Adoption], adoptions: Mapping[str, Adoption]
    ) -> None:
        """Until the first apply, which tags the servers, a construct with a new id would be built anew."""
        new_types = {_type_of(address) for address in self._ledger.instances.keys() - self._adopted}
        lost = [address for address in passed_over if _type_of(address) in new_types]
        entries = (*passed_over.items(), *adoptions.items())
        servers = [each.id for address, each in entries if _type_of(address) == f"openstack_{_SERVER}"]
        if lost and servers:
            witness = self._refuse_unless(
                _SERVER,
                {"id": servers[0]},
                f"anytrue([for tag in self.tags : startswith(tag, {json.dumps(BOOT)})])",
                f"{listed(lost)} would not be imported, and this plan could make a copy. If you renamed a "
                "construct, add moved(stack, old=..., new=...). If you removed it on purpose, remove its "
                "lines from imported.json.",
            )
            witness.set("count", Raw(f"${{min(1, length({self._listed(_PORT, servers[0])}))}}"))

    def _refuse_unless(self, source: str, arguments: dict[str, str], condition: str, why: str) -> Resource:
        found = Resource(self._stack, source, arguments, part=f"adopted-{next(self._numbers)}", data=True)
        found.set("lifecycle.postcondition", [{"condition": Raw(f"${{{condition}}}"), "error_message": why}])
        return found

    def _still_unsaid(self, address: str, resource: Block, adoption: Adoption) -> list[str]:
        """An item of metadata is Terraform's to manage once the program gives it."""
        if not ignored_metadata(adoption.ignore):
            return list(adoption.ignore)
        keys = [*(self._arguments(resource).get("metadata") or ())]
        if "metadata" in resource.varying_labels:
            keys += resource.rows[json.loads(address.partition("[")[2].removesuffix("]"))]["metadata"]
        given = set(map(ignoring_metadata, keys))
        return [entry for entry in adoption.ignore if entry not in given]

    def _warn_of_lost_metadata(self, address: str, adoption: Adoption) -> None:
        """What is ignored stays in every plan but the one that replaces the server."""
        if keys := ignored_metadata(adoption.ignore):
            gone = f"length({self._listed(_PORT, adoption.id)}) == 0"
            self._check(
                f"{gone} || length(setsubtract({quote(keys)}, try(keys({address}.metadata), []))) == 0",
                f"{address} would be replaced without some of its metadata: {', '.join(keys)}. Put that in "
                "the program first.",
            )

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
            part, source = f"adopted-{next(self._numbers)}", kind.replace("_v2", "_ids_v2")
            found = Resource(self._stack, source, {"device_id": server_id}, part=part, data=True)
            self._lists[kind, server_id] = f"{found.address}.ids"
        return self._lists[kind, server_id]

    def _arguments(self, resource: Block) -> dict[str, Any]:
        """As they were before the adoption."""
        if resource not in self._written:
            self._written[resource] = resource.written()
        return self._written[resource]

    def _ignore(self, resource: Block, names: Iterable[str]) -> None:
        own = self._arguments(resource).get("lifecycle", {}).get("ignore_changes", [])
        self._ignored[resource] |= dict.fromkeys([*own, *names])
        resource.set("lifecycle.ignore_changes", [Raw(name) for name in self._ignored[resource]])

    def _keep_address(self, address: str, port: Block, adoption: Adoption) -> None:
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
        """A check that is not known at plan fails `terraform test`, whose mocked provider lists no ports."""
        guarded = f"length({self._listed(_PORT)}) == 0 ? true : {condition}"
        assertion = {"condition": f"${{{guarded}}}", "error_message": escape(warning)}
        self._ledger.checks[f"adopted_{len(self._ledger.checks)}"] = {"assert": [assertion]}

    def _warn_of_edits(self, address: str, server: Block) -> None:
        """A tag holds a digest of what is ignored. `guard` and `roll` see it change, and so does a check."""
        self._ledger.shared((BOOT, server), lambda: self._tag(server))
        old = f"[for tag in {address}.all_tags : tag if startswith(tag, {json.dumps(BOOT)})]"
        message = (
            f"{address} was adopted, so an apply cannot change its user data, group, ports or boot disk. "
            "Run `hostspread roll` instead, which replaces it."
        )
        self._check(f"length(setsubtract({old}, {address}.tags)) == 0", message)

    def _tag(self, server: Block) -> None:
        """The digest is stored in users' clouds, so what goes into it must stay as it is."""
        written, values = self._arguments(server), list[Any]()
        for name in BOOT_ARGUMENTS:
            value = written.get(name)
            blocks = value if isinstance(value, list) else [value] if isinstance(value, dict) else None
            ids = [block[key] for block in blocks or () for key in _IDS_IN[name] if key in block]
            values += ids if name in _IDS_IN else [value]
        if "image_id" in self._ignored[server]:
            values += [written.get("image_id"), written.get("image_name")]
        parts = [self._expression(server, number, value) for number, value in enumerate(values)]
        digest = f"substr(nonsensitive(sensitive(sha1(jsonencode([{', '.join(parts)}])))), 0, 8)"
        own = self._expression(server, len(values), written.get("tags") or [])
        server.set(
            "tags",
            Raw(f'${{concat([for own in [{own}] : own == null ? [] : own][0], ["{BOOT}${{{digest}}}"])}}'),
        )

    def _expression(self, server: Block, number: int, value: object) -> str:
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


def _type_of(address: str) -> str:
    return address.partition(".")[0]
