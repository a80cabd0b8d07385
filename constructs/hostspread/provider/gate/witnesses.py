"""Witnesses: resources that tell an expression what the plan does to a server or a volume.

A witness stores the plan's time, ignores changes to it, and is replaced when what it watches changes. So it
holds the present time only in the plan that makes that change, or that makes the witness.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from hostspread.model.addresses import label_for
from hostspread.provider.text import escape, quote

from .blocks import NOW, Blocks, evaluated, is_marked
from .survey import Server, Survey, server_name_in

WATCHED_IN_A_POOL = 20
"""Members with witnesses of their own, which are slow. The rest have only the one that every server has."""

_RESTARTING = "id", "flavor_name", "flavor_id", "image_name", "image_id"


def add_witnesses(blocks: Blocks, survey: Survey) -> None:
    _add_planned_values(blocks, survey)
    imports = survey.ledger.imports()
    watched, replaced, readdressed, imported = {}, {}, {}, {}
    seen: Counter[str] = Counter()
    for server in survey.servers:
        name, address = server.name, server.declared.address
        is_fragile = bool(server.attachments) or address in imports
        is_early = False
        if server.intent:
            seen[server.intent.pool] += 1
            is_early = seen[server.intent.pool] <= WATCHED_IN_A_POOL
        if is_early or is_fragile:
            watched[name] = {
                "switched": _witness(blocks, f"switched_{name}", [f"{address}.power_state"]),
                "changed": _witness(blocks, f"changed_{name}", _outage_causes(server)),
            }
        if is_fragile:
            replaced[name] = _witness(blocks, f"replaced_{name}", [f"{address}.id"])
        if address in imports:
            blocks.mark_if_made(server.declared.resource)
            imported[name] = {
                "exists": evaluated(imports[address]),
                "made_anew": evaluated(is_marked(address)),
            }
        elif is_early and (tests := list(_new_addresses(server))):
            readdressed[name] = evaluated(" || ".join(tests))
    blocks.local("watched", watched)
    blocks.local("replaced", replaced)
    blocks.local("readdressed", readdressed)
    blocks.local("imported", imported)
    renewed = {
        name: _witness(blocks, f"renewed_{name}", [f"{address}.id" for address in volume.replaced_with])
        for name, volume in survey.data_volumes.items()
    }
    blocks.local("renewed", renewed)


def _witness(blocks: Blocks, name: str, attributes: Iterable[str]) -> str:
    """Declare a witness, and return whether it saw a change."""
    lifecycle = {"ignore_changes": ["input"], "replace_triggered_by": list(attributes)}
    witness = blocks.memory(label_for(name), {"input": evaluated(NOW), "lifecycle": lifecycle})
    return evaluated(f"{witness}.input == {NOW}")


def _outage_causes(server: Server) -> Iterator[str]:
    yield from (f"{server.declared.address}.{attribute}" for attribute in _RESTARTING)
    yield from (f"{attachment.address}.id" for attachment in server.attachments)
    for port in server.ports:
        if port.blocks("fixed_ip"):
            yield f"{port.address}.fixed_ip[0].subnet_id"


def _new_addresses(server: Server) -> Iterator[str]:
    """A plan shows a port's old addresses, so writing down the one that it has is seen to change nothing."""
    for port in server.ports:
        for fixed_ip in port.blocks("fixed_ip"):
            with suppress(ValueError):  # there is none, or only Terraform knows it
                wanted = str(ip_address(fixed_ip.get("ip_address") or ""))
                yield f"try(!contains({port.address}.all_fixed_ips, {quote(wanted)}), false)"


def _add_planned_values(blocks: Blocks, survey: Survey) -> None:
    """Indexing a `for_each` resource is slow, so each is read once, as a whole."""

    def planned(server: str) -> str:
        return f"{{id = {server}.id, power_state = {server}.power_state}}"

    apart, together = {}, {}
    for server in survey.servers:
        block = server.declared.resource
        if server.declared.each_key is None:
            apart[server.name] = evaluated(planned(block.address))
        elif block not in together:
            name = server_name_in(block, "key")
            together[block] = evaluated(f"{{for key, one in {block.address} : {name} => {planned('one')}}}")
    blocks.local("planned_by_block", [apart, *together.values()])
    blocks.local("asked", {server.name: _flavor_and_image(server, survey) for server in survey.servers})


def _flavor_and_image(server: Server, survey: Survey) -> list[Any]:
    """As the program gives them, so that a new upload under an image's name is no change."""
    given = (server.declared.arguments.get(argument) for argument in _RESTARTING[1:])
    return [escape(survey.ledger.image_names.get(text, text)) for text in given if text]
