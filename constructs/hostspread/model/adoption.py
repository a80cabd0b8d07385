"""What ties a program to resources that already run. It is stored in users' projects, as JSON."""

import json
from collections.abc import Mapping
from typing import Literal

from attrs import asdict, field, frozen

VERSION = 1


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


def as_json(adoptions: Mapping[str, Adoption]) -> str:
    """One resource on each line, so that one is easy to take out."""
    lines = (
        f"    {json.dumps(address)}: {json.dumps(asdict(each, filter=lambda _, value: bool(value)))}"
        for address, each in sorted(adoptions.items())
    )
    return f'{{\n  "version": {VERSION},\n  "resources": {{\n' + ",\n".join(lines) + "\n  }\n}\n"
