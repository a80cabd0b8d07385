"""What `declared` gives."""

from collections.abc import Mapping

from attrs import frozen

from hostspread.model.group import Policy
from hostspread.model.intent import Quorum

UNKNOWN = "(known after apply)"


@frozen(kw_only=True)
class DeclaredVolume:
    """A volume."""

    address: str
    name: str | None
    size_gb: int | None
    type: str | None
    zone: str | None
    """`None` where the program names no storage zone."""


@frozen(kw_only=True)
class DeclaredServer:
    """A server. Other resources go by their names in the cloud, or by id where the program gives that."""

    address: str
    name: str
    zone: str | None
    flavor: str | None
    image: str | None
    pool: str | None
    quorum: Quorum | None
    group: str | None
    policy: Policy | None
    security_groups: tuple[str, ...]
    root_volume: DeclaredVolume | None
    data_volumes: tuple[DeclaredVolume, ...]
    user_data: str | None
    metadata: Mapping[str, str]
    """Without the `hostspread:` keys."""
    tags: tuple[str, ...]


@frozen(kw_only=True)
class DeclaredRule:
    """A security rule. One for another construct is there twice, for IPv4 and for IPv6."""

    address: str
    group: str | None
    """The name of the security group that has it."""
    direction: str | None
    ethertype: str | None
    protocol: str | None
    """`None` for all."""
    ports: range | None
    """From 1 to 65535 if it names none. `None` if only Terraform will know them."""
    peer: str | None
    """A CIDR, the name of a security group, or `None` for anywhere."""


@frozen(kw_only=True)
class DeclaredStack:
    """A stack's parts, in the order of their addresses."""

    name: str
    servers: tuple[DeclaredServer, ...]
    volumes: tuple[DeclaredVolume, ...]
    rules: tuple[DeclaredRule, ...]
