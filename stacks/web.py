"""A load balancer, web servers on separate hosts, and a database quorum that only they can reach."""

from attrs import frozen
from cdktf import TerraformOutput

from hostspread import LoadBalancer, OpenStackStack, ServerGroup, ServerPool, tcp
from stacks.common import CommonSettings, foundation


@frozen(kw_only=True)
class Settings(CommonSettings):
    web_servers: int = 3
    web_port: int = 8080
    replicas: int = 3
    replica_flavor: str | None = None
    data_gb: int = 10
    database_port: int = 5432


def build(stack: OpenStackStack, settings: Settings) -> None:
    common = foundation(stack, settings)
    common |= {"zones": settings.zones}
    db = ServerPool(
        stack,
        "db",
        **common,
        flavor=settings.replica_flavor or settings.flavor,
        count=settings.replicas,
        server_group=ServerGroup(stack, "db-apart", policy="anti-affinity"),
        quorum=True,
        data_volumes={"data": settings.volume(settings.data_gb)},
    )
    web = ServerPool(
        stack,
        "web",
        **common,
        flavor=settings.flavor,
        count=settings.web_servers,
        server_group=ServerGroup(stack, "web-apart", policy="anti-affinity"),
    )
    front = LoadBalancer(
        stack, "front", pool=web, port=80, member_port=settings.web_port, floating_ip=settings.floating_ip
    )
    db.allow_from(web, tcp(settings.database_port))
    db.allow_from(db, tcp(settings.database_port))

    TerraformOutput(stack, "address", value=front.floating_ip if settings.floating_ip else front.address)
