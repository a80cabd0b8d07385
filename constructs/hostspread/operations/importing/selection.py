"""Which part of a project is imported. What the rest of the project also uses is only referred to."""

import re
from collections.abc import Iterable, Sequence

from hostspread.cloud.holdings import Holdings, Json
from hostspread.findings import input_error, suggest
from hostspread.model.intent import STACK
from hostspread.model.minimums import Pattern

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
        self, cloud: Holdings, *, servers: Sequence[str], exclude: Sequence[str], stack: str | None
    ) -> None:
        self._excluded = list(map(Pattern, exclude))
        everything = [
            *cloud.servers.values(),
            *cloud.networks.values(),
            *cloud.subnets.values(),
            *cloud.routers.values(),
            *cloud.volumes.values(),
        ]
        everything += [*cloud.security_groups.values(), *cloud.balancers.values(), *cloud.key_pairs.values()]
        everything += ({"name": group.name, "id": group.key} for group in cloud.groups.values())
        _require("--server", servers, list(cloud.servers.values()))
        _require("--exclude", exclude, everything)
        wanted = [
            each for each in cloud.servers.values() if not servers or _matches(map(Pattern, servers), each)
        ]
        stacks = {each["metadata"].get(STACK) for each in wanted}
        if stack in stacks - {None}:  # the others belong to another program
            wanted = [each for each in wanted if each["metadata"].get(STACK, stack) == stack]
        self.is_whole = not servers and len(wanted) == len(cloud.servers)
        self.servers = {each["id"]: each for each in wanted if not self.excludes(each)}

    def excludes(self, record: Json) -> bool:
        return _matches(self._excluded, record)

    def why_not(self, record: Json) -> str | None:
        """Why a volume or load balancer is left alone, whichever servers it serves."""
        if self.excludes(record):
            return EXCLUDED
        texts = [*record.get("metadata", ()), record.get("description") or ""]
        owners = (name for name, mark in _MARKS.items() if any(map(mark.search, texts)))
        return next((f"{owner} manages it" for owner in owners), None)

    def takes(self, record: Json, users: Iterable[str]) -> bool:
        """`users` are the ids of the servers that use it."""
        inside = [user in self.servers for user in users]
        return not self.excludes(record) and all(inside) and (bool(inside) or self.is_whole)


def _matches(patterns: Iterable[Pattern], record: Json) -> bool:
    return any(pattern.names((record["name"] or "", record.get("id", ""))) for pattern in patterns)


def _require(flag: str, texts: Sequence[str], records: Sequence[Json]) -> None:
    for text in texts:
        if not any(_matches([Pattern(text)], each) for each in records):
            names = [each["name"] for each in records if each["name"]]
            fix = suggest(text, names) if names else "check that the credentials are for the right project"
            raise input_error(flag, f"nothing in the project is called {text!r}", fix)
