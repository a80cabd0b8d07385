"""Kinds of traffic to allow."""

from collections.abc import Sequence
from typing import TypeAlias

from attrs import evolve, field, frozen

from hostspread.findings import InputError, input_error, suggest
from hostspread.model.limits import LAST_PORT, PROTOCOLS
from hostspread.provider.mistakes import without_tokens

Ports: TypeAlias = int | range | Sequence[int | range]


@frozen
class Traffic:
    """A protocol and its ports. Make one with `tcp`, `udp`, `protocol` or `all_traffic`."""

    protocol: str | None
    first_port: int | None = None
    last_port: int | None = None
    _others: tuple["Traffic", ...] = field(default=(), repr=False)
    """The further entries of a list of ports. Neutron needs a rule for each."""


def tcp(port: Ports, last: int | None = None) -> Traffic:
    """TCP: one port, a `range`, or a list such as `[80, 443]`. `last` can only be the port after `port`."""
    return _ports("tcp", port, last)


def udp(port: Ports, last: int | None = None) -> Traffic:
    """UDP: one port, a `range`, or a list such as `[53, 123]`. `last` can only be the port after `port`."""
    return _ports("udp", port, last)


def protocol(name: str | int) -> Traffic:
    """Everything of one IP protocol, by name or number, such as `"vrrp"`. `"icmp"` covers ICMPv6 too."""
    spelled = str(name).lower()
    if spelled not in PROTOCOLS and spelled not in map(str, range(1, 256)):
        fix = f"{suggest(name, PROTOCOLS)}, or a number from 1 to 255"
        raise _refusal("protocol", f"the unknown protocol {name!r}", fix)
    return Traffic(spelled)


def all_traffic() -> Traffic:
    """Every protocol and port."""
    return Traffic(None)


def _ports(name: str, ports: Ports, last: int | None) -> Traffic:
    if not isinstance(ports, list | tuple | range):
        span = _span(name, ports, ports if last is None else last)
        if isinstance(ports, int) and last is not None and last > ports + 1:
            raise input_error(
                f"{name}({ports}, {last})",
                f"this could mean two ports, or all {last - ports + 1:,} from one to the other",
                f"write {name}([{ports}, {last}]) for two, or {name}(range({ports}, {last + 1})) for all",
                rule="bad-argument",
            )
        return span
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
        fix = f"give whole numbers from 1 to {LAST_PORT}, the lower first, as in {name}(range(8000, 8100))"
        raise _refusal(name, given, fix)
    return Traffic(name, first, last)


def _refusal(name: str, given: str, fix: str) -> InputError:
    if (shown := without_tokens(given)) != given:
        fix = "give it in Python: a rule's address is made from it, before Terraform runs"
    return input_error(f"{name}()", f"cannot allow {shown}", fix, rule="bad-argument")
