"""Reads a state as `terraform show -json` prints it."""

from collections.abc import Iterator
from typing import Any

from hostspread.findings import input_error
from hostspread.terraform.disruption.resources import SERVER, Values
from hostspread.terraform.plan import of_known_format, read_terraform_json
from hostspread.terraform.shapes import each, optional


def state_resources(state: dict[str, Any], file: str) -> Iterator[dict[str, Any]]:
    modules = [
        optional(optional(state, "values", dict, f"{file}: "), "root_module", dict, f"{file}: .values")
    ]
    for module in modules:
        place = f"{file}: {optional(module, 'address', str, f'{file}: a module') or 'root_module'}"
        modules += each(module, "child_modules", dict, place)
        yield from (found for found in each(module, "resources", dict, place) if not found.get("deposed_key"))


def read_grouped(file: str) -> set[str]:
    """The ids of the servers that were created with a group in their scheduler hints."""
    state = of_known_format(read_terraform_json(file), file)
    if "format_version" not in state or "planned_values" in state:
        fix = "write one with `terraform show -json > state.json`"
        raise input_error(file, "this is not a state as `terraform show -json` prints it", fix)
    place = f"{file}: {SERVER}"
    found = [resource for resource in state_resources(state, file) if resource.get("type") == SERVER]
    servers = [Values(optional(resource, "values", dict, place), place) for resource in found]
    return {server.text("id") for server in servers if server.of_blocks("scheduler_hints", "group")}
