"""An application and its cache on one host, so that their traffic never crosses the network."""

from attrs import frozen
from cdktf import TerraformOutput

from hostspread import Instance, OpenStackStack, ServerGroup, tcp
from stacks.common import CommonSettings, foundation


@frozen(kw_only=True)
class Settings(CommonSettings):
    cache_flavor: str | None = None
    cache_port: int = 6379


def build(stack: OpenStackStack, settings: Settings) -> None:
    together = ServerGroup(stack, "together", policy="affinity")
    common = foundation(stack, settings)
    common |= {"server_group": together, "zone": settings.first_zone}
    cache = Instance(stack, "cache", **common, flavor=settings.cache_flavor or settings.flavor)
    app = Instance(
        stack,
        "app",
        **common,
        flavor=settings.flavor,
        metadata={"cache": cache.address},
        floating_ip=settings.floating_ip,
    )
    cache.allow_from(app, tcp(settings.cache_port))
    for cidr in settings.ssh_from:
        app.allow_from(cidr, tcp(22))

    TerraformOutput(stack, "app_address", value=app.floating_ip if settings.floating_ip else app.address)
