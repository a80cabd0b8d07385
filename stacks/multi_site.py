"""Replicas spread evenly over two data centres, with stand-ins for a site that is declared lost."""

from attrs import evolve, frozen

from hostspread import OpenStackStack, ServerGroup, ServerPool, tcp
from stacks.common import CommonSettings, foundation, refusal


@frozen(kw_only=True)
class Settings(CommonSettings):
    replicas: int = 10
    max_server_per_host: int = 1
    data_gb: int = 10
    port: int = 389
    lost_site: str | None = None
    delete_stand_in_volumes: bool = False


def build(stack: OpenStackStack, settings: Settings) -> None:
    sites, lost = sorted(set(settings.zones)), settings.lost_site
    if len(sites) != 2 or lost not in (None, *sites):
        summary = f"zones is {sites} and lost_site is {lost!r}"
        raise refusal(stack, summary, "list two zones, and name one of them or null as lost_site")

    common = foundation(stack, settings)
    common |= {"flavor": settings.flavor}
    # A group for each site keeps a site's members and its stand-ins within the default quota of ten.
    groups = {
        site: ServerGroup(
            stack, f"apart-{site}", policy="anti-affinity", max_server_per_host=settings.max_server_per_host
        )
        for site in sites
    }
    # A lost site's members stay declared: Nova cannot detach their volumes while their hosts are dead.
    replicas = ServerPool(
        stack,
        "replica",
        **common,
        count=settings.replicas,
        zones=sites,
        server_group=lambda member: groups[str(member.zone)],
        data_volumes={"data": settings.volume(settings.data_gb)},
    )
    replicas.allow_from(replicas, tcp(settings.port))

    survivor = next(site for site in sites if site != lost)
    data = settings.volume(settings.data_gb, protected=not settings.delete_stand_in_volumes)
    if settings.delete_stand_in_volumes:
        data = evolve(data, metadata={"hostspread:protected": "false"})
    ServerPool(
        stack,
        "stand-in",
        **common,
        quorum=replicas,
        security_groups=[replicas],
        count=sum(member.zone == lost for member in replicas.members.values()),
        zones=[survivor],
        server_group=groups[survivor],
        data_volumes={"data": data},
    )
