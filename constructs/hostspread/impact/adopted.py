"""The guard's rules about servers that were imported, and that Terraform therefore knows only in part."""

from collections.abc import Iterator

from hostspread.findings import Finding, counted, new_finding
from hostspread.impact import old_keys
from hostspread.model.intent import BOOT, PREFIX
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import SERVER


def edited(plan: Index) -> list[str]:
    """The servers with an edit that takes effect only if they are replaced."""
    return list(dict.fromkeys([*_with_edited_boot(plan), *old_keys.holders(plan)]))


def _with_edited_boot(plan: Index) -> list[str]:
    found = []
    for server in (each for each in plan.of(SERVER) if each.action == "keep" and _digest(each.before)):
        remembered = plan.deployment.gate.boot_tags.get(server.before.known_text("id"))
        booted_with = remembered[0] if remembered and isinstance(remembered, list) else _digest(server.before)
        if server.is_unknown("tags") or _digest(server.after) not in (booted_with, None):
            found.append(server.address)
    return found


def without_user_data(plan: Index) -> Iterator[Finding]:
    known = (each for each in _replaced_originals(plan) if not each.is_unknown("user_data"))
    if bare := [each.address for each in known if not each.after.get("user_data")]:
        summary = f"the plan replaces {counted(len(bare), 'adopted server')}, and gives no user data"
        fix = "put the old user data in the program first; if there was none, waive this"
        yield new_finding("user-data-missing", summary, fix, details=bare)


def without_metadata(plan: Index) -> Iterator[Finding]:
    """`import` leaves metadata on the server, so a replacement has only what the program gives it."""
    details = []
    for server in _replaced_originals(plan):
        before, given = _before(server, plan), server.after.mapping("metadata") or {}
        if not isinstance(given, dict):
            continue  # Terraform does not know yet what it will give
        keys = before.known_mapping("metadata").keys() - given
        if lost := [key for key in keys if not key.startswith(PREFIX)]:
            details.append(f"{server.address}: {', '.join(sorted(lost))}")
    if details:
        summary = f"the plan replaces {counted(len(details), 'adopted server')} without some of the metadata"
        fix = "give those keys in the program, with metadata=...; if they are not needed, waive this"
        yield new_finding("metadata-dropped", summary, fix, details=details)


def plain_apply(plan: Index) -> Iterator[Finding]:
    if addresses := _with_edited_boot(plan):
        summary = f"an apply would not make the edit to {counted(len(addresses), 'adopted server')}"
        details = "their user data, group, ports and boot disk change only when they are replaced", *addresses
        yield new_finding("edit-needs-roll", summary, "run `hostspread roll` instead", details=details)
    if first := [each.address for each in _replaced_originals(plan) if each.action == "replace"]:
        summary = "if Nova made the port of an adopted server, a plain apply loses it with its address"
        yield new_finding("port-may-go", summary, "use `hostspread roll`, which keeps it", details=first)


def _replaced_originals(plan: Index) -> list[Resource]:
    """The adopted servers that the plan replaces or makes again, for the first time.

    The state has a server's ports only once Terraform has made that server itself.
    """
    created = (each for each in plan.of(SERVER) if "create" in each.actions)
    adopted = (each for each in created if _digest(_before(each, plan)) or "importing" in each.raw)
    return [each for each in adopted if not _before(each, plan).of_blocks("network", "port")]


def _before(server: Resource, plan: Index) -> Attributes:
    """Also of one that has vanished from the cloud."""
    return server.before or plan.drift.get(server.address, server).before


def _digest(server: Attributes) -> str | None:
    tags = server.get("tags")
    return next((tag for tag in tags if str(tag).startswith(BOOT)), None) if isinstance(tags, list) else None
