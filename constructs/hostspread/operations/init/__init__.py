"""`init`: write a first project, with a quorum of three that suits the cloud."""

from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from hostspread.cloud.connection import connect
from hostspread.cloud.credentials import has_credentials
from hostspread.cloud.inventory.reader import read_inventory
from hostspread.cloud.neutron import Neutron
from hostspread.files import Node
from hostspread.operations.init.choices import FILL_IN, MEMBERS, Ask, Choices, choose
from hostspread.placement.inventory.parsing import parse_inventory
from hostspread.projects import files
from hostspread.projects.home import Home, read_home, stack_lines
from hostspread.projects.source import Call, Code, comment, written
from hostspread.projects.state import require_no_state
from hostspread.provider.engine import Engine


@frozen(kw_only=True)
class Started:
    stack: str
    home: Home | None
    """None if there were no credentials."""
    choices: Choices


def init_project(folder: Path, *, cloud: str | None, stack: str | None, engine: Engine, ask: Ask) -> Started:
    name, home, choices = files.stack_name(stack, folder), None, Choices()
    files.require_free(folder, files.NAMES, "name another folder: init never replaces a file")
    require_no_state(folder, "name another folder")
    if has_credentials(cloud):
        with connect(cloud) as connection:
            home = read_home(connection, cloud)
            inventory = read_inventory(connection, deploying=True, quotas=["neutron"])
            choices = choose(
                parse_inventory(Node.of(inventory, "inventory")), Neutron(connection).networks(), ask
            )
    body = [*stack_lines(name, home), *_body(choices)]
    names = ["Network", "OpenStackStack", "Router", "ServerGroup", "ServerPool", "Subnet", "Volume"]
    used = [each for each in names if any(f"{each}(" in line or f"{each}." in line for line in body)]
    about = f"Three servers, of which two must stay up. Deploy them with `{engine} deploy`."
    main = files.program(about, engine, [*used, "tcp"] if choices.secured else used, body)
    files.write_project(folder, name, engine, {"main.py": main}, servers=MEMBERS)
    return Started(stack=name, home=home, choices=choices)


def _body(choices: Choices) -> Iterator[str]:
    stack = Code("stack")
    if choices.image == FILL_IN:
        yield from comment(
            f"Replace each {FILL_IN} with a name from your cloud. `openstack image list`, `openstack "
            f"flavor list` "
            "and `openstack network list --external` show them. Add zones=[...] to the pool, from "
            "`openstack availability zone list`."
        )
    if choices.shared_network:
        subnet = Call("Network.existing", stack, choices.shared_network)
    else:
        router = Code("router") if choices.external_network else None
        if router:
            yield from written(
                Call("Router", stack, "router", external_network=choices.external_network), "router = "
            )
        yield from comment(
            "If servers cannot look up names, add dns_nameservers=[...] here: some clouds give no resolver."
        )
        subnet = Call(
            "Subnet",
            stack,
            "private",
            network=Call("Network", stack, "net"),
            cidr="10.0.0.0/24",
            router=router,
        )
    yield from (*written(subnet, "subnet = "), "")
    root, zones = choices.root_volume_gb, choices.storage_zones
    pool = Call(
        "ServerPool",
        stack,
        "db",
        subnet=Code("subnet"),
        flavor=choices.flavor,
        image=choices.image,
        count=MEMBERS,
        zones=list(choices.zones) or None,
        server_group=Call("ServerGroup", stack, "apart", policy=choices.policy),
        quorum=True,
        key_pair=choices.key_pair,
        secured=None if choices.secured else False,
        root_volume=Call("Volume", size_gb=root, storage_zone=zones) if root else None,
        data_volumes={"data": Call("Volume", size_gb=10, storage_zone=zones, mount="/srv/data")}
        if choices.has_volumes
        else None,
    )
    yield from written(pool, "db = ")
    if choices.secured:
        yield from ("", "# Nothing reaches a server until a rule allows it. This one is for etcd.")
        yield "db.allow_from(db, tcp([2379, 2380]))"
