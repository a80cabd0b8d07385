"""Takes out the edges that make a group's members wait for each other, so that any member can go first.

With them, `-target` on one member would bring along the changes of all those before it.
"""

import json
from pathlib import Path
from typing import Any

from hostspread.files import read_json
from hostspread.terraform.gate import open_for_steps
from hostspread.terraform.resource_types import SERVER

_SYNTHESIZED = "cdk.tf.json"


def without_chains(folder: Path) -> dict[str, str]:
    """The edited file by its name, if there is anything to edit. Hand-written files are left as they are."""
    if not (file := folder / _SYNTHESIZED).is_file():
        return {}
    configuration = read_json(file)
    servers = _mapping(_mapping(_mapping(configuration).get("resource")).get(SERVER))
    groups = {f"{SERVER}.{name}": _group(server) for name, server in servers.items()}
    edited = open_for_steps(configuration)
    for server in servers.values():
        if (group := _group(server)) and isinstance(awaited := server.get("depends_on"), list):
            server["depends_on"] = [each for each in awaited if groups.get(str(each)) != group]
            edited |= server["depends_on"] != awaited
    return {_SYNTHESIZED: json.dumps(configuration)} if edited else {}


def with_gate_open(folder: Path) -> dict[str, str]:
    """For the last plan, which has its chains. The gate's record is out of date until that is applied."""
    if not (file := folder / _SYNTHESIZED).is_file():
        return {}
    configuration = read_json(file)
    return {_SYNTHESIZED: json.dumps(configuration)} if open_for_steps(configuration) else {}


def _group(server: Any) -> object:
    hints = _mapping(server).get("scheduler_hints")
    return _mapping(hints[0] if hints and isinstance(hints, list) else hints).get("group")


def _mapping(value: Any) -> dict[str, Any]:
    """Terraform, which plans the file next, says what is wrong with any other shape."""
    return value if isinstance(value, dict) else {}
