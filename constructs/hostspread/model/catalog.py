"""What a server is made from: its flavor, its image and its volumes."""

import re
from collections.abc import Mapping, Sequence
from typing import Protocol, TypeVar

from attrs import field, frozen

from hostspread.model.unknown import Unknown


class _Listed(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def id(self) -> str | None: ...


Named = TypeVar("Named", bound=_Listed)


@frozen(kw_only=True)
class Flavor:
    name: str
    id: str | None = None
    vcpus: int
    ram_mb: int
    disk_gb: int = 0
    ephemeral_gb: int = 0
    swap_mb: int = 0
    extra_specs: Mapping[str, str] = field(factory=dict, hash=False)


@frozen(kw_only=True)
class Image:
    name: str
    id: str | None = None
    min_ram: int = 0
    min_disk: int = 0
    properties: Mapping[str, str] = field(factory=dict, hash=False)
    root_volume_gb: int | None = None
    """Set on the snapshot of a server that booted from a volume. Its servers boot from volumes too."""
    created_at: str | None = None
    """As Glance writes it. It tells which of several images of one name is the newest."""


@frozen(kw_only=True)
class Lookup:
    """Something that must already exist in the cloud, by name or id."""

    name: str | None = None
    id: str | None = None
    seen: Flavor | Image | None = None
    """What a data source read of it while planning."""
    picks_one: bool = False
    """Whether several of that name will do. The provider otherwise stops at a name that is not unique."""
    like: tuple[tuple[str, str], ...] = ()
    """In place of a name: sizes such as `vcpus` and `min_ram_mb`, or a `pattern` for the name."""

    def __str__(self) -> str:
        return self.name or self.id or ", ".join(f"{key} {value}" for key, value in self.like)

    def matches(self, among: Sequence[Named] | None) -> list[Named]:
        if self.like:
            return [each for each in among or () if all(_meets(each, *one) for one in self.like)]
        by_id = [each for each in among or () if self.id and each.id == self.id]
        return by_id or [each for each in among or () if each.name == self.name]


def _meets(thing: _Listed, key: str, wanted: str) -> bool:
    try:
        if key == "pattern":
            return bool(re.search(wanted, thing.name))
        size: int = getattr(thing, key.removeprefix("min_"))
        return size >= int(wanted) if key.startswith("min_") else size == int(wanted)
    except (re.error, ValueError):
        return False


@frozen(kw_only=True)
class Volume:
    address: str
    zone: str | Unknown | None = None
    """None leaves the choice to Cinder, which puts every such volume in its one default zone."""
    follows_server: bool = False
    """Whether it goes to its server's zone, where Cinder has one of that name."""
    size_gb: int | Unknown | None = None
    type: str | Unknown | None = None
    image: Image | Lookup | Unknown | None = None
    made_by_nova: bool = False
