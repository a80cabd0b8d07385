"""What a plan destroys that holds data or servers of its own, and what it changes that is not judged."""

from collections.abc import Iterator

from hostspread.impact.disruption import Change, LostGroup
from hostspread.impact.reading.causes import destruction, edit
from hostspread.impact.reading.edits import risky_edits
from hostspread.impact.reading.resource_kinds import (
    CARRIERS,
    HARMLESS,
    HOLDERS,
    NOT_JUDGED,
    PREFIX,
    READ_IN_FULL,
)
from hostspread.terraform.groups import Groups
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import GROUP, IMAGE

_JUDGED = READ_IN_FULL | HARMLESS | CARRIERS.keys() | {IMAGE}


def lost_holders(index: Index) -> Iterator[Change]:
    for change in index.of(*HOLDERS):
        if change.destroyed and not _has_source(change):
            yield destruction(change, HOLDERS[change.type])


def lost_groups(index: Index, groups: Groups) -> Iterator[LostGroup]:
    by_id = {group.id: group for group in groups.all()}
    for change in index.of(GROUP):
        if change.destroyed and (group := by_id.get(change.before.known_text("id"))):
            yield LostGroup(group=group, change=destruction(change, "a server group"))


def not_judged(index: Index) -> Iterator[Change]:
    for change in filter(_alters, index.deployment.resources):
        if change.type in _JUDGED or not change.type.startswith(PREFIX):
            continue
        if change.type in HOLDERS:
            concern = "that may restart it, or remove part of what it holds"
        else:
            concern = NOT_JUDGED.get(change.type, "this release does not know its type")
        if change.destroyed and change.type not in HOLDERS:
            yield destruction(change, "it", concern)
        elif not change.destroyed and (arguments := risky_edits(change)):
            yield edit(change, arguments, f"it is updated ({concern})")


def other_providers(index: Index) -> Iterator[str]:
    altered = filter(_alters, index.deployment.resources)
    return (change.label for change in altered if not change.type.startswith(PREFIX))


def _alters(change: Resource) -> bool:
    return "delete" in change.actions or "update" in change.actions


def _has_source(change: Resource) -> bool:
    """An image that was uploaded from a file or URL is only a copy, and its servers do not need it."""
    return change.type == IMAGE and any(map(change.before.get, ("image_source_url", "local_file_path")))
