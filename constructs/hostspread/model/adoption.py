"""What ties a program to resources that already run. It is stored in users' projects, as JSON."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Final, Literal

from attrs import asdict, field, frozen

VERSION: Final = 1


@frozen(kw_only=True)
class Adoption:
    id: str
    """As `terraform import` takes it."""
    ignore: tuple[str, ...] = ()
    """The arguments in which the cloud keeps what the program does not say."""
    while_server: str | None = None
    while_port: str | None = None
    """It is imported only while this server, or this port, exists. Left out, while any adopted port or
    subnet does.
    """
    subnet: str | None = None
    """The id of a port's subnet, to notice an edit to it."""
    only_if: Mapping[str, str] = field(factory=dict)
    """The `ignore` holds only while these arguments have these values in the program."""


@frozen(kw_only=True)
class AdoptionFile:
    version: Literal[1]
    resources: Mapping[str, Adoption]
    """By Terraform address."""
    project: str | None = None
    region: str | None = None
    """The id of the project, and the region, where they run. Files of earlier releases do not say."""


def ignoring_metadata(key: str) -> str:
    """The entry of `ignore` that lets a server keep one item of metadata."""
    return f"metadata[{json.dumps(key)}]"


def ignored_metadata(ignore: Iterable[str]) -> list[str]:
    return [found[1] for entry in ignore if (found := re.fullmatch(r'metadata\["(.*)"\]', entry))]


def as_json(file: AdoptionFile) -> str:
    """One resource on each line, so that one is easy to take out."""
    lines = (
        f"    {json.dumps(address)}: {json.dumps(asdict(each, filter=lambda _, value: bool(value)))}"
        for address, each in sorted(file.resources.items())
    )
    head = {"version": file.version, "project": file.project, "region": file.region}
    opening = "".join(f'  "{key}": {json.dumps(value)},\n' for key, value in head.items() if value)
    return "{\n" + opening + '  "resources": {\n' + ",\n".join(lines) + "\n  }\n}\n"
