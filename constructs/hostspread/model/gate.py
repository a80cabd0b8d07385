"""What the gate keeps in a stack's state. The shim writes it, and commands read it from plans.

These names and the record's layout are stored in users' state: later releases must keep reading them.
"""

import json
from collections.abc import Iterable
from typing import NotRequired, TypedDict

from hostspread.model.intent import Quorum

OWN = "hostspread_"
"""Starts the name of each resource, data source, local and variable of the gate."""
GATE, HOME, RECORD = (f"{OWN}{name}" for name in ("gate", "home", "record"))
PINNED_IMAGES = f"{OWN}pinned_image"
VOLUME_ZONES = f"{OWN}volume_zones"


class RecordedPool(TypedDict):
    members: list[str]
    quorums: list[Quorum]


class RecordedVolume(TypedDict):
    address: str
    servers: list[str]


class Record(TypedDict):
    """What a program declares. Servers, pools and volumes go by the names that a consent uses."""

    pools: dict[str, RecordedPool]
    lone_servers: list[str]
    with_plugged_volumes: list[str]
    volumes: dict[str, RecordedVolume]
    retained: NotRequired[list[str]]
    """The addresses of what a Heat template's `deletion_policy` keeps, besides those volumes."""


def newest_record(slots: Iterable[str]) -> Record | None:
    """Each slot holds a time, a space and a record in JSON."""
    newest = max(slots, default=None)
    return json.loads(newest.partition(" ")[2]) if newest else None
