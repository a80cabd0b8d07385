"""A quorum on the lab to change, built from the public constructs or by hand, and a watcher for it."""

import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hostspread
from tests.support.project import Project
from tests.support.stacks import synthesize

PLAIN = Path(__file__).parent.parent / "cli/plain"


def declare_quorum(
    folder: Path,
    *,
    group_name: str = "apart",
    second_group: bool = False,
    parts: Callable[[Any], dict[str, Any]] = lambda _: {},
    extend: Callable[[Any, Any], object] = lambda *_: None,
    **pool: Any,
) -> Path:
    """Synthesize, or edit, a stack `test` with a pool `db`, and return its folder.

    `parts(stack)` gives more of the pool's arguments, and `extend(stack, pool)` adds anything else.
    """

    def build(stack: Any) -> None:
        network = hostspread.Network(stack, "net")
        subnet = hostspread.Subnet(stack, "private", network=network, cidr="10.0.0.0/24")
        group = hostspread.ServerGroup(stack, "apart", policy="anti-affinity", name=group_name)
        if second_group:
            group = hostspread.ServerGroup(stack, "second", policy="anti-affinity")
        usual = {"flavor": "m1.small", "image": "linux", "user_data": "one", "count": 3, "quorum": True}
        arguments: dict[str, Any] = usual | pool | parts(stack)
        extend(stack, hostspread.ServerPool(stack, "db", subnet=subnet, server_group=group, **arguments))

    return synthesize(folder, build).folder


def copy_plain(folder: Path) -> Path:
    return Path(shutil.copytree(PLAIN, folder / "plain stack"))


def upload_image(cloud: Any, name: str, **properties: str) -> Any:
    formats = {"disk_format": "raw", "container_format": "bare"}
    return cloud.image.create_image(name, data=bytes(1024), meta=properties, **formats)


def run_tags(project: Project) -> list[str]:
    """The record and the lock of `roll` and `repair`, on any port."""
    kinds = tuple(f"hostspread:{kind}" for kind in ("rolling", "drained", "unreached", "replacing", "lock"))
    return [tag for port in project.cloud.network.ports() for tag in port.tags if tag.startswith(kinds)]


@contextmanager
def watching(project: Project) -> Iterator[list[int]]:
    """Collect how many servers are ACTIVE, asking Nova more than once a second."""
    counts: list[int] = []
    done, failures = threading.Event(), []

    def poll() -> None:
        try:
            while not done.wait(0.7):
                active = project.admin.compute.get("/servers?status=ACTIVE", raise_exc=True).json()
                counts.append(len(active["servers"]))
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=poll)
    thread.start()
    try:
        yield counts
    finally:
        done.set()
        thread.join()
    assert not failures
