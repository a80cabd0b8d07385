"""Witnesses: resources that tell an expression what the plan does to a server or a volume.

A witness stores the plan's time, ignores changes to it, and is replaced when what it watches changes. So it
holds the present time only in the plan that makes that change, or that makes the witness.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from ipaddress import ip_address

from hostspread.model.addresses import label_for
from hostspread.model.gate import OWN
from hostspread.model.intent import BOOT
from hostspread.provider.text import escape, quote

from .blocks import NOW, Blocks, digest_of, evaluated, is_marked
from .survey import Server, Survey, server_name_in

WATCHED_IN_A_POOL = 15
"""Members with witnesses of their own, which slow a plan down. The others count as up until they change."""

COUNTED_ONE_BY_ONE = 100
"""Of a pool's later members, if one is made or removed, all those of its block count as taken down."""

_IDS_IN_A_BLOCK = 50
_FLAVOR_AND_IMAGE = "flavor_name", "flavor_id", "image_name", "image_id"


def add_witnesses(blocks: Blocks, survey: Survey) -> None:
    _add_planned_values(blocks, survey)
    blocks.local("made_at", list(_watch_ids(blocks, survey)))
    watched, unwatched = _split(survey)
    blocks.local("watched", {server.name: _watch(blocks, server) for server in watched})
    blocks.local("unwatched", list(_watch_together(blocks, survey, unwatched)))

    readdressed, imported = {}, {}
    for server in survey.servers:
        if exists := survey.imports.get(address := server.declared.address):
            blocks.mark_if_made(server.declared.resource)
            imported[server.name] = {"exists": evaluated(exists), "made_anew": evaluated(is_marked(address))}
    for server in watched:
        if server.name not in imported and (tests := list(_new_addresses(server))):
            readdressed[server.name] = evaluated(" || ".join(tests))
    _remember_boot_tags(blocks, survey)
    blocks.local("imported", imported)
    blocks.local("readdressed", readdressed)
    renewed = {
        name: _witness(blocks, f"renewed_{name}", [f"{address}.id" for address in volume.replaced_with])
        for name, volume in survey.data_volumes.items()
    }
    blocks.local("renewed", renewed)


def _remember_boot_tags(blocks: Blocks, survey: Survey) -> None:
    """A plain apply changes an adopted server's tag, but not the server. `roll` must still see the edit."""
    adopted = {server.declared.resource for server in survey.servers if server.is_imported}
    for server in (each for each in survey.servers if each.declared.resource in adopted):
        address = server.declared.address
        tags = f"try([for tag in {address}.tags : tag if startswith(tag, {quote(BOOT)})], [])"
        arguments = {"input": evaluated(tags), "triggers_replace": evaluated(f"{address}.id")}
        blocks.memory(
            label_for(f"boot_{server.name}"), arguments | {"lifecycle": {"ignore_changes": ["input"]}}
        )


def _watch_ids(blocks: Blocks, survey: Survey) -> Iterator[str]:
    """A `for_each` is quadratic, so servers go in blocks by their numbers. Late members share a witness."""
    own: dict[str, list[str]] = defaultdict(list)
    shared: dict[str, list[str]] = defaultdict(list)
    for server in survey.servers:
        number = re.search(r"-([0-9]{1,9})$", server.name)
        block = int(number[1]) // _IDS_IN_A_BLOCK if number else 0
        if server.intent and server.position > COUNTED_ONE_BY_ONE and not server.is_fragile:
            shared[f"identities_{label_for(server.intent.pool)}_{block}"].append(server.name)
        else:
            own[f"identity_{block}"].append(server.name)

    timed = {"input": evaluated(NOW), "lifecycle": {"ignore_changes": ["input"]}}
    for label, names in own.items():
        id = evaluated(f"local.{OWN}planned[each.key].id")
        each = blocks.memory(label, {**timed, "for_each": dict.fromkeys(names, True), "triggers_replace": id})
        yield evaluated(f"{{for name, witness in {each} : name => witness.input}}")
    for label, names in shared.items():
        ids = evaluated(f"[for name in {quote(names)} : local.{OWN}planned[name].id]")
        witness = blocks.memory(label, {**timed, "triggers_replace": ids})
        yield evaluated(f"{{for name in {quote(names)} : name => {witness}.input}}")


def _split(survey: Survey) -> tuple[list[Server], list[Server]]:
    """A server in no pool matters only if replacing it could lose data."""
    watched: list[Server] = []
    unwatched: list[Server] = []
    for server in survey.servers:
        if server.intent:
            (watched if server.position <= WATCHED_IN_A_POOL else unwatched).append(server)
        elif server.is_fragile:
            watched.append(server)
    return watched, unwatched


def _watch(blocks: Blocks, server: Server) -> dict[str, str]:
    return {
        "switched": _witness(blocks, f"switched_{server.name}", [f"{server.declared.address}.power_state"]),
        "changed": _witness(blocks, f"changed_{server.name}", _outage_causes(server)),
    }


def _watch_together(blocks: Blocks, survey: Survey, servers: Iterable[Server]) -> Iterator[str]:
    """Those with one flavor and image share a resource, which has the time at which each was given them."""
    choices, alike = {}, defaultdict(list)
    for server in servers:
        given = filter(None, map(server.declared.arguments.get, _FLAVOR_AND_IMAGE))
        choice = [survey.ledger.image_names.get(text, text) for text in given]
        label = digest_of(" ".join(map(survey.spelled, choice)))
        choices[label] = choice
        alike[label].append(server.name)
    for label, names in alike.items():
        times = dict.fromkeys(names, evaluated(NOW))
        yield evaluated(f"{blocks.first_values(f'alike_{label}', escape(choices[label]), times)}.input")


def _witness(blocks: Blocks, name: str, attributes: Iterable[str]) -> str:
    """Declare a witness, and return whether it saw a change."""
    lifecycle = {"ignore_changes": ["input"], "replace_triggered_by": list(attributes)}
    witness = blocks.memory(label_for(name), {"input": evaluated(NOW), "lifecycle": lifecycle})
    return evaluated(f"{witness}.input == {NOW}")


def _outage_causes(server: Server) -> Iterator[str]:
    yield from (f"{server.declared.address}.{attribute}" for attribute in ("id", *_FLAVOR_AND_IMAGE))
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
    blocks.local("servers", dict.fromkeys((server.name for server in survey.servers), True))
