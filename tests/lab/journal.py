"""What happened to a lab's guests, in order. The hypervisors write it, and tests read it."""

import json
from enum import StrEnum

from attrs import asdict, field, frozen

from tests.lab.layout import Lab


class Kind(StrEnum):
    ETCD_UP = "etcd up"
    ETCD_DOWN = "etcd down"
    DAMAGE = "damage"


class Cause(StrEnum):
    STARTED = "started"
    SHUT_DOWN = "shut down"
    PAUSED = "paused"
    RESET = "reset"
    HOST_DIED = "host died"
    MADE_SICK = "made sick"
    EXITED = "exited by itself"
    # These are damage.
    DETACHED = "volume detached while running"
    DESTROYED = "destroyed without shutdown"
    POWER_CUT = "powered off without shutdown"
    SHARED_DISK = "two guests on one disk"


@frozen(kw_only=True)
class Event:
    kind: Kind = field(converter=Kind)
    cause: Cause = field(converter=Cause)
    server: str
    server_id: str = field(repr=False)
    project_id: str = field(repr=False)


def write(lab: Lab, event: Event) -> None:
    with (lab.run / "guests.jsonl").open("a") as journal:
        journal.write(json.dumps(asdict(event)) + "\n")


def read(lab: Lab, project_id: str) -> list[Event]:
    path = lab.run / "guests.jsonl"
    whole_lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [Event(**json.loads(line)) for line in whole_lines if project_id in line]
