"""The volumes that servers have through attachments, and which of those are missing."""

from collections import defaultdict
from collections.abc import Sequence

from attrs import evolve

from hostspread.model.addresses import without_keys
from hostspread.model.server import Server
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import SERVER, VOLUME_ATTACHMENT


def attached_volumes(server: Resource, index: Index) -> list[str]:
    """Their ids, before the apply."""
    attachments = (part for part in index.parts(server) if part.type == VOLUME_ATTACHMENT)
    return [key for each in attachments if (key := each.before.known_text("volume_id"))]


def with_missing_volumes(servers: Sequence[Server], index: Index) -> Sequence[Server]:
    """A server lacks a volume if both exist, the plan attaches it, and a peer has more attached already.

    Where none has more, the whole pool is only gaining a disk.
    """
    awaited = defaultdict(list)
    for attachment in index.of(VOLUME_ATTACHMENT):
        key = attachment.after.known_text("volume_id") if attachment.action == "create" else ""
        if key and (owner := _server_of(attachment, index)):
            awaited[owner.label].append(key)
    if not awaited:
        return servers
    counts = [len(attached_volumes(change, index)) for change in index.of(SERVER)]
    most: dict[object, int] = defaultdict(int)
    for server, count in zip(servers, counts, strict=True):
        most[_peers(server)] = max(most[_peers(server)], count)
    return [
        evolve(server, live=evolve(server.live, missing_volumes=tuple(awaited[server.address])))
        if server.change.before and count < most[_peers(server)]
        else server
        for server, count in zip(servers, counts, strict=True)
    ]


def _server_of(attachment: Resource, index: Index) -> Resource | None:
    """One that was detached outside Terraform shows its server in the drift."""
    drift = index.drift.get(attachment.address)
    former = index.by_id.get(drift.before.known_text("instance_id")) if drift else None
    return former or index.owner(attachment.after.text("instance_id"), SERVER)


def _peers(server: Server) -> object:
    return server.now.intent or without_keys(server.address)
