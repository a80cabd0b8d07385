"""Kinds of traffic to allow."""

from attrs import frozen

from hostspread.findings import input_error, suggest

from .rules import PROTOCOLS


@frozen
class Traffic:
    """A protocol and a range of ports. Make one with `tcp`, `udp`, `protocol` or `all_traffic`."""

    protocol: str | None
    first_port: int | None = None
    last_port: int | None = None


def tcp(port: int, last: int | None = None) -> Traffic:
    """One TCP port, or the range from `port` to `last`."""
    return _ports("tcp", port, last)


def udp(port: int, last: int | None = None) -> Traffic:
    """One UDP port, or the range from `port` to `last`."""
    return _ports("udp", port, last)


def protocol(name: str | int) -> Traffic:
    """Everything of one IP protocol, by name or number, such as `"vrrp"`. `"icmp"` covers ICMPv6 too."""
    spelled = str(name).lower()
    if spelled not in PROTOCOLS and spelled not in map(str, range(1, 256)):
        fix = f"{suggest(name, PROTOCOLS)}, or a number from 1 to 255"
        raise input_error("protocol()", f"unknown protocol {name!r}", fix, rule="bad-argument")
    return Traffic(spelled)


def all_traffic() -> Traffic:
    """Every protocol and port."""
    return Traffic(None)


def _ports(name: str, first: int, last: int | None) -> Traffic:
    last = first if last is None else last
    if not all(type(port) is int for port in (first, last)) or not 1 <= first <= last <= 65535:
        given = f"port {first!r}" if first == last else f"ports {first!r} to {last!r}"
        fix = f"give whole numbers from 1 to 65535, the lower first, as in {name}(8000, 8080)"
        raise input_error(f"{name}()", f"cannot allow {given}", fix, rule="bad-argument")
    return Traffic(name, first, last)
