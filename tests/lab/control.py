"""Starts a lab."""

import base64
import os
import shutil
import socket
import tempfile
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

from tests.lab import accounts, configuration, processes, seed
from tests.lab.layout import CATALOG, HOST, ON_DEMAND, Lab, Topology, default_topology
from tests.lab.processes import LabError
from tools import lab as environment
from tools.steps import digest


@contextmanager
def temporary(topology: Topology | None = None, *, without: Collection[str] = ()) -> Iterator[Lab]:
    """A lab for the length of a `with` block. It ends with this process even if that is killed."""
    with tempfile.TemporaryDirectory(prefix="hostspread-lab-") as state:
        try:
            yield start(Path(state), topology, without=without, owner=os.getpid())
        finally:
            processes.stop(Path(state))


def start(
    state: Path,
    topology: Topology | None = None,
    *,
    without: Collection[str] = (),
    base_port: int | None = None,
    owner: int | None = None,
) -> Lab:
    """Start an empty cloud, on free ports unless `base_port` gives the first of ten."""
    if not (environment.python().exists() and environment.ETCD.exists()):
        raise LabError("The lab is not installed. Run `make setup` (the lab needs Linux).")
    state = state.resolve()
    clear(state)
    with ExitStack() as sockets:
        # Each service inherits a socket that is already bound, so nothing can take its port meanwhile.
        listeners = {
            service: sockets.enter_context(listen(base_port + position if base_port else 0))
            for position, service in enumerate(CATALOG)
            if service not in without
        }
        ports = {service: listener.getsockname()[1] for service, listener in listeners.items()}
        lab = Lab(state=state, topology=topology or default_topology(), ports=ports, owner=owner)
        write_files(lab)
        try:
            launch(lab, listeners)
        except BaseException:
            processes.stop(state)
            raise
    return lab


def clear(state: Path) -> None:
    run = state / "run"
    if processes.running(state):
        raise LabError(f"A lab is already running in {state}.")
    if run.exists() and not (run / "lab.json").exists():
        raise LabError(f"{run} exists and is not a lab's. Choose another state folder.")
    shutil.rmtree(run, ignore_errors=True)


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise LabError(f"Port {port} is taken. Choose another base port, or none.") from error


def write_files(lab: Lab) -> None:
    lab.run.mkdir(parents=True)
    lab.save()
    for service in lab.ports:
        lab.home(service).mkdir()
        configuration.write(lab, service)
    keys = lab.home("keystone") / "keys"
    keys.mkdir(mode=0o700)
    for name in "01":
        (keys / name).write_bytes(base64.urlsafe_b64encode(os.urandom(32)))


def launch(lab: Lab, listeners: dict[str, socket.socket]) -> None:
    at_once = [service for service in lab.ports if service not in ON_DEMAND]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda service: create_databases(lab, service), at_once))
    children = {service: processes.spawn(lab, service, listener) for service, listener in listeners.items()}
    processes.wait_until_ready(lab, children, "keystone", "placement")
    seed.catalog(lab)
    lab.ready("catalog").touch()
    processes.wait_until_ready(lab, children, *at_once)
    seed.resources(lab)
    accounts.create(lab, "demo").write_files(lab.state)


def create_databases(lab: Lab, service: str) -> None:
    """Copy a service's empty databases from the cache, as migrations take longer than the whole start."""
    recipe = Path(__file__).with_name("services") / "schemas.py"
    cache = environment.home() / f"schemas-{digest(recipe.read_text())}" / service
    with FileLock(cache.with_suffix(".lock")):
        if not cache.exists():
            if processes.spawn(lab, service).wait():
                raise processes.failure(lab, service, "could not create its database")
            partial = Path(tempfile.mkdtemp(dir=cache.parent))
            for database in lab.home(service).glob("*.sqlite"):
                shutil.copy(database, partial)
            partial.rename(cache)
    shutil.copytree(cache, lab.home(service), dirs_exist_ok=True)
