"""Workers that prefer separate hosts, and still boot when there are too few."""

from attrs import frozen
from cdktf import TerraformOutput, Token

from hostspread import OpenStackStack, ServerGroup, ServerPool, tcp
from stacks.common import CommonSettings, foundation


@frozen(kw_only=True)
class Settings(CommonSettings):
    workers: int = 6


def build(stack: OpenStackStack, settings: Settings) -> None:
    workers = ServerPool(
        stack,
        "worker",
        **foundation(stack, settings),
        flavor=settings.flavor,
        count=settings.workers,
        zones=settings.zones,
        server_group=ServerGroup(stack, "spread", policy="soft-anti-affinity"),
    )
    for cidr in settings.ssh_from:
        workers.allow_from(cidr, tcp(22))

    TerraformOutput(
        stack,
        "worker_addresses",
        value=Token.as_any({name: one.address for name, one in workers.members.items()}),
    )
