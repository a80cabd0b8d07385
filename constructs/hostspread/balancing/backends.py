"""What lies behind a listener: Octavia's pool, its monitor and members, and the servers' security rules."""

from collections.abc import Sequence

from hostspread.compute.member import MAIN
from hostspread.compute.pool import ServerPool
from hostspread.network.link import Link
from hostspread.provider import Fleet, Resource

from .listener import Listener

_ANYWHERE = {4: "0.0.0.0/0", 6: "::/0"}


def declare_backends(
    listener: Resource,
    wanted: Listener,
    pool: ServerPool,
    front: Link,
    *,
    part: str,
    name: str,
    clients: Sequence[str] | None,
    security_rules: bool,
) -> None:
    """`clients` says who may connect, where members see their addresses, as with OVN. Empty is anyone."""
    site = listener.site
    back = pool._parts.links[MAIN] if pool._parts.links[MAIN].cidr_text else front
    secured = pool._ports[MAIN].secured and security_rules
    if clients is not None and front.cidr and back.cidr and front.cidr.version != back.cidr.version:
        raise site.refusal(
            f"its provider cannot pass IPv{front.cidr.version} traffic to IPv{back.cidr.version} members",
            "give it a subnet of the pool's IP version",
        )
    if clients and not secured:
        raise site.refusal(
            "its provider leaves allowed_cidrs to the pool's security rules, and none are made",
            "drop secured=False from the pool, or security_rules=False",
        )
    arguments = wanted.pool | {"name": name, "listener_id": listener.raw("id")}
    pool_id = Resource(site.scope, "lb_pool_v2", arguments, part=part).raw("id")
    if wanted.monitor:
        Resource(site.scope, "lb_monitor_v2", wanted.monitor | {"name": name, "pool_id": pool_id}, part=part)
    common = wanted.member | {"pool_id": pool_id, "subnet_id": back.subnet_id}
    rows = {
        key: common | {"name": one.server_name, "address": one.address} for key, one in pool.members.items()
    }
    if rows:
        Fleet(site.scope, "lb_member_v2", rows, part=part)

    if secured and back.cidr_text:
        # Octavia reaches members from addresses of its own on their subnet, which no tenant's group holds.
        own = back.cidr_text()
        anyone = [_ANYWHERE[back.cidr.version]] if back.cidr else list(_ANYWHERE.values())
        for source in [own] if clients is None else clients or anyone:
            pool.allow_from(source, wanted.traffic)
        if wanted.probes:
            pool.allow_from(own, wanted.probes)
