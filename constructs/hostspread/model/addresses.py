"""The parts of a Terraform address, and the rules by which the constructs and `import` both make one.

Addresses are stored in users' states, so what these rules give must never change.
"""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

Shape = Literal["single", "together", "apart"]
"""An instance's own resource, one `for_each` for a pool, or a resource for each of its members."""
ROOT = "root"
"""The part that ends the address of a boot volume."""

KEY = re.compile(r'\[(?:\d{1,9}|"(?:[^"\\]|\\.)*")\]')
"""What `count` or `for_each` adds to the name of a resource or module."""

_DEPOSED = re.compile(r" \(deposed \w+\)$")


def written_key(index: str | int | None) -> str:
    """What ends the address of the instance with this `count.index` or `each.key`, if it has one."""
    return "" if index is None else f"[{json.dumps(index, ensure_ascii=False)}]"


@lru_cache(maxsize=4096)
def without_keys(address: str) -> str:
    """`module.db[0].server.a["x"]` is an instance of the block `module.db.server.a`."""
    return KEY.sub("", address)


def without_last_key(address: str) -> str | None:
    """None if it has no key."""
    keys = list(KEY.finditer(address := _DEPOSED.sub("", address)))
    return address[: keys[-1].start()] + address[keys[-1].end() :] if keys else None


def with_parents(name: str) -> list[str]:
    """An address with each module and block that it lies in. Any other name stands alone."""
    is_address = name.startswith(("module.", "openstack_"))
    return [name, *(name[: end.start()] for end in re.finditer(r"[.[]", name) if is_address)]


def label_for(text: str) -> str:
    """The nearest Terraform identifier. Letters of any script are kept."""
    letters = unicodedata.normalize("NFC", text)
    kept = re.sub(r"[^A-Za-z0-9_-]", lambda sign: sign[0] if sign[0].isidentifier() else "_", letters)
    return kept if kept[:1].isidentifier() else f"_{kept}"


def label_of(path: Sequence[str], part: str = "") -> str:
    """Terraform's name for a part of the construct that has these ids."""
    return label_for("-".join(filter(None, ["_".join(path), part])))


class Shapes(NamedTuple):
    lasting: Shape
    """Of what outlives a server: ports, floating IPs and data volumes."""
    replaceable: Shape
    """Of servers, and what goes with them: boot volumes and attachments."""


def shapes_for(*, single: bool, separate: bool, grouped: bool, has_volumes: bool) -> Shapes:
    """`-target` pulls in whole resources, so whatever is replaced with a server must stand alone."""
    if single:
        return Shapes("single", "single")
    return Shapes("together", "apart" if separate or grouped or has_volumes else "together")


def member_name(pool_id: str, number: int) -> str:
    """Also its key under `for_each`."""
    return f"{pool_id}-{number}"


def member_part(shape: Shape, number: int, part: str = "") -> str:
    """What ends the label of the resource that holds this member's part."""
    return "-".join(filter(None, [str(number), part])) if shape == "apart" else part


def listener_part(protocol: str, port: int) -> str:
    """What ends the labels of a load balancer's listeners, but for the first one's."""
    return f"udp-{port}" if protocol == "UDP" else str(port)
