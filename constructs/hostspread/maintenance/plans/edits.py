"""The edits that let a synthesized stack be planned in steps. They are made in a copy."""

import json
from collections.abc import Collection
from typing import Any

from hostspread.model.notes import ROLL_RESTORES
from hostspread.projects.stack_folder import SYNTHESIZED, part
from hostspread.terraform.gate import open_for_steps
from hostspread.terraform.resource_types import SERVER, VOLUME


def edited_files(configuration: dict[str, Any], *, in_order: Collection[str] | None) -> dict[str, str]:
    """By name. There are none if there is nothing to edit, as in a folder of hand-written files.

    `in_order` holds the servers that others of their group must still wait for. None stands for all.
    """
    edited = json.loads(json.dumps(configuration))
    open_for_steps(edited)
    _allow_restores(part(edited, "resource", VOLUME))
    if in_order is not None:
        _unchain(part(edited, "resource", SERVER), in_order)
    return {SYNTHESIZED: json.dumps(edited)} if edited != configuration else {}


def _unchain(servers: dict[str, Any], in_order: Collection[str]) -> None:
    """Or else `-target` on one member would bring along the changes of all those before it."""
    groups = {f"{SERVER}.{name}": _group(server) for name, server in servers.items()}
    for server in servers.values():
        if (group := _group(server)) and isinstance(awaited := server.get("depends_on"), list):
            server["depends_on"] = [
                one for one in awaited if one in in_order or groups.get(str(one)) != group
            ]


def _allow_restores(volumes: dict[str, Any]) -> None:
    """A protected volume has its mark too, which asks for consent."""
    for volume in volumes.values():
        lifecycle = part(volume, "lifecycle")
        conditions = lifecycle.get("postcondition") or []
        others = [each for each in conditions if part(each).get("error_message") != ROLL_RESTORES]
        if len(others) < len(conditions):
            lifecycle.update(postcondition=others, prevent_destroy=False)


def _group(server: Any) -> object:
    hints = part(server).get("scheduler_hints")
    return part(hints[0] if hints and isinstance(hints, list) else hints).get("group")
