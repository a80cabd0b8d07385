"""Says why Terraform changes a resource. Every value that is shown passes through `shown`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from attrs import evolve

from hostspread.impact.disruption import Change
from hostspread.model.outage import CloudChange
from hostspread.terraform.index import Index, ids_in
from hostspread.terraform.json_shapes import each
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import IMAGE, SERVER

BY_REQUEST = "-replace asks for it"
_REASONS = {
    "replace_because_tainted": "it is tainted",
    "replace_by_request": BY_REQUEST,
    "replace_by_triggers": "replace_triggered_by fires",
    "delete_because_no_resource_config": "it is no longer in the configuration",
    "delete_because_no_module": "its module is no longer in the configuration",
    "delete_because_wrong_repetition": "its count or for_each was added or removed, with no moved block",
    "delete_because_count_index": "count is lower",
    "delete_because_each_key": "its key is no longer in for_each",
    "delete_because_no_move_target": "it is moved to an address that is not in the configuration",
}
# No other value is ever shown, marked or not: user data and metadata hold secrets that nobody marked.
_SHOWN = frozenset(
    {"availability_zone", "cidr", "flavor_id", "flavor_name", "image_id", "image_name", "name", "power_state"}
)
_IMAGE_GONE = "Image not found"  # what the provider records for an image that it cannot read


def shown(argument: str, value: object, *changes: Resource) -> str | None:
    """Quote a value, unless any of the changes marks its argument as sensitive."""
    hidden = argument not in _SHOWN or any(change.is_sensitive(argument) for change in changes)
    return repr(value) if value and isinstance(value, str) and not hidden else None


def forcing(change: Resource) -> list[str]:
    """The arguments that force a replacement."""
    paths = each(dict(change.raw), "replace_paths", list, change.address)
    arguments = [path[0] for path in paths if path and isinstance(path[0], str)]
    if _follows_image_pin(change):
        arguments.append("image_id")
    return list(dict.fromkeys([*arguments, *_new_sources(change)]))


def _new_sources(change: Resource) -> list[str]:
    """`roll` asks for the replacement of a volume that is to be restored."""
    keys = ("snapshot_id", "backup_id") if change.reason == "replace_by_request" else ()
    return [key for key in keys if change.after.get(key) and change.after.get(key) != change.before.get(key)]


def _follows_image_pin(change: Resource) -> bool:
    """The gate replaces what was copied from an image once the program names another."""
    is_triggered = change.reason == "replace_by_triggers"
    return is_triggered and change.after.get("image_id") not in (None, change.before.get("image_id"))


def why_edited(change: Resource, arguments: Iterable[str]) -> str:
    return " and ".join(_edit(change, argument) for argument in arguments)


def why_destroyed(change: Resource, index: Index | None = None) -> str:
    """With `index`, a server's cause is followed to the group, port or volume that it comes from."""
    if change.deposed:
        return "an earlier replacement left it behind"
    is_ours = _follows_image_pin(change) or _new_sources(change)
    causes = [_REASONS[change.reason]] if change.reason in _REASONS and not is_ours else []
    for argument in forcing(change):
        sources = [each for each in index.named_in(change, argument) if each.destroyed] if index else []
        causes.append(_edit(change, argument) + "".join(f" ({what_befalls(each)})" for each in sources))
    unexplained = "the plan destroys it" if change.action == "delete" else "the plan replaces it"
    return " and ".join(causes) or unexplained


def what_befalls(change: Resource) -> str:
    return f"{change.address} is {_verb(change)}: {why_destroyed(change)}"


def what_happens(change: Resource) -> str:
    return f"it is {_verb(change)}: {why_destroyed(change)}"


def names_of(change: Resource) -> tuple[str, ...]:
    return change.address, change.before.known_text("name"), change.before.known_text("id")


def destruction(change: Resource, noun: str, concern: str = "", names: tuple[str, ...] = ()) -> Change:
    what = f"{noun} is {_verb(change)}" + (f" ({concern})" if concern else "")
    cause = why_destroyed(change)
    return Change(address=change.label, names=names or names_of(change), what=what, cause=cause)


def edit(change: Resource, arguments: Iterable[str], what: str, names: tuple[str, ...] = ()) -> Change:
    cause = why_edited(change, arguments)
    return Change(address=change.label, names=names or names_of(change), what=what, cause=cause)


def _verb(change: Resource) -> str:
    return "deleted" if change.action == "delete" else "replaced"


def _edit(change: Resource, argument: str) -> str:
    old, new = (shown(argument, side.get(argument), change) for side in (change.before, change.after))
    if argument.startswith("flavor_") and change.before.get(argument) == "":
        return f"{argument} names a flavor that is gone, and Nova cannot resize from one"
    if change.is_unknown(argument) and argument in _SHOWN:
        return f"{argument} is not known until apply"
    return f"{argument} changes from {old} to {new}" if old and new else f"{argument} changes"


def cloud_changes(change: Resource, arguments: Iterable[str], index: Index) -> Iterator[CloudChange]:
    """Find which of the arguments behind an outage differ through no edit of the code."""
    drift = index.drift.get(change.address)
    for argument in arguments:
        now = change.before.get(argument)
        applied = drift.before.get(argument) if drift else now
        if gone := [index.vanished[key] for key in ids_in(change, argument) if key in index.vanished]:
            what = f"{gone[0].address} was deleted outside Terraform"
            yield CloudChange(what=what, fix=f"roll the change, or put {argument} in ignore_changes")
        elif drift and applied != now and applied == change.after.get(argument):
            is_certain = not _may_have_failed(argument, drift, index)
            yield evolve(_drifted(argument, change, drift), certain=is_certain)
        elif applied == now and _is_gone(argument, now):  # an earlier refresh forgot what was applied
            what = f"the {argument.partition('_')[0]} that the server was made from no longer exists"
            yield CloudChange(what=what, fix="check that the code is meant to name another", certain=False)
        elif argument == "image_id" and not _follows_image_pin(change):
            yield from _looked_up(change, drift, index)


def _is_gone(argument: str, value: object) -> bool:
    return (argument, value) in (("flavor_name", ""), ("flavor_id", ""), ("image_name", _IMAGE_GONE))


def _may_have_failed(argument: str, drift: Resource, index: Index) -> bool:
    """The provider records a resize or rebuild that failed as done, so the next refresh shows it undone.

    A renamed image differs in that it shows on every server that was made from it.
    """
    if _is_gone(argument, drift.after.get(argument)):
        return False
    if argument != "image_name":
        return argument in ("flavor_name", "flavor_id", "image_id")
    applied, now = drift.before, drift.after
    steady = _steady_images(index)
    other_ids = steady.get(applied.known_text(argument), set()) - {now.known_text("image_id")}
    return now.known_text(argument) in steady or bool(other_ids)


@lru_cache(maxsize=1)
def _steady_images(index: Index) -> dict[str, set[str]]:
    """The ids under each image name, among the servers on which that name has not drifted."""
    images = defaultdict(set)
    for server in index.of(SERVER):
        name, drift = server.before.known_text("image_name"), index.drift.get(server.address)
        if name and (not drift or drift.before.known_text("image_name") == name):
            images[name].add(server.before.known_text("image_id"))
    return images


def _drifted(argument: str, change: Resource, drift: Resource) -> CloudChange:
    applied, now = drift.before.get(argument), change.before.get(argument)
    old, new = (shown(argument, value, change, drift) for value in (applied, now))
    thing = " ".join(filter(None, ("the", argument.partition("_")[0], old)))
    keep = f"keep the servers as they are with ignore_changes on {argument}"
    if _is_gone(argument, now):
        what = f"{thing} was retired: deleted, made again under a new id, or hidden from this project"
        return CloudChange(what=what, fix=f"name its successor and roll that out, or {keep}")
    if argument == "image_name":
        what = f"{thing} was renamed, or the server does not run it" + (f": it shows as {new}" if new else "")
        return CloudChange(what=what, fix="use the image's new name, or its id, and nothing is rebuilt")
    what = f"{argument} is not what Terraform recorded" + (f": {new}, not {old}" if old and new else "")
    return CloudChange(what=what, fix=f"make the code say what the cloud has, or {keep}")


def _looked_up(change: Resource, drift: Resource | None, index: Index) -> Iterator[CloudChange]:
    """A plan does not record what a data source found last time, so only a renamed image proves a change."""
    for lookup in index.data_sources(IMAGE):
        if lookup.after.get("id") != change.after.get("image_id") or not change.after.get("image_id"):
            continue
        name = lookup.after.get("name")
        took_name = bool(
            drift and drift.before.get("image_name") == name != change.before.known_text("image_name")
        )
        ran = (drift or change).before.known_text("image_name")
        asks_for_another = "name" in (lookup.written or ()) and ran not in (name, "", _IMAGE_GONE)
        if took_name or (lookup.after.get("most_recent") and not asks_for_another):
            how = "finds another image under the same name" if took_name else "follows the newest image"
            yield CloudChange(what=f"{lookup.address} {how}", fix="pin the image by id", certain=took_name)
            return
