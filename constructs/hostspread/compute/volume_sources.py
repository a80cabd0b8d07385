"""Data volumes that start from a snapshot or a backup.

Terraform ignores a volume's source once the volume exists, so that taking it out changes nothing. A condition
stops a plan in which a volume did not come from the source that is asked for, and `roll` replaces that one.
"""

from collections.abc import Mapping
from typing import Any

from hostspread.model.notes import BACKUP_KEY, ROLL_RESTORES
from hostspread.provider import Raw, Resource, Site, checks, is_id, quote

SOURCES = {"from_snapshot": "snapshot_id", "from_backup": "backup_id"}
"""Our arguments, and the provider's."""


def source_arguments(site: Site, what: str, given: Mapping[str, str | None]) -> dict[str, str]:
    """`given` holds one member's value of each of `SOURCES`."""
    chosen = {argument: value for argument, value in given.items() if value is not None}
    if len(chosen) > 1:
        raise site.refusal(f"{what} has both from_snapshot and from_backup", "give one of the two")
    for argument, value in chosen.items():
        checks.known(site, f"{argument} of {what}", value, "its id")
        if not is_id(site.scope, checks.text(site, f"{argument} of {what}", value)):
            fix = f"give its id, which `openstack volume {argument.removeprefix('from_')} list` shows"
            raise site.refusal(f"{argument} of {what} is {value!r}, which is not an id", fix)
    return {SOURCES[argument]: value for argument, value in chosen.items()}


def ignored_sources(row: Mapping[str, Any]) -> list[Raw]:
    """For `ignore_changes`. Metadata that the program gives would otherwise push Cinder's own item out."""
    ignored = [*SOURCES.values(), f"metadata[{quote(BACKUP_KEY)}]"] if row["metadata"] else SOURCES.values()
    return list(map(Raw, ignored))


def require_sources(volumes: Resource) -> None:
    wanted = {}
    for key, row in volumes.rows.items():
        if source := {name: row[name] for name in SOURCES.values() if name in row}:
            address = volumes.address if key is None else f"{volumes.address}[{quote(key)}]"
            volumes.site.ledger.notes.setdefault("volume_sources", {})[address] = source
            wanted[key] = list(source.values())
    if not wanted:
        return
    asked = quote(wanted[None]) if None in wanted else f"lookup({quote(wanted)}, each.key, [])"
    actual = f"[self.snapshot_id, self.backup_id, try(self.metadata.{BACKUP_KEY}, null)]"
    condition = Raw(f"${{alltrue([for id in {asked} : contains({actual}, id)])}}")
    volumes.set("lifecycle.postcondition", [{"condition": condition, "error_message": ROLL_RESTORES}])
