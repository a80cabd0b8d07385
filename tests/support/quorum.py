"""A quorum on the lab to change, built from the public constructs or by hand, and a watcher for it."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from attrs import define, field

import hostspread
from tests.support.project import Project
from tests.support.stacks import synthesize

PLAIN = Path(__file__).parent.parent / "cli/plain"


def declare_quorum(
    folder: Path, *, group_name: str = "apart", second_group: bool = False, **pool: Any
) -> Path:
    """Synthesize, or edit, a stack `test` with a pool `db`, and return its folder."""

    def build(stack: Any) -> None:
        network = hostspread.Network(stack, "net")
        subnet = hostspread.Subnet(stack, "private", network=network, cidr="10.0.0.0/24")
        group = hostspread.ServerGroup(stack, "apart", policy="anti-affinity", name=group_name)
        if second_group:
            group = hostspread.ServerGroup(stack, "second", policy="anti-affinity")
        usual = {"flavor": "m1.small", "image": "linux", "user_data": "one", "count": 3, "quorum": True}
        hostspread.ServerPool(stack, "db", subnet=subnet, server_group=group, **usual | pool)

    return synthesize(folder, build).folder


def copy_plain(folder: Path) -> Path:
    return Path(shutil.copytree(PLAIN, folder / "plain stack"))


def upload_image(cloud: Any, name: str, **properties: str) -> Any:
    formats = {"disk_format": "raw", "container_format": "bare"}
    return cloud.image.create_image(name, data=bytes(1024), meta=properties, **formats)


@define
class Watch:
    """How many servers were up each time Nova was asked."""

    counts: list[int] = field(factory=list)


@contextmanager
def watching(project: Project) -> Iterator[Watch]:
    watch, done, failures = Watch(), threading.Event(), []

    def poll() -> None:
        try:
            while not done.wait(0.7):
                servers = project.admin.compute.get("/servers/detail", raise_exc=True).json()["servers"]
                up = [each for each in servers if each["status"] == "ACTIVE"]
                watch.counts.append(sum(each["OS-EXT-STS:task_state"] != "deleting" for each in up))
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=poll)
    thread.start()
    try:
        yield watch
    finally:
        done.set()
        thread.join()
    assert not failures
