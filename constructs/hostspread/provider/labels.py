"""Lets an aspect or an override add metadata and tags, and keeps what the constructs have put there."""

from typing import Any

from hostspread.model.intent import POWER_STATE, PREFIX

from .block import Block
from .text import escape, quote, template_code

LABELS: dict[str, Any] = {"metadata": {}, "tags": []}
"""The arguments that label a resource, each with its empty value."""


def labels_of(resource: Block) -> tuple[dict[str, str], dict[str, str]]:
    """Metadata for CDKTF to merge with the typed resource's, and whole arguments to replace its own.

    Assigning `metadata` would drop our own keys, and with them the pool's protection. CDKTF cannot merge
    what differs by member, or is a token.
    """
    given = resource.arguments.get("metadata")
    items = given.items() if isinstance(given, dict) else ()
    kept = {key: escape(value) for key, value in items if key.startswith(PREFIX)}
    is_server = resource.kind == "compute_instance_v2"
    if not resource.varying_labels and not (resource.is_exposed and (kept or is_server)):
        return kept, {}
    written = resource.written()
    if is_server and written.get("power_state"):
        kept[POWER_STATE] = written["power_state"]  # for `repair`, which may have no folder to read
    whole = {}
    for name, function in ("metadata", "merge"), ("tags", "concat"):
        own = kept if name == "metadata" else {}
        parts = [_code(one) for one in (written.get(name), own) if one]
        if name in resource.varying_labels:
            parts.insert(0, f"each.value.{name}")
        elif not (own and isinstance(written.get(name), str)):
            continue
        whole[name] = f"${{{function}({', '.join(parts)})}}" if len(parts) > 1 else f"${{{parts[0]}}}"
    return {} if "metadata" in whole else kept, whole


def _code(written: Any) -> str:
    if isinstance(written, dict):
        return "{" + ", ".join(f"({_code(key)}) = {_code(item)}" for key, item in written.items()) + "}"
    if isinstance(written, list):
        return "[" + ", ".join(map(_code, written)) + "]"
    return template_code(written) if isinstance(written, str) else quote(written)
