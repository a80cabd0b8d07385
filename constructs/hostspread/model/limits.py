"""What OpenStack refuses on any cloud. The constructs and `check` both ask here, so they agree.

Each `…_refusal` function gives None for a value that is accepted.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from itertools import pairwise
from typing import NamedTuple

Cidr = IPv4Network | IPv6Network
Address = IPv4Address | IPv6Address
AddressRange = tuple[Address, Address]
"""The first and the last address."""

NAME_LENGTH = 255
USER_DATA_BYTES = 65535 // 4 * 3  # Nova counts it after base64
TAGS, TAG_LENGTH = 50, 60
METADATA_LENGTH = 255
LAST_PORT = 65535
USUAL_MTU = 1450
"""The most that a tunnel leaves of Ethernet's 1,500 bytes."""
ADDRESS_PAIRS, NAME_SERVERS = 10, 5
"""The most of a port and of a subnet, unless the operator allows more."""
DHCP_ADDRESSES = 1
"""What Neutron takes of a subnet with DHCP: one for each DHCP agent, usually one, or for OVN's metadata."""

# IANA's numbers for the protocols that Neutron knows by name.
PROTOCOLS = {
    "ah": 51, "dccp": 33, "egp": 8, "esp": 50, "gre": 47, "icmp": 1, "igmp": 2, "ipip": 4,
    "ipv6-encap": 41, "ipv6-frag": 44, "ipv6-icmp": 58, "ipv6-nonxt": 59, "ipv6-opts": 60, "ipv6-route": 43,
    "ospf": 89, "pgm": 113, "rsvp": 46, "sctp": 132, "tcp": 6, "udp": 17, "udplite": 136, "vrrp": 112,
}  # fmt: skip
WITH_PORTS = ("tcp", "udp", "sctp", "dccp", "udplite")

UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
UUID_IN_TERRAFORM = "^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}$"
_METADATA_KEY = re.compile(r"[A-Za-z0-9_:. -]+")


class Refusal(NamedTuple):
    summary: str
    fix: str


def length_refusal(what: str, text: str) -> Refusal | None:
    if len(text) <= NAME_LENGTH:
        return None
    return Refusal(f"{what} has {len(text)} characters, and OpenStack allows {NAME_LENGTH}", "shorten it")


def neutron_name_refusal(name: str) -> Refusal | None:
    if name != name.strip():
        return Refusal(f"name {name!r} has a space at one end, which OpenStack refuses", "remove it")
    return None


def nova_name_refusal(name: str) -> Refusal | None:
    if any(unicodedata.category(each) in ("Cc", "Cf", "Cs", "Zl", "Zp") for each in name):
        return Refusal(f"name {name!r} has a control character, which OpenStack refuses", "remove it")
    return neutron_name_refusal(name)


def security_group_name_refusal(name: str) -> Refusal | None:
    if name.lower() == "default":
        return Refusal("every project has a security group called `default` already", "choose another name")
    return None


def volume_metadata_refusal(key: str, value: str) -> Refusal | None:
    if not _METADATA_KEY.fullmatch(key.replace("/", "_")):
        return Refusal(
            f"Cinder refuses the metadata key {key!r}", "use only A-Z, a-z, 0-9, space and - _ : . /"
        )
    return length_refusal("a metadata key", key) or length_refusal(f"metadata {key!r}", value)


def user_data_refusal(size: int) -> Refusal | None:
    if size <= USER_DATA_BYTES:
        return None
    return Refusal(
        f"user_data has {size:,} bytes, and Nova allows {USER_DATA_BYTES:,} (65,535 after base64)",
        "compress it with gzip, which cloud-init unpacks, or fetch large files at boot",
    )


def metadata_refusal(key: str, value: str) -> Refusal | None:
    """For one item of a server's metadata."""
    if not _METADATA_KEY.fullmatch(key):
        return Refusal(f"Nova refuses the metadata key {key!r}", "use only A-Z, a-z, 0-9, space and - _ : .")
    if len(key) > METADATA_LENGTH:
        summary = f"a metadata key has {len(key)} characters, and Nova allows {METADATA_LENGTH}"
        return Refusal(summary, "shorten it")
    if len(value) > METADATA_LENGTH:
        summary = f"metadata {key!r} has {len(value)} characters, and Nova allows {METADATA_LENGTH}"
        return Refusal(summary, "shorten it, or move it to user_data")
    return None


def tags_refusal(tags: Sequence[str]) -> Refusal | None:
    """For a server's tags."""
    if len(tags) > TAGS:
        return Refusal(f"there are {len(tags)} tags, and Nova allows {TAGS}", "move some to metadata")
    for tag in tags:
        if "," in tag or "/" in tag:
            return Refusal(f"Nova refuses the tag {tag!r}", "remove ',' and '/', or move it to metadata")
        if not 0 < len(tag) <= TAG_LENGTH:
            summary = f"a tag has {len(tag)} characters, and Nova allows 1 to {TAG_LENGTH}"
            return Refusal(summary, "change it, or move it to metadata")
    return None


def port_range_refusal(first: int, last: int) -> Refusal | None:
    """For a security group's rule whose protocol has ports."""
    if 0 < first <= last <= LAST_PORT:
        return None
    return Refusal(f"{first} to {last} is not a range of ports", f"give 1 to {LAST_PORT}, the lower first")


def ethertype_refusal(ethertype: str, prefix: str) -> Refusal | None:
    """For a security group's rule and its remote range."""
    own = "IPv6" if ":" in prefix else "IPv4"
    if own == ethertype:
        return None
    return Refusal(f"{prefix} is not an {ethertype} range", f"use `ethertype: {own}`, or change the range")


def host_range(cidr: Cidr) -> AddressRange:
    """The addresses that Neutron lets a port have."""
    if cidr.num_addresses <= 2:
        return cidr[0], cidr[-1]
    return cidr[1], cidr[-2 if cidr.version == 4 else -1]


def host_address_refusal(what: str, address: Address, cidr: Cidr) -> Refusal | None:
    first, last = host_range(cidr)
    if address in cidr and int(first) <= int(address) <= int(last):
        return None
    return Refusal(f"{what} {address} is not a host address of {cidr}", f"use one from {first} to {last}")


def dhcp_refusal(cidr: Cidr) -> Refusal | None:
    if cidr.is_multicast or cidr.is_loopback or cidr[0].is_unspecified:
        return Refusal(f"Neutron cannot serve DHCP on {cidr}", "use a private range, such as 10.0.0.0/24")
    if cidr.max_prefixlen - cidr.prefixlen < 2:
        return Refusal(f"Neutron cannot serve DHCP on {cidr}", "use a range such as a /24, or a /64 for IPv6")
    return None


def ipv6_mode_refusal(cidr: Cidr, mode: str) -> Refusal | None:
    if cidr.version == 6 and (mode == "dhcpv6-stateful" or cidr.prefixlen == 64):
        return None
    return Refusal(f"ipv6_mode {mode!r} does not suit {cidr}", "use an IPv6 /64, or leave it out")


def allocation_pools_refusal(pools: Iterable[AddressRange], gateway: Address | None) -> Refusal | None:
    spans = [(int(gateway), int(gateway), f"the gateway, {gateway}")] if gateway else []
    for first, last in pools:
        if int(first) > int(last):
            return Refusal(f"allocation pool {first} to {last} runs backwards", "swap its two ends")
        spans.append((int(first), int(last), f"allocation pool {first} to {last}"))
    for (_, end, one), (start, _, other) in pairwise(sorted(spans)):
        if start <= end:
            return Refusal(f"{one} overlaps {other}", "keep pools apart from each other and the gateway")
    return None


def default_gateway(cidr: Cidr) -> Address:
    return cidr[1] if cidr.version == 4 and cidr.num_addresses > 1 else cidr[0]


def in_pools(address: Address, cidr: Cidr, pools: Sequence[AddressRange]) -> bool:
    """Whether Neutron may give this address to a port that asks for none. No pools means the whole range."""
    return any(int(first) <= int(address) <= int(last) for first, last in pools or [host_range(cidr)])


def free_addresses(cidr: Cidr, pools: Sequence[AddressRange] = (), taken: Iterable[Address] = ()) -> int:
    """How many Neutron can give to ports that ask for none, its own ports for DHCP among them.

    `taken` holds the gateway and the fixed addresses.
    """
    size = sum(int(last) - int(first) + 1 for first, last in pools or [host_range(cidr)])
    return size - sum(in_pools(address, cidr, pools) for address in set(taken))
