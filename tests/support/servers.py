"""Servers for tests, from the fields of all their parts."""

from typing import Any

from attrs import fields_dict

from hostspread.model.live_server import LiveServer
from hostspread.model.server import Server, ServerChange, ServerSpec


def a_server(**facts: Any) -> Server:
    """It is `ACTIVE` unless the facts say otherwise. `zone` is the one that it is in."""
    facts = {"status": "ACTIVE"} | facts

    def part(kind: Any) -> Any:
        return kind(**{name: facts.pop(name) for name in fields_dict(kind) if name in facts})

    live, spec, change = part(LiveServer), part(ServerSpec), part(ServerChange)
    return Server(live=live, spec=spec, change=change, **facts)
