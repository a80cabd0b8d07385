"""The addresses that a deployment ends with."""

from collections.abc import Sequence

from hostspread.provider import Raw, offer_output, quote

from .member import MAIN, Member, Parts


def offer_addresses(parts: Parts, members: Sequence[Member]) -> None:
    """An instance's address and floating IP, or a pool's by member."""
    if not members:
        return
    scope, ports, link = parts.site.scope, parts.ports[MAIN], parts.links[MAIN]
    block = ports.resources[0].address
    floating = [batch.resources[0].address for batch in parts.floating_ips]
    if parts.single:
        offer_output(scope, "address", link.address_in(block))
        if floating:
            offer_output(scope, "floating_ip", f"{floating[0]}.address")
        return
    retired = [one.name for one in parts.founders if one not in members]
    condition = f" if !contains({quote(retired)}, name)" if retired else ""
    offer_output(
        scope, "addresses", f"{{for name, port in {block} : name => {link.address_in('port')}{condition}}}"
    )
    if floating:  # of a member's several, the first wins
        maps = (f"{{for name, ip in {one} : name => ip.address}}" for one in reversed(floating))
        offer_output(scope, "floating_ips", f"merge({', '.join(maps)})")


def address_in_stack(member: Member) -> Raw:
    """`member.address`, for a whole value in its own stack. It costs no call to Node."""
    parts = member._parts
    return Raw(f"${{{parts.links[MAIN].address_in(parts.ports[MAIN].address(member))}}}")
