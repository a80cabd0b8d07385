"""A PostgreSQL cluster with a virtual IP for its primary, behind an HTTPS web tier."""

from attrs import evolve, frozen
from cdktf import TerraformOutput

from hostspread import DnsRecord, LoadBalancer, OpenStackStack, ServerGroup, ServerPool, VirtualIP, tcp
from stacks.common import CommonSettings, foundation


@frozen(kw_only=True)
class Settings(CommonSettings):
    web_servers: int = 2
    replicas: int = 3
    data_gb: int = 10
    certificate: str | None = None
    dns_zone: str | None = None


def build(stack: OpenStackStack, settings: Settings) -> None:
    common = foundation(stack, settings)
    common.update(flavor=settings.flavor, zones=settings.zones)
    primary = VirtualIP(stack, "primary", subnet=common["subnet"])
    db = ServerPool(
        stack,
        "db",
        **common,
        count=settings.replicas,
        quorum=True,
        server_group=ServerGroup(stack, "db-apart", policy="anti-affinity"),
        virtual_ips=[primary],
        data_volumes={"data": evolve(settings.volume(settings.data_gb), attach_at_boot=True)},
    )
    web_apart = ServerGroup(stack, "web-apart", policy="anti-affinity")
    web = ServerPool(stack, "web", **common, count=settings.web_servers, server_group=web_apart)
    db.allow_from(web, tcp(5432))
    db.allow_from(db, tcp([5432, 8008, 2379, 2380]))  # replication, Patroni and its etcd

    front = LoadBalancer(
        stack,
        "front",
        pool=web,
        port=443,
        protocol="TERMINATED_HTTPS" if settings.certificate else "HTTPS",
        certificate=settings.certificate,
        floating_ip=settings.floating_ip,
    )
    site = front.floating_ip if settings.floating_ip else front.address
    if settings.dns_zone:
        site = DnsRecord(stack, "www", zone=settings.dns_zone, target=front).name
        DnsRecord(stack, "postgres", zone=settings.dns_zone, target=primary)
    front.redirect(to=f"https://{site}")
    TerraformOutput(stack, "url", value=f"https://{site}")
    TerraformOutput(stack, "primary_address", value=primary.address)
