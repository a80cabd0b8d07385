"""Tells `repair`, which may have no folder to read, that a program keeps a server off."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from hostspread.model.intent import POWER_STATE

if TYPE_CHECKING:
    from .resource import Resource


def power_marks(resources: Iterable["Resource"]) -> dict[str, Any]:
    """Metadata for each server with a `power_state`. Only an edit of the typed resource can set one."""
    servers = (each for each in resources if each.is_exposed and each.kind == "compute_instance_v2")
    marks = {
        server.label: {"metadata": {POWER_STATE: written["power_state"]}}
        for server in servers
        if (written := server.written()).get("power_state") and isinstance(written.get("metadata"), dict)
    }
    return {"resource": {"openstack_compute_instance_v2": marks}} if marks else {}
