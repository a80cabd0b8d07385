"""What a user of CDKTF does out of habit works, or is refused at the call."""

import base64
import gzip
import json
from email.mime.text import MIMEText
from urllib.parse import quote

import cdktf
import jsii
import pytest
from cdktf import (
    App,
    Aspects,
    DataResource,
    Fn,
    IAspect,
    TerraformOutput,
    TerraformResource,
    TerraformVariable,
)
from constructs import Construct

from hostspread import InputError, LoadBalancer, OpenStackStack, ServerGroup, VirtualIP, Volume, tcp
from hostspread.model.intent import POWER_STATE
from tests.compute.scene import Scene
from tests.support.stacks import synthesize_app

SERVER = "openstack_compute_instance_v2"
DATA = {"data": Volume(size_gb=1)}
SPOILERS = {
    "first 20": lambda token: token[:20],
    "first 8": lambda token: token[:8],
    "all of a UUID": lambda token: token[:36],
    "last 12": lambda token: token[-12:],
    "first part": lambda token: token.split("-")[0],
    "last part": lambda token: token.split(".")[-1],
    "without dashes": lambda token: token.replace("-", ""),
    "dashes for dots": lambda token: token.replace(".", "-"),
    "upper": str.upper,
    "lower": str.lower,
    "in a URL": quote,
    "hexadecimal": lambda token: token.encode().hex(),
    **{
        f"base64 after {n}": lambda token, n=n: base64.b64encode(f"{'x' * n}{token}".encode()).decode()
        for n in (0, 1, 2)
    },
    "MIME": lambda token: MIMEText("x" * 50 + token, "x-shellscript", "utf-8").as_string(),
    "gzip in base64": lambda token: base64.encodebytes(gzip.compress(token.encode())).decode(),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_a_token_that_python_has_worked_on_is_refused(spoil):
    with pytest.raises(InputError, match=r"(?s)user_data holds a token that Python has.*Fn\."):
        Scene().pool(
            data_volumes=DATA, user_data=lambda one: f"#!/bin/sh\nls /x-{spoil(one.volume_ids['data'])} \n"
        )


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_token_in_bytes_is_refused(pack):
    with pytest.raises(InputError, match="encoded or compressed"):
        Scene().pool(user_data=lambda member: pack(f"#!/bin/sh\necho {member.address}".encode()))


def test_an_object_in_text_is_refused():
    scene = Scene()
    release, member = TerraformVariable(scene.stack, "release"), scene.pool().members["db-0"]
    for number, thing in enumerate([release, release.value, member, lambda: 0, release.to_string]):
        with pytest.raises(InputError, match=r"(?s)of a Python object.*string_value"):
            scene.server(f"x{number}", user_data=f"#!/bin/sh\necho {thing}\n")


@pytest.mark.parametrize(
    "line",
    ["${a[0]} ${Tf} ${TfState} ${Tf:-x}", '{"a": [1]}', '{"a":[1.5]}', "x=1.5e+30", "<b>at 0x1</b>", "H4sIx"],
)
def test_ordinary_text_is_no_mistake(line):
    Scene().server(user_data=f"#!/bin/sh\n# {line}\n", metadata={"a": line})


def test_terraform_cuts_a_token_as_the_refusal_says():
    scene = Scene()
    scene.pool(data_volumes=DATA, metadata=lambda one: {"disk": Fn.substr(one.volume_ids["data"], 0, 20)})
    disk = scene.resources("compute_instance_v2")["db-0"]["metadata"]["disk"]
    assert disk == '${substr(openstack_blockstorage_volume_v3.db-data["db-0"].id, 0, 20)}'


def awaited(config, address):
    """All that a block waits for through `depends_on`."""
    kind, name = address.split(".")
    direct = {one.strip("${}") for one in config["resource"][kind][name].get("depends_on", ())}
    return direct.union(*(awaited(config, one) for one in direct))


@pytest.mark.parametrize("grouped", [False, True])
def test_dependencies_order_servers_and_keep_our_own_order(grouped):
    scene = Scene()
    group = ServerGroup(scene.stack, "apart", policy="anti-affinity") if grouped else None
    db, web = scene.pool(count=2, server_group=group), scene.pool("web", count=2, server_group=group)
    web.node.add_dependency(db)
    db.allow_from(web, tcp(5432))
    migrate = DataResource(scene.stack, "migrate", depends_on=[db])
    DataResource(Construct(scene.stack, "later"), "seed").override_logical_id("seed")
    scene.stack.node.find_child("later").node.add_dependency(web)
    first = DataResource(scene.stack, "first")
    db.members["db-1"].resource.depends_on = [first.fqn]

    config = scene.json()
    dbs, webs = (
        {f"{SERVER}.{pool}{end}" for end in (("-0", "-1") if grouped else ("",))} for pool in ("db", "web")
    )
    assert dbs <= awaited(config, f"terraform_data.{migrate.friendly_unique_id}")
    assert all(dbs <= awaited(config, one) for one in webs)
    assert webs <= awaited(config, "terraform_data.seed")
    own = {"terraform_data.first", "openstack_networking_router_interface_v2.private", *sorted(dbs)[:-1]}
    assert own == awaited(config, max(dbs))
    assert not awaited(config, "openstack_networking_secgroup_v2.web")


def test_many_wait_for_many_through_one_resource():
    scene = Scene()
    db, web = (scene.pool(id, count=60, separate_resources=True) for id in ("db", "web"))
    web.node.add_dependency(db)
    config = scene.json()
    assert len(config["resource"][SERVER]["web-0"]["depends_on"]) == 2
    assert f"{SERVER}.db-59" in awaited(config, f"{SERVER}.web-0")


def test_a_dependency_against_a_groups_order_is_refused():
    scene = Scene()
    group = ServerGroup(scene.stack, "apart", policy="anti-affinity")
    scene.pool("web", server_group=group).node.add_dependency(scene.pool(server_group=group))
    with pytest.raises(InputError, match="makes a cycle"):
        scene.synth()


@jsii.implements(IAspect)
class Owner:
    def __init__(self, label):
        self._label = label

    def visit(self, node):
        if isinstance(node, TerraformResource) and node.terraform_resource_type == SERVER:
            self._label(node)


def by_override(node):
    node.add_override("metadata.owner", 'the "ops" of ${upper("x")}')
    node.add_override("tags", ["ops"])


@pytest.mark.slow
def test_terraform_accepts_labels_dependencies_numbers_and_outputs(tmp_path):
    def build(app):
        scene = Scene(app)
        number = TerraformVariable(scene.stack, "n", type="number", default=7).number_value
        varying = {
            "metadata": lambda one: {f"k{one.number}": "$"},
            "tags": lambda one: ["t"] if one.number else [],
        }
        web = scene.pool(
            "web", count=2, name=f"web-{number}", floating_ip=True, founders=["web-5"], **varying
        )
        db = scene.pool(count=1, data_volumes=DATA, metadata={"k": "v"})
        web.node.add_dependency(db)
        db.allow_from(web, tcp(5432))
        DataResource(scene.stack, "migrate", depends_on=[db])
        Aspects.of(scene.stack).add(Owner(by_override))

    stack = synthesize_app(tmp_path, build)["prod"]
    plan = stack.terraform().mock_plan()
    servers = [one["change"]["after"] for one in plan["resource_changes"] if one["type"] == SERVER]
    found = {
        one["name"]: (sorted(one["tags"]), {k: v for k, v in one["metadata"].items() if ":" not in k})
        for one in servers
    }
    owner = {"owner": 'the "ops" of X'}
    assert found == {
        "prod-db-0": (["ops"], owner | {"k": "v"}),
        "web-7-0": (["ops"], owner | {"k0": "$"}),
        "web-7-1": (["ops", "t"], owner | {"k1": "$"}),
    }
    assert all("hostspread:pool" in one["metadata"] for one in servers)


def test_assigning_metadata_keeps_the_pools_own_keys():
    scene = Scene()
    scene.pool(quorum="majority")
    Aspects.of(scene.stack).add(Owner(lambda node: setattr(node, "metadata", {"owner": "ops"})))
    metadata = scene.resources("compute_instance_v2")["db"]["metadata"]
    assert (metadata["owner"], metadata["hostspread:min_up"]) == ("ops", "majority")


def test_hcl_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="cannot be written as HCL"):
        OpenStackStack(App(outdir=str(tmp_path), hcl_output=True), "prod")
    with pytest.raises(RuntimeError, match="cannot be written as HCL"):
        cdktf.Testing.synth_hcl(Scene().stack)
    monkeypatch.setenv("SYNTH_HCL_OUTPUT", "true")
    with pytest.raises(InputError, match="cannot be written as HCL"):
        Scene()


def test_a_deployment_ends_with_addresses_and_the_users_outputs_win(tmp_path):
    def build(app):
        scene = Scene(app)
        scene.server("bastion", floating_ip=True)
        LoadBalancer(scene.stack, "front", pool=scene.pool("web"), port=80, floating_ip=True)
        VirtualIP(scene.stack, "primary", subnet=scene.common["subnet"])
        ServerGroup(scene.stack, "apart", policy="affinity")
        TerraformOutput(scene.stack, "web_addresses", value="mine")

    config = synthesize_app(tmp_path, build)["prod"].json
    assert config["output"].keys() == {
        *("bastion_address", "bastion_floating_ip", "front_address", "front_floating_ip", "primary_address"),
        *("web_addresses", "apart_id", "apart_name", "apart_members", "apart_region"),
    }
    assert config["output"]["web_addresses"] == {"value": "mine"}
    printed = json.dumps(config["//"]["outputs"])
    assert all(f': "{name}"' in printed for name in config["output"])


@pytest.mark.parametrize("metadata", [None, lambda member: {"me": member.name}])
def test_a_pool_that_is_declared_off_says_so_in_its_metadata(metadata):
    scene = Scene()
    scene.pool(metadata=metadata).members["db-0"].resource.power_state = "shutoff"
    written = str(scene.resources("compute_instance_v2")["db"]["metadata"])
    assert POWER_STATE in written and "shutoff" in written
