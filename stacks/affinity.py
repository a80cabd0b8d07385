"""Two pairs of servers with no zone: one pair shares a host, and the other never does."""

from attrs import evolve, frozen

from hostspread import OpenStackStack, ServerGroup, ServerPool
from stacks.common import CommonSettings, foundation


@frozen(kw_only=True)
class Settings(CommonSettings):
    servers_per_group: int = 2


def build(stack: OpenStackStack, settings: Settings) -> None:
    common = foundation(stack, evolve(settings, zones=()))
    common |= {"flavor": settings.flavor, "count": settings.servers_per_group}
    ServerPool(stack, "same-host", **common, server_group=ServerGroup(stack, "together", policy="affinity"))
    ServerPool(stack, "own-host", **common, server_group=ServerGroup(stack, "apart", policy="anti-affinity"))
