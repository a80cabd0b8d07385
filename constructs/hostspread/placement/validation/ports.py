"""What Neutron refuses of a port."""

import re
from collections.abc import Iterator

from hostspread.findings import Finding
from hostspread.model.limits import ADDRESS_PAIRS
from hostspread.placement.validation import arguments
from hostspread.placement.validation.apply import Apply
from hostspread.placement.validation.arguments import Refusals, Rules, in_blocks, matching
from hostspread.placement.validation.faults import fault, repeats
from hostspread.placement.validation.networks import needs_dns
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import BALANCER, PORT

_AUTOMATIC = "slaac", "dhcpv6-stateless"


def _mac_address(values: Attributes, key: str) -> Refusals:
    text = values.known_text(key)
    digits = re.sub("[-:.]", "", text.lower())
    if text and (not re.fullmatch("[0-9a-f]+", digits) or digits in ("0" * 12, "f" * 12)):
        yield f"Neutron refuses the MAC address {text!r}", "give one such as fa:16:3e:00:00:01"


def _pair_address(values: Attributes, key: str) -> Refusals:
    yield from arguments.a_cidr(values, key)
    if (cidr := arguments.as_cidr(values.known_text(key))) and cidr.is_multicast:
        yield f"an allowed address pair cannot be multicast, as {cidr} is", "remove it"


def _many_pairs(values: Attributes, key: str) -> Refusals:
    if len(values.known_blocks(key)) > ADDRESS_PAIRS:
        yield f"Neutron allows a port {ADDRESS_PAIRS} address pairs by default", "join them into ranges"


def _no_security_groups(values: Attributes, key: str) -> Refusals:
    if values.flag(key) is True and _has_items(values, "security_group_ids"):
        yield "the provider refuses `no_security_groups` with `security_group_ids`", "remove one"


def _has_items(values: Attributes, key: str) -> bool:
    return isinstance(items := values.get(key), list | dict) and bool(items)


RULES: dict[str, Rules] = {
    PORT: {
        **arguments.IN_NEUTRON,
        "mac_address": _mac_address,
        "fixed_ip": in_blocks(ip_address=arguments.an_address),
        "allowed_address_pairs": in_blocks(ip_address=_pair_address, mac_address=_mac_address),
        "extra_dhcp_option": in_blocks(ip_version=arguments.one_of("4", "6")),
        "no_security_groups": _no_security_groups,
    }
}
BY_DEFAULT: dict[str, Rules] = {PORT: {"allowed_address_pairs": _many_pairs, "dns_name": needs_dns}}
REWRITTEN: dict[str, Rules] = {
    PORT: {"mac_address": matching(r"[0-9a-f]{2}(:[0-9a-f]{2}){5}", "write it like fa:16:3e:00:00:01")}
}


def faults(apply: Apply) -> Iterator[Finding]:
    for port in apply.pending(PORT):
        yield from _port_security(apply, port)
        for block in port.after.known_blocks("fixed_ip"):
            if not (subnet := apply.managed(block, "subnet_id")):
                continue
            yield from _other_network(apply, port, "network_id", subnet)
            mode = subnet.after.known_text("ipv6_address_mode")
            if mode in _AUTOMATIC and block.known_text("ip_address") and not port.after.is_set("mac_address"):
                summary = f"on a subnet with {mode}, a port cannot choose its address"
                yield fault(port, summary, "remove `ip_address`, or use dhcpv6-stateful", "fixed_ip")
    for balancer in apply.new(BALANCER):
        if subnet := apply.managed(balancer.after, "vip_subnet_id"):
            yield from _other_network(apply, balancer, "vip_network_id", subnet)
    macs = (
        ((apply.identity(port.after, "network_id"), mac.lower()), port)
        for port in apply.index.made(PORT)
        if (mac := port.after.known_text("mac_address"))
    )
    yield from repeats(macs, "{other} has the same MAC address", "change one", "mac_address")


def _port_security(apply: Apply, port: Resource) -> Iterator[Finding]:
    """A port that does not say takes its network's setting."""
    key, values = "port_security_enabled", port.after
    wanted = [each for each in ("security_group_ids", "allowed_address_pairs") if _has_items(values, each)]
    if wanted:
        network = apply.network(values) if values.flag(key) is None else None
        if (network or port).after.flag(key) is False:
            summary = f"a port with no port security cannot have `{wanted[0]}`"
            yield fault(port, summary, f"remove it, or set {key} = true on the port", key)


def _other_network(apply: Apply, user: Resource, key: str, subnet: Resource) -> Iterator[Finding]:
    if (own := apply.network(subnet.after)) and apply.network(user.after, key) not in (own, None):
        yield fault(user, f"{subnet.address} is on another network", f"give {own.address}", key)
