"""Kinds of traffic to allow."""

from collections.abc import Sequence
from typing import TypeAlias

from attrs import evolve, field, frozen

from hostspread.findings import InputError, input_error, suggest
from hostspread.model.limits import LAST_PORT, PROTOCOLS

Ports: TypeAlias = int | range | Sequence[int | range]

# Ports that usually stand for one service each, and so seldom start a long range.
_SERVICES = {
    1433, 2049, 2222, 2379, 2380, 3000, 3306, 3389, 4567, 5432, 5671, 5672, 6379, 6432, 6443, 8008, 8080,
    8443, 9090, 9092, 9100, 9200, 9300, 10250, 11211, 15672, 16379, 26379, 27017,
}  # fmt: skip


@frozen
class Traffic:
    """A protocol and its ports. Make one with `tcp`, `udp`, `protocol` or `all_traffic`."""

    protocol: str | None
    first_port: int | None = None
    last_port: int | None = None
    _others: tuple["Traffic", ...] = field(default=(), repr=False)
    """The further entries of a list of ports. Neutron needs a rule for each."""
    _looks_like_list: bool = field(default=False, eq=False, repr=False)


def tcp(port: Ports, last: int | None = None) -> Traffic:
    """TCP: one port, the range from `port` to `last`, or a list such as `[80, 443, range(8000, 8100)]`."""
    return _ports("tcp", port, last)


def udp(port: Ports, last: int | None = None) -> Traffic:
    """UDP: one port, the range from `port` to `last`, or a list such as `[53, range(5000, 5100)]`."""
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


def _ports(name: str, ports: Ports, last: int | None) -> Traffic:
    if not isinstance(ports, list | tuple | range):
        span = _span(name, ports, ports if last is None else last)
        return evolve(span, looks_like_list=_looks_like_list(span.first_port or 0, span.last_port or 0))
    if last is not None or not ports:
        given = f"ports {ports!r}" + ("" if last is None else f" to {last!r}")
        raise _refusal(name, given, f"give one list that is not empty, as in {name}([80, 443])")
    first, *others = (
        _span(name, one.start, one.stop - 1)
        if isinstance(one, range) and one.step == 1
        else _span(name, one, one)
        for one in ([ports] if isinstance(ports, range) else ports)
    )
    return evolve(first, others=tuple(others))


def _span(name: str, first: object, last: object) -> Traffic:
    if type(first) is not int or type(last) is not int or not 1 <= first <= last <= LAST_PORT:
        given = f"port {first!r}" if first == last else f"ports {first!r} to {last!r}"
        fix = f"give whole numbers from 1 to {LAST_PORT}, the lower first, as in {name}(8000, 8080)"
        raise _refusal(name, given, fix)
    return Traffic(name, first, last)


def _looks_like_list(first: int, last: int) -> bool:
    """Whether a range starts at a service's port, and runs on to another or to no usual end."""
    starts, ends = (1 < port < 1023 or port in _SERVICES for port in (first, last))
    usual_end = last in (1023, 1024, 32767, LAST_PORT) or last % 100 == 99
    return starts and not usual_end and last - first > (10 if ends else 100)


def _refusal(name: str, given: str, fix: str) -> InputError:
    return input_error(f"{name}()", f"cannot allow {given}", fix, rule="bad-argument")
