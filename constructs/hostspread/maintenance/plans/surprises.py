"""How a later plan departs from the one that the user was shown. It may do less, and never more."""

from collections.abc import Iterator, Sequence

from hostspread.model.server import Server
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.resource import Resource


def surprises(planned: Sequence[Server], shown: Sequence[Server]) -> Iterator[str]:
    """For servers. An earlier step can cause one: once a flavor is replaced, its servers can no longer be
    resized, and Terraform replaces them with their disks.
    """
    agreed = {server.address: server for server in shown}
    for server in planned:
        was = agreed.pop(server.address, Server(address=server.address))
        if server.change.outages and (not was.change.outages or server.change.deleted != was.change.deleted):
            yield f"{server.address}: {server.change.outages[0]}"
        elif server.change.root_disk and not was.change.root_disk:
            yield "; ".join(
                [f"{server.address}: {server.change.root_disk}", *map(str, server.change.outages)]
            )
    yield from (
        f"{address}: no longer in the plan" for address, was in agreed.items() if not was.change.deleted
    )


def unshown_changes(plan: Deployment, shown: Deployment) -> Iterator[str]:
    """For every resource, as the code or the cloud can change during a roll. No value is quoted."""
    agreed = {change.label: change for change in shown.resources if change.pending}
    for change in (each for each in plan.resources if each.pending):
        was = agreed.get(change.label)
        if not was or not _is_within(change, was):
            yield f"{change.label}: {', '.join(change.actions)}, which was not shown"
        elif arguments := list(_other_values(change, was)):
            yield f"{change.label}: {', '.join(arguments)} would get another value than was shown"


def _is_within(change: Resource, was: Resource) -> bool:
    """What a failed apply created may have to be finished, or made again."""
    if "create" in was.actions:
        return change.action != "delete" and (
            was.destroyed or not change.destroyed or change.reason == "replace_because_tainted"
        )
    return change.actions == was.actions


def _other_values(change: Resource, was: Resource) -> Iterator[str]:
    for key, value in change.after.values.items():
        written = "create" in change.actions or change.is_edited(key)
        known = not change.is_unknown(key) and not was.is_unknown(key)
        if written and known and _without_blanks(value) != _without_blanks(was.after.get(key)):
            yield key


def _without_blanks(value: object) -> object:
    """The provider does not tell null from empty."""
    if isinstance(value, dict):
        return {key: kept for key, inner in value.items() if (kept := _without_blanks(inner))} or None
    return [*map(_without_blanks, value)] or None if isinstance(value, list) else value or None
