"""Takes the gate out of a configuration that is read without Terraform."""

from collections.abc import Mapping

from hostspread.model.gate import OWN, PINNED_IMAGES, VOLUME_ZONES
from hostspread.model.unknown import Unknown
from hostspread.terraform.sources import Block

SERVERS_ZONE = Unknown("it is the zone of its server, if Cinder has a zone of that name")
"""What a volume's default zone evaluates to in a configuration."""


def ungated(blocks: Mapping[str, Block]) -> dict[str, Block]:
    """A configuration's blocks as if nothing had been applied yet, when the gate has nothing to say."""
    kept = {
        name: block
        for name, block in blocks.items()
        if name.startswith(("var.", "openstack_")) or not name.rpartition(".")[2].startswith(OWN)
    }
    if (servers := blocks.get(f"local.{OWN}servers")) and isinstance(servers.body, dict):
        kept[f"local.{PINNED_IMAGES}"] = Block(dict.fromkeys(servers.body), servers.place)
    if zones := blocks.get(f"local.{VOLUME_ZONES}"):
        kept[f"local.{VOLUME_ZONES}"] = Block(SERVERS_ZONE, zones.place)
    return kept
