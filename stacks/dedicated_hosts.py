"""For an operator: keeps Windows on licensed hosts, and GPU hosts for GPU flavors.

Every compute host must be in one of the three lists. A host in no aggregate accepts any image.
"""

from collections import Counter

from attrs import frozen

from hostspread import Flavor, HostAggregate, Image, OpenStackStack
from stacks.common import CommonSettings, refusal


@frozen(kw_only=True)
class Settings(CommonSettings):
    general_hosts: tuple[str, ...]
    windows_hosts: tuple[str, ...]
    gpu_hosts: tuple[str, ...]
    windows_image_url: str | None = None


def build(stack: OpenStackStack, settings: Settings) -> None:
    listed = Counter([*settings.general_hosts, *settings.windows_hosts, *settings.gpu_hosts])
    if twice := [host for host, times in listed.items() if times > 1]:
        summary = f"{twice[0]} is listed twice, and would accept the servers of both kinds of host"
        raise refusal(stack, summary, "keep each host in one list")

    # The filter reads the host's os_type, so it is the other hosts' "linux" that keeps Windows off them.
    HostAggregate(
        stack,
        "general-hosts",
        hosts=settings.general_hosts,
        metadata={"node_type": "general", "os_type": "linux"},
    )
    HostAggregate(
        stack, "gpu-hosts", hosts=settings.gpu_hosts, metadata={"node_type": "gpu", "os_type": "linux"}
    )
    # The weight leaves these hosts until last, which keeps room on them for Windows.
    licensed = {"node_type": "general", "os_type": "linux,windows", "ram_weight_multiplier": "-2000"}
    HostAggregate(stack, "windows-hosts", hosts=settings.windows_hosts, metadata=licensed)

    Flavor(stack, "general", vcpus=2, ram_mib=8192, disk_gb=40, host_tags={"node_type": "general"})
    Flavor(stack, "gpu", vcpus=8, ram_mib=32768, disk_gb=100, host_tags={"node_type": "gpu"})
    if settings.windows_image_url:
        Image(stack, "windows", url=settings.windows_image_url, os_type="windows", public=True)
