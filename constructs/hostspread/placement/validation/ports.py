"""What Neutron refuses of a port."""

import re
from collections.abc import Iterator

from hostspread.model import limits
from hostspread.model.limits import Refusal
from hostspread.placement.validation.arguments import (
    TAGGED,
    Fault,
    Rules,
    a_cidr,
    a_name,
    an_address,
    as_cidr,
    in_blocks,
    matching,
    of_text,
    one_of,
    pending,
    repeats,
)
from hostspread.placement.validation.layout import Layout
from hostspread.placement.validation.networks import needs_dns
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import BALANCER, NETWORK, PORT, SUBNET

_AUTOMATIC = "slaac", "dhcpv6-stateless"


def _mac_address(text: str) -> Refusal | None:
    digits = re.sub("[-:.]", "", text.lower())
    if re.fullmatch("[0-9a-f]+", digits) and digits not in ("0" * 12, "f" * 12):
        return None
    return Refusal(f"Neutron refuses the MAC address {text!r}", "give one such as fa:16:3e:00:00:01")


def _pair_address(values: Attributes, key: str) -> Refusal | None:
    if (cidr := as_cidr(values.known_text(key))) and cidr.is_multicast:
        return Refusal(f"an allowed address pair cannot be multicast, as {cidr} is", "remove it")
    return a_cidr(values, key)


def _many_pairs(values: Attributes, key: str) -> Refusal | None:
    if len(values.known_blocks(key)) > limits.ADDRESS_PAIRS:
        summary = f"Neutron allows a port {limits.ADDRESS_PAIRS} address pairs by default"
        return Refusal(summary, "join them into ranges")
    return None


def _no_security_groups(values: Attributes, key: str) -> Refusal | None:
    if values.flag(key) is True and _has_items(values, "security_group_ids"):
        return Refusal("the provider refuses `no_security_groups` with `security_group_ids`", "remove one")
    return None


def _has_items(values: Attributes, key: str) -> bool:
    return isinstance(items := values.get(key), list | dict) and bool(items)


RULES: dict[str, Rules] = {
    PORT: {
        **TAGGED,
        "name": a_name(limits.neutron_name_refusal),
        "mac_address": of_text(_mac_address),
        "fixed_ip": in_blocks(ip_address=an_address),
        "allowed_address_pairs": in_blocks(ip_address=_pair_address, mac_address=of_text(_mac_address)),
        "extra_dhcp_option": in_blocks(ip_version=one_of("4", "6")),
        "no_security_groups": _no_security_groups,
    }
}
BY_DEFAULT: dict[str, Rules] = {PORT: {"allowed_address_pairs": _many_pairs, "dns_name": needs_dns}}
REWRITTEN: dict[str, Rules] = {
    PORT: {"mac_address": matching(r"[0-9a-f]{2}(:[0-9a-f]{2}){5}", "write it like fa:16:3e:00:00:01")}
}


def faults(layout: Layout) -> Iterator[Fault]:
    index = layout.index
    for port in pending(index, PORT):
        yield from _port_security(port, layout)
        for block in port.after.known_blocks("fixed_ip"):
            subnet = layout.find(block.text("subnet_id"), SUBNET)
            yield from _on_subnet(port, "network_id", subnet, layout)
            mode = subnet.after.known_text("ipv6_address_mode") if subnet else ""
            if mode in _AUTOMATIC and block.known_text("ip_address") and not port.after.is_set("mac_address"):
                fix = "remove `ip_address`, or use dhcpv6-stateful"
                yield Fault(
                    port,
                    "fixed_ip",
                    Refusal(f"on a subnet with {mode}, a port cannot choose its address", fix),
                )
    for balancer in index.made(BALANCER, only_new=True):
        subnet = layout.find(balancer.after.text("vip_subnet_id"), SUBNET)
        yield from _on_subnet(balancer, "vip_network_id", subnet, layout)
    macs = (
        ((index.identity(each.after.text("network_id"), NETWORK), mac), each)
        for each in index.made(PORT)
        if (mac := each.after.known_text("mac_address").lower())
    )
    for port, other in repeats(macs):
        yield Fault(port, "mac_address", Refusal(f"{other.address} has the same MAC address", "change one"))


def _port_security(port: Resource, layout: Layout) -> Iterator[Fault]:
    """A port that does not say takes its network's setting."""
    key, values = "port_security_enabled", port.after
    wanted = [each for each in ("security_group_ids", "allowed_address_pairs") if _has_items(values, each)]
    if not wanted:
        return
    network = layout.network(values.text("network_id")) if values.flag(key) is None else None
    if (network or port).after.flag(key) is False:
        summary = f"a port with no port security cannot have `{wanted[0]}`"
        yield Fault(port, key, Refusal(summary, f"remove it, or set {key} = true on the port"))


def _on_subnet(user: Resource, key: str, subnet: Resource | None, layout: Layout) -> Iterator[Fault]:
    own = subnet and layout.network(subnet.after.text("network_id"))
    if subnet and own and layout.network(user.after.text(key)) not in (own, None):
        yield Fault(user, key, Refusal(f"{subnet.address} is on another network", f"give {own.address}"))
