"""The record: a list in the state of what the last apply declared, which a plan can still read.

An expression sees only what a plan will write. So the record has many slots. Each version of the list is
written to a few that its digest chooses, and `ignore_changes` keeps the others as they are. Among those is
a copy of the version before, unless both chose the very same slots: about one edit in ten million.
"""

import json

from hostspread.model.addresses import label_for
from hostspread.model.gate import OWN, Record, RecordedPool
from hostspread.provider.text import escape, quote

from .blocks import NOW, Blocks, digest_of, evaluated
from .survey import VOLUME, Survey

SLOTS = [f"{number:02}" for number in range(32)]
SLOTS_WRITTEN = 8


def add_record(blocks: Blocks, survey: Survey) -> None:
    record = _record_of(survey)
    blocks.local("declared", escape(record))
    blocks.local("root_volumes", survey.root_volumes)
    if survey.ledger.is_retained:
        addresses = [*survey.ledger.is_retained, *survey.ledger.moves()]
        blocks.local("in_template", escape(dict.fromkeys(addresses, True)))
    digest = digest_of(json.dumps(record, sort_keys=True))

    # The time is kept for as long as the digest is. It is written last, so a failed apply records nothing.
    version = f"version_{digest}"
    blocks.memory(
        "edited",
        {
            "input": {version: evaluated(NOW)},
            "lifecycle": {"ignore_changes": [f"input.{version}"]},
            "depends_on": _blocks_of(survey),
        },
    )
    written = sorted(sorted(SLOTS, key=lambda slot: digest_of(digest + slot))[:SLOTS_WRITTEN])
    kept = [f'input["{slot}"]' for slot in SLOTS if slot not in written]
    entries = f"tomap({{for slot in {quote(written)} : slot => local.{OWN}entry}})"
    blocks.memory("record", {"input": evaluated(entries), "lifecycle": {"ignore_changes": kept}})


def _record_of(survey: Survey) -> Record:
    pools: dict[str, RecordedPool] = {}
    for server in survey.servers:
        if intent := server.intent:
            pool = pools.setdefault(label_for(intent.pool), {"members": [], "quorums": []})
            pool["members"].append(server.name)
            if intent.quorum not in pool["quorums"]:
                pool["quorums"].append(intent.quorum)
    record: Record = {
        "pools": pools,
        "lone_servers": [server.name for server in survey.servers if not server.intent],
        "with_plugged_volumes": [server.name for server in survey.servers if server.attachments],
        "volumes": {
            name: {"address": volume.address, "servers": [server.name for server in volume.servers]}
            for name, volume in survey.data_volumes.items()
        },
    }
    kept = {address for address, is_retained in survey.ledger.is_retained.items() if is_retained}
    if retained := kept - {volume.address for volume in survey.of(VOLUME)}:
        record["retained"] = sorted(retained)
    return record


def _blocks_of(survey: Survey) -> list[str]:
    volumes = (survey.ledger.instances[volume.address] for volume in survey.data_volumes.values())
    servers = (server.declared.resource for server in survey.servers)
    return list(dict.fromkeys(block.address for block in (*servers, *volumes)))
