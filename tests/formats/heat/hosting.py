"""Fits a third-party sample to the lab: its names of images and the like, and what it expects to exist."""

import re
import shutil
from functools import cache, partial

import yaml

from tests.formats.heat.observing import UUID
from tests.support.entries import CORPUS
from tests.support.waiting import wait_for

PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
RENAMED = {
    r"(NeCTAR )?Ubuntu [\w .]*\([\w-]+\)( amd64)?|ubuntu-?[\d.]{4,}": "linux",
    r"m1\.tiny|t3\.xsmall|ds512M": "m1.small",
    r"ext-net": "public",
    r'(?<=VMs.\n    type: number\n    default: )"0"': "1",  # the size of a volume
    r"key0": "demo-key",
    r"(?<=default: )nova\b": "az1",
}


def renamed(text):
    for old, new in RENAMED.items():
        text = re.sub(old, new, text)
    return text


def copy_sample(entry, folder):
    """Copy an entry's files to the same paths below a folder, with the lab's names in them."""
    top = "/".join(entry["entry"].split("/")[:2])
    for path in shutil.copytree(CORPUS / top, folder / top, copy_function=shutil.copyfile).rglob("*.y*ml"):
        path.write_text(renamed(path.read_text()))


def prepare(entry, project):
    """Make what the entry's made-up parameters name, and put real ids in place of its made-up ones."""
    cloud = project.cloud
    public = cloud.network.find_network("public")
    cloud.compute.create_keypair(name="demo-key", public_key=PUBLIC_KEY)
    router = cache(
        partial(cloud.network.create_router, name="there", external_gateway_info={"network_id": public.id})
    )

    @cache
    def subnet():
        network = cloud.network.create_network(name="demo-net")
        made = cloud.network.create_subnet(
            name="demo-subnet", network_id=network.id, cidr="192.168.0.0/16", ip_version=4
        )
        cloud.network.add_interface_to_router(router(), subnet=made.id)
        return made

    def snapshot():
        storage = cloud.block_storage
        volume = storage.create_volume(name="there", size=1, image_id=cloud.image.find_image("linux").id)
        wait_for(lambda: storage.get_volume(volume.id).status == "available", "the volume")
        made = storage.create_snapshot(name="there", volume_id=volume.id)
        wait_for(lambda: storage.get_snapshot(made.id).status == "available", "the snapshot")
        return made.id

    def real_id(name):
        makers = {
            "secgroup": lambda: cloud.network.create_security_group(name=name).id,
            "router": lambda: router().id,
            "floatingip": lambda: cloud.network.create_ip(floating_network_id=public.id).id,
            "snapshot": snapshot,
            "public": lambda: public.id,
            "subnet": lambda: subnet().id,
            "net": lambda: subnet().network_id,
        }
        return next(make for word, make in makers.items() if word in name)()

    if not entry["expect"]["networks"]:
        subnet()
    given = yaml.safe_load(renamed(yaml.safe_dump(entry["parameters"])))
    return {name: real_id(name) if re.fullmatch(UUID, str(value)) else value for name, value in given.items()}
