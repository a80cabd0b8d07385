"""What every topology shares: the settings that fit it to a cloud, and what its servers stand on."""

from typing import Any

from attrs import frozen

from hostspread import (
    Finding,
    InputError,
    KeyPair,
    Network,
    OpenStackStack,
    Router,
    Subnet,
    TerraformCloud,
    Volume,
)


@frozen(kw_only=True)
class CommonSettings:
    """`docs/topologies.md` explains each."""

    image: str
    flavor: str
    cloud: str | None = None
    region: str | None = None
    terraform_cloud: TerraformCloud | None = None
    zones: tuple[str, ...] = ()
    external_network: str | None = None
    network: str | None = None
    subnet: str | None = None
    cidr: str = "10.0.0.0/24"
    root_volume_gb: int | None = None
    volume_types: dict[str, str] | None = None
    storage_zones: dict[str, str] | None = None
    public_key: str | None = None
    ssh_from: tuple[str, ...] = ()

    @property
    def first_zone(self) -> str | None:
        return min(self.zones, default=None)

    @property
    def floating_ip(self) -> str | bool:
        return self.external_network or False

    def volume(self, size_gb: int, *, protected: bool = False) -> Volume:
        """A volume in its server's zone. Servers with no zone get the cloud's default type and zone."""
        types, zones = (self.volume_types, self.storage_zones) if self.zones else (None, None)
        return Volume(size_gb=size_gb, type=types, storage_zone=zones, protected=protected)


def foundation(stack: OpenStackStack, settings: CommonSettings) -> dict[str, Any]:
    """Declare the network and the key pair, and return the arguments that every server takes."""
    return {
        "subnet": settings.subnet or _network(stack, settings),
        "image": settings.image,
        "key_pair": KeyPair(stack, "key", public_key=settings.public_key) if settings.public_key else None,
        "root_volume": settings.volume(settings.root_volume_gb) if settings.root_volume_gb else None,
    }


def refusal(stack: OpenStackStack, summary: str, fix: str) -> InputError:
    """The error for settings that contradict each other."""
    finding = Finding(rule="bad-input", severity="error", summary=summary, fix=fix, place=stack.node.id)
    return InputError(finding)


def _network(stack: OpenStackStack, settings: CommonSettings) -> object:
    if settings.network:
        return Network.existing(stack, settings.network)
    external = settings.external_network
    router = Router(stack, "router", external_network=external) if external else None
    return Subnet(stack, "private", network=Network(stack, "net"), cidr=settings.cidr, router=router)
