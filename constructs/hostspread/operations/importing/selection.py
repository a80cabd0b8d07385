"""Which part of a project is imported. What the rest of the project also uses is only referred to."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from hostspread.cloud.cinder import LiveVolume
from hostspread.cloud.records import Record, Records
from hostspread.cloud.resource_records import (
    Balancer,
)
from hostspread.cloud.resources import ProjectResources
from hostspread.findings import input_error, suggest
from hostspread.model.group import Group
from hostspread.model.quorums import Pattern

EXCLUDED = "--exclude names it"
# How controllers mark what they make, and later move or delete: in a key of metadata, or in the description.
_MARKS = {
    "Kubernetes": re.compile(
        r"\b(csi\.openstack\.org|k8s\.io|kubernetes\.io)/"
        r"|^Created by OpenStack Cinder CSI driver|^Kubernetes external service "
    ),
    "BOSH": re.compile(r"^director$"),
}


class Selection:
    def __init__(
        self, cloud: ProjectResources, *, servers: Sequence[str], exclude: Sequence[str], stack: str | None
    ) -> None:
        self._excluded = exclude
        kinds: list[Records[Any]] = [
            cloud.servers,
            cloud.networks,
            cloud.subnets,
            cloud.routers,
            cloud.volumes,
        ]
        kinds += cloud.security_groups, cloud.balancers, cloud.key_pairs
        everything = [record for kind in kinds for record in kind.values()]
        _require("--server", servers, list(cloud.servers.values()))
        _require("--exclude", exclude, [*everything, *map(group_record, cloud.groups.values())])
        wanted = [each for each in cloud.servers.values() if not servers or _matches(servers, each)]
        if stack is not None and any(each.stack == stack for each in wanted):
            wanted = [
                each for each in wanted if each.stack in (stack, None)
            ]  # the others have their own program
        self.is_whole = not servers and len(wanted) == len(cloud.servers)
        self.servers = {each.id: each for each in wanted if not self.excludes(each)}

    def excludes(self, record: Record) -> bool:
        return _matches(self._excluded, record)

    def why_not(self, record: LiveVolume | Balancer) -> str | None:
        """Why a volume or load balancer is left alone, whichever servers it serves."""
        if self.excludes(record):
            return EXCLUDED
        texts = (
            [*record.metadata, record.description] if isinstance(record, LiveVolume) else [record.description]
        )
        owners = (name for name, mark in _MARKS.items() if any(map(mark.search, texts)))
        return next((f"{owner} manages it" for owner in owners), None)

    def takes(self, record: Record, users: Iterable[str]) -> bool:
        """`users` are the ids of the servers that use it."""
        inside = [user in self.servers for user in users]
        return not self.excludes(record) and all(inside) and (bool(inside) or self.is_whole)


def group_record(group: Group) -> Record:
    return Record(id=group.key, name=group.name)


def _matches(patterns: Iterable[str], record: Record) -> bool:
    return any(Pattern(pattern).names((record.name, record.id)) for pattern in patterns)


def _require(flag: str, texts: Sequence[str], records: Sequence[Record]) -> None:
    for text in texts:
        if not any(_matches([text], each) for each in records):
            names = [each.name for each in records if each.name]
            fix = suggest(text, names) if names else "check that the credentials are for the right project"
            raise input_error(flag, f"nothing in the project is called {text!r}", fix)
