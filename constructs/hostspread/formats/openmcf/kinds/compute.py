"""Nova's kinds."""

from collections.abc import Iterator, Mapping
from typing import ClassVar, Literal

from attrs import field

from hostspread.findings import Finding
from hostspread.model.group import Policy
from hostspread.model.key_pairs import public_key_refusal

from ..fields import (
    Block,
    Int32,
    KeypairName,
    NetworkId,
    PortId,
    SecurityGroupName,
    ServerGroupId,
    Size,
    Spec,
    Tags,
)


class ServerGroup(Spec):
    TYPE = "compute_servergroup_v2"
    OUTPUTS = "server_group_id=id name members"
    RENAMED: ClassVar = {"policy": None}

    policy: Policy


class Keypair(Spec):
    TYPE = "compute_keypair_v2"
    OUTPUTS = "name fingerprint public_key"

    public_key: str = ""

    def findings(self) -> Iterator[Finding]:
        if self.public_key and (refused := public_key_refusal(self.public_key)):
            yield self.refusal("public_key", *refused)
        if not self.public_key:
            summary = "with no publicKey, Nova makes a key and Terraform's state holds its private half"
            yield self.warning("public_key", summary, "set publicKey", rule="generated-key")


class InstanceNetwork(Block):
    ZERO_IS_UNSET = ("access_network",)

    uuid: NetworkId | None = None
    port: PortId | None = None
    fixed_ip_v4: str = ""
    access_network: bool = False

    def findings(self) -> Iterator[Finding]:
        return self.one_of("uuid", "port")


class BlockDevice(Block):
    ZERO_IS_UNSET = ("volume_size",)

    source_type: Literal["blank", "image", "snapshot", "volume"]
    uuid: str = ""
    destination_type: str = ""
    boot_index: Int32 = 0
    volume_size: Size = 0
    delete_on_termination: bool = False
    volume_type: str = ""

    def findings(self) -> Iterator[Finding]:
        if self.source_type != "blank" and not self.uuid:
            yield self.warning("uuid", f"nothing says which {self.source_type} this is", "add its uuid")
        made = self.source_type == "blank" or (self.source_type, self.destination_type) == ("image", "volume")
        if made and not self.volume_size:
            yield self.warning("volume_size", "a new disk needs a size", "add volumeSize, in GiB")


class Instance(Spec):
    TYPE = "compute_instance_v2"
    OUTPUTS = "instance_id=id name access_ip_v4 access_ip_v6"
    RENAMED: ClassVar = {"networks": "network", "server_group_id": None}

    flavor_name: str = ""
    flavor_id: str = ""
    image_name: str = ""
    image_id: str = ""
    key_pair: KeypairName | None = None
    networks: tuple[InstanceNetwork, ...] = ()
    security_groups: tuple[SecurityGroupName, ...] = ()
    block_device: tuple[BlockDevice, ...] = ()
    user_data: str = ""
    metadata: Mapping[str, str] = field(factory=dict)
    config_drive: bool | None = None
    server_group_id: ServerGroupId | None = None
    availability_zone: str = ""
    tags: Tags = ()

    @property
    def boot_devices(self) -> list[BlockDevice]:
        return [device for device in self.block_device if device.boot_index == 0]

    @property
    def boots_from_volume(self) -> bool:
        kinds = [(device.source_type, device.destination_type) for device in self.boot_devices]
        return bool(kinds) and ("image", "local") not in kinds

    def findings(self) -> Iterator[Finding]:
        yield from self.one_of("flavor_name", "flavor_id")
        if not self.networks:
            yield self.refusal("networks", "an instance needs a network", "add an entry to networks")
        yield from self._boot_findings()
        if self.security_groups and self.networks and all(network.port for network in self.networks):
            summary = "Nova gives securityGroups only to ports that it makes, so the next plan will differ"
            fix = "move them to the ports' securityGroupIds"
            yield self.warning("security_groups", summary, fix, rule="will-drift")

    def _boot_findings(self) -> Iterator[Finding]:
        images = [name for name in ("image_id", "image_name") if getattr(self, name)]
        if not images and not self.boot_devices:
            fix = "add imageName, or a blockDevice with bootIndex 0"
            yield self.warning("image_name", "the instance has nothing to boot from", fix)
        for device in self.boot_devices[1:]:
            summary = "a second device has bootIndex 0, which is also what a missing one means"
            yield device.warning("boot_index", summary, "give data disks bootIndex: -1")
        for name in images if self.boots_from_volume else images[1:]:
            winner = "the blockDevice with bootIndex 0" if self.boots_from_volume else "imageId"
            summary = f"this is left out, as the instance boots from {winner}"
            yield self.warning(name, summary, "remove it", rule="ignored-field")
