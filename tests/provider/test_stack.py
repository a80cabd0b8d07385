import json

import pytest
from cdktf import HttpBackend, S3Backend, TerraformStack

from hostspread import Instance, OpenStackStack, ServerGroup, ServerPool, TerraformCloud, tcp
from tests.compute.samples import basics
from tests.support.bindings import bindings
from tests.support.stacks import synthesize, synthesize_app


def test_the_provider_names_no_cloud_region_or_credential_unless_told(tmp_path):
    def build(app):
        OpenStackStack(app, "plain")
        OpenStackStack(app, "told", cloud="prod", region="RegionTwo")

    plain, told = (stack.json for stack in synthesize_app(tmp_path, build).values())
    assert plain["provider"] == {"openstack": [{}]}
    assert plain["terraform"]["required_providers"]["openstack"]["version"] == "~> 3.4"
    assert told["provider"] == {"openstack": [{"cloud": "prod", "region": "RegionTwo"}]}


def test_each_stack_gets_its_own_workspace_and_no_local_state(tmp_path):
    def build(app):
        OpenStackStack(app, "a", terraform_cloud=TerraformCloud(organization="acme"))
        enterprise = TerraformCloud(organization="acme", workspace="w", hostname="tfe.example.com")
        OpenStackStack(app, "b", terraform_cloud=enterprise)

    a, b = (stack.json["terraform"] for stack in synthesize_app(tmp_path, build).values())
    assert a["cloud"] == {"organization": "acme", "workspaces": {"name": "a"}}
    assert b["cloud"] == {"organization": "acme", "hostname": "tfe.example.com", "workspaces": {"name": "w"}}
    assert "backend" not in a | b


def test_two_stacks_cannot_share_a_workspace(tmp_path):
    shared = TerraformCloud(organization="acme", workspace="one")
    with pytest.raises(ValueError, match="workspace 'one' is also that of a"):
        synthesize_app(tmp_path, lambda app: [OpenStackStack(app, id, terraform_cloud=shared) for id in "ab"])


def test_a_hostname_is_not_a_url():
    with pytest.raises(ValueError, match="no https://"):
        TerraformCloud(organization="acme", hostname="https://tfe.example.com")


@pytest.mark.parametrize(
    ("name", "add"),
    [
        ("s3", lambda stack: S3Backend(stack, bucket="state", key="db")),
        ("http", lambda stack: HttpBackend(stack, address="https://state.example.com/db")),
    ],
)
def test_other_backends_work_as_in_any_app(tmp_path, name, add):
    assert list(synthesize(tmp_path, add).json["terraform"]["backend"]) == [name]


def test_constructs_work_in_a_plain_terraform_stack(tmp_path):
    def build(app):
        stack = TerraformStack(app, "plain")
        bindings("provider").OpenstackProvider(stack, "openstack")
        ServerPool(
            stack, "db", **basics(stack), count=1, server_group=ServerGroup(stack, "g", policy="affinity")
        )

    servers = synthesize_app(tmp_path, build)["plain"].resources("openstack_compute_instance_v2")
    assert servers["db-0"]["name"] == "plain-db-0"


@pytest.mark.slow
@pytest.mark.parametrize("cloud", [None, TerraformCloud(organization="acme")], ids=["local", "cloud"])
def test_one_stack_can_build_on_another(tmp_path, cloud):
    def build(app):
        base, top = (OpenStackStack(app, id, terraform_cloud=cloud) for id in ("base", "top"))
        common = basics(base) | {"server_group": ServerGroup(base, "apart", policy="anti-affinity")}
        db = ServerPool(base, "db", **common, count=2)
        server = Instance(top, "app", **common, floating_ip=True, user_data=db.members["db-1"].address)
        server.allow_from(db, tcp(80))

    stacks = synthesize_app(tmp_path, build)
    assert "terraform_remote_state" in json.dumps(stacks["top"].json["resource"])
    assert "terraform_remote_state" not in json.dumps(stacks["base"].json)
    if cloud is None:
        for stack in stacks.values():
            stack.terraform().validate()
