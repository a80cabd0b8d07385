"""What a data source of a flavor or an image searches for."""

from hostspread.model.catalog import Lookup
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.resource_types import FLAVOR, IMAGE

_CRITERIA = {
    FLAVOR: {
        "vcpus": "vcpus",
        "ram": "ram_mb",
        "disk": "disk_gb",
        "min_ram": "min_ram_mb",
        "min_disk": "min_disk_gb",
    },
    IMAGE: {"name_regex": "pattern"},
}


def searched_for(kind: str, values: Attributes) -> Lookup | None:
    """None if it searches by what an inventory does not hold, such as an image's tags."""
    id, name = values.known_text("id") or values.known_text("flavor_id"), values.known_text("name")
    picks_one = values.flag("most_recent") is True
    if id or name:
        return Lookup(id=id or None, name=name or None, picks_one=picks_one)
    criteria = ((ours, values.known_text(theirs)) for theirs, ours in _CRITERIA.get(kind, {}).items())
    like = tuple((key, value) for key, value in criteria if value not in ("", "0"))
    return Lookup(like=like, picks_one=picks_one) if like else None
