"""The `main.py` of a first project."""

from collections.abc import Iterator

from hostspread.operations.init.choices import FILL_IN, MEMBERS, Choices
from hostspread.projects import files
from hostspread.projects.home import Home, stack_lines
from hostspread.projects.shared_state import Bucket, SharedState
from hostspread.projects.source import Call, Code, comment, written
from hostspread.provider.engine import Engine

_STACK = Code("stack")
_NAMES = "Network OpenStackStack Router ServerGroup ServerPool Subnet TerraformCloud UpdatePolicy Volume tcp"
# With no `ready`, `roll` refuses to guess. A stand-in such as "true" would pass a member that never starts.
_POLICY = """\
# Fill this in. Each command is for the shell, and runs in this folder for one member.
policy = UpdatePolicy(
    # It must pass only while the member serves. Without it, `hostspread roll` refuses a rolling change.
    ready=None,  # such as 'curl --fail --max-time 5 "http://$HOSTSPREAD_IP:2379/health"'
    before=None,  # before a member is changed or restarted, such as to hand over its leadership
    after=None,
    join=None,  # for a member that is new to the running pool
    leave=None,  # for one that goes for good
    hold_seconds=0,  # how long a member must stay ready before the next one goes
)
"""


def first_program(
    name: str, home: Home | None, choices: Choices, engine: Engine, shared: SharedState | None
) -> str:
    body = [*stack_lines(name, home, shared), *_subnet(choices), "", _POLICY, *_pool(choices)]
    used = [each for each in _NAMES.split() if any(f"{each}(" in line or f"{each}." in line for line in body)]
    about = "Three servers, of which two must stay up. Deploy and change them with `hostspread roll`."
    if isinstance(shared, Bucket):
        return files.program(about, engine, used, [*body, "", *_backend(shared)], engine_names=["S3Backend"])
    return files.program(about, engine, used, body)


def _subnet(choices: Choices) -> Iterator[str]:
    if choices.image == FILL_IN:
        yield from comment(
            f"Replace each {FILL_IN} with a name from your cloud. `openstack image list`, `openstack flavor "
            "list` and `openstack network list --external` show them. Add zones=[...] to the pool, from "
            "`openstack availability zone list`."
        )
    if choices.shared_network:
        yield from written(Call("Network.existing", _STACK, choices.shared_network), "subnet = ")
        return
    router = Code("router") if choices.external_network else None
    if router:
        outside = choices.external_network
        yield from written(Call("Router", _STACK, "router", external_network=outside), "router = ")
    yield "# If servers cannot look up names, add dns_nameservers=[...] here: some clouds give no resolver."
    network = Call("Network", _STACK, "net")
    subnet = Call("Subnet", _STACK, "private", network=network, cidr="10.0.0.0/24", router=router)
    yield from written(subnet, "subnet = ")


def _pool(choices: Choices) -> Iterator[str]:
    root, zones = choices.root_volume_gb, choices.storage_zones
    data = Call("Volume", size_gb=10, storage_zone=zones, mount="/srv/data")
    pool = Call(
        "ServerPool",
        _STACK,
        "db",
        subnet=Code("subnet"),
        flavor=choices.flavor,
        image=choices.image,
        count=MEMBERS,
        zones=list(choices.zones) or None,
        server_group=Call("ServerGroup", _STACK, "apart", policy=choices.policy),
        quorum=True,
        update_policy=Code("policy"),
        key_pair=choices.key_pair,
        secured=None if choices.secured else False,
        root_volume=Call("Volume", size_gb=root, storage_zone=zones) if root else None,
        data_volumes={"data": data} if choices.has_volumes else None,
    )
    yield from written(pool, "db = ")
    if choices.secured:
        yield from ("", "# Nothing reaches a server until a rule allows it. This one is for etcd.")
        yield "db.allow_from(db, tcp([2379, 2380]))"


def _backend(bucket: Bucket) -> Iterator[str]:
    yield from comment(
        "Keep this last, so that every stack gets a state of its own in the bucket. Terraform logs in with "
        "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Ceph and Swift have none of what the settings skip. "
        "The region is the one that they usually sign for."
    )
    yield "for each in app.node.children:"
    backend = Call(
        "S3Backend",
        Code("each"),
        endpoints={"s3": bucket.endpoint},
        bucket=bucket.name,
        key=Code(f'f"{bucket.prefix}{{each.node.id}}.tfstate"'),
        region="us-east-1",
        use_path_style=True,
        skip_credentials_validation=True,
        skip_metadata_api_check=True,
        skip_region_validation=True,
        skip_requesting_account_id=True,
        skip_s3_checksum=True,
    )
    yield from written(backend, "backend = ", indent="    ")
    yield '    backend.add_override("use_lockfile", True)  # needs Terraform or OpenTofu 1.10'
