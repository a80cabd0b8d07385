"""How a server asks the lab's hypervisor to run an etcd member in it."""

import json
from collections.abc import Mapping
from typing import Self

from attrs import asdict, frozen

KEY = "lab-etcd"
JOINED = "joined"
"""A member that is not in `cluster` starts once this file on its disk lists the peer ports, in JSON."""


@frozen(kw_only=True)
class EtcdRequest:
    client_port: int
    peer_port: int
    cluster: list[int]  # every member's peer port
    on_volume: bool  # wait for a data volume and keep the data there, and not on the root disk

    def to_metadata(self) -> dict[str, str]:
        return {KEY: json.dumps(asdict(self))}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> Self | None:
        return cls(**json.loads(metadata[KEY])) if KEY in metadata else None
