"""Reads addresses and CIDRs. A token passes unread."""

from ipaddress import ip_address, ip_interface

from hostspread.model.limits import Address, Cidr, host_address_refusal
from hostspread.provider import Site, checks, is_token


def read_cidr(site: Site, what: str, text: str) -> Cidr | None:
    if is_token(checks.text(site, what, text)):
        return None
    try:
        interface = ip_interface(text)
    except ValueError:
        raise site.refusal(
            f"{what} {text!r} is not a CIDR", 'write an address and a prefix length, such as "10.0.0.0/24"'
        ) from None
    if "/" not in text:
        raise site.refusal(
            f"{what} {text!r} has no prefix length", f'for that one address, write "{interface}"'
        )
    if interface.ip != interface.network.network_address:
        raise site.refusal(
            f"{what} {text!r} has bits set beyond its prefix",
            f'write "{interface.network}" for the range, or "{ip_interface(interface.ip)}" for one host',
        )
    return interface.network


def read_address(site: Site, what: str, text: str, *, within: Cidr | None = None) -> Address | None:
    if is_token(checks.text(site, what, text)):
        return None
    try:
        address = ip_address(text)
    except ValueError:
        raise site.refusal(
            f"{what} {text!r} is not an IP address", 'write one address with no prefix, such as "10.0.0.10"'
        ) from None
    if within and (refused := host_address_refusal(what, address, within)):
        raise site.refusal(*refused)
    return address


def is_ipv6(code: str) -> str:
    """Terraform's test of an address or CIDR that only it will know."""
    return f'can(regex(":", {code}))'
