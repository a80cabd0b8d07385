"""Database replicas on separate hosts in separate zones, reached through a bastion."""

from attrs import frozen
from cdktf import TerraformOutput, Token

from hostspread import Instance, OpenStackStack, ServerGroup, ServerPool, tcp
from stacks.common import CommonSettings, foundation


@frozen(kw_only=True)
class Settings(CommonSettings):
    replicas: int = 3
    replica_flavor: str | None = None
    data_gb: int = 10
    port: int = 5432


def build(stack: OpenStackStack, settings: Settings) -> None:
    common = foundation(stack, settings)
    bastion = Instance(
        stack,
        "bastion",
        **common,
        flavor=settings.flavor,
        zone=settings.first_zone,
        floating_ip=settings.floating_ip,
    )
    db = ServerPool(
        stack,
        "db",
        **common,
        flavor=settings.replica_flavor or settings.flavor,
        count=settings.replicas,
        zones=settings.zones,
        server_group=ServerGroup(stack, "apart", policy="anti-affinity"),
        quorum=True,
        data_volumes={"data": settings.volume(settings.data_gb)},
    )
    for cidr in settings.ssh_from:
        bastion.allow_from(cidr, tcp(22))
    db.allow_from(bastion, tcp(22))
    db.allow_from(bastion, tcp(settings.port))
    db.allow_from(db, tcp(settings.port))

    TerraformOutput(
        stack, "bastion_address", value=bastion.floating_ip if settings.floating_ip else bastion.address
    )
    TerraformOutput(
        stack,
        "replica_addresses",
        value=Token.as_any({name: one.address for name, one in db.members.items()}),
    )
