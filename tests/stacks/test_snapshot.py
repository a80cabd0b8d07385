"""Addresses and replace-forcing values are stored in users' state, so a library change must not move them.

A failure here means that an upgrade would rebuild servers. Add a `moved` block or undo the change. Only for
a new resource or argument that replaces nothing, rewrite the snapshot with HOSTSPREAD_SNAPSHOT=rewrite.
"""

import json
import os
import re
from pathlib import Path

import pytest
from constructs import Construct

from hostspread import Instance, Port, SecurityGroup, ServerPool, Subnet, Volume, protocol, tcp
from tests.compute.samples import PUBLIC_KEY, basics
from tests.stacks.bundled import NAMES, bundled
from tests.support.stacks import synthesize

SNAPSHOTS = Path(__file__).with_name("snapshots")

# Everything else is kept, so that an argument that nobody thought of is pinned too.
HARMLESS = {"//", "depends_on", "for_each", "lifecycle", "metadata", "tags", "timeouts"}


def other_shapes(stack):
    common, parent = basics(stack), Construct(stack, "parent")
    storage = Subnet(stack, "storage", network="san", cidr="fd00::/64", gateway=False)
    shared = SecurityGroup(stack, "shared", restrict_egress=True)
    plain = ServerPool(
        parent,
        "plain",
        **common,
        count=2,
        zones=["b", "a"],
        founders=["plain-0"],
        user_data=lambda member: f"{member.name} ${{x}}",
        extra_ports={"san": Port(subnet=storage)},
        floating_ip=["public", "other"],
        security_groups=[shared],
    )
    one = Instance(
        parent, "1.x", **common, user_data="true", server_group="old", data_volumes={"d": Volume(size_gb=1)}
    )
    plain.allow_from(one, protocol("icmp"))
    shared.allow_from("::/0", tcp(80, 81))


CASES = {name: lambda folder, name=name: bundled(folder, name) for name in NAMES} | {
    "database-from-volumes": lambda folder: bundled(
        folder, "database", root_volume_gb=5, public_key=PUBLIC_KEY
    ),
    "multi-site-lost": lambda folder: bundled(folder, "multi-site", replicas=2, lost_site="az1"),
    "other-shapes": lambda folder: synthesize(folder, other_shapes),
}


def instances(config):
    """Each resource instance's address, and its arguments with `each` filled in."""
    for kind, resources in config["resource"].items():
        for name, block in resources.items():
            if "for_each" not in block:
                yield f"{kind}.{name}", block
            elif kind != "terraform_data" and (
                local := re.fullmatch(r"\$\{local\.(.+)\}", str(block["for_each"]))
            ):
                for key, values in config["locals"][local[1]].items():
                    filled = json.dumps(block).replace("${each.key}", key)
                    for column, value in values.items():
                        filled = filled.replace(f'"${{each.value.{column}}}"', json.dumps(value))
                    yield f'{kind}.{name}["{key}"]', json.loads(filled)


def changes_nothing_that_exists(key, value, block):
    """What the gate has added since the first release. tests/gate/ tries an upgrade on the lab."""
    ignored = block.get("lifecycle", {}).get("ignore_changes", [])
    return (
        (key == "availability_zone" and key in ignored)
        or (key == "image_id" and "hostspread_pinned_image" in value)
        or (key == "description" and value.startswith("hostspread:stack="))
    )


def stored_values(config):
    for address, block in instances(config):
        if not address.startswith("terraform_data.hostspread_"):
            kept = {
                key: value
                for key, value in block.items()
                if key not in HARMLESS and not changes_nothing_that_exists(key, value, block)
            }
            yield f"{address} {json.dumps(kept, sort_keys=True)}"


@pytest.mark.parametrize("case", CASES)
def test_addresses_and_replace_forcing_values_are_as_released(tmp_path, case):
    lines = sorted(line.replace("openstack_", "") for line in stored_values(CASES[case](tmp_path).json))
    snapshot = SNAPSHOTS / f"{case}.txt"
    if os.environ.get("HOSTSPREAD_SNAPSHOT") == "rewrite":
        snapshot.write_text("\n".join(lines) + "\n")
    assert lines == snapshot.read_text().splitlines()
